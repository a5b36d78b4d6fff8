// SPDX-License-Identifier: GPL-2.0
/*
 * Lists the orders of the lanes that some rows allow.
 *
 * There are too many to try, and a burst that covers all lanes has a bad CRC24 for every order
 * but one, which gives a search nothing to climb. But a CRC is linear. Take an unknown for each
 * lane and place, which is 1 if the lane is there. Once two control words have their places, the
 * words between them give 24 linear equations. So this places one lane at a time, adds the
 * equations that follow, and goes back when they contradict each other.
 */
#include <stdlib.h>
#include <string.h>

#include "protocol/crc.h"

#include "equations.h"
#include "solver.h"

#define CRC24_BITS		24
/* Payloads that repeat give many equations that say nothing new. */
#define SPANS_FOR_EACH_LANE	4
#define EMPTY			(-1)

struct solver {
	struct puzzle *puzzle;
	const struct stripe *row;
	unsigned int rows;
	unsigned int lanes;

	/*
	 * What each word adds to a running CRC24 that is 0 after a control word. For a control
	 * word it is 0 only if that is good with no data before it.
	 */
	uint32_t (*syndrome)[ILKN_MAX_LANES];
	unsigned int *busy_before;	/* for each row, the earlier ones that have any */
	uint32_t past_row[3][256];	/* moves a running CRC24 past a row of zeros */
	uint32_t may_follow[ILKN_MAX_LANES];
	uint32_t may_follow_in_next_row[ILKN_MAX_LANES];
	unsigned int closing_words[ILKN_MAX_LANES];

	uint8_t lane_of_column[ILKN_MAX_LANES];
	int column_at[ILKN_MAX_LANES];	/* for each place */
	struct equations level[ILKN_MAX_LANES + 2];
};

struct slot {
	unsigned int row;
	unsigned int place;
};

static uint32_t past_word(uint32_t crc)
{
	return ilkn_crc24_word(crc, 0);
}

static uint32_t past_row(const struct solver *solver, uint32_t crc)
{
	return solver->past_row[0][crc >> 8 & 0xff] ^ solver->past_row[1][crc >> 16 & 0xff] ^
	       solver->past_row[2][crc >> 24];
}

static uint32_t syndrome_of(uint64_t word, bool control)
{
	if (!control)
		return ilkn_crc24_word(ILKN_CRC24_START, word) ^ ILKN_CRC24_START;
	return ilkn_crc24_word(ILKN_CRC24_START, word & ~ILKN_CW_CRC24) ^ (uint32_t)~word << 8;
}

static const uint64_t *words_of(const struct solver *solver, unsigned int row)
{
	return &solver->puzzle->stripes->word[(solver->puzzle->first_row + row) * solver->lanes];
}

/* Narrows down which lanes of row @next can follow each lane of row @row. */
static void limit_neighbours(struct solver *solver, unsigned int row, unsigned int next,
			     uint32_t *may_follow)
{
	uint32_t data = ~solver->row[next].control, after_data = data;

	for (unsigned int column = 0; column < solver->lanes; column++)
		after_data |= solver->syndrome[next][column] ? 1U << column : 0;
	for (unsigned int column = 0; column < solver->lanes; column++) {
		if (!(solver->row[row].control >> column & 1))
			may_follow[column] &= after_data;
		else
			may_follow[column] &= words_of(solver, row)[column] & ILKN_CW_BURST ?
					      data : ~after_data;
	}
}

static void study_rows(struct solver *solver)
{
	for (unsigned int byte = 0; byte < 3 * 256; byte++) {
		uint32_t crc = byte % 256 << (8 + byte / 256 * 8);

		for (unsigned int i = 0; i < solver->lanes; i++)
			crc = past_word(crc);
		solver->past_row[byte / 256][byte % 256] = crc;
	}
	memset(solver->may_follow, 0xff, sizeof(solver->may_follow));
	memset(solver->may_follow_in_next_row, 0xff, sizeof(solver->may_follow_in_next_row));

	for (unsigned int row = 0; row < solver->rows; row++) {
		bool busy = false;

		for (unsigned int column = 0; column < solver->lanes; column++) {
			bool control = solver->row[row].control >> column & 1;
			uint32_t syndrome = syndrome_of(words_of(solver, row)[column], control);

			solver->syndrome[row][column] = syndrome;
			solver->closing_words[column] += control && syndrome;
			busy |= !!syndrome;
		}
		solver->busy_before[row + 1] = solver->busy_before[row] + busy;
		limit_neighbours(solver, row, row, solver->may_follow);
		if (row && !solver->row[row].after_break)
			limit_neighbours(solver, row - 1, row, solver->may_follow_in_next_row);
	}
}

