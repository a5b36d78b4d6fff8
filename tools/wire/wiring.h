/* SPDX-License-Identifier: GPL-2.0 */
/* How a capture is wired: from the options, and from a search for what they leave open. */
#ifndef WIRE_WIRING_H
#define WIRE_WIRING_H

#include "tools/wiring/order.h"

#include "capture/form.h"
#include "capture/spool.h"

struct wiring {
	struct form form;
	unsigned int lanes;			/* in use */
	uint8_t lane_map[ILKN_MAX_LANES];
	uint32_t invert;
	unsigned int offset[ILKN_MAX_LANES];	/* the bits to drop from the start of each lane */

	/* Of the lanes, in the search */
	uint32_t found;
	uint32_t with_signal;
	/* Without this, a receiver has to lock by itself. */
	bool aligned;
	struct alignment alignment;
	uint64_t first_word;			/* the alignment's, after the offsets */

	bool has_order;				/* @order is from the search */
	struct lane_order order;
};

/* For the spool's present stretch. @wiring starts as zeros, or as the last stretch left it. */
void wiring_find(struct wiring *wiring, struct spool *spool, const struct forms *forms,
		 const struct options *options);

/* What the user should know of it, as lines, for free(). */
char *wiring_notes(const struct wiring *wiring, const struct forms *forms,
		   const struct options *options);

#endif
