/* SPDX-License-Identifier: GPL-2.0 */
/* A channel as a netdev. It owns the channel, and has rings, while it is up. */
#ifndef _ILKN_NET_NETDEV_H
#define _ILKN_NET_NETDEV_H

#include <linux/etherdevice.h>
#include <linux/if_vlan.h>

#include "core/channel.h"

#include "compat.h"

struct ilkn_netdev;
struct ilkn_rx_ring;
struct ilkn_tx_ring;

/**
 * struct ilkn_coalesce - one direction's interrupt moderation, as ethtool set it
 * @usecs: the longest delay
 * @count: completions that end the delay
 * @adaptive: whether the driver may raise the delay under load
 */
struct ilkn_coalesce {
	u16 usecs;
	u16 count;
	bool adaptive;
};

/**
 * struct ilkn_moderation - the state of adaptive moderation
 * @usecs: the present delay; 0 unless the netdev is busy
 * @packets: since the last decision
 * @interrupts: since the last decision
 * @last: jiffies at the last interrupt
 */
struct ilkn_moderation {
	u32 usecs;
	u32 packets;
	u32 interrupts;
	unsigned long last;
};

/* What NAPI counts beyond the channel's counters, in the order of "ethtool -S" */
enum ilkn_napi_counter {
	ILKN_ALLOC_FAILURES,
	ILKN_XDP_DROP,
	ILKN_XDP_TX,
	ILKN_XDP_REDIRECT,
	ILKN_XDP_ERRORS,
	ILKN_NAPI_COUNTERS
};

/**
 * struct ilkn_net_queue - one of a netdev's queues, which has rings while the netdev is up
 * @priv: the netdev
 * @index: its place among the netdev's queues
 * @txq: the stack's side of it
 * @secondary: for all but the first, the card's queue that is kept for it; under RTNL
 * @owner: its hold on the channel, and its counters. NAPI counts in
 *	owner.stats, and holders of the TX lock in owner.xmit_stats.
 * @xps_cpu: the CPU that the driver last gave it to send for, or -1; under RTNL
 * @tx_stalls: times that stall-timeout ran out; under port->lock
 * @xdp_tx_enabled: XDP frames may be sent; under the TX lock
 * @stalled: drop packets until XON comes; under the TX lock
 * @napi: enabled while it has rings
 * @poll_lock: held by each NAPI poll. What follows is NAPI's, and others change
 *	it only under this lock, or under port->lock while @paused.
 * @paused: polls do nothing. The port's resets use this and not napi_disable(),
 *	which takes the netdev's lock, and that lies outside port->lock.
 * @tx: the TX ring, or NULL
 * @rx: the RX ring, likewise
 * @rx_starved: the RX ring is short of buffers
 * @kick_pending: netpoll could not take the TX lock to ring the doorbell
 * @coalesce: by direction; the same in all queues
 * @moderation: for both directions
 * @xsk: an AF_XDP socket's pool, or NULL
 * @xsk_in_flight: its packets that the card has
 * @xsk_refused: a refused packet's completion waits for those
 * @xsk_rxq: describes the pool's buffers to XDP
 * @counters: by enum ilkn_napi_counter, under owner.stats.syncp
 */
struct ilkn_net_queue {
	struct ilkn_netdev *priv;
	u32 index;
	struct netdev_queue *txq;
	struct ilkn_queue *secondary;
	struct ilkn_owner owner;
	int xps_cpu;
	u64 tx_stalls;
	bool xdp_tx_enabled;
	bool stalled;

	struct napi_struct napi;
	spinlock_t poll_lock;	/* the rest */
	bool paused;
	struct ilkn_tx_ring *tx;
	struct ilkn_rx_ring *rx;
	bool rx_starved;
	bool kick_pending;
	struct ilkn_coalesce coalesce[ILKN_DIRS];
	struct ilkn_moderation moderation;
	struct xsk_buff_pool *xsk;
	u32 xsk_in_flight;
	bool xsk_refused;
	struct xdp_rxq_info xsk_rxq;
	u64_stats_t counters[ILKN_NAPI_COUNTERS];
} ____cacheline_aligned_in_smp;

/**
 * struct ilkn_netdev - a netdev's private data, which changes under RTNL
 * @dev: the netdev
 * @parent: the port's netdev, which is held unless it is @dev
 * @port: the port, which is held
 * @chan: the channel
 * @mode: what a packet is
 * @fcs: add and check an Ethernet FCS
 * @pad: pad frames to 60 bytes
 * @stamps: by direction, whether packets get hardware time stamps
 * @payload: enum ilkn_tap_payload, for its queues' owners
 * @ring_size: for its next rings
 * @prog: the XDP program, or NULL. One may replace another at any time.
 * @queues: as many as it can ever have, so that their counters last
 * @max_queues: their number
 * @num_queues: those in use. This, @rss and @table_is_default also change under port->lock.
 * @rss: how packets are spread over them
 * @table_is_default: neither @num_queues nor the table has been chosen by the user
 * @listener: on the port's netdev, follows the link's loopback setting
 * @features_work: announces that
 * @sampled_bursts: the link's rx_bursts when the card's counters were last read;
 *	under port->lock
 */
struct ilkn_netdev {
	struct net_device *dev;
	struct net_device *parent;
	struct ilkn_port *port;
	struct ilkn_channel *chan;
	enum ilkn_mode mode;
	bool fcs;
	bool pad;
	bool stamps[ILKN_DIRS];
	u8 payload;
	u32 ring_size[ILKN_DIRS];
	struct bpf_prog *prog;
	struct ilkn_net_queue *queues;
	u32 max_queues;
	u32 num_queues;
	struct ilkn_rss rss;
	bool table_is_default;
	struct notifier_block listener;
	struct work_struct features_work;
	u64 sampled_bursts;
};

static inline bool ilkn_netdev_adds_framing(const struct ilkn_netdev *priv)
{
	return READ_ONCE(priv->fcs) || READ_ONCE(priv->pad);
}

static inline bool ilkn_netdev_is_port(const struct ilkn_netdev *priv)
{
	return priv->dev == priv->parent;
}

static inline void ilkn_napi_count(struct ilkn_net_queue *queue, enum ilkn_napi_counter which,
				   u64 n)
{
	ilkn_stats_add(&queue->owner.stats.syncp, &queue->counters[which], n);
}

static inline u64 ilkn_napi_counter(const struct ilkn_net_queue *queue,
				    enum ilkn_napi_counter which)
{
	return ilkn_stats_read(&queue->owner.stats.syncp, &queue->counters[which]);
}

static inline void ilkn_kick_napi(struct ilkn_net_queue *queue)
{
	local_bh_disable();
	napi_schedule(&queue->napi);
	local_bh_enable();
}

extern const struct net_device_ops ilkn_netdev_ops;

/* Before registration */
void ilkn_netdev_setup(struct net_device *dev);
void ilkn_netdev_set_mode(struct net_device *dev, enum ilkn_mode mode);

/* Under RTNL. Returns the port's netdev that IFLA_LINK names, or NULL with the reason. */
struct ilkn_netdev *ilkn_netdev_find_parent(struct net *net, struct nlattr *link,
					    struct netlink_ext_ack *extack);

#endif /* _ILKN_NET_NETDEV_H */
