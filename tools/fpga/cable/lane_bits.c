// SPDX-License-Identifier: GPL-2.0
#include "lane_bits.h"

/* A window holds a word, and up to 31 bits that are left over. */
void lane_bits_get(const uint32_t *bits, IlknWord *words, unsigned int lanes)
{
	unsigned int held = 0;
	__uint128_t window = 0;

	for (unsigned int lane = 0; lane < lanes; lane++) {
		for (; held < ILKN_WORD_BITS; held += 32)
			window |= (__uint128_t)*bits++ << held;
		words[lane] = (IlknWord){ .payload = window, .header = window >> 64 & 7 };
		window >>= ILKN_WORD_BITS;
		held -= ILKN_WORD_BITS;
	}
}

void lane_bits_put(uint32_t *bits, const IlknWord *words, unsigned int lanes)
{
	unsigned int held = 0;
	__uint128_t window = 0;

	for (unsigned int lane = 0; lane < lanes; lane++) {
		window |= ((__uint128_t)words[lane].header << 64 | words[lane].payload) << held;
		for (held += ILKN_WORD_BITS; held >= 32; held -= 32) {
			*bits++ = window;
			window >>= 32;
		}
	}
	if (held)
		*bits = window;
}
