/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink family. */
#ifndef _ILKN_NETLINK_H
#define _ILKN_NETLINK_H

#include "ilkn_channel.h"

/* ilkn_netlink.c */
extern struct genl_family ilkn_family;
void ilkn_netlink_notify_link(struct ilkn_port *port);
void ilkn_netlink_notify_link_gone(struct ilkn_port *port);
void ilkn_netlink_notify_channel(struct ilkn_channel *chan);

/* ilkn_netlink_setup.c: a set-up as attributes */
extern const struct nla_policy ilkn_set_policy[ILKN_A_CHANNEL_SETTINGS + 1];
int ilkn_netlink_parse_setup(struct ilkn_port *port, struct ilkn_setup *setup,
			     struct genl_info *info);
int ilkn_netlink_put_settings(struct sk_buff *skb, const struct ilkn_setup *setup);
int ilkn_netlink_put_ranges(struct sk_buff *skb, const struct ilkn_port *port);
int ilkn_netlink_put_calendar(struct sk_buff *skb, const struct ilkn_setup *setup,
			      enum ilkn_dir dir, u32 first, u32 end);
int ilkn_netlink_put_channel_settings(struct sk_buff *skb, const struct ilkn_setup *setup,
				      u32 first, u32 last);

#endif /* _ILKN_NETLINK_H */