static unsigned int unknown(const struct solver *solver, unsigned int column, unsigned int place)
{
	return column * solver->lanes + place;
}

static bool rule_out(struct solver *solver, struct equations *system, unsigned int column,
		     unsigned int place)
{
	return equations_set(system, unknown(solver, column, place), 0, &solver->puzzle->work);
}

/* The syndromes after @from, up to and with @to, must cancel out. */
static bool add_span(struct solver *solver, struct equations *system, struct slot from,
		     struct slot to)
{
	struct equation equations[CRC24_BITS] = { };

	for (unsigned int column = 0; column < solver->lanes; column++) {
		uint32_t first = solver->syndrome[from.row][column], middle = 0;
		uint32_t last = solver->syndrome[to.row][column];

		for (unsigned int row = from.row + 1; row <= to.row; row++) {
			first = past_row(solver, first);
			middle = past_row(solver, middle);
			middle ^= row < to.row ? solver->syndrome[row][column] : 0;
		}
		/* Within one row, the two tests below then leave just the places in between. */
		if (from.row == to.row)
			middle = first;

		for (unsigned int place = solver->lanes; place--;) {
			uint32_t sum = middle ^ (place > from.place ? first : 0) ^
				       (place <= to.place ? last : 0);

			for (sum >>= 8; sum; sum &= sum - 1)
				equation_add_term(&equations[__builtin_ctz(sum)],
						  unknown(solver, column, place));
			first = past_word(first);
			middle = past_word(middle);
			last = past_word(last);
		}
	}
	solver->puzzle->work += solver->lanes * (to.row - from.row + 8 * solver->lanes);

	for (unsigned int bit = 0; bit < CRC24_BITS; bit++)
		if (!equations_add(system, equations[bit], &solver->puzzle->work))
			return false;
	return true;
}

/* Adds the spans between placed control words that start or end at @new_place. */
static bool add_spans(struct solver *solver, struct equations *system, unsigned int new_place)
{
	unsigned int spans_left = SPANS_FOR_EACH_LANE * solver->lanes;
	bool has_previous = false;
	struct slot previous = { };

	for (unsigned int row = 0; row < solver->rows; row++) {
		has_previous &= !solver->row[row].after_break;
		solver->puzzle->work += solver->lanes / 4;
		for (unsigned int place = 0; place < solver->lanes; place++) {
			int column = solver->column_at[place];
			struct slot here = { row, place };

			if (column == EMPTY || !(solver->row[row].control >> column & 1))
				continue;
			if (has_previous && (place == new_place || previous.place == new_place) &&
			    solver->busy_before[row + 1] != solver->busy_before[previous.row]) {
				if (!add_span(solver, system, previous, here))
					return false;
				if (!--spans_left || system->rank == system->unknowns)
					return true;
			}
			previous = here;
			has_previous = true;
		}
	}
	return true;
}

static bool put_lane(struct solver *solver, struct equations *system, unsigned int column,
		     unsigned int place)
{
	unsigned int last = solver->lanes - 1;
	const uint32_t *into = place ? solver->may_follow : solver->may_follow_in_next_row;
	const uint32_t *out = place < last ? solver->may_follow : solver->may_follow_in_next_row;

	for (unsigned int other = 0; other <= last; other++) {
		if ((other != place && !rule_out(solver, system, column, other)) ||
		    (other != column && !rule_out(solver, system, other, place)))
			return false;
		if (!(into[other] >> column & 1) &&
		    !rule_out(solver, system, other, place ? place - 1 : last))
			return false;
		if (!(out[column] >> other & 1) &&
		    !rule_out(solver, system, other, place < last ? place + 1 : 0))
			return false;
	}
	return system->rank == system->unknowns || add_spans(solver, system, place);
}

