/* SPDX-License-Identifier: GPL-2.0 */
/* A netdev's transmit path. */
#ifndef _ILKN_NET_TX_H
#define _ILKN_NET_TX_H

#include "netdev.h"

/* The offload's descriptor, the linear part and the fragments */
#define ILKN_SKB_SLOTS	(MAX_SKB_FRAGS + 2)

enum ilkn_tx_mapping {
	ILKN_MAPPED_NOTHING,
	ILKN_MAPPED_SINGLE,
	ILKN_MAPPED_PAGE,
};

enum ilkn_tx_end {
	ILKN_ENDS_NOTHING,
	ILKN_ENDS_SKB,
	ILKN_ENDS_FRAME,
	ILKN_ENDS_XSK,
};

/**
 * struct ilkn_tx_slot - what must be undone when a descriptor completes
 * @skb: with ILKN_ENDS_SKB
 * @frame: with ILKN_ENDS_FRAME
 * @dma: the buffer
 * @len: its length
 * @wire_bytes: on a packet's last slot, what it puts on the wire
 * @wire_packets: and in how many segments
 * @mapping: enum ilkn_tx_mapping
 * @ends: enum ilkn_tx_end: what this is the last slot of
 * @stamped: the descriptor has ILKN_DESC_STAMP
 */
struct ilkn_tx_slot {
	union {
		struct sk_buff *skb;
		struct xdp_frame *frame;
	};
	dma_addr_t dma;
	u32 len;
	u32 wire_bytes;
	u16 wire_packets;
	u8 mapping;
	u8 ends;
	bool stamped;
};

/**
 * struct ilkn_tx_ring - filled under the TX lock, and emptied by NAPI
 * @ring: the descriptors
 * @slots: one for each
 */
struct ilkn_tx_ring {
	struct ilkn_ring ring;
	struct ilkn_tx_slot slots[];
};

static inline struct ilkn_tx_slot *ilkn_tx_slot(struct ilkn_tx_ring *tx, u16 index)
{
	return &tx->slots[ilkn_ring_index(&tx->ring, index)];
}

/* XDP leaves the room that a running queue has promised to its next skb. */
static inline bool ilkn_tx_has_spare_slots(const struct ilkn_tx_ring *tx, u32 count)
{
	return ilkn_ring_room(&tx->ring) >= ILKN_SKB_SLOTS + count;
}

struct ilkn_tx_ring *ilkn_tx_ring_alloc(struct ilkn_net_queue *queue, u32 size);
void ilkn_tx_ring_free(struct ilkn_tx_ring *tx);
u16 ilkn_tx_select_queue(struct net_device *dev, struct sk_buff *skb, struct net_device *sb_dev);
netdev_tx_t ilkn_tx_xmit(struct sk_buff *skb, struct net_device *dev);

/* Under the TX lock. The first fills the slots from @first on, and returns how many, or -ENOMEM. */
int ilkn_tx_map(struct ilkn_tx_ring *tx, u16 first, void *head, u32 head_len,
		const skb_frag_t *frags, u32 nr_frags);
void ilkn_tx_post_slots(struct ilkn_tx_ring *tx, u32 count, u16 last_flags);

/* In NAPI. Returns how many packets the card has sent since the last call. */
u32 ilkn_tx_complete(struct ilkn_net_queue *queue, int budget);

/* While paused: empties a stopped ring */
void ilkn_tx_purge(struct ilkn_net_queue *queue);

#endif /* _ILKN_NET_TX_H */
