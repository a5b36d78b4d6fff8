// SPDX-License-Identifier: GPL-2.0
/* Who owns a channel, and the queue that it has while it is owned. */

#include <linux/slab.h>

#include "compat.h"

#include "channel.h"
#include "tap.h"

struct ilkn_channel *ilkn_channel_next_in_use(const struct ilkn_port *port, u32 *queue)
{
	for (; *queue < port->hw.caps.queues; ++*queue)
		if (port->queues[*queue].chan)
			return port->queues[*queue].chan;
	return NULL;
}

int ilkn_channel_check_id(const struct ilkn_port *port, u32 id, struct netlink_ext_ack *extack)
{
	if (id < port->hw.caps.channels)
		return 0;

	NL_SET_ERR_MSG_FMT(extack, "channel %u is out of range: the card has 0 to %u", id,
			   port->hw.caps.channels - 1);
	return -ERANGE;
}

int ilkn_channel_check_usable(const struct ilkn_port *port, u32 id, struct netlink_ext_ack *extack)
{
	int err = ilkn_channel_check_id(port, id, extack);

	if (err || id < ILKN_BASE_CHANNELS ||
	    port->setup->value[ILKN_SET_MULTI_USE] == ILKN_HW_USE_CHANNEL)
		return err;

	NL_SET_ERR_MSG_FMT(extack, "channel %u is above 255, which needs multi-use channel", id);
	return -ERANGE;
}

struct ilkn_channel *ilkn_channel_find_or_create(struct ilkn_port *port, u32 id)
{
	struct ilkn_channel *chan = xa_load(&port->channels, id);

	lockdep_assert_held(&port->lock);
	if (chan)
		return chan;

	chan = kzalloc_node(sizeof(*chan), GFP_KERNEL, dev_to_node(ilkn_port_dev(port)));
	if (!chan)
		return NULL;

	chan->port = port;
	chan->id = id;
	if (xa_insert(&port->channels, id, chan, GFP_KERNEL)) {
		kfree(chan);
		return NULL;
	}
	return chan;
}

static void ilkn_channel_update_owners(struct ilkn_channel *chan)
{
	enum ilkn_dir dir;

	for (dir = 0; dir < ILKN_DIRS; dir++)
		if (chan->owner[dir] && chan->owner[dir]->ops->update)
			chan->owner[dir]->ops->update(chan->owner[dir]);
}

void ilkn_channels_update_owners(struct ilkn_port *port)
{
	struct ilkn_owner *owner, *next;

	list_for_each_entry_safe(owner, next, &port->owners, node)
		if (owner->ops->update)
			owner->ops->update(owner);
}

void ilkn_channel_sample_drops(struct ilkn_channel *chan)
{
	struct ilkn_queue *queue = chan->last_queue;
	u64 drops;

	if (!queue || !chan->port->running)
		return;

	drops = ilkn_hw_queue_drops(&queue->hw, &queue->last_drops);
	if (chan->owner[ILKN_RX])
		ilkn_count(&chan->owner[ILKN_RX]->card_stats, rx_dropped, drops);
	else
		chan->base.named.rx_dropped += drops;
}

/* A free queue still counts its last channel's drops, so it goes to another only at need. */
static struct ilkn_queue *ilkn_channel_find_queue(const struct ilkn_channel *chan)
{
	struct ilkn_queue *queues = chan->port->queues, *free = NULL;
	u32 i;

	if (chan->last_queue)
		return chan->last_queue;

	for (i = 0; i < chan->port->hw.caps.queues; i++) {
		if (!queues[i].last_chan)
			return &queues[i];
		if (!free && !queues[i].chan)
			free = &queues[i];
	}
	return free;
}

static void ilkn_channel_take_queue(struct ilkn_channel *chan)
{
	struct ilkn_queue *queue = ilkn_channel_find_queue(chan);

	if (queue->last_chan) {
		ilkn_channel_sample_drops(queue->last_chan);
		queue->last_chan->last_queue = NULL;
	}
	queue->chan = chan;
	queue->last_chan = chan;
	chan->queue = queue;
	chan->last_queue = queue;
	ilkn_channel_bind_queue(chan);
}

static struct ilkn_owner *ilkn_channel_conflict(const struct ilkn_owner *owner)
{
	struct ilkn_owner * const *holder = owner->chan->owner;

	if (owner->dirs & BIT(ILKN_RX) && holder[ILKN_RX])
		return holder[ILKN_RX];
	return owner->dirs & BIT(ILKN_TX) ? holder[ILKN_TX] : NULL;
}

