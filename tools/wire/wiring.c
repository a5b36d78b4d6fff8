// SPDX-License-Identifier: GPL-2.0
/* How a capture is wired: from the options, and from a search for what they leave open. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "window.h"
#include "wiring.h"

/* A link does without a lane only if this many good bursts to a fault say so. */
#define BURSTS_FOR_EACH_FAULT 8

static bool is_confirmed(const struct window *window)
{
	for_each_lane(window->found)
		if (window->locks[lane].confirmed)
			return true;
	return false;
}

/* Any run of data words could be descrambled ones. */
static bool has_words(const struct window *window, const struct options *options)
{
	return is_confirmed(window) ||
	       (window->found && (!window->gearbox.form.descrambled || options->descrambled));
}

/* Scores proof first, then the lanes that have words, and then few lanes that have none. */
static unsigned int try_form(struct window *window, struct spool *spool, const struct form *form,
			     const struct options *options, uint64_t samples)
{
	window_open(window, spool, form);
	while (!has_words(window, options))
		if (spool->next >= samples || !window_advance(window))
			return 0;
	window_centre(window);
	return is_confirmed(window) << 16 | __builtin_popcount(window->found) << 8 |
	       (ILKN_MAX_LANES - form->lanes);
}

/* The link may start late, but a wrong form should not cost a search of the whole spool. */
static bool find_form(struct window *window, struct spool *spool, const struct forms *forms,
		      const struct options *options)
{
	bool has_more = true;

	for (uint64_t samples = 0; has_more; samples = 4 * spool->stored) {
		const struct form *best = NULL;
		unsigned int best_score = 0;

		has_more = false;
		for (unsigned int i = 0; i < forms->count; i++) {
			const struct form *form = &forms->items[i];
			unsigned int score = try_form(window, spool, form, options, samples);

			has_more |= !window->is_last;
			if (score <= best_score)
				continue;
			if (is_confirmed(window) && window->found == ilkn_low_bits(form->lanes))
				return true;
			best = form;
			best_score = score;
		}
		if (best)
			return try_form(window, spool, best, options, samples);
	}
	return false;
}

static void take_options(struct wiring *wiring, const struct form *form,
			 const struct options *options)
{
	*wiring = (struct wiring) {
		.form = *form,
		.lanes = options->mapped_lanes ?: form->lanes,
		.invert = options->link.invert,
	};
	memcpy(wiring->lane_map, options->link.lane_map, sizeof(wiring->lane_map));
	memcpy(wiring->offset, options->skew, sizeof(wiring->offset));
}

static bool align(const struct window *window, const struct options *options, uint32_t lanes,
		  struct alignment *alignment)
{
	unsigned int least = UINT32_MAX;

	*alignment = (struct alignment) {
		.lanes = lanes,
		.descrambled = window->gearbox.form.descrambled,
		.metaframe = options->metaframe_given ? options->link.metaframe : 0,
	};
	memcpy(alignment->skew, options->skew, sizeof(alignment->skew));
	if (!lanes || lanes & ~window->found ||
	    !alignment_find(&window->raw, window->locks, alignment))
		return false;

	/* Where the capture contradicts an option, the receiver is left to say how. */
	for_each_lane(lanes)
		least = ilkn_min(least, options->skew[lane]);
	for_each_lane(lanes)
		if (options->skewed_lanes && alignment->has_sync &&
		    alignment->skew[lane] != options->skew[lane] - least)
			return false;
	return !options->invert_given || alignment->inverted == (options->link.invert & lanes);
}

/* Idles seldom tell the order, so this reads on until there has been enough traffic. */
static void find_order(struct wiring *wiring, struct window *window, const struct options *options,
		       bool needs_bursts)
{
	struct stripes *stripes = stripes_new(wiring->alignment.lanes);
	struct lane_order *order = &wiring->order;
	unsigned int searched;

	if (!stripes)
		err(EXIT_UNUSABLE, "allocating for the search");
	stripes_add(stripes, &window->raw, &wiring->alignment);
	do {
		*order = order_find(stripes, wiring->lane_map, wiring->lanes);
		searched = stripes->data_rows;
		if (order->verdict == ORDER_CERTAIN && (order->has_every_lane || !needs_bursts))
			break;
		while (stripes->data_rows <= 2 * searched && stripes->rows < MAX_STRIPES &&
		       window_advance(window)) {
			struct alignment alignment;

			if (align(window, options, stripes->lanes, &alignment))
				stripes_add(stripes, &window->raw, &alignment);
		}
	} while (stripes->data_rows > searched);
	wiring->has_order = true;
	free(stripes);
}

static void search(struct wiring *wiring, struct window *window, const struct options *options,
		   const struct wiring *earlier)
{
	const struct lane_order *order = &wiring->order;
	const struct alignment *alignment = &wiring->alignment;
	uint32_t wanted = 0, lanes;
	struct wiring as_given;

	take_options(wiring, &window->gearbox.form, options);
	wiring->found = window->found;
	for (unsigned int i = 0; i < wiring->lanes; i++)
		wanted |= 1U << wiring->lane_map[i];
	for_each_lane(ilkn_low_bits(wiring->form.lanes)) {
		wiring->with_signal |= (uint32_t)window->locks[lane].signal << lane;
		if (!options->invert_given && window->locks[lane].inverted)
			wiring->invert |= 1U << lane & wanted;
	}

	lanes = options->mapped_lanes ? wanted : window->found;
	if (!align(window, options, lanes, &wiring->alignment))
		return;
	as_given = *wiring;
	wiring->first_word = window->first_row + alignment->first_bit / ILKN_WORD_BITS;
	if (earlier->aligned && earlier->alignment.lanes == lanes) {
		wiring->lanes = earlier->lanes;
		memcpy(wiring->lane_map, earlier->lane_map, sizeof(wiring->lane_map));
	}
	find_order(wiring, window, options, lanes != wanted);
	if (lanes != wanted && (!order->has_every_lane ||
				order->good_bursts <= order->faults * BURSTS_FOR_EACH_FAULT)) {
		*wiring = as_given;
		return;
	}

	wiring->aligned = true;
	wiring->lanes = __builtin_popcount(lanes);
	if (!options->mapped_lanes)
		memcpy(wiring->lane_map, order->lane_map, sizeof(wiring->lane_map));
	for (unsigned int lane = 0; lane < ILKN_MAX_LANES; lane++)
		wiring->offset[lane] = alignment->first_bit % ILKN_WORD_BITS +
				       alignment->skew[lane];
}

void wiring_find(struct wiring *wiring, struct spool *spool, const struct forms *forms,
		 const struct options *options)
{
	struct window *window = allocate(sizeof(*window));
	struct wiring earlier = *wiring;

	if (!options->no_search && find_form(window, spool, forms, options)) {
		search(wiring, window, options, &earlier);
	} else {
		take_options(wiring, earlier.lanes ? &earlier.form : &forms->items[0], options);
		/* Descrambled words have no lock to wait for. */
		wiring->aligned = options->no_search && wiring->form.descrambled;
	}
	window_free(window);
	free(window);
}
