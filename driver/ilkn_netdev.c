// SPDX-License-Identifier: GPL-2.0
/* A netdev's operations. It owns its channel, and has rings, while it is up. */

#include <linux/if_arp.h>
#include <linux/rtnetlink.h>
#include <net/ip_tunnels.h>

#include "ilkn_netdev.h"

#define ILKN_DEFAULT_RING	256

static int ilkn_netdev_poll(struct napi_struct *napi, int budget)
{
	struct ilkn_netdev *priv = container_of(napi, struct ilkn_netdev, napi);
	struct ilkn_channel *chan = priv->chan;
	bool more = false;
	u32 arm, reg;
	int done;

	priv->moderation.packets += ilkn_tx_complete(priv, budget);
	/* Netpoll may not touch RX */
	if (!budget)
		return 0;

	if (priv->xsk)
		more = ilkn_xsk_send(priv, budget);
	done = chan->ring[ILKN_RX]->headroom ? ilkn_xdp_receive(priv, budget) :
					       ilkn_rx_receive(priv, budget);
	priv->moderation.packets += done;
	if (ilkn_rx_refill(priv) || more || done == budget)
		return budget;

	ilkn_moderation_update(priv);
	/* Once NAPI completes, the rings may go. Arming too late only costs an event. */
	arm = ilkn_ring_arm_bits(chan->ring[ILKN_TX]) | ilkn_ring_arm_bits(chan->ring[ILKN_RX]);
	reg = ilkn_queue_base(chan) + ILKN_QUEUE_REG_ARM;
	if (napi_complete_done(napi, done) && !READ_ONCE(priv->port->fault))
		ilkn_write(priv->port, reg, arm);
	return done;
}

void ilkn_netdev_kick_napi(struct ilkn_netdev *priv)
{
	local_bh_disable();
	napi_schedule(&priv->napi);
	local_bh_enable();
}

static void ilkn_netdev_open_to_xdp(struct ilkn_netdev *priv, bool open)
{
	struct netdev_queue *txq = netdev_get_tx_queue(priv->dev, 0);

	__netif_tx_lock_bh(txq);
	priv->tx_open = open;
	__netif_tx_unlock_bh(txq);
}

/* NAPI goes first, or it could wake the queue again. */
static void ilkn_netdev_pause(struct ilkn_netdev *priv)
{
	napi_disable(&priv->napi);
	netif_tx_disable(priv->dev);
	ilkn_netdev_open_to_xdp(priv, false);
}

static void ilkn_netdev_start_napi(struct ilkn_netdev *priv)
{
	ilkn_moderation_reset(priv);
	napi_enable(&priv->napi);
	/* Its first poll arms the rings */
	ilkn_netdev_kick_napi(priv);
}

static void ilkn_netdev_unpause(struct ilkn_netdev *priv)
{
	/* Before any frame can take the room that an skb needs */
	netif_wake_queue(priv->dev);
	ilkn_netdev_open_to_xdp(priv, true);
	ilkn_netdev_start_napi(priv);
}

void ilkn_netdev_set_coalesce(struct ilkn_netdev *priv, const struct ilkn_coalesce *coalesce)
{
	struct ilkn_port *port = priv->port;
	enum ilkn_dir dir;
	bool running;

	mutex_lock(&port->lock);
	running = port->running && priv->chan->users & ILKN_NETDEV;
	if (running)
		napi_disable(&priv->napi);
	for (dir = 0; dir < ILKN_DIRS; dir++) {
		priv->coalesce[dir].usecs = coalesce[dir].usecs;
		priv->coalesce[dir].count = coalesce[dir].count;
		WRITE_ONCE(priv->coalesce[dir].adaptive, coalesce[dir].adaptive);
	}
	if (running)
		ilkn_netdev_start_napi(priv);
	mutex_unlock(&port->lock);
}

