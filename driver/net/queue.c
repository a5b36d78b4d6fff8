// SPDX-License-Identifier: GPL-2.0
/* One queue of a netdev, as an owner of its channel: NAPI, starting and stopping. */

#include "moderation.h"
#include "mtu.h"
#include "queue.h"
#include "rss.h"
#include "rx.h"
#include "tx.h"
#include "xdp.h"
#include "xsk.h"

static struct ilkn_net_queue *ilkn_owner_queue(struct ilkn_owner *owner)
{
	return container_of(owner, struct ilkn_net_queue, owner);
}

/* Returns true if only polling can find more buffers. */
static bool ilkn_net_queue_refill(struct ilkn_net_queue *queue)
{
	if (queue->rx->xsk)
		return ilkn_xsk_refill(queue);

	ilkn_rx_refill(queue);
	return false;
}

static int ilkn_net_queue_poll_rings(struct ilkn_net_queue *queue, int budget)
{
	struct ilkn_ring *tx = &queue->tx->ring, *rx = &queue->rx->ring;
	bool more = false;
	int done;

	queue->moderation.packets += ilkn_tx_complete(queue, budget);
	if (queue->xsk)
		more = ilkn_xsk_send(queue, budget);
	done = queue->rx->xdp ? ilkn_xdp_receive(queue, budget) : ilkn_rx_receive(queue, budget);
	queue->moderation.packets += done;
	if (ilkn_net_queue_refill(queue) || more || done == budget)
		return budget;

	ilkn_moderation_update(queue);
	if (napi_complete_done(&queue->napi, done))
		ilkn_hw_queue_arm(rx->queue, ilkn_ring_arm_bits(tx) | ilkn_ring_arm_bits(rx));
	return done;
}

/* Netpoll may not touch RX, and may have interrupted the lock's holder. */
static void ilkn_net_queue_netpoll(struct ilkn_net_queue *queue)
{
	if (!spin_trylock(&queue->poll_lock))
		return;
	if (!queue->paused)
		queue->moderation.packets += ilkn_tx_complete(queue, 0);
	spin_unlock(&queue->poll_lock);
}

/* The lock covers the arming too, which napi_disable() does not wait for. */
static int ilkn_net_queue_poll(struct napi_struct *napi, int budget)
{
	struct ilkn_net_queue *queue = container_of(napi, struct ilkn_net_queue, napi);
	int done = 0;

	if (unlikely(!budget)) {
		ilkn_net_queue_netpoll(queue);
		return 0;
	}

	spin_lock(&queue->poll_lock);
	if (likely(!queue->paused))
		done = ilkn_net_queue_poll_rings(queue, budget);
	else
		napi_complete(napi);
	spin_unlock(&queue->poll_lock);
	return done;
}

/* NAPI goes first, or it could wake the queue again. */
static void ilkn_net_queue_pause(struct ilkn_net_queue *queue)
{
	spin_lock_bh(&queue->poll_lock);
	queue->paused = true;
	spin_unlock_bh(&queue->poll_lock);

	__netif_tx_lock_bh(queue->txq);
	netif_tx_stop_queue(queue->txq);
	queue->xdp_tx_enabled = false;
	__netif_tx_unlock_bh(queue->txq);
}

static void ilkn_net_queue_unpause(struct ilkn_net_queue *queue)
{
	__netif_tx_lock_bh(queue->txq);
	queue->xdp_tx_enabled = true;
	netif_tx_wake_queue(queue->txq);
	__netif_tx_unlock_bh(queue->txq);

	spin_lock_bh(&queue->poll_lock);
	ilkn_moderation_reset(queue);
	queue->paused = false;
	spin_unlock_bh(&queue->poll_lock);
	/* Its first poll arms the rings */
	ilkn_kick_napi(queue);
}

void ilkn_net_queue_start(struct ilkn_owner *owner)
{
	struct ilkn_net_queue *queue = ilkn_owner_queue(owner);

	if (!queue->index)
		ilkn_rss_program(queue->priv);
	queue->stalled = false;
	queue->rx->packet_bytes = 0;
	if (queue->priv->prog && queue->xsk) {
		ilkn_rx_free_pages(queue->rx);
		queue->rx->xsk = queue->xsk;
	}
	ilkn_queue_start_ring(owner->queue, ILKN_TX);
	ilkn_queue_start_ring(owner->queue, ILKN_RX);
	ilkn_net_queue_refill(queue);
	ilkn_net_queue_unpause(queue);
}

static void ilkn_net_queue_disable(struct ilkn_owner *owner, enum ilkn_dir dir)
{
	struct ilkn_net_queue *queue = ilkn_owner_queue(owner);

	if (!queue->paused)
		ilkn_net_queue_pause(queue);
	ilkn_ring_disable(dir == ILKN_TX ? &queue->tx->ring : &queue->rx->ring);
}

