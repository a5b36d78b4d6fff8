// SPDX-License-Identifier: GPL-2.0
/* The data, Burst and Idle words of aligned lanes, descrambled. */
#include <stdlib.h>

#include "protocol/crc.h"

#include "stripes.h"

/* One run has room for the longest calendar four times over, even on one lane. */
#define LONG_IDLE_RUN	512
#define SHORT_IDLE_RUN	32

struct stripes *stripes_new(uint32_t lanes)
{
	unsigned int columns = __builtin_popcount(lanes);
	struct stripes *stripes;

	stripes = calloc(1, sizeof(*stripes) + sizeof(uint64_t) * MAX_STRIPES * columns);
	if (stripes) {
		stripes->lanes = lanes;
		stripes->columns = columns;
	}
	return stripes;
}

static void take_diagnostic(struct stripes *stripes, unsigned int lane, uint64_t word)
{
	uint32_t bit = 1U << lane;

	stripes->diagnosed_lanes |= bit;
	stripes->healthy_lanes &= ~bit;
	stripes->healthy_links &= ~bit;
	stripes->healthy_lanes |= word & ILKN_DIAG_LANE_HEALTHY ? bit : 0;
	stripes->healthy_links |= word & ILKN_DIAG_LINK_HEALTHY ? bit : 0;
}

enum row_kind { ROW_IDLE, ROW_BUSY, ROW_METAFRAME, ROW_DAMAGED };

/* Fills the row after the last, without adding it. */
static enum row_kind read_row(struct stripes *stripes, const struct raw_lanes *raw,
			      struct alignment *at, unsigned int index)
{
	uint64_t *out = &stripes->word[stripes->rows * stripes->columns];
	unsigned int column = 0, metaframe_words = 0;
	bool idle = true, legal = true;
	uint32_t control = 0;

	for_each_lane(stripes->lanes) {
		unsigned int bit = at->first_bit + at->skew[lane] + index * ILKN_WORD_BITS;
		IlknWord word = lane_word(raw->bits[lane], bit, at->inverted >> lane & 1);
		uint64_t plain = word.payload;

		if (!at->descrambled)
			plain = ilkn_word_decode(word) ^ ilkn_scrambler_next(&at->scrambler[lane]);
		if (is_control(word) && !diagnostic_bit_errors(plain))
			take_diagnostic(stripes, lane, plain);
		legal &= ilkn_word_is_legal(word);
		idle &= is_control(word) && !(plain & ILKN_CW_BURST) && !ilkn_cw_eop(plain);
		metaframe_words += is_control(word) && !(plain & ILKN_CW_BURST_OR_IDLE);
		control |= (uint32_t)is_control(word) << column;
		out[column++] = plain;
	}
	stripes->row[stripes->rows].control = control;

	if (metaframe_words == stripes->columns)
		return ROW_METAFRAME;
	if (metaframe_words || !legal)
		return ROW_DAMAGED;
	return idle ? ROW_IDLE : ROW_BUSY;
}

void stripes_add(struct stripes *stripes, const struct raw_lanes *raw,
		 const struct alignment *alignment)
{
	unsigned int period = alignment_period(alignment), idle_run = 0;
	struct alignment at = *alignment;
	bool after_break = true;

	for (unsigned int i = 0; i < at.words && stripes->rows < MAX_STRIPES; i++) {
		struct stripe *row = &stripes->row[stripes->rows];
		enum row_kind kind;

		if (!at.descrambled && (at.position + i) % period < FIRST_SCRAMBLED_POSITION)
			continue;
		kind = read_row(stripes, raw, &at, i);
		if (kind == ROW_METAFRAME)
			continue;

		idle_run = kind == ROW_IDLE ? idle_run + 1 : 0;
		if (kind == ROW_DAMAGED ||
		    (idle_run > SHORT_IDLE_RUN && stripes->has_long_idle_run)) {
			after_break = true;
			continue;
		}
		stripes->has_long_idle_run |= idle_run == LONG_IDLE_RUN;
		row->after_break = after_break;
		after_break = false;
		stripes->data_rows += row->control != ilkn_low_bits(stripes->columns);
		stripes->rows++;
	}
}

struct walk walk_start(const struct stripes *stripes, const uint8_t *lane_map,
		       unsigned int first_row, unsigned int end_row)
{
	struct walk walk = {
		.stripes = stripes, .row = first_row, .end = end_row, .joining = true,
		.calendar_word = -1,
	};

	for (unsigned int place = 0; place < stripes->columns; place++)
		walk.column[place] = stripes_column(stripes, lane_map[place]);
	return walk;
}

static void follow_calendar(struct walk *walk)
{
	if (!walk->good || !walk->previous)
		walk->calendar_word = -1;
	walk->calendar_spacing = 0;
	if (walk->good && walk->word & ILKN_CW_RESET_CALENDAR) {
		walk->calendar_spacing = walk->calendar_word + 1;
		walk->calendar_word = 0;
	} else if (walk->calendar_word >= 0) {
		walk->calendar_word++;
	}
}

bool walk_next(struct walk *walk)
{
	const struct stripes *stripes = walk->stripes;
	uint32_t crc = ILKN_CRC24_START;

	walk->previous = walk->good ? walk->word : 0;
	walk->data_words = 0;
	while (walk->row < walk->end) {
		const struct stripe *row = &stripes->row[walk->row];
		unsigned int column = walk->column[walk->place];
		uint64_t word = stripes->word[walk->row * stripes->columns + column];
		bool was_joining;

		if (!walk->place && row->after_break) {
			walk->joining = true;
			walk->previous = 0;
			walk->data_words = 0;
			crc = ILKN_CRC24_START;
		}
		if (++walk->place == stripes->columns) {
			walk->place = 0;
			walk->row++;
		}
		if (!(row->control >> column & 1)) {
			crc = ilkn_crc24_word(crc, word);
			walk->data_words++;
			continue;
		}

		walk->word = word;
		walk->good = ilkn_crc24_field(ilkn_crc24_word(crc, word & ~ILKN_CW_CRC24)) ==
			     (word & ILKN_CW_CRC24);
		was_joining = walk->joining;
		walk->joining = false;
		if (walk->good || !was_joining) {
			follow_calendar(walk);
			return true;
		}
		/* Its CRC24 began before the break. */
		walk->data_words = 0;
		crc = ILKN_CRC24_START;
	}
	return false;
}
