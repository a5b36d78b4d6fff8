// SPDX-License-Identifier: GPL-2.0
/*
 * Adaptive interrupt moderation. The delay grows while it gathers packets and
 * goes when it gathers none, so a request and its reply never wait for it.
 * Net DIM is not used, since as a module of its own it would break insmod.
 */

#include "moderation.h"
#include "rx.h"
#include "tx.h"

#define ILKN_MIN_DELAY_US	32
#define ILKN_MAX_DELAY_US	512
/* Nothing waits for a TX completion, and without a delay no batch might ever form */
#define ILKN_TX_DELAY_US	32U
/* Interrupts between decisions, and their mean number of packets */
#define ILKN_SAMPLE		8
#define ILKN_FEW_PACKETS	3
#define ILKN_ENOUGH_PACKETS	48
#define ILKN_QUIET_TIME		msecs_to_jiffies(20)

static void ilkn_moderation_write(struct ilkn_net_queue *queue)
{
	enum ilkn_dir dir;

	for (dir = 0; dir < ILKN_DIRS; dir++) {
		u32 adaptive = max(queue->moderation.usecs, dir == ILKN_TX ? ILKN_TX_DELAY_US : 0);
		const struct ilkn_coalesce *coalesce = &queue->coalesce[dir];
		u32 usecs = coalesce->usecs, count = coalesce->count;
		struct ilkn_ring *ring = dir == ILKN_TX ? &queue->tx->ring : &queue->rx->ring;

		if (coalesce->adaptive && adaptive > usecs) {
			usecs = adaptive;
			count = ring->size / 2;
		}
		ilkn_ring_set_coalesce(ring, usecs, count);
	}
}

void ilkn_moderation_reset(struct ilkn_net_queue *queue)
{
	WRITE_ONCE(queue->moderation.usecs, 0);
	queue->moderation.packets = 0;
	queue->moderation.interrupts = 0;
	queue->moderation.last = jiffies;
	if (queue->priv->port->hw.caps.features & ILKN_FEATURE_COALESCE)
		ilkn_moderation_write(queue);
}

void ilkn_moderation_set(struct ilkn_net_queue *queue, const struct ilkn_coalesce *coalesce)
{
	enum ilkn_dir dir;

	spin_lock_bh(&queue->poll_lock);
	for (dir = 0; dir < ILKN_DIRS; dir++) {
		queue->coalesce[dir].usecs = coalesce[dir].usecs;
		queue->coalesce[dir].count = coalesce[dir].count;
		WRITE_ONCE(queue->coalesce[dir].adaptive, coalesce[dir].adaptive);
	}
	if (!queue->paused)
		ilkn_moderation_reset(queue);
	spin_unlock_bh(&queue->poll_lock);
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
void ilkn_moderation_update(struct ilkn_net_queue *queue)
{
	struct ilkn_moderation *state = &queue->moderation;
	bool was_quiet;
	u32 usecs;

	was_quiet = time_after(jiffies, state->last + ILKN_QUIET_TIME);
	if (!queue->coalesce[ILKN_TX].adaptive && !queue->coalesce[ILKN_RX].adaptive)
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
		ilkn_moderation_write(queue);
	}
}
