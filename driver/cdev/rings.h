/* SPDX-License-Identifier: GPL-2.0 */
/* Between the rings that a program maps and the card's ring. All of this is under ep.lock. */
#ifndef _ILKN_CDEV_RINGS_H
#define _ILKN_CDEV_RINGS_H

#include "direct.h"

/**
 * struct ilkn_rings_slot - what is kept of a descriptor, since the card could rewrite it
 * @dma: the buffer
 * @offset: its place in the memory
 * @request_len: the length of the request that it is part of, less any that was sent before
 * @eop: TX: the request ends here
 */
struct ilkn_rings_slot {
	dma_addr_t dma;
	size_t offset;
	u32 request_len;
	bool eop;
};

/**
 * struct ilkn_rings - the file that ILKN_IOC_CREATE_RINGS returns, under ep.lock
 * @channel_file: the channel's file, which it holds open
 * @direct: that file's direction
 * @memory: the registered memory
 * @header: starts what the program maps
 * @requests: the submission ring, in that mapping
 * @results: the completion ring, likewise
 * @stamps: with ILKN_RINGS_STAMPS, one for each result, likewise; or NULL
 * @spans: the same for packed rings that receive
 * @bytes: the size of that mapping
 * @entries: in each ring
 * @completed: results written, ever
 * @taken: requests read. The card has those from @completed on.
 * @repeats: of the requests from @taken on, those that a stopped ring had been given
 * @sent: packed: the bytes of request @completed that a stopped ring has sent
 * @slots: one for each descriptor
 */
struct ilkn_rings {
	struct file *channel_file;
	struct ilkn_direct *direct;
	struct ilkn_memory memory;
	struct ilkn_rings_header *header;
	struct ilkn_request *requests;
	struct ilkn_result *results;
	struct ilkn_stamp *stamps;
	struct ilkn_span *spans;
	size_t bytes;
	u32 entries;
	u32 completed;
	u32 taken;
	u32 repeats;
	u32 sent;
	struct ilkn_rings_slot slots[ILKN_DIRECT_RING];
};

static inline struct ilkn_rings_slot *ilkn_rings_slot(struct ilkn_rings *rings, u16 index)
{
	return &rings->slots[index % ILKN_DIRECT_RING];
}

extern const struct ilkn_direct_client_ops ilkn_rings_ops;

/* Writes the results that are ready, and hands new requests to the card. */
int ilkn_rings_advance(struct ilkn_rings *rings);

/* rings_tap.c. Call these only if ilkn_tapped(). */
void ilkn_rings_tap_tx(struct ilkn_rings *rings, size_t offset, u32 len, u8 user);
/* For a buffer that has just been taken, after @packet_bytes of its packet */
void ilkn_rings_tap_rx(struct ilkn_rings *rings, size_t offset,
		       const struct ilkn_completion *buffer, u32 packet_bytes);

#endif /* _ILKN_CDEV_RINGS_H */
