// SPDX-License-Identifier: GPL-2.0
/*
 * A netdev's queues as a whole. The first is on the channel's primary queue, which
 * has the FIFO, so they all start and stop together. The NAPI calls here take the
 * netdev's lock, so they stay outside the port's.
 */

#include "core/memory.h"
#include "hw/event.h"

#include "queue.h"
#include "queues.h"
#include "rss.h"
#include "rx.h"
#include "tx.h"

struct ilkn_ring_pair {
	struct ilkn_tx_ring *tx;
	struct ilkn_rx_ring *rx;
};

static u32 ilkn_queues_with_rings(const struct ilkn_netdev *priv)
{
	return priv->queues[0].tx ? priv->num_queues : 0;
}

/* Leaves the first @count queues with one of the card's, as far as it has any free. */
static u32 ilkn_queues_reserve(struct ilkn_netdev *priv, u32 count)
{
	u32 i, usable = 1;

	mutex_lock(&priv->port->lock);
	for (i = 1; i < priv->max_queues; i++) {
		struct ilkn_net_queue *queue = &priv->queues[i];

		if (i < count && !queue->secondary) {
			queue->secondary = ilkn_queue_reserve_secondary(priv->port);
		} else if (i >= count && queue->secondary) {
			queue->secondary->reserved = false;
			queue->secondary = NULL;
		}
		usable += !!queue->secondary;
	}
	mutex_unlock(&priv->port->lock);
	return usable;
}

int ilkn_queues_init(struct ilkn_netdev *priv)
{
	struct ilkn_hw *hw = &priv->port->hw;
	struct net_device *dev = priv->dev;
	u32 i, count = 1;

	if (ilkn_rss_is_usable(priv))
		count = min3(min(dev->num_tx_queues, dev->num_rx_queues), hw->num_vectors,
			     1 + hw->caps.secondaries);
	priv->queues = kvzalloc_node(array_size(count, sizeof(*priv->queues)), GFP_KERNEL,
				     dev_to_node(ilkn_hw_dev(hw)));
	if (!priv->queues)
		return -ENOMEM;

	priv->max_queues = count;
	for (i = 0; i < count; i++)
		ilkn_net_queue_init(priv, i);
	priv->num_queues = ilkn_queues_reserve(priv, count);
	/* It is not registered yet, so this cannot fail */
	return netif_set_real_num_queues(dev, priv->num_queues, priv->num_queues);
}

void ilkn_queues_uninit(struct ilkn_netdev *priv)
{
	u32 i;

	ilkn_queues_reserve(priv, 1);
	for (i = 1; i < priv->max_queues; i++)
		__netif_napi_del(&priv->queues[i].napi);
	/* This waits for an RCU grace period, as they all and their released owners need */
	netif_napi_del(&priv->queues[0].napi);
}

/* All are disabled first, so that they stop side by side. */
static void ilkn_queues_disable(struct ilkn_netdev *priv)
{
	u32 i;

	for (i = 0; i < ilkn_queues_with_rings(priv); i++)
		ilkn_owner_disable(&priv->queues[i].owner);
}

static void ilkn_queues_stop(struct ilkn_netdev *priv)
{
	u32 i;

	ilkn_queues_disable(priv);
	for (i = 0; i < ilkn_queues_with_rings(priv); i++)
		ilkn_net_queue_stop(&priv->queues[i].owner);
}

static void ilkn_queues_start(struct ilkn_netdev *priv)
{
	u32 i;

	for (i = 0; priv->port->running && i < ilkn_queues_with_rings(priv); i++)
		ilkn_net_queue_start(&priv->queues[i].owner);
}

/* Sets the netdev's program and the queue's pool. The rings stay, so this cannot fail. */
void ilkn_netdev_set_xdp(struct ilkn_net_queue *queue, struct bpf_prog *prog,
			 struct xsk_buff_pool *xsk)
{
	struct ilkn_netdev *priv = queue->priv;

	mutex_lock(&priv->port->lock);
	ilkn_queues_stop(priv);
	WRITE_ONCE(priv->prog, prog);
	WRITE_ONCE(queue->xsk, xsk);
	ilkn_rss_follow_sockets(priv);
	ilkn_queues_start(priv);
	mutex_unlock(&priv->port->lock);
}

