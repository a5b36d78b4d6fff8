// SPDX-License-Identifier: GPL-2.0
/* Tells a capture's format from its content, and has what all formats share. */
#include <ctype.h>
#include <err.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "capture.h"

/* SignalTap's heading names every bit of every bus in full. */
#define LINE_LIMIT	(1 << 20)
#define TITLE_LINES	16
#define FORMATS		"a word dump, VCD, FST, or CSV from Vivado's ILA or from SignalTap"

static const struct {
	const char *magic;
	const char *cause;
} foreign_files[] = {
	{ "\x1f\x8b", "it is compressed; pipe it through zcat" },
	{ "\3757zXZ", "it is compressed; pipe it through xzcat" },
	{ "\x28\xb5\x2f\xfd", "it is compressed; pipe it through zstdcat" },
	{ "PK\3\4", "it is a zip archive, as Vivado's .ila is; export CSV or VCD" },
	{ "GHDLwave", "it is GHDL's own format; run GHDL with --vcd or --fst" },
	{ "<", "it is XML, as SignalTap's .stp is; export CSV or VCD" },
	{ "\xd4\xc3\xb2\xa1", "it is a pcap, which has packets and no lanes" },
	{ "\x4d\x3c\xb2\xa1", "it is a pcap, which has packets and no lanes" },
	{ "\n\r\r\n", "it is a pcapng, which has packets and no lanes" },
	{ "\xff\xfe", "it is UTF-16; save it as UTF-8" },
	{ "\xfe\xff", "it is UTF-16; save it as UTF-8" },
};

static bool starts_with(const struct text *text, const char *magic, size_t length)
{
	return text->ahead_length >= length && !memcmp(text->ahead, magic, length);
}

/* Its first block is the header, which has 329 bytes, or else a compressed wrapper. */
static bool is_fst(const struct text *text)
{
	return starts_with(text, "\0\0\0\0\0\0\0\1\x49", 9) || starts_with(text, "\xfe\0\0\0", 4);
}

static bool is_vcd(struct text *text)
{
	const char *start = (const char *)text->ahead;

	if (starts_with(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text->ahead_used = strlen(BYTE_ORDER_MARK);
	start += text->ahead_used;
	return start[strspn(start, TEXT_BLANKS "\r\n")] == '$';
}

static bool line_starts_with(const struct text *text, const char *words)
{
	return !strncasecmp(text->rest + (*text->rest == '"'), words, strlen(words));
}

static bool is_ila_heading(const struct text *text)
{
	return line_starts_with(text, "Sample in Buffer");
}

static bool is_signaltap_heading(const struct text *text)
{
	return line_starts_with(text, "Groups:") || line_starts_with(text, "Data:") ||
	       line_starts_with(text, "time unit:");
}

static bool looks_like_dump(const struct text *text)
{
	size_t length = strcspn(text->rest, TEXT_BLANKS);

	return length > 12 && strspn(text->rest, HEX_DIGITS "xXzZ") > length / 2;
}

static bool open_lines(struct capture *capture)
{
	struct text *text = &capture->text;
	char first[41] = "";

	for (unsigned int titles = 0; titles < TITLE_LINES && text_read_line(text);) {
		if (is_ila_heading(text))
			return ila_open(capture);
		if (is_signaltap_heading(text))
			return signaltap_open(capture);
		if (!text_has_fields(text))
			continue;
		if (!titles && looks_like_dump(text))
			return dump_open(capture);
		for (size_t i = 0; !titles && i + 1 < sizeof(first) && text->rest[i]; i++)
			first[i] = isprint((unsigned char)text->rest[i]) ? text->rest[i] : '?';
		titles++;
	}
	if (!first[0])
		return !capture_failed(capture) && dump_open(capture);
	text->error[0] = '\0';
	return text_fail_file(text, "it is not " FORMATS ": it starts with \"%s\"", first);
}

bool capture_open(struct capture *capture, const char *path)
{
	struct text *text = &capture->text;

	memset(capture, 0, sizeof(*capture));
	memset(capture->sample.bits.unknown, 0xff, sizeof(capture->sample.bits.unknown));
	text_open(text, path, LINE_LIMIT);
	text->defers_errors = true;
	text_peek(text);

	for (size_t i = 0; i < sizeof(foreign_files) / sizeof(foreign_files[0]); i++)
		if (starts_with(text, foreign_files[i].magic, strlen(foreign_files[i].magic)))
			return text_fail_file(text, "%s", foreign_files[i].cause);
	if (is_fst(text) ? !fst_open(capture) :
	    is_vcd(text) ? !vcd_open(capture) : !open_lines(capture))
		return false;
	signals_join(&capture->signals);
	return true;
}

bool capture_close(struct capture *capture)
{
	text_close(&capture->text);
	fst_close(capture);
	signals_free(&capture->signals);
	free(capture->state);
	if (capture_failed(capture))
		warnx("%s", capture->text.error);
	return !capture_failed(capture);
}

bool capture_store(struct capture *capture, const struct variable *variable, const char *digits,
		   enum radix radix, struct bits *to)
{
	const char *fault = bits_parse(&capture->scratch, variable->width, digits, radix);

	if (fault)
		return text_fail(&capture->text, "%.200s: \"%.40s\" %s", variable->name, digits,
				 fault);
	for (const struct binding *binding = variable->bindings; binding; binding = binding->next)
		bits_copy(to, binding->sample_bit, &capture->scratch, binding->first_bit,
			  binding->count);
	return true;
}

void capture_note_cut(const struct capture *capture)
{
	warnx("%s: the last line is truncated, and left out", capture->text.name);
}

struct position_text capture_position(const struct capture *capture, int64_t position)
{
	struct position_text out;

	snprintf(out.text, sizeof(out.text), "%" PRId64 "%.*s%s", position,
		 position ? (int)capture->time_zeros : 0, "00", capture->time_unit);
	return out;
}

void capture_report(const struct capture *capture, int64_t position, const char *message)
{
	static const char * const labels[] = {
		[POSITION_LINE] = "",
		[POSITION_SAMPLE] = " sample ",
		[POSITION_TIME] = " time ",
	};

	warnx("%s:%s%s: %s", capture->text.name, labels[capture->position_kind],
	      capture_position(capture, position).text, message);
}

bool capture_time_ns(const struct capture *capture, int64_t position, uint64_t *nanoseconds)
{
	static const char * const units[] = { "fs", "ps", "ns", "us", "ms", "s" };

	for (int i = 0; i < (int)(sizeof(units) / sizeof(units[0])) && position >= 0; i++) {
		if (strcmp(capture->time_unit, units[i]))
			continue;
		*nanoseconds = fmin(position * pow(10, capture->time_zeros + 3 * i) / 1e6, 0x1p63);
		return true;
	}
	return false;
}
