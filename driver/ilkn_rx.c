// SPDX-License-Identifier: GPL-2.0
/*
 * A netdev's receive path. Without XDP, buffers have no headroom, so the largest
 * packet fits in one skb's fragments. A small packet is copied, and its page
 * stays in its slot.
 */

#include <linux/crc32.h>
#include <linux/dma-mapping.h>

#include "ilkn_netdev.h"

/* A larger page would overcharge the socket for a frame of the usual MTU */
#define ILKN_RX_COPY		(PAGE_SIZE / 16)
#define ILKN_RX_POOL		4096U
#define ILKN_RX_COPY_RAW	128
/* The CRC of any frame followed by its own FCS */
#define ILKN_FCS_RESIDUE	0xdebb20e3

static_assert(ILKN_PACKET_PAGES <= MAX_SKB_FRAGS);

/*
 * The pool does not map pages. Older ones unmap a page only when a socket lets
 * go of it, which crashes if the card has left its IOMMU by then. Newer ones
 * pass the GFP flags on to an XArray, where __GFP_ZERO is not allowed.
 */
static int ilkn_rx_alloc_page(struct ilkn_ring *ring, struct ilkn_slot *slot, gfp_t gfp)
{
	struct page *page;

	/* If the card overstates a length, a page shows only this channel's bytes */
	page = page_pool_alloc_pages(ring->pool, gfp | __GFP_NOWARN | __GFP_ZERO);
	if (!page)
		return -ENOMEM;
	slot->dma = dma_map_page(ilkn_ring_dev(ring), page, 0, PAGE_SIZE, DMA_FROM_DEVICE);
	if (dma_mapping_error(ilkn_ring_dev(ring), slot->dma)) {
		page_pool_put_full_page(ring->pool, page, false);
		return -ENOMEM;
	}
	slot->dma += ring->headroom;
	slot->page = page;
	return 0;
}

struct page *ilkn_rx_take_page(struct ilkn_ring *ring, struct ilkn_slot *slot)
{
	struct page *page = slot->page;

	dma_unmap_page_attrs(ilkn_ring_dev(ring), slot->dma - ring->headroom, PAGE_SIZE,
			     DMA_FROM_DEVICE, DMA_ATTR_SKIP_CPU_SYNC);
	slot->page = NULL;
	return page;
}

static void ilkn_rx_free_pages(struct ilkn_ring *ring)
{
	u32 i;

	for (i = 0; i < ring->size; i++)
		if (ring->slots[i].page)
			page_pool_put_full_page(ring->pool,
						ilkn_rx_take_page(ring, &ring->slots[i]), false);
}

static int ilkn_rx_prepare_xdp(struct ilkn_netdev *priv, struct ilkn_ring *ring)
{
	ring->headroom = ILKN_XDP_HEADROOM;
	return xdp_rxq_info_reg(&ring->rxq, priv->dev, 0, priv->napi.napi_id) ?:
	       xdp_rxq_info_reg_mem_model(&ring->rxq, MEM_TYPE_PAGE_POOL, ring->pool);
}

/* Comes with all its pages, so that starting it cannot fail */
struct ilkn_ring *ilkn_rx_ring_alloc(struct ilkn_netdev *priv, u32 size, bool xdp)
{
	struct device *dev = &priv->port->pdev->dev;
	struct page_pool_params params = {
		/* Room also for the pages that a TCP window holds for a while */
		.pool_size = max(size, ILKN_RX_POOL),
		.nid = dev_to_node(dev),
		.dev = dev,
	};
	struct ilkn_ring *ring;
	u32 i;

	ring = ilkn_ring_alloc(priv->chan, ILKN_RX, size, &priv->chan->netdev_tally);
	if (!ring)
		return NULL;

	ilkn_pool_set_netdev(&params, priv->dev);
	ring->pool = page_pool_create(&params);
	if (IS_ERR(ring->pool)) {
		ilkn_ring_free(ring);
		return NULL;
	}

