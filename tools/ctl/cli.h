/* SPDX-License-Identifier: GPL-2.0 */
/* What every command shares: options, exit statuses, errors and arguments */
#ifndef ILKNCTL_CLI_H
#define ILKNCTL_CLI_H

#include "words.h"

#ifndef __noreturn
#define __noreturn __attribute__((__noreturn__))
#endif

enum exit_status {
	EXIT_USAGE = 1,		/* also a file that cannot be used */
	EXIT_KERNEL = 2,
	EXIT_UNHEALTHY = 3,
};

struct options {
	bool json;
	bool pretty;
	bool statistics;
};

extern struct options options;

struct command {
	const char *name;
	size_t shortest;			/* if fewer letters stand for an older command */
	int (*run)(struct words *words);
	const struct command *subcommands;	/* in place of @run; ends with an empty one */
	const char *arguments;
	const char *summary;
	const char *details;
	void (*print_details)(void);
};

struct channel_set {
	size_t count;
	uint16_t members[ILKN_MAX_CHANNELS];	/* in the order added */
	bool has[ILKN_MAX_CHANNELS];
};

int run_command(const struct command *commands, struct words *words);
void print_commands(const struct command *commands);

__noreturn __printf(1, 2) void usage_error(const char *format, ...);
__noreturn void unexpected_word(struct words *words);
void *check_alloc(void *allocated);
__printf(1, 2) char *format_string(const char *format, ...);
void *array_grow(void *array, size_t count, size_t size);

const char *need_word(struct words *words, const char *what);
int need_choice(struct words *words, const char *first, const char *second);
uint64_t need_number(struct words *words, const char *name, uint64_t min, uint64_t max);
double need_positive(struct words *words, const char *name);
void need_channels(struct words *words, struct channel_set *set);
void need_end(struct words *words);
void channel_set_add(struct channel_set *set, uint32_t channel);

#endif
