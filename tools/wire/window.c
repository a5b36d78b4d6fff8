// SPDX-License-Identifier: GPL-2.0
/* A part of a capture, read in one form, with what its lanes show. */
#include <stdlib.h>
#include <string.h>

#include "window.h"

#define WINDOW_ROWS	(4 * LONGEST_METAFRAME)
#define KEPT_ROWS	(LONGEST_METAFRAME + 64)

static void fill(struct window *window)
{
	struct raw_lanes *raw = &window->raw;
	struct row row;

	for (; raw->words < WINDOW_ROWS && gearbox_next(&window->gearbox, &row); raw->words++)
		for (unsigned int lane = 0; lane < raw->count; lane++)
			ilkn_bits_append_word(raw->bits[lane], raw->words * ILKN_WORD_BITS,
					      row.word[lane]);
	window->is_last = raw->words < WINDOW_ROWS;
	window->found = locks_find(raw, window->gearbox.form.descrambled, window->locks);
}

void window_open(struct window *window, struct spool *spool, const struct form *form)
{
	spool_rewind(spool, false);
	window->gearbox = (struct gearbox) { .spool = spool, .form = *form };
	window->first_row = 0;
	window->raw.count = form->lanes;
	window->raw.words = 0;
	for (unsigned int lane = 0; lane < form->lanes; lane++)
		if (!window->raw.bits[lane])
			window->raw.bits[lane] =
				allocate(ILKN_CHUNKS(WINDOW_ROWS * ILKN_WORD_BITS) *
					 sizeof(uint64_t));
	fill(window);
}

/* 64 rows are a whole number of chunks. */
static void slide(struct window *window, unsigned int rows)
{
	unsigned int dropped = rows / 64 * ILKN_WORD_BITS;
	unsigned int kept = WINDOW_ROWS / 64 * ILKN_WORD_BITS - dropped;

	for (unsigned int lane = 0; lane < window->raw.count; lane++)
		memmove(window->raw.bits[lane], window->raw.bits[lane] + dropped,
			kept * sizeof(uint64_t));
	window->raw.words -= rows / 64 * 64;
	window->first_row += rows / 64 * 64;
	fill(window);
}

bool window_advance(struct window *window)
{
	if (window->is_last)
		return false;
	slide(window, WINDOW_ROWS - KEPT_ROWS);
	return true;
}

void window_centre(struct window *window)
{
	unsigned int first = WINDOW_ROWS;

	for_each_lane(window->found) {
		const struct lane_lock *lock = &window->locks[lane];

		first = ilkn_min(first, window->gearbox.form.descrambled ?
					lock->first_word : lock->sync_bit / ILKN_WORD_BITS);
	}
	if (!window->is_last && first > KEPT_ROWS)
		slide(window, first - KEPT_ROWS);
}

void window_free(struct window *window)
{
	for (unsigned int lane = 0; lane < ILKN_MAX_LANES; lane++)
		free(window->raw.bits[lane]);
}
