// SPDX-License-Identifier: GPL-2.0
/* Reads the CSV of Vivado's integrated logic analyser. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "csv.h"

enum { IN_BUFFER, IN_WINDOW };

static bool parse_integer(const char *cell, int64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoll(cell, &end, 10);
	return *cell && !*end && !errno;
}

static bool ila_read(struct capture *capture)
{
	struct csv *csv = capture->state;
	struct sample *sample = &capture->sample;
	int64_t in_window;

	if (!csv_next_row(capture))
		return false;
	if (!parse_integer(csv->column[IN_BUFFER].cell, &sample->position) ||
	    !parse_integer(csv->column[IN_WINDOW].cell, &in_window))
		return text_fail(&capture->text, "the row does not start with a sample's numbers");
	sample->after_break = csv->rows && in_window <= csv->previous_in_window;
	csv->previous_in_window = in_window;
	return csv_store_row(capture);
}

/* Older versions have no row of radixes, and are left at hex. */
static void take_radixes(struct csv *csv)
{
	csv->has_row = strncasecmp(csv->column[IN_BUFFER].cell, "Radix", strlen("Radix"));
	if (csv->has_row)
		return;
	csv->last_cell_length = 0;
	for (size_t i = 0; i < csv->count; i++)
		if (csv->column[i].variable)
			csv->column[i].variable->radix = radix_named(csv->column[i].cell);
}

bool ila_open(struct capture *capture)
{
	static const struct format format = { .read = ila_read };
	struct csv *csv = csv_start(capture);

	capture->format = &format;
	if (csv->count <= IN_WINDOW || strcasecmp(csv->column[IN_WINDOW].cell, "Sample in Window"))
		return text_fail(&capture->text, "the second column is not \"Sample in Window\"");
	for (size_t i = IN_WINDOW + 1; i < csv->count; i++) {
		struct csv_column *column = &csv->column[i];

		/* A gap is a sample that was not wanted, such as one in a gearbox's pause. */
		if (!strcmp(column->cell, "TRIGGER") || !strcmp(column->cell, "GAP"))
			continue;
		column->variable = signals_declare(&capture->signals, &capture->text, column->cell,
						   "", 0);
		if (!column->variable)
			return false;
		column->variable->radix = RADIX_HEX;
	}
	if (csv_next_row(capture))
		take_radixes(csv);
	return !capture_failed(capture);
}
