/* SPDX-License-Identifier: GPL-2.0 */
/* The value of a wide signal, any of whose bits may be x or z. */
#ifndef WIRE_CAPTURE_BITS_H
#define WIRE_CAPTURE_BITS_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_BITS	8192
#define BIT_CHUNKS(n)	(((n) + 63) / 64)

/* Bit 0 is the lowest of chunk 0. A bit that is unknown is 0 in @ones. */
struct bits {
	uint64_t ones[BIT_CHUNKS(MAX_BITS) + 1];
	uint64_t unknown[BIT_CHUNKS(MAX_BITS) + 1];
};

enum radix { RADIX_OTHER, RADIX_BINARY, RADIX_OCTAL, RADIX_HEX, RADIX_DECIMAL };

/* @count is from 1 to 64. */
static inline uint64_t chunks_get(const uint64_t *chunks, unsigned int at, unsigned int count)
{
	const uint64_t *chunk = chunks + at / 64;
	uint64_t mask = count < 64 ? (1ULL << count) - 1 : UINT64_MAX;

	return (chunk[0] >> at % 64 | chunk[1] << 1 << (63 - at % 64)) & mask;
}

void bits_copy(struct bits *to, unsigned int at, const struct bits *from, unsigned int first,
	       unsigned int count);
/* Returns NULL, or what is wrong with @digits. */
const char *bits_parse(struct bits *value, unsigned int width, const char *digits,
		       enum radix radix);
/* By the names that logic analysers use */
enum radix radix_named(const char *name);

#endif
