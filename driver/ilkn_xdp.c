// SPDX-License-Identifier: GPL-2.0
/*
 * Native XDP. While a program is attached, each RX buffer has headroom, and a
 * packet must fit in one. Frames share the TX ring with skbs, under its lock.
 */

#include <linux/bpf.h>
#include <linux/bpf_trace.h>
#include <linux/filter.h>

#include "ilkn_netdev.h"

/* Under the TX lock */
static int ilkn_xdp_post(struct ilkn_netdev *priv, struct xdp_frame *frame)
{
	struct ilkn_ring *ring = priv->chan->ring[ILKN_TX];
	dma_addr_t dma;

	if (!ilkn_tx_has_spare_slot(ring))
		return -ENOSPC;
	if (xdp_frame_has_frags(frame) || !frame->len ||
	    frame->len > READ_ONCE(priv->chan->max_packet))
		return -EMSGSIZE;

	dma = dma_map_single(ilkn_ring_dev(ring), frame->data, frame->len, DMA_TO_DEVICE);
	if (dma_mapping_error(ilkn_ring_dev(ring), dma))
		return -ENOMEM;

	*ilkn_ring_slot(ring, ring->tail) = (struct ilkn_slot) {
		.kind = ILKN_SLOT_FRAME,
		.frame = frame,
		.dma = dma,
		.packet_len = frame->len,
		.packets = 1,
	};
	ilkn_ring_post(ring, frame->len, ILKN_DESC_EOP, 0);
	return 0;
}

static int ilkn_xdp_send(struct ilkn_netdev *priv, int count, struct xdp_frame **frames, bool kick)
{
	struct netdev_queue *txq = netdev_get_tx_queue(priv->dev, 0);
	int sent = 0;

	__netif_tx_lock(txq, smp_processor_id());
	if (!priv->tx_open) {
		__netif_tx_unlock(txq);
		return -ENETDOWN;
	}
	while (sent < count && !ilkn_xdp_post(priv, frames[sent]))
		sent++;
	if (kick)
		ilkn_ring_kick(priv->chan->ring[ILKN_TX]);
	__netif_tx_unlock(txq);

	if (sent < count)
		ilkn_count(&priv->chan->netdev_tally, tx_dropped, count - sent);
	return sent;
}

int ilkn_xdp_xmit(struct net_device *dev, int count, struct xdp_frame **frames, u32 flags)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	if (flags & ~XDP_XMIT_FLAGS_MASK)
		return -EINVAL;
	if (priv->mode != ILKN_MODE_ETHER || ilkn_netdev_reframes(priv))
		return -EOPNOTSUPP;

	/* The flush never comes if a devmap's program drops the rest */
	return ilkn_xdp_send(priv, count, frames, true);
}

/* The frame owns the buffer, so whatever happens to it, the slot has lost that. */
static bool ilkn_xdp_bounce(struct ilkn_netdev *priv, struct xdp_frame *frame)
{
	if (ilkn_xdp_send(priv, 1, &frame, false) == 1)
		return true;

	xdp_return_frame_rx_napi(frame);
	return false;
}

static void ilkn_xdp_free(struct ilkn_ring *ring, struct xdp_buff *xdp)
{
	if (ring->xsk)
		xsk_buff_free(xdp);
	else
		page_pool_recycle_direct(ring->pool, virt_to_page(xdp->data));
}

/* An AF_XDP buffer must go back to its owner, so it is copied. */
static struct sk_buff *ilkn_xdp_build_skb(struct ilkn_netdev *priv, struct ilkn_ring *ring,
					  struct xdp_buff *xdp)
{
	u32 len = xdp->data_end - xdp->data_meta;
	u32 meta = xdp->data - xdp->data_meta;
	struct sk_buff *skb;

	skb = ring->xsk ? napi_alloc_skb(&priv->napi, len) :
			  napi_build_skb(xdp->data_hard_start, PAGE_SIZE);
	if (!skb)
		return NULL;

	if (ring->xsk) {
		skb_put_data(skb, xdp->data_meta, len);
		xsk_buff_free(xdp);
	} else {
		skb_reserve(skb, xdp->data_meta - xdp->data_hard_start);
		skb_put(skb, len);
		skb_mark_for_recycle(skb);
	}
	skb_pull(skb, meta);
	if (meta)
		skb_metadata_set(skb, meta);
	return skb;
}

/* Takes the buffer from the ring, unless the verdict is to drop it. */
static void ilkn_xdp_run(struct ilkn_netdev *priv, struct ilkn_ring *ring, struct ilkn_slot *slot,
			 struct xdp_buff *xdp, u32 *counts)
{
	struct bpf_prog *prog = READ_ONCE(priv->prog);
	struct xdp_frame *frame;
	struct sk_buff *skb;
	u32 verdict;

	verdict = likely(prog) ? bpf_prog_run_xdp(prog, xdp) : XDP_PASS;
	if (verdict == XDP_DROP) {
		counts[ILKN_XDP_DROPS]++;
		return;
	}
	if (ring->xsk)
		slot->xsk = NULL;
	else
		ilkn_rx_take_page(ring, slot);

