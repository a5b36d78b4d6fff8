// SPDX-License-Identifier: GPL-2.0
/* Who owns a channel, and the queue that it has while it is owned. */

#include "ilkn_direct.h"
#include "ilkn_netdev.h"
#include "ilkn_netlink.h"

#define ILKN_MAX_IDLE_EVENTS	256

int ilkn_channel_check_id(const struct ilkn_port *port, u32 id, struct netlink_ext_ack *extack)
{
	if (id < port->caps.channels)
		return 0;

	NL_SET_ERR_MSG_FMT(extack, "channel %u is out of range: the card has 0 to %u", id,
			   port->caps.channels - 1);
	return -ERANGE;
}

/* Can the link, as it is set now, carry this channel? */
int ilkn_channel_check_reach(const struct ilkn_port *port, u32 id, struct netlink_ext_ack *extack)
{
	int err = ilkn_channel_check_id(port, id, extack);

	if (err || id < ILKN_BASE_CHANNELS ||
	    port->setup->value[ILKN_SET_MULTI_USE] == ILKN_HW_USE_CHANNEL)
		return err;

	NL_SET_ERR_MSG_FMT(extack, "channel %u is above 255, which needs multi-use channel", id);
	return -ERANGE;
}

/* @id must have been checked */
struct ilkn_channel *ilkn_channel_get(struct ilkn_port *port, u32 id)
{
	struct ilkn_channel *chan = xa_load(&port->channels, id);

	lockdep_assert_held(&port->lock);
	if (chan)
		return chan;

	chan = kzalloc_node(sizeof(*chan), GFP_KERNEL, dev_to_node(&port->pdev->dev));
	if (!chan)
		return NULL;

	chan->port = port;
	chan->id = id;
	init_waitqueue_head(&chan->wait);
	mutex_init(&chan->writer.lock);
	mutex_init(&chan->reader.lock);
	if (xa_insert(&port->channels, id, chan, GFP_KERNEL)) {
		kfree(chan);
		return NULL;
	}
	return chan;
}

void ilkn_channels_free(struct ilkn_port *port)
{
	struct ilkn_channel *chan;
	unsigned long id;

	xa_for_each(&port->channels, id, chan)
		kfree(chan);
	xa_destroy(&port->channels);
}

static int ilkn_free_queue(const struct ilkn_port *port)
{
	u32 queue;

	for (queue = 0; queue < port->caps.queues; queue++)
		if (!port->queues[queue])
			return queue;
	return -ENOSPC;
}

int ilkn_channel_check_claim(struct ilkn_channel *chan, u32 user, struct netlink_ext_ack *extack)
{
	u32 rivals = user == ILKN_NETDEV ? ~0 : ILKN_NETDEV | user;
	struct ilkn_port *port = chan->port;
	int err;

	lockdep_assert_held(&port->lock);

	if (ilkn_port_gone(port)) {
		NL_SET_ERR_MSG(extack, "the card is gone or out of service");
		return -ENODEV;
	}
	err = ilkn_channel_check_reach(port, chan->id, extack);
	if (err)
		return err;

	if (chan->users & ILKN_DRAINING)
		ilkn_writer_update(chan);
	if (chan->users & rivals) {
		NL_SET_ERR_MSG_FMT(extack, "channel %u is in use: %s", chan->id,
				   chan->users == ILKN_DRAINING ?
				   "a closed file's packets are still queued" :
				   "its char device is open");
		return -EBUSY;
	}

	if (!chan->users && ilkn_free_queue(port) < 0) {
		NL_SET_ERR_MSG_FMT(extack, "no queue for channel %u: all %u are in use", chan->id,
				   port->caps.queues);
		return -ENOSPC;
	}
	return 0;
}

void ilkn_channel_apply_settings(struct ilkn_channel *chan)
{
	const struct ilkn_channel_settings *settings;
	struct ilkn_port *port = chan->port;
	u32 base = ilkn_queue_base(chan);

	settings = &port->setup->channel[chan->id];
	WRITE_ONCE(chan->max_packet, settings->max_packet);
	if (!port->running)
		return;

	ilkn_write(port, base + ILKN_QUEUE_REG_MAX_PACKET, settings->max_packet);
	ilkn_write(port, base + ILKN_QUEUE_REG_WEIGHT, settings->weight);
	ilkn_write(port, base + ILKN_QUEUE_REG_PRIORITY, settings->priority);
}

static void ilkn_channel_bind_queue(struct ilkn_channel *chan)
{
	struct ilkn_port *port = chan->port;
	u32 base = ilkn_queue_base(chan);

	if (port->running) {
		ilkn_write(port, base + ILKN_QUEUE_REG_CHANNEL, chan->id);
		ilkn_write(port, base + ILKN_QUEUE_REG_VECTOR, ilkn_channel_vector(chan));
	}
	ilkn_channel_apply_settings(chan);
}

/* Is flow control missing in a direction that the channel uses? */
bool ilkn_channel_lacks_entry(const struct ilkn_channel *chan, const struct ilkn_setup *setup)
{
	u32 direction = setup->value[ILKN_SET_DIRECTION];

	if (chan->users & (ILKN_NETDEV | ILKN_READER) && direction != ILKN_HW_TX_ONLY &&
	    !ilkn_setup_has_entry(setup, ILKN_TX, chan->id))
		return true;
	return chan->users & (ILKN_NETDEV | ILKN_WRITER | ILKN_DRAINING) &&
	       direction != ILKN_HW_RX_ONLY && !ilkn_setup_has_entry(setup, ILKN_RX, chan->id);
}