void ilkn_netdev_start(struct ilkn_netdev *priv)
{
	struct ilkn_channel *chan = priv->chan;

	priv->stalled = false;
	ilkn_ring_start(chan->ring[ILKN_TX]);
	ilkn_rx_start(priv);
	ilkn_netdev_unpause(priv);
}

void ilkn_netdev_stop(struct ilkn_netdev *priv)
{
	struct ilkn_channel *chan = priv->chan;

	if (!chan->ring[ILKN_TX]->running)
		return;

	ilkn_netdev_pause(priv);
	ilkn_ring_stop(chan->ring[ILKN_TX]);
	ilkn_ring_stop(chan->ring[ILKN_RX]);
	ilkn_tx_purge(priv);
	ilkn_ring_drop_unread(chan->ring[ILKN_RX]);
	if (chan->ring[ILKN_RX]->xsk)
		ilkn_xsk_empty_ring(chan->ring[ILKN_RX]);
}

/* Sets the program and the socket's pool. The rings stay, so this cannot fail. */
void ilkn_netdev_restart(struct ilkn_netdev *priv, struct bpf_prog *prog, struct xsk_buff_pool *xsk)
{
	struct ilkn_port *port = priv->port;
	bool has_rings;

	mutex_lock(&port->lock);
	has_rings = priv->chan->users & ILKN_NETDEV;
	if (has_rings)
		ilkn_netdev_stop(priv);
	WRITE_ONCE(priv->prog, prog);
	WRITE_ONCE(priv->xsk, xsk);
	if (has_rings && port->running)
		ilkn_netdev_start(priv);
	mutex_unlock(&port->lock);
}

/* The qdisc's backlog follows the ring's: ilkn_tx_xmit() drops until XON. */
void ilkn_netdev_drop_stalled(struct ilkn_netdev *priv)
{
	struct ilkn_ring *ring = priv->chan->ring[ILKN_TX];

	ilkn_netdev_pause(priv);
	ilkn_ring_stop(ring);
	ilkn_tx_purge(priv);
	ilkn_ring_start(ring);
	priv->stalled = true;
	atomic64_inc(&priv->stalls);
	ilkn_netdev_unpause(priv);
}

static int ilkn_netdev_alloc_rings(struct ilkn_netdev *priv, const u32 *size, bool xdp,
				   struct ilkn_ring **ring)
{
	struct ilkn_channel *chan = priv->chan;

	ring[ILKN_TX] = ilkn_ring_alloc(chan, ILKN_TX, size[ILKN_TX], &chan->netdev_tally);
	if (!ring[ILKN_TX])
		return -ENOMEM;
	ring[ILKN_RX] = ilkn_rx_ring_alloc(priv, size[ILKN_RX], xdp);
	if (!ring[ILKN_RX]) {
		ilkn_ring_free(ring[ILKN_TX]);
		return -ENOMEM;
	}
	return 0;
}

/* Replaces the channel's rings; either pair may be NULL. @prog must suit the new. */
static void ilkn_netdev_swap_rings(struct ilkn_netdev *priv, struct ilkn_ring *tx,
				   struct ilkn_ring *rx, struct bpf_prog *prog)
{
	struct ilkn_channel *chan = priv->chan;

	if (chan->ring[ILKN_TX]) {
		ilkn_netdev_stop(priv);
		ilkn_ring_free(chan->ring[ILKN_TX]);
		ilkn_rx_ring_free(chan->ring[ILKN_RX]);
	}
	chan->ring[ILKN_TX] = tx;
	chan->ring[ILKN_RX] = rx;
	WRITE_ONCE(priv->prog, prog);
	if (tx && priv->port->running)
		ilkn_netdev_start(priv);
}

