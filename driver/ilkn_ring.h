/* SPDX-License-Identifier: GPL-2.0 */
/* A descriptor ring, whoever owns it. Its owner serialises every call. */
#ifndef _ILKN_RING_H
#define _ILKN_RING_H

#include "ilkn.h"

/* An RX buffer, and a file's TX buffer, is one page */
#define ILKN_PACKET_PAGES	DIV_ROUND_UP(ILKN_MAX_PACKET, PAGE_SIZE)

/* What a netdev's TX slot must undo */
enum ilkn_slot_kind {
	ILKN_SLOT_OFFLOAD,
	ILKN_SLOT_HEAD,
	ILKN_SLOT_FRAGMENT,
	ILKN_SLOT_FRAME,
	ILKN_SLOT_XSK,
};

/* What the driver knows of a descriptor; the card could rewrite the real one */
struct ilkn_slot {
	union {
		struct page *page;
		struct sk_buff *skb;
		struct xdp_frame *frame;
		struct xdp_buff *xsk;
	};
	dma_addr_t dma;
	u32 len;
	union {
		u32 packet_len;		/* TX: on a packet's last slot only */
		u32 capacity;		/* RX: the length that was posted */
	};
	u16 packets;			/* a netdev's TX: on the wire, for packet_len */
	u8 kind;
	u8 user;
};

struct ilkn_ring {
	struct ilkn_channel *chan;
	struct ilkn_port *port;
	struct ilkn_tally *tally;
	enum ilkn_dir dir;
	struct ilkn_desc *descs;	/* followed by the head word */
	dma_addr_t dma;
	u32 regs;
	u32 size;
	bool running;
	bool checksum;			/* RX completions carry a sum, not a time */
	u32 so_far;			/* RX, buffer by buffer: bytes of an open packet */

	/* A netdev's RX ring */
	struct page_pool *pool;
	struct xsk_buff_pool *xsk;	/* while its buffers are in the slots */
	u32 headroom;			/* with XDP */
	struct xdp_rxq_info rxq;

	/* Free-running: next <= head <= kicked <= tail */
	u16 next;			/* the oldest slot that is not yet dealt with */
	u16 head;			/* the card's head, as last read */
	u16 kicked;
	u16 tail;

	/* Under port->lock */
	u64 last_xoffs;
	u64 last_xoff_ns;
	u64 last_overflows;
	bool unseen;			/* at the last tick, the card was past unseen_from */
	u16 unseen_from;
	u16 watched_head;
	unsigned long progress;		/* jiffies when it last moved or was empty */

	struct ilkn_slot slots[];
};

/* What the card says of one RX buffer */
struct ilkn_completion {
	u64 time;
	u32 len;
	u16 errors;
	bool last;
	u8 user;
};

/* A whole packet or a gap, in the slots from ring->next on */
struct ilkn_rx_packet {
	u64 time;		/* or with ring->checksum, the sum */
	u32 len;
	u16 slots;
	u16 errors;
	u8 user;
};

static inline struct ilkn_slot *ilkn_ring_slot(struct ilkn_ring *ring, u16 index)
{
	return &ring->slots[index & (ring->size - 1)];
}

static inline u32 ilkn_ring_used(const struct ilkn_ring *ring)
{
	return (u16)(READ_ONCE(ring->tail) - READ_ONCE(ring->next));
}

static inline u32 ilkn_ring_room(const struct ilkn_ring *ring)
{
	return ring->size - ilkn_ring_used(ring);
}

static inline struct device *ilkn_ring_dev(const struct ilkn_ring *ring)
{
	return &ring->port->pdev->dev;
}

struct ilkn_ring *ilkn_ring_alloc(struct ilkn_channel *chan, enum ilkn_dir dir, u32 size,
				  struct ilkn_tally *tally);
void ilkn_ring_free(struct ilkn_ring *ring);
struct ilkn_ring *ilkn_ring_alloc_paged(struct ilkn_channel *chan, enum ilkn_dir dir);
void ilkn_ring_free_paged(struct ilkn_ring *ring);
void ilkn_ring_start(struct ilkn_ring *ring);
void ilkn_ring_stop(struct ilkn_ring *ring);
void ilkn_ring_post(struct ilkn_ring *ring, u32 len, u16 flags, u8 user);
void ilkn_ring_post_offload(struct ilkn_ring *ring, const struct ilkn_offload *offload);
void ilkn_ring_kick(struct ilkn_ring *ring);
void ilkn_ring_kick_batch(struct ilkn_ring *ring);
u32 ilkn_ring_head_word(const struct ilkn_ring *ring);
void ilkn_ring_update_head(struct ilkn_ring *ring);
bool ilkn_ring_peek(struct ilkn_ring *ring, u16 index, struct ilkn_completion *buffer);
bool ilkn_ring_peek_packet(struct ilkn_ring *ring, struct ilkn_rx_packet *packet);
void ilkn_ring_drop_unread(struct ilkn_ring *ring);
u32 ilkn_ring_arm_bits(const struct ilkn_ring *ring);
bool ilkn_ring_is_xoff(struct ilkn_ring *ring);

#endif /* _ILKN_RING_H */
