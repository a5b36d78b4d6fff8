/* SPDX-License-Identifier: GPL-2.0 */
/* A fuzzer's input as a series of choices. Past its end, every choice is 0. */
#ifndef FUZZ_INPUT_H
#define FUZZ_INPUT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#endif
#define take_one_of(input, ...)	((__VA_ARGS__)[take_below(input, ARRAY_SIZE(__VA_ARGS__))])

#define require(property) do {							\
	if (!(property)) {							\
		fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #property); \
		abort();							\
	}									\
} while (0)

struct input {
	const uint8_t *next;
	size_t left;
};

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static inline uint64_t take_number(struct input *input, unsigned int bytes)
{
	uint64_t value = 0;

	for (unsigned int i = 0; i < bytes && input->left; i++, input->left--)
		value |= (uint64_t)*input->next++ << 8 * i;
	return value;
}

/* @limit is from 1 to 2^32 - 1. */
static inline uint32_t take_below(struct input *input, uint32_t limit)
{
	return take_number(input, limit <= 1 << 8 ? 1 : limit <= 1 << 16 ? 2 : 4) % limit;
}

static inline bool take_flag(struct input *input)
{
	return take_below(input, 2);
}

/* True for one byte value in eight, and never for 0. */
static inline bool take_rarely(struct input *input)
{
	return take_below(input, 8) == 7;
}

/* Filler that costs no input: the same bytes for the same @seed. */
static inline uint8_t filler(uint32_t seed, uint32_t index)
{
	return (uint32_t)((seed + 1) * 0x9e3779b1U * (2 * index + 1)) >> 24;
}

#endif
