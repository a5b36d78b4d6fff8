/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A timescale as a function of the card's clock. Unlike a timecounter it keeps
 * its past, so a stamp converts to the same time however late it is read.
 *
 * The caller serialises changes. A conversion may race with one, and then
 * returns a wrong result that the caller must discard.
 */
#ifndef _ILKN_HW_TIMESCALE_H
#define _ILKN_HW_TIMESCALE_H

#include <linux/math64.h>

#define ILKN_MULT_SHIFT		48
#define ILKN_MULT_ONE		BIT_ULL(ILKN_MULT_SHIFT)
/* The newer half stay exact. The older half are merged, to make room. */
#define ILKN_SEGMENTS		256

/**
 * struct ilkn_segment - a stretch over which the timescale is a straight line
 * @start: the card's clock where it begins
 * @time: the timescale there
 * @mult: its slope, as a fraction of ILKN_MULT_ONE
 */
struct ilkn_segment {
	u64 start;
	u64 time;
	u64 mult;
};

/**
 * struct ilkn_timescale - its segments, the oldest first
 * @count: how many there are; 0 empties it
 * @segments: each lasts until the next begins
 */
struct ilkn_timescale {
	unsigned int count;
	struct ilkn_segment segments[ILKN_SEGMENTS];
};

static inline u64 ilkn_scale(u64 interval, u64 mult)
{
	return mul_u64_u64_shr(interval, mult, ILKN_MULT_SHIFT);
}

static inline u64 ilkn_segment_at(const struct ilkn_segment *segment, u64 clock)
{
	return segment->time + ilkn_scale(clock - segment->start, segment->mult);
}

/* @run is not 0, and @rise is no more than a few times @run. */
static inline u64 ilkn_slope(u64 rise, u64 run)
{
	return mul_u64_u64_div_u64(rise, ILKN_MULT_ONE, run);
}

/**
 * ilkn_timescale_at() - convert a value of the card's clock
 * @scale: the timescale
 * @clock: the value
 *
 * Context: Any.
 * Return: nanoseconds.
 */
u64 ilkn_timescale_at(const struct ilkn_timescale *scale, u64 clock);

/**
 * ilkn_timescale_segment() - find the line by which ilkn_timescale_at() converts a value
 * @scale: the timescale
 * @clock: the value
 * @segment: gets the line
 *
 * Context: Any.
 * Return: the value at which the next begins.
 */
u64 ilkn_timescale_segment(const struct ilkn_timescale *scale, u64 clock,
			   struct ilkn_segment *segment);

/**
 * ilkn_timescale_set() - define a timescale from a value of the card's clock on
 * @scale: the timescale
 * @clock: the value
 * @time: what it converts to
 * @mult: the slope from there; from half to twice ILKN_MULT_ONE
 *
 * Context: Any.
 */
void ilkn_timescale_set(struct ilkn_timescale *scale, u64 clock, u64 time, u64 mult);

#endif /* _ILKN_HW_TIMESCALE_H */
