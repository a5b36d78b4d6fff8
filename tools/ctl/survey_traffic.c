// SPDX-License-Identifier: GPL-2.0
/* Measures the bursts, the calendar and bits 31:24 in the words of a survey */
#include "survey.h"

#define UNKNOWN (-1)

struct history {
	int distance;		/* the words since the last Burst word */
	bool is_padded;		/* some of them are Idles */
	int cut_channel;	/* of the last burst, if it had no EOP */
	int open_byte[256];	/* bits 31:24 at the start of each channel's open packet */
};

static uint8_t channel_of(uint64_t word)
{
	return word >> ILKN_CW_CHANNEL_SHIFT;
}

static uint8_t byte_of(uint64_t word)
{
	return word >> ILKN_CW_MULTI_USE_SHIFT;
}

static void forget(struct history *history)
{
	*history = (struct history){ .distance = UNKNOWN, .cut_channel = UNKNOWN };
	for (size_t i = 0; i < ARRAY_SIZE(history->open_byte); i++)
		history->open_byte[i] = UNKNOWN;
}

static void count_bits(struct multi_use_bits *bits, uint8_t byte)
{
	uint8_t zeros = ~byte;

	bits->ever_set |= byte;
	bits->always_set = bits->words++ ? bits->always_set & byte : byte;
	bits->has_gaps |= !!(zeros & (zeros + 1));
}

static void end_burst(struct traffic *traffic, struct history *history, const struct walk *walk)
{
	unsigned int length = 8 * walk->data_words;

	traffic->bursts++;
	if (length > traffic->longest_burst)
		traffic->longest_burst = length;
	if (ilkn_cw_eop(walk->word)) {
		history->open_byte[channel_of(walk->previous)] = UNKNOWN;
		history->cut_channel = UNKNOWN;
		return;
	}
	if (length > traffic->longest_cut)
		traffic->longest_cut = length;
	traffic->has_middle_burst |= !(walk->previous & ILKN_CW_SOP);
	history->cut_channel = channel_of(walk->previous);
}

static void measure_distance(struct traffic *traffic, const struct history *history)
{
	unsigned int bytes = 8 * history->distance;

	if (!traffic->least_distance || bytes < traffic->least_distance) {
		traffic->least_distance = bytes;
		traffic->padded_bursts = 0;
	}
	traffic->padded_bursts += bytes == traffic->least_distance && history->is_padded;
}

static void start_burst(struct traffic *traffic, struct history *history, uint64_t word)
{
	uint16_t wide_channel = word >> ILKN_CW_MULTI_USE_SHIFT;
	int *open_byte = &history->open_byte[channel_of(word)];

	if (history->distance != UNKNOWN)
		measure_distance(traffic, history);
	history->distance = 0;
	history->is_padded = false;

	if (word & ILKN_CW_SOP) {
		if (*open_byte != UNKNOWN && *open_byte != byte_of(word))
			traffic->needs_wide_channels = true;
		*open_byte = byte_of(word);
	}
	traffic->interleaves |= history->cut_channel != UNKNOWN &&
				(history->cut_channel != channel_of(word) || word & ILKN_CW_SOP);
	if (wide_channel > traffic->highest_wide_channel)
		traffic->highest_wide_channel = wide_channel;
	traffic->highest_channel = traffic->highest_wide_channel >> 8;
	count_bits(&traffic->in_bursts, byte_of(word));
}

struct traffic traffic_measure(const struct stripes *stripes, const uint8_t *lane_map)
{
	struct walk walk = walk_start(stripes, lane_map, 0, stripes->rows);
	struct history history = {};
	struct traffic traffic = {};

	while (walk_next(&walk)) {
		if (!walk.good)
			continue;
		if (!walk.previous)
			forget(&history);
		else if (walk.previous & ILKN_CW_BURST)
			end_burst(&traffic, &history, &walk);

		traffic.control_words++;
		traffic.calendar_words = walk.calendar_spacing ?: traffic.calendar_words;
		traffic.has_xon |= !!(uint16_t)(walk.word >> ILKN_CW_CALENDAR_SHIFT);
		if (history.distance != UNKNOWN)
			history.distance += walk.data_words + !(walk.word & ILKN_CW_BURST);
		if (walk.word & ILKN_CW_BURST) {
			start_burst(&traffic, &history, walk.word);
		} else {
			history.is_padded = true;
			count_bits(&traffic.in_idles, byte_of(walk.word));
		}
	}
	return traffic;
}
