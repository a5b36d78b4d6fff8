// SPDX-License-Identifier: GPL-2.0
/* A port's lifetime, its link state, and the one way to stop and start a card. */

#include "ilkn_diagnose.h"
#include "ilkn_netdev.h"
#include "ilkn_netlink.h"

#define ILKN_LINK_LOG_INTERVAL	(30 * HZ)
#define ILKN_LINK_LOG_BURST	6
#define ILKN_LINK_ARMS_IN_TICK	32

static DEFINE_XARRAY_ALLOC(ilkn_ports);

/* Its number is reserved, but nobody can find it until it is published. */
struct ilkn_port *ilkn_port_alloc(struct pci_dev *pdev)
{
	struct ilkn_port *port;
	int err;

	port = kzalloc_node(sizeof(*port), GFP_KERNEL, dev_to_node(&pdev->dev));
	if (!port)
		return ERR_PTR(-ENOMEM);

	err = xa_alloc(&ilkn_ports, &port->index, NULL, XA_LIMIT(0, ILKN_MAX_PORTS - 1),
		       GFP_KERNEL);
	if (err) {
		if (err == -EBUSY)
			dev_err(&pdev->dev, "more than %d cards\n", ILKN_MAX_PORTS);
		kfree(port);
		return ERR_PTR(err);
	}

	port->pdev = pci_dev_get(pdev);
	kref_init(&port->ref);
	mutex_init(&port->lock);
	xa_init(&port->channels);
	xa_init(&port->nodes);
	init_completion(&port->test_event);
	ratelimit_state_init(&port->link_log, ILKN_LINK_LOG_INTERVAL, ILKN_LINK_LOG_BURST);
	ratelimit_set_flags(&port->link_log, RATELIMIT_MSG_ON_RELEASE);
	ilkn_service_init(port);
	return port;
}

static void ilkn_port_release(struct kref *ref)
{
	struct ilkn_port *port = container_of(ref, struct ilkn_port, ref);

	/* Channel netdevs point to it for as long as they hold the port */
	if (port->netdev)
		free_netdev(port->netdev);
	ilkn_channels_free(port);
	kfree(port->queues);
	kvfree(port->setup);
	pci_dev_put(port->pdev);
	mutex_destroy(&port->lock);
	kfree(port);
}

void ilkn_port_put(struct ilkn_port *port)
{
	kref_put(&port->ref, ilkn_port_release);
}

void ilkn_port_publish(struct ilkn_port *port)
{
	/* The slot is reserved, so this allocates nothing and cannot fail */
	xa_store(&ilkn_ports, port->index, port, GFP_KERNEL);
}

/* Undoes ilkn_port_alloc() */
void ilkn_port_withdraw(struct ilkn_port *port)
{
	xa_erase(&ilkn_ports, port->index);
	ilkn_port_put(port);
}

/* Returns port @index, referenced and locked, or NULL */
struct ilkn_port *ilkn_port_lock(unsigned int index)
{
	struct ilkn_port *port;

	xa_lock(&ilkn_ports);
	port = xa_load(&ilkn_ports, index);
	if (port)
		kref_get(&port->ref);
	xa_unlock(&ilkn_ports);
	if (!port)
		return NULL;

	mutex_lock(&port->lock);
	if (port->removed) {
		ilkn_port_unlock(port);
		return NULL;
	}
	return port;
}

void ilkn_port_unlock(struct ilkn_port *port)
{
	mutex_unlock(&port->lock);
	ilkn_port_put(port);
}

/* Of the direction that sends, if there is one */
u32 ilkn_port_lanes(const struct ilkn_port *port)
{
	const u32 *value = port->setup->value;

	return value[ILKN_SET_DIRECTION] == ILKN_HW_RX_ONLY ? value[ILKN_SET_RX_LANES] :
							      value[ILKN_SET_TX_LANES];
}

/* In Mbit/s, after 64B/67B */
u32 ilkn_port_speed(const struct ilkn_port *port)
{
	return div_u64((u64)ilkn_port_lanes(port) * port->caps.lane_rate * 64, 67 * 1000);
}

void ilkn_port_version(const struct ilkn_port *port, char *text, size_t size)
{
	snprintf(text, size, "%u.%u", FIELD_GET(ILKN_VERSION_MAJOR, port->caps.version),
		 FIELD_GET(ILKN_VERSION_MINOR, port->caps.version));
}

static void ilkn_port_link_changed(struct ilkn_port *port)
{
	struct ilkn_channel *chan;
	u32 queue;

	if (ilkn_link_up(port)) {
		ilkn_diagnose_forget(port);
	} else {
		port->stats.driver[ILKN_LINK_LOSSES]++;
		ilkn_diagnose_note_loss(port);
	}

	for (queue = 0; (chan = ilkn_next_in_use(port, &queue)); queue++) {
		if (!(chan->users & ILKN_NETDEV))
			continue;
		if (ilkn_link_up(port))
			netif_carrier_on(chan->netdev);
		else
			netif_carrier_off(chan->netdev);
	}

	port->link_unlogged = true;
	ilkn_devlink_link_changed(port);
	ilkn_netlink_notify_link(port);
}

