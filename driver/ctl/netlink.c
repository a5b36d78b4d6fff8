// SPDX-License-Identifier: GPL-2.0
/* The commands of the generic netlink family. */

#include <linux/module.h>
#include <linux/rtnetlink.h>
#include <linux/sizes.h>
#include <net/sock.h>

#include "core/channel.h"

#include "ctl.h"
#include "netlink_diagnose.h"
#include "netlink_setup.h"
#include "netlink_snapshot.h"

/* Enough for 24 lanes' counters or findings */
#define ILKN_REPLY_BYTES	(SZ_16K - SZ_1K)
/* Calendar entries that fit in the smallest dump buffer */
#define ILKN_PIECE		64
#define ILKN_PIECES		(ILKN_MAX_CALENDAR / ILKN_PIECE)

#define ILKN_LINK_STATE_BITS	(ILKN_LINK_UP | ILKN_LINK_ALIGNED | ILKN_LINK_PEER_OK | \
				 ILKN_LINK_OOB_OK | ILKN_LINK_XOFF)
#define ILKN_LANE_STATE_BITS	(2 * ILKN_LANE_PRBS_LOCK - 1)

static struct genl_family ilkn_family;

/*
 * Writes a message's attributes after PORT, for a reader in @net, which may be
 * NULL. @index is a channel or a dump's position.
 */
typedef int ilkn_fill_fn(struct sk_buff *skb, const struct net *net, struct ilkn_port *port,
			 u32 index);

