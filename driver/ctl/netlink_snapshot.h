/* SPDX-License-Identifier: GPL-2.0 */
/* Snapshots of the receive lanes, from the card's capture buffer. */
#ifndef _ILKN_CTL_NETLINK_SNAPSHOT_H
#define _ILKN_CTL_NETLINK_SNAPSHOT_H

#include <linux/netlink.h>

struct ilkn_port;

/**
 * ilkn_netlink_start_snapshot() - start to fill the capture buffer
 * @port: the port
 * @on_data: wait for a data word
 * @request: whose sender must be allowed to see every channel's packets
 * @extack: gets the reason for a refusal
 *
 * Context: Needs port->lock.
 * Return: 0 or a negative errno.
 */
int ilkn_netlink_start_snapshot(struct ilkn_port *port, bool on_data,
				const struct sk_buff *request, struct netlink_ext_ack *extack);

/**
 * ilkn_netlink_check_snapshot() - find whether a whole snapshot may be read
 * @port: the port
 * @request: as for ilkn_netlink_start_snapshot()
 * @extack: gets the reason if not
 *
 * Context: Needs port->lock.
 * Return: the number of its pieces, or a negative errno.
 */
int ilkn_netlink_check_snapshot(struct ilkn_port *port, const struct sk_buff *request,
				struct netlink_ext_ack *extack);

/**
 * ilkn_netlink_put_snapshot() - add one piece of one lane
 * @skb: the message
 * @port: the port
 * @piece: below the number from ilkn_netlink_check_snapshot()
 *
 * Context: Needs port->lock.
 * Return: 0 or -EMSGSIZE.
 */
int ilkn_netlink_put_snapshot(struct sk_buff *skb, struct ilkn_port *port, u32 piece);

#endif /* _ILKN_CTL_NETLINK_SNAPSHOT_H */
