// SPDX-License-Identifier: GPL-2.0
/* Linear equations over GF(2), kept in reduced row echelon form as they are added. */
#include <stddef.h>
#include <string.h>

#include "equations.h"

static bool has_bit(const uint64_t *bits, unsigned int index)
{
	return bits[index / 64] >> index % 64 & 1;
}

static void add_to(struct equation *to, const struct equation *from)
{
	for (unsigned int i = 0; i < UNKNOWN_CHUNKS; i++)
		to->terms[i] ^= from->terms[i];
	to->sum ^= from->sum;
}

void equations_copy(struct equations *to, const struct equations *from)
{
	memcpy(to, from, offsetof(struct equations, of_pivot) +
			 from->unknowns * sizeof(struct equation));
}

bool equations_add(struct equations *system, struct equation equation, uint64_t *work)
{
	unsigned int chunk, pivot;

	for (chunk = 0; chunk < UNKNOWN_CHUNKS; chunk++) {
		uint64_t known = equation.terms[chunk] & system->pivots[chunk];

		for (; known; known &= known - 1, ++*work)
			add_to(&equation, &system->of_pivot[64 * chunk + __builtin_ctzll(known)]);
	}
	for (chunk = 0; !equation.terms[chunk]; chunk++)
		if (chunk == UNKNOWN_CHUNKS - 1)
			return !equation.sum;

	/* An equation's pivot is its lowest term, so only earlier ones can have this one. */
	pivot = 64 * chunk + __builtin_ctzll(equation.terms[chunk]);
	for (unsigned int other = 0; other < pivot; other++)
		if (has_bit(system->of_pivot[other].terms, pivot))
			add_to(&system->of_pivot[other], &equation);
	*work += pivot / 2;
	system->of_pivot[pivot] = equation;
	system->pivots[chunk] |= 1ULL << pivot % 64;
	system->rank++;
	return true;
}

bool equations_set(struct equations *system, unsigned int unknown, bool value, uint64_t *work)
{
	struct equation equation = { .sum = value };

	equation_add_term(&equation, unknown);
	return equations_add(system, equation, work);
}

int equations_value(const struct equations *system, unsigned int unknown)
{
	const struct equation *equation = &system->of_pivot[unknown];

	for (unsigned int i = unknown / 64; i < UNKNOWN_CHUNKS; i++)
		if (equation->terms[i] != (i == unknown / 64 ? 1ULL << unknown % 64 : 0))
			return -1;
	return equation->sum;
}
