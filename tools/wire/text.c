// SPDX-License-Identifier: GPL-2.0
/* Text files, read as lines or as blank-separated fields with # comments. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "text.h"
#include "wire.h"

void text_exit(const struct text *text)
{
	errx(EXIT_UNUSABLE, "%s", text->error);
}

__attribute__((format(printf, 3, 0)))
static void keep_error(struct text *text, bool at_line, const char *format, va_list arguments)
{
	char message[TEXT_MESSAGE_SIZE], line[24] = "";

	if (text->error[0])
		return;
	vsnprintf(message, sizeof(message), format, arguments);
	if (at_line)
		snprintf(line, sizeof(line), ":%llu", text->line_number);
	snprintf(text->error, sizeof(text->error), "%s%s: %s", text->name, line, message);
	if (!text->defers_errors)
		text_exit(text);
}

bool text_fail(struct text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	keep_error(text, true, format, arguments);
	va_end(arguments);
	return false;
}

bool text_fail_file(struct text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	keep_error(text, false, format, arguments);
	va_end(arguments);
	return false;
}

void text_open(struct text *text, const char *path, size_t line_limit)
{
	bool is_stdin = !strcmp(path, "-");

	*text = (struct text) {
		.name = is_stdin ? "stdin" : path,
		.line_limit = line_limit,
		.line = allocate(line_limit + 1),
		.file = is_stdin ? stdin : fopen(path, "r"),
	};
	if (!text->file)
		err(EXIT_UNUSABLE, "%s", path);
}

void text_close(struct text *text)
{
	fclose(text->file);
	free(text->line);
}

void text_peek(struct text *text)
{
	text->ahead_length = fread(text->ahead, 1, sizeof(text->ahead) - 1, text->file);
}

/* Not getline(), which would read a line of any length before we could refuse. */
bool text_read_line(struct text *text)
{
	size_t length = 0;
	int c;

	if (text->error[0])
		return false;
	text->line_number++;
	c = text_getc(text);
	if (c == '\n' && text->after_return)
		c = text_getc(text);
	for (; c != EOF && c != '\n' && c != '\r'; c = text_getc(text)) {
		if (!c)
			return text_fail(text, "a NUL byte: this is not ASCII or UTF-8 text");
		if (length == text->line_limit)
			return text_fail(text, "the line is longer than %zu characters", length);
		text->line[length++] = c;
	}
	text->line[length] = '\0';
	text->unterminated = c == EOF;
	text->after_return = c == '\r';
	if (ferror(text->file))
		return text_fail_file(text, "%s", strerror(errno));

	text->rest = text->line;
	if (!strncmp(text->rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text->rest += strlen(BYTE_ORDER_MARK);
	text->rest += strspn(text->rest, TEXT_BLANKS);
	return length || c != EOF;
}

bool text_has_fields(struct text *text)
{
	*strchrnul(text->rest, '#') = '\0';
	return *text->rest;
}

bool text_next_line(struct text *text)
{
	while (text_read_line(text))
		if (text_has_fields(text))
			return true;
	return false;
}

const char *text_next_field(struct text *text)
{
	return strtok_r(text->rest, TEXT_BLANKS, &text->rest);
}

bool text_check_digits(struct text *text, const char *field, const char *digits)
{
	unsigned char wrong = field[strspn(field, digits)];

	if (isgraph(wrong))
		return text_fail(text, "'%c' is not a hex digit", wrong);
	return !wrong || text_fail(text, "byte 0x%02x is not a hex digit", wrong);
}

const char *text_hex_digits(struct text *text, const char *field)
{
	if (!strncasecmp(field, "0x", 2))
		field += 2;
	text_check_digits(text, field, HEX_DIGITS);
	return field;
}

uint64_t hex_value(const char *digits, unsigned int count)
{
	uint64_t value = 0;

	/* In ASCII, letters have bit 6 set, and A and a both end in 1. */
	for (unsigned int i = 0; i < count; i++)
		value = value << 4 | ((digits[i] & 0xf) + 9 * (digits[i] >> 6));
	return value;
}

bool parse_unsigned(const char *digits, unsigned int *value)
{
	char *end;
	unsigned long long parsed = strtoull(digits, &end, 10);

	*value = parsed;
	return isdigit((unsigned char)*digits) && !*end && parsed <= UINT_MAX;
}
