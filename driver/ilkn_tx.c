// SPDX-License-Identifier: GPL-2.0
/* A netdev's transmit path. */

#include <linux/crc32.h>
#include <linux/netpoll.h>

#include "ilkn_netdev.h"

/* A busy netdev rings the doorbell for this many descriptors */
#define ILKN_TX_BATCH	32

static_assert(ILKN_SKB_SLOTS <= ILKN_MAX_CHAIN && ILKN_SKB_SLOTS < ILKN_MIN_RING);

/* Adds the padding and FCS that the peer expects. Rare, so it may copy. */
static int ilkn_tx_frame(struct ilkn_netdev *priv, struct sk_buff *skb)
{
	u32 pad = READ_ONCE(priv->pad) && skb->len < ETH_ZLEN ? ETH_ZLEN - skb->len : 0;
	u32 fcs_len = READ_ONCE(priv->fcs) ? ETH_FCS_LEN : 0;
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

static void ilkn_tx_unmap(struct ilkn_ring *ring, struct ilkn_slot *slot)
{
	if (slot->kind == ILKN_SLOT_HEAD || slot->kind == ILKN_SLOT_FRAME)
		dma_unmap_single(ilkn_ring_dev(ring), slot->dma, slot->len, DMA_TO_DEVICE);
	else if (slot->kind == ILKN_SLOT_FRAGMENT)
		dma_unmap_page(ilkn_ring_dev(ring), slot->dma, slot->len, DMA_TO_DEVICE);
}

/* Maps the skb into the slots from @first on, and returns how many it took. */
static int ilkn_tx_map(struct ilkn_ring *ring, u16 first, struct sk_buff *skb)
{
	struct skb_shared_info *shinfo = skb_shinfo(skb);
	struct device *dev = ilkn_ring_dev(ring);
	int frag, count = 0;

	/* Fragment -1 is the linear part */
	for (frag = -1; frag < shinfo->nr_frags; frag++) {
		u32 len = frag < 0 ? skb_headlen(skb) : skb_frag_size(&shinfo->frags[frag]);
		dma_addr_t dma;

		if (!len)
			continue;
		if (frag < 0)
			dma = dma_map_single(dev, skb->data, len, DMA_TO_DEVICE);
		else
			dma = skb_frag_dma_map(dev, &shinfo->frags[frag], 0, len, DMA_TO_DEVICE);
		if (dma_mapping_error(dev, dma))
			goto err_unmap;

		*ilkn_ring_slot(ring, first + count++) = (struct ilkn_slot) {
			.dma = dma,
			.len = len,
			.kind = frag < 0 ? ILKN_SLOT_HEAD : ILKN_SLOT_FRAGMENT,
		};
	}
	return count;

err_unmap:
	while (count--)
		ilkn_tx_unmap(ring, ilkn_ring_slot(ring, first + count));
	return -ENOMEM;
}

/* Returns the bytes that will go on the wire */
static int ilkn_tx_post(struct ilkn_netdev *priv, struct ilkn_ring *ring, struct sk_buff *skb)
{
	bool offloaded = skb->ip_summed == CHECKSUM_PARTIAL;
	struct ilkn_offload offload = {};
	u32 longest, packets = 1;
	struct ilkn_slot *last;
	int count;

	/* Only a stalled channel pays for this register read */
	if (unlikely(priv->stalled)) {
		if (ilkn_ring_is_xoff(ring))
			return -ETIMEDOUT;
		priv->stalled = false;
	}

	if (ilkn_tx_frame(priv, skb) || (offloaded && !ilkn_offload_describe(skb, &offload)))
		return -EINVAL;
	longest = skb->len;
	if (offload.mss) {
		longest = min_t(u32, longest, offload.header_len + skb_shinfo(skb)->gso_size);
		packets = DIV_ROUND_UP(skb->len - offload.header_len, skb_shinfo(skb)->gso_size);
	}
	if (unlikely(!longest || longest > READ_ONCE(priv->chan->max_packet)))
		return -EMSGSIZE;

	count = ilkn_tx_map(ring, ring->tail + offloaded, skb);
	if (count < 0)
		return count;

	if (offloaded) {
		*ilkn_ring_slot(ring, ring->tail) = (struct ilkn_slot) {
			.kind = ILKN_SLOT_OFFLOAD,
		};
		ilkn_ring_post_offload(ring, &offload);
	}
	last = ilkn_ring_slot(ring, ring->tail + count - 1);
	last->skb = skb;
	last->packets = packets;
	last->packet_len = skb->len + (packets - 1) * offload.header_len;
	while (count--)
		ilkn_ring_post(ring, ilkn_ring_slot(ring, ring->tail)->len,
			       count ? 0 : ILKN_DESC_EOP, 0);
	return last->packet_len;
}

/* While earlier packets await their completion, that can ring for the later ones. */
static bool ilkn_tx_doorbell_can_wait(struct ilkn_netdev *priv, struct ilkn_ring *ring)
{
	if (!READ_ONCE(priv->moderation.usecs) || !READ_ONCE(priv->coalesce[ILKN_TX].adaptive) ||
	    (u16)(ring->tail - ring->kicked) >= ILKN_TX_BATCH || netpoll_tx_running(priv->dev))
		return false;

	/* Either we see that all is reaped, or ilkn_tx_complete() sees the tail */
	smp_mb();
	return READ_ONCE(ring->next) != ring->kicked;
}

netdev_tx_t ilkn_tx_xmit(struct sk_buff *skb, struct net_device *dev)
{
	struct netdev_queue *txq = netdev_get_tx_queue(dev, 0);
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_ring *ring;
	int bytes;

	ring = priv->chan->ring[ILKN_TX];
	bytes = ilkn_tx_post(priv, ring, skb);

	if (unlikely(bytes < 0)) {
		ilkn_count(ring->tally, tx_dropped, 1);
		dev_kfree_skb_any(skb);
		/* Earlier packets may have left the doorbell to this one */
		ilkn_ring_kick(ring);
		return NETDEV_TX_OK;
	}
	skb_tx_timestamp(skb);

	if (ilkn_ring_room(ring) < ILKN_SKB_SLOTS) {
		netif_tx_stop_queue(txq);
		/* Either we see the room, or ilkn_tx_complete() sees the stop */
		smp_mb();
		if (ilkn_ring_room(ring) >= ILKN_SKB_SLOTS)
			netif_tx_start_queue(txq);
	}

	if (__netdev_tx_sent_queue(txq, bytes, netdev_xmit_more()) &&
	    (netif_xmit_stopped(txq) || skb_is_gso(skb) || !ilkn_tx_doorbell_can_wait(priv, ring)))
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

/* Frees the slots up to @end. A negative @budget says that they were not sent. */
static struct ilkn_tx_totals ilkn_tx_free_slots(struct ilkn_netdev *priv, u16 end, int budget)
{
	struct ilkn_ring *ring = priv->chan->ring[ILKN_TX];
	struct ilkn_tx_totals totals = {};
	u16 index;

	for (index = ring->next; index != end; index++) {
		struct ilkn_slot *slot = ilkn_ring_slot(ring, index);

		ilkn_tx_unmap(ring, slot);
		totals.packets += slot->packets;
		totals.bytes += slot->packet_len;
		if (slot->kind == ILKN_SLOT_XSK) {
			totals.xsk_buffers++;
		} else if (slot->kind == ILKN_SLOT_FRAME) {
			xdp_return_frame(slot->frame);
		} else if (slot->skb) {
			totals.skbs++;
			totals.skb_bytes += slot->packet_len;
			if (budget < 0)
				kfree_skb(slot->skb);
			else
				napi_consume_skb(slot->skb, budget);
		}
	}
	/* The slots are done with before ilkn_tx_xmit() can see their room */
	smp_store_release(&ring->next, end);

	if (totals.xsk_buffers)
		ilkn_xsk_complete(priv, totals.xsk_buffers);
	return totals;
}

/* Netpoll may run in a hard interrupt, where XDP's buffers cannot be freed. */
static u16 ilkn_tx_end_of_skbs(struct ilkn_ring *ring)
{
	u16 index = ring->next;

	while (index != ring->head && ilkn_ring_slot(ring, index)->kind != ILKN_SLOT_FRAME &&
	       ilkn_ring_slot(ring, index)->kind != ILKN_SLOT_XSK)
		index++;
	return index;
}

static struct ilkn_tx_totals ilkn_tx_reap(struct ilkn_netdev *priv, int budget, bool netpoll)
{
	struct ilkn_ring *ring = priv->chan->ring[ILKN_TX];
	struct ilkn_tx_totals totals;

	ilkn_ring_update_head(ring);
	totals = ilkn_tx_free_slots(priv, netpoll ? ilkn_tx_end_of_skbs(ring) : ring->head, budget);
	if (totals.packets) {
		ilkn_count(ring->tally, tx_packets, totals.packets);
		ilkn_count(ring->tally, tx_bytes, totals.bytes);
	}
	return totals;
}

/* Under the TX lock, or a wake could outlive the room that it saw */
static void ilkn_tx_kick_and_wake(struct ilkn_ring *ring, struct netdev_queue *txq)
{
	ilkn_ring_kick(ring);
	if (netif_tx_queue_stopped(txq) && ilkn_ring_room(ring) >= ILKN_SKB_SLOTS)
		netif_tx_wake_queue(txq);
}

/* Returns how many packets the card has sent since the last call. */
u32 ilkn_tx_complete(struct ilkn_netdev *priv, int budget)
{
	struct netdev_queue *txq = netdev_get_tx_queue(priv->dev, 0);
	struct ilkn_ring *ring = priv->chan->ring[ILKN_TX];
	struct ilkn_tx_totals totals;

	totals = ilkn_tx_reap(priv, budget, !budget);
	if (!totals.packets && !priv->tx_unfinished)
		return 0;
	priv->tx_unfinished = false;
	netdev_tx_completed_queue(txq, totals.skbs, totals.skb_bytes);

	/* Pairs with the barriers in ilkn_tx_xmit() and ilkn_tx_doorbell_can_wait() */
	smp_mb();
	if (!netif_tx_queue_stopped(txq) && READ_ONCE(ring->tail) == READ_ONCE(ring->kicked))
		return totals.packets;

	if (budget) {
		__netif_tx_lock(txq, smp_processor_id());
		ilkn_tx_kick_and_wake(ring, txq);
		__netif_tx_unlock(txq);
	} else if (spin_trylock(&txq->_xmit_lock)) {
		/* Sparse cannot follow __netif_tx_trylock() */
		ilkn_tx_kick_and_wake(ring, txq);
		spin_unlock(&txq->_xmit_lock);
	} else {
		priv->tx_unfinished = true;
	}
	return totals.packets;
}

/* Empties a stopped ring */
void ilkn_tx_purge(struct ilkn_netdev *priv)
{
	struct ilkn_ring *ring = priv->chan->ring[ILKN_TX];

	ilkn_tx_reap(priv, 0, false);
	ilkn_count(ring->tally, tx_dropped, ilkn_tx_free_slots(priv, ring->tail, -1).packets);
	netdev_reset_queue(priv->dev);
}
