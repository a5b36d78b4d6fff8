/* SPDX-License-Identifier: GPL-2.0 */
/* Lines a capture's lanes up on their sync words, and finds how far back they can be read. */
#ifndef WIRING_ALIGNMENT_H
#define WIRING_ALIGNMENT_H

#include "lock.h"

#define MAX_SKEW_BITS (LONGEST_METAFRAME / 2 * ILKN_WORD_BITS)

struct alignment {
	/* From the caller */
	uint32_t lanes;
	bool descrambled;
	unsigned int metaframe;			/* 0 if unknown; filled in if the lanes show it */
	unsigned int skew[ILKN_MAX_LANES];	/* bits; replaced if every lane has a sync word */

	bool has_sync;
	uint32_t inverted;
	unsigned int first_bit;			/* of the first word, on a lane with no skew */
	unsigned int words;			/* that every lane has from there on */
	/* For the first word, unless the words are descrambled */
	unsigned int position;
	uint64_t scrambler[ILKN_MAX_LANES];
};

/* False if the lanes, which must all have been found, do not belong together. */
bool alignment_find(const struct raw_lanes *raw, const struct lane_lock *locks,
		    struct alignment *alignment);

/* With one sync word in sight, any length that keeps the others out of sight will do. */
static inline unsigned int alignment_period(const struct alignment *alignment)
{
	return alignment->metaframe ?: LONGEST_METAFRAME;
}

#endif
