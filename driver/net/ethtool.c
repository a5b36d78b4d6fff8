// SPDX-License-Identifier: GPL-2.0
/* ethtool, alike on the port's netdev and on the channels'. */

#include <linux/log2.h>

#include "core/diagnose.h"
#include "hw/selftest.h"

#include "config.h"
#include "ethtool.h"
#include "loopback.h"
#include "moderation.h"
#include "queues.h"
#include "rss.h"
#include "stats.h"
#include "timestamp.h"

/* The card takes more, but xskxceiver fills a ring from one of this size */
#define ILKN_LARGEST_RING	8192
#define ILKN_REGS_VERSION	1
#define ILKN_FLAG_FCS		BIT(0)
#define ILKN_FLAG_PAD		BIT(1)

static const char ilkn_flag_names[][ETH_GSTRING_LEN] = { "fcs", "pad" };

/* These disturb no traffic. The loopback test, which does, comes after them. */
static const struct {
	const char *name;
	int (*run)(struct ilkn_hw *hw);
} ilkn_online_tests[] = {
	{ "Register test  (online)", ilkn_hw_test_registers },
	{ "Interrupt test (online)", ilkn_hw_test_interrupts },
	{ "DMA test       (online)", ilkn_hw_test_dma },
};

#define ILKN_ONLINE_TESTS	ARRAY_SIZE(ilkn_online_tests)

/* The channel's counters that neither stats64 nor the pause statistics show */
static const u8 ilkn_channel_extras[] = {
	ILKN_COUNTER(rx_gaps),
	ILKN_COUNTER(rx_aborts),
	ILKN_COUNTER(rx_fcs_errors),
	ILKN_COUNTER(rx_xoff_ns),
	ILKN_COUNTER(tx_xoff_ns),
};

static const char * const ilkn_napi_counter_names[ILKN_NAPI_COUNTERS] = {
	[ILKN_ALLOC_FAILURES]	= "rx_alloc_failures",
	[ILKN_XDP_DROP]		= "rx_xdp_drop",
	[ILKN_XDP_TX]		= "rx_xdp_tx",
	[ILKN_XDP_REDIRECT]	= "rx_xdp_redirect",
	[ILKN_XDP_ERRORS]	= "rx_xdp_errors",
};

static void ilkn_get_drvinfo(struct net_device *dev, struct ethtool_drvinfo *info)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	strscpy(info->driver, KBUILD_MODNAME, sizeof(info->driver));
	strscpy(info->bus_info, pci_name(priv->port->hw.pdev), sizeof(info->bus_info));
	ilkn_port_version(priv->port, info->fw_version, sizeof(info->fw_version));
}

static int ilkn_get_link_ksettings(struct net_device *dev, struct ethtool_link_ksettings *link)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_port *port = priv->port;

	link->base.port = PORT_OTHER;
	link->base.autoneg = AUTONEG_DISABLE;
	link->base.speed = SPEED_UNKNOWN;
	link->base.duplex = DUPLEX_UNKNOWN;

	mutex_lock(&port->lock);
	if (ilkn_link_up(port)) {
		link->base.speed = ilkn_link_speed(port);
		link->base.duplex = port->setup->value[ILKN_SET_DIRECTION] == ILKN_HW_DUPLEX ?
				    DUPLEX_FULL : DUPLEX_HALF;
		link->lanes = ilkn_link_lanes(port);
	}
	mutex_unlock(&port->lock);
	return 0;
}

struct ilkn_first_finding {
	bool found;
	int state;
	int substate;
};

static void ilkn_keep_first(const struct ilkn_finding *finding, void *context)
{
	struct ilkn_first_finding *first = context;

	if (!first->found)
		*first = (struct ilkn_first_finding) { true, finding->state, finding->substate };
}

