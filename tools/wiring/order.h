/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the order in which words are striped over the lanes, from CRC24s and the calendar. */
#ifndef WIRING_ORDER_H
#define WIRING_ORDER_H

#include "stripes.h"

enum order_verdict {
	ORDER_CERTAIN,
	ORDER_AMBIGUOUS,	/* @other fits as well */
	ORDER_DOUBTFUL,		/* @other fits, but on so few CRC24s that it may be by chance */
	ORDER_NOT_FOUND,
};

struct lane_order {
	enum order_verdict verdict;
	uint8_t lane_map[ILKN_MAX_LANES];	/* the expected one, unless another is better */
	uint8_t other[ILKN_MAX_LANES];
	unsigned int good_bursts;		/* with @lane_map */
	unsigned int faults;
	/* Good bursts go from each lane to the next, so none is missing in between. */
	bool has_every_lane;
};

/* @expected is the order to keep if it fits. If it has other lanes, that is the ascending one. */
struct lane_order order_find(const struct stripes *stripes, const uint8_t *expected,
			     unsigned int expected_lanes);

/* Like "3,1,0" */
struct lane_text {
	char text[3 * ILKN_MAX_LANES];
};

struct lane_text lane_map_text(const uint8_t *lane_map, unsigned int lanes);
struct lane_text lane_mask_text(uint32_t mask);

#endif
