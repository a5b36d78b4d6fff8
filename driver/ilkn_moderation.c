// SPDX-License-Identifier: GPL-2.0
/*
 * Adaptive interrupt moderation. The delay grows while it gathers packets and
 * goes when it gathers none, so a request and its reply never wait for it.
 * Net DIM is not used, since as a module of its own it would break insmod.
 */

#include "ilkn_netdev.h"

#define ILKN_MIN_DELAY_US	32
#define ILKN_MAX_DELAY_US	512
/* Nothing waits for a TX completion, and without a delay no batch might ever form */
#define ILKN_TX_DELAY_US	32U
/* Interrupts between decisions, and their mean number of packets */
#define ILKN_SAMPLE		8
#define ILKN_FEW_PACKETS	3
#define ILKN_ENOUGH_PACKETS	48
#define ILKN_QUIET_TIME		msecs_to_jiffies(20)

/* Serialised by NAPI, or by its being disabled */
static void ilkn_moderation_write(struct ilkn_netdev *priv)
{
	enum ilkn_dir dir;

	for (dir = 0; dir < ILKN_DIRS; dir++) {
		u32 adaptive = max(priv->moderation.usecs, dir == ILKN_TX ? ILKN_TX_DELAY_US : 0);
		const struct ilkn_coalesce *coalesce = &priv->coalesce[dir];
		u32 usecs = coalesce->usecs, count = coalesce->count;
		struct ilkn_ring *ring = priv->chan->ring[dir];

		if (coalesce->adaptive && adaptive > usecs) {
			usecs = adaptive;
			count = ring->size / 2;
		}
		ilkn_write(priv->port, ring->regs + ILKN_RING_REG_COALESCE,
			   FIELD_PREP(ILKN_COALESCE_USECS, usecs) |
			   FIELD_PREP(ILKN_COALESCE_COUNT, count));
	}
}

/* While NAPI is disabled */
void ilkn_moderation_reset(struct ilkn_netdev *priv)
{
	WRITE_ONCE(priv->moderation.usecs, 0);
	priv->moderation.packets = 0;
	priv->moderation.interrupts = 0;
	priv->moderation.last = jiffies;
	if (priv->port->caps.features & ILKN_FEATURE_COALESCE)
		ilkn_moderation_write(priv);
}

static u32 ilkn_moderation_choose(u32 usecs, u32 packets)
{
	if (packets < ILKN_FEW_PACKETS)
		return usecs > ILKN_MIN_DELAY_US ? usecs / 2 : 0;
	if (packets < ILKN_ENOUGH_PACKETS)
		return clamp_t(u32, usecs * 2, ILKN_MIN_DELAY_US, ILKN_MAX_DELAY_US);
	return usecs ?: ILKN_MIN_DELAY_US;
}

/* In NAPI, when it has run out of work and is about to arm the rings */
void ilkn_moderation_update(struct ilkn_netdev *priv)
{
	struct ilkn_moderation *state = &priv->moderation;
	bool was_quiet;
	u32 usecs;

	was_quiet = time_after(jiffies, state->last + ILKN_QUIET_TIME);
	if (!priv->coalesce[ILKN_TX].adaptive && !priv->coalesce[ILKN_RX].adaptive)
		return;

	state->last = jiffies;
	if (was_quiet && state->packets < ILKN_SAMPLE * ILKN_ENOUGH_PACKETS)
		usecs = 0;
	else if (++state->interrupts == ILKN_SAMPLE)
		usecs = ilkn_moderation_choose(state->usecs, state->packets / ILKN_SAMPLE);
	else
		return;

	state->interrupts = 0;
	state->packets = 0;
	if (usecs != state->usecs) {
		WRITE_ONCE(state->usecs, usecs);
		ilkn_moderation_write(priv);
	}
}