static int ilkn_get_link_ext_state(struct net_device *dev, struct ethtool_link_ext_state_info *info)
{
	struct ilkn_first_finding first = { .state = -1 };
	struct ilkn_netdev *priv = netdev_priv(dev);

	mutex_lock(&priv->port->lock);
	if (!ilkn_link_up(priv->port))
		ilkn_diagnose(priv->port, ilkn_keep_first, &first);
	mutex_unlock(&priv->port->lock);
	if (first.state < 0)
		return -ENODATA;

	info->link_ext_state = first.state;
	info->__link_ext_substate = first.substate;
	return 0;
}

static void ilkn_get_ringparam(struct net_device *dev, struct ethtool_ringparam *ring,
			       struct kernel_ethtool_ringparam *kernel,
			       struct netlink_ext_ack *extack)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	ring->tx_max_pending = ILKN_LARGEST_RING;
	ring->rx_max_pending = ILKN_LARGEST_RING;
	ring->tx_pending = priv->ring_size[ILKN_TX];
	ring->rx_pending = priv->ring_size[ILKN_RX];
}

static int ilkn_set_ringparam(struct net_device *dev, struct ethtool_ringparam *ring,
			      struct kernel_ethtool_ringparam *kernel,
			      struct netlink_ext_ack *extack)
{
	const u32 size[ILKN_DIRS] = { ring->tx_pending, ring->rx_pending };
	struct ilkn_netdev *priv = netdev_priv(dev);
	enum ilkn_dir dir;

	for (dir = 0; dir < ILKN_DIRS; dir++) {
		if (size[dir] < ILKN_MIN_RING || !is_power_of_2(size[dir])) {
			NL_SET_ERR_MSG_FMT(extack, "%s %u is not a power of two from %u to %u",
					   ilkn_dir_names[dir], size[dir], ILKN_MIN_RING,
					   ILKN_LARGEST_RING);
			return -EINVAL;
		}
	}
	return ilkn_netdev_replace_rings(dev, priv->num_queues, size, priv->prog);
}

/* To ethtool, a channel is a pair of rings with their interrupt. */
static void ilkn_get_channels(struct net_device *dev, struct ethtool_channels *channels)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	channels->max_combined = priv->max_queues;
	channels->combined_count = priv->num_queues;
}

static int ilkn_set_channels(struct net_device *dev, struct ethtool_channels *channels)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	return ilkn_netdev_replace_rings(dev, channels->combined_count, priv->ring_size,
					 priv->prog);
}

static int ilkn_get_coalesce(struct net_device *dev, struct ethtool_coalesce *coalesce,
			     struct kernel_ethtool_coalesce *kernel, struct netlink_ext_ack *extack)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	const struct ilkn_coalesce *now = priv->queues[0].coalesce;

	if (!(priv->port->hw.caps.features & ILKN_FEATURE_COALESCE)) {
		NL_SET_ERR_MSG(extack, "this card has no interrupt moderation");
		return -EOPNOTSUPP;
	}

	coalesce->tx_coalesce_usecs = now[ILKN_TX].usecs;
	coalesce->tx_max_coalesced_frames = now[ILKN_TX].count;
	coalesce->rx_coalesce_usecs = now[ILKN_RX].usecs;
	coalesce->rx_max_coalesced_frames = now[ILKN_RX].count;
	coalesce->use_adaptive_tx_coalesce = now[ILKN_TX].adaptive;
	coalesce->use_adaptive_rx_coalesce = now[ILKN_RX].adaptive;
	return 0;
}

/* The core calls get_coalesce first, so the card has the feature. */
static int ilkn_set_coalesce(struct net_device *dev, struct ethtool_coalesce *coalesce,
			     struct kernel_ethtool_coalesce *kernel, struct netlink_ext_ack *extack)
{
	const struct ilkn_coalesce wanted[ILKN_DIRS] = {
		[ILKN_TX] = { coalesce->tx_coalesce_usecs, coalesce->tx_max_coalesced_frames,
			      coalesce->use_adaptive_tx_coalesce },
		[ILKN_RX] = { coalesce->rx_coalesce_usecs, coalesce->rx_max_coalesced_frames,
			      coalesce->use_adaptive_rx_coalesce },
	};
	struct ilkn_netdev *priv = netdev_priv(dev);
	u32 i;

