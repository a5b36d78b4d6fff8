// SPDX-License-Identifier: GPL-2.0
/*
 * A netdev's receive path. Without XDP, buffers have no headroom, so the largest
 * packet fits in one skb's fragments. A small packet is copied, and its page
 * stays in its slot.
 */

#include <linux/crc32.h>
#include <linux/delay.h>

#include "core/memory.h"

#include "rss.h"
#include "rx.h"
#include "tap.h"
#include "timestamp.h"

/* A larger page would overcharge the socket for a frame of the usual MTU */
#define ILKN_RX_COPY		(PAGE_SIZE / 16)
#define ILKN_RX_POOL		4096U
#define ILKN_RX_COPY_RAW	128
/* The CRC of any frame followed by its own FCS */
#define ILKN_FCS_RESIDUE	0xdebb20e3
#define ILKN_RECLAIM_WAITS	10
#define ILKN_RECLAIM_WAIT_MS	20

static_assert(ILKN_PACKET_PAGES <= MAX_SKB_FRAGS);

static int ilkn_rx_alloc_page(struct ilkn_rx_ring *rx, struct ilkn_rx_slot *slot, gfp_t gfp)
{
	struct device *dev = ilkn_ring_dev(&rx->ring);
	struct page *page;
	dma_addr_t dma;

	/* New pages are zeroed, so an overstated length shows only this channel's bytes */
	page = page_pool_alloc_pages(rx->pool,
				     gfp | __GFP_NOWARN | (rx->pool_maps ? 0 : __GFP_ZERO));
	if (!page)
		return -ENOMEM;

	if (rx->pool_maps) {
		dma = page_pool_get_dma_addr(page);
		dma_sync_single_for_device(dev, dma, PAGE_SIZE, DMA_FROM_DEVICE);
	} else {
		dma = dma_map_page(dev, page, 0, PAGE_SIZE, DMA_FROM_DEVICE);
		if (dma_mapping_error(dev, dma)) {
			page_pool_put_full_page(rx->pool, page, false);
			return -ENOMEM;
		}
	}
	slot->dma = dma + ilkn_rx_headroom(rx);
	slot->page = page;
	return 0;
}

struct page *ilkn_rx_take_page(struct ilkn_rx_ring *rx, struct ilkn_rx_slot *slot)
{
	struct page *page = slot->page;

	if (!rx->pool_maps)
		dma_unmap_page_attrs(ilkn_ring_dev(&rx->ring), slot->dma - ilkn_rx_headroom(rx),
				     PAGE_SIZE, DMA_FROM_DEVICE, DMA_ATTR_SKIP_CPU_SYNC);
	slot->page = NULL;
	return page;
}

void ilkn_rx_free_pages(struct ilkn_rx_ring *rx)
{
	u32 i;

	for (i = 0; i < rx->ring.size; i++)
		if (rx->slots[i].page)
			page_pool_put_full_page(rx->pool, ilkn_rx_take_page(rx, &rx->slots[i]),
						false);
}

/* Allowed to reclaim, a pool that maps would sleep with bottom halves off. So kswapd does it. */
static int ilkn_rx_alloc_pages(struct ilkn_rx_ring *rx)
{
	u32 i = 0, waits = 0;

	while (i < rx->ring.size) {
		if (!ilkn_rx_alloc_page(rx, &rx->slots[i], GFP_NOWAIT)) {
			i++;
			waits = 0;
			cond_resched();
		} else if (++waits <= ILKN_RECLAIM_WAITS) {
			msleep(ILKN_RECLAIM_WAIT_MS);
		} else {
			return -ENOMEM;
		}
	}
	return 0;
}

static int ilkn_rx_prepare_xdp(struct ilkn_net_queue *queue, struct ilkn_rx_ring *rx)
{
	rx->xdp = true;
	return __xdp_rxq_info_reg(&rx->rxq, queue->priv->dev, queue->index, queue->napi.napi_id,
				  PAGE_SIZE) ?:
	       xdp_rxq_info_reg_mem_model(&rx->rxq, MEM_TYPE_PAGE_POOL, rx->pool);
}

struct ilkn_rx_ring *ilkn_rx_ring_alloc(struct ilkn_net_queue *queue, u32 size, bool xdp)
{
	struct device *dev = ilkn_port_dev(queue->priv->port);
	struct page_pool_params params = {
		/* Room also for the pages that a TCP window holds for a while */
		.pool_size = max(size, ILKN_RX_POOL),
		.nid = dev_to_node(dev),
		.dev = dev,
	};
	struct ilkn_rx_ring *rx;