static void ilkn_rings_free(struct ilkn_netdev *priv, struct ilkn_ring_pair *rings)
{
	u32 i;

	for (i = 0; i < priv->max_queues; i++) {
		if (rings[i].tx)
			ilkn_tx_ring_free(rings[i].tx);
		if (rings[i].rx)
			ilkn_rx_ring_free(rings[i].rx);
	}
	kfree(rings);
}

/* Returns a pair for each possible queue, of which the first @count have rings. */
static struct ilkn_ring_pair *ilkn_rings_alloc(struct ilkn_netdev *priv, u32 count,
					       const u32 *size, bool xdp)
{
	struct ilkn_ring_pair *rings = kcalloc(priv->max_queues, sizeof(*rings), ILKN_GFP);
	u32 i;

	for (i = 0; rings && i < count; i++) {
		rings[i].tx = ilkn_tx_ring_alloc(&priv->queues[i], size[ILKN_TX]);
		if (rings[i].tx)
			rings[i].rx = ilkn_rx_ring_alloc(&priv->queues[i], size[ILKN_RX], xdp);
		if (!rings[i].rx) {
			ilkn_rings_free(priv, rings);
			return NULL;
		}
	}
	return rings;
}

static void ilkn_queues_enable_napi(struct ilkn_netdev *priv, u32 first, u32 end)
{
	for (; first < end; first++)
		napi_enable(&priv->queues[first].napi);
}

static void ilkn_queues_disable_napi(struct ilkn_netdev *priv, u32 first, u32 end)
{
	for (; first < end; first++) {
		netif_queue_set_napi(priv->dev, first, NETDEV_QUEUE_TYPE_RX, NULL);
		netif_queue_set_napi(priv->dev, first, NETDEV_QUEUE_TYPE_TX, NULL);
		napi_disable(&priv->queues[first].napi);
	}
}

/* Tells the stack where each queue interrupts. XPS is left alone unless that has changed. */
static void ilkn_queues_announce(struct ilkn_netdev *priv)
{
	struct ilkn_hw *hw = &priv->port->hw;
	u32 i;

	for (i = 0; i < priv->num_queues; i++) {
		struct ilkn_net_queue *queue = &priv->queues[i];
		u32 vector = queue->owner.queue->hw.vector;
		int cpu = priv->num_queues > 1 ? ilkn_events_cpu(hw, vector) : -1;

		netif_napi_set_irq(&queue->napi, pci_irq_vector(hw->pdev, vector));
		netif_queue_set_napi(priv->dev, i, NETDEV_QUEUE_TYPE_RX, &queue->napi);
		netif_queue_set_napi(priv->dev, i, NETDEV_QUEUE_TYPE_TX, &queue->napi);
		if (cpu >= 0 && cpu != queue->xps_cpu)
			netif_set_xps_queue(priv->dev, cpumask_of(cpu), i);
		queue->xps_cpu = cpu;
	}
}

static void ilkn_queues_set_count(struct ilkn_netdev *priv, u32 count)
{
	u32 i;

	if (count == priv->num_queues)
		return;

	/* The stack forgets their XPS maps */
	for (i = count; i < priv->num_queues; i++)
		priv->queues[i].xps_cpu = -1;
	priv->num_queues = count;
	ilkn_rss_follow_count(priv);
}

static void ilkn_queues_release_secondaries(struct ilkn_netdev *priv)
{
	u32 i;

	for (i = ilkn_queues_with_rings(priv); i > 1; i--)
		ilkn_channel_release(&priv->queues[i - 1].owner);
}

/* With the channel claimed: exchanges the queues' rings for @rings, which @prog must suit. */
static void ilkn_queues_swap_rings(struct ilkn_netdev *priv, u32 count,
				   struct ilkn_ring_pair *rings, struct bpf_prog *prog)
{
	u32 i;

	ilkn_queues_stop(priv);
	ilkn_queues_release_secondaries(priv);
	ilkn_queues_set_count(priv, count);
	WRITE_ONCE(priv->prog, prog);
	for (i = 0; i < priv->max_queues; i++) {
		struct ilkn_net_queue *queue = &priv->queues[i];

		swap(queue->tx, rings[i].tx);
		swap(queue->rx, rings[i].rx);
		if (!queue->tx)
			continue;
		if (i)
			ilkn_channel_claim_secondary(&queue->owner, queue->secondary);
		ilkn_queue_set_ring(queue->owner.queue, &queue->tx->ring);
		ilkn_queue_set_ring(queue->owner.queue, &queue->rx->ring);
	}
	ilkn_queues_start(priv);
}

