/* SPDX-License-Identifier: GPL-2.0 */
/* cmocka, and what every test of the protocol needs besides. */
#ifndef TESTS_TESTING_H
#define TESTS_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

/* Seeded, and the same with every C library, so that a failure repeats. */
static inline uint64_t random64(uint64_t *seed)
{
	uint64_t value;

	*seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
	value = (*seed ^ *seed >> 32) * 0xd6e8feb86659fd93ULL;
	return value ^ value >> 32;
}

static inline unsigned int random_in(uint64_t *seed, unsigned int least, unsigned int most)
{
	return least + random64(seed) % (most - least + 1ULL);
}

#endif
