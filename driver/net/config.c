// SPDX-License-Identifier: GPL-2.0
/* Changing a netdev's MTU, framing and XDP program, each of which limits the others. */

#include <linux/bpf.h>

#include "uapi/ilkn_tap.h"

#include "config.h"
#include "mtu.h"
#include "queues.h"
#include "xsk.h"

/* A channel's limit binds a netdev only while it is up. RTNL keeps it still. */
static u32 ilkn_netdev_max_packet(const struct net_device *dev)
{
	const struct ilkn_netdev *priv = netdev_priv(dev);

	return netif_running(dev) ? priv->chan->max_packet : ILKN_MAX_PACKET;
}

/* XDP's buffers outlive a program that went while memory was short. */
static int ilkn_xdp_replace_stale_rings(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	if (priv->prog || !netif_running(dev) || !priv->queues[0].rx->xdp)
		return 0;
	return ilkn_netdev_replace_rings(dev, priv->num_queues, priv->ring_size, NULL);
}

static enum ilkn_tap_payload ilkn_netdev_payload(const struct ilkn_netdev *priv)
{
	if (priv->mode == ILKN_MODE_ETHER)
		return priv->fcs ? ILKN_TAP_ETHER_FCS : ILKN_TAP_ETHER;
	return priv->mode == ILKN_MODE_RAWIP ? ILKN_TAP_IP : ILKN_TAP_RAW;
}

static bool ilkn_netdev_uses_xdp(const struct ilkn_netdev *priv)
{
	u32 i;

	for (i = 0; i < priv->num_queues; i++)
		if (priv->queues[i].xsk)
			return true;
	return priv->prog;
}

int ilkn_config_framing(struct net_device *dev, bool fcs, bool pad, struct netlink_ext_ack *extack)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	int err;
	u32 i;

	if ((fcs || pad) && priv->mode != ILKN_MODE_ETHER) {
		NL_SET_ERR_MSG(extack, "fcs and pad need mode ether");
		return -EINVAL;
	}
	if ((fcs || pad) && ilkn_netdev_uses_xdp(priv)) {
		NL_SET_ERR_MSG(extack, "fcs and pad do not work with native XDP");
		return -EBUSY;
	}
	err = ilkn_mtu_check(priv, dev->mtu, fcs, ilkn_netdev_max_packet(dev), extack) ?:
	      ilkn_xdp_replace_stale_rings(dev);
	if (err)
		return err;

	dev->max_mtu = ILKN_MAX_PACKET - ilkn_mtu_overhead(dev, fcs);
	dev->needed_tailroom = fcs ? ETH_FCS_LEN : 0;
	/* Both write to the skb */
	if (fcs || pad)
		dev->priv_flags &= ~IFF_TX_SKB_SHARING;
	else
		dev->priv_flags |= IFF_TX_SKB_SHARING;
	WRITE_ONCE(priv->fcs, fcs);
	WRITE_ONCE(priv->pad, pad);
	priv->payload = ilkn_netdev_payload(priv);
	for (i = 0; i < priv->max_queues; i++)
		WRITE_ONCE(priv->queues[i].owner.payload, priv->payload);
	ilkn_advertise_xdp(dev, priv->mode == ILKN_MODE_ETHER && !fcs && !pad);
	return 0;
}

int ilkn_config_mtu(struct net_device *dev, int mtu)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct netlink_ext_ack why = {};
	int err;

	err = ilkn_mtu_check(priv, mtu, priv->fcs, ilkn_netdev_max_packet(dev), &why);
	if (!err && priv->prog)
		err = ilkn_mtu_check_xdp(mtu, priv->prog, &why);
	if (err) {
		net_warn_ratelimited("%s: %s\n", dev->name, why._msg);
		return err;
	}
	err = ilkn_xdp_replace_stale_rings(dev);
	if (!err)
		WRITE_ONCE(dev->mtu, mtu);
	return err;
}

static int ilkn_xdp_set_program(struct net_device *dev, struct bpf_prog *prog,
				struct netlink_ext_ack *extack)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct bpf_prog *old = priv->prog;
	int err;

	err = prog ? ilkn_mtu_check_xdp(dev->mtu, prog, extack) : 0;
	if (err)
		return err;

	if (prog && old) {
		WRITE_ONCE(priv->prog, prog);
	} else {
		/* A new pool too: these pages held kernel pointers where data will now go */
		err = ilkn_netdev_replace_rings(dev, priv->num_queues, priv->ring_size, prog);
		if (err && prog)
			return err;
		/* The core forgets a program whether or not its removal succeeds */
		if (err)
			ilkn_netdev_set_xdp(priv->queues, NULL, priv->queues[0].xsk);
	}
	if (old)
		bpf_prog_put(old);
	return 0;
}

static int ilkn_xdp_set_pool(struct ilkn_netdev *priv, u32 index, struct xsk_buff_pool *pool)
{
	struct ilkn_net_queue *queue;
	struct xsk_buff_pool *old;
	int err;

	if (index >= priv->num_queues)
		return -EINVAL;
	queue = &priv->queues[index];
	old = queue->xsk;
	if (!pool == !old)
		return -EINVAL;
	err = pool ? ilkn_xsk_map_pool(queue, pool) : 0;
	if (err)
		return err;

	ilkn_netdev_set_xdp(queue, priv->prog, pool);
	if (old)
		ilkn_xsk_unmap_pool(queue, old);
	return 0;
}

int ilkn_config_xdp(struct net_device *dev, struct netdev_bpf *bpf)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	bool usable;

	usable = priv->mode == ILKN_MODE_ETHER && !ilkn_netdev_adds_framing(priv);

	switch (bpf->command) {
	case XDP_SETUP_PROG:
		if (usable || !bpf->prog)
			return ilkn_xdp_set_program(dev, bpf->prog, bpf->extack);
		NL_SET_ERR_MSG(bpf->extack, "native XDP needs mode ether, with fcs and pad off");
		return -EOPNOTSUPP;
	case XDP_SETUP_XSK_POOL:
		if (usable || !bpf->xsk.pool)
			return ilkn_xdp_set_pool(priv, bpf->xsk.queue_id, bpf->xsk.pool);
		return -EOPNOTSUPP;
	default:
		return -EINVAL;
	}
}
