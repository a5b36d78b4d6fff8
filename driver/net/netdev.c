// SPDX-License-Identifier: GPL-2.0
/* A netdev's lifetime and its table of operations. */

#include <linux/crc32.h>
#include <linux/if_arp.h>
#include <net/ip_tunnels.h>

#include "config.h"
#include "ethtool.h"
#include "features.h"
#include "offload.h"
#include "queues.h"
#include "rss.h"
#include "stats.h"
#include "timestamp.h"
#include "tx.h"
#include "xdp.h"
#include "xsk.h"

#define ILKN_DEFAULT_RING	256

static void ilkn_netdev_set_on_channel(struct ilkn_netdev *priv, struct net_device *dev)
{
	mutex_lock(&priv->port->lock);
	priv->chan->netdev = dev;
	mutex_unlock(&priv->port->lock);
}

static int ilkn_netdev_init(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_port *port = priv->port;
	int err;

	err = ilkn_queues_init(priv);
	if (err)
		return err;

	kref_get(&port->ref);
	if (!ilkn_netdev_is_port(priv))
		dev_hold(priv->parent);
	ilkn_offload_init(dev, port->hw.caps.features);
	ilkn_rss_init(priv);
	netif_carrier_off(dev);
	ilkn_netdev_set_on_channel(priv, dev);
	return 0;
}

static void ilkn_netdev_uninit(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	ilkn_queues_uninit(priv);
	ilkn_netdev_set_on_channel(priv, NULL);
}

/* Runs if and only if ilkn_netdev_init() did */
static void ilkn_netdev_destruct(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	if (!ilkn_netdev_is_port(priv))
		dev_put(priv->parent);
	kvfree(priv->queues);
	ilkn_port_put(priv->port);
}

static int ilkn_netdev_get_iflink(const struct net_device *dev)
{
	const struct ilkn_netdev *priv = netdev_priv(dev);

	return READ_ONCE(priv->parent->ifindex);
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
	.ndo_select_queue	= ilkn_tx_select_queue,
	.ndo_features_check	= ilkn_offload_check,
	.ndo_change_mtu		= ilkn_config_mtu,
	.ndo_set_mac_address	= ilkn_netdev_set_address,
	.ndo_get_stats64	= ilkn_netdev_get_stats64,
	.ndo_fix_features	= ilkn_features_fix,
	.ndo_set_features	= ilkn_features_set,
	.ndo_get_iflink		= ilkn_netdev_get_iflink,
	.ndo_bpf		= ilkn_config_xdp,
	.ndo_xdp_xmit		= ilkn_xdp_xmit,
	.ndo_xsk_wakeup		= ilkn_xsk_wakeup,
#ifdef ILKN_HAS_HWTSTAMP_NDO
	.ndo_hwtstamp_get	= ilkn_timestamp_get,
	.ndo_hwtstamp_set	= ilkn_timestamp_set,
#else
	.ndo_eth_ioctl		= ilkn_timestamp_ioctl,
#endif
};

void ilkn_netdev_setup(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	ether_setup(dev);
	dev->netdev_ops = &ilkn_netdev_ops;
	dev->ethtool_ops = &ilkn_ethtool_ops;
	dev->needs_free_netdev = true;
	dev->priv_destructor = ilkn_netdev_destruct;
	ilkn_netdev_init_stats(dev);
	/* The card filters nothing, so any address works at once */
	dev->priv_flags |= IFF_UNICAST_FLT | IFF_LIVE_ADDR_CHANGE;
	dev->hw_features = NETIF_F_SG;
	dev->features = dev->hw_features | NETIF_F_HIGHDMA;
	dev->vlan_features = dev->features;
	/* ilkn_config_framing() takes the header off */
	dev->max_mtu = ILKN_MAX_PACKET;

	priv->dev = dev;
	priv->ring_size[ILKN_TX] = ILKN_DEFAULT_RING;
	priv->ring_size[ILKN_RX] = ILKN_DEFAULT_RING;
}

/* A locally administered address: a hash of the card's serial number, then the channel */
static void ilkn_netdev_derive_address(struct ilkn_netdev *priv)
{
	__le64 serial = cpu_to_le64(priv->port->hw.caps.serial);
	u8 address[ETH_ALEN];

	if (!serial) {
		eth_hw_addr_random(priv->dev);
		return;
	}

	u64_to_ether_addr((u64)crc32_le(~0, (u8 *)&serial, sizeof(serial)) << 16 | priv->chan->id,
			  address);
	address[0] = (address[0] & ~0x01) | 0x02;
	eth_hw_addr_set(priv->dev, address);
}

void ilkn_netdev_set_mode(struct net_device *dev, enum ilkn_mode mode)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	priv->mode = mode;
	if (mode == ILKN_MODE_ETHER) {
		if (is_zero_ether_addr(dev->dev_addr))
			ilkn_netdev_derive_address(priv);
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

struct ilkn_netdev *ilkn_netdev_find_parent(struct net *net, struct nlattr *link,
					    struct netlink_ext_ack *extack)
{
	struct net_device *parent = link ? __dev_get_by_index(net, nla_get_u32(link)) : NULL;
	struct ilkn_netdev *priv;

	if (!parent || parent->netdev_ops != &ilkn_netdev_ops) {
		NL_SET_ERR_MSG(extack,
			       "the parent must be an Interlaken port, as in \"link ilkn0\"");
		return NULL;
	}

	priv = netdev_priv(parent);
	if (!ilkn_netdev_is_port(priv)) {
		NL_SET_ERR_MSG_FMT(extack, "%s is a channel; the parent must be its port",
				   parent->name);
		return NULL;
	}
	return priv;
}
