// SPDX-License-Identifier: GPL-2.0
/* Making and deleting netdevs: the port's own, and "ip link add ... type ilkn". */

#include <linux/etherdevice.h>
#include <linux/module.h>
#include <net/rtnetlink.h>

#include "config.h"
#include "features.h"
#include "monitor.h"
#include "net.h"
#include "queues.h"

static const struct nla_policy ilkn_link_policy[IFLA_ILKN_MAX + 1] = {
	[IFLA_ILKN_UNSPEC]	= { .strict_start_type = IFLA_ILKN_CHANNEL },
	[IFLA_ILKN_CHANNEL]	= { .type = NLA_U32 },
	[IFLA_ILKN_MODE]	= NLA_POLICY_MAX(NLA_U32, ILKN_MODE_RAW),
	[IFLA_ILKN_FCS]		= NLA_POLICY_MAX(NLA_U8, 1),
	[IFLA_ILKN_PAD]		= NLA_POLICY_MAX(NLA_U8, 1),
};

static struct nlattr *ilkn_link_attr(struct nlattr *data[], int type)
{
	return data ? data[type] : NULL;
}

static int ilkn_link_apply_framing(struct net_device *dev, struct nlattr *data[],
				   struct netlink_ext_ack *extack)
{
	struct nlattr *fcs = ilkn_link_attr(data, IFLA_ILKN_FCS);
	struct nlattr *pad = ilkn_link_attr(data, IFLA_ILKN_PAD);
	struct ilkn_netdev *priv = netdev_priv(dev);

	return ilkn_config_framing(dev, fcs ? nla_get_u8(fcs) : priv->fcs,
				   pad ? nla_get_u8(pad) : priv->pad, extack);
}

/* The core skips attributes that it does not know, so a newer ip would seem to be obeyed. */
static int ilkn_link_check_attrs(const struct nlattr *info, struct netlink_ext_ack *extack)
{
	const struct nlattr *data = info ? nla_find_nested(info, IFLA_INFO_DATA) : NULL;

	return data ? nla_validate_nested(data, IFLA_ILKN_MAX, ilkn_link_policy, extack) : 0;
}

static int ilkn_link_validate(struct nlattr *tb[], struct nlattr *data[],
			      struct netlink_ext_ack *extack)
{
	struct nlattr *mode = ilkn_link_attr(data, IFLA_ILKN_MODE);
	struct nlattr *address = tb[IFLA_ADDRESS];
	int err;

	err = ilkn_link_check_attrs(tb[IFLA_LINKINFO], extack);
	if (err || !address)
		return err;
	if (mode && nla_get_u32(mode) != ILKN_MODE_ETHER) {
		NL_SET_ERR_MSG(extack, "an address needs mode ether");
		return -EINVAL;
	}
	if (nla_len(address) != ETH_ALEN || !is_valid_ether_addr(nla_data(address))) {
		NL_SET_ERR_MSG(extack, "the address is not a unicast Ethernet address");
		return -EADDRNOTAVAIL;
	}
	return 0;
}

/* Stock ip cannot send our attributes, so the name may give the channel. */
static int ilkn_link_channel_id(const struct net_device *dev, struct nlattr *data[], u32 *id,
				struct netlink_ext_ack *extack)
{
	struct nlattr *channel = ilkn_link_attr(data, IFLA_ILKN_CHANNEL);
	const char *dot = strrchr(dev->name, '.');

	if (channel) {
		*id = nla_get_u32(channel);
		return 0;
	}
	if (dot && !kstrtou32(dot + 1, 10, id))
		return 0;

	NL_SET_ERR_MSG(extack,
		       "no channel: end the name with one, as in ilkn0.5, or give \"channel\"");
	return -EINVAL;
}

/* RTNL keeps the channel free until the netdev is registered. */
static int ilkn_link_attach(struct net_device *dev, struct net_device *parent,
			    struct ilkn_port *port, u32 id, struct netlink_ext_ack *extack)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	int err;

	priv->parent = parent;
	priv->port = port;
	SET_NETDEV_DEV(dev, ilkn_port_dev(port));
	dev->dev_port = id;

	mutex_lock(&port->lock);
	err = ilkn_channel_check_usable(port, id, extack);
	if (err)
		goto unlock;

	priv->chan = ilkn_channel_find_or_create(port, id);
	if (!priv->chan) {
		err = -ENOMEM;
	} else if (priv->chan->netdev) {
		NL_SET_ERR_MSG_FMT(extack, "channel %u is in use: it already has netdev %s", id,
				   priv->chan->netdev->name);
		err = -EBUSY;
	}
