/* SPDX-License-Identifier: GPL-2.0 */
/* Showing a netdev's packets to the taps. Call these only if ilkn_tapped(). */
#ifndef _ILKN_NET_TAP_H
#define _ILKN_NET_TAP_H

#include "core/tap.h"

#include "netdev.h"

/* Under the TX lock. @offload is what the card is asked to do with the skb, or NULL. */
void ilkn_netdev_tap_skb(struct ilkn_net_queue *queue, const struct sk_buff *skb,
			 const struct ilkn_offload *offload);

/* In NAPI, for the completion at ring.next: a whole packet, or an AF_XDP buffer */
void ilkn_netdev_tap_packet(struct ilkn_net_queue *queue, const struct ilkn_completion *packet);
void ilkn_netdev_tap_xsk(struct ilkn_net_queue *queue, const struct ilkn_completion *buffer);

#endif /* _ILKN_NET_TAP_H */
