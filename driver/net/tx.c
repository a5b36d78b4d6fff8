// SPDX-License-Identifier: GPL-2.0
/* A netdev's transmit path. */

#include <linux/crc32.h>
#include <linux/netpoll.h>
#include <net/sock.h>

#include "core/memory.h"

#include "offload.h"
#include "tap.h"
#include "timestamp.h"
#include "tx.h"
#include "xsk.h"

/* A busy netdev rings the doorbell for this many descriptors */
#define ILKN_TX_BATCH	32

static_assert(ILKN_SKB_SLOTS <= ILKN_MAX_CHAIN && ILKN_SKB_SLOTS < ILKN_MIN_RING);

struct ilkn_tx_ring *ilkn_tx_ring_alloc(struct ilkn_net_queue *queue, u32 size)
{
	struct ilkn_tx_ring *tx;

	tx = kvzalloc_node(struct_size(tx, slots, size), ILKN_GFP,
			   dev_to_node(ilkn_port_dev(queue->priv->port)));
	if (tx && ilkn_ring_alloc(&tx->ring, &queue->priv->port->hw, ILKN_TX, size, ILKN_GFP)) {
		kvfree(tx);
		return NULL;
	}
	return tx;
}

void ilkn_tx_ring_free(struct ilkn_tx_ring *tx)
{
	ilkn_ring_free(&tx->ring);
	kvfree(tx);
}

/* Adds the padding and FCS that the peer expects. Rare, so it may copy. */
static int ilkn_tx_add_framing(struct ilkn_net_queue *queue, struct sk_buff *skb)
{
	u32 pad = READ_ONCE(queue->priv->pad) && skb->len < ETH_ZLEN ? ETH_ZLEN - skb->len : 0;
	u32 fcs_len = READ_ONCE(queue->priv->fcs) ? ETH_FCS_LEN : 0;
	__le32 fcs;

	if (likely(!pad && !fcs_len))
		return 0;
	/* It was judged fit for the card's offloads just before the framing changed */
	if (skb->ip_summed == CHECKSUM_PARTIAL)
		return -EINVAL;
	if (skb_shared(skb) || __skb_pad(skb, pad + fcs_len, false))
		return -ENOMEM;

	skb_put(skb, pad);
	if (fcs_len) {
		fcs = cpu_to_le32(~crc32_le(~0, skb->data, skb->len));
		skb_put_data(skb, &fcs, fcs_len);
	}
	return 0;
}

static __always_inline void ilkn_tx_unmap(struct device *dev, const struct ilkn_tx_slot *slot)
{
	if (slot->mapping == ILKN_MAPPED_SINGLE)
		dma_unmap_single(dev, slot->dma, slot->len, DMA_TO_DEVICE);
	else if (slot->mapping == ILKN_MAPPED_PAGE)
		dma_unmap_page(dev, slot->dma, slot->len, DMA_TO_DEVICE);
}

int ilkn_tx_map(struct ilkn_tx_ring *tx, u16 first, void *head, u32 head_len,
		const skb_frag_t *frags, u32 nr_frags)
{
	struct device *dev = ilkn_ring_dev(&tx->ring);
	u32 count = 0;
	dma_addr_t dma;

	if (head_len) {
		dma = dma_map_single(dev, head, head_len, DMA_TO_DEVICE);
		if (dma_mapping_error(dev, dma))
			return -ENOMEM;
		*ilkn_tx_slot(tx, first + count++) = (struct ilkn_tx_slot) {
			.dma = dma,
			.len = head_len,
			.mapping = ILKN_MAPPED_SINGLE,
		};
	}
	for (; nr_frags; nr_frags--, frags++) {
		u32 len = skb_frag_size(frags);

		if (!len)
			continue;
		dma = skb_frag_dma_map(dev, frags, 0, len, DMA_TO_DEVICE);
		if (dma_mapping_error(dev, dma))
			goto err_unmap;
		*ilkn_tx_slot(tx, first + count++) = (struct ilkn_tx_slot) {
			.dma = dma,
			.len = len,
			.mapping = ILKN_MAPPED_PAGE,
		};
	}
	return count;

err_unmap:
	while (count--)
		ilkn_tx_unmap(dev, ilkn_tx_slot(tx, first + count));
	return -ENOMEM;
}

