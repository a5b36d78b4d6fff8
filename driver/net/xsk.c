// SPDX-License-Identifier: GPL-2.0
/*
 * AF_XDP with zero copy. The socket's buffers fill the RX ring only while a
 * program is attached, since nothing else can steer a packet to it.
 */

#include "core/tap.h"

#include "rx.h"
#include "tx.h"
#include "xsk.h"

static u32 ilkn_xsk_buffer_size(struct xsk_buff_pool *pool)
{
	return round_down(min_t(u32, xsk_pool_get_rx_frame_size(pool), ILKN_MAX_PACKET), 8);
}

int ilkn_xsk_map_pool(struct ilkn_net_queue *queue, struct xsk_buff_pool *pool)
{
	int err;

	/* With a large headroom, the frame's size can wrap */
	if ((int)xsk_pool_get_rx_frame_size(pool) < ILKN_MIN_RX_BUFFER) {
		net_warn_ratelimited("%s: an AF_XDP frame needs %u bytes after its headroom\n",
				     queue->priv->dev->name, ILKN_MIN_RX_BUFFER);
		return -EINVAL;
	}

	err = xdp_rxq_info_reg(&queue->xsk_rxq, queue->priv->dev, queue->index,
			       queue->napi.napi_id);
	if (err)
		return err;
	/* Each use syncs its own bytes, and sockets may share these pages */
	err = xdp_rxq_info_reg_mem_model(&queue->xsk_rxq, MEM_TYPE_XSK_BUFF_POOL, NULL) ?:
	      xsk_pool_dma_map(pool, ilkn_port_dev(queue->priv->port), DMA_ATTR_SKIP_CPU_SYNC);
	if (err) {
		xdp_rxq_info_unreg(&queue->xsk_rxq);
		return err;
	}

	xsk_pool_set_rxq_info(pool, &queue->xsk_rxq);
	return 0;
}

void ilkn_xsk_unmap_pool(struct ilkn_net_queue *queue, struct xsk_buff_pool *pool)
{
	xsk_pool_dma_unmap(pool, DMA_ATTR_SKIP_CPU_SYNC);
	xdp_rxq_info_unreg(&queue->xsk_rxq);
}

int ilkn_xsk_wakeup(struct net_device *dev, u32 queue, u32 flags)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	if (!netif_running(dev))
		return -ENETDOWN;
	if (queue >= priv->max_queues)
		return -EINVAL;

	ilkn_kick_napi(&priv->queues[queue]);
	return 0;
}

/* Returns true if only polling can find the socket's next buffers. */
bool ilkn_xsk_refill(struct ilkn_net_queue *queue)
{
	struct xsk_buff_pool *pool = queue->rx->xsk;
	struct ilkn_ring *ring = &queue->rx->ring;
	u32 size = ilkn_xsk_buffer_size(pool);
	bool starved;

	while (ilkn_ring_room(ring)) {
		struct ilkn_rx_slot *slot = ilkn_rx_slot(queue->rx, ring->tail);

		/* A dropped packet's buffer may have had its bounds moved */
		if (slot->xsk)
			xsk_buff_free(slot->xsk);
		slot->xsk = xsk_buff_alloc(pool);
		if (!slot->xsk)
			break;
		slot->dma = xsk_buff_xdp_get_dma(slot->xsk);
		ilkn_ring_post(ring, slot->dma, size, 0, 0);
	}
	ilkn_ring_kick(ring);

	starved = ilkn_ring_room(ring);
	WRITE_ONCE(queue->rx_starved, starved);
	if (!xsk_uses_need_wakeup(pool))
		return !ilkn_ring_used(ring);

	if (starved)
		xsk_set_rx_need_wakeup(pool);
	else
		xsk_clear_rx_need_wakeup(pool);
	return false;
}

/* Gives a stopped RX ring's buffers back */
void ilkn_xsk_free_buffers(struct ilkn_rx_ring *rx)
{
	u32 i;

	for (i = 0; i < rx->ring.size; i++) {
		if (rx->slots[i].xsk)
			xsk_buff_free(rx->slots[i].xsk);
		rx->slots[i].xsk = NULL;
	}
	rx->xsk = NULL;
}

/* The socket's completions are in order, so a refused packet waits for those before it. */
void ilkn_xsk_complete(struct ilkn_net_queue *queue, u32 count)
{
	queue->xsk_in_flight -= count;
	if (queue->xsk_refused && !queue->xsk_in_flight) {
		queue->xsk_refused = false;
		count++;
	}
	if (count)
		xsk_tx_completed(queue->xsk, count);
}

static void ilkn_xsk_post(struct ilkn_net_queue *queue, struct ilkn_ring *ring,
			  const struct xdp_desc *desc)
{
	dma_addr_t dma;
	u32 first;

	if (!desc->len || desc->len > READ_ONCE(queue->owner.chan->max_packet)) {
		ilkn_count(&queue->owner.xmit_stats, tx_dropped, 1);
		queue->xsk_refused = true;
		ilkn_xsk_complete(queue, 0);
		return;
	}

	dma = xsk_buff_raw_get_dma(queue->xsk, desc->addr);
	/* An unaligned frame may run on into the next page, which is a mapping of its own */
	first = min_t(u32, desc->len, PAGE_SIZE - offset_in_page(dma));
	xsk_buff_raw_dma_sync_for_device(queue->xsk, dma, first);
	if (unlikely(first < desc->len))
		xsk_buff_raw_dma_sync_for_device(queue->xsk, dma + first, desc->len - first);
	*ilkn_tx_slot(queue->tx, ring->tail) = (struct ilkn_tx_slot) {
		.ends = ILKN_ENDS_XSK,
		.wire_bytes = desc->len,
		.wire_packets = 1,
	};
	ilkn_ring_post(ring, dma, desc->len, ILKN_DESC_EOP, 0);
	queue->xsk_in_flight++;
	if (ilkn_tapped(&queue->owner))
		ilkn_tap_tx(&queue->owner, desc->len, 0,
			    ilkn_tap_linear(xsk_buff_raw_get_data(queue->xsk, desc->addr)));
}

/* In NAPI. Returns true if the budget ran out. */
bool ilkn_xsk_send(struct ilkn_net_queue *queue, int budget)
{
	struct netdev_queue *txq = queue->txq;
	struct ilkn_ring *ring = &queue->tx->ring;
	struct xdp_desc desc;
	int done;

	if (xsk_uses_need_wakeup(queue->xsk))
		xsk_set_tx_need_wakeup(queue->xsk);

	__netif_tx_lock(txq, smp_processor_id());
	for (done = 0; done < budget && !queue->xsk_refused &&
	     ilkn_tx_has_spare_slots(queue->tx, 1) && xsk_tx_peek_desc(queue->xsk, &desc); done++)
		ilkn_xsk_post(queue, ring, &desc);
	if (done)
		ilkn_ring_kick(ring);
	__netif_tx_unlock(txq);

	if (done)
		xsk_tx_release(queue->xsk);
	return done == budget;
}
