// SPDX-License-Identifier: GPL-2.0
/* Reads the CSV of Quartus's SignalTap. */
#include <stdlib.h>
#include <string.h>

#include "csv.h"

#define TIME_HEADING	"time unit:"
#define MAX_GROUPS	4096

/* A line under "Groups:" is "NAME =", the group's members, and its radix. */
struct group {
	char *name;
	unsigned int width;
	enum radix radix;
};

struct groups {
	size_t count;
	struct group items[MAX_GROUPS];
};

static bool signaltap_read(struct capture *capture)
{
	struct csv *csv = capture->state;
	char *end;

	if (!csv_next_row(capture))
		return false;
	/* A time may have a fraction, which the messages can do without. */
	capture->sample.position = strtoll(csv->column[0].cell, &end, 10);
	if (end == csv->column[0].cell)
		return text_fail(&capture->text, "the row does not start with a time");
	return csv_store_row(capture);
}

static bool take_group(struct groups *groups, struct text *text)
{
	char separator = text->rest[strcspn(text->rest, CSV_SEPARATORS)] ?: ',';
	const char *name = csv_next_cell(text, separator), *cell;
	size_t length = strlen(name);
	struct group group = { };

	if (!length || name[--length] != '=')
		return true;
	if (groups->count == MAX_GROUPS)
		return text_fail(text, "more than %d groups", MAX_GROUPS);
	while (length && name[length - 1] == ' ')
		length--;
	for (unsigned int cells = 0; (cell = csv_next_cell(text, separator)) && *cell; cells++) {
		group.width = cells;
		group.radix = radix_named(cell);
	}
	group.name = memcpy(allocate(length + 1), name, length);
	groups->items[groups->count++] = group;
	return true;
}

static const struct group *find_group(const struct groups *groups, const char *name)
{
	static const struct group none = { .radix = RADIX_HEX };

	for (size_t i = 0; i < groups->count; i++)
		if (!strcmp(groups->items[i].name, name))
			return &groups->items[i];
	return &none;
}

static bool take_heading(struct capture *capture, const struct groups *groups)
{
	struct csv *csv = csv_start(capture);
	const char *unit = strchr(csv->column[0].cell, ':') + 1;

	/* With the default unit, a second, the times are the samples' numbers. */
	unit += strspn(unit, " ");
	if (strlen(unit) == 2 && unit[1] == 's') {
		capture->position_kind = POSITION_TIME;
		memcpy(capture->time_unit, unit, sizeof("ns"));
	}
	for (size_t i = 1; i < csv->count; i++) {
		struct csv_column *column = &csv->column[i];
		const struct group *group = find_group(groups, column->cell);

		column->variable = signals_declare(&capture->signals, &capture->text, column->cell,
						   "", group->width);
		if (!column->variable)
			return false;
		column->variable->radix = group->radix;
	}
	return !capture_failed(capture);
}

static bool read_to_heading(struct text *text, struct groups *groups)
{
	while (strncasecmp(text->rest + (*text->rest == '"'), TIME_HEADING, strlen(TIME_HEADING))) {
		if (!take_group(groups, text))
			return false;
		if (!text_read_line(text))
			return text_fail_file(text, "the file is cut off before SignalTap's data");
	}
	return true;
}

bool signaltap_open(struct capture *capture)
{
	static const struct format format = { .read = signaltap_read };
	struct groups *groups = allocate(sizeof(*groups));
	bool ok;

	capture->format = &format;
	ok = read_to_heading(&capture->text, groups) && take_heading(capture, groups);
	for (size_t i = 0; i < groups->count; i++)
		free(groups->items[i].name);
	free(groups);
	return ok;
}
