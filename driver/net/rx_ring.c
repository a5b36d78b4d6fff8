// SPDX-License-Identifier: GPL-2.0
/* A netdev's RX ring and its buffers. */

#include <linux/delay.h>

#include "core/memory.h"

#include "rss.h"
#include "rx.h"

#define ILKN_RX_POOL		4096U
#define ILKN_RECLAIM_WAITS	10
#define ILKN_RECLAIM_WAIT_MS	20

static __always_inline int ilkn_rx_alloc_page(struct ilkn_rx_ring *rx, struct ilkn_rx_slot *slot,
					      gfp_t gfp)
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
	u32 i;

	for (i = 0; i < ILKN_RX_COPY_PAGES; i++)
		if (rx->copy_pages[i])
			put_page(rx->copy_pages[i]);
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
	struct device *dev = ilkn_ring_dev(ring);
	struct ilkn_rx_ring *rx = queue->rx;
	u32 room;

	for (room = ilkn_ring_room(ring); room; room--) {
		struct ilkn_rx_slot *slot = ilkn_rx_slot(rx, ring->tail);

		if (slot->page) {
			dma_sync_single_for_device(dev, slot->dma, size, DMA_FROM_DEVICE);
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
