// SPDX-License-Identifier: GPL-2.0
/*
 * A netdev's receive path. Without XDP, buffers have no headroom, so the largest
 * packet fits in one skb's fragments. A small packet is copied, and its page
 * stays in its slot.
 */

#include <linux/crc32.h>

#include "rx.h"
#include "tap.h"
#include "timestamp.h"

/* A larger page would overcharge the socket for a frame of the usual MTU */
#define ILKN_RX_COPY		(PAGE_SIZE / 16)
#define ILKN_RX_HEADROOM	(NET_SKB_PAD + NET_IP_ALIGN)
#define ILKN_RX_COPY_SIZE \
	roundup_pow_of_two(SKB_DATA_ALIGN(ILKN_RX_HEADROOM + ILKN_RX_COPY) + \
			   SKB_DATA_ALIGN(sizeof(struct skb_shared_info)))
#define ILKN_RX_COPY_RAW	128
/* The CRC of any frame followed by its own FCS */
#define ILKN_FCS_RESIDUE	0xdebb20e3

static_assert(ILKN_PACKET_PAGES <= MAX_SKB_FRAGS);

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
static __always_inline void ilkn_rx_add_pages(struct ilkn_rx_ring *rx, struct sk_buff *skb,
					      u32 offset, u32 len)
{
	u32 frags = 0, part;

	skb_mark_for_recycle(skb);
	skb->data_len = len - offset;
	skb->len = len;
	for (len -= offset; len; len -= part, offset = 0, frags++) {
		struct page *page = ilkn_rx_take_page(rx, ilkn_rx_slot(rx, rx->ring.next + frags));

		part = min_t(u32, len, PAGE_SIZE - offset);
		skb_fill_page_desc(skb, frags, page, offset, part);
	}
	skb->truesize += frags * PAGE_SIZE;
}

/*
 * napi_alloc_skb() would go to the page allocator or to the slab, at several times the cost.
 * A page whose skbs have all been freed is used again.
 */
static __always_inline struct sk_buff *ilkn_rx_copy(struct ilkn_rx_ring *rx, const void *data,
						    u32 len)
{
	struct page **page = &rx->copy_pages[rx->copy_offset / PAGE_SIZE % ILKN_RX_COPY_PAGES];
	u32 offset = offset_in_page(rx->copy_offset);
	struct sk_buff *skb;

	if (!offset && !(*page && page_ref_count(*page) == 1 && dev_page_is_reusable(*page))) {
		if (*page)
			put_page(*page);
		*page = dev_alloc_page();
		if (!*page)
			return NULL;
	}

	skb = napi_build_skb(page_address(*page) + offset, ILKN_RX_COPY_SIZE);
	if (unlikely(!skb))
		return NULL;
	page_ref_inc(*page);
	rx->copy_offset += ILKN_RX_COPY_SIZE;
	skb_reserve(skb, ILKN_RX_HEADROOM);
	/* Knowing that it is short, GCC would copy it with a string move, which starts slowly */
	OPTIMIZER_HIDE_VAR(len);
	__skb_put_data(skb, data, len);
	return skb;
}

/* Without the call that skb_postpull_rcsum() would make */
static __wsum ilkn_rx_ether_header_sum(const void *header)
{
	const __wsum *words = header;

	return csum_add(csum_add(words[0], words[1]),
			csum_add(words[2], (__force __wsum)((const u16 *)header)[6]));
}

static __always_inline void ilkn_rx_describe(struct ilkn_net_queue *queue, struct sk_buff *skb,
					     const struct ilkn_completion *packet, u32 len,
					     __wsum header_sum)
{
	struct net_device *dev = queue->priv->dev;
	bool summed = queue->rx->ring.checksum && dev->features & NETIF_F_RXCSUM &&
		      len == packet->len;

	ilkn_timestamp_rx(queue->priv, skb, packet);
	ilkn_rx_set_hash(skb, dev, packet);
	skb_record_rx_queue(skb, queue->index);
	skb->ip_summed = summed ? CHECKSUM_COMPLETE : CHECKSUM_NONE;
	if (summed)
		skb->csum = csum_sub(csum_unfold(packet->checksum), header_sum);
}