/* The new rings exist before the old ones stop, so a failure changes nothing. */
int ilkn_netdev_rebuild(struct net_device *dev, const u32 *size, struct bpf_prog *prog)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_ring *ring[ILKN_DIRS];
	int err;

	if (netif_running(dev)) {
		err = ilkn_netdev_alloc_rings(priv, size, prog, ring);
		if (err)
			return err;
		mutex_lock(&priv->port->lock);
		ilkn_netdev_swap_rings(priv, ring[ILKN_TX], ring[ILKN_RX], prog);
		mutex_unlock(&priv->port->lock);
	} else {
		priv->prog = prog;
	}
	memmove(priv->ring_size, size, sizeof(priv->ring_size));
	return 0;
}

static u32 ilkn_netdev_overhead(const struct net_device *dev, bool fcs)
{
	return dev->hard_header_len + (fcs ? ETH_FCS_LEN : 0);
}

static int ilkn_netdev_check_size(const struct net_device *dev, u32 mtu, bool fcs, u32 max_packet,
				  struct netlink_ext_ack *extack)
{
	const struct ilkn_netdev *priv = netdev_priv(dev);
	u32 needed = mtu + ilkn_netdev_overhead(dev, fcs);

	if (needed <= max_packet)
		return 0;

	NL_SET_ERR_MSG_FMT(extack, "MTU %u needs %u bytes, but max-packet of channel %u is %u",
			   mtu, needed, priv->chan->id, max_packet);
	return -EINVAL;
}

int ilkn_netdev_check_mtu(const struct net_device *dev, u32 mtu, u32 max_packet,
			  struct netlink_ext_ack *extack)
{
	const struct ilkn_netdev *priv = netdev_priv(dev);

	return ilkn_netdev_check_size(dev, mtu, priv->fcs, max_packet, extack);
}

/* A channel's limit binds a netdev only while it is up. RTNL keeps it still. */
static u32 ilkn_netdev_max_packet(const struct net_device *dev)
{
	const struct ilkn_netdev *priv = netdev_priv(dev);

	return netif_running(dev) ? priv->chan->max_packet : ILKN_MAX_PACKET;
}

int ilkn_netdev_set_framing(struct net_device *dev, bool fcs, bool pad,
			    struct netlink_ext_ack *extack)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	int err;

	if ((fcs || pad) && priv->mode != ILKN_MODE_ETHER) {
		NL_SET_ERR_MSG(extack, "fcs and pad need mode ether");
		return -EINVAL;
	}
	if ((fcs || pad) && (priv->prog || priv->xsk)) {
		NL_SET_ERR_MSG(extack, "fcs and pad do not work with native XDP");
		return -EBUSY;
	}
	err = ilkn_netdev_check_size(dev, dev->mtu, fcs, ilkn_netdev_max_packet(dev), extack) ?:
	      ilkn_xdp_shed_buffers(dev);
	if (err)
		return err;

	dev->max_mtu = ILKN_MAX_PACKET - ilkn_netdev_overhead(dev, fcs);
	dev->needed_tailroom = fcs ? ETH_FCS_LEN : 0;
	/* Both write to the skb */
	if (fcs || pad)
		dev->priv_flags &= ~IFF_TX_SKB_SHARING;
	else
		dev->priv_flags |= IFF_TX_SKB_SHARING;
	WRITE_ONCE(priv->fcs, fcs);
	WRITE_ONCE(priv->pad, pad);
	ilkn_advertise_xdp(dev, priv->mode == ILKN_MODE_ETHER && !fcs && !pad);
	return 0;
}

static int ilkn_netdev_change_mtu(struct net_device *dev, int mtu)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct netlink_ext_ack why = {};
	int err;

	err = ilkn_netdev_check_mtu(dev, mtu, ilkn_netdev_max_packet(dev), &why);
	if (!err && priv->prog)
		err = ilkn_xdp_check_mtu(mtu, &why);
	if (err) {
		net_warn_ratelimited("%s: %s\n", dev->name, why._msg);
		return err;
	}
	err = ilkn_xdp_shed_buffers(dev);
	if (!err)
		WRITE_ONCE(dev->mtu, mtu);
	return err;
}

