/* SPDX-License-Identifier: GPL-2.0 */
/* Receive-side scaling: which of a netdev's queues gets each flow. */
#ifndef _ILKN_NET_RSS_H
#define _ILKN_NET_RSS_H

#include "netdev.h"

/* A raw channel's packets have no flows, so all of them must stay in one order. */
static inline bool ilkn_rss_is_usable(const struct ilkn_netdev *priv)
{
	return priv->port->hw.caps.features & ILKN_FEATURE_RSS && priv->mode != ILKN_MODE_RAW;
}

/* Before registration, once the netdev has its queues */
void ilkn_rss_init(struct ilkn_netdev *priv);

/* Under RTNL and, while the netdev is up, port->lock. Call the last before its RX rings start. */
void ilkn_rss_follow_count(struct ilkn_netdev *priv);
void ilkn_rss_follow_sockets(struct ilkn_netdev *priv);
void ilkn_rss_program(struct ilkn_netdev *priv);

/* For ethtool */
u32 ilkn_rss_ring_count(struct net_device *dev);
u32 ilkn_rss_key_size(struct net_device *dev);
u32 ilkn_rss_table_size(struct net_device *dev);
int ilkn_rss_get(struct net_device *dev, struct ethtool_rxfh_param *rxfh);
int ilkn_rss_set(struct net_device *dev, struct ethtool_rxfh_param *rxfh,
		 struct netlink_ext_ack *extack);
int ilkn_rss_get_fields(struct net_device *dev, struct ethtool_rxfh_fields *fields);
int ilkn_rss_set_fields(struct net_device *dev, const struct ethtool_rxfh_fields *fields,
			struct netlink_ext_ack *extack);
int ilkn_rss_get_rxnfc(struct net_device *dev, struct ethtool_rxnfc *info, u32 *rules);
int ilkn_rss_set_rxnfc(struct net_device *dev, struct ethtool_rxnfc *info);

#endif /* _ILKN_NET_RSS_H */
