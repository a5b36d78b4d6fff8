/* SPDX-License-Identifier: GPL-2.0 */
/* Native XDP. */
#ifndef _ILKN_NET_XDP_H
#define _ILKN_NET_XDP_H

#include "netdev.h"

int ilkn_xdp_xmit(struct net_device *dev, int count, struct xdp_frame **frames, u32 flags);

/* In NAPI, in place of ilkn_rx_receive() */
int ilkn_xdp_receive(struct ilkn_net_queue *queue, int budget);

#endif /* _ILKN_NET_XDP_H */
