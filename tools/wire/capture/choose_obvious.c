// SPDX-License-Identifier: GPL-2.0
/* Picks the signals for a role by their widths and names, if one choice stands out. */
#include <string.h>

#include "choose.h"

#define UNFIT		INT64_MIN
/* Each of a score's criteria outweighs all that follow it. */
#define CRITERION	(1LL << 20)

static const char *leaf_of(const char *name)
{
	const char *leaf = name + strlen(name);

	while (leaf > name && !strchr(SCOPE_SEPARATORS, leaf[-1]))
		leaf--;
	return leaf;
}

static unsigned int depth_of(const char *name)
{
	unsigned int depth = 0;

	for (; *name; name++)
		depth += !!strchr(SCOPE_SEPARATORS, *name);
	return depth;
}

static bool is_called(const struct signal *signal, const char *one, const char *other)
{
	const char *leaf = leaf_of(signal->name);

	return strcasestr(leaf, one) || strcasestr(leaf, other);
}

static bool ends_in(const char *name, const char *end)
{
	return strlen(name) >= strlen(end) && !strcasecmp(name + strlen(name) - strlen(end), end);
}

/* What two names have in common at their starts, leaving out their numbers */
struct likeness {
	unsigned int scopes;
	unsigned int letters;	/* after those scopes */
	bool whole;
};

static struct likeness likeness_of(const char *one, const char *other)
{
	struct likeness likeness = { };

	for (;; one++, other++) {
		one += strspn(one, "0123456789");
		other += strspn(other, "0123456789");
		if (!*one || *one != *other)
			break;
		likeness.letters++;
		if (strchr(SCOPE_SEPARATORS, *one))
			likeness = (struct likeness) { .scopes = likeness.scopes + 1 };
	}
	likeness.whole = *one == *other;
	return likeness;
}

static int64_t score_as_data(const struct signal *signal)
{
	unsigned int width = signal->width;
	int64_t rank = 3;

	if (width % ILKN_WORD_BITS) {
		if (width % 20 && width % 32)
			return UNFIT;
		rank = is_called(signal, "data", "lane") && !is_called(signal, "valid", "header") ?
		       2 : 1;
	}
	return rank * CRITERION - depth_of(signal->name);
}

static bool suits(enum role role, const struct signal *signal, unsigned int data_width)
{
	bool header = is_called(signal, "header", "hdr"), valid = is_called(signal, "valid", "vld");
	bool wants_header = data_width % 32 == 0 && data_width % ILKN_WORD_BITS;

	switch (role) {
	case ROLE_HEADER:
		return wants_header && !valid && signal->width > 1 &&
		       (header || is_called(signal, "control", "ctrl"));
	case ROLE_VALID:
		return valid && !header;
	case ROLE_HEADER_VALID:
		return wants_header && valid && header;
	default:
		return signal->width == 1 && is_called(signal, "clk", "clock");
	}
}

/* The nearer to the data in the hierarchy and in name, the better. */
static int64_t score_of(enum role role, const struct signal *signal, const struct choice *data)
{
	struct likeness likeness;
	int64_t depth;

	if (signal->parts[0]->is_number)
		return UNFIT;
	if (role == ROLE_DATA)
		return score_as_data(signal);
	if (choice_has(data, signal) || !suits(role, signal, data->slice[0].count))
		return UNFIT;

	likeness = likeness_of(signal->name, data->slice[0].signal->name);
	depth = depth_of(signal->name);
	if (role != ROLE_CLOCK &&
	    (likeness.scopes != depth || depth != depth_of(data->slice[0].signal->name)))
		return UNFIT;
	/* One letter in common is chance, where two can be "rx". */
	return (likeness.scopes * CRITERION - depth) * CRITERION +
	       (likeness.letters > 1 ? 2 * likeness.letters : 0) +
	       (ends_in(signal->name, "clk") || ends_in(signal->name, "clock"));
}

bool choose_obvious(struct capture *capture, enum role role, const struct choice *data,
		    struct choice *choice)
{
	const struct signal *end = capture->signals.items + capture->signals.count, *best = NULL;
	unsigned int most = role == ROLE_CLOCK ? 1 : ILKN_MAX_LANES;
	struct name_list candidates = { };
	int64_t best_score = UNFIT;
	bool has_rival = false;

	for (const struct signal *signal = capture->signals.items; signal < end; signal++) {
		int64_t score = score_of(role, signal, data);

		if (score > best_score) {
			best_score = score;
			best = signal;
		}
	}
	if (!best)
		return role != ROLE_DATA || capture->is_word_dump ||
		       text_fail_file(&capture->text, "no signal has the width of a lane; name the "
				      "lanes with --data, from the list of \"ilkn-wire signals\"");

	/* Names that differ only in their numbers are the lanes of one link. */
	for (const struct signal *signal = best; signal < end; signal++) {
		if (score_of(role, signal, data) != best_score || choice_has(choice, signal))
			continue;
		name_list_add(&candidates, ", ", signal->name);
		if (choice->count < most && signal->width == best->width &&
		    likeness_of(signal->name, best->name).whole)
			choice->slice[choice->count++] = whole_signal(signal);
		else
			has_rival = true;
	}
	return !has_rival || text_fail_file(&capture->text, "give --%s; the candidates are %s",
					    role_names[role], candidates.text);
}
