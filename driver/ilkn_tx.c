// SPDX-License-Identifier: GPL-2.0
/* A netdev's transmit path. */

#include <linux/crc32.h>
#include <linux/if_ether.h>

#include "ilkn_netdev.h"

#define ILKN_SKB_SLOTS	(MAX_SKB_FRAGS + 1)

static_assert(ILKN_SKB_SLOTS <= ILKN_MAX_CHAIN && ILKN_SKB_SLOTS < ILKN_MIN_RING);

/* Adds the padding and FCS that the peer expects. Rare, so it may copy. */
static int ilkn_tx_frame(struct ilkn_netdev *priv, struct sk_buff *skb)
{
	u32 pad = READ_ONCE(priv->pad) && skb->len < ETH_ZLEN ? ETH_ZLEN - skb->len : 0;
	u32 fcs_len = READ_ONCE(priv->fcs) ? ETH_FCS_LEN : 0;
	__le32 fcs;

	if (likely(!pad && !fcs_len))
		return 0;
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
	if (slot->mapped_single)
		dma_unmap_single(ilkn_ring_dev(ring), slot->dma, slot->len, DMA_TO_DEVICE);
	else
		dma_unmap_page(ilkn_ring_dev(ring), slot->dma, slot->len, DMA_TO_DEVICE);
}

/* Maps the skb into the slots from the tail on, and returns how many it took. */
static int ilkn_tx_map(struct ilkn_ring *ring, struct sk_buff *skb)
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

		*ilkn_ring_slot(ring, ring->tail + count++) = (struct ilkn_slot) {
			.dma = dma,
			.len = len,
			.mapped_single = frag < 0,
		};
	}
	return count;

err_unmap:
	while (count--)
		ilkn_tx_unmap(ring, ilkn_ring_slot(ring, ring->tail + count));
	return -ENOMEM;
}

static int ilkn_tx_post(struct ilkn_netdev *priv, struct ilkn_ring *ring, struct sk_buff *skb)
{
	struct ilkn_slot *last;
	int count;

	/* Only a stalled channel pays for this register read */
	if (unlikely(priv->stalled)) {
		if (ilkn_ring_is_xoff(ring))
			return -ETIMEDOUT;
		priv->stalled = false;
	}

	if (ilkn_tx_frame(priv, skb))
		return -ENOMEM;
	if (unlikely(!skb->len || skb->len > READ_ONCE(priv->chan->max_packet)))
		return -EMSGSIZE;

	count = ilkn_tx_map(ring, skb);
	if (count < 0)
		return count;

	last = ilkn_ring_slot(ring, ring->tail + count - 1);
	last->skb = skb;
	last->packet_len = skb->len;
	while (count--)
		ilkn_ring_post(ring, ilkn_ring_slot(ring, ring->tail)->len,
			       count ? 0 : ILKN_DESC_EOP, 0);
	return 0;
}

netdev_tx_t ilkn_tx_xmit(struct sk_buff *skb, struct net_device *dev)
{
	struct netdev_queue *txq = netdev_get_tx_queue(dev, 0);
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_ring *ring = priv->chan->ring[ILKN_TX];

	if (unlikely(ilkn_tx_post(priv, ring, skb))) {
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

	if (__netdev_tx_sent_queue(txq, skb->len, netdev_xmit_more()))
		ilkn_ring_kick(ring);
	return NETDEV_TX_OK;
}

/* Frees the slots that the card has completed; returns their bytes and *packets. */
static u32 ilkn_tx_reap(struct ilkn_ring *ring, int budget, u32 *packets)
{
	u32 bytes = 0;
	u16 index;

	*packets = 0;
	ilkn_ring_update_head(ring);
	for (index = ring->next; index != ring->head; index++) {
		struct ilkn_slot *slot = ilkn_ring_slot(ring, index);

		ilkn_tx_unmap(ring, slot);
		if (!slot->skb)
			continue;
		bytes += slot->packet_len;
		++*packets;
		napi_consume_skb(slot->skb, budget);
	}
	/* The slots are done with before ilkn_tx_xmit() can see their room */
	smp_store_release(&ring->next, index);

	if (*packets) {
		ilkn_count(ring->tally, tx_packets, *packets);
		ilkn_count(ring->tally, tx_bytes, bytes);
	}
	return bytes;
}

void ilkn_tx_complete(struct ilkn_netdev *priv, int budget)
{
	struct netdev_queue *txq = netdev_get_tx_queue(priv->dev, 0);
	struct ilkn_ring *ring = priv->chan->ring[ILKN_TX];
	u32 packets, bytes;

	bytes = ilkn_tx_reap(ring, budget, &packets);
	if (!packets)
		return;
	netdev_tx_completed_queue(txq, packets, bytes);

	/* Pairs with the barrier in ilkn_tx_xmit() */
	smp_mb();
	if (!netif_tx_queue_stopped(txq))
		return;

	/* Under the lock, or a wake could outlive the room that it saw */
	__netif_tx_lock(txq, smp_processor_id());
	if (ilkn_ring_room(ring) >= ILKN_SKB_SLOTS)
		netif_tx_wake_queue(txq);
	__netif_tx_unlock(txq);
}

/* Empties a stopped ring */
void ilkn_tx_purge(struct ilkn_netdev *priv)
{
	struct ilkn_ring *ring = priv->chan->ring[ILKN_TX];
	u32 packets;

	ilkn_tx_reap(ring, 0, &packets);
	for (; ring->next != ring->tail; ring->next++) {
		struct ilkn_slot *slot = ilkn_ring_slot(ring, ring->next);

		ilkn_tx_unmap(ring, slot);
		if (slot->skb) {
			ilkn_count(ring->tally, tx_dropped, 1);
			kfree_skb(slot->skb);
		}
	}
	netdev_reset_queue(priv->dev);
}
