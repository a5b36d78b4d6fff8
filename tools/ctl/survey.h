/* SPDX-License-Identifier: GPL-2.0 */
/* What snapshots and the status registers show of the peer's transmitter */
#ifndef ILKNCTL_SURVEY_H
#define ILKNCTL_SURVEY_H

#include "tools/wiring/order.h"

#include "port.h"

/* Of bits 31:24, over some control words */
struct multi_use_bits {
	unsigned int words;
	uint8_t ever_set;
	uint8_t always_set;
	bool has_gaps;		/* one had a 0 before a 1 */
};

/* Sizes are in bytes, and 0 if there was no such thing */
struct traffic {
	unsigned int control_words;
	unsigned int calendar_words;
	bool has_xon;
	unsigned int bursts;
	unsigned int longest_burst;
	unsigned int longest_cut;	/* without an EOP */
	bool has_middle_burst;		/* with neither an SOP nor an EOP */
	unsigned int least_distance;	/* between two Burst words */
	unsigned int padded_bursts;	/* that Idles filled out to just that distance */
	bool interleaves;
	uint8_t highest_channel;	/* in bits 39:32 */
	uint16_t highest_wide_channel;	/* in bits 39:24 */
	bool needs_wide_channels;	/* two open packets differed only in bits 31:24 */
	struct multi_use_bits in_idles;
	struct multi_use_bits in_bursts;
};

/* Starts as zeros, and ends with survey_free() */
struct survey {
	uint32_t with_signal;
	uint32_t lanes;			/* those that have sync words */
	uint32_t inverted;
	unsigned int metaframe;		/* 0 if it could not be measured */
	unsigned int skew;		/* in bits */
	unsigned int out_of_band_entries;
	bool card_is_aligned;

	struct stripes *stripes;	/* NULL unless those lanes belong together */
	struct lane_order order;
	struct traffic traffic;
};

/* Adds what arrives now. If other lanes are in use than before, it starts again. */
void survey_add(struct survey *survey, const struct port *port);
/* After snapshot_start() on data: adds the packets that come within @seconds */
void survey_add_traffic(struct survey *survey, const struct port *port, double seconds);
bool survey_wants_traffic(const struct survey *survey);
void survey_free(struct survey *survey);

/* survey_traffic.c */
struct traffic traffic_measure(const struct stripes *stripes, const uint8_t *lane_map);

#endif
