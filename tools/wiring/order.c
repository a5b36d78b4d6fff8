// SPDX-License-Identifier: GPL-2.0
/* Finds the order in which words are striped over the lanes, from CRC24s and the calendar. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "order.h"
#include "solver.h"

/* A second or two */
#ifndef WORK_LIMIT
#define WORK_LIMIT		300000000
#endif
#define CRC24_BITS		24
/* An order is believed if the odds against its fitting by chance are 2 to this power. */
#define SPARE_BITS		16
#define DISTINCT_CRCS		8
/* With this many good bursts to a fault, the faults are noise and the order is right. */
#define BURSTS_FOR_EACH_FAULT	16
#define SHORTEST_SLICE		32

struct score {
	unsigned int faults;
	unsigned int calendar_faults;
	unsigned int good_bursts;
	unsigned int distinct_crcs;
	uint32_t steps;		/* bit n: a good burst went on to place n from the one before */
};

struct search {
	struct puzzle puzzle;
	unsigned int count;
	uint8_t found[2][ILKN_MAX_LANES];
};

static void count_crc(struct score *score, uint32_t *seen, uint32_t crc)
{
	for (unsigned int i = 0; i < score->distinct_crcs; i++)
		if (seen[i] == crc)
			return;
	if (score->distinct_crcs < DISTINCT_CRCS)
		seen[score->distinct_crcs++] = crc;
}

/* From the Burst word to the word that the walk has reached */
static uint32_t steps_of_burst(const struct walk *walk)
{
	unsigned int lanes = walk->stripes->columns;
	uint32_t steps = 0;

	for (unsigned int back = 1; back <= ilkn_min(walk->data_words + 1, lanes); back++)
		steps |= 1U << (walk->place + lanes - back) % lanes;
	return steps;
}

static struct score score_of(struct walk walk)
{
	uint32_t crcs[DISTINCT_CRCS];
	struct score score = { };
	unsigned int spacing = 0;

	while (walk_next(&walk)) {
		bool in_burst = walk.previous & ILKN_CW_BURST;

		if (!walk.good || (walk.previous && in_burst != !!walk.data_words)) {
			score.faults++;
		} else if (in_burst) {
			score.good_bursts++;
			if (score.steps != ilkn_low_bits(walk.stripes->columns))
				score.steps |= steps_of_burst(&walk);
			/* The same burst on other lanes is a new test of the order. */
			count_crc(&score, crcs, walk.place << CRC24_BITS |
						(walk.word & ILKN_CW_CRC24));
		}
		if (walk.calendar_spacing) {
			score.calendar_faults += spacing && walk.calendar_spacing != spacing;
			spacing = walk.calendar_spacing;
		}
	}
	return score;
}

static struct score whole_score(const struct stripes *stripes, const uint8_t *lane_map)
{
	return score_of(walk_start(stripes, lane_map, 0, stripes->rows));
}

static bool take_candidate(struct puzzle *puzzle, const uint8_t *lane_map)
{
	struct search *search = (struct search *)puzzle;
	const struct stripes *stripes = puzzle->stripes;
	struct score score;

	if (search->count && !memcmp(search->found[0], lane_map, stripes->columns))
		return true;
	score = score_of(walk_start(stripes, lane_map, puzzle->first_row, puzzle->end_row));
	puzzle->work += (puzzle->end_row - puzzle->first_row) * stripes->columns;
	if (!score.faults && !(puzzle->steady_calendar && score.calendar_faults))
		memcpy(search->found[search->count++], lane_map, stripes->columns);
	return search->count < 2;
}

static struct search search_of(const struct stripes *stripes, unsigned int first_row,
			       unsigned int end_row)
{
	return (struct search) {
		.puzzle = {
			.stripes = stripes, .first_row = first_row, .end_row = end_row,
			.guess = GUESS_NOTHING, .candidate = take_candidate,
		},
	};
}

/* Only the lanes that carry data can be shuffled to make a CRC24 fit. */
static bool is_beyond_chance(const struct stripes *stripes, const struct score *score)
{
	uint32_t with_data = 0;
	double order_bits;

	for (unsigned int row = 0; row < stripes->rows; row++)
		with_data |= ~stripes->row[row].control & ilkn_low_bits(stripes->columns);
	order_bits = lgamma(__builtin_popcount(with_data) + 1) / M_LN2;
	return !with_data || CRC24_BITS * score->distinct_crcs >= order_bits + SPARE_BITS;
}

static void solve(struct search *search, enum guess guess, uint64_t work_limit)
{
	search->puzzle.guess = guess;
	search->puzzle.work = 0;
	/* If a second order fits, that is because little constrains it, so it turns up soon. */
	search->puzzle.work_limit = search->count ? work_limit / 16 : work_limit;
	if (search->count < 2)
		puzzle_solve(&search->puzzle);
}

