// SPDX-License-Identifier: GPL-2.0
/* The port's one work item: link changes, resets, and the watchdogs. */

#include "ilkn_netdev.h"

#define ILKN_TICK		(HZ / 4)
#define ILKN_HUNG_TICKS		16
#define ILKN_SAMPLE_INTERVAL	HZ
#define ILKN_RESET_INTERVAL	HZ
#define ILKN_RECOVERY_TIME	(20 * HZ)

void ilkn_service_kick(struct ilkn_port *port)
{
	mod_delayed_work(system_long_wq, &port->service, 0);
}

/* When AER gives up, it does not tell the driver. */
void ilkn_service_await_recovery(struct ilkn_port *port)
{
	lockdep_assert_held(&port->lock);

	port->recovering = true;
	port->recovery_deadline = jiffies + ILKN_RECOVERY_TIME;
	ilkn_service_kick(port);
}

/* From any context: the card has broken its contract, and must be reset. */
void ilkn_fault(struct ilkn_port *port, const char *why)
{
	if (!cmpxchg(&port->fault, NULL, why))
		ilkn_service_kick(port);
}

static bool ilkn_service_is_awaited(struct ilkn_channel *chan, enum ilkn_dir dir)
{
	const struct ilkn_netdev *priv;

	if (!(chan->users & ILKN_NETDEV))
		return test_bit(dir, &chan->armed);

	/* A poll that is merely late needs no event */
	priv = netdev_priv(chan->netdev);
	return !test_bit(NAPI_STATE_SCHED, &priv->napi.state);
}

/* Returns true if completions have lain there, awaited, since the last tick. */
static bool ilkn_service_is_overlooked(struct ilkn_channel *chan, enum ilkn_dir dir)
{
	struct ilkn_ring *ring = chan->ring[dir];
	bool waited;
	u16 head;

	if (!ring)
		return false;

	head = READ_ONCE(ring->head);
	waited = ring->unseen && ring->unseen_from == head;
	ring->unseen_from = head;
	ring->unseen = ilkn_service_is_awaited(chan, dir) &&
		       head != (ilkn_ring_head_word(ring) & ILKN_HEAD_INDEX);
	return waited && ring->unseen;
}

/* An event that went astray has disarmed its queue, so no other would follow. */
static void ilkn_service_watch_events(struct ilkn_channel *chan)
{
	bool tx = ilkn_service_is_overlooked(chan, ILKN_TX);
	bool rx = ilkn_service_is_overlooked(chan, ILKN_RX);

	if (tx || rx) {
		chan->port->stats.driver[ILKN_LOST_EVENTS]++;
		local_bh_disable();
		ilkn_channel_wake(chan);
		local_bh_enable();
	}
}

/* Returns true if the ring stood still, with work to do and leave to send. */
static bool ilkn_service_watch_tx(struct ilkn_channel *chan)
{
	u32 timeout = chan->port->setup->value[ILKN_SET_STALL_TIMEOUT];
	struct ilkn_ring *ring = chan->ring[ILKN_TX];
	bool xoff;
	u16 head;

	head = ilkn_ring_head_word(ring) & ILKN_HEAD_INDEX;
	if (head != ring->watched_head || head == READ_ONCE(ring->tail)) {
		ring->watched_head = head;
		ring->progress = jiffies;
		return false;
	}

	xoff = ilkn_ring_is_xoff(ring);
	/* Whatever holds it, an skb must be freed in finite time */
	if (chan->users & ILKN_NETDEV &&
	    time_after(jiffies, ring->progress + ILKN_TICK + msecs_to_jiffies(timeout)))
		ilkn_netdev_drop_stalled(netdev_priv(chan->netdev));
	return !xoff;
}

/*
 * A ring may wait for ever on XOFF, or behind a higher priority. The card is
 * hung only if it could send, and sends nothing on any channel.
 */
static void ilkn_service_watch_card(struct ilkn_port *port, bool waiting)
{
	u32 bursts = ilkn_read(port, ILKN_LINK_COUNTER_BASE +
				     ILKN_LINK_TX_BURSTS * ILKN_COUNTER_STRIDE);

	if (bursts != port->last_tx_bursts) {
		port->last_tx_bursts = bursts;
		port->hung_ticks = 0;
	} else if (waiting && ++port->hung_ticks >= ILKN_HUNG_TICKS) {
		ilkn_fault(port, "the transmitter is hung");
	}
}

static void ilkn_service_tick(struct ilkn_port *port)
{
	bool sample = time_after_eq(jiffies, port->next_sample);
	struct ilkn_channel *chan;
	bool waiting = false;
	u32 queue;

	ilkn_events_rescue(port);

	for (queue = 0; (chan = ilkn_next_in_use(port, &queue)); queue++) {
		struct ilkn_netdev *priv;

		ilkn_service_watch_events(chan);
		if (chan->ring[ILKN_TX])
			waiting |= ilkn_service_watch_tx(chan);
		if (!(chan->users & ILKN_NETDEV))
			continue;

		priv = netdev_priv(chan->netdev);
		if (READ_ONCE(priv->starved))
			ilkn_netdev_kick_napi(priv);
		/* ndo_get_stats64 cannot sleep, so it cannot ask for this itself */
		if (sample)
			ilkn_stats_sample_ring(chan->ring[ILKN_RX]);
	}
	ilkn_service_watch_card(port, waiting);

	if (sample) {
		ilkn_stats_sample_port(port);
		ilkn_card_sync_clock(port, false);
		port->next_sample = jiffies + ILKN_SAMPLE_INTERVAL;
	}
	port->link_arms = 0;
	port->next_tick = jiffies + ILKN_TICK;
}

static void ilkn_service_card(struct ilkn_port *port)
{
	struct ilkn_channel *chan;
	u32 queue;

	ilkn_port_read_link(port);
	for (queue = 0; (chan = ilkn_next_in_use(port, &queue)); queue++)
		if (chan->users & ILKN_DRAINING)
			ilkn_writer_update(chan);
	if (time_after_eq(jiffies, port->next_tick))
		ilkn_service_tick(port);
}

static void ilkn_service_watch_recovery(struct ilkn_port *port)
{
	if (!port->recovering || port->asleep || port->removed)
		return;

	if (time_before(jiffies, port->recovery_deadline))
		queue_delayed_work(system_long_wq, &port->service, ILKN_TICK);
	else
		ilkn_port_fail(port);
}

static void ilkn_service(struct work_struct *work)
{
	struct ilkn_port *port = container_of(work, struct ilkn_port, service.work);
	const char *fault;

	mutex_lock(&port->lock);
	if (!port->running) {
		ilkn_service_watch_recovery(port);
		goto unlock;
	}

	fault = READ_ONCE(port->fault);
	if (!fault) {
		ilkn_service_card(port);
	} else if (time_after_eq(jiffies, port->next_reset)) {
		dev_err_ratelimited(&port->pdev->dev, "resetting: %s\n", fault);
		ilkn_port_restart(port);
		port->next_reset = jiffies + ILKN_RESET_INTERVAL;
	}
	/* Keeps a deadline long past from looking like one to come */
	if (time_after(jiffies, port->next_reset))
		port->next_reset = jiffies;

	queue_delayed_work(system_long_wq, &port->service, ILKN_TICK);
unlock:
	mutex_unlock(&port->lock);
}

void ilkn_service_init(struct ilkn_port *port)
{
	INIT_DELAYED_WORK(&port->service, ilkn_service);
	port->next_tick = jiffies;
	port->next_sample = jiffies;
	port->next_reset = jiffies;
}