unlock:
	mutex_unlock(&port->lock);
	return err;
}

static int ilkn_link_new(struct net_device *dev, struct rtnl_newlink_params *params,
			 struct netlink_ext_ack *extack)
{
	struct nlattr *mode = ilkn_link_attr(params->data, IFLA_ILKN_MODE);
	struct nlattr **data = params->data, **tb = params->tb;
	struct ilkn_netdev *parent;
	int err;
	u32 id;

	/* Having been given the port's netdev is not having been given every channel */
	if (!capable(CAP_NET_ADMIN)) {
		NL_SET_ERR_MSG(extack,
			       "a new channel needs CAP_NET_ADMIN in the initial user namespace");
		return -EPERM;
	}

	parent = ilkn_netdev_find_parent(rtnl_newlink_link_net(params), tb[IFLA_LINK], extack);
	if (!parent)
		return -EINVAL;
	err = ilkn_link_channel_id(dev, data, &id, extack) ?:
	      ilkn_link_attach(dev, parent->dev, parent->port, id, extack);
	if (err)
		return err;

	/* The default, ilkn%d, would take the next port's name */
	if (!tb[IFLA_IFNAME])
		snprintf(dev->name, sizeof(dev->name), "ilkn%u.%u", (u8)parent->port->index,
			 (u16)id);

	ilkn_netdev_set_mode(dev, mode ? nla_get_u32(mode) : ILKN_MODE_ETHER);
	return ilkn_link_apply_framing(dev, data, extack) ?: register_netdevice(dev);
}

ILKN_DEFINE_NEWLINK(ilkn_link_new)

static int ilkn_link_change(struct net_device *dev, struct nlattr *tb[], struct nlattr *data[],
			    struct netlink_ext_ack *extack)
{
	struct nlattr *channel = ilkn_link_attr(data, IFLA_ILKN_CHANNEL);
	struct nlattr *mode = ilkn_link_attr(data, IFLA_ILKN_MODE);
	struct ilkn_netdev *priv = netdev_priv(dev);

	if ((channel && nla_get_u32(channel) != priv->chan->id) ||
	    (mode && nla_get_u32(mode) != priv->mode)) {
		NL_SET_ERR_MSG(extack,
			       "channel and mode cannot change: delete the netdev and add it");
		return -EOPNOTSUPP;
	}
	return ilkn_link_apply_framing(dev, data, extack);
}

static size_t ilkn_link_get_size(const struct net_device *dev)
{
	return 2 * nla_total_size(sizeof(u32)) + 2 * nla_total_size(sizeof(u8));
}

static int ilkn_link_fill_info(struct sk_buff *skb, const struct net_device *dev)
{
	const struct ilkn_netdev *priv = netdev_priv(dev);

	if (nla_put_u32(skb, IFLA_ILKN_CHANNEL, priv->chan->id) ||
	    nla_put_u32(skb, IFLA_ILKN_MODE, priv->mode) ||
	    nla_put_u8(skb, IFLA_ILKN_FCS, priv->fcs) ||
	    nla_put_u8(skb, IFLA_ILKN_PAD, priv->pad))
		return -EMSGSIZE;
	return 0;
}

static struct net *ilkn_link_get_net(const struct net_device *dev)
{
	const struct ilkn_netdev *priv = netdev_priv(dev);

	return dev_net(priv->parent);
}

/* The port is not known yet, and no card has more vectors than this. */
static unsigned int ilkn_link_max_queues(void)
{
	return min_t(unsigned int, num_online_cpus(), ILKN_MAX_VECTORS);
}

static struct rtnl_link_ops ilkn_link_ops __read_mostly = {
	.kind			= KBUILD_MODNAME,
	.priv_size		= sizeof(struct ilkn_netdev),
	.maxtype		= IFLA_ILKN_MAX,
	.policy			= ilkn_link_policy,
	.setup			= ilkn_netdev_setup,
	.validate		= ilkn_link_validate,
	.newlink		= ILKN_NEWLINK(ilkn_link_new),
	.changelink		= ilkn_link_change,
	.get_size		= ilkn_link_get_size,
	.fill_info		= ilkn_link_fill_info,
	.get_link_net		= ilkn_link_get_net,
	.get_num_tx_queues	= ilkn_link_max_queues,
	.get_num_rx_queues	= ilkn_link_max_queues,
};
MODULE_ALIAS_RTNL_LINK("ilkn");

