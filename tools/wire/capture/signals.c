// SPDX-License-Identifier: GPL-2.0
/* The signals of a capture, and their names. */
#include <ctype.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "../wire.h"
#include "signals.h"

#define DECLARATIONS_MIB	256
#define MAX_INDEX		(1L << 24)

static bool take_index(const char **text, long *index)
{
	char *end;

	if (!isdigit((unsigned char)(*text)[**text == '-']))
		return false;
	*index = strtol(*text, &end, 10);
	*text = end;
	return *index > -MAX_INDEX && *index < MAX_INDEX;
}

bool split_range(const char *name, size_t *length, long *left, long *right)
{
	const char *open = memrchr(name, '[', *length), *at;

	if (!open || open == name)
		return false;
	at = open + 1;
	if (!take_index(&at, left))
		return false;
	*right = *left;
	if (*at == ':' || !strncmp(at, "..", 2)) {
		at += *at == ':' ? 1 : 2;
		if (!take_index(&at, right))
			return false;
	}
	if (*at != ']' || at + 1 != name + *length)
		return false;
	*length = open - name;
	return true;
}

static void take_range(struct variable *variable, const char *name, size_t *length)
{
	size_t bare = *length;
	long left, right;
	unsigned int width;

	if (!split_range(name, &bare, &left, &right))
		return;
	width = labs(left - right) + 1;
	/* One number after a wider variable is its place in an array. */
	if (width == 1 && variable->width > 1)
		return;
	*length = bare;
	if (!variable->width || variable->width == width) {
		variable->width = width;
		variable->low = left < right ? left : right;
		variable->ascending = left < right;
		return;
	}
	/* A packed array has a range for each dimension. */
	while (split_range(name, &bare, &left, &right) && left != right)
		*length = bare;
}

struct variable *signals_declare(struct signals *signals, struct text *text, const char *name,
				 const char *id, unsigned int width)
{
	size_t length = strlen(name), count = signals->variable_count;
	size_t size = sizeof(struct variable) + length + strlen(id) + 2;
	struct variable *variable;

	signals->bytes += size;
	if (signals->bytes > DECLARATIONS_MIB << 20) {
		text_fail(text, "the list of signals needs more than %d MiB", DECLARATIONS_MIB);
		return NULL;
	}
	if (!(count & (count - 1))) {
		signals->variables = reallocarray(signals->variables, count ? 2 * count : 1,
						  sizeof(struct variable *));
		if (!signals->variables)
			err(EXIT_UNUSABLE, "allocating the list of signals");
	}

	variable = allocate(size);
	variable->index = count;
	variable->width = width;
	take_range(variable, name, &length);
	variable->width = variable->width ?: 1;
	variable->name = memcpy(variable + 1, name, length);
	variable->id = memcpy(variable->name + length + 1, id, strlen(id) + 1);
	signals->variables[signals->variable_count++] = variable;
	return variable;
}

static int compare_variables(const void *first, const void *second)
{
	const struct variable *one = *(struct variable * const *)first;
	const struct variable *other = *(struct variable * const *)second;
	int order = strverscmp(one->name, other->name);

	if (order)
		return order;
	if (one->width != other->width)
		return one->width < other->width ? -1 : 1;
	return one->index < other->index ? -1 : 1;
}

/* ModelSim has a variable for each bit of a bus, and SignalTap has those as well as the whole. */
void signals_join(struct signals *signals)
{
	size_t count = signals->variable_count;
	struct signal *signal = NULL;

	signals->sorted = allocate((count + 1) * sizeof(struct variable *));
	signals->items = allocate((count + 1) * sizeof(*signals->items));
	for (size_t i = 0; i < count; i++)
		signals->sorted[i] = signals->variables[i];
	qsort(signals->sorted, count, sizeof(struct variable *), compare_variables);

	for (size_t i = 0; i < count; i++) {
		const struct variable *part = signals->sorted[i];
		long end = part->low + part->width;

		if (!signal || strcmp(signal->name, part->name)) {
			signal = &signals->items[signals->count++];
			*signal = (struct signal) { .name = part->name, .low = part->low,
						    .parts = &signals->sorted[i] };
		}
		if (signal->low + (long)signal->width > end)
			end = signal->low + signal->width;
		signal->low = part->low < signal->low ? part->low : signal->low;
		signal->width = end - signal->low;
		signal->ascending |= part->ascending;
		signal->part_count++;
	}
}

void signals_free(struct signals *signals)
{
	for (size_t i = 0; i < signals->variable_count; i++) {
		struct binding *next;

		for (struct binding *one = signals->variables[i]->bindings; one; one = next) {
			next = one->next;
			free(one);
		}
		free(signals->variables[i]);
	}
	free(signals->variables);
	free(signals->sorted);
	free(signals->items);
}

bool signal_is_alias(const struct signal *one, const struct signal *other)
{
	const char *id = one->parts[0]->id;

	return one == other ||
	       (*id && one->width == other->width && !strcmp(id, other->parts[0]->id));
}

static unsigned int first_bit_of(const struct variable *part, const struct signal *signal)
{
	unsigned int above_low = part->low - signal->low;

	return signal->ascending ? signal->width - above_low - part->width : above_low;
}

bool slice_bind(const struct slice *slice, unsigned int sample_bit, struct text *text)
{
	const struct signal *signal = slice->signal;
	bool bound[MAX_BITS] = { };

	for (size_t i = 0; i < signal->part_count; i++) {
		struct variable *part = signal->parts[i];
		unsigned int start = first_bit_of(part, signal);
		unsigned int first = start > slice->first_bit ? start : slice->first_bit;
		unsigned int end = ilkn_min(start + part->width, slice->first_bit + slice->count);
		struct binding *binding;

		if (first >= end || !memchr(bound + first - slice->first_bit, false, end - first))
			continue;
		if (part->width > MAX_BITS)
			return text_fail_file(text, "%.200s has more than %d bits", signal->name,
					      MAX_BITS);
		memset(bound + first - slice->first_bit, true, end - first);
		binding = allocate(sizeof(*binding));
		*binding = (struct binding) { first - start, end - first,
					      sample_bit + first - slice->first_bit,
					      part->bindings };
		part->bindings = binding;
	}
	return !memchr(bound, false, slice->count) ||
	       text_fail_file(text, "the file lacks some of the bits of %.200s", signal->name);
}

void name_list_add(struct name_list *list, const char *separator, const char *name)
{
	size_t used = strlen(list->text), room = sizeof(list->text) - used;

	if (used >= 3 && !strcmp(list->text + used - 3, "..."))
		return;
	if (strlen(name) + 2 * strlen(separator) + sizeof("...") > room)
		name = "...";
	snprintf(list->text + used, room, "%s%s", used ? separator : "", name);
}
