/* SPDX-License-Identifier: GPL-2.0 */
/* A channel, and who may own it. */
#ifndef _ILKN_CORE_CHANNEL_H
#define _ILKN_CORE_CHANNEL_H

#include "uapi/ilkn_netlink.h"

#include "port.h"
#include "queue.h"

struct net_device;

/**
 * struct ilkn_channel - one Interlaken channel of a port, under port->lock
 * @port: the port
 * @id: the channel's number
 * @max_packet: its limit, for an owner to read without the lock
 * @has_tx_entry: while it is in use, whether the calendar that we send names it
 * @owner: who holds each direction, or NULL
 * @queue: its primary queue, while it has an owner
 * @last_queue: that queue, or its last until another channel takes it, or NULL
 * @netdev: its netdev, up or down, or NULL. net/ sets this for ctl/ to show,
 *	and holds RTNL too; the core never looks.
 * @base: its totals, less what its present owners have ever counted
 * @losses_seen: its totals of each enum ilkn_loss_kind, when health last looked
 */
struct ilkn_channel {
	struct ilkn_port *port;
	u32 id;
	u32 max_packet;
	bool has_tx_entry;
	struct ilkn_owner *owner[ILKN_DIRS];
	struct ilkn_queue *queue;
	struct ilkn_queue *last_queue;
	struct net_device *netdev;
	union ilkn_counter_array base;
	u64 losses_seen[ILKN_LOSS_KINDS];
};

static inline bool ilkn_channel_in_use(const struct ilkn_channel *chan)
{
	return chan->owner[ILKN_TX] || chan->owner[ILKN_RX];
}

/**
 * ilkn_channel_next_in_use() - go through the channels that have an owner
 * @port: the port
 * @queue: where to look first; left at the channel's queue
 *
 * Context: Needs port->lock.
 * Return: the channel, or NULL after the last.
 */
struct ilkn_channel *ilkn_channel_next_in_use(const struct ilkn_port *port, u32 *queue);

/**
 * ilkn_channel_check_id() - check that the card has a channel
 * @port: the port
 * @id: the channel's number
 * @extack: for the reason, or NULL
 *
 * Context: Any.
 * Return: 0 or -ERANGE.
 */
int ilkn_channel_check_id(const struct ilkn_port *port, u32 id, struct netlink_ext_ack *extack);

/**
 * ilkn_channel_check_usable() - check that the link, as it is set now, can carry a channel
 * @port: the port
 * @id: the channel's number
 * @extack: for the reason, or NULL
 *
 * Context: Needs port->lock.
 * Return: 0 or -ERANGE.
 */
int ilkn_channel_check_usable(const struct ilkn_port *port, u32 id, struct netlink_ext_ack *extack);

/**
 * ilkn_channel_find_or_create() - get a channel, which lasts as long as its port
 * @port: the port
 * @id: a number that has been checked
 *
 * Context: Needs port->lock.
 * Return: the channel, or NULL if memory is short.
 */
struct ilkn_channel *ilkn_channel_find_or_create(struct ilkn_port *port, u32 id);

/**
 * ilkn_channel_check_claim() - find whether ilkn_channel_claim() would succeed
 * @owner: the would-be owner
 * @extack: for the reason, or NULL
 *
 * A present owner that has finished its work gets the chance to leave first.
 *
 * Context: Needs port->lock.
 * Return: 0, -ENODEV, -ERANGE, -EBUSY, or -ENOSPC if no queue is free.
 */
int ilkn_channel_check_claim(struct ilkn_owner *owner, struct netlink_ext_ack *extack);

/**
 * ilkn_channel_claim() - take a channel, and a queue if it has none
 * @owner: the owner, which may get events from now on
 *
 * The owner then sets its rings, and starts them if the port is running.
 *
 * Context: Needs port->lock.
 * Return: as ilkn_channel_check_claim().
 */
int ilkn_channel_claim(struct ilkn_owner *owner);

/**
 * ilkn_channel_claim_secondary() - add a queue to a channel that the caller has claimed
 * @owner: the queue's own owner, of both directions, which may get events from now on
 * @queue: a reserved secondary, which gets the vector after the channel's last
 *
 * Its rings start after the primary's, and stop whenever the primary's RX ring does.
 *
 * Context: Needs port->lock.
 */
