// SPDX-License-Identifier: GPL-2.0
/* A timescale as a function of the card's clock, with its past. */

#include <linux/kernel.h>
#include <linux/string.h>

#include "timescale.h"

u64 ilkn_timescale_at(const struct ilkn_timescale *scale, u64 clock)
{
	unsigned int i = READ_ONCE(scale->count);

	/* Nearly every stamp is in one of the last two */
	while (i--)
		if (clock >= scale->segments[i].start)
			return ilkn_segment_at(&scale->segments[i], clock);
	return scale->segments[0].time;
}

u64 ilkn_timescale_segment(const struct ilkn_timescale *scale, u64 clock,
			   struct ilkn_segment *segment)
{
	unsigned int i = READ_ONCE(scale->count);
	u64 end = U64_MAX;

	for (; i--; end = segment->start) {
		*segment = scale->segments[i];
		if (clock >= segment->start)
			return end;
	}
	*segment = (struct ilkn_segment) { .time = scale->segments[0].time };
	return end;
}

/* How far a time could move if this segment were merged into the one before it */
static u64 ilkn_segment_merge_error(const struct ilkn_segment *segment)
{
	const struct ilkn_segment *before = segment - 1, *after = segment + 1;
	s64 step = segment->time - ilkn_segment_at(before, segment->start);
	s64 bend = segment->mult - before->mult;

	return abs(step) + ilkn_scale(min(segment->start - before->start,
					  after->start - segment->start), abs(bend));
}

static void ilkn_timescale_make_room(struct ilkn_timescale *scale)
{
	struct ilkn_segment *segment, *merged = NULL, *before;
	u64 error, least = 0, rise;

	for (segment = &scale->segments[1]; segment < &scale->segments[ILKN_SEGMENTS / 2];
	     segment++) {
		error = ilkn_segment_merge_error(segment);
		if (!merged || error < least) {
			merged = segment;
			least = error;
		}
	}

	before = merged - 1;
	rise = ilkn_scale(merged->start - before->start, before->mult) +
	       ilkn_scale(merged[1].start - merged->start, merged->mult);
	before->mult = ilkn_slope(rise, merged[1].start - before->start);
	scale->count--;
	memmove(merged, merged + 1, (&scale->segments[scale->count] - merged) * sizeof(*merged));
}

void ilkn_timescale_set(struct ilkn_timescale *scale, u64 clock, u64 time, u64 mult)
{
	while (scale->count && scale->segments[scale->count - 1].start >= clock)
		scale->count--;
	if (scale->count == ILKN_SEGMENTS)
		ilkn_timescale_make_room(scale);
	scale->segments[scale->count++] = (struct ilkn_segment) { clock, time, mult };
}
