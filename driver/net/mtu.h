/* SPDX-License-Identifier: GPL-2.0 */
/* How long a netdev's packets may be. */
#ifndef _ILKN_NET_MTU_H
#define _ILKN_NET_MTU_H

#include <linux/bpf.h>

#include "rx.h"

static inline u32 ilkn_mtu_overhead(const struct net_device *dev, bool fcs)
{
	return dev->hard_header_len + (fcs ? ETH_FCS_LEN : 0);
}

static inline int ilkn_mtu_check(const struct ilkn_netdev *priv, u32 mtu, bool fcs, u32 max_packet,
				 struct netlink_ext_ack *extack)
{
	u32 needed = mtu + ilkn_mtu_overhead(priv->dev, fcs);

	if (needed <= max_packet)
		return 0;

	NL_SET_ERR_MSG_FMT(extack, "MTU %u needs %u bytes, but max-packet of channel %u is %u",
			   mtu, needed, priv->chan->id, max_packet);
	return -EINVAL;
}

static inline int ilkn_mtu_check_xdp(u32 mtu, const struct bpf_prog *prog,
				     struct netlink_ext_ack *extack)
{
	bool frags = prog->aux->xdp_has_frags;
	u32 largest = (frags ? ILKN_XDP_MAX_BUFFERS : 1) * ILKN_XDP_BUFFER - VLAN_ETH_HLEN;

	if (mtu <= largest)
		return 0;

	NL_SET_ERR_MSG_FMT(extack, "MTU %u is more than the %u that XDP can take%s", mtu, largest,
			   frags ? "" : " without frags");
	return -EINVAL;
}

#endif /* _ILKN_NET_MTU_H */
