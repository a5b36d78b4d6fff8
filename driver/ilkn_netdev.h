/* SPDX-License-Identifier: GPL-2.0 */
/* A channel's face as a netdev. */
#ifndef _ILKN_NETDEV_H
#define _ILKN_NETDEV_H

#include <linux/etherdevice.h>
#include <linux/if_vlan.h>

#include "ilkn_channel.h"

/* The card takes more, but xskxceiver fills a ring from one of this size */
#define ILKN_LARGEST_RING	8192
/* The offload's descriptor, the linear part and the fragments */
#define ILKN_SKB_SLOTS		(MAX_SKB_FRAGS + 2)
#define ILKN_XDP_HEADROOM	(XDP_PACKET_HEADROOM + NET_IP_ALIGN)
#define ILKN_XDP_BUFFER		round_down(SKB_WITH_OVERHEAD(PAGE_SIZE - ILKN_XDP_HEADROOM), 8)

/* What ethtool set */
struct ilkn_coalesce {
	u16 usecs;
	u16 count;
	bool adaptive;
};

struct ilkn_moderation {
	u32 usecs;		/* 0 unless the netdev is busy */
	u32 packets;		/* since the last decision */
	u32 interrupts;
	unsigned long last;	/* jiffies */
};

enum ilkn_xdp_count {
	ILKN_XDP_DROPS,
	ILKN_XDP_BOUNCES,
	ILKN_XDP_REDIRECTS,
	ILKN_XDP_ERRORS,
	ILKN_XDP_COUNTS
};

struct ilkn_netdev {
	struct net_device *dev;
	struct ilkn_port *port;
	struct ilkn_channel *chan;
	struct napi_struct napi;
	enum ilkn_mode mode;
	bool fcs;
	bool pad;
	bool tx_open;		/* for XDP frames; under the TX lock */
	bool stalled;		/* held past the time-out: drop until XON */
	bool starved;		/* the RX ring is short of buffers */
	u32 ring_size[ILKN_DIRS];
	atomic64_t stalls;
	atomic64_t alloc_failures;
	atomic64_t xdp_counts[ILKN_XDP_COUNTS];

	/* NAPI's: others change these only while it is disabled */
	struct ilkn_coalesce coalesce[ILKN_DIRS];
	struct ilkn_moderation moderation;
	bool tx_unfinished;	/* netpoll could not take the TX lock */
	struct bpf_prog *prog;	/* but one program may replace another */
	struct xsk_buff_pool *xsk;
	u32 xsk_in_flight;
	bool xsk_refused;	/* a packet's completion waits for those */
	struct xdp_rxq_info xsk_rxq;
};

static inline bool ilkn_netdev_reframes(const struct ilkn_netdev *priv)
{
	return READ_ONCE(priv->fcs) || READ_ONCE(priv->pad);
}

/* XDP leaves the room that a running queue has promised to its next skb. */
static inline bool ilkn_tx_has_spare_slot(const struct ilkn_ring *ring)
{
	return ilkn_ring_room(ring) > ILKN_SKB_SLOTS;
}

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
void ilkn_netdev_restart(struct ilkn_netdev *priv, struct bpf_prog *prog,
			 struct xsk_buff_pool *xsk);
int ilkn_netdev_rebuild(struct net_device *dev, const u32 *size, struct bpf_prog *prog);
void ilkn_netdev_set_coalesce(struct ilkn_netdev *priv, const struct ilkn_coalesce *coalesce);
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
u32 ilkn_tx_complete(struct ilkn_netdev *priv, int budget);
void ilkn_tx_purge(struct ilkn_netdev *priv);

/* ilkn_rx.c */
struct ilkn_ring *ilkn_rx_ring_alloc(struct ilkn_netdev *priv, u32 size, bool xdp);
void ilkn_rx_ring_free(struct ilkn_ring *ring);
struct page *ilkn_rx_take_page(struct ilkn_ring *ring, struct ilkn_slot *slot);
void ilkn_rx_start(struct ilkn_netdev *priv);
bool ilkn_rx_refill(struct ilkn_netdev *priv);
int ilkn_rx_receive(struct ilkn_netdev *priv, int budget);

/* ilkn_offload.c */
void ilkn_offload_init(struct net_device *dev, u32 card_features);
netdev_features_t ilkn_offload_check(struct sk_buff *skb, struct net_device *dev,
				     netdev_features_t features);
bool ilkn_offload_describe(const struct sk_buff *skb, struct ilkn_offload *offload);

/* ilkn_moderation.c */
void ilkn_moderation_reset(struct ilkn_netdev *priv);
void ilkn_moderation_update(struct ilkn_netdev *priv);

/* ilkn_xdp.c */
int ilkn_xdp_command(struct net_device *dev, struct netdev_bpf *bpf);
int ilkn_xdp_shed_buffers(struct net_device *dev);
int ilkn_xdp_check_mtu(u32 mtu, struct netlink_ext_ack *extack);
int ilkn_xdp_xmit(struct net_device *dev, int count, struct xdp_frame **frames, u32 flags);
int ilkn_xdp_receive(struct ilkn_netdev *priv, int budget);

/* ilkn_xsk.c */
int ilkn_xsk_bind(struct ilkn_netdev *priv, struct xsk_buff_pool *pool);
int ilkn_xsk_unbind(struct ilkn_netdev *priv);
int ilkn_xsk_wakeup(struct net_device *dev, u32 queue, u32 flags);
bool ilkn_xsk_refill(struct ilkn_netdev *priv, struct ilkn_ring *ring);
void ilkn_xsk_empty_ring(struct ilkn_ring *ring);
void ilkn_xsk_complete(struct ilkn_netdev *priv, u32 count);
bool ilkn_xsk_send(struct ilkn_netdev *priv, int budget);

extern const struct ethtool_ops ilkn_ethtool_ops;

#endif /* _ILKN_NETDEV_H */