/* Either the places that one lane can have, or the lanes that one place can have */
struct choice {
	bool is_lane;
	unsigned int index;
	uint32_t options;
};

static struct choice choice_for(const struct solver *solver, const struct equations *system,
				bool is_lane, unsigned int index)
{
	struct choice choice = { is_lane, index, 0 };

	for (unsigned int other = 0; other < solver->lanes; other++) {
		int value = equations_value(system, is_lane ? unknown(solver, index, other) :
							      unknown(solver, other, index));

		if (value == 1)
			return (struct choice) { is_lane, index, 1U << other };
		choice.options |= value ? 1U << other : 0;
	}
	return choice;
}

/* The fewest options; among equals, the lane that will give the most equations. */
static struct choice narrowest_choice(const struct solver *solver, const struct equations *system)
{
	unsigned int best_cost = UINT32_MAX;
	struct choice best = { };
	uint32_t placed = 0;

	for (unsigned int place = 0; place < solver->lanes; place++)
		placed |= solver->column_at[place] == EMPTY ? 0 : 1U << solver->column_at[place];
	for (unsigned int i = 0; i < 2 * solver->lanes; i++) {
		unsigned int index = i / 2, cost;
		bool is_lane = i % 2;
		struct choice choice;

		if (is_lane ? placed >> index & 1 : solver->column_at[index] != EMPTY)
			continue;
		choice = choice_for(solver, system, is_lane, index);
		cost = (__builtin_popcount(choice.options) + 1) * (MAX_STRIPES + 1) -
		       (is_lane ? solver->closing_words[index] : 0);
		if (cost < best_cost) {
			best_cost = cost;
			best = choice;
		}
	}
	return best;
}

/* False to end the search. */
static bool search(struct solver *solver, unsigned int placed)
{
	struct equations *system = &solver->level[placed + 1], *next = system + 1;
	struct puzzle *puzzle = solver->puzzle;
	uint8_t lane_map[ILKN_MAX_LANES] = { };
	struct choice choice;

	if (placed == solver->lanes) {
		for (unsigned int place = 0; place < solver->lanes; place++)
			lane_map[place] = solver->lane_of_column[solver->column_at[place]];
		return puzzle->candidate(puzzle, lane_map);
	}

	choice = narrowest_choice(solver, system);
	for (uint32_t left = choice.options; left; left &= left - 1) {
		unsigned int option = __builtin_ctz(left);
		unsigned int column = choice.is_lane ? choice.index : option;
		unsigned int place = choice.is_lane ? option : choice.index;
		bool go_on;

		puzzle->work += 3 * system->unknowns;
		if (puzzle->work > puzzle->work_limit)
			return false;
		equations_copy(next, system);
		solver->column_at[place] = column;
		go_on = !put_lane(solver, next, column, place) || search(solver, placed + 1);
		solver->column_at[place] = EMPTY;
		if (!go_on)
			return false;
	}
	return true;
}

/* Something that recurs with one spacing: Reset Calendar, or what the guess is about */
struct rhythm {
	unsigned int spacing;	/* in words; 0 if there is none */
	uint32_t columns;
	unsigned int first_row[ILKN_MAX_LANES];
};

static bool has_data(const struct solver *solver, unsigned int row)
{
	return solver->row[row].control != ilkn_low_bits(solver->lanes);
}

/* The longest run of rows that all have data, or all have none */
static unsigned int longest_stretch(const struct solver *solver, bool with_data,
				    unsigned int *start)
{
	unsigned int longest = 0, length = 0;

	for (unsigned int row = 0; row < solver->rows; row++) {
		length = solver->row[row].after_break ? 1 : length + 1;
		if (has_data(solver, row) != with_data)
			length = 0;
		if (length > longest) {
			longest = length;
			*start = row + 1 - length;
		}
	}
	return longest;
}

static bool is_beat(const struct solver *solver, unsigned int row, unsigned int column)
{
	static const uint64_t marks[] = {
		[GUESS_EQUAL_BURSTS] = ILKN_CW_BURST,
		[GUESS_EQUAL_PACKETS] = ILKN_CW_SOP,
		[GUESS_NOTHING] = ILKN_CW_RESET_CALENDAR,
	};

	return solver->row[row].control >> column & 1 &&
	       words_of(solver, row)[column] & marks[solver->puzzle->guess];
}

