// SPDX-License-Identifier: GPL-2.0
/*
 * Native XDP. While a program is attached, each RX buffer has headroom, and a
 * long packet's later buffers are fragments. Frames share a TX ring with skbs,
 * under its lock.
 */

#include <linux/bpf.h>
#include <linux/bpf_trace.h>
#include <linux/filter.h>

#include "rx.h"
#include "tap.h"
#include "timestamp.h"
#include "tx.h"
#include "xdp.h"

static void ilkn_xdp_frame_read(const void *source, size_t offset, void *to, u32 len)
{
	struct xdp_frame *frame = (struct xdp_frame *)source;
	const skb_frag_t *frag = xdp_get_shared_info_from_frame(frame)->frags;
	const void *bytes = frame->data;
	u32 size = frame->len, part;

	while (len) {
		if (offset >= size) {
			offset -= size;
			bytes = skb_frag_address(frag);
			size = skb_frag_size(frag++);
			continue;
		}
		part = min_t(u32, len, size - offset);
		memcpy(to, bytes + offset, part);
		to += part;
		offset += part;
		len -= part;
	}
}

/* Under the TX lock */
static int ilkn_xdp_post(struct ilkn_net_queue *queue, struct xdp_frame *frame)
{
	struct skb_shared_info *shinfo = xdp_get_shared_info_from_frame(frame);
	u32 nr_frags = xdp_frame_has_frags(frame) ? shinfo->nr_frags : 0;
	u32 len = xdp_get_frame_len(frame);
	struct ilkn_tx_ring *tx = queue->tx;
	struct ilkn_tx_slot *last;
	int count;

	if (!ilkn_tx_has_spare_slots(tx, 1 + nr_frags))
		return -ENOSPC;
	if (!frame->len || len > READ_ONCE(queue->owner.chan->max_packet))
		return -EMSGSIZE;

	count = ilkn_tx_map(tx, tx->ring.tail, frame->data, frame->len, shinfo->frags, nr_frags);
	if (count < 0)
		return count;

	last = ilkn_tx_slot(tx, tx->ring.tail + count - 1);
	last->ends = ILKN_ENDS_FRAME;
	last->frame = frame;
	last->wire_bytes = len;
	last->wire_packets = 1;
	ilkn_tx_post_slots(tx, count, ILKN_DESC_EOP);
	if (ilkn_tapped(&queue->owner))
		ilkn_tap_tx(&queue->owner, len, 0,
			    (struct ilkn_tap_data) { ilkn_xdp_frame_read, frame });
	return 0;
}

static int ilkn_xdp_send(struct ilkn_net_queue *queue, int count, struct xdp_frame **frames,
			 bool kick)
{
	struct netdev_queue *txq = queue->txq;
	int sent = 0;

	__netif_tx_lock(txq, smp_processor_id());
	if (!queue->xdp_tx_enabled) {
		__netif_tx_unlock(txq);
		return -ENETDOWN;
	}
	while (sent < count && !ilkn_xdp_post(queue, frames[sent]))
		sent++;
	if (kick)
		ilkn_ring_kick(&queue->tx->ring);
	if (sent < count)
		ilkn_count(&queue->owner.xmit_stats, tx_dropped, count - sent);
	__netif_tx_unlock(txq);
	return sent;
}

int ilkn_xdp_xmit(struct net_device *dev, int count, struct xdp_frame **frames, u32 flags)
{
	u32 index = smp_processor_id() % READ_ONCE(dev->real_num_tx_queues);
	struct ilkn_netdev *priv = netdev_priv(dev);

	if (flags & ~XDP_XMIT_FLAGS_MASK)
		return -EINVAL;
	if (priv->mode != ILKN_MODE_ETHER || ilkn_netdev_adds_framing(priv))
		return -EOPNOTSUPP;

	/* The flush never comes if a devmap's program drops the rest */
	return ilkn_xdp_send(&priv->queues[index], count, frames, true);
}

/* The frame owns the buffer, so whatever happens to it, the slot has lost that. */
static bool ilkn_xdp_tx(struct ilkn_net_queue *queue, struct xdp_frame *frame)
{
	if (ilkn_xdp_send(queue, 1, &frame, false) == 1)
		return true;

	xdp_return_frame_rx_napi(frame);
	return false;
}

static void ilkn_xdp_free(struct ilkn_rx_ring *rx, struct xdp_buff *xdp)
{
	if (rx->xsk)
		xsk_buff_free(xdp);
	else
		xdp_return_buff(xdp);
}

