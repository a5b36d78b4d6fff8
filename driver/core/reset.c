// SPDX-License-Identifier: GPL-2.0
/* The one way to stop and start a card. */

#include "hw/config.h"
#include "hw/event.h"

#include "channel.h"
#include "reset.h"
#include "tap.h"

#define ILKN_RECOVERY_TIME	(20 * HZ)

/* The reset will zero them. */
static void ilkn_port_sample_counters(struct ilkn_port *port)
{
	u32 i;

	ilkn_stats_sample_port(port);
	for (i = 0; i < port->hw.caps.queues; i++)
		if (port->queues[i].last_chan)
			ilkn_channel_sample_drops(port->queues[i].last_chan);
}

void ilkn_port_quiesce(struct ilkn_port *port)
{
	struct ilkn_hw *hw = &port->hw;
	struct ilkn_owner *owner;

	lockdep_assert_held(&port->lock);
	if (!port->running)
		return;

	ilkn_clock_stop(hw);
	/*
	 * Each read of a frozen or blank card may wait out a completion time-out.
	 * A blank one also raises a fault here, so that owners send nothing twice.
	 */
	if (!pci_channel_offline(hw->pdev) && ilkn_hw_check_programmed(hw))
		ilkn_port_sample_counters(port);
	/* The link goes first, so that the peer learns of whatever is lost */
	ilkn_link_disable(hw);
	port->running = false;
	ilkn_link_set_status(port, 0);

	list_for_each_entry(owner, &port->owners, node)
		ilkn_owner_disable(owner);
	list_for_each_entry(owner, &port->owners, node) {
		bool has_gap = owner == owner->chan->owner[ILKN_RX];

		if (has_gap)
			ilkn_count_gap(&owner->card_stats, ILKN_DESC_LINK_LOST);
		owner->ops->stop(owner);
		if (has_gap && ilkn_tapped(owner))
			ilkn_tap_reset(owner);
	}
	ilkn_events_stop(hw);
	ilkn_hw_stop_dma(hw);
}

static enum ilkn_failure ilkn_port_reset_card(struct ilkn_port *port)
{
	enum ilkn_config_state config = ilkn_config_restore(&port->hw);

	if (config == ILKN_CONFIG_ABSENT)
		return ILKN_FAILURE_ABSENT;
	if (config == ILKN_CONFIG_CHANGED)
		return ILKN_FAILURE_FUNCTION;

	/* An FPGA's PCIe core may be loaded before the rest of it */
	if (ilkn_hw_reset(&port->hw))
		return config == ILKN_CONFIG_BLANK || port->failure == ILKN_FAILURE_NOT_READY ?
		       ILKN_FAILURE_NOT_READY : ILKN_FAILURE_RESET;

	/* The queues, the set-up and the owners were all made for the old ones */
	return ilkn_hw_has_same_caps(&port->hw) ? ILKN_FAILURE_NONE : ILKN_FAILURE_CAPS;
}

/* An error or a new bitstream may take the card away at any step, and it may yet come back. */
static void ilkn_port_note_failure(struct ilkn_port *port, enum ilkn_failure failure)
{
	enum ilkn_config_state config = ilkn_config_examine(&port->hw);

	if (config == ILKN_CONFIG_ABSENT)
		port->failure = ILKN_FAILURE_ABSENT;
	else if (config == ILKN_CONFIG_BLANK)
		port->failure = ILKN_FAILURE_NOT_READY;
	else
		port->failure = failure;
}