	if (!ilkn_memory_available(size))
		return NULL;
	rx = kvzalloc_node(struct_size(rx, slots, size), ILKN_GFP, dev_to_node(dev));
	if (!rx)
		return NULL;
	if (ilkn_ring_alloc(&rx->ring, &queue->priv->port->hw, ILKN_RX, size, ILKN_GFP))
		goto err_free;
	rx->ring.checksum = !xdp && queue->priv->port->hw.caps.features & ILKN_FEATURE_CHECKSUM;
	rx->ring.hashed = ilkn_rss_is_usable(queue->priv);
	rx->buffer_size = xdp ? ILKN_XDP_BUFFER : PAGE_SIZE;

	ilkn_pool_set_netdev(&params, queue->priv->dev);
	/* Pages that wait in the pool or in sockets must not use up the bounce buffers */
	rx->pool_maps = dma_max_mapping_size(dev) == SIZE_MAX && ilkn_pool_enable_mapping(&params);
	rx->pool = page_pool_create(&params);
	if (IS_ERR(rx->pool))
		goto err_free_ring;

	if ((xdp && ilkn_rx_prepare_xdp(queue, rx)) || ilkn_rx_alloc_pages(rx)) {
		ilkn_rx_ring_free(rx);
		return NULL;
	}
	return rx;

err_free_ring:
	ilkn_ring_free(&rx->ring);
err_free:
	kvfree(rx);
	return NULL;
}

void ilkn_rx_ring_free(struct ilkn_rx_ring *rx)
{
	ilkn_rx_free_pages(rx);
	if (xdp_rxq_info_is_reg(&rx->rxq))
		xdp_rxq_info_unreg(&rx->rxq);
	page_pool_destroy(rx->pool);
	ilkn_ring_free(&rx->ring);
	kvfree(rx);
}

void ilkn_rx_refill(struct ilkn_net_queue *queue)
{
	u32 size = queue->rx->buffer_size;
	struct ilkn_ring *ring = &queue->rx->ring;
	struct ilkn_rx_ring *rx = queue->rx;

	while (ilkn_ring_room(ring)) {
		struct ilkn_rx_slot *slot = ilkn_rx_slot(rx, ring->tail);

		if (slot->page) {
			dma_sync_single_for_device(ilkn_ring_dev(ring), slot->dma, size,
						   DMA_FROM_DEVICE);
		} else if (ilkn_rx_alloc_page(rx, slot, GFP_ATOMIC)) {
			/* An empty ring gives no interrupt, so the next tick tries again */
			ilkn_napi_count(queue, ILKN_ALLOC_FAILURES, 1);
			WRITE_ONCE(queue->rx_starved, true);
			ilkn_ring_kick(ring);
			return;
		}
		ilkn_ring_post(ring, slot->dma, size, 0, 0);
	}
	WRITE_ONCE(queue->rx_starved, false);
	ilkn_ring_kick_batch(ring);
}

static bool ilkn_rx_fcs_is_good(struct ilkn_rx_ring *rx, const struct ilkn_completion *packet)
{
	u32 crc = ~0;
	u16 i;

	for (i = 0; i < packet->buffers; i++)
		crc = crc32_le(crc, page_address(ilkn_rx_slot(rx, rx->ring.next + i)->page),
			       ilkn_rx_bytes_in(rx, packet, i));
	return crc == ILKN_FCS_RESIDUE;
}

/* Gives the skb the packet's pages, from @offset on. */
static void ilkn_rx_add_pages(struct ilkn_rx_ring *rx, struct sk_buff *skb, u32 offset, u32 len)
{
	u16 index = rx->ring.next;

	skb_mark_for_recycle(skb);
	for (; skb->len < len; offset = 0) {
		struct page *page = ilkn_rx_take_page(rx, ilkn_rx_slot(rx, index++));

		skb_add_rx_frag(skb, skb_shinfo(skb)->nr_frags, page, offset,
				min_t(u32, len - skb->len, PAGE_SIZE - offset), PAGE_SIZE);
	}
}