/* An AF_XDP buffer must go back to its owner, so it is copied. */
static struct sk_buff *ilkn_xdp_copy_to_skb(struct ilkn_net_queue *queue, struct xdp_buff *xdp)
{
	u32 len = xdp->data_end - xdp->data_meta;
	struct sk_buff *skb;

	skb = napi_alloc_skb(&queue->napi, len);
	if (!skb)
		return NULL;

	skb_put_data(skb, xdp->data_meta, len);
	xsk_buff_free(xdp);
	return skb;
}

static struct sk_buff *ilkn_xdp_build_skb(struct xdp_buff *xdp)
{
	struct skb_shared_info *shinfo = xdp_get_shared_info_from_buff(xdp);
	/* Building the skb clears this */
	u32 nr_frags = xdp_buff_has_frags(xdp) ? shinfo->nr_frags : 0;
	struct sk_buff *skb;

	skb = napi_build_skb(xdp->data_hard_start, PAGE_SIZE);
	if (!skb)
		return NULL;

	skb_reserve(skb, xdp->data_meta - xdp->data_hard_start);
	skb_put(skb, xdp->data_end - xdp->data_meta);
	skb_mark_for_recycle(skb);
	if (nr_frags)
		xdp_update_skb_frags_info(skb, nr_frags, shinfo->xdp_frags_size,
					  nr_frags * PAGE_SIZE, xdp_buff_get_skb_flags(xdp));
	return skb;
}

static bool ilkn_xdp_pass(struct ilkn_net_queue *queue, const struct ilkn_completion *packet,
			  struct xdp_buff *xdp)
{
	struct net_device *dev = queue->priv->dev;
	u32 meta = xdp->data - xdp->data_meta;
	struct sk_buff *skb;

	skb = queue->rx->xsk ? ilkn_xdp_copy_to_skb(queue, xdp) : ilkn_xdp_build_skb(xdp);
	if (!skb)
		return false;

	skb_pull(skb, meta);
	if (meta)
		skb_metadata_set(skb, meta);
	ilkn_timestamp_rx(queue->priv, skb, packet);
	ilkn_rx_set_hash(skb, dev, packet);
	skb_record_rx_queue(skb, queue->index);
	skb->protocol = eth_type_trans(skb, dev);
	napi_gro_receive(&queue->napi, skb);
	return true;
}

/* Takes the first buffer from the ring, unless it is all of a packet that is dropped. */
static void ilkn_xdp_run(struct ilkn_net_queue *queue, struct bpf_prog *prog,
			 const struct ilkn_completion *packet, struct xdp_buff *xdp, u32 *counts)
{
	struct ilkn_rx_slot *slot = ilkn_rx_slot(queue->rx, queue->rx->ring.next);
	struct net_device *dev = queue->priv->dev;
	struct ilkn_rx_ring *rx = queue->rx;
	struct xdp_frame *frame;
	u32 verdict;

	verdict = likely(prog) ? bpf_prog_run_xdp(prog, xdp) : XDP_PASS;
	if (verdict == XDP_DROP && !xdp_buff_has_frags(xdp)) {
		counts[ILKN_XDP_DROP]++;
		return;
	}
	if (rx->xsk)
		slot->xsk = NULL;
	else
		ilkn_rx_take_page(rx, slot);

	switch (verdict) {
	case XDP_PASS:
		if (ilkn_xdp_pass(queue, packet, xdp))
			return;
		counts[ILKN_ALLOC_FAILURES]++;
		break;
	case XDP_TX:
		frame = xdp_convert_buff_to_frame(xdp);
		if (!frame)
			break;
		if (!ilkn_xdp_tx(queue, frame))
			goto failed;
		counts[ILKN_XDP_TX]++;
		return;
	case XDP_REDIRECT:
		if (xdp_do_redirect(dev, xdp, prog))
			break;
		counts[ILKN_XDP_REDIRECT]++;
		return;
	case XDP_DROP:
		ilkn_xdp_free(rx, xdp);
		counts[ILKN_XDP_DROP]++;
		return;
	case XDP_ABORTED:
		break;
	default:
		bpf_warn_invalid_xdp_action(dev, prog, verdict);
	}
	ilkn_xdp_free(rx, xdp);
failed:
	if (prog)
		trace_xdp_exception(dev, prog, verdict);
	counts[ILKN_XDP_ERRORS]++;
}

/* The program may free fragments, so these leave the ring before it runs. */
static void ilkn_xdp_add_frags(struct ilkn_rx_ring *rx, const struct ilkn_completion *packet,
			       struct xdp_buff *xdp)
{
	struct skb_shared_info *shinfo = xdp_get_shared_info_from_buff(xdp);
	u32 i;

