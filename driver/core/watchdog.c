// SPDX-License-Identifier: GPL-2.0
/* The port's one work item: link changes, resets, lost events and a hung transmitter. */

#include "hw/config.h"
#include "hw/event.h"

#include "channel.h"
#include "diagnose.h"
#include "reset.h"

#define ILKN_TICK		(HZ / 4)
#define ILKN_HUNG_TICKS		16
#define ILKN_SAMPLE_INTERVAL	HZ
#define ILKN_RESET_INTERVAL	HZ

/* Returns true if the owner has slept on the same completions since the last tick. */
static bool ilkn_watchdog_missed_event(struct ilkn_owner *owner, struct ilkn_queue_dir *side)
{
	u16 head = READ_ONCE(side->ring->head);
	bool was_due;

	was_due = side->event_was_due && side->owner_head == head;
	side->owner_head = head;
	side->event_was_due = owner->ops->expects_event && owner->ops->expects_event(owner) &&
			      head != ilkn_ring_card_head(side->ring);
	return was_due && side->event_was_due;
}

/* An event that went astray has disarmed its queue, so no other would follow. */
static void ilkn_watchdog_check_events(struct ilkn_queue *queue)
{
	struct ilkn_owner *owner[ILKN_DIRS];
	bool missed = false;
	enum ilkn_dir dir;

	for (dir = 0; dir < ILKN_DIRS; dir++) {
		owner[dir] = ilkn_queue_owner(queue, dir);
		if (owner[dir])
			missed |= ilkn_watchdog_missed_event(owner[dir], &queue->dir[dir]);
	}
	if (!missed)
		return;

	queue->chan->port->stats.driver[ILKN_LOST_EVENTS]++;
	for (dir = 0; dir < ILKN_DIRS; dir++)
		if (owner[dir])
			ilkn_owner_wake(owner[dir]);
}

/* Returns true if the ring stood still, though it has packets and is XON. */
static bool ilkn_watchdog_check_tx(struct ilkn_queue *queue)
{
	u32 timeout = queue->chan->port->setup->value[ILKN_SET_STALL_TIMEOUT];
	struct ilkn_owner *owner = ilkn_queue_owner(queue, ILKN_TX);
	struct ilkn_queue_dir *side = &queue->dir[ILKN_TX];
	bool xoff;

	if (!owner || ilkn_queue_note_progress(queue, ILKN_TX))
		return false;

	xoff = ilkn_ring_is_xoff(side->ring);
	if (owner->ops->tx_stalled &&
	    time_after(jiffies, side->last_progress + ILKN_TICK + msecs_to_jiffies(timeout))) {
		side->stalled = true;
		owner->ops->disable(owner, ILKN_TX);
	}
	return !xoff;
}

static void ilkn_watchdog_end_stalls(struct ilkn_port *port)
{
	struct ilkn_owner *owner;

	list_for_each_entry(owner, &port->owners, node) {
		struct ilkn_queue_dir *side = &owner->queue->dir[ILKN_TX];

		if (side->stalled && owner->dirs & BIT(ILKN_TX)) {
			side->stalled = false;
			owner->ops->tx_stalled(owner);
		}
	}
}

/*
 * A ring may wait for ever on XOFF, or behind a higher priority. The card is
 * hung only if it could send, as now, and sends nothing on any channel.
 */
static void ilkn_watchdog_check_card(struct ilkn_port *port)
{
	struct ilkn_watchdog *watchdog = &port->watchdog;
	u32 bursts;

	bursts = ilkn_read(&port->hw, ILKN_LINK_COUNTER_BASE +
				      ILKN_LINK_TX_BURSTS * ILKN_COUNTER_STRIDE);
	if (bursts != watchdog->last_tx_bursts) {
		watchdog->last_tx_bursts = bursts;
		watchdog->hung_ticks = 0;
	} else if (++watchdog->hung_ticks >= ILKN_HUNG_TICKS) {
		ilkn_hw_fault(&port->hw, "the transmitter is hung");
	}
}

