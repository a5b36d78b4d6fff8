/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The data, Burst and Idle words of aligned lanes, descrambled, with a row for each word time.
 * They can come from several captures, and long runs of Idles are cut short.
 */
#ifndef WIRING_STRIPES_H
#define WIRING_STRIPES_H

#include "alignment.h"

#define MAX_STRIPES 8192

struct stripe {
	bool after_break;	/* it does not follow the row before in time */
	uint32_t control;	/* a bit for each column that has a Burst or Idle word */
};

struct stripes {
	uint32_t lanes;
	unsigned int columns;	/* those lanes, in ascending order */
	unsigned int rows;
	unsigned int data_rows;
	/* From the latest diagnostic word of each lane, which no CRC32 has vouched for */
	uint32_t diagnosed_lanes;
	uint32_t healthy_lanes;
	uint32_t healthy_links;

	bool has_long_idle_run;
	struct stripe row[MAX_STRIPES];
	uint64_t word[];
};

/* For free(). NULL if there is no memory. */
struct stripes *stripes_new(uint32_t lanes);
/* @alignment must be of the same lanes. Rows beyond MAX_STRIPES are left out. */
void stripes_add(struct stripes *stripes, const struct raw_lanes *raw,
		 const struct alignment *alignment);

static inline unsigned int stripes_column(const struct stripes *stripes, unsigned int lane)
{
	return __builtin_popcount(stripes->lanes & ilkn_low_bits(lane));
}

/* A walk through the Burst and Idle words, with the lanes in a given order. */
struct walk {
	/* The word that it has reached */
	uint64_t word;
	bool good;			/* its CRC24 is */
	uint64_t previous;		/* the good word before the data, or 0 if that is unknown */
	unsigned int data_words;	/* between those two */
	int calendar_word;		/* its place after Reset Calendar, or -1 */
	unsigned int calendar_spacing;	/* at a Reset Calendar, from the last one; otherwise 0 */

	const struct stripes *stripes;
	uint8_t column[ILKN_MAX_LANES];
	unsigned int row;
	unsigned int end;
	unsigned int place;
	bool joining;
};

/* @lane_map has the lanes in striping order. */
struct walk walk_start(const struct stripes *stripes, const uint8_t *lane_map,
		       unsigned int first_row, unsigned int end_row);
bool walk_next(struct walk *walk);

#endif