	for (i = 1; i < packet->buffers; i++) {
		struct page *page = ilkn_rx_take_page(rx, ilkn_rx_slot(rx, rx->ring.next + i));

		__skb_fill_page_desc_noacc(shinfo, i - 1, page, ILKN_XDP_HEADROOM,
					   ilkn_rx_bytes_in(rx, packet, i));
		if (page_is_pfmemalloc(page))
			xdp_buff_set_frag_pfmemalloc(xdp);
	}
	shinfo->nr_frags = packet->buffers - 1;
	shinfo->xdp_frags_size = packet->len - rx->buffer_size;
	ilkn_xdp_set_frags_truesize(shinfo, shinfo->nr_frags * PAGE_SIZE);
	xdp_buff_set_frags_flag(xdp);
}

/* Returns false if the packet has a length that the program cannot take. */
static bool ilkn_xdp_packet(struct ilkn_net_queue *queue, const struct ilkn_completion *packet,
			    u32 *counts)
{
	struct ilkn_rx_slot *slot = ilkn_rx_slot(queue->rx, queue->rx->ring.next);
	struct bpf_prog *prog = READ_ONCE(queue->priv->prog);
	struct xdp_buff in_page, *xdp = &in_page;
	struct ilkn_rx_ring *rx = queue->rx;

	if (rx->packet_bytes || packet->len < ETH_HLEN ||
	    packet->buffers > (prog && !prog->aux->xdp_has_frags ? 1 : ILKN_XDP_MAX_BUFFERS))
		return false;

	if (rx->xsk) {
		xdp = slot->xsk;
		xsk_buff_set_size(xdp, packet->len);
		ilkn_xsk_sync_for_cpu(xdp, rx->xsk);
	} else {
		ilkn_rx_sync_for_cpu(rx, packet);
		xdp_init_buff(xdp, PAGE_SIZE, &rx->rxq);
		xdp_prepare_buff(xdp, page_address(slot->page), ILKN_XDP_HEADROOM,
				 ilkn_rx_bytes_in(rx, packet, 0), true);
		if (packet->buffers > 1)
			ilkn_xdp_add_frags(rx, packet, xdp);
	}
	ilkn_xdp_run(queue, prog, packet, xdp, counts);
	return true;
}

/* An AF_XDP socket may never post enough for a long packet, so that goes buffer by buffer. */
static bool ilkn_xdp_peek(struct ilkn_net_queue *queue, struct ilkn_completion *done)
{
	struct ilkn_rx_ring *rx = queue->rx;

	if (!(rx->xsk ? ilkn_ring_peek(&rx->ring, done) : ilkn_ring_peek_packet(&rx->ring, done)))
		return false;

	if (!ilkn_tapped(&queue->owner))
		return true;
	if (rx->xsk)
		ilkn_netdev_tap_xsk(queue, done);
	else
		ilkn_netdev_tap_packet(queue, done);
	return true;
}

int ilkn_xdp_receive(struct ilkn_net_queue *queue, int budget)
{
	struct ilkn_rx_ring *rx = queue->rx;
	u32 counts[ILKN_NAPI_COUNTERS] = {};
	struct ilkn_completion packet;
	u32 packets = 0, bytes = 0;
	int done, i;

	for (done = 0; done < budget && ilkn_xdp_peek(queue, &packet); done++) {
		if (packet.errors) {
			ilkn_count_gap(&queue->owner.stats, packet.errors);
		} else if (packet.eop && ilkn_xdp_packet(queue, &packet, counts)) {
			packets++;
			bytes += packet.len;
		} else if (packet.eop) {
			ilkn_count(&queue->owner.stats, rx_length_errors, 1);
		}
		rx->packet_bytes = packet.eop ? 0 : rx->packet_bytes + packet.len;
		rx->ring.next += packet.buffers;
	}

	if (counts[ILKN_XDP_REDIRECT])
		xdp_do_flush();
	if (counts[ILKN_XDP_TX])
		ilkn_xdp_send(queue, 0, NULL, true);
	for (i = 0; i < ILKN_NAPI_COUNTERS; i++)
		if (counts[i])
			ilkn_napi_count(queue, i, counts[i]);
	if (packets) {
		ilkn_count(&queue->owner.stats, rx_packets, packets);
		ilkn_count(&queue->owner.stats, rx_bytes, bytes);
	}
	return done;
}
