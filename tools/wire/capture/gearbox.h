/* SPDX-License-Identifier: GPL-2.0 */
/* Turns samples of any width, with their headers and pauses, into 67 bits for each lane. */
#ifndef WIRE_CAPTURE_GEARBOX_H
#define WIRE_CAPTURE_GEARBOX_H

#include "form.h"
#include "spool.h"

/* A lane that falls this many words behind has stopped, and counts as silent. */
#define GEARBOX_LAG_WORDS 32

/* One word time. The bits of a word may be spread over two of them. */
struct row {
	int64_t position;	/* of the sample that completed it */
	IlknWord word[ILKN_MAX_LANES];
};

struct gearbox_lane {
	bool running;
	bool out_of_reset;
	bool was_unknown;
	bool was_locked;
	uint64_t previous;
	unsigned int length;
	uint64_t bits[ILKN_CHUNKS(GEARBOX_LAG_WORDS * ILKN_WORD_BITS + 2 * MAX_LANE_WIDTH) + 2];
};

/* Starts as zeros, but for the first four members. */
struct gearbox {
	struct spool *spool;
	struct form form;
	/* Optional: a fault that shows in the signals themselves */
	void (*fault)(void *opaque, int64_t position, unsigned int lane, const char *cause);
	void *opaque;

	int64_t position;
	struct gearbox_lane lane[ILKN_MAX_LANES];
};

bool gearbox_next(struct gearbox *gearbox, struct row *row);

#endif
