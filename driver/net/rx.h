/* SPDX-License-Identifier: GPL-2.0 */
/* A netdev's receive path, and its buffers. */
#ifndef _ILKN_NET_RX_H
#define _ILKN_NET_RX_H

#include "netdev.h"

#define ILKN_XDP_HEADROOM	(XDP_PACKET_HEADROOM + NET_IP_ALIGN)
#define ILKN_XDP_BUFFER		round_down(SKB_WITH_OVERHEAD(PAGE_SIZE - ILKN_XDP_HEADROOM), 8)
#define ILKN_XDP_MAX_BUFFERS	(1 + MAX_SKB_FRAGS)
#define ILKN_RX_COPY_PAGES	8

/**
 * struct ilkn_rx_slot - a descriptor's buffer, which stays until a packet takes it
 * @page: from the page pool, or NULL
 * @xsk: or from the AF_XDP socket's
 * @dma: where the card is to write
 */
struct ilkn_rx_slot {
	union {
		struct page *page;
		struct xdp_buff *xsk;
	};
	dma_addr_t dma;
};

/**
 * struct ilkn_rx_ring - NAPI's alone
 * @ring: the descriptors
 * @pool: the pages
 * @pool_maps: the pool maps them for as long as it lives, and not we for each use
 * @xsk: the AF_XDP socket's pool, while its buffers are in the slots
 * @xdp: the ring was made for XDP, so its buffers have headroom
 * @buffer_size: what each page takes of a packet
 * @packet_bytes: AF_XDP: in the earlier buffers of a packet that has not ended
 * @copy_pages: small packets are copied to these, in turn
 * @copy_offset: where the next goes, as if they were adjacent
 * @rxq: describes the pages to XDP
 * @slots: one for each descriptor
 */
struct ilkn_rx_ring {
	struct ilkn_ring ring;
	struct page_pool *pool;
	bool pool_maps;
	struct xsk_buff_pool *xsk;
	bool xdp;
	u32 buffer_size;
	u32 packet_bytes;
	struct page *copy_pages[ILKN_RX_COPY_PAGES];
	u32 copy_offset;
	struct xdp_rxq_info rxq;
	struct ilkn_rx_slot slots[];
};

static inline struct ilkn_rx_slot *ilkn_rx_slot(struct ilkn_rx_ring *rx, u16 index)
{
	return &rx->slots[ilkn_ring_index(&rx->ring, index)];
}

static inline u32 ilkn_rx_headroom(const struct ilkn_rx_ring *rx)
{
	return rx->xdp ? ILKN_XDP_HEADROOM : 0;
}

/* For the packet at ring->next: the bytes in its @nth page */
static inline u32 ilkn_rx_bytes_in(const struct ilkn_rx_ring *rx,
				   const struct ilkn_completion *packet, u32 nth)
{
	return min(packet->len - nth * rx->buffer_size, rx->buffer_size);
}

static inline void ilkn_rx_sync_for_cpu(struct ilkn_rx_ring *rx,
					const struct ilkn_completion *packet)
{
	u32 i = 0;

	do {
		dma_sync_single_for_cpu(ilkn_ring_dev(&rx->ring),
					ilkn_rx_slot(rx, rx->ring.next + i)->dma,
					ilkn_rx_bytes_in(rx, packet, i), DMA_FROM_DEVICE);
	} while (unlikely(++i < packet->buffers));
}

static inline struct page *ilkn_rx_take_page(struct ilkn_rx_ring *rx, struct ilkn_rx_slot *slot)
{
	struct page *page = slot->page;

	if (!rx->pool_maps)
		dma_unmap_page_attrs(ilkn_ring_dev(&rx->ring), slot->dma - ilkn_rx_headroom(rx),
				     PAGE_SIZE, DMA_FROM_DEVICE, DMA_ATTR_SKIP_CPU_SYNC);
	slot->page = NULL;
	return page;
}

static inline void ilkn_rx_set_hash(struct sk_buff *skb, const struct net_device *dev,
				    const struct ilkn_completion *packet)
{
	if (packet->hash_type && dev->features & NETIF_F_RXHASH)
		skb_set_hash(skb, packet->hash, packet->hash_type == ILKN_HASH_L4 ?
						PKT_HASH_TYPE_L4 : PKT_HASH_TYPE_L3);
	else
		/* An skb that GRO has given back keeps its hash */
		skb_clear_hash(skb);
}

/* It comes with all its pages, so that starting it cannot fail. */
struct ilkn_rx_ring *ilkn_rx_ring_alloc(struct ilkn_net_queue *queue, u32 size, bool xdp);
void ilkn_rx_ring_free(struct ilkn_rx_ring *rx);

/* In NAPI, or while paused */
void ilkn_rx_free_pages(struct ilkn_rx_ring *rx);
void ilkn_rx_refill(struct ilkn_net_queue *queue);
int ilkn_rx_receive(struct ilkn_net_queue *queue, int budget);

#endif /* _ILKN_NET_RX_H */