static int ilkn_netdev_open(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_channel *chan = priv->chan;
	struct ilkn_port *port = priv->port;
	struct ilkn_ring *ring[ILKN_DIRS];
	int err;

	mutex_lock(&port->lock);
	err = ilkn_channel_claim(chan, ILKN_NETDEV);
	if (err)
		goto unlock;
	err = ilkn_netdev_alloc_rings(priv, priv->ring_size, priv->prog, ring);
	if (err) {
		ilkn_channel_set_users(chan, 0);
		goto unlock;
	}

	/* If the card is being reset, it stays so until the rings start */
	netif_stop_queue(dev);
	netif_napi_set_irq(&priv->napi, pci_irq_vector(port->pdev, ilkn_channel_vector(chan)));
	netif_queue_set_napi(dev, 0, NETDEV_QUEUE_TYPE_RX, &priv->napi);
	netif_queue_set_napi(dev, 0, NETDEV_QUEUE_TYPE_TX, &priv->napi);
	rcu_assign_pointer(chan->napi, &priv->napi);
	ilkn_netdev_swap_rings(priv, ring[ILKN_TX], ring[ILKN_RX], priv->prog);
	if (ilkn_link_up(port))
		netif_carrier_on(dev);
unlock:
	mutex_unlock(&port->lock);
	return err;
}

static int ilkn_netdev_close(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	mutex_lock(&priv->port->lock);
	netif_carrier_off(dev);
	ilkn_netdev_swap_rings(priv, NULL, NULL, priv->prog);
	RCU_INIT_POINTER(priv->chan->napi, NULL);
	netif_queue_set_napi(dev, 0, NETDEV_QUEUE_TYPE_RX, NULL);
	netif_queue_set_napi(dev, 0, NETDEV_QUEUE_TYPE_TX, NULL);
	ilkn_channel_set_users(priv->chan, 0);
	mutex_unlock(&priv->port->lock);
	return 0;
}

static int ilkn_netdev_init(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_port *port = priv->port;

	if (!ilkn_netdev_is_port(priv))
		kref_get(&port->ref);
	ilkn_offload_init(dev, port->caps.features);
	priv->coalesce[ILKN_TX].adaptive = port->caps.features & ILKN_FEATURE_COALESCE;
	priv->coalesce[ILKN_RX].adaptive = priv->coalesce[ILKN_TX].adaptive;
	netif_napi_add(dev, &priv->napi, ilkn_netdev_poll);
	netif_carrier_off(dev);

	mutex_lock(&port->lock);
	priv->chan->netdev = dev;
	mutex_unlock(&port->lock);
	return 0;
}

static void ilkn_netdev_uninit(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_channel *chan = priv->chan;
	unsigned int i;

	netif_napi_del(&priv->napi);

	/* The channel keeps the totals, and its next netdev starts from zero */
	mutex_lock(&priv->port->lock);
	for (i = 0; i < ILKN_CHANNEL_COUNTERS; i++)
		atomic64_add(atomic64_xchg(&chan->netdev_tally.count[i], 0),
			     &chan->file_tally.count[i]);
	chan->netdev = NULL;
	mutex_unlock(&priv->port->lock);
}

static void ilkn_netdev_get_stats64(struct net_device *dev, struct rtnl_link_stats64 *stats)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_tally *tally;

	tally = &priv->chan->netdev_tally;
	stats->tx_packets = ilkn_counted(tally, tx_packets);
	stats->tx_bytes = ilkn_counted(tally, tx_bytes);
	stats->tx_dropped = ilkn_counted(tally, tx_dropped);
	stats->rx_packets = ilkn_counted(tally, rx_packets);
	stats->rx_bytes = ilkn_counted(tally, rx_bytes);
	stats->rx_dropped = ilkn_counted(tally, rx_dropped);
	stats->rx_missed_errors = ilkn_counted(tally, rx_overflows);
	stats->rx_crc_errors = ilkn_counted(tally, rx_crc_errors) +
			       ilkn_counted(tally, rx_fcs_errors);
	stats->rx_frame_errors = ilkn_counted(tally, rx_frame_errors);
	stats->rx_length_errors = ilkn_counted(tally, rx_length_errors);
	stats->rx_errors = stats->rx_crc_errors + stats->rx_frame_errors +
			   stats->rx_length_errors + ilkn_counted(tally, rx_aborts);
}

