/* SPDX-License-Identifier: GPL-2.0 */
/* A link's set-up, or a part of it, and the set-up file. The parsers do no I/O and never exit. */
#ifndef ILKNCTL_SETUP_H
#define ILKNCTL_SETUP_H

#include <stdio.h>

#include "calendar.h"

#define SETUP_FILE_MAGIC	"ilkn-setup"
#define SETUP_FILE_VERSION	1
/* Twice a file in which all 65,536 channels differ */
#define SETUP_FILE_MAX_BYTES	(8 << 20)

enum channel_setting {
	CHANNEL_MAX_PACKET,
	CHANNEL_WEIGHT,
	CHANNEL_PRIORITY,
	CHANNEL_SETTINGS,
};

struct channel_setting_type {
	const char *name;
	int attribute;
	uint32_t min;
	uint32_t max;
};

extern const struct channel_setting_type channel_setting_types[CHANNEL_SETTINGS];

struct channel_rule {
	struct range channels;
	bool present[CHANNEL_SETTINGS];
	uint32_t value[CHANNEL_SETTINGS];
};

/* Starts as zeros, which changes nothing, and ends with setup_clear() */
struct setup {
	struct settings settings;
	struct calendar calendars[DIRECTIONS];
	struct channel_rule *rules;	/* applied in order */
	size_t rule_count;
	size_t rule_capacity;
	size_t channels_named;
	unsigned int setting_lines[ILKN_A_SETTINGS_MAX + 1];
};

void setup_clear(struct setup *setup);
bool setup_add_rule(struct setup *setup, const struct channel_rule *rule,
		    struct parse_error *error);
bool setup_take_channel_rules(struct setup *setup, struct words *words, struct parse_error *error);

bool setup_parse(struct setup *setup, const char *text, size_t length, unsigned int *line,
		 struct parse_error *error);

void setup_read(struct setup *setup, const char *path, int status);
void setup_fail_at(int status, const char *path, unsigned int line, const char *text)
	__attribute__((noreturn));

void setup_drop_newer_defaults(struct setup *setup);
void setup_write(const struct setup *setup, FILE *file);
void calendar_write(const struct calendar *calendar, const char *prefix, enum direction direction,
		    FILE *file);

#endif