/*
 * If the spacing and the number of lanes have g as their greatest common divisor, then one lane
 * in g has the beat, once in every spacing / g rows.
 */
static struct rhythm find_rhythm(const struct solver *solver, bool with_data)
{
	unsigned int start = 0, length = longest_stretch(solver, with_data, &start), period = 0;
	struct rhythm rhythm = { };

	/* The rows where data starts and ends have Idles too. */
	for (unsigned int row = with_data; row + with_data < length; row++) {
		for (unsigned int column = 0; column < solver->lanes; column++) {
			if (!is_beat(solver, start + row, column))
				continue;
			if (!(rhythm.columns >> column & 1))
				rhythm.first_row[column] = row;
			else if (!period)
				period = row - rhythm.first_row[column];
			else if ((row - rhythm.first_row[column]) % period)
				return (struct rhythm) { };
			rhythm.columns |= 1U << column;
		}
	}
	if (period && solver->lanes % __builtin_popcount(rhythm.columns) == 0)
		rhythm.spacing = period * solver->lanes / __builtin_popcount(rhythm.columns);
	return rhythm;
}

/* Leaves each lane only the places at which the beat falls @phase words into its period. */
static bool fix_phase(struct solver *solver, struct equations *system, const struct rhythm *rhythm,
		      unsigned int phase)
{
	unsigned int divisor = solver->lanes / __builtin_popcount(rhythm->columns);

	for (unsigned int column = 0; column < solver->lanes; column++) {
		for (unsigned int place = 0; place < solver->lanes; place++) {
			unsigned int time = rhythm->first_row[column] * solver->lanes + place;
			bool fits = place % divisor != phase % divisor;

			if (rhythm->columns >> column & 1)
				fits = time % rhythm->spacing == phase;
			if (!fits && !rule_out(solver, system, column, place))
				return false;
		}
	}
	return true;
}

static bool search_all(struct solver *solver)
{
	struct equations *base = &solver->level[0], *first = &solver->level[1];
	struct puzzle *puzzle = solver->puzzle;
	struct rhythm rhythm = { };

	base->unknowns = solver->lanes * solver->lanes;
	for (unsigned int i = 0; i < solver->lanes; i++) {
		struct equation one_place = { .sum = 1 }, one_lane = { .sum = 1 };

		for (unsigned int other = 0; other < solver->lanes; other++) {
			equation_add_term(&one_place, unknown(solver, i, other));
			equation_add_term(&one_lane, unknown(solver, other, i));
		}
		equations_add(base, one_place, &puzzle->work);
		equations_add(base, one_lane, &puzzle->work);
		solver->column_at[i] = EMPTY;
	}

	if (puzzle->guess != GUESS_NOTHING || puzzle->steady_calendar)
		rhythm = find_rhythm(solver, puzzle->guess != GUESS_NOTHING);
	if (puzzle->guess != GUESS_NOTHING && !rhythm.spacing)
		return true;
	for (unsigned int phase = 0; phase < (rhythm.spacing ?: 1); phase++) {
		if (puzzle->work > puzzle->work_limit)
			return false;
		equations_copy(first, base);
		if (rhythm.spacing && !fix_phase(solver, first, &rhythm, phase))
			continue;
		if (!search(solver, 0))
			return false;
	}
	return true;
}

bool puzzle_solve(struct puzzle *puzzle)
{
	const struct stripes *stripes = puzzle->stripes;
	unsigned int rows = puzzle->end_row - puzzle->first_row;
	struct solver *solver = calloc(1, sizeof(*solver));
	bool finished = false;

	if (!solver)
		return false;
	solver->puzzle = puzzle;
	solver->row = &stripes->row[puzzle->first_row];
	solver->rows = rows;
	solver->lanes = stripes->columns;
	for_each_lane(stripes->lanes)
		solver->lane_of_column[stripes_column(stripes, lane)] = lane;
	solver->syndrome = calloc(rows + 1, sizeof(*solver->syndrome));
	solver->busy_before = calloc(rows + 1, sizeof(*solver->busy_before));
	if (solver->syndrome && solver->busy_before) {
		study_rows(solver);
		finished = search_all(solver);
	}
	free(solver->syndrome);
	free(solver->busy_before);
	free(solver);
	return finished;
}
