// SPDX-License-Identifier: GPL-2.0
/* Reads a word dump. */
#include <string.h>

#include "cable/dump.h"

#include "capture.h"

#define DUMP_LINE_LIMIT	4096
#define WORD_DIGITS	HEX_DIGITS "xXzZ"

struct dump {
	unsigned int lanes;
	bool has_line;		/* one has been split, and is still to be taken */
	const char *word[ILKN_MAX_LANES];
};

/* In a word of the right length, an x in second place is a digit. */
static size_t prefix_length(const char *field, size_t length)
{
	return length != ILKN_DUMP_WORD_DIGITS && !strncasecmp(field, "0x", 2) ? 2 : 0;
}

static bool check_word(struct text *text, const char *digits)
{
	if (!text_check_digits(text, digits, WORD_DIGITS))
		return false;
	if (strlen(digits) != ILKN_DUMP_WORD_DIGITS)
		return text_fail(text, "a word has %zu hex digits, not %d", strlen(digits),
				 ILKN_DUMP_WORD_DIGITS);
	return strchr("01234567xXzZ", *digits) ||
	       text_fail(text, "%s has more than 67 bits", digits);
}

static bool split_line(struct dump *dump, struct text *text)
{
	unsigned int lanes = 0;
	const char *field;

	while ((field = text_next_field(text))) {
		field += prefix_length(field, strlen(field));
		if (!check_word(text, field))
			return false;
		if (lanes == ILKN_MAX_LANES)
			return text_fail(text, "more than %d lanes", ILKN_MAX_LANES);
		dump->word[lanes++] = field;
	}
	dump->lanes = dump->lanes ?: lanes;
	return lanes == dump->lanes ||
	       text_fail(text, "%u words on this line, but %u on those before", lanes, dump->lanes);
}

/* A writer that is killed, or fills its disk, leaves only the start of its last line. */
static bool line_is_truncated(const struct dump *dump, const struct text *text)
{
	size_t digits = 0, length;

	if (!text->unterminated)
		return false;
	for (const char *at = text->rest; *at; at += length + strspn(at + length, TEXT_BLANKS)) {
		length = strcspn(at, TEXT_BLANKS);
		if (strspn(at, WORD_DIGITS) < length)
			return false;
		digits += length - (strncasecmp(at, "0x", 2) ? 0 : 2);
	}
	return digits < dump->lanes * ILKN_DUMP_WORD_DIGITS;
}

static bool dump_read(struct capture *capture)
{
	struct dump *dump = capture->state;
	struct text *text = &capture->text;

	if (!dump->has_line) {
		if (!text_next_line(text))
			return false;
		if (line_is_truncated(dump, text)) {
			capture_note_cut(capture);
			return false;
		}
		if (!split_line(dump, text))
			return false;
	}
	dump->has_line = false;
	capture->sample.position = text->line_number;
	for (unsigned int lane = 0; lane < dump->lanes; lane++)
		capture_store(capture, capture->signals.variables[lane], dump->word[lane],
			      RADIX_HEX, &capture->sample.bits);
	return true;
}

bool dump_open(struct capture *capture)
{
	static const struct format format = { .read = dump_read };
	struct dump *dump = allocate(sizeof(*dump));
	struct text *text = &capture->text;

	capture->format = &format;
	capture->state = dump;
	capture->is_word_dump = true;
	text->line_limit = DUMP_LINE_LIMIT;
	if (!split_line(dump, text))
		return false;
	dump->has_line = dump->lanes;
	for (unsigned int lane = 0; lane < dump->lanes; lane++) {
		char name[16];

		snprintf(name, sizeof(name), "lane%u", lane);
		signals_declare(&capture->signals, text, name, "", ILKN_WORD_BITS);
	}
	return true;
}