/* What a flapping link holds back is logged later, as the state by then. */
static void ilkn_port_log_link(struct ilkn_port *port)
{
	struct device *dev = &port->pdev->dev;

	if (!port->link_unlogged || !__ratelimit(&port->link_log))
		return;

	port->link_unlogged = false;
	if (ilkn_link_up(port))
		dev_info(dev, "ilkn%u: link is up, %u Mbit/s\n", port->index,
			 ilkn_port_speed(port));
	else
		dev_info(dev, "ilkn%u: link is down\n", port->index);
}

static void ilkn_port_set_link(struct ilkn_port *port, u32 status)
{
	u32 changed = port->link_status ^ status;

	lockdep_assert_held(&port->lock);

	/* It went down and came back between two reads */
	if (status & port->link_status & ILKN_LINK_UP && changed & ILKN_LINK_CHANGES) {
		port->link_status &= ~ILKN_LINK_UP;
		ilkn_port_link_changed(port);
		changed |= ILKN_LINK_UP;
	}

	port->link_status = status;
	if (changed & ILKN_LINK_UP)
		ilkn_port_link_changed(port);
	ilkn_port_log_link(port);
}

void ilkn_port_read_link(struct ilkn_port *port)
{
	u32 status;

	if (!port->running)
		return;

	status = ilkn_read(port, ILKN_REG_LINK_STATUS);
	if (READ_ONCE(port->fault))
		return;
	/* Each arming can bring an event at once. Past the limit, the tick polls. */
	if (port->link_arms++ < ILKN_LINK_ARMS_IN_TICK)
		ilkn_write(port, ILKN_REG_LINK_ARM, status & ILKN_LINK_CHANGES);
	ilkn_port_set_link(port, status);
}

/*
 * Afterwards the card does no DMA, no interrupt handler runs, and nothing
 * touches a register. Set-up, owners and rings stay for ilkn_port_resume().
 */
void ilkn_port_quiesce(struct ilkn_port *port)
{
	struct ilkn_channel *chan;
	u32 queue;

	lockdep_assert_held(&port->lock);
	if (!port->running)
		return;

	/* Each read of a frozen card may wait out a completion time-out */
	if (!pci_channel_offline(port->pdev))
		ilkn_stats_sample_port(port);
	/* The link goes first, so that the peer learns of whatever is lost */
	ilkn_write(port, ILKN_REG_LINK_CONTROL, 0);
	port->running = false;
	ilkn_port_set_link(port, 0);

	for (queue = 0; (chan = ilkn_next_in_use(port, &queue)); queue++)
		ilkn_channel_quiesce(chan);
	ilkn_events_stop(port);
	ilkn_card_stop_dma(port);
}

int ilkn_port_resume(struct ilkn_port *port)
{
	struct ilkn_channel *chan;
	u32 queue;
	int err;

	lockdep_assert_held(&port->lock);

	WRITE_ONCE(port->fault, NULL);
	port->recovering = false;
	err = ilkn_card_reset(port);
	if (err)
		return err;
	ilkn_stats_card_was_reset(port);
	ilkn_card_sync_clock(port, true);

	pci_set_master(port->pdev);
	err = ilkn_events_start(port);
	if (err)
		goto err_stop_dma;
	err = ilkn_setup_commit(port, port->setup);
	if (err)
		goto err_stop_events;

	port->running = true;
	WRITE_ONCE(port->failed, false);
	port->hung_ticks = 0;
	ilkn_diagnose_forget(port);
	for (queue = 0; (chan = ilkn_next_in_use(port, &queue)); queue++)
		ilkn_channel_resume(chan);
	ilkn_service_kick(port);
	return 0;

err_stop_events:
	ilkn_events_stop(port);
err_stop_dma:
	ilkn_card_stop_dma(port);
	return err;
}

/* For a quiesced card that will not be resumed: nobody should wait for it. */
void ilkn_port_fail(struct ilkn_port *port)
{
	struct ilkn_channel *chan;
	u32 queue;

	ilkn_err(port, "the card is out of service until it is reset or bound again\n");
	port->recovering = false;
	WRITE_ONCE(port->failed, true);
	for (queue = 0; (chan = ilkn_next_in_use(port, &queue)); queue++)
		wake_up_interruptible_all(&chan->wait);
}

void ilkn_port_restart(struct ilkn_port *port)
{
	ilkn_port_quiesce(port);
	port->stats.driver[ILKN_RESETS]++;
	if (ilkn_port_resume(port))
		ilkn_port_fail(port);
}