int ilkn_channel_check_claim(struct ilkn_owner *owner, struct netlink_ext_ack *extack)
{
	struct ilkn_channel *chan = owner->chan;
	struct ilkn_port *port = chan->port;
	struct ilkn_owner *present;
	int err;

	lockdep_assert_held(&port->lock);

	if (ilkn_port_gone(port)) {
		NL_SET_ERR_MSG(extack, "the card is gone or out of service");
		return -ENODEV;
	}
	err = ilkn_channel_check_usable(port, chan->id, extack);
	if (err)
		return err;

	/* The present owner may have finished, and not yet have noticed */
	if (ilkn_channel_conflict(owner))
		ilkn_channel_update_owners(chan);
	present = ilkn_channel_conflict(owner);
	if (present) {
		NL_SET_ERR_MSG_FMT(extack, "channel %u is in use: %s", chan->id,
				   present->busy_reason);
		return -EBUSY;
	}

	if (!ilkn_channel_find_queue(chan))
		ilkn_channels_update_owners(port);
	if (!ilkn_channel_find_queue(chan)) {
		NL_SET_ERR_MSG_FMT(extack, "no queue for channel %u: all %u are in use", chan->id,
				   port->hw.caps.queues);
		return -ENOSPC;
	}
	return 0;
}

void ilkn_channel_apply_settings(struct ilkn_channel *chan)
{
	const struct ilkn_channel_settings *settings = &chan->port->setup->channel[chan->id];

	WRITE_ONCE(chan->max_packet, settings->max_packet);
	chan->has_tx_entry = ilkn_setup_has_entry(chan->port->setup, ILKN_TX, chan->id);
	if (chan->port->running)
		ilkn_hw_queue_configure(&chan->queue->hw, settings);
}

void ilkn_channel_bind_queue(struct ilkn_channel *chan)
{
	/* After a fault, nobody has waited for the queue's last rings to stop */
	for (struct ilkn_queue *queue = chan->queue; queue; queue = queue->next)
		if (ilkn_port_is_live(chan->port))
			ilkn_hw_queue_bind(&queue->hw, chan->id);
	ilkn_channel_apply_settings(chan);
}

bool ilkn_channel_is_waiting(const struct ilkn_channel *chan, enum ilkn_dir dir)
{
	for (struct ilkn_queue *queue = chan->queue; queue; queue = queue->next)
		if (ilkn_queue_is_waiting(queue, dir))
			return true;
	return false;
}

u32 ilkn_channel_tx_queued(const struct ilkn_channel *chan)
{
	struct ilkn_owner *owner = chan->owner[ILKN_TX];
	u32 queued;

	if (!owner)
		return 0;

	queued = owner->ops->unposted ? owner->ops->unposted(owner) : 0;
	for (struct ilkn_queue *queue = chan->queue; queue; queue = queue->next)
		queued += ilkn_ring_used(queue->dir[ILKN_TX].ring);
	return queued;
}

bool ilkn_channel_lacks_entry(const struct ilkn_channel *chan)
{
	const struct ilkn_setup *setup = chan->port->setup;
	u32 direction = setup->value[ILKN_SET_DIRECTION];

	if (chan->owner[ILKN_RX] && direction != ILKN_HW_TX_ONLY && !chan->has_tx_entry)
		return true;
	return chan->owner[ILKN_TX] && direction != ILKN_HW_RX_ONLY &&
	       !ilkn_setup_has_entry(setup, ILKN_RX, chan->id);
}

u32 ilkn_channel_state(const struct ilkn_channel *chan)
{
	enum ilkn_dir dir;
	u32 state = 0;

	for (dir = 0; dir < ILKN_DIRS; dir++)
		if (chan->owner[dir])
			state |= chan->owner[dir]->state;
	return state;
}

static void ilkn_channel_move_base(const struct ilkn_owner *owner, s64 sign)
{
	union ilkn_counter_array counters = { };
	unsigned int i;

	ilkn_owner_add_counters(owner, &counters);
	for (i = 0; i < ILKN_CHANNEL_COUNTERS; i++)
		owner->chan->base.value[i] += sign * counters.value[i];
}

static void ilkn_queue_set_owner(struct ilkn_queue *queue, unsigned long dirs,
				 struct ilkn_owner *owner)
{
	unsigned int dir;

	for_each_set_bit(dir, &dirs, ILKN_DIRS) {
		if (!ilkn_hw_queue_is_secondary(&queue->hw))
			queue->chan->owner[dir] = owner;
		queue->dir[dir].ring = NULL;
		rcu_assign_pointer(queue->dir[dir].owner, owner);
	}
}

static void ilkn_channel_add_owner(struct ilkn_owner *owner, struct ilkn_queue *queue)
{
	/* An owner that comes back still has its old counts, which are in the totals */
	ilkn_channel_move_base(owner, -1);
	list_add_tail(&owner->node, &owner->chan->port->owners);
	owner->queue = queue;
	ilkn_queue_set_owner(queue, owner->dirs, owner);
}