static __be16 ilkn_rx_protocol(struct ilkn_net_queue *queue, struct sk_buff *skb)
{
	if (queue->priv->mode == ILKN_MODE_ETHER)
		return eth_type_trans(skb, queue->priv->dev);

	skb_reset_mac_header(skb);
	if (queue->priv->mode == ILKN_MODE_RAWIP && skb->data[0] >> 4 == 4)
		return htons(ETH_P_IP);
	if (queue->priv->mode == ILKN_MODE_RAWIP && skb->data[0] >> 4 == 6)
		return htons(ETH_P_IPV6);
	/* Only packet sockets take these */
	return htons(ETH_P_802_EX1);
}

static bool ilkn_rx_deliver(struct ilkn_net_queue *queue, struct ilkn_rx_ring *rx,
			    const struct ilkn_completion *packet, u32 len)
{
	void *data = page_address(ilkn_rx_slot(rx, rx->ring.next)->page);
	/* GRO finds such a frame's headers, and keeps the skb if it merges the frame */
	bool all_in_pages = len > ILKN_RX_COPY && queue->priv->mode == ILKN_MODE_ETHER;
	u32 copied = len > ILKN_RX_COPY ? ILKN_RX_COPY_RAW : len;
	struct sk_buff *skb;

	skb = all_in_pages ? napi_get_frags(&queue->napi) :
			     napi_alloc_skb(&queue->napi, copied + NET_IP_ALIGN);
	if (unlikely(!skb))
		return false;
	/* The skb comes aligned for an Ethernet header, which these lack */
	if (queue->priv->mode != ILKN_MODE_ETHER)
		skb_reserve(skb, NET_IP_ALIGN);

	ilkn_timestamp_rx(queue->priv, skb, packet);
	ilkn_rx_set_hash(skb, queue->priv->dev, packet);
	skb_record_rx_queue(skb, queue->index);
	skb->ip_summed = CHECKSUM_NONE;
	if (rx->ring.checksum && queue->priv->dev->features & NETIF_F_RXCSUM && len == packet->len) {
		skb->ip_summed = CHECKSUM_COMPLETE;
		skb->csum = csum_unfold(packet->checksum);
		skb_postpull_rcsum(skb, data, queue->priv->dev->hard_header_len);
	}

	if (all_in_pages) {
		ilkn_rx_add_pages(rx, skb, 0, len);
		napi_gro_frags(&queue->napi);
		return true;
	}
	skb_put_data(skb, data, copied);
	ilkn_rx_add_pages(rx, skb, copied, len);
	skb->protocol = ilkn_rx_protocol(queue, skb);
	napi_gro_receive(&queue->napi, skb);
	return true;
}

/* Returns the bytes that went up the stack */
static u32 ilkn_rx_packet(struct ilkn_net_queue *queue, struct ilkn_rx_ring *rx,
			  const struct ilkn_completion *packet)
{
	u32 fcs_len = READ_ONCE(queue->priv->fcs) ? ETH_FCS_LEN : 0;

	if (ilkn_tapped(&queue->owner))
		ilkn_netdev_tap_packet(queue, packet);
	if (unlikely(packet->errors)) {
		ilkn_count_gap(&queue->owner.stats, packet->errors);
		return 0;
	}
	if (unlikely(packet->len < queue->priv->dev->hard_header_len + fcs_len)) {
		ilkn_count(&queue->owner.stats, rx_length_errors, 1);
		return 0;
	}

	ilkn_rx_sync_for_cpu(rx, packet);
	if (fcs_len && !ilkn_rx_fcs_is_good(rx, packet)) {
		ilkn_count(&queue->owner.stats, rx_fcs_errors, 1);
		return 0;
	}

	if (unlikely(!ilkn_rx_deliver(queue, rx, packet, packet->len - fcs_len))) {
		ilkn_napi_count(queue, ILKN_ALLOC_FAILURES, 1);
		ilkn_count(&queue->owner.stats, rx_dropped, 1);
		return 0;
	}
	return packet->len - fcs_len;
}

int ilkn_rx_receive(struct ilkn_net_queue *queue, int budget)
{
	struct ilkn_ring *ring = &queue->rx->ring;
	struct ilkn_completion packet;
	u32 packets = 0, bytes = 0;
	int done;

	for (done = 0; done < budget && ilkn_ring_peek_packet(ring, &packet); done++) {
		u32 len = ilkn_rx_packet(queue, queue->rx, &packet);

		packets += !!len;
		bytes += len;
		ring->next += packet.buffers;
	}

	if (packets) {
		ilkn_count(&queue->owner.stats, rx_packets, packets);
		ilkn_count(&queue->owner.stats, rx_bytes, bytes);
	}
	return done;
}