void ilkn_tx_post_slots(struct ilkn_tx_ring *tx, u32 count, u16 last_flags)
{
	while (count--) {
		struct ilkn_tx_slot *slot = ilkn_tx_slot(tx, tx->ring.tail);

		ilkn_ring_post(&tx->ring, slot->dma, slot->len, count ? 0 : last_flags, 0);
	}
}

/* One buffer that goes out as it is, as most small packets do */
static bool ilkn_tx_is_plain(struct ilkn_net_queue *queue, struct sk_buff *skb)
{
	return !skb_is_nonlinear(skb) && skb->ip_summed != CHECKSUM_PARTIAL &&
	       !(skb_shinfo(skb)->tx_flags & SKBTX_HW_TSTAMP) && !queue->stalled &&
	       !ilkn_netdev_adds_framing(queue->priv) && !ilkn_tapped(&queue->owner);
}

/* This and the next return the bytes that will go on the wire. */
static int ilkn_tx_post_plain(struct ilkn_net_queue *queue, struct ilkn_tx_ring *tx,
			      struct sk_buff *skb)
{
	struct device *dev = ilkn_ring_dev(&tx->ring);
	u32 len = skb->len;
	dma_addr_t dma;

	if (unlikely(!len || len > READ_ONCE(queue->owner.chan->max_packet)))
		return -EMSGSIZE;
	dma = dma_map_single(dev, skb->data, len, DMA_TO_DEVICE);
	if (dma_mapping_error(dev, dma))
		return -ENOMEM;

	*ilkn_tx_slot(tx, tx->ring.tail) = (struct ilkn_tx_slot) {
		.skb = skb,
		.dma = dma,
		.len = len,
		.wire_bytes = len,
		.wire_packets = 1,
		.mapping = ILKN_MAPPED_SINGLE,
		.ends = ILKN_ENDS_SKB,
	};
	ilkn_ring_post(&tx->ring, dma, len, ILKN_DESC_EOP, 0);
	return len;
}

static noinline int ilkn_tx_post(struct ilkn_net_queue *queue, struct ilkn_tx_ring *tx,
				 struct sk_buff *skb)
{
	bool offloaded = skb->ip_summed == CHECKSUM_PARTIAL;
	struct ilkn_ring *ring = &tx->ring;
	struct ilkn_offload offload = {};
	u32 longest, packets = 1;
	u16 last_flags = ILKN_DESC_EOP;
	struct ilkn_tx_slot *last;
	int count;

	/* Only a stalled channel pays for this register read */
	if (unlikely(queue->stalled)) {
		if (ilkn_ring_is_xoff(ring))
			return -ETIMEDOUT;
		queue->stalled = false;
	}

	if (ilkn_tx_add_framing(queue, skb) ||
	    (offloaded && !ilkn_offload_describe(skb, &offload)))
		return -EINVAL;
	longest = skb->len;
	if (offload.mss) {
		longest = min_t(u32, longest, offload.header_len + skb_shinfo(skb)->gso_size);
		packets = DIV_ROUND_UP(skb->len - offload.header_len, skb_shinfo(skb)->gso_size);
	}
	if (unlikely(!longest || longest > READ_ONCE(queue->owner.chan->max_packet)))
		return -EMSGSIZE;

	count = ilkn_tx_map(tx, ring->tail + offloaded, skb->data, skb_headlen(skb),
			    skb_shinfo(skb)->frags, skb_shinfo(skb)->nr_frags);
	if (count < 0)
		return count;

