// SPDX-License-Identifier: GPL-2.0
/*
 * The word dump: one from "ilkn-wire encode", whose text the input edits. If "decode" finds no
 * fault, its packets are some of those that were encoded, in order and with no gap.
 */
#include <string.h>

#include "cable/dump.h"

#include "edited_text.h"

#define PACKETS		12
#define COLUMN_LENGTH	(ILKN_DUMP_WORD_DIGITS + 1)
/* Of the encoder's lead-in, this leaves enough to lock. */
#define SPARE_LINES	384

static const uint8_t lane_counts[] = { 1, 1, 2, 3, ILKN_MAX_LANES };
static struct bytes list, dumps[ARRAY_SIZE(lane_counts)];
static struct edited_text text;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	list = make_packet_list(PACKETS);
	for (unsigned int i = 0; i < ARRAY_SIZE(dumps); i++) {
		struct options options = short_metaframe_options(lane_counts[i]);
		struct outcome dump = wire_encode(&options, list);

		require(!dump.status);
		dumps[i] = dump.output;
	}
	return 0;
}

static void swap_columns(size_t one, size_t other, size_t line_length)
{
	char word[ILKN_DUMP_WORD_DIGITS];

	for (char *line = text.data; line + line_length <= text.data + text.length;
	     line += line_length) {
		memcpy(word, line + one * COLUMN_LENGTH, sizeof(word));
		memmove(line + one * COLUMN_LENGTH, line + other * COLUMN_LENGTH, sizeof(word));
		memcpy(line + other * COLUMN_LENGTH, word, sizeof(word));
	}
}

static void edit(struct input *input, size_t line_length)
{
	unsigned int kind = take_below(input, 9), count = 1 + take_below(input, 80);
	size_t line = take_below(input, text.length / line_length + 1) * line_length;
	size_t at = line + take_below(input, line_length);
	char digit = "0123456789abcdefx"[take_below(input, 17)];

	if (kind < 4) {
		/* One digit, or a column of them, or the same one of each metaframe */
		size_t step = line_length * (kind == 3 ? ILKN_MIN_METAFRAME : 1);

		for (count = kind < 2 ? 1 : count; count && at < text.length; count--, at += step)
			text.data[at] = digit;
	} else if (kind == 4) {
		text_replace(&text, line, count * line_length, 0);
	} else if (kind == 5) {
		text.length = at < text.length ? at : text.length;
	} else if (kind == 8) {
		swap_columns((at - line) / COLUMN_LENGTH, count % (line_length / COLUMN_LENGTH),
			     line_length);
	} else if (kind == 6) {
		if (text_replace(&text, at, 0, 64 * count))
			memset(text.data + at, take_number(input, 1), 64 * count);
	} else if (text_replace(&text, at, take_below(input, 4), count % 24)) {
		for (unsigned int i = 0; i < count % 24; i++)
			text.data[at + i] = take_number(input, 1);
	}
}

/* A reader's options need not be the writer's. */
static void take_options(struct input *input, struct options *options)
{
	options->metaframe_given = take_flag(input);
	options->link.metaframe += take_flag(input);
	options->calendar_given = take_flag(input);
	options->link.calendar_length -= take_below(input, 64);
	options->link.burst_max >>= take_flag(input);
	options->link.burst_short <<= take_flag(input);
	options->link.invert = take_below(input, 4);
	options->invert_given = options->link.invert;
	options->no_search = take_flag(input);
	options->mapped_lanes = take_below(input, 4);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	unsigned int choice = take_below(&input, ARRAY_SIZE(dumps));
	size_t line_length = lane_counts[choice] * COLUMN_LENGTH;
	struct options options = short_metaframe_options(lane_counts[choice]);
	bool untouched = !input.left;
	struct outcome decoded;

	text_start(&text, dumps[choice]);
	text_replace(&text, 0, SPARE_LINES * line_length, 0);
	if (take_rarely(&input))
		take_options(&input, &options);
	while (input.left)
		edit(&input, line_length);

	decoded = wire_decode(&options, (struct bytes){ text.data, text.length });
	require(decoded.status || strstr(list.data, decoded.output.data));
	require(!untouched || (!decoded.status && decoded.output.length == list.length));
	free(decoded.output.data);
	return 0;
}
