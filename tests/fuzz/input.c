// SPDX-License-Identifier: GPL-2.0
/* libFuzzer mostly copies bytes about, which is slow to make a series of choices varied. */
#include "input.h"

/* One time in four, all the choices from some point on are new. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	size_t start;

	if (rand_r(&seed) % 4)
		return LLVMFuzzerMutate(data, size, max_size);
	start = rand_r(&seed) % (size + 1);
	size = start + rand_r(&seed) % (max_size - start + 1);
	for (size_t i = start; i < size; i++)
		data[i] = rand_r(&seed) >> 16;
	return size;
}
