/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An owner is whatever sends or receives on a channel: one queue of a netdev, one
 * direction of a file, or the loopback test. A new kind embeds struct ilkn_owner,
 * fills in the operations, and calls ilkn_channel_claim().
 */
#ifndef _ILKN_CORE_OWNER_H
#define _ILKN_CORE_OWNER_H

#include <linux/netlink.h>

#include "counters.h"

struct ilkn_channel;
struct ilkn_owner;
struct ilkn_queue;
struct ilkn_setup;
struct ilkn_tap_assembly;

/**
 * struct ilkn_owner_ops - how the core drives an owner
 * @start: the card runs again, so start the rings
 * @disable: @stop or @tx_stalled is coming, so call ilkn_ring_disable() on this
 *	direction's ring. The core calls this for all such rings first, so that
 *	their stops overlap.
 * @stop: the card is about to be reset or to go, so stop the rings and keep their memory
 * @event: a ring may have completions, or something else is worth another
 *	look. The card has disarmed both rings. Called in an interrupt, or with
 *	bottom halves off, so it may not sleep.
 * @expects_event: whether the owner sleeps until the next event
 * @tick: the watchdog is running
 * @tx_stalled: the TX ring has not moved for the set-up's stall-timeout
 * @update: bring the counters up to date
 * @unposted: how many packets wait for room in the TX ring
 * @link_changed: the link has gone up or down
 * @check_setup: refuse a set-up that the owner could not work under
 * @discard: drop the packets that wait to be sent, or refuse to
 * @remove: the card is going, and is quiesced, so free what it could reach
 *
 * All but @event are called under port->lock, and may sleep. Only @event is
 * required; @start, @disable and @stop are too, unless the owner holds port->lock
 * for as long as it holds its channel. In @tick, @update, @discard and @remove,
 * an owner may release its channel and free itself.
 */
struct ilkn_owner_ops {
	void (*start)(struct ilkn_owner *owner);
	void (*disable)(struct ilkn_owner *owner, enum ilkn_dir dir);
	void (*stop)(struct ilkn_owner *owner);
	void (*event)(struct ilkn_owner *owner);
	bool (*expects_event)(struct ilkn_owner *owner);
	void (*tick)(struct ilkn_owner *owner);
	void (*tx_stalled)(struct ilkn_owner *owner);
	void (*update)(struct ilkn_owner *owner);
	u32 (*unposted)(struct ilkn_owner *owner);
	void (*link_changed)(struct ilkn_owner *owner, bool up);
	int (*check_setup)(struct ilkn_owner *owner, const struct ilkn_setup *setup,
			   struct netlink_ext_ack *extack);
	int (*discard)(struct ilkn_owner *owner, struct netlink_ext_ack *extack);
	void (*remove)(struct ilkn_owner *owner);
};

/**
 * struct ilkn_owner - the holder of one direction of a channel, or of both
 * @ops: its operations
 * @chan: the channel, which it holds only from claim to release
 * @queue: its queue, for as long
 * @dirs: BIT() of each enum ilkn_dir that it takes
 * @state: the ILKN_CHANNEL_STATE_* bits by which netlink shows it
 * @busy_reason: completes "channel 5 is in use: " for whoever else wants it
 * @payload: enum ilkn_tap_payload: what taps are told that its packets are
 * @assembly: the taps' copy of a packet that it is receiving, or NULL
 * @node: on port->owners
 * @stats: counted by whoever takes the rings' completions
 * @xmit_stats: counted by a sender that runs beside that
 * @card_stats: counted by the core from the card's registers, under port->lock
 *
 * An interrupt may still see it for an RCU grace period after its release.
 */
struct ilkn_owner {
	const struct ilkn_owner_ops *ops;
	struct ilkn_channel *chan;
	struct ilkn_queue *queue;
	unsigned long dirs;
	u32 state;
	const char *busy_reason;
	u8 payload;
	struct ilkn_tap_assembly *assembly;
	struct list_head node;
	struct ilkn_stats stats;
	struct ilkn_stats xmit_stats;
	struct ilkn_stats card_stats;
};

#define ILKN_BOTH_DIRS	(BIT(ILKN_TX) | BIT(ILKN_RX))

/**
 * ilkn_owner_init() - prepare an owner; this claims nothing
 * @owner: zeroed. The caller sets its state and busy_reason.
 * @ops: its operations
 * @chan: its channel
 * @dirs: BIT() of each direction that it will take
 *
 * Context: Any.
 */
void ilkn_owner_init(struct ilkn_owner *owner, const struct ilkn_owner_ops *ops,
		     struct ilkn_channel *chan, unsigned long dirs);

/**
 * ilkn_owner_wake() - call an owner's event operation, with no event from the card
 * @owner: the owner
 *
 * Context: Process; needs port->lock.
 */
void ilkn_owner_wake(struct ilkn_owner *owner);

/**
 * ilkn_owner_disable() - call an owner's disable operation for each of its directions
 * @owner: the owner
 *
 * Context: Sleeps; needs port->lock.
 */
void ilkn_owner_disable(struct ilkn_owner *owner);

/**
 * ilkn_owner_add_counters() - add all that an owner has counted since its init to a reading
 * @owner: the owner
 * @counters: the reading
 *
 * Context: Any.
 */
void ilkn_owner_add_counters(const struct ilkn_owner *owner, union ilkn_counter_array *counters);

#endif /* _ILKN_CORE_OWNER_H */
