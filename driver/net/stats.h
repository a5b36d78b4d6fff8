/* SPDX-License-Identifier: GPL-2.0 */
/* The standard statistics of a netdev. */
#ifndef _ILKN_NET_STATS_H
#define _ILKN_NET_STATS_H

#include "netdev.h"

void ilkn_netdev_init_stats(struct net_device *dev);
void ilkn_netdev_counters(const struct ilkn_netdev *priv, union ilkn_counter_array *counters);
void ilkn_netdev_get_stats64(struct net_device *dev, struct rtnl_link_stats64 *stats);

#endif /* _ILKN_NET_STATS_H */