/* ndo_open has no extack to explain a refusal, but this has. */
static int ilkn_link_check_open(struct ilkn_netdev *priv, struct netlink_ext_ack *extack)
{
	struct ilkn_owner *owner = &priv->queues[0].owner;
	struct ilkn_port *port = priv->port;
	int err;

	mutex_lock(&port->lock);
	err = ilkn_channel_check_claim(owner, extack) ?:
	      owner->ops->check_setup(owner, port->setup, extack);
	mutex_unlock(&port->lock);
	return err;
}

static int ilkn_rtnl_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct netlink_ext_ack *extack = netdev_notifier_info_to_extack(info);
	struct net_device *dev = netdev_notifier_info_to_dev(info);

	if (dev->netdev_ops != &ilkn_netdev_ops)
		return NOTIFY_DONE;

	if (event == NETDEV_PRE_UP)
		return notifier_from_errno(ilkn_link_check_open(netdev_priv(dev), extack));
	if (event == NETDEV_GOING_DOWN)
		ilkn_netdev_prepare_close(netdev_priv(dev));
	return NOTIFY_DONE;
}

static struct notifier_block ilkn_rtnl_notifier = {
	.notifier_call = ilkn_rtnl_event,
};

struct net_device *ilkn_net_add_port(struct ilkn_port *port)
{
	struct net_device *dev;
	char name[IFNAMSIZ];
	int err;

	/* The name matches the folder in /dev, so udev should leave it */
	snprintf(name, sizeof(name), "ilkn%u", port->index);
	dev = alloc_netdev_mq(sizeof(struct ilkn_netdev), name, NET_NAME_PREDICTABLE,
			      ilkn_netdev_setup,
			      min(port->hw.num_vectors, 1 + port->hw.caps.secondaries));
	if (!dev)
		return ERR_PTR(-ENOMEM);

	rtnl_lock();
	if (netdev_name_in_use(&init_net, name)) {
		dev_warn(ilkn_port_dev(port), "another netdev is already named %s\n", name);
		strlcat(dev->name, "-%d", sizeof(dev->name));
	}
	err = ilkn_link_attach(dev, dev, port, 0, NULL);
	if (err)
		goto err_free;
	ilkn_netdev_set_mode(dev, ILKN_MODE_ETHER);
	ilkn_features_init(netdev_priv(dev));
	err = ilkn_config_framing(dev, false, false, NULL) ?: register_netdevice(dev);
	if (err)
		goto err_free;
	ilkn_features_follow_port(netdev_priv(dev));
	rtnl_unlock();
	return dev;

err_free:
	free_netdev(dev);
	rtnl_unlock();
	return ERR_PTR(err);
}

void ilkn_net_remove_port(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_channel *chan;
	unsigned long id;
	LIST_HEAD(list);

	ilkn_features_leave_port(priv);

	rtnl_lock();
	ilkn_monitors_unregister(priv->port, &list);
	xa_for_each_start(&priv->port->channels, id, chan, 1)
		if (chan->netdev)
			unregister_netdevice_queue(chan->netdev, &list);
	unregister_netdevice_queue(dev, &list);
	unregister_netdevice_many(&list);
	rtnl_unlock();
}

int ilkn_net_init(void)
{
	int err;

	err = register_netdevice_notifier(&ilkn_rtnl_notifier);
	if (err)
		return err;
	err = rtnl_link_register(&ilkn_link_ops);
	if (err)
		goto err_notifier;
	err = rtnl_link_register(&ilkn_monitor_link_ops);
	if (err)
		goto err_link;
	return 0;

err_link:
	rtnl_link_unregister(&ilkn_link_ops);
err_notifier:
	unregister_netdevice_notifier(&ilkn_rtnl_notifier);
	return err;
}

void ilkn_net_exit(void)
{
	rtnl_link_unregister(&ilkn_monitor_link_ops);
	rtnl_link_unregister(&ilkn_link_ops);
	unregister_netdevice_notifier(&ilkn_rtnl_notifier);
}