	ring->checksum = !xdp && priv->port->caps.features & ILKN_FEATURE_CHECKSUM;
	if (xdp && ilkn_rx_prepare_xdp(priv, ring))
		goto err_free;
	for (i = 0; i < size; i++)
		if (ilkn_rx_alloc_page(ring, &ring->slots[i], GFP_KERNEL))
			goto err_free;
	return ring;

err_free:
	ilkn_rx_ring_free(ring);
	return NULL;
}

void ilkn_rx_ring_free(struct ilkn_ring *ring)
{
	ilkn_rx_free_pages(ring);
	if (xdp_rxq_info_is_reg(&ring->rxq))
		xdp_rxq_info_unreg(&ring->rxq);
	page_pool_destroy(ring->pool);
	ilkn_ring_free(ring);
}

void ilkn_rx_start(struct ilkn_netdev *priv)
{
	struct ilkn_ring *ring = priv->chan->ring[ILKN_RX];

	if (priv->prog && priv->xsk) {
		ilkn_rx_free_pages(ring);
		ring->xsk = priv->xsk;
	}
	ilkn_ring_start(ring);
	ilkn_rx_refill(priv);
}

/* Returns true if NAPI must go on polling for buffers. */
bool ilkn_rx_refill(struct ilkn_netdev *priv)
{
	struct ilkn_ring *ring = priv->chan->ring[ILKN_RX];
	u32 size;

	size = ring->headroom ? ILKN_XDP_BUFFER : PAGE_SIZE;
	if (ring->xsk)
		return ilkn_xsk_refill(priv, ring);

	while (ilkn_ring_room(ring)) {
		struct ilkn_slot *slot = ilkn_ring_slot(ring, ring->tail);

		if (slot->page) {
			dma_sync_single_for_device(ilkn_ring_dev(ring), slot->dma, size,
						   DMA_FROM_DEVICE);
		} else if (ilkn_rx_alloc_page(ring, slot, GFP_ATOMIC)) {
			/* An empty ring gives no interrupt, so the next tick tries again */
			atomic64_inc(&priv->alloc_failures);
			WRITE_ONCE(priv->starved, true);
			ilkn_ring_kick(ring);
			return false;
		}
		ilkn_ring_post(ring, size, 0, 0);
	}
	WRITE_ONCE(priv->starved, false);
	ilkn_ring_kick_batch(ring);
	return false;
}

static bool ilkn_rx_fcs_is_good(struct ilkn_ring *ring, const struct ilkn_rx_packet *packet)
{
	u32 crc = ~0;
	u16 i;

	for (i = 0; i < packet->slots; i++) {
		struct ilkn_slot *slot = ilkn_ring_slot(ring, ring->next + i);

		crc = crc32_le(crc, page_address(slot->page), slot->len);
	}
	return crc == ILKN_FCS_RESIDUE;
}

/* Gives the skb the packet's pages, from @offset on. */
static void ilkn_rx_add_pages(struct ilkn_ring *ring, struct sk_buff *skb, u32 offset, u32 len)
{
	u16 index = ring->next;

	skb_mark_for_recycle(skb);
	for (; skb->len < len; offset = 0) {
		struct page *page = ilkn_rx_take_page(ring, ilkn_ring_slot(ring, index++));

		skb_add_rx_frag(skb, skb_shinfo(skb)->nr_frags, page, offset,
				min_t(u32, len - skb->len, PAGE_SIZE - offset), PAGE_SIZE);
	}
}

static __be16 ilkn_rx_protocol(struct ilkn_netdev *priv, struct sk_buff *skb)
{
	if (priv->mode == ILKN_MODE_ETHER)
		return eth_type_trans(skb, priv->dev);

	skb_reset_mac_header(skb);
	if (priv->mode == ILKN_MODE_RAWIP && skb->data[0] >> 4 == 4)
		return htons(ETH_P_IP);
	if (priv->mode == ILKN_MODE_RAWIP && skb->data[0] >> 4 == 6)
		return htons(ETH_P_IPV6);
	/* Only packet sockets take these */
	return htons(ETH_P_802_EX1);
}

