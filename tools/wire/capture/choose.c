// SPDX-License-Identifier: GPL-2.0
/* Chooses the signals for each role, and lays them out in a sample. */
#include <ctype.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "choose.h"

static bool choose_named(struct capture *capture, enum role role, const char *names,
			 struct choice *choice)
{
	char *copy = memcpy(allocate(strlen(names) + 1), names, strlen(names) + 1), *rest = copy;
	bool ok = true;

	if (role != ROLE_DATA && !strcmp(names, "none"))
		rest = NULL;
	while (ok && rest) {
		char *name = strsep(&rest, ",");

		ok = choose_by_name(capture, role, name + strspn(name, TEXT_BLANKS), choice);
	}
	free(copy);
	return ok;
}

static bool lay_out(struct capture *capture, enum role role, const struct choice *choice)
{
	struct bus *bus = &capture->bus[role];
	struct text *text = &capture->text;

	*bus = (struct bus) { .offset = capture->sample_bits, .signals = choice->count };
	for (unsigned int i = 0; i < choice->count; i++) {
		const struct slice *slice = &choice->slice[i], *first = &choice->slice[0];

		if (slice->count != first->count)
			return text_fail_file(text, "--%s: %.200s has %u bits, but %.200s has %u",
					      role_names[role], first->signal->name, first->count,
					      slice->signal->name, slice->count);
		if (slice->count > MAX_BITS - capture->sample_bits)
			return text_fail_file(text, "the chosen signals have more than %d bits",
					      MAX_BITS);
		if (!slice_bind(slice, capture->sample_bits, text))
			return false;
		capture->sample_bits += slice->count;
		bus->width += slice->count;
	}
	if (role == ROLE_CLOCK && bus->width > 1)
		return text_fail_file(text, "--clock takes one bit, not %u", bus->width);
	return true;
}

/* So that it can be pasted into a shell */
static void print_quoted(FILE *file, const char *name)
{
	bool is_plain = true;

	for (const char *at = name; *at; at++)
		is_plain &= isalnum((unsigned char)*at) || strchr("_./:", *at);
	if (is_plain) {
		fputs(name, file);
		return;
	}
	fputc('\'', file);
	for (; *name; name++)
		if (*name == '\'')
			fputs("'\\''", file);
		else
			fputc(*name, file);
	fputc('\'', file);
}

static void say_what_was_taken(const struct capture *capture, const struct choice *choices,
			       unsigned int obvious_roles)
{
	char *note;
	size_t length;
	FILE *file = open_memstream(&note, &length);

	if (!file)
		err(EXIT_UNUSABLE, "allocating a message");
	for (enum role role = 0; role < ROLES; role++) {
		if (!(obvious_roles >> role & 1))
			continue;
		for (unsigned int i = 0; i < choices[role].count; i++) {
			if (i)
				fputc(',', file);
			else
				fprintf(file, " --%s ", role_names[role]);
			print_quoted(file, choices[role].slice[i].signal->name);
		}
	}
	fclose(file);
	if (length)
		warnx("%s: taking%s", capture->text.name, note);
	free(note);
}

/* Once the user names the data, a header or a valid signal that is left out is not wanted. */
static bool is_left_to_us(const struct capture *capture, const struct options *options,
			  enum role role)
{
	if (role == ROLE_CLOCK)
		return capture->needs_clock;
	return !options->names[ROLE_DATA];
}

bool capture_choose(struct capture *capture, const struct options *options)
{
	struct choice choices[ROLES] = { };
	unsigned int obvious_roles = 0;

	for (enum role role = 0; role < ROLES; role++) {
		const char *names = options->names[role];

		if (names && !choose_named(capture, role, names, &choices[role]))
			return false;
		if (!names && is_left_to_us(capture, options, role)) {
			if (!choose_obvious(capture, role, &choices[ROLE_DATA], &choices[role]))
				return false;
			obvious_roles |= 1 << role;
		}
		if (!lay_out(capture, role, &choices[role]))
			return false;
	}

	if (!capture->is_word_dump)
		say_what_was_taken(capture, choices, obvious_roles);
	if (capture->format->start)
		capture->format->start(capture);
	return !capture_failed(capture);
}