	switch (verdict) {
	case XDP_PASS:
		skb = ilkn_xdp_build_skb(priv, ring, xdp);
		if (skb) {
			skb->protocol = eth_type_trans(skb, priv->dev);
			napi_gro_receive(&priv->napi, skb);
			return;
		}
		atomic64_inc(&priv->alloc_failures);
		break;
	case XDP_TX:
		frame = xdp_convert_buff_to_frame(xdp);
		if (!frame)
			break;
		if (!ilkn_xdp_bounce(priv, frame))
			goto failed;
		counts[ILKN_XDP_BOUNCES]++;
		return;
	case XDP_REDIRECT:
		if (xdp_do_redirect(priv->dev, xdp, prog))
			break;
		counts[ILKN_XDP_REDIRECTS]++;
		return;
	case XDP_ABORTED:
		break;
	default:
		bpf_warn_invalid_xdp_action(priv->dev, prog, verdict);
	}
	ilkn_xdp_free(ring, xdp);
failed:
	if (prog)
		trace_xdp_exception(priv->dev, prog, verdict);
	counts[ILKN_XDP_ERRORS]++;
}

static void ilkn_xdp_packet(struct ilkn_netdev *priv, struct ilkn_ring *ring, u32 len, u32 *counts)
{
	struct ilkn_slot *slot = ilkn_ring_slot(ring, ring->next);
	struct xdp_buff in_page, *xdp = &in_page;

	if (ring->xsk) {
		xdp = slot->xsk;
		xsk_buff_set_size(xdp, len);
		ilkn_xsk_sync_for_cpu(xdp, ring->xsk);
	} else {
		dma_sync_single_for_cpu(ilkn_ring_dev(ring), slot->dma, len, DMA_FROM_DEVICE);
		xdp_init_buff(xdp, PAGE_SIZE, &ring->rxq);
		xdp_prepare_buff(xdp, page_address(slot->page), ring->headroom, len, true);
	}
	ilkn_xdp_run(priv, ring, slot, xdp, counts);
}

/* Goes buffer by buffer, as an AF_XDP socket may never post enough for a long packet. */
int ilkn_xdp_receive(struct ilkn_netdev *priv, int budget)
{
	struct ilkn_ring *ring = priv->chan->ring[ILKN_RX];
	u32 counts[ILKN_XDP_COUNTS] = {};
	struct ilkn_completion buffer;
	u32 packets = 0, bytes = 0;
	int done, i;

	for (done = 0; done < budget && ilkn_ring_peek(ring, ring->next, &buffer); done++) {
		if (buffer.errors) {
			ilkn_stats_count_gap(ring->tally, buffer.errors);
		} else if (buffer.last && (ring->so_far || buffer.len < ETH_HLEN)) {
			ilkn_count(ring->tally, rx_length_errors, 1);
		} else if (buffer.last) {
			ilkn_xdp_packet(priv, ring, buffer.len, counts);
			packets++;
			bytes += buffer.len;
		}
		ring->so_far = buffer.last ? 0 : buffer.len;
		ring->next++;
	}

	if (counts[ILKN_XDP_REDIRECTS])
		xdp_do_flush();
	if (counts[ILKN_XDP_BOUNCES])
		ilkn_xdp_send(priv, 0, NULL, true);
	for (i = 0; i < ILKN_XDP_COUNTS; i++)
		if (counts[i])
			atomic64_add(counts[i], &priv->xdp_counts[i]);
	if (packets) {
		ilkn_count(ring->tally, rx_packets, packets);
		ilkn_count(ring->tally, rx_bytes, bytes);
	}
	return done;
}

int ilkn_xdp_check_mtu(u32 mtu, struct netlink_ext_ack *extack)
{
	u32 largest = ILKN_XDP_BUFFER - VLAN_ETH_HLEN;

	if (mtu <= largest)
		return 0;

	NL_SET_ERR_MSG_FMT(extack, "MTU %u is more than the %u that XDP can take", mtu, largest);
	return -EINVAL;
}

/* XDP's buffers outlive a program that went while memory was short. */
int ilkn_xdp_shed_buffers(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	if (priv->prog || !netif_running(dev) || !priv->chan->ring[ILKN_RX]->headroom)
		return 0;
	return ilkn_netdev_rebuild(dev, priv->ring_size, NULL);
}

static int ilkn_xdp_set_program(struct net_device *dev, struct bpf_prog *prog,
				struct netlink_ext_ack *extack)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct bpf_prog *old = priv->prog;
	int err;

	err = prog ? ilkn_xdp_check_mtu(dev->mtu, extack) : 0;
	if (err)
		return err;

	if (prog && old) {
		WRITE_ONCE(priv->prog, prog);
	} else {
		/* A new pool too: these pages held kernel pointers where data will now go */
		err = ilkn_netdev_rebuild(dev, priv->ring_size, prog);
		if (err && prog)
			return err;
		/* The core forgets a program whether or not its removal succeeds */
		if (err)
			ilkn_netdev_restart(priv, NULL, priv->xsk);
	}
	if (old)
		bpf_prog_put(old);
	return 0;
}

int ilkn_xdp_command(struct net_device *dev, struct netdev_bpf *bpf)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	bool usable;

	usable = priv->mode == ILKN_MODE_ETHER && !ilkn_netdev_reframes(priv);

	switch (bpf->command) {
	case XDP_SETUP_PROG:
		if (usable || !bpf->prog)
			return ilkn_xdp_set_program(dev, bpf->prog, bpf->extack);
		NL_SET_ERR_MSG(bpf->extack, "native XDP needs mode ether, with fcs and pad off");
		return -EOPNOTSUPP;
	case XDP_SETUP_XSK_POOL:
		if (!bpf->xsk.pool)
			return ilkn_xsk_unbind(priv);
		return usable ? ilkn_xsk_bind(priv, bpf->xsk.pool) : -EOPNOTSUPP;
	default:
		return -EINVAL;
	}
}
