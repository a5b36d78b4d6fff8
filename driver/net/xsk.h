/* SPDX-License-Identifier: GPL-2.0 */
/* AF_XDP with zero copy. */
#ifndef _ILKN_NET_XSK_H
#define _ILKN_NET_XSK_H

#include "netdev.h"

/* Under RTNL */
int ilkn_xsk_map_pool(struct ilkn_net_queue *queue, struct xsk_buff_pool *pool);
void ilkn_xsk_unmap_pool(struct ilkn_net_queue *queue, struct xsk_buff_pool *pool);

int ilkn_xsk_wakeup(struct net_device *dev, u32 queue, u32 flags);

/* In NAPI, or while paused */
bool ilkn_xsk_refill(struct ilkn_net_queue *queue);
void ilkn_xsk_free_buffers(struct ilkn_rx_ring *rx);
void ilkn_xsk_complete(struct ilkn_net_queue *queue, u32 count);
bool ilkn_xsk_send(struct ilkn_net_queue *queue, int budget);

#endif /* _ILKN_NET_XSK_H */
