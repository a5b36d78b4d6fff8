// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

/* Keeps times and factors far from overflowing a count of nanoseconds */
#define MAX_DECIMAL 1e9

struct options options;

/* The words that chose the running command, as in "ilknctl calendar set" */
static char command_path[64] = "ilknctl";

void usage_error(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	vwarnx(format, values);
	va_end(values);
	fprintf(stderr, "Try \"%s help\".\n", command_path);
	exit(EXIT_USAGE);
}

void *check_alloc(void *allocated)
{
	if (!allocated)
		errx(EXIT_USAGE, "out of memory");
	return allocated;
}

char *format_string(const char *format, ...)
{
	va_list values;
	char *text;

	va_start(values, format);
	if (vasprintf(&text, format, values) < 0)
		text = NULL;
	va_end(values);
	return check_alloc(text);
}

/* Adds a zeroed element to an array that only this function has sized */
void *array_grow(void *array, size_t count, size_t size)
{
	if (!(count & (count - 1)))
		array = check_alloc(reallocarray(array, count ? 2 * count : 1, size));
	memset((char *)array + count * size, 0, size);
	return array;
}

static bool abbreviates(const char *word, const char *name)
{
	return *word && !strncasecmp(word, name, strlen(word));
}

static const struct command *find_command(const struct command *commands, const char *word)
{
	const struct command *found = NULL;

	for (const struct command *command = commands; command->name; command++)
		if (!strcasecmp(word, command->name))
			return command;

	for (const struct command *command = commands; command->name; command++) {
		if (!abbreviates(word, command->name) || strlen(word) < command->shortest)
			continue;
		if (found)
			usage_error("\"%s\" is ambiguous: it could be %s or %s", word, found->name,
				    command->name);
		found = command;
	}
	if (!found)
		usage_error("unknown command \"%s\"", word);
	return found;
}

static void print_usage(const char *prefix, const struct command *command)
{
	printf("  %s%s%s%s%s\n      %s\n", prefix, *prefix ? " " : "", command->name,
	       *command->arguments ? " " : "", command->arguments, command->summary);
}

void print_commands(const struct command *commands)
{
	for (const struct command *command = commands; command->name; command++) {
		if (command->run)
			print_usage("", command);
		for (const struct command *sub = command->subcommands; sub && sub->name; sub++)
			print_usage(command->name, sub);
	}
}

static void print_help(const struct command *command)
{
	if (command->run)
		printf("Usage: %s %s\n%s\n", command_path, command->arguments, command->summary);
	else
		puts("Usage:");
	for (const struct command *sub = command->subcommands; sub && sub->name; sub++)
		print_usage(command_path, sub);
	if (command->details)
		printf("\n%s", command->details);
	if (command->print_details)
		command->print_details();
}

static bool is_help(const char *word)
{
	return !strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h");
}

/* Help may stand for a subcommand, or for any argument at the start or the end */
static bool wants_help(const struct command *command, const struct words *words)
{
	return words->left && (is_help(words->next[0]) ||
			       (command->run && is_help(words->next[words->left - 1])));
}

int run_command(const struct command *commands, struct words *words)
{
	for (;;) {
		const struct command *command;
		size_t used = strlen(command_path);

		command = find_command(commands, need_word(words, "a command"));
		snprintf(command_path + used, sizeof(command_path) - used, " %s", command->name);
		if (wants_help(command, words)) {
			print_help(command);
			return 0;
		}
		if (command->run)
			return command->run(words);
		commands = command->subcommands;
	}
}

void unexpected_word(struct words *words)
{
	usage_error("unexpected \"%s\"", take_word(words));
}

void need_end(struct words *words)
{
	if (words->left)
		unexpected_word(words);
}

const char *need_word(struct words *words, const char *what)
{
	if (!words->left)
		usage_error("%s is missing", what);
	return take_word(words);
}

/* Returns 0 for @first and 1 for @second */
int need_choice(struct words *words, const char *first, const char *second)
{
	if (take_keyword(words, first))
		return 0;
	if (take_keyword(words, second))
		return 1;
	if (words->left)
		usage_error("\"%s\" is not %s or %s", take_word(words), first, second);
	usage_error("%s or %s is missing", first, second);
}

uint64_t need_number(struct words *words, const char *name, uint64_t min, uint64_t max)
{
	struct parse_error error;
	const char *text = take_value(words, name, &error);
	uint64_t number;

	if (!text || !parse_number(name, text, min, max, &number, &error))
		usage_error("%s", error.text);
	return number;
}

double need_positive(struct words *words, const char *name)
{
	struct parse_error error;
	const char *text = take_value(words, name, &error);
	double number;

	if (!text)
		usage_error("%s", error.text);
	if (!parse_decimal(text, "", &number) || number <= 0 || number > MAX_DECIMAL)
		usage_error("%s \"%s\" is not a number above 0 and up to %.0f, like 2 or 0.5",
			    name, text, MAX_DECIMAL);
	return number;
}

void need_channels(struct words *words, struct channel_set *set)
{
	struct range_list list = channel_list(need_word(words, "a list of channels"));
	struct parse_error error;
	struct range range;

	while (list.next) {
		if (!take_range(&list, &range, &error))
			usage_error("%s", error.text);
		for (uint32_t channel = range.first; channel <= range.last; channel++)
			channel_set_add(set, channel);
	}
}

void channel_set_add(struct channel_set *set, uint32_t channel)
{
	if (!set->has[channel])
		set->members[set->count++] = channel;
	set->has[channel] = true;
}
