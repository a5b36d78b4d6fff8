/* SPDX-License-Identifier: GPL-2.0 */
/* The receiving side of a file that copies. */
#ifndef _ILKN_CDEV_READER_H
#define _ILKN_CDEV_READER_H

#include "pages.h"

/**
 * struct ilkn_reader - a file's receiving side, under ep.lock
 * @ep: its channel and ring
 * @pages: all its pages
 * @posted: those that are in the ring, in its order
 * @filled: those that the card has completed, likewise
 * @posts_all: until data comes, only one page is posted, so that the rest can be freed
 * @may_double: it is packed, and has the default depth
 * @memcg: of whoever opened it, which pays for that
 * @at: where the next record starts in the first page of @filled
 * @packet: the next to be read, if it has buffers
 * @next_at: where the record after it starts, in its last page
 * @arrival: when it arrived
 * @offset: how many of its bytes have been read
 * @gap_pending: a gap comes before it
 * @after_gap: no packet has come since the last gap, so another merges with it
 * @gap: when the pending gap came
 * @gap_causes: and why, as ILKN_DESC_ERRORS bits
 * @last: what the last read met
 * @batch: in batch mode, a page in which records are made ready; otherwise NULL
 */
struct ilkn_reader {
	struct ilkn_endpoint ep;
	struct ilkn_pages pages;
	struct list_head posted;
	struct list_head filled;
	bool posts_all;
	bool may_double;
	struct mem_cgroup *memcg;
	u32 at;
	struct ilkn_completion packet;
	u32 next_at;
	struct ilkn_arrival arrival;
	u32 offset;
	bool gap_pending;
	bool after_gap;
	struct ilkn_arrival gap;
	u16 gap_causes;
	struct ilkn_packet_info last;
	void *batch;
};

static inline struct ilkn_page *ilkn_reader_first_page(const struct ilkn_reader *reader)
{
	return list_first_entry(&reader->filled, struct ilkn_page, node);
}

/* Under port->lock */
struct ilkn_reader *ilkn_reader_open(struct ilkn_channel *chan);
void ilkn_reader_close(struct ilkn_reader *reader);

/* These take ep.lock */
int ilkn_reader_set_pages(struct ilkn_reader *reader, u32 pages, struct list_head *stock);
int ilkn_reader_set_batch(struct ilkn_reader *reader, bool batch);

/*
 * The rest are under ep.lock. This returns 0 once there is a packet or a gap to
 * read, -EAGAIN, or -ENOMEM if a packet is longer than the depth and must wait.
 */
int ilkn_reader_find_next(struct ilkn_reader *reader);
/* Moves what the card has completed to @filled. */
void ilkn_reader_collect(struct ilkn_reader *reader);
/* Posts spare pages. */
void ilkn_reader_refill(struct ilkn_reader *reader);
/* The present packet's bytes at @offset. Lowers @len to as many as are adjacent. */
const void *ilkn_reader_bytes(const struct ilkn_reader *reader, u32 offset, u32 *len);
/* Passes to @next_at, and gives the pages before that back to the card. */
void ilkn_reader_pass(struct ilkn_reader *reader);
/* The same, once any taps have seen the present packet */
void ilkn_reader_advance(struct ilkn_reader *reader);

#endif /* _ILKN_CDEV_READER_H */
