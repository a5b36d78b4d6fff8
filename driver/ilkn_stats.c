// SPDX-License-Identifier: GPL-2.0
/* Names for the counters, and adding the card's to the host's totals. */

#include "ilkn_channel.h"

const char * const ilkn_port_counter_names[ILKN_PORT_COUNTERS] = {
	[ILKN_LINK_TX_BURSTS]				= "tx_bursts",
	[ILKN_LINK_RX_BURSTS]				= "rx_bursts",
	[ILKN_LINK_ALIGNMENT_LOSSES]			= "alignment_losses",
	[ILKN_LINK_CRC24_ERRORS]			= "crc24_errors",
	[ILKN_LINK_BURST_MAX_ERRORS]			= "burst_max_errors",
	[ILKN_LINK_BURST_SHORT_ERRORS]			= "burst_short_errors",
	[ILKN_LINK_CONTROL_ERRORS]			= "control_errors",
	[ILKN_LINK_SOP_ERRORS]				= "sop_errors",
	[ILKN_LINK_EOP_ERRORS]				= "eop_errors",
	[ILKN_LINK_CALENDAR_ERRORS]			= "calendar_errors",
	[ILKN_LINK_OOB_ERRORS]				= "oob_errors",
	[ILKN_LINK_UNCLAIMED_BURSTS]			= "unclaimed_bursts",
	[ILKN_LINK_OVERFLOWS]				= "overflows",
	[ILKN_LINK_COUNTERS + ILKN_LINK_LOSSES]		= "link_losses",
	[ILKN_LINK_COUNTERS + ILKN_RESETS]		= "resets",
	[ILKN_LINK_COUNTERS + ILKN_LOST_INTERRUPTS]	= "lost_interrupts",
	[ILKN_LINK_COUNTERS + ILKN_LOST_EVENTS]		= "lost_events",
};

const char * const ilkn_lane_counter_names[ILKN_LANE_COUNTERS] = {
	[ILKN_LANE_WORD_LOCK_LOSSES]		= "word_lock_losses",
	[ILKN_LANE_SCRAMBLER_LOCK_LOSSES]	= "scrambler_lock_losses",
	[ILKN_LANE_FRAMING_ERRORS]		= "framing_errors",
	[ILKN_LANE_SYNC_ERRORS]			= "sync_errors",
	[ILKN_LANE_SCRAMBLER_ERRORS]		= "scrambler_errors",
	[ILKN_LANE_CRC32_ERRORS]		= "crc32_errors",
	[ILKN_LANE_SKIP_WORDS]			= "skip_words",
	[ILKN_LANE_PEER_LANE_FAULTS]		= "peer_lane_faults",
	[ILKN_LANE_PEER_LINK_FAULTS]		= "peer_link_faults",
	[ILKN_LANE_PRBS_BITS]			= "prbs_bits",
	[ILKN_LANE_PRBS_ERRORS]			= "prbs_errors",
};

const char * const ilkn_channel_counter_names[ILKN_CHANNEL_COUNTERS] = {
	[ILKN_COUNTER(tx_packets)]		= "tx_packets",
	[ILKN_COUNTER(tx_bytes)]		= "tx_bytes",
	[ILKN_COUNTER(tx_dropped)]		= "tx_dropped",
	[ILKN_COUNTER(tx_xoffs)]		= "tx_xoffs",
	[ILKN_COUNTER(tx_xoff_ns)]		= "tx_xoff_ns",
	[ILKN_COUNTER(rx_packets)]		= "rx_packets",
	[ILKN_COUNTER(rx_bytes)]		= "rx_bytes",
	[ILKN_COUNTER(rx_dropped)]		= "rx_dropped",
	[ILKN_COUNTER(rx_gaps)]			= "rx_gaps",
	[ILKN_COUNTER(rx_crc_errors)]		= "rx_crc_errors",
	[ILKN_COUNTER(rx_frame_errors)]		= "rx_frame_errors",
	[ILKN_COUNTER(rx_length_errors)]	= "rx_length_errors",
	[ILKN_COUNTER(rx_aborts)]		= "rx_aborts",
	[ILKN_COUNTER(rx_fcs_errors)]		= "rx_fcs_errors",
	[ILKN_COUNTER(rx_overflows)]		= "rx_overflows",
	[ILKN_COUNTER(rx_xoffs)]		= "rx_xoffs",
	[ILKN_COUNTER(rx_xoff_ns)]		= "rx_xoff_ns",
};