static bool ilkn_rx_deliver(struct ilkn_netdev *priv, struct ilkn_ring *ring,
			    const struct ilkn_rx_packet *packet, u32 len)
{
	void *data = page_address(ilkn_ring_slot(ring, ring->next)->page);
	/* GRO finds such a frame's headers, and keeps the skb if it merges the frame */
	bool all_in_pages = len > ILKN_RX_COPY && priv->mode == ILKN_MODE_ETHER;
	u32 copied = len > ILKN_RX_COPY ? ILKN_RX_COPY_RAW : len;
	struct sk_buff *skb;

	skb = all_in_pages ? napi_get_frags(&priv->napi) :
			     napi_alloc_skb(&priv->napi, copied + NET_IP_ALIGN);
	if (unlikely(!skb))
		return false;
	/* The skb comes aligned for an Ethernet header, which these lack */
	if (priv->mode != ILKN_MODE_ETHER)
		skb_reserve(skb, NET_IP_ALIGN);

	skb->ip_summed = CHECKSUM_NONE;
	if (ring->checksum && priv->dev->features & NETIF_F_RXCSUM && len == packet->len) {
		skb->ip_summed = CHECKSUM_COMPLETE;
		skb->csum = csum_unfold((__force __sum16)cpu_to_le16(packet->time));
		skb_postpull_rcsum(skb, data, priv->dev->hard_header_len);
	}

	if (all_in_pages) {
		ilkn_rx_add_pages(ring, skb, 0, len);
		napi_gro_frags(&priv->napi);
		return true;
	}
	skb_put_data(skb, data, copied);
	ilkn_rx_add_pages(ring, skb, copied, len);
	skb->protocol = ilkn_rx_protocol(priv, skb);
	napi_gro_receive(&priv->napi, skb);
	return true;
}

/* Returns the bytes that went up the stack */
static u32 ilkn_rx_packet(struct ilkn_netdev *priv, struct ilkn_ring *ring,
			  const struct ilkn_rx_packet *packet)
{
	u32 fcs_len = READ_ONCE(priv->fcs) ? ETH_FCS_LEN : 0;
	u16 i;

	if (unlikely(packet->errors)) {
		ilkn_stats_count_gap(ring->tally, packet->errors);
		return 0;
	}
	if (unlikely(packet->len < priv->dev->hard_header_len + fcs_len)) {
		ilkn_count(ring->tally, rx_length_errors, 1);
		return 0;
	}

	for (i = 0; i < packet->slots; i++) {
		struct ilkn_slot *slot = ilkn_ring_slot(ring, ring->next + i);

		dma_sync_single_for_cpu(ilkn_ring_dev(ring), slot->dma, slot->len, DMA_FROM_DEVICE);
	}
	if (fcs_len && !ilkn_rx_fcs_is_good(ring, packet)) {
		ilkn_count(ring->tally, rx_fcs_errors, 1);
		return 0;
	}

	if (unlikely(!ilkn_rx_deliver(priv, ring, packet, packet->len - fcs_len))) {
		atomic64_inc(&priv->alloc_failures);
		ilkn_count(ring->tally, rx_dropped, 1);
		return 0;
	}
	return packet->len - fcs_len;
}

int ilkn_rx_receive(struct ilkn_netdev *priv, int budget)
{
	struct ilkn_ring *ring = priv->chan->ring[ILKN_RX];
	struct ilkn_rx_packet packet;
	u32 packets = 0, bytes = 0;
	int done;

	for (done = 0; done < budget && ilkn_ring_peek_packet(ring, &packet); done++) {
		u32 len = ilkn_rx_packet(priv, ring, &packet);

		packets += !!len;
		bytes += len;
		ring->next += packet.slots;
	}

	if (packets) {
		ilkn_count(ring->tally, rx_packets, packets);
		ilkn_count(ring->tally, rx_bytes, bytes);
	}
	return done;
}
