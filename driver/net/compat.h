/* SPDX-License-Identifier: GPL-2.0 */
/* Makes older kernels' netdev interfaces look like the newest's. */
#ifndef _ILKN_NET_COMPAT_H
#define _ILKN_NET_COMPAT_H

#include <linux/ethtool.h>
#include <linux/net_tstamp.h>
#include <net/rtnetlink.h>
#include <net/xdp_sock_drv.h>

#ifdef ILKN_HAS_POOL_HELPERS
#include <net/page_pool/helpers.h>
#else
#include <net/page_pool.h>
#endif

#ifdef ILKN_HAS_TXQ_STOP
#include <net/netdev_queues.h>
#endif

#include "hw/ring.h"

#include "../compat.h"

/* Stops the queue unless the ring has @slots free. Returns false if it did. */
static inline bool ilkn_txq_maybe_stop(struct netdev_queue *txq, struct ilkn_ring *ring, u32 slots)
{
#ifdef ILKN_HAS_TXQ_STOP
	return netif_txq_maybe_stop(txq, ilkn_ring_room(ring), slots, slots);
#else
	if (ilkn_ring_room(ring) >= slots)
		return true;
	netif_tx_stop_queue(txq);
	/* Either we see the room, or whoever makes it sees the stop */
	smp_mb__after_atomic();
	if (ilkn_ring_room(ring) < slots)
		return false;
	netif_tx_start_queue(txq);
	return true;
#endif
}

static inline void ilkn_txq_completed_wake(struct netdev_queue *txq, u32 skbs, u32 bytes,
					   struct ilkn_ring *ring, u32 slots)
{
#ifdef ILKN_HAS_TXQ_STOP
	netif_txq_completed_wake(txq, skbs, bytes, ilkn_ring_room(ring), slots);
#else
	netdev_tx_completed_queue(txq, skbs, bytes);
	/* Pairs with the barrier in ilkn_txq_maybe_stop() */
	smp_mb();
	if (ilkn_ring_room(ring) >= slots && netif_tx_queue_stopped(txq))
		netif_tx_wake_queue(txq);
#endif
}

#ifndef ILKN_HAS_ETHTOOL_PUTS
static inline void ethtool_puts(u8 **data, const char *string)
{
	strscpy(*data, string, ETH_GSTRING_LEN);
	*data += ETH_GSTRING_LEN;
}
#endif

static inline void ilkn_pool_set_netdev(struct page_pool_params *params, struct net_device *dev)
{
#ifdef ILKN_HAS_POOL_NETDEV
	params->netdev = dev;
#endif
}

#if defined(ILKN_HAS_POOL_UNMAP) && defined(ILKN_HAS_POOL_NETMEM_INIT)
/* A pool that maps hands its GFP flags to an XArray, which must not get __GFP_ZERO. */
static inline void ilkn_pool_zero_page(netmem_ref netmem, void *unused)
{
	clear_highpage(netmem_to_page(netmem));
}

/* Returns true if the pool will map its pages, and zero the new ones. */
static inline bool ilkn_pool_enable_mapping(struct page_pool_params *params)
{
	params->flags = PP_FLAG_DMA_MAP;
	params->dma_dir = DMA_FROM_DEVICE;
	params->init_callback = ilkn_pool_zero_page;
	return true;
}
#else
/*
 * These pools unmap a page only when a socket lets go of it, which crashes if
 * the card has left its IOMMU by then.
 */
static inline bool ilkn_pool_enable_mapping(struct page_pool_params *params)
{
	return false;
}
#endif

static inline void ilkn_advertise_xdp(struct net_device *dev, bool can)
{
#ifdef ILKN_HAS_XDP_FEATURES
	xdp_set_features_flag(dev, can ? NETDEV_XDP_ACT_BASIC | NETDEV_XDP_ACT_REDIRECT |
					 NETDEV_XDP_ACT_NDO_XMIT | NETDEV_XDP_ACT_XSK_ZEROCOPY |
					 NETDEV_XDP_ACT_RX_SG | NETDEV_XDP_ACT_NDO_XMIT_SG : 0);
#endif
}

static inline void ilkn_xsk_sync_for_cpu(struct xdp_buff *xdp, struct xsk_buff_pool *pool)
{
#ifdef ILKN_HAS_XSK_SYNC_POOL
	xsk_buff_dma_sync_for_cpu(xdp, pool);
#else
	xsk_buff_dma_sync_for_cpu(xdp);
#endif
}

#ifndef ILKN_HAS_XDP_FRAGS_INFO
#define xdp_update_skb_frags_info	xdp_update_skb_shared_info
#define xdp_buff_get_skb_flags		xdp_buff_is_frag_pfmemalloc
#endif

static inline void ilkn_xdp_set_frags_truesize(struct skb_shared_info *shinfo, u32 truesize)
{
#ifdef ILKN_HAS_XDP_FRAGS_TRUESIZE
	shinfo->xdp_frags_truesize = truesize;
#endif
}

#ifdef ILKN_HAS_RXFH_PARAM
#define ILKN_RXFH(name)	name
#define ILKN_DEFINE_RXFH(...)
#else
struct ethtool_rxfh_param {
	u8 hfunc;
	u32 *indir;
	u8 *key;
};

#define ILKN_RXFH(name)	name##_compat
#define ILKN_DEFINE_RXFH(get, set)							\
static int get##_compat(struct net_device *dev, u32 *indir, u8 *key, u8 *hfunc)		\
{											\
	if (hfunc)									\
		*hfunc = ETH_RSS_HASH_TOP;						\
	return get(dev, &(struct ethtool_rxfh_param) { 0, indir, key });		\
}											\
static int set##_compat(struct net_device *dev, const u32 *indir, const u8 *key, u8 hfunc) \
{											\
	return set(dev, &(struct ethtool_rxfh_param) { hfunc, (u32 *)indir, (u8 *)key }, NULL); \
}
#endif

#ifndef ILKN_HAS_RXFH_FIELDS
#define ethtool_rxfh_fields	ethtool_rxnfc
#endif

#ifndef ILKN_HAS_NAPI_CONFIG
/* Here a NAPI instance keeps its ID until it is deleted */
#define netif_napi_add_config(dev, napi, poll, ...)	netif_napi_add(dev, napi, poll)
#endif

#ifndef ILKN_HAS_QUEUE_NAPI
#define netif_queue_set_napi(...)	do { } while (0)
#define netif_napi_set_irq(...)		do { } while (0)
#endif

#ifndef ILKN_HAS_KERNEL_TS_INFO
#define kernel_ethtool_ts_info	ethtool_ts_info
#endif

#ifndef ILKN_HAS_HWTSTAMP_NDO
#define kernel_hwtstamp_config	hwtstamp_config
#endif

#ifdef ILKN_HAS_NEWLINK_PARAMS
#define ILKN_NEWLINK(name)	name
#define ILKN_DEFINE_NEWLINK(...)
#else
struct rtnl_newlink_params {
	struct net *src_net;
	struct nlattr **tb;
	struct nlattr **data;
};

static inline struct net *rtnl_newlink_link_net(struct rtnl_newlink_params *params)
{
	return params->src_net;
}

#define ILKN_NEWLINK(name)	name##_compat
#define ILKN_DEFINE_NEWLINK(name)							\
static int name##_compat(struct net *net, struct net_device *dev, struct nlattr *tb[],	\
			 struct nlattr *data[], struct netlink_ext_ack *extack)		\
{											\
	return name(dev, &(struct rtnl_newlink_params) { net, tb, data }, extack);	\
}
#endif

#endif /* _ILKN_NET_COMPAT_H */