	if ((coalesce->tx_coalesce_usecs | coalesce->tx_max_coalesced_frames |
	     coalesce->rx_coalesce_usecs | coalesce->rx_max_coalesced_frames) > U16_MAX) {
		NL_SET_ERR_MSG(extack, "usecs and frames go up to 65535");
		return -ERANGE;
	}

	for (i = 0; i < priv->max_queues; i++)
		ilkn_moderation_set(&priv->queues[i], wanted);
	return 0;
}

/* Pause is XOFF, and the calendars decide whether a channel has it. */
static void ilkn_get_pauseparam(struct net_device *dev, struct ethtool_pauseparam *pause)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_port *port = priv->port;

	mutex_lock(&port->lock);
	pause->tx_pause = ilkn_setup_has_entry(port->setup, ILKN_TX, priv->chan->id);
	pause->rx_pause = ilkn_setup_has_entry(port->setup, ILKN_RX, priv->chan->id);
	mutex_unlock(&port->lock);
}

static void ilkn_get_pause_stats(struct net_device *dev, struct ethtool_pause_stats *stats)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	union ilkn_counter_array counters;

	mutex_lock(&priv->port->lock);
	ilkn_channel_sample(priv->chan);
	mutex_unlock(&priv->port->lock);
	ilkn_netdev_counters(priv, &counters);

	/* Our receiver sends the XOFFs, and our transmitter gets them */
	stats->tx_pause_frames = counters.named.rx_xoffs;
	stats->rx_pause_frames = counters.named.tx_xoffs;
}

/* Stores pairs of offset and value; with no buffer it only counts them. */
static u32 ilkn_dump_block(struct ilkn_port *port, __le32 *dump, u32 count, u32 first, u32 end)
{
	u32 reg;

	for (reg = first; reg < end; reg += 4, count++) {
		if (!dump)
			continue;
		dump[2 * count] = cpu_to_le32(reg);
		dump[2 * count + 1] = cpu_to_le32(ilkn_read(&port->hw, reg));
	}
	return count;
}

static u32 ilkn_dump_registers(struct ilkn_port *port, __le32 *dump)
{
	u32 i, base, n = 0;

	n = ilkn_dump_block(port, dump, n, ILKN_REG_ID, ILKN_REG_RESET + 4);
	n = ilkn_dump_block(port, dump, n, ILKN_REG_CAP_FEATURES, ILKN_REG_CAP_DESKEW + 4);
	n = ilkn_dump_block(port, dump, n, ILKN_REG_LINK_CONTROL, ILKN_REG_PEER_BURST_SHORT + 4);
	if (ilkn_hw_has_diagnostics(&port->hw))
		n = ilkn_dump_block(port, dump, n, ILKN_REG_PEER_BURST_CUT,
				    ILKN_REG_RX_OPEN_PACKET + 4);
	n = ilkn_dump_block(port, dump, n, ILKN_LINK_COUNTER_BASE,
			    ILKN_LINK_COUNTER_BASE + ILKN_LINK_COUNTERS * ILKN_COUNTER_STRIDE);
	n = ilkn_dump_block(port, dump, n, ilkn_setting_base(0),
			    ilkn_setting_base(ilkn_caps_settings(&port->hw.caps)));
	for (i = 0; i < port->hw.caps.lanes; i++) {
		base = ilkn_lane_base(i);
		n = ilkn_dump_block(port, dump, n, base, base + ILKN_LANE_REG_SKEW + 4);
		base += ILKN_LANE_COUNTER_BASE;
		n = ilkn_dump_block(port, dump, n, base,
				    base + ILKN_LANE_COUNTERS * ILKN_COUNTER_STRIDE);
	}
	return n;
}

static int ilkn_get_regs_len(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	return ilkn_dump_registers(priv->port, NULL) * 2 * sizeof(__le32);
}

