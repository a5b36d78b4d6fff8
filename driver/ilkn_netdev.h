/* SPDX-License-Identifier: GPL-2.0 */
/* A channel's face as a netdev. */
#ifndef _ILKN_NETDEV_H
#define _ILKN_NETDEV_H

#include "ilkn_channel.h"

struct ilkn_coalesce {
	u16 usecs;
	u16 count;
};

struct ilkn_netdev {
	struct net_device *dev;
	struct ilkn_port *port;
	struct ilkn_channel *chan;
	struct napi_struct napi;
	enum ilkn_mode mode;
	bool fcs;
	bool pad;
	bool stalled;		/* held past the time-out: drop until XON */
	bool starved;		/* the RX ring is short of pages */
	u32 ring_size[ILKN_DIRS];
	struct ilkn_coalesce coalesce[ILKN_DIRS];
	atomic64_t stalls;
	atomic64_t alloc_failures;
};

static inline bool ilkn_netdev_is_port(const struct ilkn_netdev *priv)
{
	return priv->dev == priv->port->netdev;
}

/* ilkn_netdev.c */
extern const struct net_device_ops ilkn_netdev_ops;
void ilkn_netdev_setup(struct net_device *dev);
void ilkn_netdev_set_mode(struct net_device *dev, enum ilkn_mode mode);
int ilkn_netdev_set_framing(struct net_device *dev, bool fcs, bool pad,
			    struct netlink_ext_ack *extack);
int ilkn_netdev_check_mtu(const struct net_device *dev, u32 mtu, u32 max_packet,
			  struct netlink_ext_ack *extack);
int ilkn_netdev_resize(struct net_device *dev, const u32 *size);
void ilkn_netdev_apply_coalesce(struct ilkn_netdev *priv);
void ilkn_netdev_start(struct ilkn_netdev *priv);
void ilkn_netdev_stop(struct ilkn_netdev *priv);
void ilkn_netdev_drop_stalled(struct ilkn_netdev *priv);
void ilkn_netdev_kick_napi(struct ilkn_netdev *priv);
void ilkn_netdev_show_loopback(struct ilkn_port *port, bool on);

/* ilkn_rtnl.c */
int ilkn_rtnl_init(void);
void ilkn_rtnl_exit(void);
int ilkn_rtnl_register_port(struct ilkn_port *port);
void ilkn_rtnl_unregister_port(struct ilkn_port *port);

/* ilkn_tx.c */
netdev_tx_t ilkn_tx_xmit(struct sk_buff *skb, struct net_device *dev);
void ilkn_tx_complete(struct ilkn_netdev *priv, int budget);
void ilkn_tx_purge(struct ilkn_netdev *priv);

/* ilkn_rx.c */
struct ilkn_ring *ilkn_rx_ring_alloc(struct ilkn_netdev *priv, u32 size);
void ilkn_rx_ring_free(struct ilkn_ring *ring);
void ilkn_rx_refill(struct ilkn_netdev *priv);
int ilkn_rx_receive(struct ilkn_netdev *priv, int budget);

extern const struct ethtool_ops ilkn_ethtool_ops;

#endif /* _ILKN_NETDEV_H */