/* By how much has the card's counter risen since *last? */
static u64 ilkn_stats_rise(struct ilkn_port *port, u32 reg, u64 *last)
{
	u64 now = ilkn_read64(port, reg);
	u64 before = *last;

	/* No real count has the top bit, but a card that is gone does */
	if (now > S64_MAX || lower_32_bits(now) == U32_MAX || now <= before)
		return 0;
	*last = now;
	return now - before;
}

static void ilkn_stats_sample_block(struct ilkn_port *port, u32 base, struct ilkn_total *totals,
				    unsigned int count)
{
	unsigned int i;

	for (i = 0; i < count; i++) {
		u64 rise = ilkn_stats_rise(port, base + i * ILKN_COUNTER_STRIDE, &totals[i].last);

		totals[i].total += rise;
		if (rise)
			totals[i].rose = get_jiffies_64();
	}
}

void ilkn_stats_sample_port(struct ilkn_port *port)
{
	unsigned int lane;

	lockdep_assert_held(&port->lock);
	if (!port->running)
		return;

	ilkn_stats_sample_block(port, ILKN_LINK_COUNTER_BASE, port->stats.link,
				ILKN_LINK_COUNTERS);
	for (lane = 0; lane < port->caps.lanes; lane++)
		ilkn_stats_sample_block(port, ilkn_lane_base(lane) + ILKN_LANE_COUNTER_BASE,
					port->stats.lane[lane], ILKN_LANE_COUNTERS);
}

void ilkn_stats_card_was_reset(struct ilkn_port *port)
{
	unsigned int lane, i;

	for (i = 0; i < ILKN_LINK_COUNTERS; i++)
		port->stats.link[i].last = 0;
	for (lane = 0; lane < port->caps.lanes; lane++)
		for (i = 0; i < ILKN_LANE_COUNTERS; i++)
			port->stats.lane[lane][i].last = 0;
}

u64 ilkn_stats_port_counter(const struct ilkn_port *port, unsigned int i)
{
	return i < ILKN_LINK_COUNTERS ? port->stats.link[i].total :
					port->stats.driver[i - ILKN_LINK_COUNTERS];
}

void ilkn_stats_sample_ring(struct ilkn_ring *ring)
{
	struct ilkn_port *port = ring->port;
	u64 xoffs, xoff_ns;

	lockdep_assert_held(&port->lock);
	if (!ring->running)
		return;

	xoffs = ilkn_stats_rise(port, ring->regs + ILKN_RING_REG_XOFF_COUNT, &ring->last_xoffs);
	xoff_ns = ilkn_stats_rise(port, ring->regs + ILKN_RING_REG_XOFF_NS, &ring->last_xoff_ns);
	if (ring->dir == ILKN_TX) {
		ilkn_count(ring->tally, tx_xoffs, xoffs);
		ilkn_count(ring->tally, tx_xoff_ns, xoff_ns);
		return;
	}

	ilkn_count(ring->tally, rx_xoffs, xoffs);
	ilkn_count(ring->tally, rx_xoff_ns, xoff_ns);
	ilkn_count(ring->tally, rx_overflows,
		   ilkn_stats_rise(port, ilkn_queue_base(ring->chan) + ILKN_QUEUE_REG_OVERFLOWS,
				   &ring->last_overflows));
}

void ilkn_stats_sample_channel(struct ilkn_channel *chan)
{
	enum ilkn_dir dir;

	if (ilkn_buffered_users(chan) & (ILKN_WRITER | ILKN_DRAINING))
		ilkn_writer_update(chan);
	for (dir = 0; dir < ILKN_DIRS; dir++)
		if (chan->ring[dir])
			ilkn_stats_sample_ring(chan->ring[dir]);
}

u64 ilkn_stats_channel_counter(const struct ilkn_channel *chan, unsigned int i)
{
	return atomic64_read(&chan->netdev_tally.count[i]) +
	       atomic64_read(&chan->file_tally.count[i]);
}

/* The card counts overflows itself, since one gap can stand for many packets. */
void ilkn_stats_count_gap(struct ilkn_tally *tally, u16 errors)
{
	ilkn_count(tally, rx_gaps, 1);
	if (errors & ILKN_DESC_DAMAGED)
		ilkn_count(tally, rx_crc_errors, 1);
	if (errors & ILKN_DESC_SEQUENCE)
		ilkn_count(tally, rx_frame_errors, 1);
	if (errors & ILKN_DESC_TOO_LONG)
		ilkn_count(tally, rx_length_errors, 1);
	if (errors & ILKN_DESC_ABORTED)
		ilkn_count(tally, rx_aborts, 1);
}
