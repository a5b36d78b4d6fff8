/* SPDX-License-Identifier: GPL-2.0 */
/* Counters, kept in the host so that they outlive a reset of the card. */
#ifndef _ILKN_STATS_H
#define _ILKN_STATS_H

#include <linux/atomic.h>

#include "uapi/ilkn.h"
#include "uapi/ilkn_hw.h"

struct ilkn_channel;
struct ilkn_port;
struct ilkn_ring;

/* A channel's counters are an array in the order of struct ilkn_counters */
#define ILKN_COUNTER(name)	(offsetof(struct ilkn_counters, name) / sizeof(u64))
#define ILKN_CHANNEL_COUNTERS	(sizeof(struct ilkn_counters) / sizeof(u64))

struct ilkn_tally {
	atomic64_t count[ILKN_CHANNEL_COUNTERS];
};

#define ilkn_count(tally, name, n)	atomic64_add(n, &(tally)->count[ILKN_COUNTER(name)])
#define ilkn_counted(tally, name)	atomic64_read(&(tally)->count[ILKN_COUNTER(name)])

/* Follows one of the card's counters */
struct ilkn_total {
	u64 total;
	u64 last;
	u64 rose;		/* jiffies_64; 0 if that no longer matters */
};

enum ilkn_driver_counter {
	ILKN_LINK_LOSSES,
	ILKN_RESETS,
	ILKN_LOST_INTERRUPTS,
	ILKN_LOST_EVENTS,
	ILKN_DRIVER_COUNTERS
};

/* The link's counters, then the driver's */
#define ILKN_PORT_COUNTERS	(ILKN_LINK_COUNTERS + ILKN_DRIVER_COUNTERS)

struct ilkn_port_stats {
	struct ilkn_total link[ILKN_LINK_COUNTERS];
	struct ilkn_total lane[ILKN_MAX_LANES][ILKN_LANE_COUNTERS];
	u64 driver[ILKN_DRIVER_COUNTERS];
};

extern const char * const ilkn_port_counter_names[ILKN_PORT_COUNTERS];
extern const char * const ilkn_lane_counter_names[ILKN_LANE_COUNTERS];
extern const char * const ilkn_channel_counter_names[ILKN_CHANNEL_COUNTERS];

void ilkn_stats_sample_port(struct ilkn_port *port);
void ilkn_stats_card_was_reset(struct ilkn_port *port);
u64 ilkn_stats_port_counter(const struct ilkn_port *port, unsigned int i);
void ilkn_stats_sample_ring(struct ilkn_ring *ring);
void ilkn_stats_sample_channel(struct ilkn_channel *chan);
u64 ilkn_stats_channel_counter(const struct ilkn_channel *chan, unsigned int i);
void ilkn_stats_count_gap(struct ilkn_tally *tally, u16 errors);

#endif /* _ILKN_STATS_H */