/* Takes a queue for the first user, and gives it back after the last. */
void ilkn_channel_set_users(struct ilkn_channel *chan, u32 users)
{
	struct ilkn_port *port = chan->port;

	lockdep_assert_held(&port->lock);

	if (users && !chan->users) {
		chan->queue = ilkn_free_queue(port);
		/* An interrupt may find the channel from now on */
		smp_store_release(&port->queues[chan->queue], chan);
		ilkn_channel_bind_queue(chan);
	} else if (!users && chan->users) {
		WRITE_ONCE(port->queues[chan->queue], NULL);
	}
	WRITE_ONCE(chan->users, users);
	ilkn_netlink_notify_channel(chan);
}

int ilkn_channel_claim(struct ilkn_channel *chan, u32 user)
{
	struct ilkn_port *port = chan->port;
	struct netlink_ext_ack why = {};
	int err;

	/* open() has only errno, and these two do not speak for themselves */
	err = ilkn_channel_check_claim(chan, user, &why);
	if (err == -ENOSPC || err == -ERANGE)
		dev_warn_ratelimited(&port->pdev->dev, "ilkn%u: %s\n", port->index, why._msg);
	if (err)
		return err;

	/* A new writer takes over what the last one left queued */
	ilkn_channel_set_users(chan, user | (chan->users & ~(user == ILKN_WRITER ?
							     ILKN_DRAINING : 0)));
	if (ilkn_channel_lacks_entry(chan, port->setup))
		dev_warn_ratelimited(&port->pdev->dev,
				     "ilkn%u: channel %u has no calendar entry, so it can overflow\n",
				     port->index, chan->id);
	return 0;
}

void ilkn_channel_quiesce(struct ilkn_channel *chan)
{
	u32 users = ilkn_buffered_users(chan);
	enum ilkn_dir dir;

	if (chan->ring[ILKN_RX])
		ilkn_stats_count_gap(chan->ring[ILKN_RX]->tally, ILKN_DESC_LINK_LOST);

	if (users & ILKN_NETDEV)
		ilkn_netdev_stop(netdev_priv(chan->netdev));
	if (users & ILKN_READER)
		ilkn_reader_stop(chan);
	if (users & (ILKN_WRITER | ILKN_DRAINING))
		ilkn_writer_stop(chan);
	for (dir = 0; dir < ILKN_DIRS; dir++)
		if (chan->direct[dir])
			ilkn_direct_stop(chan->direct[dir], true);
}

void ilkn_channel_resume(struct ilkn_channel *chan)
{
	u32 users = ilkn_buffered_users(chan);
	enum ilkn_dir dir;

	ilkn_channel_bind_queue(chan);
	if (users & ILKN_NETDEV)
		ilkn_netdev_start(netdev_priv(chan->netdev));
	if (users & ILKN_READER)
		ilkn_reader_start(chan);
	if (users & (ILKN_WRITER | ILKN_DRAINING))
		ilkn_writer_start(chan);
	for (dir = 0; dir < ILKN_DIRS; dir++)
		if (chan->direct[dir])
			ilkn_direct_start(chan->direct[dir]);
}

/* Drops the packets that a file has given to the card */
void ilkn_channel_discard(struct ilkn_channel *chan)
{
	struct ilkn_direct *direct = chan->direct[ILKN_TX];

	if (!direct) {
		ilkn_writer_discard(chan);
		return;
	}
	ilkn_direct_stop(direct, false);
	if (chan->port->running)
		ilkn_direct_start(direct);
}

/* Files may stay open for ever, so at removal their rings are taken from them. */
void ilkn_channel_retire(struct ilkn_channel *chan)
{
	enum ilkn_dir dir;

	for (dir = 0; dir < ILKN_DIRS; dir++)
		if (chan->direct[dir])
			ilkn_direct_retire(chan->direct[dir]);
	ilkn_writer_destroy(chan);
	ilkn_reader_close(chan);
	wake_up_interruptible_all(&chan->wait);
}

/*
 * Asks for a wake-up when a file's ring passes ring->head. While its bit is
 * set, the card is armed or its event is on the way, so one will come.
 */
void ilkn_channel_arm_file(struct ilkn_ring *ring)
{
	struct ilkn_channel *chan = ring->chan;

	if (ring->running && !READ_ONCE(ring->port->fault) &&
	    !test_and_set_bit(ring->dir, &chan->armed))
		ilkn_write(ring->port, ilkn_queue_base(chan) + ILKN_QUEUE_REG_ARM,
			   ilkn_ring_arm_bits(ring));
}

/* In an interrupt, or with bottom halves off */
void ilkn_channel_wake(struct ilkn_channel *chan)
{
	struct napi_struct *napi;

	rcu_read_lock();
	napi = rcu_dereference(chan->napi);
	if (napi)
		napi_schedule(napi);
	rcu_read_unlock();
	if (napi)
		return;

	/* The event disarmed both rings. Fully ordered, as test_and_set_bit() is. */
	xchg(&chan->armed, 0);
	wake_up_interruptible_all(&chan->wait);
	if (READ_ONCE(chan->users) & ILKN_DRAINING)
		ilkn_service_kick(chan->port);
}

/*
 * A sound card raises an event only when it has passed the head that it was
 * armed with. One that disagrees about the head would be armed and fire for ever.
 */
void ilkn_channel_event(struct ilkn_channel *chan)
{
	if (atomic_inc_return(&chan->idle_events) > ILKN_MAX_IDLE_EVENTS)
		ilkn_fault(chan->port, "the card raises events and completes nothing");
	ilkn_channel_wake(chan);
}