/* Looks for orders that leave no fault at all. False if it finds none. */
static bool find_exactly(const struct stripes *stripes, bool steady_calendar,
			 struct lane_order *order)
{
	struct search search = search_of(stripes, 0, stripes->rows);
	uint8_t reversed[ILKN_MAX_LANES] = { };
	struct score score;
	bool as_expected;

	search.puzzle.steady_calendar = steady_calendar;
	take_candidate(&search.puzzle, order->lane_map);
	as_expected = search.count;
	for (unsigned int i = 0; i < stripes->columns; i++)
		reversed[i] = order->lane_map[stripes->columns - 1 - i];
	take_candidate(&search.puzzle, reversed);
	solve(&search, GUESS_EQUAL_BURSTS, WORK_LIMIT / 4);
	solve(&search, GUESS_EQUAL_PACKETS, WORK_LIMIT / 4);
	solve(&search, GUESS_NOTHING, WORK_LIMIT);
	if (!search.count)
		return false;

	score = whole_score(stripes, search.found[0]);
	if (!as_expected && !is_beyond_chance(stripes, &score)) {
		order->verdict = ORDER_DOUBTFUL;
		memcpy(order->other, search.found[0], sizeof(order->other));
		return true;
	}
	order->verdict = search.count == 1 ? ORDER_CERTAIN : ORDER_AMBIGUOUS;
	memcpy(order->lane_map, search.found[0], sizeof(order->lane_map));
	memcpy(order->other, search.found[1], sizeof(order->other));
	return true;
}

static bool is_mostly_good(const struct score *score)
{
	return score->good_bursts && score->faults <= score->good_bursts;
}

/* One bit error contradicts the right order too, so look for a part that has none. */
static void find_despite_errors(const struct stripes *stripes, struct lane_order *order)
{
	struct score best = whole_score(stripes, order->lane_map);
	bool settled = best.faults * BURSTS_FOR_EACH_FAULT <= best.good_bursts;
	uint64_t work = 0;

	for (unsigned int size = stripes->rows / 2; size >= SHORTEST_SLICE; size /= 2) {
		for (unsigned int row = 0; row + size <= stripes->rows; row += size) {
			struct search search = search_of(stripes, row, row + size);
			struct score score;
			bool finished;

			if (settled || work > WORK_LIMIT)
				break;
			search.puzzle.work_limit = WORK_LIMIT / 4;
			finished = puzzle_solve(&search.puzzle);
			work += search.puzzle.work;
			if (!finished || !search.count)
				continue;
			score = whole_score(stripes, search.found[0]);
			settled = is_mostly_good(&score) && is_beyond_chance(stripes, &score) &&
				  score.faults <= best.faults;
			if (settled) {
				best = score;
				memcpy(order->lane_map, search.found[0], sizeof(order->lane_map));
			}
		}
	}
	order->verdict = is_mostly_good(&best) ? ORDER_CERTAIN : ORDER_NOT_FOUND;
}

static unsigned int list_lanes(uint32_t mask, uint8_t *lanes)
{
	unsigned int count = 0;

	for_each_lane(mask)
		lanes[count++] = lane;
	return count;
}

struct lane_order order_find(const struct stripes *stripes, const uint8_t *expected,
			     unsigned int expected_lanes)
{
	struct lane_order order = { .verdict = ORDER_CERTAIN };
	struct score score;
	uint32_t named = 0;

	for (unsigned int i = 0; i < expected_lanes; i++)
		named |= 1U << expected[i];
	if (named == stripes->lanes)
		memcpy(order.lane_map, expected, stripes->columns);
	else
		list_lanes(stripes->lanes, order.lane_map);

	if (!find_exactly(stripes, true, &order) && !find_exactly(stripes, false, &order))
		find_despite_errors(stripes, &order);
	score = whole_score(stripes, order.lane_map);
	order.good_bursts = score.good_bursts;
	order.faults = score.faults;
	order.has_every_lane = score.steps == ilkn_low_bits(stripes->columns);
	return order;
}

struct lane_text lane_map_text(const uint8_t *lane_map, unsigned int lanes)
{
	struct lane_text out = { "none" };
	size_t used = 0;

	for (unsigned int i = 0; i < lanes; i++)
		used += snprintf(out.text + used, sizeof(out.text) - used, "%s%u", i ? "," : "",
				 lane_map[i]);
	return out;
}

struct lane_text lane_mask_text(uint32_t mask)
{
	uint8_t lanes[ILKN_MAX_LANES];

	return lane_map_text(lanes, list_lanes(mask, lanes));
}
