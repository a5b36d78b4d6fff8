// SPDX-License-Identifier: GPL-2.0
/* The value of a wide signal, any of whose bits may be x or z. */
#include <string.h>

#include "bits.h"

#define TOO_WIDE "has more bits than the signal"

/* One more than a digit's value, so that 0 is no digit */
enum { UNKNOWN = 17 };

/* VHDL also has uninitialised, weak and don't-care levels. */
static const uint8_t digit_codes[256] = {
	['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
	['a'] = 11, 12, 13, 14, 15, 16,
	['A'] = 11, 12, 13, 14, 15, 16,
	['l'] = 1, ['L'] = 1, ['h'] = 2, ['H'] = 2,
	['x'] = UNKNOWN, ['X'] = UNKNOWN, ['z'] = UNKNOWN, ['Z'] = UNKNOWN,
	['u'] = UNKNOWN, ['U'] = UNKNOWN, ['w'] = UNKNOWN, ['W'] = UNKNOWN, ['-'] = UNKNOWN,
};

static void chunks_put(uint64_t *chunks, unsigned int at, unsigned int count, uint64_t value)
{
	uint64_t *chunk = chunks + at / 64, mask = UINT64_MAX >> (64 - count);

	chunk[0] = (chunk[0] & ~(mask << at % 64)) | value << at % 64;
	if (at % 64 + count > 64)
		chunk[1] = (chunk[1] & ~(mask >> (64 - at % 64))) | value >> (64 - at % 64);
}

void bits_copy(struct bits *to, unsigned int at, const struct bits *from, unsigned int first,
	       unsigned int count)
{
	for (unsigned int done = 0; done < count; done += 64) {
		unsigned int step = count - done < 64 ? count - done : 64;

		chunks_put(to->ones, at + done, step, chunks_get(from->ones, first + done, step));
		chunks_put(to->unknown, at + done, step,
			   chunks_get(from->unknown, first + done, step));
	}
}

static const char *parse_digits(struct bits *value, unsigned int width, const char *digits,
				unsigned int digit_bits)
{
	unsigned int at = 0, code = 0, all = (1U << digit_bits) - 1;

	for (size_t i = strlen(digits); i--;) {
		code = digit_codes[(unsigned char)digits[i]];
		if (!code || (code != UNKNOWN && code - 1 > all) ||
		    (digit_bits > 1 && strchr("lLhH-", digits[i])))
			return "is not a number in the signal's radix";
		if (code != UNKNOWN && at + digit_bits > width &&
		    (code - 1) >> (at < width ? width - at : 0))
			return TOO_WIDE;
		if (at >= width)
			continue;
		chunks_put(code == UNKNOWN ? value->unknown : value->ones, at, digit_bits,
			   code == UNKNOWN ? all : code - 1);
		at += digit_bits;
	}
	/* A short value is extended with zeros, unless it starts with x or z. */
	for (; code == UNKNOWN && at < width; at += 64 - at % 64)
		value->unknown[at / 64] |= UINT64_MAX << at % 64;
	return NULL;
}

/* Returns what is carried out of the last chunk. */
static uint64_t multiply_and_add(uint64_t *chunks, unsigned int count, unsigned int factor,
				 uint64_t carry)
{
	for (unsigned int i = 0; i < count; i++) {
		uint64_t low = (chunks[i] & UINT32_MAX) * factor + carry;
		uint64_t high = (chunks[i] >> 32) * factor + (low >> 32);

		chunks[i] = high << 32 | (low & UINT32_MAX);
		carry = high >> 32;
	}
	return carry;
}

static const char *parse_decimal(struct bits *value, unsigned int width, const char *digits)
{
	unsigned int chunks = width / 64 + 1;
	bool negative = *digits == '-';

	if (!digits[strspn(digits, "xX")])
		return parse_digits(value, width, "x", 1);
	digits += negative;
	if (!*digits || digits[strspn(digits, "0123456789")])
		return "is not a decimal number";
	for (; *digits; digits++)
		if (multiply_and_add(value->ones, chunks, 10, *digits - '0') ||
		    value->ones[width / 64] >> width % 64)
			return TOO_WIDE;
	if (negative) {
		for (unsigned int i = 0; i < chunks; i++)
			value->ones[i] = ~value->ones[i];
		multiply_and_add(value->ones, chunks, 1, 1);
	}
	return NULL;
}

const char *bits_parse(struct bits *value, unsigned int width, const char *digits,
		       enum radix radix)
{
	size_t size = (BIT_CHUNKS(width) + 1) * sizeof(uint64_t);

	memset(value->ones, 0, size);
	memset(value->unknown, 0, size);
	if (!*digits)
		return "is empty";
	switch (radix) {
	case RADIX_BINARY:
		return parse_digits(value, width, digits, 1);
	case RADIX_OCTAL:
		return parse_digits(value, width, digits, 3);
	case RADIX_HEX:
		return parse_digits(value, width, digits, 4);
	case RADIX_DECIMAL:
		return parse_decimal(value, width, digits);
	default:
		return "is not in binary, octal, decimal or hex; export it as hex";
	}
}

enum radix radix_named(const char *name)
{
	static const struct {
		const char *part;
		enum radix radix;
	} names[] = {
		{ "hex", RADIX_HEX }, { "bin", RADIX_BINARY }, { "oct", RADIX_OCTAL },
		{ "signed", RADIX_DECIMAL }, { "dec", RADIX_DECIMAL },
	};

	for (size_t i = 0; i < sizeof(names) / sizeof(names[0]); i++)
		if (strcasestr(name, names[i].part))
			return names[i].radix;
	return RADIX_OTHER;
}