/* Rings and vectors are left out: they hold bus addresses, and other owners' state. */
static void ilkn_get_regs(struct net_device *dev, struct ethtool_regs *regs, void *dump)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	regs->version = ILKN_REGS_VERSION;
	mutex_lock(&priv->port->lock);
	if (priv->port->running)
		ilkn_dump_registers(priv->port, dump);
	mutex_unlock(&priv->port->lock);
}

static void ilkn_self_test(struct net_device *dev, struct ethtool_test *test, u64 *results)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_port *port = priv->port;
	/* They use the whole card, not just this netdev's channel */
	bool allowed = capable(CAP_NET_ADMIN);
	unsigned int i;

	mutex_lock(&port->lock);
	for (i = 0; i <= ILKN_ONLINE_TESTS; i++) {
		if (i == ILKN_ONLINE_TESTS && !(test->flags & ETH_TEST_FL_OFFLINE))
			results[i] = 0;
		else if (!allowed)
			results[i] = EPERM;
		else if (!port->running)
			results[i] = ENODEV;
		else if (i < ILKN_ONLINE_TESTS)
			results[i] = -ilkn_online_tests[i].run(&port->hw);
		else
			results[i] = -ilkn_test_loopback(port);
		if (results[i])
			test->flags |= ETH_TEST_FL_FAILED;
	}
	mutex_unlock(&port->lock);
}

static int ilkn_get_sset_count(struct net_device *dev, int set)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	switch (set) {
	case ETH_SS_STATS:
		return ARRAY_SIZE(ilkn_channel_extras) + 1 + ILKN_NAPI_COUNTERS +
		       ILKN_PORT_COUNTERS + priv->port->hw.caps.lanes * ILKN_LANE_COUNTERS;
	case ETH_SS_TEST:
		return ILKN_ONLINE_TESTS + 1;
	case ETH_SS_PRIV_FLAGS:
		return ARRAY_SIZE(ilkn_flag_names);
	default:
		return -EOPNOTSUPP;
	}
}

static void ilkn_get_strings(struct net_device *dev, u32 set, u8 *data)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	unsigned int lane, i;

	switch (set) {
	case ETH_SS_STATS:
		for (i = 0; i < ARRAY_SIZE(ilkn_channel_extras); i++)
			ethtool_puts(&data, ilkn_channel_counter_names[ilkn_channel_extras[i]]);
		ethtool_puts(&data, "tx_stalls");
		for (i = 0; i < ILKN_NAPI_COUNTERS; i++)
			ethtool_puts(&data, ilkn_napi_counter_names[i]);
		for (i = 0; i < ILKN_PORT_COUNTERS; i++)
			ethtool_puts(&data, ilkn_port_counter_names[i]);
		for (lane = 0; lane < priv->port->hw.caps.lanes; lane++)
			for (i = 0; i < ILKN_LANE_COUNTERS; i++)
				ethtool_sprintf(&data, "lane%u_%s", lane,
						ilkn_lane_counter_names[i]);
		break;
	case ETH_SS_TEST:
		for (i = 0; i < ILKN_ONLINE_TESTS; i++)
			ethtool_puts(&data, ilkn_online_tests[i].name);
		ethtool_puts(&data, "Loopback test (offline)");
		break;
	case ETH_SS_PRIV_FLAGS:
		memcpy(data, ilkn_flag_names, sizeof(ilkn_flag_names));
		break;
	}
}

static u64 *ilkn_sum_queue_counters(const struct ilkn_netdev *priv, u64 *data)
{
	const struct ilkn_net_queue *queue;
	unsigned int i;

	memset(data, 0, (1 + ILKN_NAPI_COUNTERS) * sizeof(*data));
	for (queue = priv->queues; queue < priv->queues + priv->max_queues; queue++) {
		data[0] += queue->tx_stalls;
		for (i = 0; i < ILKN_NAPI_COUNTERS; i++)
			data[1 + i] += ilkn_napi_counter(queue, i);
	}
	return data + 1 + ILKN_NAPI_COUNTERS;
}