/* The queue before @queue in the channel's list, or for NULL the last */
static struct ilkn_queue *ilkn_channel_queue_before(struct ilkn_channel *chan,
						    const struct ilkn_queue *queue)
{
	struct ilkn_queue *before = chan->queue;

	while (before->next != queue)
		before = before->next;
	return before;
}

void ilkn_channel_claim_secondary(struct ilkn_owner *owner, struct ilkn_queue *queue)
{
	struct ilkn_queue *last = ilkn_channel_queue_before(owner->chan, NULL);
	struct ilkn_port *port = owner->chan->port;

	lockdep_assert_held(&port->lock);

	last->next = queue;
	queue->chan = owner->chan;
	queue->hw.vector = (last->hw.vector + 1) % port->hw.num_vectors;
	if (ilkn_port_is_live(port))
		ilkn_hw_queue_bind(&queue->hw, owner->chan->id);
	ilkn_channel_add_owner(owner, queue);
}

int ilkn_channel_claim(struct ilkn_owner *owner)
{
	struct ilkn_channel *chan = owner->chan;
	struct ilkn_port *port = chan->port;
	struct netlink_ext_ack why = {};
	int err;

	/* open() has only errno, and these two do not speak for themselves */
	err = ilkn_channel_check_claim(owner, &why);
	if (err == -ENOSPC || err == -ERANGE)
		dev_warn_ratelimited(ilkn_port_dev(port), "ilkn%u: %s\n", port->index, why._msg);
	if (err)
		return err;

	if (!chan->queue)
		ilkn_channel_take_queue(chan);
	ilkn_channel_add_owner(owner, chan->queue);
	ilkn_port_notify(port, ILKN_PORT_OWNER_CHANGED, &chan->id);

	if (ilkn_channel_lacks_entry(chan))
		dev_warn_ratelimited(ilkn_port_dev(port),
				     "ilkn%u: channel %u has no calendar entry, so it can overflow\n",
				     port->index, chan->id);
	return 0;
}

void ilkn_channel_release(struct ilkn_owner *owner)
{
	struct ilkn_channel *chan = owner->chan;
	struct ilkn_queue *queue = owner->queue;

	lockdep_assert_held(&chan->port->lock);

	ilkn_queue_set_owner(queue, owner->dirs, NULL);
	owner->queue = NULL;
	list_del(&owner->node);
	ilkn_tap_release(owner);
	ilkn_channel_move_base(owner, 1);
	if (queue != chan->queue) {
		ilkn_channel_queue_before(chan, queue)->next = NULL;
		queue->chan = NULL;
		return;
	}
	if (!ilkn_channel_in_use(chan)) {
		chan->queue->chan = NULL;
		chan->queue = NULL;
	}
	ilkn_port_notify(chan->port, ILKN_PORT_OWNER_CHANGED, &chan->id);
}

void ilkn_channel_sample(struct ilkn_channel *chan)
{
	enum ilkn_dir dir;

	ilkn_channel_update_owners(chan);
	ilkn_channel_sample_drops(chan);
	for (dir = 0; dir < ILKN_DIRS && chan->queue; dir++)
		ilkn_queue_sample(chan->queue, dir);
}

void ilkn_channel_counters(const struct ilkn_channel *chan, union ilkn_counter_array *counters)
{
	*counters = chan->base;
	for (struct ilkn_queue *queue = chan->queue; queue; queue = queue->next) {
		const struct ilkn_owner *tx = ilkn_queue_owner(queue, ILKN_TX);
		const struct ilkn_owner *rx = ilkn_queue_owner(queue, ILKN_RX);

		if (tx)
			ilkn_owner_add_counters(tx, counters);
		if (rx && rx != tx)
			ilkn_owner_add_counters(rx, counters);
	}
}

int ilkn_channel_discard(struct ilkn_channel *chan, struct netlink_ext_ack *extack)
{
	struct ilkn_owner *owner = chan->owner[ILKN_TX];

	return owner && owner->ops->discard ? owner->ops->discard(owner, extack) : 0;
}

int ilkn_channel_set_node(struct ilkn_port *port, u32 id, bool present,
			  struct netlink_ext_ack *extack)
{
	int err;

	if (test_bit(id, port->nodes) == present) {
		NL_SET_ERR_MSG_FMT(extack, "channel %u %s node", id,
				   present ? "already has a" : "has no");
		return present ? -EEXIST : -ENOENT;
	}

	err = ilkn_port_notify(port, present ? ILKN_PORT_NODE_ADD : ILKN_PORT_NODE_DEL, &id);
	if (!err)
		__assign_bit(id, port->nodes, present);
	return err;
}