	if (offloaded) {
		*ilkn_tx_slot(tx, ring->tail) = (struct ilkn_tx_slot) { };
		ilkn_ring_post_offload(ring, &offload);
	}
	last = ilkn_tx_slot(tx, ring->tail + count - 1);
	last->ends = ILKN_ENDS_SKB;
	last->skb = skb;
	last->wire_packets = packets;
	last->wire_bytes = skb->len + (packets - 1) * offload.header_len;
	last->stamped = ilkn_timestamp_tx_begin(queue->priv, skb);
	if (last->stamped)
		last_flags |= ILKN_DESC_STAMP;
	ilkn_tx_post_slots(tx, count, last_flags);
	if (ilkn_tapped(&queue->owner))
		ilkn_netdev_tap_skb(queue, skb, offloaded ? &offload : NULL);
	return last->wire_bytes;
}

/* While earlier packets are in flight, their completion can ring for the later ones. */
static bool ilkn_tx_doorbell_can_wait(struct ilkn_net_queue *queue, struct ilkn_ring *ring)
{
	if (!READ_ONCE(queue->moderation.usecs) || !READ_ONCE(queue->coalesce[ILKN_TX].adaptive) ||
	    (u16)(ring->tail - ring->kicked) >= ILKN_TX_BATCH ||
	    netpoll_tx_running(queue->priv->dev))
		return false;

	/* Either we see that all is reaped, or ilkn_tx_complete() sees the tail */
	smp_mb();
	return READ_ONCE(ring->next) != ring->kicked;
}

/*
 * Only TCP moves to another CPU's queue when that cannot reorder it. Any other
 * flow would follow its sender from CPU to CPU, so it goes by its hash.
 */
u16 ilkn_tx_select_queue(struct net_device *dev, struct sk_buff *skb, struct net_device *sb_dev)
{
	if ((skb->sk && sk_fullsock(skb->sk) && sk_is_tcp(skb->sk)) || netdev_get_num_tc(dev))
		return netdev_pick_tx(dev, skb, sb_dev);
	return reciprocal_scale(skb_get_hash(skb), READ_ONCE(dev->real_num_tx_queues));
}

netdev_tx_t ilkn_tx_xmit(struct sk_buff *skb, struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_net_queue *queue = &priv->queues[skb_get_queue_mapping(skb)];
	struct netdev_queue *txq = queue->txq;
	struct ilkn_ring *ring;
	int bytes;

	ring = &queue->tx->ring;
	/* A wake takes no lock, so it can outlive the room that it saw */
	if (unlikely(!ilkn_txq_maybe_stop(txq, ring, ILKN_SKB_SLOTS))) {
		ilkn_ring_kick(ring);
		return NETDEV_TX_BUSY;
	}

	bytes = ilkn_tx_is_plain(queue, skb) ? ilkn_tx_post_plain(queue, queue->tx, skb) :
					       ilkn_tx_post(queue, queue->tx, skb);
	if (unlikely(bytes < 0)) {
		ilkn_count(&queue->owner.xmit_stats, tx_dropped, 1);
		dev_kfree_skb_any(skb);
		/* Earlier packets may have left the doorbell to this one */
		ilkn_ring_kick(ring);
		return NETDEV_TX_OK;
	}
	skb_tx_timestamp(skb);
	ilkn_txq_maybe_stop(txq, ring, ILKN_SKB_SLOTS);

	if (__netdev_tx_sent_queue(txq, bytes, netdev_xmit_more()) &&
	    (netif_xmit_stopped(txq) || skb_is_gso(skb) || !ilkn_tx_doorbell_can_wait(queue, ring)))
		ilkn_ring_kick(ring);
	return NETDEV_TX_OK;
}

struct ilkn_tx_totals {
	u32 packets;
	u32 skbs;
	u32 skb_bytes;
	u32 xsk_buffers;
	u64 bytes;
};

