/* SPDX-License-Identifier: GPL-2.0 */
/* What every open direction of a file has. Unlike a netdev, it has no softirq. */
#ifndef _ILKN_CDEV_ENDPOINT_H
#define _ILKN_CDEV_ENDPOINT_H

#include <linux/poll.h>
#include <linux/sizes.h>
#include <linux/wait.h>

#include "core/channel.h"

/**
 * struct ilkn_endpoint - one direction of an open file, as the owner of its channel
 * @owner: its hold on the channel. It counts in owner.stats, under @lock.
 * @port: the port, which outlives it
 * @dir: the direction
 * @wait: woken when another try is worthwhile
 * @armed: set while the card is armed or its event is on the way
 * @work: keeps the ring busy while the program makes no call
 * @wants_work: each event queues @work; changed under both @lock and wait.lock
 * @lock: the ring, and the structure around this one. Nothing waits for the
 *	peer or for a program while it holds this, since a reset needs it.
 * @claimed: it has its channel and its ring; cleared at the card's removal.
 *	Changed under both port->lock and @lock.
 * @ring: the descriptors
 * @rcu: for freeing the structure around it
 */
struct ilkn_endpoint {
	struct ilkn_owner owner;
	struct ilkn_port *port;
	enum ilkn_dir dir;
	wait_queue_head_t wait;
	atomic_t armed;
	struct work_struct work;
	bool wants_work;
	struct mutex lock;	/* the rest */
	bool claimed;
	struct ilkn_ring ring;
	struct rcu_head rcu;
};

/* What an endpoint that copies has at first */
#define ILKN_FILE_PAGES		ILKN_MIN_RING
/* The most that one call moves in batch mode while it holds the lock */
#define ILKN_MAX_BATCH		SZ_1M
#define ILKN_FILE_IS_OPEN	"its char device is open"

static inline void ilkn_endpoint_wake(struct ilkn_endpoint *ep)
{
	wake_up_interruptible_all(&ep->wait);
}

/* A gap's description, and the start of a packet's */
static inline struct ilkn_packet_info ilkn_arrival_info(const struct ilkn_arrival *arrival)
{
	return (struct ilkn_packet_info) {
		.time_ns = arrival->real,
		.card_time_ns = arrival->phc,
		.number = arrival->number,
	};
}

void ilkn_endpoint_init(struct ilkn_endpoint *ep, const struct ilkn_owner_ops *ops,
			struct ilkn_channel *chan, enum ilkn_dir dir, work_func_t work);

/* For struct ilkn_owner_ops */
void ilkn_endpoint_disable(struct ilkn_owner *owner, enum ilkn_dir dir);
void ilkn_endpoint_event(struct ilkn_owner *owner);
bool ilkn_endpoint_expects_event(struct ilkn_owner *owner);

/* With no lock */
void ilkn_endpoint_wait_for_stop(struct ilkn_endpoint *ep);

/* Under port->lock */
int ilkn_endpoint_claim(struct ilkn_endpoint *ep, u32 ring_size);
void ilkn_endpoint_release(struct ilkn_endpoint *ep);

/* Under port->lock and ep->lock */
void ilkn_endpoint_start_ring(struct ilkn_endpoint *ep);
void ilkn_endpoint_stop_ring(struct ilkn_endpoint *ep);

/* Under ep->lock */
void ilkn_endpoint_arm(struct ilkn_endpoint *ep);
void ilkn_endpoint_want_work(struct ilkn_endpoint *ep, bool wants);

#endif /* _ILKN_CDEV_ENDPOINT_H */
