/* SPDX-License-Identifier: GPL-2.0 */
/* Text files, read as lines or as blank-separated fields with # comments. */
#ifndef WIRE_TEXT_H
#define WIRE_TEXT_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define TEXT_BLANKS		" \t\f\v"
#define HEX_DIGITS		"0123456789abcdefABCDEF"
#define BYTE_ORDER_MARK		"\xef\xbb\xbf"
#define TEXT_MESSAGE_SIZE	1024

struct text {
	FILE *file;
	const char *name;
	unsigned long long line_number;
	size_t line_limit;
	char *line;
	char *rest;
	bool after_return;
	bool unterminated;	/* the file ended before the line did */

	/* Set by a reader that has to finish with what came before an error. Otherwise it exits. */
	bool defers_errors;
	/* The first, after which the file seems to have ended */
	char error[PATH_MAX + TEXT_MESSAGE_SIZE];

	unsigned char ahead[32];
	size_t ahead_length;
	size_t ahead_used;
};

/* A path of "-" is standard input. It exits if the file cannot be opened. */
void text_open(struct text *text, const char *path, size_t line_limit);
/* Before anything else is read: fills @ahead with the file's first bytes. */
void text_peek(struct text *text);
/* These two are false at the end of the file. The second passes over lines with no field. */
bool text_read_line(struct text *text);
bool text_next_line(struct text *text);
/* Cuts the comment off the line that was read. True if a field is left. */
bool text_has_fields(struct text *text);
void text_close(struct text *text);

static inline int text_getc(struct text *text)
{
	if (text->ahead_used < text->ahead_length)
		return text->ahead[text->ahead_used++];
	return getc_unlocked(text->file);
}

/* NULL after the line's last field. */
const char *text_next_field(struct text *text);
/* Fails unless @field has only @digits. */
bool text_check_digits(struct text *text, const char *field, const char *digits);
/* Checks that @field is hex, and returns its digits without any 0x. */
const char *text_hex_digits(struct text *text, const char *field);
/* The value of @count (at most 16) checked digits. */
uint64_t hex_value(const char *digits, unsigned int count);
bool parse_unsigned(const char *digits, unsigned int *value);

/* Errors with the file's name and the line, or with the name alone. Both return false. */
bool text_fail(struct text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool text_fail_file(struct text *text, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
#define text_refuse(source, ...) ({ \
	struct text *refused = (source); \
	text_fail(refused, __VA_ARGS__); \
	text_exit(refused); \
})
void text_exit(const struct text *text) __attribute__((noreturn));

#endif