/* Frees the slots up to @end; @budget is NAPI's, or 0 outside it. */
static struct ilkn_tx_totals ilkn_tx_free_slots(struct ilkn_net_queue *queue, u16 end, bool sent,
						int budget)
{
	struct device *dev = ilkn_ring_dev(&queue->tx->ring);
	struct ilkn_tx_ring *tx = queue->tx;
	struct ilkn_tx_totals totals = {};
	u16 index;

	for (index = tx->ring.next; index != end; index++) {
		struct ilkn_tx_slot *slot = ilkn_tx_slot(tx, index);

		ilkn_tx_unmap(dev, slot);
		totals.packets += slot->wire_packets;
		totals.bytes += slot->wire_bytes;
		if (slot->ends == ILKN_ENDS_XSK) {
			totals.xsk_buffers++;
		} else if (slot->ends == ILKN_ENDS_FRAME) {
			xdp_return_frame(slot->frame);
		} else if (slot->ends == ILKN_ENDS_SKB) {
			totals.skbs++;
			totals.skb_bytes += slot->wire_bytes;
			if (sent && unlikely(slot->stamped))
				ilkn_timestamp_tx_end(queue->priv, slot->skb,
						      ilkn_ring_tx_stamp(&tx->ring, index));
			if (sent)
				napi_consume_skb(slot->skb, budget);
			else
				kfree_skb(slot->skb);
		}
	}
	/* The slots are done with before ilkn_tx_xmit() can see their room */
	smp_store_release(&tx->ring.next, end);

	if (totals.xsk_buffers)
		ilkn_xsk_complete(queue, totals.xsk_buffers);
	return totals;
}

/* Netpoll may run in a hard interrupt, where XDP's buffers cannot be freed. */
static u16 ilkn_tx_end_of_skbs(struct ilkn_tx_ring *tx)
{
	u16 index = tx->ring.next;

	while (index != tx->ring.head && ilkn_tx_slot(tx, index)->ends <= ILKN_ENDS_SKB)
		index++;
	return index;
}

static struct ilkn_tx_totals ilkn_tx_reap(struct ilkn_net_queue *queue, int budget, bool netpoll)
{
	struct ilkn_tx_ring *tx = queue->tx;
	struct ilkn_tx_totals totals;

	ilkn_ring_update_head(&tx->ring);
	totals = ilkn_tx_free_slots(queue, netpoll ? ilkn_tx_end_of_skbs(tx) : tx->ring.head, true,
				    budget);
	if (totals.packets) {
		ilkn_count(&queue->owner.stats, tx_packets, totals.packets);
		ilkn_count(&queue->owner.stats, tx_bytes, totals.bytes);
	}
	return totals;
}

/* Rings for the packets that left the doorbell to this completion. */
static void ilkn_tx_kick_deferred(struct ilkn_net_queue *queue, struct netdev_queue *txq,
				  bool netpoll)
{
	struct ilkn_ring *ring = &queue->tx->ring;

	queue->kick_pending = false;
	/* Pairs with the barrier in ilkn_tx_doorbell_can_wait() */
	smp_mb();
	if (READ_ONCE(ring->tail) == READ_ONCE(ring->kicked))
		return;

	if (!netpoll) {
		__netif_tx_lock(txq, smp_processor_id());
		ilkn_ring_kick(ring);
		__netif_tx_unlock(txq);
	} else if (spin_trylock(&txq->_xmit_lock)) {
		/* Sparse cannot follow __netif_tx_trylock() */
		ilkn_ring_kick(ring);
		spin_unlock(&txq->_xmit_lock);
	} else {
		queue->kick_pending = true;
	}
}

u32 ilkn_tx_complete(struct ilkn_net_queue *queue, int budget)
{
	struct netdev_queue *txq = queue->txq;
	struct ilkn_tx_totals totals = ilkn_tx_reap(queue, budget, !budget);

	/* Only an skb can stop the queue, so at the latest its own completion wakes it */
	if (totals.skbs)
		ilkn_txq_completed_wake(txq, totals.skbs, totals.skb_bytes, &queue->tx->ring,
					ILKN_SKB_SLOTS);
	if (totals.packets || queue->kick_pending)
		ilkn_tx_kick_deferred(queue, txq, !budget);
	return totals.packets;
}

void ilkn_tx_purge(struct ilkn_net_queue *queue)
{
	struct ilkn_tx_totals unsent;

	ilkn_tx_reap(queue, 0, false);
	unsent = ilkn_tx_free_slots(queue, queue->tx->ring.tail, false, 0);
	ilkn_count(&queue->owner.stats, tx_dropped, unsent.packets);
	netdev_tx_reset_queue(queue->txq);
}