void ilkn_channel_claim_secondary(struct ilkn_owner *owner, struct ilkn_queue *queue);

/**
 * ilkn_channel_release() - undo either kind of claim
 * @owner: an owner whose rings are stopped, and whose queue is the channel's last
 *
 * Context: Needs port->lock.
 */
void ilkn_channel_release(struct ilkn_owner *owner);

/**
 * ilkn_channel_state() - tell what kinds of owner a channel has
 * @chan: the channel
 *
 * Context: Needs port->lock.
 * Return: the state bits of both owners.
 */
u32 ilkn_channel_state(const struct ilkn_channel *chan);

/**
 * ilkn_channel_is_waiting() - find whether ilkn_queue_is_waiting() holds for any of its queues
 * @chan: the channel
 * @dir: the direction
 *
 * Context: Needs port->lock. It reads no register.
 * Return: true if so.
 */
bool ilkn_channel_is_waiting(const struct ilkn_channel *chan, enum ilkn_dir dir);

/**
 * ilkn_channel_tx_queued() - tell how much waits to be sent
 * @chan: the channel
 *
 * Context: Needs port->lock.
 * Return: the descriptors in its TX rings, and one for each packet that has none yet.
 */
u32 ilkn_channel_tx_queued(const struct ilkn_channel *chan);

/**
 * ilkn_channel_bind_queue() - program a channel's queues, if the port is live
 * @chan: a channel in use, whose rings are stopped
 *
 * Context: Needs port->lock.
 */
void ilkn_channel_bind_queue(struct ilkn_channel *chan);

/**
 * ilkn_channel_apply_settings() - put the set-up's settings for a channel into force
 * @chan: a channel in use
 *
 * Context: Needs port->lock.
 */
void ilkn_channel_apply_settings(struct ilkn_channel *chan);

/**
 * ilkn_channel_lacks_entry() - find whether a direction in use has no flow control
 * @chan: the channel
 *
 * Context: Needs port->lock.
 * Return: true if a calendar that should name the channel does not.
 */
bool ilkn_channel_lacks_entry(const struct ilkn_channel *chan);

/**
 * ilkn_channels_update_owners() - let each owner that has finished release its channel
 * @port: the port
 *
 * Context: Sleeps; needs port->lock.
 */
void ilkn_channels_update_owners(struct ilkn_port *port);

/**
 * ilkn_channel_sample() - bring the counters of a channel's owners up to date
 * @chan: the channel, which an owner that has finished may release meanwhile
 *
 * Context: Needs port->lock.
 */
void ilkn_channel_sample(struct ilkn_channel *chan);

/**
 * ilkn_channel_sample_drops() - count the packets that came while no RX ring ran
 * @chan: the channel, in use or not
 *
 * Context: Needs port->lock. ilkn_channel_sample() does this too.
 */
void ilkn_channel_sample_drops(struct ilkn_channel *chan);

/**
 * ilkn_channel_counters() - read a channel's totals, whoever owned it
 * @chan: the channel
 * @counters: where they go, as last sampled
 *
 * Context: Needs port->lock.
 */
void ilkn_channel_counters(const struct ilkn_channel *chan, union ilkn_counter_array *counters);

/**
 * ilkn_channel_discard() - drop the packets that wait to be sent on a channel
 * @chan: the channel
 * @extack: for the reason, or NULL
 *
 * Context: Needs port->lock.
 * Return: 0, or the owner's refusal.
 */
int ilkn_channel_discard(struct ilkn_channel *chan, struct netlink_ext_ack *extack);

/**
 * ilkn_channel_set_node() - give a channel a node in /dev, or take it away
 * @port: the port
 * @id: a channel number that has been checked
 * @present: which of the two
 * @extack: for the reason, or NULL
 *
 * Context: Needs port->lock.
 * Return: 0, -EEXIST, -ENOENT, or the error of the listener that makes nodes.
 */
int ilkn_channel_set_node(struct ilkn_port *port, u32 id, bool present,
			  struct netlink_ext_ack *extack);

#endif /* _ILKN_CORE_CHANNEL_H */
