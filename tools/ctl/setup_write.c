// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "setup.h"

#define LINE_WIDTH 78

/* Lines of @prefix, the direction and entries, in the words that "calendar set" takes */
void calendar_write(const struct calendar *calendar, const char *prefix, enum direction direction,
		    FILE *file)
{
	size_t column = fprintf(file, "%s%s", prefix, direction_names[direction]);
	unsigned int index = 0;

	if (!calendar->length)
		fputs(" none", file);
	while (index < calendar->length) {
		struct calendar_text item = calendar_format(calendar, &index);

		if (column + 1 + strlen(item.text) > LINE_WIDTH)
			column = fprintf(file, "\n%s%s", prefix, direction_names[direction]) - 1;
		column += fprintf(file, " %s", item.text);
	}
	fputc('\n', file);
}

static void write_rule(const struct channel_rule *rule, FILE *file)
{
	fprintf(file, "channel %u", rule->channels.first);
	if (rule->channels.last != rule->channels.first)
		fprintf(file, "-%u", rule->channels.last);
	for (int id = 0; id < CHANNEL_SETTINGS; id++)
		if (rule->present[id])
			fprintf(file, " %s %u", channel_setting_types[id].name, rule->value[id]);
	fputc('\n', file);
}

/* For a file that an ilknctl which lacks those settings can load too */
void setup_drop_newer_defaults(struct setup *setup)
{
	if (!setup->settings.of[ILKN_A_SETTINGS_OOB_CLOCK].value)
		setup->settings.of[ILKN_A_SETTINGS_OOB_CLOCK].present = false;
}

void setup_write(const struct setup *setup, FILE *file)
{
	fprintf(file, "%s %d\n", SETUP_FILE_MAGIC, SETUP_FILE_VERSION);
	for (int id = 1; id <= ILKN_A_SETTINGS_MAX; id++)
		if (setup->settings.of[id].present)
			fprintf(file, "%s %s\n", setting_types[id].name,
				setting_format(id, &setup->settings.of[id]).text);
	for (int direction = 0; direction < DIRECTIONS; direction++)
		if (setup->calendars[direction].present)
			calendar_write(&setup->calendars[direction], "calendar ", direction, file);
	for (size_t i = 0; i < setup->rule_count; i++)
		write_rule(&setup->rules[i], file);
}