static void ilkn_get_ethtool_stats(struct net_device *dev, struct ethtool_stats *stats, u64 *data)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	struct ilkn_port *port = priv->port;
	union ilkn_counter_array counters;
	unsigned int lane, i;

	mutex_lock(&port->lock);
	ilkn_stats_sample_port(port);
	ilkn_channel_sample(priv->chan);
	ilkn_netdev_counters(priv, &counters);

	for (i = 0; i < ARRAY_SIZE(ilkn_channel_extras); i++)
		*data++ = counters.value[ilkn_channel_extras[i]];
	data = ilkn_sum_queue_counters(priv, data);
	for (i = 0; i < ILKN_PORT_COUNTERS; i++)
		*data++ = ilkn_stats_port_counter(port, i);
	for (lane = 0; lane < port->hw.caps.lanes; lane++)
		for (i = 0; i < ILKN_LANE_COUNTERS; i++)
			*data++ = port->stats.lane[lane][i].total;
	mutex_unlock(&port->lock);
}

/* The port's netdev has no link type, so this is its way to set fcs and pad. */
static u32 ilkn_get_priv_flags(struct net_device *dev)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	return (priv->fcs ? ILKN_FLAG_FCS : 0) | (priv->pad ? ILKN_FLAG_PAD : 0);
}

static int ilkn_set_priv_flags(struct net_device *dev, u32 flags)
{
	if (flags & ~(ILKN_FLAG_FCS | ILKN_FLAG_PAD))
		return -EINVAL;
	return ilkn_config_framing(dev, flags & ILKN_FLAG_FCS, flags & ILKN_FLAG_PAD, NULL);
}

ILKN_DEFINE_RXFH(ilkn_rss_get, ilkn_rss_set)

const struct ethtool_ops ilkn_ethtool_ops = {
	.cap_link_lanes_supported	= true,
	.supported_coalesce_params	= ETHTOOL_COALESCE_USECS | ETHTOOL_COALESCE_MAX_FRAMES |
					  ETHTOOL_COALESCE_USE_ADAPTIVE,
	.get_drvinfo			= ilkn_get_drvinfo,
	.get_link			= ethtool_op_get_link,
	.get_link_ksettings		= ilkn_get_link_ksettings,
	.get_link_ext_state		= ilkn_get_link_ext_state,
	.get_ringparam			= ilkn_get_ringparam,
	.set_ringparam			= ilkn_set_ringparam,
	.get_channels			= ilkn_get_channels,
	.set_channels			= ilkn_set_channels,
	.get_rxfh_key_size		= ilkn_rss_key_size,
	.get_rxfh_indir_size		= ilkn_rss_table_size,
	.get_rxfh			= ILKN_RXFH(ilkn_rss_get),
	.set_rxfh			= ILKN_RXFH(ilkn_rss_set),
#ifdef ILKN_HAS_RXFH_FIELDS
	.get_rxfh_fields		= ilkn_rss_get_fields,
	.set_rxfh_fields		= ilkn_rss_set_fields,
#else
	.set_rxnfc			= ilkn_rss_set_rxnfc,
#endif
#ifdef ILKN_HAS_RX_RING_COUNT
	.get_rx_ring_count		= ilkn_rss_ring_count,
#else
	.get_rxnfc			= ilkn_rss_get_rxnfc,
#endif
	.get_coalesce			= ilkn_get_coalesce,
	.set_coalesce			= ilkn_set_coalesce,
	.get_pauseparam			= ilkn_get_pauseparam,
	.get_pause_stats		= ilkn_get_pause_stats,
	.get_regs_len			= ilkn_get_regs_len,
	.get_regs			= ilkn_get_regs,
	.self_test			= ilkn_self_test,
	.get_sset_count			= ilkn_get_sset_count,
	.get_strings			= ilkn_get_strings,
	.get_ethtool_stats		= ilkn_get_ethtool_stats,
	.get_priv_flags			= ilkn_get_priv_flags,
	.set_priv_flags			= ilkn_set_priv_flags,
	.get_ts_info			= ilkn_timestamp_get_info,
};
