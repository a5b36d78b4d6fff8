// SPDX-License-Identifier: GPL-2.0
/* Finds the signals that the user means by a name. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "choose.h"

/* From the strictest on. The first that any signal meets is the one that counts. */
enum match { WHOLE_NAME, WHOLE_PARTS, ANY_TAIL, MATCHES };

struct query {
	const char *name;
	size_t length;
	bool of_array;		/* it stands for every NAME(N) or NAME[N] */
	enum match match;
	bool any_case;
};

/* The length of the part of a signal's name that the query is about, or 0 */
static size_t stem_length(const struct query *query, const char *name)
{
	size_t length = strlen(name), digits;

	if (!query->of_array)
		return length;
	if (!length || !strchr(")]", name[length - 1]))
		return 0;
	for (digits = length - 1; digits && isdigit((unsigned char)name[digits - 1]); digits--)
		;
	return digits && digits < length - 1 && strchr("([", name[digits - 1]) ? digits - 1 : 0;
}

static bool matches(const struct query *query, const char *name)
{
	size_t length = stem_length(query, name);
	const char *tail;

	if (!query->length || length < query->length)
		return false;
	tail = name + length - query->length;
	if ((query->any_case ? strncasecmp : strncmp)(tail, query->name, query->length))
		return false;
	return tail == name || query->match == ANY_TAIL ||
	       (query->match == WHOLE_PARTS && strchr(SCOPE_SEPARATORS, tail[-1]));
}

static const struct signal *first_match(const struct signals *signals, struct query *query)
{
	/* VHDL's names come out in lower case. */
	for (unsigned int attempt = 0; attempt < 2 * MATCHES; attempt++) {
		query->match = attempt % MATCHES;
		query->any_case = attempt >= MATCHES;
		for (size_t i = 0; i < signals->count; i++)
			if (matches(query, signals->items[i].name))
				return &signals->items[i];
	}
	return NULL;
}

static bool add_matches(struct capture *capture, enum role role, const struct query *query,
			const struct signal *first, struct choice *choice)
{
	const struct signal *end = capture->signals.items + capture->signals.count;
	size_t stem = stem_length(query, first->name);
	struct name_list rivals = { };

	for (const struct signal *signal = first; signal < end; signal++) {
		if (!matches(query, signal->name))
			continue;
		if (stem_length(query, signal->name) != stem ||
		    strncmp(signal->name, first->name, stem)) {
			if (!choice_has(choice, signal))
				name_list_add(&rivals, " or ", signal->name);
		} else if (choice->count == ILKN_MAX_LANES) {
			return text_fail_file(&capture->text, "--%s: more than %d signals",
					      role_names[role], ILKN_MAX_LANES);
		} else {
			choice->slice[choice->count++] = whole_signal(signal);
		}
	}
	return !rivals.text[0] ||
	       text_fail_file(&capture->text, "--%s: \"%.100s\" could be %.200s or %s",
			      role_names[role], query->name, first->name, rivals.text);
}

static bool narrow(struct capture *capture, struct slice *slice, long left, long right)
{
	const struct signal *signal = slice->signal;
	long low = left < right ? left : right, high = signal->low + signal->width - 1;

	slice->count = labs(left - right) + 1;
	if (low < signal->low || low + slice->count - 1 > high)
		return text_fail_file(&capture->text, "%.200s has only bits %ld to %ld",
				      signal->name, signal->low, high);
	slice->first_bit = signal->ascending ? high - (low + slice->count - 1) : low - signal->low;
	return true;
}

static const struct signal *find(const struct signals *signals, struct query *query)
{
	const struct signal *first;

	query->of_array = false;
	first = first_match(signals, query);
	query->of_array = !first;
	return first ?: first_match(signals, query);
}

bool choose_by_name(struct capture *capture, enum role role, const char *name,
		    struct choice *choice)
{
	struct query query = { .name = name, .length = strlen(name) };
	const struct signal *first = find(&capture->signals, &query);
	unsigned int before = choice->count;
	bool has_range = false;
	long left, right;

	if (!first && split_range(name, &query.length, &left, &right)) {
		has_range = true;
		first = find(&capture->signals, &query);
	}
	if (!first)
		return text_fail_file(&capture->text, "--%s: no signal's name ends in \"%.100s\"; "
				      "\"ilkn-wire signals\" lists them", role_names[role], name);
	if (!add_matches(capture, role, &query, first, choice))
		return false;
	for (unsigned int i = before; has_range && i < choice->count; i++)
		if (!narrow(capture, &choice->slice[i], left, right))
			return false;
	return true;
}
