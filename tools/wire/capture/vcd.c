// SPDX-License-Identifier: GPL-2.0
/* Turns a VCD's value changes into samples. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "vcd.h"

/* Twice the depth of the deepest ILA */
#define MAX_ILA_SAMPLES (1 << 18)

char *vcd_next_token(struct capture *capture)
{
	struct text *text = &capture->text;
	struct vcd *vcd = capture->state;
	size_t length = 0;
	int c;

	if (capture_failed(capture))
		return NULL;
	while ((c = text_getc(text)) != EOF) {
		if (vcd->after_newline && !(c == '\n' && text->after_return))
			text->line_number++;
		vcd->after_newline = c == '\n' || c == '\r';
		text->after_return = c == '\r';
		if (c > ' ' && length < text->line_limit) {
			text->line[length++] = c;
		} else if (c > ' ') {
			text_fail(text, "a word is longer than %zu characters", length);
			return NULL;
		} else if (!isspace(c)) {
			text_fail(text, "byte 0x%02x: this is not ASCII or UTF-8 text", c);
			return NULL;
		} else if (length) {
			break;
		}
	}
	text->line[length] = '\0';
	text->unterminated = c == EOF && length;
	if (c == EOF && ferror(text->file))
		text_fail_file(text, "%s", strerror(errno));
	return length ? text->line : NULL;
}

bool vcd_skip_section(struct capture *capture)
{
	const char *token;

	while ((token = vcd_next_token(capture)))
		if (!strcmp(token, "$end"))
			return true;
	return false;
}

static int compare_ids(const void *first, const void *second)
{
	return strcmp((*(const struct variable * const *)first)->id,
		      (*(const struct variable * const *)second)->id);
}

static void vcd_start(struct capture *capture)
{
	const struct signals *signals = &capture->signals;
	struct vcd *vcd = capture->state;

	for (size_t i = 0; i < signals->variable_count; i++)
		if (signals->variables[i]->bindings)
			vcd->chosen[vcd->chosen_count++] = signals->variables[i];
	qsort(vcd->chosen, vcd->chosen_count, sizeof(const struct variable *), compare_ids);
	vcd->now = capture->sample.bits;
	vcd->before = capture->sample.bits;
	if (capture->needs_clock && !capture->bus[ROLE_CLOCK].width)
		warnx("%s: with no --clock, each change counts as a sample", capture->text.name);
}

