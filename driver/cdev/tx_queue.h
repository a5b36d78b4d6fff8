/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A writer's packets, end to end in pages. There may be many more of them than the
 * ring has descriptors, so they are posted as it drains. All of this is under ep.lock.
 */
#ifndef _ILKN_CDEV_TX_QUEUE_H
#define _ILKN_CDEV_TX_QUEUE_H

#include <linux/uaccess.h>
#include <linux/uio.h>

#include "pages.h"

/**
 * struct ilkn_place - a place in a queue
 * @page: its page
 * @offset: in that. PAGE_SIZE stands for the start of the next, which need not exist yet.
 */
struct ilkn_place {
	struct ilkn_page *page;
	u32 offset;
};

/**
 * struct ilkn_tx_queue - the packets that have been written, and have not left the card
 * @pages: all its pages
 * @used: those that hold packets, in order
 * @oldest: the first packet, while there is one
 * @next_to_post: the first that has no descriptors, or the end
 * @end: where the next goes
 * @packets: how many there are
 * @unposted: those from @next_to_post on
 * @added: packets, ever
 */
struct ilkn_tx_queue {
	struct ilkn_pages pages;
	struct list_head used;
	struct ilkn_place oldest;
	struct ilkn_place next_to_post;
	struct ilkn_place end;
	u32 packets;
	u32 unposted;
	u64 added;
};

/* One page more than the depth, for the lengths and for what has left of the first page */
static inline u32 ilkn_tx_queue_pages(u32 depth)
{
	return DIV_ROUND_UP(depth, PAGE_SIZE) + 1;
}

static inline u32 ilkn_tx_queue_depth(const struct ilkn_tx_queue *queue)
{
	return (max(queue->pages.wanted, 1U) - 1) * PAGE_SIZE;
}

/* Faults are off, or a program could keep the lock from a reset for ever. */
static inline size_t ilkn_copy_in(void *to, size_t len, struct iov_iter *from)
{
	size_t copied;

	pagefault_disable();
	copied = copy_from_iter(to, len, from);
	pagefault_enable();
	return copied;
}

void ilkn_tx_queue_init(struct ilkn_tx_queue *queue, struct ilkn_endpoint *ep);
bool ilkn_tx_queue_has_room(const struct ilkn_tx_queue *queue, u32 len);
/* For a packet that has room. Returns 0, or -EFAULT and takes nothing. */
int ilkn_tx_queue_add(struct ilkn_tx_queue *queue, struct iov_iter *from, u32 len, u8 user);

/* Counts and frees what has been sent. The ring is running, or has just been stopped. */
void ilkn_tx_queue_reap(struct ilkn_tx_queue *queue);
/* These two do nothing while the ring is stopped. The second reaps, and then posts. */
void ilkn_tx_queue_post(struct ilkn_tx_queue *queue);
void ilkn_tx_queue_advance(struct ilkn_tx_queue *queue);

/* While the ring is stopped: has every packet posted again, or drops them all. */
void ilkn_tx_queue_rewind(struct ilkn_tx_queue *queue);
void ilkn_tx_queue_empty(struct ilkn_tx_queue *queue);

#endif /* _ILKN_CDEV_TX_QUEUE_H */