static __always_inline bool ilkn_rx_deliver_ether(struct ilkn_net_queue *queue,
						  struct ilkn_rx_ring *rx,
						  const struct ilkn_completion *packet, u32 len)
{
	void *data = page_address(ilkn_rx_slot(rx, rx->ring.next)->page);
	struct sk_buff *skb;

	/* GRO finds a long frame's headers, and keeps the skb if it merges the frame */
	skb = len > ILKN_RX_COPY ? napi_get_frags(&queue->napi) : ilkn_rx_copy(rx, data, len);
	if (unlikely(!skb))
		return false;

	ilkn_rx_describe(queue, skb, packet, len, ilkn_rx_ether_header_sum(data));
	if (len > ILKN_RX_COPY) {
		ilkn_rx_add_pages(rx, skb, 0, len);
		napi_gro_frags(&queue->napi);
	} else {
		skb->protocol = eth_type_trans(skb, queue->priv->dev);
		napi_gro_receive(&queue->napi, skb);
	}
	return true;
}

static __be16 ilkn_rx_raw_protocol(const struct ilkn_netdev *priv, const u8 *data)
{
	if (priv->mode == ILKN_MODE_RAWIP && data[0] >> 4 == 4)
		return htons(ETH_P_IP);
	if (priv->mode == ILKN_MODE_RAWIP && data[0] >> 4 == 6)
		return htons(ETH_P_IPV6);
	/* Only packet sockets take these */
	return htons(ETH_P_802_EX1);
}

static noinline bool ilkn_rx_deliver_raw(struct ilkn_net_queue *queue, struct ilkn_rx_ring *rx,
					 const struct ilkn_completion *packet, u32 len)
{
	void *data = page_address(ilkn_rx_slot(rx, rx->ring.next)->page);
	u32 copied = len > ILKN_RX_COPY ? ILKN_RX_COPY_RAW : len;
	struct sk_buff *skb;

	skb = napi_alloc_skb(&queue->napi, copied + NET_IP_ALIGN);
	if (unlikely(!skb))
		return false;
	/* The skb comes aligned for an Ethernet header, which these lack */
	skb_reserve(skb, NET_IP_ALIGN);
	skb_put_data(skb, data, copied);
	if (copied < len)
		ilkn_rx_add_pages(rx, skb, copied, len);

	ilkn_rx_describe(queue, skb, packet, len, 0);
	skb_reset_mac_header(skb);
	skb->protocol = ilkn_rx_raw_protocol(queue->priv, skb->data);
	napi_gro_receive(&queue->napi, skb);
	return true;
}

/* Returns the bytes that went up the stack */
static __always_inline u32 ilkn_rx_packet(struct ilkn_net_queue *queue, struct ilkn_rx_ring *rx,
					  const struct ilkn_completion *packet, bool ether,
					  u32 fcs_len)
{
	u32 len = packet->len - fcs_len;

	if (ilkn_tapped(&queue->owner))
		ilkn_netdev_tap_packet(queue, packet);
	if (unlikely(packet->errors)) {
		ilkn_count_gap(&queue->owner.stats, packet->errors);
		return 0;
	}
	if (unlikely(packet->len < (ether ? ETH_HLEN : 0) + fcs_len)) {
		ilkn_count(&queue->owner.stats, rx_length_errors, 1);
		return 0;
	}

	ilkn_rx_sync_for_cpu(rx, packet);
	if (unlikely(fcs_len) && !ilkn_rx_fcs_is_good(rx, packet)) {
		ilkn_count(&queue->owner.stats, rx_fcs_errors, 1);
		return 0;
	}

	if (likely(ether ? ilkn_rx_deliver_ether(queue, rx, packet, len) :
			   ilkn_rx_deliver_raw(queue, rx, packet, len)))
		return len;
	ilkn_napi_count(queue, ILKN_ALLOC_FAILURES, 1);
	ilkn_count(&queue->owner.stats, rx_dropped, 1);
	return 0;
}

int ilkn_rx_receive(struct ilkn_net_queue *queue, int budget)
{
	u32 fcs_len = READ_ONCE(queue->priv->fcs) ? ETH_FCS_LEN : 0;
	bool ether = queue->priv->mode == ILKN_MODE_ETHER;
	struct ilkn_rx_ring *rx = queue->rx;
	struct ilkn_completion packet;
	u32 packets = 0, bytes = 0;
	int done;

	for (done = 0; done < budget && ilkn_ring_peek_packet(&rx->ring, &packet); done++) {
		u32 len = ilkn_rx_packet(queue, rx, &packet, ether, fcs_len);

		packets += !!len;
		bytes += len;
		rx->ring.next += packet.buffers;
	}

	if (packets) {
		ilkn_count(&queue->owner.stats, rx_packets, packets);
		ilkn_count(&queue->owner.stats, rx_bytes, bytes);
	}
	return done;
}
