/* SPDX-License-Identifier: GPL-2.0 */
/* Linear equations over GF(2), kept in reduced row echelon form as they are added. */
#ifndef WIRING_EQUATIONS_H
#define WIRING_EQUATIONS_H

#include "protocol/block.h"

#define MAX_UNKNOWNS	(ILKN_MAX_LANES * ILKN_MAX_LANES)
#define UNKNOWN_CHUNKS	((MAX_UNKNOWNS + 63) / 64)

/* The unknowns whose bits are set add up to @sum. */
struct equation {
	uint64_t terms[UNKNOWN_CHUNKS];
	uint64_t sum;
};

/* All zeros but for @unknowns is an empty system. */
struct equations {
	unsigned int unknowns;
	unsigned int rank;
	uint64_t pivots[UNKNOWN_CHUNKS];
	struct equation of_pivot[MAX_UNKNOWNS];
};

static inline void equation_add_term(struct equation *equation, unsigned int unknown)
{
	equation->terms[unknown / 64] |= 1ULL << unknown % 64;
}

void equations_copy(struct equations *to, const struct equations *from);
/* False if it contradicts the others. @work rises with the time that it took. */
bool equations_add(struct equations *system, struct equation equation, uint64_t *work);
bool equations_set(struct equations *system, unsigned int unknown, bool value, uint64_t *work);
/* 0 or 1, or -1 if the equations leave it open. */
int equations_value(const struct equations *system, unsigned int unknown);

#endif