static void ilkn_watchdog_tick(struct ilkn_port *port)
{
	struct ilkn_watchdog *watchdog = &port->watchdog;
	bool could_send = false;
	u32 i;

	port->stats.driver[ILKN_LOST_INTERRUPTS] += ilkn_events_poll(&port->hw);

	for (i = 0; i < ilkn_caps_all_queues(&port->hw.caps); i++) {
		struct ilkn_queue *queue = &port->queues[i];

		if (!queue->chan)
			continue;
		ilkn_watchdog_check_events(queue);
		could_send |= ilkn_watchdog_check_tx(queue);
		if (ilkn_queue_owner(queue, ILKN_RX))
			ilkn_queue_note_progress(queue, ILKN_RX);
	}
	ilkn_watchdog_end_stalls(port);
	if (could_send)
		ilkn_watchdog_check_card(port);

	if (time_after_eq(jiffies, watchdog->next_sample)) {
		ilkn_stats_poll(port);
		ilkn_diagnose_tick(port);
		watchdog->next_sample = jiffies + ILKN_SAMPLE_INTERVAL;
	}
	ilkn_clock_follow(&port->hw);
	port->link.arms = 0;
	watchdog->next_tick = jiffies + ILKN_TICK;
}

static void ilkn_watchdog_restart(struct ilkn_port *port)
{
	ilkn_port_restart(port);
	port->watchdog.next_reset = jiffies + ILKN_RESET_INTERVAL;
}

static void ilkn_watchdog_running(struct ilkn_port *port)
{
	struct ilkn_watchdog *watchdog = &port->watchdog;
	const char *fault = READ_ONCE(port->hw.fault);
	struct ilkn_owner *owner, *next;

	if (!fault) {
		ilkn_link_update(port);
		list_for_each_entry_safe(owner, next, &port->owners, node)
			if (owner->ops->tick)
				owner->ops->tick(owner);
		if (ilkn_port_is_live(port) && time_after_eq(jiffies, watchdog->next_tick))
			ilkn_watchdog_tick(port);
	} else if (time_after_eq(jiffies, watchdog->next_reset)) {
		dev_err_ratelimited(ilkn_port_dev(port), "resetting: %s\n", fault);
		ilkn_watchdog_restart(port);
	}
	ilkn_port_schedule_watchdog(port, ILKN_TICK);
}

static bool ilkn_watchdog_card_may_be_back(struct ilkn_port *port)
{
	enum ilkn_config_state config;

	/* Then error recovery is still in charge of it */
	if (pci_channel_offline(port->hw.pdev))
		return false;

	config = ilkn_config_examine(&port->hw);
	if (config == ILKN_CONFIG_ABSENT)
		return false;
	return config == ILKN_CONFIG_BLANK || port->failure == ILKN_FAILURE_ABSENT ||
	       (port->failure == ILKN_FAILURE_NOT_READY && port->recovering);
}

/* Nobody tells the driver when an FPGA has been loaded, or when AER gives up. */
static void ilkn_watchdog_quiesced(struct ilkn_port *port)
{
	if (!(port->recovering || port->failed) || port->asleep || port->removed)
		return;

	if (!port->resetting && time_after_eq(jiffies, port->watchdog.next_reset) &&
	    ilkn_watchdog_card_may_be_back(port))
		ilkn_watchdog_restart(port);
	if (port->recovering && time_after_eq(jiffies, port->recovery_deadline))
		ilkn_port_fail(port);
	ilkn_port_schedule_watchdog(port, ILKN_TICK);
}

static void ilkn_watchdog_work(struct work_struct *work)
{
	struct ilkn_port *port = container_of(work, struct ilkn_port, watchdog.work.work);

	mutex_lock(&port->lock);
	/* Keeps a deadline long past from looking like one to come */
	if (time_after(jiffies, port->watchdog.next_reset))
		port->watchdog.next_reset = jiffies;

	if (port->running)
		ilkn_watchdog_running(port);
	else
		ilkn_watchdog_quiesced(port);
	mutex_unlock(&port->lock);
}

void ilkn_watchdog_init(struct ilkn_watchdog *watchdog)
{
	INIT_DELAYED_WORK(&watchdog->work, ilkn_watchdog_work);
	watchdog->next_tick = jiffies;
	watchdog->next_sample = jiffies;
	watchdog->next_reset = jiffies;
}

void ilkn_watchdog_cancel(struct ilkn_watchdog *watchdog)
{
	cancel_delayed_work_sync(&watchdog->work);
}
