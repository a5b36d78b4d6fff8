/* SPDX-License-Identifier: GPL-2.0 */
/* A netdev's queues as a whole: how many it has, and their rings. */
#ifndef _ILKN_NET_QUEUES_H
#define _ILKN_NET_QUEUES_H

#include "netdev.h"

/* All of these need RTNL, and take port->lock */
int ilkn_queues_init(struct ilkn_netdev *priv);
void ilkn_queues_uninit(struct ilkn_netdev *priv);
int ilkn_netdev_open(struct net_device *dev);
void ilkn_netdev_prepare_close(struct ilkn_netdev *priv);
int ilkn_netdev_close(struct net_device *dev);
int ilkn_netdev_replace_rings(struct net_device *dev, u32 count, const u32 *size,
			      struct bpf_prog *prog);
void ilkn_netdev_set_xdp(struct ilkn_net_queue *queue, struct bpf_prog *prog,
			 struct xsk_buff_pool *xsk);

#endif /* _ILKN_NET_QUEUES_H */