void ilkn_net_queue_stop(struct ilkn_owner *owner)
{
	struct ilkn_net_queue *queue = ilkn_owner_queue(owner);

	if (!queue->tx->ring.running)
		return;

	ilkn_owner_disable(owner);
	ilkn_queue_stop_ring(owner->queue, ILKN_TX);
	ilkn_queue_stop_ring(owner->queue, ILKN_RX);
	ilkn_tx_purge(queue);
	ilkn_count_unread(&owner->stats, &queue->rx->ring);
	if (queue->rx->xsk)
		ilkn_xsk_free_buffers(queue->rx);
}

static void ilkn_net_queue_event(struct ilkn_owner *owner)
{
	napi_schedule(&ilkn_owner_queue(owner)->napi);
}

/* A poll that is merely late needs no event. */
static bool ilkn_net_queue_expects_event(struct ilkn_owner *owner)
{
	return !test_bit(NAPI_STATE_SCHED, &ilkn_owner_queue(owner)->napi.state);
}

static void ilkn_net_queue_tick(struct ilkn_owner *owner)
{
	struct ilkn_net_queue *queue = ilkn_owner_queue(owner);
	struct ilkn_netdev *priv = queue->priv;
	u64 bursts;

	if (READ_ONCE(queue->rx_starved))
		ilkn_kick_napi(queue);
	/* ndo_get_stats64 cannot sleep, so it cannot ask for this itself */
	bursts = ilkn_stats_port_counter(priv->port, ILKN_LINK_RX_BURSTS);
	if (bursts != priv->sampled_bursts) {
		ilkn_queue_sample(priv->chan->queue, ILKN_RX);
		ilkn_channel_sample_drops(priv->chan);
		priv->sampled_bursts = bursts;
	}
}

/*
 * Whatever holds it, an skb must be freed in finite time. The qdisc's backlog
 * follows the ring's: ilkn_tx_xmit() drops until XON.
 */
static void ilkn_net_queue_tx_stalled(struct ilkn_owner *owner)
{
	struct ilkn_net_queue *queue = ilkn_owner_queue(owner);

	ilkn_queue_stop_ring(owner->queue, ILKN_TX);
	ilkn_tx_purge(queue);
	ilkn_queue_start_ring(owner->queue, ILKN_TX);
	queue->stalled = true;
	queue->tx_stalls++;
	ilkn_net_queue_unpause(queue);
}

static void ilkn_net_queue_link_changed(struct ilkn_owner *owner, bool up)
{
	if (up)
		netif_carrier_on(ilkn_owner_queue(owner)->priv->dev);
	else
		netif_carrier_off(ilkn_owner_queue(owner)->priv->dev);
}

static int ilkn_net_queue_check_setup(struct ilkn_owner *owner, const struct ilkn_setup *setup,
				      struct netlink_ext_ack *extack)
{
	struct ilkn_netdev *priv = ilkn_owner_queue(owner)->priv;

	return ilkn_mtu_check(priv, priv->dev->mtu, priv->fcs,
			      setup->channel[priv->chan->id].max_packet, extack);
}

static int ilkn_net_queue_discard(struct ilkn_owner *owner, struct netlink_ext_ack *extack)
{
	NL_SET_ERR_MSG_FMT(extack, "channel %u belongs to a netdev: take that down instead",
			   owner->chan->id);
	return -EBUSY;
}

/* It needs no remove: ilkn_net_remove_port() closes it before the card goes. */
static const struct ilkn_owner_ops ilkn_net_queue_owner_ops = {
	.start		= ilkn_net_queue_start,
	.disable	= ilkn_net_queue_disable,
	.stop		= ilkn_net_queue_stop,
	.event		= ilkn_net_queue_event,
	.expects_event	= ilkn_net_queue_expects_event,
	.tick		= ilkn_net_queue_tick,
	.tx_stalled	= ilkn_net_queue_tx_stalled,
	.link_changed	= ilkn_net_queue_link_changed,
	.check_setup	= ilkn_net_queue_check_setup,
	.discard	= ilkn_net_queue_discard,
};

void ilkn_net_queue_init(struct ilkn_netdev *priv, u32 index)
{
	bool adaptive = priv->port->hw.caps.features & ILKN_FEATURE_COALESCE;
	struct ilkn_net_queue *queue = &priv->queues[index];

	queue->priv = priv;
	queue->index = index;
	queue->txq = netdev_get_tx_queue(priv->dev, index);
	queue->xps_cpu = -1;
	ilkn_owner_init(&queue->owner, &ilkn_net_queue_owner_ops, priv->chan, ILKN_BOTH_DIRS);
	queue->owner.state = ILKN_CHANNEL_STATE_NETDEV;
	queue->owner.busy_reason = "its netdev is up";
	queue->owner.payload = priv->payload;
	spin_lock_init(&queue->poll_lock);
	queue->paused = true;
	queue->coalesce[ILKN_TX].adaptive = adaptive;
	queue->coalesce[ILKN_RX].adaptive = adaptive;
	/* Whenever it has no running ring, including while the card is being reset */
	netif_tx_stop_queue(queue->txq);
	/* The config keeps the NAPI ID, which busy-polling sockets remember, over down and up */
	netif_napi_add_config(priv->dev, &queue->napi, ilkn_net_queue_poll, index);
}