/* The new rings exist before the old ones stop, so a failure changes nothing. */
static int ilkn_queues_rebuild(struct ilkn_netdev *priv, u32 count, const u32 *size,
			       struct bpf_prog *prog)
{
	u32 before = priv->num_queues;
	struct ilkn_ring_pair *rings;
	int err = -ENOMEM;

	ilkn_queues_enable_napi(priv, before, count);
	rings = ilkn_rings_alloc(priv, count, size, prog);
	if (rings)
		err = netif_set_real_num_queues(priv->dev, max(before, count), max(before, count));
	if (err) {
		ilkn_queues_disable_napi(priv, before, count);
	} else {
		mutex_lock(&priv->port->lock);
		ilkn_queues_swap_rings(priv, count, rings, prog);
		mutex_unlock(&priv->port->lock);
		ilkn_queues_disable_napi(priv, count, before);
		/* Only now can no packet come from a queue that goes. A fall cannot fail. */
		netif_set_real_num_queues(priv->dev, count, count);
		ilkn_queues_announce(priv);
	}
	if (rings)
		ilkn_rings_free(priv, rings);
	return err;
}

static int ilkn_queues_change_while_down(struct ilkn_netdev *priv, u32 count,
					 struct bpf_prog *prog)
{
	int err = netif_set_real_num_queues(priv->dev, count, count);

	if (!err) {
		ilkn_queues_set_count(priv, count);
		priv->prog = prog;
	}
	return err;
}

int ilkn_netdev_replace_rings(struct net_device *dev, u32 count, const u32 *size,
			      struct bpf_prog *prog)
{
	u32 usable = ilkn_queues_reserve(netdev_priv(dev), max(count, dev->real_num_tx_queues));
	struct ilkn_netdev *priv = netdev_priv(dev);
	int err;

	if (usable < count) {
		netdev_warn(dev, "only %u queues are to be had: other netdevs have the rest\n",
			    usable);
		err = -ENOSPC;
	} else if (netif_running(dev)) {
		err = ilkn_queues_rebuild(priv, count, size, prog);
	} else {
		err = ilkn_queues_change_while_down(priv, count, prog);
	}
	if (!err)
		memmove(priv->ring_size, size, sizeof(priv->ring_size));
	ilkn_queues_reserve(priv, priv->num_queues);
	return err;
}

static int ilkn_netdev_claim(struct ilkn_netdev *priv, struct ilkn_ring_pair *rings)
{
	struct ilkn_owner *owner = &priv->queues[0].owner;
	struct ilkn_port *port = priv->port;
	int err;

	mutex_lock(&port->lock);
	err = ilkn_channel_claim(owner);
	if (!err) {
		ilkn_queues_swap_rings(priv, priv->num_queues, rings, priv->prog);
		owner->ops->link_changed(owner, ilkn_link_up(port));
	}
	mutex_unlock(&port->lock);
	return err;
}

int ilkn_netdev_open(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_ring_pair *rings;
	int err = -ENOMEM;

	ilkn_queues_enable_napi(priv, 0, priv->num_queues);
	rings = ilkn_rings_alloc(priv, priv->num_queues, priv->ring_size, priv->prog);
	if (rings) {
		err = ilkn_netdev_claim(priv, rings);
		ilkn_rings_free(priv, rings);
	}
	if (err)
		ilkn_queues_disable_napi(priv, 0, priv->num_queues);
	else
		ilkn_queues_announce(priv);
	return err;
}

/* Netdevs that close together all get this call first, so their rings stop side by side. */
void ilkn_netdev_prepare_close(struct ilkn_netdev *priv)
{
	mutex_lock(&priv->port->lock);
	ilkn_queues_disable(priv);
	mutex_unlock(&priv->port->lock);
}

int ilkn_netdev_close(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	u32 i;

	mutex_lock(&priv->port->lock);
	netif_carrier_off(dev);
	ilkn_queues_stop(priv);
	ilkn_queues_release_secondaries(priv);
	ilkn_channel_release(&priv->queues[0].owner);
	mutex_unlock(&priv->port->lock);

	ilkn_queues_disable_napi(priv, 0, priv->num_queues);
	for (i = 0; i < priv->num_queues; i++) {
		struct ilkn_net_queue *queue = &priv->queues[i];

		ilkn_tx_ring_free(queue->tx);
		ilkn_rx_ring_free(queue->rx);
		queue->tx = NULL;
		queue->rx = NULL;
	}
	return 0;
}
