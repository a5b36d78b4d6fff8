// SPDX-License-Identifier: GPL-2.0
/*
 * Showing a netdev's packets to the taps as they are on the wire. That means doing
 * the card's offloads over again, by the datasheet, and leaving the skb as it is.
 */

#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/tcp.h>
#include <net/checksum.h>

#include "rx.h"
#include "tap.h"

/**
 * struct ilkn_wire_packet - one packet that the card makes of an skb
 * @skb: the skb
 * @skip: the bytes of it that earlier segments have carried
 * @patch_start: where in the packet @patch goes
 * @patch_len: its length
 * @patch: what the card changes: a segment's headers, or just a checksum
 */
struct ilkn_wire_packet {
	const struct sk_buff *skb;
	u32 skip;
	u32 patch_start;
	u32 patch_len;
	u8 patch[U8_MAX] __aligned(4);
};

static void ilkn_wire_packet_read(const void *source, size_t offset, void *to, u32 len)
{
	const struct ilkn_wire_packet *packet = source;
	u32 start = max_t(u32, offset, packet->patch_start);
	u32 end = min_t(u32, offset + len, packet->patch_start + packet->patch_len);

	if (skb_copy_bits(packet->skb, packet->skip + offset, to, len))
		memset(to, 0, len);
	if (start < end)
		memcpy(to + start - offset, packet->patch + start - packet->patch_start,
		       end - start);
}

static void ilkn_wire_packet_show(struct ilkn_net_queue *queue,
				  const struct ilkn_wire_packet *packet, u32 len)
{
	ilkn_tap_tx(&queue->owner, len, 0,
		    (struct ilkn_tap_data) { ilkn_wire_packet_read, packet });
}

/* A packet socket can put the headers at any offset, so they are copied out and back. */
static void ilkn_segment_fix_ip(u8 *header, u32 header_len, u32 len, u32 nth)
{
	struct iphdr ip;

	memcpy(&ip, header, sizeof(ip));
	if (ip.version == 6) {
		__be16 payload_len = htons(len - sizeof(struct ipv6hdr));

		memcpy(header + offsetof(struct ipv6hdr, payload_len), &payload_len,
		       sizeof(payload_len));
		return;
	}

	ip.tot_len = htons(len);
	be16_add_cpu(&ip.id, nth);
	ip.check = 0;
	ip.check = csum_fold(csum_partial(header + sizeof(ip), header_len - sizeof(ip),
					  csum_partial(&ip, sizeof(ip), 0)));
	memcpy(header, &ip, sizeof(ip));
}

static void ilkn_segment_fix_tcp(struct ilkn_wire_packet *packet, u32 start, u32 data_len)
{
	u32 header_len = packet->patch_len - start;
	u32 data_start = packet->patch_len + packet->skip;
	const struct sk_buff *skb = packet->skb;
	u8 *header = packet->patch + start;
	struct tcphdr tcp;
	__wsum sum;

	memcpy(&tcp, header, sizeof(tcp));
	be32_add_cpu(&tcp.seq, packet->skip);
	if (packet->skip)
		tcp.cwr = 0;
	if (data_start + data_len < skb->len) {
		tcp.fin = 0;
		tcp.psh = 0;
	}

	/* The checksum field has the sum of a pseudo-header with the whole skb's length */
	sum = csum_sub((__force __wsum)htonl(header_len + data_len),
		       (__force __wsum)htonl(skb->len - start));
	sum = csum_partial(&tcp, sizeof(tcp), sum);
	sum = csum_partial(header + sizeof(tcp), header_len - sizeof(tcp), sum);
	tcp.check = csum_fold(skb_checksum(skb, data_start, data_len, sum)) ?: CSUM_MANGLED_0;
	memcpy(header, &tcp, sizeof(tcp));
}

/* ilkn_offload_describe() has checked that the headers lie in order within header_len. */
static void ilkn_netdev_tap_segments(struct ilkn_net_queue *queue, struct ilkn_wire_packet *packet,
				     const struct ilkn_offload *offload)
{
	u32 tcp_start = le16_to_cpu(offload->sum_start), mss = le16_to_cpu(offload->mss);
	u32 nth, total = packet->skb->len - offload->header_len;

	packet->patch_len = offload->header_len;
	for (nth = 0; packet->skip < total; nth++, packet->skip += mss) {
		u32 data_len = min(mss, total - packet->skip);
		u32 len = packet->patch_len + data_len;

		if (skb_copy_bits(packet->skb, 0, packet->patch, packet->patch_len))
			return;
		ilkn_segment_fix_ip(packet->patch + offload->ip_start,
				    tcp_start - offload->ip_start, len - offload->ip_start, nth);
		ilkn_segment_fix_tcp(packet, tcp_start, data_len);
		ilkn_wire_packet_show(queue, packet, len);
	}
}

void ilkn_netdev_tap_skb(struct ilkn_net_queue *queue, const struct sk_buff *skb,
			 const struct ilkn_offload *offload)
{
	struct ilkn_wire_packet packet = { .skb = skb };

	if (offload && offload->mss) {
		ilkn_netdev_tap_segments(queue, &packet, offload);
		return;
	}
	if (offload) {
		u32 start = le16_to_cpu(offload->sum_start);
		__sum16 sum = csum_fold(skb_checksum(skb, start, skb->len - start, 0));

		sum = sum ?: CSUM_MANGLED_0;
		packet.patch_start = start + le16_to_cpu(offload->sum_offset);
		packet.patch_len = sizeof(sum);
		memcpy(packet.patch, &sum, sizeof(sum));
	}
	ilkn_wire_packet_show(queue, &packet, skb->len);
}

/* From the buffers of the packet at ring->next */
static void ilkn_rx_ring_read(const void *source, size_t offset, void *to, u32 len)
{
	const struct ilkn_rx_ring *rx = source;
	u32 part, at;

	for (; len; len -= part, offset += part, to += part) {
		u32 index = ilkn_ring_index(&rx->ring, rx->ring.next + offset / rx->buffer_size);

		at = offset % rx->buffer_size;
		part = min(len, rx->buffer_size - at);
		memcpy(to, page_address(rx->slots[index].page) + ilkn_rx_headroom(rx) + at, part);
	}
}

void ilkn_netdev_tap_packet(struct ilkn_net_queue *queue, const struct ilkn_completion *packet)
{
	struct ilkn_rx_ring *rx = queue->rx;

	if (!packet->errors)
		ilkn_rx_sync_for_cpu(rx, packet);
	ilkn_tap_rx(&queue->owner, packet, ilkn_ring_arrival(&rx->ring, packet),
		    (struct ilkn_tap_data) { ilkn_rx_ring_read, rx });
}

void ilkn_netdev_tap_xsk(struct ilkn_net_queue *queue, const struct ilkn_completion *buffer)
{
	struct ilkn_rx_ring *rx = queue->rx;
	struct xdp_buff *xdp = ilkn_rx_slot(rx, rx->ring.next)->xsk;

	ilkn_xsk_sync_for_cpu(xdp, rx->xsk);
	ilkn_tap_rx_buffer(&queue->owner, &rx->ring, buffer, rx->packet_bytes, xdp->data);
}