#ifdef ILKN_HAS_QUEUE_STATS
static void ilkn_netdev_rx_queue_stats(struct net_device *dev, int queue,
				       struct netdev_queue_stats_rx *stats)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_tally *tally;

	tally = &priv->chan->netdev_tally;
	stats->packets = ilkn_counted(tally, rx_packets);
	stats->bytes = ilkn_counted(tally, rx_bytes);
	stats->alloc_fail = atomic64_read(&priv->alloc_failures);
	stats->hw_drop_overruns = ilkn_counted(tally, rx_overflows);
	stats->hw_drops = stats->hw_drop_overruns;
}

static void ilkn_netdev_tx_queue_stats(struct net_device *dev, int queue,
				       struct netdev_queue_stats_tx *stats)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_tally *tally;

	tally = &priv->chan->netdev_tally;
	stats->packets = ilkn_counted(tally, tx_packets);
	stats->bytes = ilkn_counted(tally, tx_bytes);
}

/* The one queue's counters outlive its rings, so nothing is left for the base. */
static void ilkn_netdev_base_stats(struct net_device *dev, struct netdev_queue_stats_rx *rx,
				   struct netdev_queue_stats_tx *tx)
{
	rx->packets = 0;
	rx->bytes = 0;
	rx->alloc_fail = 0;
	rx->hw_drops = 0;
	rx->hw_drop_overruns = 0;
	tx->packets = 0;
	tx->bytes = 0;
}

static const struct netdev_stat_ops ilkn_netdev_stat_ops = {
	.get_queue_stats_rx	= ilkn_netdev_rx_queue_stats,
	.get_queue_stats_tx	= ilkn_netdev_tx_queue_stats,
	.get_base_stats		= ilkn_netdev_base_stats,
};
#endif

/* The core would keep a refused wish, and grant it at some unrelated change. */
static void ilkn_netdev_forget_loopback_wish(struct net_device *dev)
{
	dev->wanted_features &= ~NETIF_F_LOOPBACK;
	dev->wanted_features |= dev->features & NETIF_F_LOOPBACK;
}

/* Only the port's netdev has the loopback feature, which acts on the whole link. */
static int ilkn_netdev_set_features(struct net_device *dev, netdev_features_t features)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_port *port = priv->port;
	struct ilkn_setup *setup;
	int err = -ENOMEM;

	if (!((features ^ dev->features) & NETIF_F_LOOPBACK))
		return 0;

	mutex_lock(&port->lock);
	setup = ilkn_setup_copy(port);
	if (setup) {
		setup->value[ILKN_SET_LOOPBACK] = features & NETIF_F_LOOPBACK ?
						  ILKN_HW_LOOPBACK_NEAR : ILKN_HW_LOOPBACK_OFF;
		err = ilkn_setup_replace(port, setup, NULL);
	}
	mutex_unlock(&port->lock);
	if (err)
		ilkn_netdev_forget_loopback_wish(dev);
	return err;
}

static netdev_features_t ilkn_netdev_fix_features(struct net_device *dev,
						  netdev_features_t features)
{
	if ((features ^ dev->features) & NETIF_F_LOOPBACK && !capable(CAP_NET_ADMIN)) {
		features ^= NETIF_F_LOOPBACK;
		ilkn_netdev_forget_loopback_wish(dev);
	}
	return features;
}

