// SPDX-License-Identifier: GPL-2.0
/* Random choices, which lean to what is valid and to the edges of it. */
#include <stdlib.h>

#include "misuse.h"

#define FILE_CHANNELS	4

static __thread unsigned short state[3];

void seed_choices(uint64_t seed)
{
	/* Neighbouring seeds must not give like sequences */
	for (int i = 0; i < 3; i++) {
		seed = (seed ^ seed >> 29) * 0x9e3779b97f4a7c15 + 1;
		state[i] = seed >> 48;
	}
}

uint32_t below(uint32_t limit)
{
	return (uint64_t)(uint32_t)jrand48(state) * limit >> 32;
}

bool one_in(uint32_t count)
{
	return !below(count);
}

uint32_t one_of(const uint32_t *values, size_t count)
{
	return values[below(count)];
}

uint32_t awkward_number(void)
{
	if (one_in(4))
		return below(UINT32_MAX);
	return (uint32_t)(1ULL << below(33)) + below(3) - 1;
}

uint32_t mostly(uint32_t value)
{
	return one_in(16) ? awkward_number() : value;
}

/* Files and netdevs have channels of their own, and sometimes contend for one. */
uint32_t file_channel(void)
{
	return one_in(12) ? below(CHANNELS) : 1 + below(FILE_CHANNELS);
}

uint32_t netdev_channel(void)
{
	return one_in(12) ? below(CHANNELS) :
	       (1 + FILE_CHANNELS + below(CHANNELS - FILE_CHANNELS)) % CHANNELS;
}

size_t packet_length(void)
{
	if (one_in(4))
		return ONE_OF(1, 14, 60, 256, 4096, 8192, MAX_PACKET) + below(3) - 1;
	return 1 + below(one_in(8) ? MAX_PACKET : 1500);
}
