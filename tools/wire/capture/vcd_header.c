// SPDX-License-Identifier: GPL-2.0
/* Reads a VCD's declarations. */
#include <string.h>

#include "vcd.h"

#define MAX_DEPTH	256
#define MAX_WIDTH	(1U << 24)

struct header {
	struct capture *capture;
	char name[VCD_NAME_LIMIT + 1];	/* the scopes, each with a dot after it */
	unsigned int depth;
	size_t scope_end[MAX_DEPTH + 1];
};

static bool is_one_of(const char *word, const char *list)
{
	const char *found = strstr(list, word);

	return found && found[-1] == ' ' && found[strlen(word)] == ' ';
}

/* Joins the tokens up to "$end" on to @to. A range or a unit may stand apart, or not. */
static bool take_rest(struct header *header, char *to, size_t size)
{
	size_t used = strlen(to);
	const char *token;

	while ((token = vcd_next_token(header->capture)) && strcmp(token, "$end")) {
		if (used + strlen(token) + 1 >= size)
			return text_fail(&header->capture->text,
					 "a declaration is too long, or lacks its $end");
		used = stpcpy(to + used, token) - to;
	}
	return token;
}

static bool take_name(struct header *header)
{
	header->name[header->scope_end[header->depth]] = '\0';
	return take_rest(header, header->name, sizeof(header->name));
}

static bool take_scope(struct header *header)
{
	size_t end;

	if (header->depth == MAX_DEPTH)
		return text_fail(&header->capture->text, "scopes are more than %d deep", MAX_DEPTH);
	if (!vcd_next_token(header->capture) || !take_name(header))
		return false;
	end = strlen(header->name);
	if (end > header->scope_end[header->depth])
		header->name[end++] = '.';
	header->scope_end[++header->depth] = end;
	return true;
}

static bool take_variable(struct header *header)
{
	struct capture *capture = header->capture;
	const char *token = vcd_next_token(capture), *leaf;
	struct vcd *vcd = capture->state;
	struct variable *variable;
	bool is_number, has_bits;
	unsigned int width;
	char id[64];

	if (!token)
		return false;
	is_number = is_one_of(token, " integer int parameter time ");
	has_bits = !is_one_of(token, " real realtime real_parameter shortreal string event ");
	token = vcd_next_token(capture);
	if (token && (!parse_unsigned(token, &width) || width > MAX_WIDTH))
		return text_fail(&capture->text, "\"%.40s\" is not the width of a $var", token);
	token = token ? vcd_next_token(capture) : NULL;
	if (token && snprintf(id, sizeof(id), "%s", token) >= (int)sizeof(id))
		return text_fail(&capture->text, "an id has more than %zu characters",
				 sizeof(id) - 1);
	if (!token || !take_name(header))
		return false;
	if (!has_bits || !width)
		return true;

	variable = signals_declare(&capture->signals, &capture->text, header->name, id, width);
	if (!variable)
		return false;
	variable->is_number = is_number;
	leaf = header->name + header->scope_end[header->depth];
	vcd->from_ila |= !strcmp(leaf, "_TRIGGER");
	if (!strcmp(leaf, "_WINDOW"))
		vcd->window = variable;
	return true;
}

static bool take_timescale(struct header *header)
{
	struct capture *capture = header->capture;
	char scale[16] = "";
	size_t zeros;

	if (!take_rest(header, scale, sizeof(scale)))
		return false;
	zeros = strspn(scale + 1, "0");
	if (scale[0] == '1' && zeros <= 2 && scale[1 + zeros] &&
	    is_one_of(scale + 1 + zeros, " s ms us ns ps fs ")) {
		capture->time_zeros = zeros;
		snprintf(capture->time_unit, sizeof(capture->time_unit), "%.2s", scale + 1 + zeros);
	}
	return true;
}

static bool take_declaration(struct header *header, const char *keyword)
{
	if (!strcmp(keyword, "$scope"))
		return take_scope(header);
	if (!strcmp(keyword, "$var"))
		return take_variable(header);
	if (!strcmp(keyword, "$timescale"))
		return take_timescale(header);
	if (!strcmp(keyword, "$upscope") && header->depth)
		header->depth--;
	if (*keyword != '$')
		return text_fail(&header->capture->text,
				 "\"%.40s\" comes before the VCD's $enddefinitions", keyword);
	return !strcmp(keyword, "$end") || vcd_skip_section(header->capture);
}

bool vcd_open(struct capture *capture)
{
	struct header header = { .capture = capture };
	struct vcd *vcd = allocate(sizeof(*vcd));
	const char *keyword;

	capture->format = &vcd_format;
	capture->state = vcd;
	vcd->after_newline = true;
	while ((keyword = vcd_next_token(capture)) && strcmp(keyword, "$enddefinitions"))
		if (!take_declaration(&header, keyword) || capture->text.unterminated) {
			keyword = NULL;
			break;
		}
	if (!keyword) {
		/* Whatever else was wrong with a last token, it was cut. */
		if (capture->text.unterminated)
			capture->text.error[0] = '\0';
		return fst_finish(capture) &&
		       text_fail_file(&capture->text, "the VCD is cut off before $enddefinitions");
	}

	capture->needs_clock = !vcd->from_ila;
	capture->position_kind = vcd->from_ila ? POSITION_SAMPLE : POSITION_TIME;
	if (vcd->from_ila) {
		capture->time_zeros = 0;
		capture->time_unit[0] = '\0';
	}
	return true;
}
