/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels. Kbuild finds the ILKN_HAS_* flags. */
#ifndef _ILKN_COMPAT_H
#define _ILKN_COMPAT_H

#include <linux/dma-buf.h>
#include <linux/ethtool.h>
#include <linux/netlink.h>
#include <linux/uio.h>
#include <net/devlink.h>
#include <net/genetlink.h>
#include <net/rtnetlink.h>
#include <net/xdp_sock_drv.h>

#ifdef ILKN_HAS_POOL_HELPERS
#include <net/page_pool/helpers.h>
#else
#include <net/page_pool.h>
#endif

#ifdef ILKN_HAS_QUEUE_STATS
#include <net/netdev_queues.h>
#endif

#ifndef NL_SET_ERR_MSG_FMT
#define ILKN_NEEDS_EXTACK_FMT
__printf(2, 3) void ilkn_extack_fmt(struct netlink_ext_ack *extack, const char *fmt, ...);
#define NL_SET_ERR_MSG_FMT ilkn_extack_fmt
#endif

#ifndef ILKN_HAS_GENL_INFO_DUMP
/* Like the newer struct genl_info, it has the request's attrs */
#define genl_info_dump genl_dumpit_info
#endif

#ifndef ILKN_HAS_COPY_SPLICE_READ
#define copy_splice_read generic_file_splice_read
#endif

#ifndef ILKN_HAS_ETHTOOL_PUTS
static inline void ethtool_puts(u8 **data, const char *string)
{
	strscpy(*data, string, ETH_GSTRING_LEN);
	*data += ETH_GSTRING_LEN;
}
#endif

static inline int ilkn_devlink_put_driver_name(struct devlink_info_req *req)
{
#ifdef ILKN_HAS_DEVLINK_DRIVER_NAME
	return devlink_info_driver_name_put(req, KBUILD_MODNAME);
#else
	return 0;
#endif
}

static inline void ilkn_pool_set_netdev(struct page_pool_params *params, struct net_device *dev)
{
#ifdef ILKN_HAS_POOL_NETDEV
	params->netdev = dev;
#endif
}

static inline void ilkn_advertise_xdp(struct net_device *dev, bool can)
{
#ifdef ILKN_HAS_XDP_FEATURES
	xdp_set_features_flag(dev, can ? NETDEV_XDP_ACT_BASIC | NETDEV_XDP_ACT_REDIRECT |
					 NETDEV_XDP_ACT_NDO_XMIT | NETDEV_XDP_ACT_XSK_ZEROCOPY : 0);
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

#ifdef ILKN_HAS_GRACEFUL_PERIOD
#define devlink_health_reporter_create(devlink, ops, priv) \
	devlink_health_reporter_create(devlink, ops, 0, priv)
#endif

#ifndef ILKN_HAS_QUEUE_NAPI
#define netif_queue_set_napi(...)	do { } while (0)
#define netif_napi_set_irq(...)		do { } while (0)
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

#ifdef ILKN_HAS_BARE_NAMESPACES
#define ILKN_DMA_BUF_NAMESPACE	DMA_BUF
#else
#define ILKN_DMA_BUF_NAMESPACE	"DMA_BUF"
#endif

#ifdef ILKN_HAS_MOVE_NOTIFY
/* These kernels insist on it, though a pinned buffer stays where it is. */
static inline void ilkn_ignore_move(struct dma_buf_attachment *attachment)
{
}

#define ILKN_PINNED_IMPORTER	.move_notify = ilkn_ignore_move,
#else
#define ILKN_PINNED_IMPORTER
#endif

#ifndef ILKN_HAS_P2PDMA_PIN
/* Such a kernel gives programs no P2PDMA memory */
#define FOLL_PCI_P2PDMA 0
#endif

#ifndef ILKN_HAS_ITER_IOV_ADDR
static inline void __user *iter_iov_addr(const struct iov_iter *iter)
{
	return (iter_is_ubuf(iter) ? iter->ubuf : iter->iov->iov_base) + iter->iov_offset;
}
#endif

#endif /* _ILKN_COMPAT_H */
