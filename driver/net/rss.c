// SPDX-License-Identifier: GPL-2.0
/* Receive-side scaling: which of a netdev's queues gets each flow. */

#include "rss.h"

#define ILKN_RXH_ADDRESSES	(RXH_IP_SRC | RXH_IP_DST)
#define ILKN_RXH_PORTS		(RXH_L4_B_0_1 | RXH_L4_B_2_3)

static void ilkn_rss_spread_evenly(struct ilkn_netdev *priv, u32 queues)
{
	u32 i;

	for (i = 0; i < ILKN_RSS_TABLE_SIZE; i++)
		priv->rss.table[i] = ethtool_rxfh_indir_default(i, queues);
}

void ilkn_rss_init(struct ilkn_netdev *priv)
{
	if (!ilkn_rss_is_usable(priv))
		return;

	priv->dev->hw_features |= NETIF_F_RXHASH;
	priv->dev->features |= NETIF_F_RXHASH;
	priv->rss.control = (priv->mode == ILKN_MODE_ETHER ? ILKN_RSS_ETHER : ILKN_RSS_IP) |
			    ILKN_RSS_UDP4 | ILKN_RSS_UDP6;
	netdev_rss_key_fill(priv->rss.key, sizeof(priv->rss.key));
	ilkn_rss_spread_evenly(priv, priv->num_queues);
	priv->table_is_default = true;
}

/* The core has checked that a table of the user's names no queue that has gone. */
void ilkn_rss_follow_count(struct ilkn_netdev *priv)
{
	priv->table_is_default = false;
	if (!netif_is_rxfh_configured(priv->dev))
		ilkn_rss_spread_evenly(priv, priv->num_queues);
}

/* A program that knows of one queue only, and binds to that, expects every packet there. */
void ilkn_rss_follow_sockets(struct ilkn_netdev *priv)
{
	bool only_first = priv->queues[0].xsk;
	u32 i;

	for (i = 1; i < priv->num_queues; i++)
		only_first &= !priv->queues[i].xsk;
	if (priv->table_is_default)
		ilkn_rss_spread_evenly(priv, only_first ? 1 : priv->num_queues);
}

void ilkn_rss_program(struct ilkn_netdev *priv)
{
	u16 entries[ILKN_MAX_VECTORS] = { };
	u32 i;

	if (!ilkn_rss_is_usable(priv) || !ilkn_port_is_live(priv->port))
		return;

	for (i = 1; i < priv->num_queues; i++)
		entries[i] = priv->queues[i].secondary->hw.index;
	ilkn_hw_queue_set_rss(&priv->queues[0].owner.queue->hw, &priv->rss, entries);
}

static void ilkn_rss_replace(struct ilkn_netdev *priv, const struct ilkn_rss *rss)
{
	mutex_lock(&priv->port->lock);
	priv->rss = *rss;
	if (priv->queues[0].owner.queue)
		ilkn_rss_program(priv);
	mutex_unlock(&priv->port->lock);
}

u32 ilkn_rss_ring_count(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	return priv->num_queues;
}

u32 ilkn_rss_key_size(struct net_device *dev)
{
	return ilkn_rss_is_usable(netdev_priv(dev)) ? ILKN_RSS_KEY_BYTES : 0;
}

u32 ilkn_rss_table_size(struct net_device *dev)
{
	return ilkn_rss_is_usable(netdev_priv(dev)) ? ILKN_RSS_TABLE_SIZE : 0;
}

int ilkn_rss_get(struct net_device *dev, struct ethtool_rxfh_param *rxfh)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	u32 i;

	if (!ilkn_rss_is_usable(priv))
		return -EOPNOTSUPP;

	rxfh->hfunc = ETH_RSS_HASH_TOP;
	if (rxfh->key)
		memcpy(rxfh->key, priv->rss.key, sizeof(priv->rss.key));
	for (i = 0; rxfh->indir && i < ILKN_RSS_TABLE_SIZE; i++)
		rxfh->indir[i] = priv->rss.table[i];
	return 0;
}

int ilkn_rss_set(struct net_device *dev, struct ethtool_rxfh_param *rxfh,
		 struct netlink_ext_ack *extack)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_rss rss = priv->rss;
	u32 i;

	if (!ilkn_rss_is_usable(priv))
		return -EOPNOTSUPP;
	if (rxfh->hfunc != ETH_RSS_HASH_NO_CHANGE && rxfh->hfunc != ETH_RSS_HASH_TOP) {
		NL_SET_ERR_MSG(extack, "the card has only the Toeplitz hash");
		return -EOPNOTSUPP;
	}

	if (rxfh->key)
		memcpy(rss.key, rxfh->key, sizeof(rss.key));
	for (i = 0; rxfh->indir && i < ILKN_RSS_TABLE_SIZE; i++)
		rss.table[i] = rxfh->indir[i];
	priv->table_is_default &= !rxfh->indir;
	ilkn_rss_replace(priv, &rss);
	return 0;
}

/* The flag that makes the card hash this kind of flow's ports, if there is one */
static u32 ilkn_rss_ports_flag(u32 flow_type)
{
	if (flow_type == UDP_V4_FLOW)
		return ILKN_RSS_UDP4;
	return flow_type == UDP_V6_FLOW ? ILKN_RSS_UDP6 : 0;
}

static u32 ilkn_rss_fields(const struct ilkn_rss *rss, u32 flow_type)
{
	if (flow_type == TCP_V4_FLOW || flow_type == TCP_V6_FLOW ||
	    rss->control & ilkn_rss_ports_flag(flow_type))
		return ILKN_RXH_ADDRESSES | ILKN_RXH_PORTS;
	return flow_type == ETHER_FLOW ? 0 : ILKN_RXH_ADDRESSES;
}

int ilkn_rss_get_fields(struct net_device *dev, struct ethtool_rxfh_fields *fields)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	if (!ilkn_rss_is_usable(priv))
		return -EOPNOTSUPP;

	fields->data = ilkn_rss_fields(&priv->rss, fields->flow_type);
	return 0;
}

int ilkn_rss_set_fields(struct net_device *dev, const struct ethtool_rxfh_fields *fields,
			struct netlink_ext_ack *extack)
{
	u32 flag = ilkn_rss_ports_flag(fields->flow_type);
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_rss rss = priv->rss;

	if (!ilkn_rss_is_usable(priv))
		return -EOPNOTSUPP;

	rss.control = fields->data & ILKN_RXH_PORTS ? rss.control | flag : rss.control & ~flag;
	if (fields->data != ilkn_rss_fields(&rss, fields->flow_type)) {
		NL_SET_ERR_MSG(extack, "only UDP's fields can change, between sd and sdfn");
		return -EINVAL;
	}
	ilkn_rss_replace(priv, &rss);
	return 0;
}

#ifndef ILKN_HAS_RX_RING_COUNT
int ilkn_rss_get_rxnfc(struct net_device *dev, struct ethtool_rxnfc *info, u32 *rules)
{
#ifndef ILKN_HAS_RXFH_FIELDS
	if (info->cmd == ETHTOOL_GRXFH)
		return ilkn_rss_get_fields(dev, info);
#endif
	if (info->cmd != ETHTOOL_GRXRINGS)
		return -EOPNOTSUPP;

	info->data = ilkn_rss_ring_count(dev);
	return 0;
}
#endif

#ifndef ILKN_HAS_RXFH_FIELDS
int ilkn_rss_set_rxnfc(struct net_device *dev, struct ethtool_rxnfc *info)
{
	return info->cmd == ETHTOOL_SRXFH ? ilkn_rss_set_fields(dev, info, NULL) : -EOPNOTSUPP;
}
#endif