/* After the link's loopback setting changed by another way */
void ilkn_netdev_show_loopback(struct ilkn_port *port, bool on)
{
	struct net_device *dev = port->netdev;

	ASSERT_RTNL();
	if (!dev || dev->reg_state != NETREG_REGISTERED ||
	    on == !!(dev->features & NETIF_F_LOOPBACK))
		return;

	dev->features ^= NETIF_F_LOOPBACK;
	ilkn_netdev_forget_loopback_wish(dev);
	netdev_features_change(dev);
}

static int ilkn_netdev_get_iflink(const struct net_device *dev)
{
	const struct ilkn_netdev *priv = netdev_priv(dev);

	return READ_ONCE(priv->port->netdev->ifindex);
}

static int ilkn_netdev_set_address(struct net_device *dev, void *address)
{
	return dev->addr_len ? eth_mac_addr(dev, address) : -EOPNOTSUPP;
}

const struct net_device_ops ilkn_netdev_ops = {
	.ndo_init		= ilkn_netdev_init,
	.ndo_uninit		= ilkn_netdev_uninit,
	.ndo_open		= ilkn_netdev_open,
	.ndo_stop		= ilkn_netdev_close,
	.ndo_start_xmit		= ilkn_tx_xmit,
	.ndo_features_check	= ilkn_offload_check,
	.ndo_change_mtu		= ilkn_netdev_change_mtu,
	.ndo_set_mac_address	= ilkn_netdev_set_address,
	.ndo_get_stats64	= ilkn_netdev_get_stats64,
	.ndo_fix_features	= ilkn_netdev_fix_features,
	.ndo_set_features	= ilkn_netdev_set_features,
	.ndo_get_iflink		= ilkn_netdev_get_iflink,
	.ndo_bpf		= ilkn_xdp_command,
	.ndo_xdp_xmit		= ilkn_xdp_xmit,
	.ndo_xsk_wakeup		= ilkn_xsk_wakeup,
};

void ilkn_netdev_setup(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	ether_setup(dev);
	dev->netdev_ops = &ilkn_netdev_ops;
	dev->ethtool_ops = &ilkn_ethtool_ops;
#ifdef ILKN_HAS_QUEUE_STATS
	dev->stat_ops = &ilkn_netdev_stat_ops;
#endif
	/* The card filters nothing, so any address works at once */
	dev->priv_flags |= IFF_UNICAST_FLT | IFF_LIVE_ADDR_CHANGE;
	dev->hw_features = NETIF_F_SG;
	dev->features = dev->hw_features | NETIF_F_HIGHDMA;
	dev->vlan_features = dev->features;
	/* ilkn_netdev_set_framing() takes the header off */
	dev->max_mtu = ILKN_MAX_PACKET;

	priv->dev = dev;
	priv->ring_size[ILKN_TX] = ILKN_DEFAULT_RING;
	priv->ring_size[ILKN_RX] = ILKN_DEFAULT_RING;
}

/* Before registration */
void ilkn_netdev_set_mode(struct net_device *dev, enum ilkn_mode mode)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	priv->mode = mode;
	if (mode == ILKN_MODE_ETHER) {
		if (is_zero_ether_addr(dev->dev_addr))
			eth_hw_addr_random(dev);
		return;
	}

	/* IPv6 configures no address on ARPHRD_VOID, so a raw channel stays silent */
	dev->type = mode == ILKN_MODE_RAWIP ? ARPHRD_NONE : ARPHRD_VOID;
	dev->flags = IFF_POINTOPOINT | IFF_NOARP | (mode == ILKN_MODE_RAWIP ? IFF_MULTICAST : 0);
	dev->header_ops = mode == ILKN_MODE_RAWIP ? &ip_tunnel_header_ops : NULL;
	dev->hard_header_len = 0;
	dev->min_header_len = 0;
	dev->addr_len = 0;
}