/* Several variables may have the id. */
static size_t first_with_id(const struct vcd *vcd, const char *id)
{
	size_t low = 0, high = vcd->chosen_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (strcmp(vcd->chosen[middle]->id, id) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void take_value(struct capture *capture, const char *digits, const char *id)
{
	struct vcd *vcd = capture->state;

	if (vcd->dumping_off)
		return;
	vcd->has_values = true;
	if (vcd->window && !strcmp(id, vcd->window->id)) {
		vcd->at_break |= vcd->window_level && vcd->window_level != *digits;
		vcd->window_level = *digits;
	}
	for (size_t i = first_with_id(vcd, id);
	     i < vcd->chosen_count && !strcmp(vcd->chosen[i]->id, id); i++) {
		capture_store(capture, vcd->chosen[i], digits, RADIX_BINARY, &vcd->now);
		vcd->changed = true;
	}
}

/* False if the file ends within it. */
static bool take_change(struct capture *capture, const char *token)
{
	struct vcd *vcd = capture->state;
	int kind = tolower((unsigned char)*token);
	const char *id;

	if (strchr("01xzuwlh-", kind)) {
		if (!token[1])
			return !capture->text.unterminated &&
			       text_fail(&capture->text, "the value %s has no id", token);
		take_value(capture, (char []){ *token, '\0' }, token + 1);
		return true;
	}
	if (!strchr("brs", kind))
		return text_fail(&capture->text, "\"%.40s\" is not a time or a value change",
				 token);

	*stpncpy(vcd->digits, token + 1, strnlen(token + 1, MAX_BITS + 1)) = '\0';
	id = vcd_next_token(capture);
	if (id && kind == 'b')
		take_value(capture, vcd->digits, id);
	return id;
}

static bool take_command(struct capture *capture, const char *token)
{
	struct vcd *vcd = capture->state;

	vcd->dumping_off = !strcmp(token, "$dumpoff");
	vcd->resumed |= !strcmp(token, "$dumpon");
	vcd->at_break |= vcd->resumed;
	return !strcmp(token, "$end") || !strncmp(token, "$dump", strlen("$dump")) ||
	       vcd_skip_section(capture);
}

static bool take_time(struct capture *capture, const char *digits)
{
	struct vcd *vcd = capture->state;
	char *end;

	errno = 0;
	vcd->next_time = strtoll(digits, &end, 10);
	if (isdigit((unsigned char)*digits) && !*end && !errno && vcd->next_time >= vcd->time)
		return !vcd->from_ila || vcd->next_time <= MAX_ILA_SAMPLES ||
		       text_fail(&capture->text, "no ILA has a sample %.20s", digits);
	if (capture->text.unterminated)
		return false;
	return text_fail(&capture->text, "\"#%.40s\" is not a time from #%lld on", digits,
			 (long long)vcd->time);
}

/* Reads the changes of one time. False if the file ends with them, and leaves them in doubt. */
static bool read_changes(struct capture *capture)
{
	struct vcd *vcd = capture->state;
	const char *token;

	vcd->changed = false;
	vcd->resumed = false;
	while ((token = vcd_next_token(capture))) {
		bool is_time = *token == '#';
		bool whole = is_time ? take_time(capture, token + 1) :
			     *token == '$' ? take_command(capture, token) :
					     take_change(capture, token);

		if (!whole) {
			vcd->ended = true;
			vcd->next_time = vcd->time;
			if (fst_finish(capture) && !capture_failed(capture))
				capture_note_cut(capture);
			return is_time;
		}
		if (vcd->next_time > vcd->time)
			return true;
	}
	vcd->ended = true;
	return fst_finish(capture) && !capture_failed(capture);
}

static bool clock_is(const struct capture *capture, const struct bits *bits, bool level)
{
	unsigned int at = capture->bus[ROLE_CLOCK].offset;

	return !chunks_get(bits->unknown, at, 1) && chunks_get(bits->ones, at, 1) == level;
}

static void copy_sample(const struct capture *capture, struct bits *to, const struct bits *from)
{
	size_t size = BIT_CHUNKS(capture->sample_bits) * sizeof(uint64_t);

	memcpy(to->ones, from->ones, size);
	memcpy(to->unknown, from->unknown, size);
}

static void give_sample(struct capture *capture, const struct bits *bits)
{
	struct vcd *vcd = capture->state;

	copy_sample(capture, &capture->sample.bits, bits);
	capture->sample.position = vcd->time;
	capture->sample.after_break = vcd->at_break;
	vcd->at_break = false;
}

/* An ILA's time is the number of the sample, and it leaves out those in which nothing changes. */
static bool read_ila_sample(struct capture *capture)
{
	struct vcd *vcd = capture->state;

	while (vcd->time >= vcd->next_time) {
		if (vcd->ended || !read_changes(capture))
			return false;
		if (vcd->ended && vcd->changed)
			break;
		if (!vcd->has_values)
			vcd->time = vcd->next_time;
	}
	give_sample(capture, &vcd->now);
	vcd->time++;
	return true;
}

static bool vcd_read(struct capture *capture)
{
	bool has_clock = capture->bus[ROLE_CLOCK].width;
	struct vcd *vcd = capture->state;

	if (vcd->from_ila && !has_clock)
		return read_ila_sample(capture);
	while (!vcd->ended && read_changes(capture)) {
		bool is_sample = vcd->changed;

		/* What changes with the edge is the result of that edge. */
		if (has_clock)
			is_sample = clock_is(capture, &vcd->before, 0) &&
				    clock_is(capture, &vcd->now, 1) && !vcd->resumed;
		if (is_sample)
			give_sample(capture, has_clock ? &vcd->before : &vcd->now);
		if (vcd->changed)
			copy_sample(capture, &vcd->before, &vcd->now);
		vcd->time = vcd->next_time;
		if (is_sample)
			return true;
	}
	return false;
}

const struct format vcd_format = { .start = vcd_start, .read = vcd_read };
