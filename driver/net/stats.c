// SPDX-License-Identifier: GPL-2.0
/* A netdev's standard statistics, from its queues' counters. */

#include "stats.h"

void ilkn_netdev_counters(const struct ilkn_netdev *priv, union ilkn_counter_array *counters)
{
	u32 i;

	memset(counters, 0, sizeof(*counters));
	for (i = 0; i < priv->max_queues; i++)
		ilkn_owner_add_counters(&priv->queues[i].owner, counters);
}

void ilkn_netdev_get_stats64(struct net_device *dev, struct rtnl_link_stats64 *stats)
{
	struct ilkn_netdev *priv = netdev_priv(dev);
	union ilkn_counter_array counters;

	ilkn_netdev_counters(priv, &counters);
	stats->tx_packets = counters.named.tx_packets;
	stats->tx_bytes = counters.named.tx_bytes;
	stats->tx_dropped = counters.named.tx_dropped;
	stats->rx_packets = counters.named.rx_packets;
	stats->rx_bytes = counters.named.rx_bytes;
	stats->rx_dropped = counters.named.rx_dropped;
	stats->rx_missed_errors = counters.named.rx_overflows;
	stats->rx_crc_errors = counters.named.rx_crc_errors + counters.named.rx_fcs_errors;
	stats->rx_frame_errors = counters.named.rx_frame_errors;
	stats->rx_length_errors = counters.named.rx_length_errors;
	stats->rx_errors = stats->rx_crc_errors + stats->rx_frame_errors +
			   stats->rx_length_errors + counters.named.rx_aborts;
}

#ifdef ILKN_HAS_QUEUE_STATS
/* Each of these two sums the queues from @first to before @end. */
static void ilkn_netdev_rx_stats(const struct ilkn_netdev *priv, u32 first, u32 end,
				 struct netdev_queue_stats_rx *stats)
{
	union ilkn_counter_array counters = { };

	for (stats->alloc_fail = 0; first < end; first++) {
		ilkn_owner_add_counters(&priv->queues[first].owner, &counters);
		stats->alloc_fail += ilkn_napi_counter(&priv->queues[first], ILKN_ALLOC_FAILURES);
	}
	stats->packets = counters.named.rx_packets;
	stats->bytes = counters.named.rx_bytes;
	stats->hw_drop_overruns = counters.named.rx_overflows;
	stats->hw_drops = stats->hw_drop_overruns;
}

static void ilkn_netdev_tx_stats(const struct ilkn_netdev *priv, u32 first, u32 end,
				 struct netdev_queue_stats_tx *stats)
{
	union ilkn_counter_array counters = { };

	for (; first < end; first++)
		ilkn_owner_add_counters(&priv->queues[first].owner, &counters);
	stats->packets = counters.named.tx_packets;
	stats->bytes = counters.named.tx_bytes;
}

static void ilkn_netdev_rx_queue_stats(struct net_device *dev, int queue,
				       struct netdev_queue_stats_rx *stats)
{
	ilkn_netdev_rx_stats(netdev_priv(dev), queue, queue + 1, stats);
}

static void ilkn_netdev_tx_queue_stats(struct net_device *dev, int queue,
				       struct netdev_queue_stats_tx *stats)
{
	ilkn_netdev_tx_stats(netdev_priv(dev), queue, queue + 1, stats);
}

/* What was counted by queues that are no longer in use */
static void ilkn_netdev_base_stats(struct net_device *dev, struct netdev_queue_stats_rx *rx,
				   struct netdev_queue_stats_tx *tx)
{
	struct ilkn_netdev *priv = netdev_priv(dev);

	ilkn_netdev_rx_stats(priv, dev->real_num_rx_queues, priv->max_queues, rx);
	ilkn_netdev_tx_stats(priv, dev->real_num_tx_queues, priv->max_queues, tx);
}

static const struct netdev_stat_ops ilkn_netdev_stat_ops = {
	.get_queue_stats_rx	= ilkn_netdev_rx_queue_stats,
	.get_queue_stats_tx	= ilkn_netdev_tx_queue_stats,
	.get_base_stats		= ilkn_netdev_base_stats,
};
#endif

void ilkn_netdev_init_stats(struct net_device *dev)
{
#ifdef ILKN_HAS_QUEUE_STATS
	dev->stat_ops = &ilkn_netdev_stat_ops;
#endif
}