int ilkn_port_resume(struct ilkn_port *port)
{
	struct ilkn_hw *hw = &port->hw;
	struct ilkn_channel *chan;
	struct ilkn_owner *owner;
	u32 queue;
	int err;

	lockdep_assert_held(&port->lock);

	port->failure = ilkn_port_reset_card(port);
	if (port->failure) {
		ilkn_port_note_failure(port, port->failure);
		return -ENODEV;
	}
	ilkn_stats_card_was_reset(port);
	for (queue = 0; queue < hw->caps.queues; queue++)
		port->queues[queue].last_drops = 0;

	pci_set_master(hw->pdev);
	/* Each card starts at another CPU, as its first queue is often its busiest */
	err = ilkn_events_start(hw, port->index);
	if (err)
		goto err_stop_dma;
	err = ilkn_setup_commit(port, port->setup);
	if (err)
		goto err_stop_events;

	ilkn_clock_start(hw);
	port->running = true;
	port->recovering = false;
	WRITE_ONCE(port->failed, false);
	port->watchdog.hung_ticks = 0;
	ilkn_stats_forget_rises(port);
	for (queue = 0; (chan = ilkn_channel_next_in_use(port, &queue)); queue++)
		ilkn_channel_bind_queue(chan);
	list_for_each_entry(owner, &port->owners, node)
		owner->ops->start(owner);
	ilkn_port_schedule_watchdog(port, 0);
	return 0;

err_stop_events:
	ilkn_events_stop(hw);
err_stop_dma:
	ilkn_hw_stop_dma(hw);
	ilkn_port_note_failure(port, ILKN_FAILURE_RESET);
	return err;
}

const char *ilkn_port_failure_cause(const struct ilkn_port *port)
{
	switch (port->failure) {
	case ILKN_FAILURE_ABSENT:
		return "the card does not answer on the bus";
	case ILKN_FAILURE_NOT_READY:
		return "the card is back on the bus, but its registers do not answer";
	case ILKN_FAILURE_FUNCTION:
		return "the card came back with other PCI IDs, BARs or interrupts";
	case ILKN_FAILURE_CAPS:
		return "the card came back with other capabilities";
	case ILKN_FAILURE_RESET:
		return "the card did not come back from a reset";
	default:
		return "the card is being reset";
	}
}

void ilkn_port_failure_remedy(const struct ilkn_port *port, char *text, size_t size)
{
	const char *name = pci_name(port->hw.pdev);

	switch (port->failure) {
	case ILKN_FAILURE_ABSENT:
		strscpy(text, "if its FPGA is being loaded, wait; or check its slot and power",
			size);
		break;
	case ILKN_FAILURE_FUNCTION:
		snprintf(text, size,
			 "write 1 to /sys/bus/pci/devices/%s/remove, then to /sys/bus/pci/rescan",
			 name);
		break;
	case ILKN_FAILURE_CAPS:
		snprintf(text, size, "write %s to /sys/bus/pci/drivers/ilkn/unbind, then to bind",
			 name);
		break;
	default:
		snprintf(text, size,
			 "to reset it, write 1 to /sys/bus/pci/devices/%s/reset",
			 name);
	}
}

void ilkn_port_fail(struct ilkn_port *port)
{
	char remedy[ILKN_REMEDY_SIZE];
	struct ilkn_owner *owner;

	if (!port->failure)
		port->failure = ILKN_FAILURE_RESET;
	port->recovering = false;
	WRITE_ONCE(port->failed, true);
	list_for_each_entry(owner, &port->owners, node)
		ilkn_owner_wake(owner);

	ilkn_port_failure_remedy(port, remedy, sizeof(remedy));
	ilkn_err(&port->hw, "ilkn%u is out of service, as %s: %s\n", port->index,
		 ilkn_port_failure_cause(port), remedy);
	/* A new bitstream may bring it back */
	ilkn_port_schedule_watchdog(port, 0);
}

void ilkn_port_restart(struct ilkn_port *port)
{
	ilkn_port_quiesce(port);
	port->stats.driver[ILKN_RESETS]++;
	if (!ilkn_port_resume(port))
		return;

	if (port->failure != ILKN_FAILURE_ABSENT && port->failure != ILKN_FAILURE_NOT_READY)
		ilkn_port_fail(port);
	else if (!port->recovering)
		ilkn_port_wait_for_recovery(port);
}

void ilkn_port_wait_for_recovery(struct ilkn_port *port)
{
	lockdep_assert_held(&port->lock);

	port->recovering = true;
	port->recovery_deadline = jiffies + ILKN_RECOVERY_TIME;
	ilkn_port_schedule_watchdog(port, 0);
}

void ilkn_port_remove(struct ilkn_port *port)
{
	struct ilkn_owner *owner, *next;

	WRITE_ONCE(port->removed, true);
	ilkn_port_quiesce(port);
	list_for_each_entry_safe(owner, next, &port->owners, node)
		if (owner->ops->remove)
			owner->ops->remove(owner);
}
