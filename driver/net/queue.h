/* SPDX-License-Identifier: GPL-2.0 */
/* One queue of a netdev, as an owner of its channel. */
#ifndef _ILKN_NET_QUEUE_H
#define _ILKN_NET_QUEUE_H

#include "netdev.h"

void ilkn_net_queue_init(struct ilkn_netdev *priv, u32 index);

/* Under port->lock, for a queue that has its rings */
void ilkn_net_queue_start(struct ilkn_owner *owner);
void ilkn_net_queue_stop(struct ilkn_owner *owner);

#endif /* _ILKN_NET_QUEUE_H */