static int ilkn_put_message(struct sk_buff *skb, const struct net *net, u32 portid, u32 seq,
			    int flags, u8 cmd, ilkn_fill_fn *fill, struct ilkn_port *port,
			    u32 index)
{
	void *header;

	header = genlmsg_put(skb, portid, seq, &ilkn_family, flags, cmd);
	if (!header)
		return -EMSGSIZE;
	if (nla_put_u32(skb, ILKN_A_PORT, port->index) || (fill && fill(skb, net, port, index))) {
		genlmsg_cancel(skb, header);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

static int ilkn_put_counter(struct sk_buff *skb, int type, const char *name, u64 value)
{
	struct nlattr *nest;

	nest = nla_nest_start(skb, type);
	if (!nest || nla_put_string(skb, ILKN_A_COUNTER_NAME, name) ||
	    nla_put_u64_64bit(skb, ILKN_A_COUNTER_VALUE, value, ILKN_A_COUNTER_PAD))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int ilkn_put_state(struct sk_buff *skb, const struct ilkn_port *port)
{
	return nla_put_u32(skb, ILKN_A_STATE, port->link.status & ILKN_LINK_STATE_BITS);
}

static int ilkn_put_ifname(struct sk_buff *skb, const struct net *net,
			   const struct ilkn_channel *chan)
{
	char name[IFNAMSIZ];

	/* A name in another namespace would mean some other netdev in ours */
	if (!chan || !chan->netdev || dev_net(chan->netdev) != net)
		return 0;
	/* Without RTNL a rename may garble it, but it stays terminated */
	strscpy(name, chan->netdev->name, sizeof(name));
	return nla_put_string(skb, ILKN_A_IFNAME, name);
}

static int ilkn_put_caps(struct sk_buff *skb, const struct ilkn_caps *caps)
{
	struct nlattr *nest;

	nest = nla_nest_start(skb, ILKN_A_CAPS);
	if (!nest || nla_put_u32(skb, ILKN_A_CAPS_VERSION, caps->version) ||
	    nla_put_u32(skb, ILKN_A_CAPS_LANES, caps->lanes) ||
	    nla_put_u32(skb, ILKN_A_CAPS_LANE_RATE, caps->lane_rate) ||
	    nla_put_u32(skb, ILKN_A_CAPS_CHANNELS, caps->channels) ||
	    nla_put_u32(skb, ILKN_A_CAPS_QUEUES, caps->queues) ||
	    nla_put_u32(skb, ILKN_A_CAPS_FIFO, caps->fifo) ||
	    nla_put_u32(skb, ILKN_A_CAPS_CALENDAR, caps->calendar))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int ilkn_fill_link(struct sk_buff *skb, const struct net *net, struct ilkn_port *port,
			  u32 unused)
{
	const u32 *value = port->setup->value;

	return nla_put_string(skb, ILKN_A_BUS_INFO, pci_name(port->hw.pdev)) ?:
	       ilkn_put_ifname(skb, net, xa_load(&port->channels, 0)) ?:
	       ilkn_put_caps(skb, &port->hw.caps) ?:
	       ilkn_put_state(skb, port) ?:
	       nla_put_u32(skb, ILKN_A_SPEED, ilkn_link_speed(port)) ?:
	       ilkn_netlink_put_settings(skb, port->setup) ?:
	       ilkn_netlink_put_ranges(skb, port) ?:
	       nla_put_u32(skb, ILKN_A_TX_CALENDAR_LEN, value[ILKN_SET_TX_CALENDAR_LEN]) ?:
	       nla_put_u32(skb, ILKN_A_RX_CALENDAR_LEN, value[ILKN_SET_RX_CALENDAR_LEN]);
}

static int ilkn_fill_link_change(struct sk_buff *skb, const struct net *net, struct ilkn_port *port,
				 u32 unused)
{
	return ilkn_fill_link(skb, net, port, 0) ?: ilkn_netlink_put_loss(skb, port);
}

/* For reporting only: a stopped or faulty card has nothing to say. */
static u32 ilkn_read_live(struct ilkn_port *port, u32 reg)
{
	return ilkn_port_is_live(port) ? ilkn_read(&port->hw, reg) : 0;
}

static u32 ilkn_lane_state(struct ilkn_port *port, u32 lane)
{
	u32 status = ilkn_read_live(port, ilkn_lane_base(lane) + ILKN_LANE_REG_STATUS);

	return (status & ILKN_LANE_STATE_BITS) |
	       (status & ILKN_LANE_UNUSED_SIGNAL ? ILKN_LANE_STATE_SIGNAL : 0);
}

static int ilkn_put_lane(struct sk_buff *skb, struct ilkn_port *port, u32 lane)
{
	u32 i, base = ilkn_lane_base(lane);
	struct nlattr *nest;

	nest = nla_nest_start(skb, ILKN_A_LANE);
	if (!nest || nla_put_u32(skb, ILKN_A_LANE_INDEX, lane) ||
	    nla_put_u32(skb, ILKN_A_LANE_STATE, ilkn_lane_state(port, lane)) ||
	    nla_put_u32(skb, ILKN_A_LANE_SYNC_SPACING,
			ilkn_read_live(port, base + ILKN_LANE_REG_SYNC_SPACING)) ||
	    nla_put_u32(skb, ILKN_A_LANE_SKEW, ilkn_read_live(port, base + ILKN_LANE_REG_SKEW)))
		return -EMSGSIZE;

	for (i = 0; i < ILKN_LANE_COUNTERS; i++)
		if (ilkn_put_counter(skb, ILKN_A_LANE_COUNTER, ilkn_lane_counter_names[i],
				     port->stats.lane[lane][i].total))
			return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int ilkn_fill_stats(struct sk_buff *skb, const struct net *net, struct ilkn_port *port,
			   u32 unused)
{
	int err = ilkn_put_state(skb, port);
	u32 i;

	ilkn_stats_sample_port(port);
	for (i = 0; i < ILKN_PORT_COUNTERS && !err; i++)
		err = ilkn_put_counter(skb, ILKN_A_COUNTER, ilkn_port_counter_names[i],
				       ilkn_stats_port_counter(port, i));
	for (i = 0; i < port->hw.caps.lanes && !err; i++)
		err = ilkn_put_lane(skb, port, i);
	return err ?: ilkn_netlink_put_peer_calendar(skb, port) ?:
	       nla_put_u32(skb, ILKN_A_PEER_CALENDAR_PERIOD,
			   ilkn_read_live(port, ILKN_REG_PEER_CALENDAR)) ?:
	       nla_put_u32(skb, ILKN_A_PEER_BURST_MAX,
			   ilkn_read_live(port, ILKN_REG_PEER_BURST_MAX));
}

static int ilkn_fill_diagnosis(struct sk_buff *skb, const struct net *net, struct ilkn_port *port,
			       u32 unused)
{
	return ilkn_netlink_put_diagnosis(skb, port) ?:
	       ilkn_put_state(skb, port) ?:
	       ilkn_netlink_put_peer_calendar(skb, port);
}

static u32 ilkn_channel_flags(struct ilkn_port *port, u32 id, const struct ilkn_channel *chan)
{
	u32 state = chan ? ilkn_channel_state(chan) : 0;

	if (ilkn_setup_has_entry(port->setup, ILKN_TX, id))
		state |= ILKN_CHANNEL_STATE_TX_ENTRY;
	if (ilkn_setup_has_entry(port->setup, ILKN_RX, id))
		state |= ILKN_CHANNEL_STATE_RX_ENTRY;
	if (test_bit(id, port->nodes))
		state |= ILKN_CHANNEL_STATE_NODE;
	return state;
}

/* Anyone may ask, so a channel that was never used is not allocated for it. */
static int ilkn_fill_channel(struct sk_buff *skb, const struct net *net, struct ilkn_port *port,
			     u32 id)
{
	struct ilkn_channel *chan = xa_load(&port->channels, id);
	union ilkn_counter_array counters = {};
	u32 i, queued = 0, level = 0;
	int err;

	if (chan) {
		ilkn_channel_sample(chan);
		ilkn_channel_counters(chan, &counters);
		queued = ilkn_channel_tx_queued(chan);
		if (chan->owner[ILKN_RX] && ilkn_port_is_live(port))
			level = ilkn_hw_queue_fifo_level(&chan->queue->hw);
	}

	err = nla_put_u32(skb, ILKN_A_CHANNEL, id) ?:
	      ilkn_netlink_put_channel_state(skb, port, id, ilkn_channel_flags(port, id, chan)) ?:
	      ilkn_put_ifname(skb, net, chan) ?:
	      ilkn_netlink_put_channel_settings(skb, port->setup, id, id) ?:
	      nla_put_u32(skb, ILKN_A_TX_QUEUED, queued) ?:
	      nla_put_u32(skb, ILKN_A_RX_FIFO_LEVEL, level);
	for (i = 0; i < ILKN_CHANNEL_COUNTERS && !err; i++)
		err = ilkn_put_counter(skb, ILKN_A_COUNTER, ilkn_channel_counter_names[i],
				       counters.value[i]);
	return err;
}

static int ilkn_fill_owner(struct sk_buff *skb, const struct net *net, struct ilkn_port *port,
			   u32 id)
{
	struct ilkn_channel *chan = xa_load(&port->channels, id);

	return nla_put_u32(skb, ILKN_A_CHANNEL, id) ?:
	       nla_put_u32(skb, ILKN_A_CHANNEL_STATE, ilkn_channel_state(chan));
}

static struct sk_buff *ilkn_notification(const struct net *net, struct ilkn_port *port, u8 cmd,
					 ilkn_fill_fn *fill, u32 index)
{
	struct sk_buff *skb = genlmsg_new(GENLMSG_DEFAULT_SIZE, GFP_KERNEL);

	if (skb && ilkn_put_message(skb, net, 0, 0, 0, cmd, fill, port, index)) {
		nlmsg_free(skb);
		return NULL;
	}
	return skb;
}

/*
 * Anyone can make namespaces, so they share one message. Only the one that has
 * the port's netdev needs its own, which may name that.
 */
static void ilkn_notify(struct ilkn_port *port, u8 cmd, ilkn_fill_fn *fill, u32 index)
{
	const struct ilkn_channel *first = xa_load(&port->channels, 0);
	const struct net *home = first && first->netdev ? dev_net(first->netdev) : NULL;
	struct sk_buff *shared, *skb;
	struct net *net;

	/* This looks at the sockets of every namespace */
	if (!genl_has_listeners(&ilkn_family, &init_net, 0))
		return;

	shared = ilkn_notification(NULL, port, cmd, fill, index);
	down_read(&net_rwsem);
	for_each_net(net) {
		if (net == home)
			skb = ilkn_notification(net, port, cmd, fill, index);
		else
			skb = shared ? skb_clone(shared, GFP_KERNEL) : NULL;
		if (skb)
			genlmsg_multicast_netns(&ilkn_family, net, skb, 0, 0, GFP_KERNEL);
		else
			genl_set_err(&ilkn_family, net, 0, 0, -ENOBUFS);
	}
	up_read(&net_rwsem);
	consume_skb(shared);
}

static int ilkn_netlink_port_event(struct notifier_block *block, unsigned long event, void *data)
{
	struct ilkn_port *port = container_of(block, struct ilkn_netlink, listener)->port;
	const u32 *channel = data;

	if (event == ILKN_PORT_LINK_CHANGED || event == ILKN_PORT_SETUP_CHANGED)
		ilkn_notify(port, ILKN_CMD_LINK_CHANGE_NTF, ilkn_fill_link_change, 0);
	else if (event == ILKN_PORT_OWNER_CHANGED)
		ilkn_notify(port, ILKN_CMD_CHANNEL_CHANGE_NTF, ilkn_fill_owner, *channel);
	return NOTIFY_DONE;
}

void ilkn_netlink_add_port(struct ilkn_netlink *netlink, struct ilkn_port *port)
{
	netlink->port = port;
	netlink->listener.notifier_call = ilkn_netlink_port_event;

	mutex_lock(&port->lock);
	ilkn_port_add_listener(port, &netlink->listener);
	ilkn_notify(port, ILKN_CMD_LINK_CHANGE_NTF, ilkn_fill_link_change, 0);
	mutex_unlock(&port->lock);
}

void ilkn_netlink_remove_port(struct ilkn_netlink *netlink)
{
	struct ilkn_port *port = netlink->port;

	mutex_lock(&port->lock);
	ilkn_port_del_listener(port, &netlink->listener);
	ilkn_notify(port, ILKN_CMD_LINK_DEL_NTF, NULL, 0);
	mutex_unlock(&port->lock);
}

static void ilkn_unlock_and_put(struct ilkn_port *port)
{
	mutex_unlock(&port->lock);
	ilkn_port_put(port);
}

/* Returns NULL unless there is such a port, and it still has its card. */
static struct ilkn_port *ilkn_get_and_lock(unsigned int index)
{
	struct ilkn_port *port = ilkn_port_get(index);

	if (!port)
		return NULL;

	mutex_lock(&port->lock);
	if (port->removed) {
		ilkn_unlock_and_put(port);
		return NULL;
	}
	return port;
}

static struct ilkn_port *ilkn_get_and_lock_requested(struct nlattr **attrs,
						     struct netlink_ext_ack *extack)
{
	struct ilkn_port *port;

	if (!attrs || !attrs[ILKN_A_PORT]) {
		NL_SET_ERR_MSG(extack, "the request names no port");
		return ERR_PTR(-EINVAL);
	}

	port = ilkn_get_and_lock(nla_get_u32(attrs[ILKN_A_PORT]));
	if (!port) {
		NL_SET_ERR_MSG_FMT(extack, "there is no port ilkn%u",
				   nla_get_u32(attrs[ILKN_A_PORT]));
		return ERR_PTR(-ENODEV);
	}
	return port;
}

static int ilkn_requested_channel(const struct ilkn_port *port, struct genl_info *info, u32 *id)
{
	if (GENL_REQ_ATTR_CHECK(info, ILKN_A_CHANNEL))
		return -EINVAL;
	*id = nla_get_u32(info->attrs[ILKN_A_CHANNEL]);
	return ilkn_channel_check_id(port, *id, info->extack);
}

static int ilkn_reply(struct genl_info *info, ilkn_fill_fn *fill)
{
	u8 cmd = info->genlhdr->cmd;
	struct ilkn_port *port;
	struct sk_buff *skb;
	int err = 0;
	u32 id = 0;

	skb = genlmsg_new(ILKN_REPLY_BYTES, GFP_KERNEL);
	if (!skb)
		return -ENOMEM;

	port = ilkn_get_and_lock_requested(info->attrs, info->extack);
	if (IS_ERR(port)) {
		nlmsg_free(skb);
		return PTR_ERR(port);
	}

	ilkn_link_update(port);
	if (cmd == ILKN_CMD_CHANNEL_GET)
		err = ilkn_requested_channel(port, info, &id);
	if (!err)
		err = ilkn_put_message(skb, genl_info_net(info), info->snd_portid, info->snd_seq,
				       0, cmd, fill, port, id);
	ilkn_unlock_and_put(port);
	if (err) {
		nlmsg_free(skb);
		return err;
	}
	return genlmsg_reply(skb, info);
}

static int ilkn_link_get(struct sk_buff *skb, struct genl_info *info)
{
	return ilkn_reply(info, ilkn_fill_link);
}

static int ilkn_stats_get(struct sk_buff *skb, struct genl_info *info)
{
	return ilkn_reply(info, ilkn_fill_stats);
}

static int ilkn_diagnosis_get(struct sk_buff *skb, struct genl_info *info)
{
	return ilkn_reply(info, ilkn_fill_diagnosis);
}

static int ilkn_channel_get_one(struct sk_buff *skb, struct genl_info *info)
{
	return ilkn_reply(info, ilkn_fill_channel);
}

static int ilkn_dump_one(struct sk_buff *skb, struct netlink_callback *cb, u8 cmd,
			 ilkn_fill_fn *fill, struct ilkn_port *port, u32 index)
{
	struct nlmsghdr *header = (struct nlmsghdr *)skb_tail_pointer(skb);
	int err;

	err = ilkn_put_message(skb, sock_net(cb->skb->sk), NETLINK_CB(cb->skb).portid,
			       cb->nlh->nlmsg_seq, NLM_F_MULTI, cmd, fill, port, index);
	if (!err)
		nl_dump_check_consistent(cb, header);
	return err;
}

/* A full buffer is no error: the dump goes on in the next one. */
static int ilkn_dump_result(struct sk_buff *skb, int err)
{
	return err == -EMSGSIZE && skb->len ? skb->len : err;
}

/* Do and dump share a policy. What a dump ignored could never gain a meaning. */
static bool ilkn_dump_has_filter(struct netlink_callback *cb, int type)
{
	struct nlattr **attrs = genl_info_dump(cb)->attrs;

	if (!attrs || !attrs[type])
		return false;
	NL_SET_ERR_MSG_ATTR(cb->extack, attrs[type], "this dump takes no such filter");
	return true;
}

static int ilkn_link_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	int err = 0;

	if (ilkn_dump_has_filter(cb, ILKN_A_PORT))
		return -EINVAL;

	for (; cb->args[0] < ILKN_MAX_PORTS; cb->args[0]++) {
		struct ilkn_port *port = ilkn_get_and_lock(cb->args[0]);

		if (!port)
			continue;
		ilkn_link_update(port);
		err = ilkn_dump_one(skb, cb, ILKN_CMD_LINK_GET, ilkn_fill_link, port, 0);
		ilkn_unlock_and_put(port);
		if (err)
			break;
	}
	return ilkn_dump_result(skb, err);
}

static int ilkn_channel_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct ilkn_channel *chan;
	struct ilkn_port *port;
	unsigned long id;
	int err = 0;

	if (ilkn_dump_has_filter(cb, ILKN_A_CHANNEL))
		return -EINVAL;
	port = ilkn_get_and_lock_requested(genl_info_dump(cb)->attrs, cb->extack);
	if (IS_ERR(port))
		return PTR_ERR(port);

	xa_for_each_start(&port->channels, id, chan, cb->args[0]) {
		err = ilkn_dump_one(skb, cb, ILKN_CMD_CHANNEL_GET, ilkn_fill_channel, port, id);
		if (err)
			break;
		cb->args[0] = id + 1;
	}
	ilkn_unlock_and_put(port);
	return ilkn_dump_result(skb, err);
}

/* A set-up's parts: the settings, pieces of each calendar, then runs of channels */
enum {
	ILKN_PART_SETTINGS,
	ILKN_PART_CALENDARS,
	ILKN_PART_CHANNELS = ILKN_PART_CALENDARS + ILKN_DIRS * ILKN_PIECES,
};

static u32 ilkn_run_length(const struct ilkn_port *port, u32 first,
			   const struct ilkn_channel_settings *like)
{
	u32 id = first;

	while (id < port->hw.caps.channels &&
	       !memcmp(&port->setup->channel[id], like, sizeof(*like)))
		id++;
	return id - first;
}

static int ilkn_fill_setup(struct sk_buff *skb, const struct net *net, struct ilkn_port *port,
			   u32 part)
{
	const struct ilkn_setup *setup = port->setup;
	u32 piece = part - ILKN_PART_CALENDARS;
	u32 id = part - ILKN_PART_CHANNELS;
	u32 first;

	first = piece % ILKN_PIECES * ILKN_PIECE;
	if (part == ILKN_PART_SETTINGS)
		return ilkn_netlink_put_settings(skb, setup);
	if (part < ILKN_PART_CHANNELS)
		return ilkn_netlink_put_calendar(skb, setup, piece / ILKN_PIECES, first,
						 first + ILKN_PIECE);
	return ilkn_netlink_put_channel_settings(skb, setup, id, id - 1 +
						 ilkn_run_length(port, id, &setup->channel[id]));
}

/* The part after @part, passing over empty pieces and channels with the defaults */
static u32 ilkn_next_part(const struct ilkn_port *port, u32 part)
{
	const u32 *len = &port->setup->value[ILKN_SET_TX_CALENDAR_LEN];
	u32 piece, id = 0;

	/* An empty calendar still has its first piece */
	for (piece = part + 1 - ILKN_PART_CALENDARS; piece < ILKN_DIRS * ILKN_PIECES; piece++)
		if (piece % ILKN_PIECES * ILKN_PIECE < max(len[piece / ILKN_PIECES], 1U))
			return ILKN_PART_CALENDARS + piece;

	if (part >= ILKN_PART_CHANNELS) {
		id = part - ILKN_PART_CHANNELS;
		id += ilkn_run_length(port, id, &port->setup->channel[id]);
	}
	return ILKN_PART_CHANNELS + id + ilkn_run_length(port, id, &ilkn_channel_defaults);
}

static int ilkn_setup_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct ilkn_port *port;
	int err = 0;

	port = ilkn_get_and_lock_requested(genl_info_dump(cb)->attrs, cb->extack);
	if (IS_ERR(port))
		return PTR_ERR(port);

	/* 0 would turn the check off */
	cb->seq = port->setup_generation << 1 | 1;
	while (!err && cb->args[0] < ILKN_PART_CHANNELS + port->hw.caps.channels) {
		err = ilkn_dump_one(skb, cb, ILKN_CMD_SETUP_GET, ilkn_fill_setup, port,
				    cb->args[0]);
		if (!err)
			cb->args[0] = ilkn_next_part(port, cb->args[0]);
	}
	ilkn_unlock_and_put(port);
	return ilkn_dump_result(skb, err);
}

static int ilkn_apply_request(struct ilkn_port *port, struct genl_info *info)
{
	struct ilkn_setup *setup;
	int err;

	setup = info->attrs[ILKN_A_DEFAULTS] ? ilkn_setup_defaults(port) : ilkn_setup_copy(port);
	if (!setup)
		return -ENOMEM;

	err = ilkn_netlink_parse_setup(port, setup, info);
	if (err) {
		kvfree(setup);
		return err;
	}
	return ilkn_setup_replace(port, setup, info->extack);
}

static int ilkn_link_set(struct sk_buff *skb, struct genl_info *info)
{
	struct ilkn_port *port;
	int err;

	rtnl_lock();
	port = ilkn_get_and_lock_requested(info->attrs, info->extack);
	if (IS_ERR(port)) {
		err = PTR_ERR(port);
	} else {
		err = ilkn_apply_request(port, info);
		ilkn_unlock_and_put(port);
	}
	rtnl_unlock();
	return err;
}

static int ilkn_channel_command(struct sk_buff *skb, struct genl_info *info)
{
	struct ilkn_port *port = ilkn_get_and_lock_requested(info->attrs, info->extack);
	u8 cmd = info->genlhdr->cmd;
	struct ilkn_channel *chan;
	int err;
	u32 id;

	if (IS_ERR(port))
		return PTR_ERR(port);

	err = ilkn_requested_channel(port, info, &id);
	if (!err && cmd == ILKN_CMD_CHANNEL_DISCARD) {
		chan = xa_load(&port->channels, id);
		err = chan ? ilkn_channel_discard(chan, info->extack) : 0;
	} else if (!err) {
		err = ilkn_channel_set_node(port, id, cmd == ILKN_CMD_NODE_ADD, info->extack);
	}
	ilkn_unlock_and_put(port);
	return err;
}

static int ilkn_snapshot_start(struct sk_buff *skb, struct genl_info *info)
{
	struct ilkn_port *port = ilkn_get_and_lock_requested(info->attrs, info->extack);
	int err;

	if (IS_ERR(port))
		return PTR_ERR(port);

	err = ilkn_netlink_start_snapshot(port, info->attrs[ILKN_A_SNAPSHOT_ON_DATA], skb,
					  info->extack);
	ilkn_unlock_and_put(port);
	return err;
}

static int ilkn_fill_snapshot(struct sk_buff *skb, const struct net *net, struct ilkn_port *port,
			      u32 piece)
{
	return ilkn_netlink_put_snapshot(skb, port, piece);
}

/* Its last call adds nothing, and so checks that the snapshot has lasted to the end. */
static int ilkn_snapshot_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct ilkn_port *port;
	int pieces, err = 0;

	port = ilkn_get_and_lock_requested(genl_info_dump(cb)->attrs, cb->extack);
	if (IS_ERR(port))
		return PTR_ERR(port);

	cb->seq = port->hw.captures << 1 | 1;
	pieces = ilkn_netlink_check_snapshot(port, cb->skb, cb->extack);
	while (!err && cb->args[0] < pieces) {
		err = ilkn_dump_one(skb, cb, ILKN_CMD_SNAPSHOT_GET, ilkn_fill_snapshot, port,
				    cb->args[0]);
		if (!err)
			cb->args[0]++;
	}
	ilkn_unlock_and_put(port);
	return pieces < 0 ? pieces : (int)skb->len ?: err;
}

static const struct nla_policy ilkn_port_policy[] = {
	[ILKN_A_PORT]		= { .type = NLA_U32 },
};

static const struct nla_policy ilkn_channel_policy[] = {
	[ILKN_A_PORT]		= { .type = NLA_U32 },
	[ILKN_A_CHANNEL]	= { .type = NLA_U32 },
};

static const struct nla_policy ilkn_snapshot_policy[] = {
	[ILKN_A_PORT]			= { .type = NLA_U32 },
	[ILKN_A_SNAPSHOT_ON_DATA]	= { .type = NLA_FLAG },
};

#define ILKN_OP(name, attrs, ...) \
	{ .cmd = ILKN_CMD_##name, .policy = ilkn_##attrs##_policy, \
	  .maxattr = ARRAY_SIZE(ilkn_##attrs##_policy) - 1, __VA_ARGS__ }

static const struct genl_ops ilkn_ops[] = {
	ILKN_OP(LINK_GET, port, .doit = ilkn_link_get, .dumpit = ilkn_link_dump),
	ILKN_OP(LINK_SET, set, .doit = ilkn_link_set, .flags = GENL_ADMIN_PERM),
	ILKN_OP(SETUP_GET, port, .dumpit = ilkn_setup_dump),
	ILKN_OP(STATS_GET, port, .doit = ilkn_stats_get),
	ILKN_OP(DIAGNOSE, port, .doit = ilkn_diagnosis_get),
	ILKN_OP(CHANNEL_GET, channel, .doit = ilkn_channel_get_one, .dumpit = ilkn_channel_dump),
	ILKN_OP(CHANNEL_DISCARD, channel, .doit = ilkn_channel_command, .flags = GENL_ADMIN_PERM),
	ILKN_OP(NODE_ADD, channel, .doit = ilkn_channel_command, .flags = GENL_ADMIN_PERM),
	ILKN_OP(NODE_DEL, channel, .doit = ilkn_channel_command, .flags = GENL_ADMIN_PERM),
	ILKN_OP(SNAPSHOT_START, snapshot, .doit = ilkn_snapshot_start, .flags = GENL_ADMIN_PERM),
	ILKN_OP(SNAPSHOT_GET, port, .dumpit = ilkn_snapshot_dump, .flags = GENL_ADMIN_PERM),
};

static const struct genl_multicast_group ilkn_groups[] = {
	{ .name = ILKN_MCGRP_MONITOR },
};

static struct genl_family ilkn_family __ro_after_init = {
	.name		= ILKN_FAMILY_NAME,
	.version	= ILKN_FAMILY_VERSION,
	.module		= THIS_MODULE,
	.netnsok	= true,
	.parallel_ops	= true,
	.ops		= ilkn_ops,
	.n_ops		= ARRAY_SIZE(ilkn_ops),
	.mcgrps		= ilkn_groups,
	.n_mcgrps	= ARRAY_SIZE(ilkn_groups),
};
MODULE_ALIAS_GENL_FAMILY(ILKN_FAMILY_NAME);

int __init ilkn_netlink_init(void)
{
	return genl_register_family(&ilkn_family);
}

void ilkn_netlink_exit(void)
{
	genl_unregister_family(&ilkn_family);
}
