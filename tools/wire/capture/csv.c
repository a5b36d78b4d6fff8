// SPDX-License-Identifier: GPL-2.0
/* What the CSV files of logic analysers share: a heading, and then a row for each sample. */
#include <string.h>

#include "csv.h"

char *csv_next_cell(struct text *text, char separator)
{
	char *cell = text->rest, *from, *to;
	bool quoted = false;

	if (!cell)
		return NULL;
	for (from = cell, to = cell; *from && (quoted || *from != separator); from++) {
		if (*from == '"' && !(quoted && from[1] == '"')) {
			quoted = !quoted;
			continue;
		}
		from += *from == '"';
		*to++ = *from;
	}
	text->rest = *from ? from + 1 : NULL;
	while (to > cell && strchr(TEXT_BLANKS, to[-1]))
		to--;
	*to = '\0';
	return cell + strspn(cell, TEXT_BLANKS);
}

struct csv *csv_start(struct capture *capture)
{
	struct text *text = &capture->text;
	char separator = text->rest[strcspn(text->rest, CSV_SEPARATORS)] ?: ',';
	size_t most = 1;
	const char *cell;
	struct csv *csv;

	for (const char *at = text->rest; *at; at++)
		most += *at == separator;
	csv = allocate(sizeof(*csv) + most * sizeof(csv->column[0]));
	csv->separator = separator;
	while ((cell = csv_next_cell(text, separator)))
		csv->column[csv->count++].cell = cell;
	while (csv->count > 1 && !*csv->column[csv->count - 1].cell)
		csv->count--;
	capture->state = csv;
	capture->position_kind = POSITION_SAMPLE;
	if (text->unterminated)
		text_fail_file(text, "the file is cut off within its heading");
	return csv;
}

static bool is_blank(const char *line)
{
	return !line[strspn(line, TEXT_BLANKS CSV_SEPARATORS "\"")] || *line == '#';
}

bool csv_next_row(struct capture *capture)
{
	struct text *text = &capture->text;
	struct csv *csv = capture->state;
	size_t cells = 0, filled = 0, last_length = 0;
	const char *cell;

	if (csv->has_row) {
		csv->has_row = false;
		return true;
	}
	do {
		if (!text_read_line(text))
			return false;
	} while (is_blank(text->rest));

	for (; (cell = csv_next_cell(text, csv->separator)); cells++) {
		if (cells < csv->count)
			csv->column[cells].cell = cell;
		if (*cell) {
			filled = cells + 1;
			last_length = strlen(cell);
		}
	}
	/* A cut within the last cell shows only in that cell's being shorter than before. */
	if (text->unterminated &&
	    (filled < csv->count || (cells == csv->count && last_length < csv->last_cell_length))) {
		capture_note_cut(capture);
		return false;
	}
	csv->last_cell_length = last_length;
	if (cells < csv->count || filled > csv->count)
		return text_fail(text, "%zu values in this row, but %zu names in the heading",
				 filled, csv->count);
	return true;
}

bool csv_store_row(struct capture *capture)
{
	struct csv *csv = capture->state;

	csv->rows++;
	for (size_t i = 0; i < csv->count; i++) {
		const struct variable *variable = csv->column[i].variable;
		const char *cell = csv->column[i].cell;
		enum radix radix;

		if (!variable || !variable->bindings)
			continue;
		/* Where the file names no radix, a digit for each bit can only be binary. */
		radix = variable->radix;
		if (radix == RADIX_HEX && strlen(cell) == variable->width)
			radix = RADIX_BINARY;
		if (!capture_store(capture, variable, cell, radix, &capture->sample.bits))
			return false;
	}
	return true;
}
