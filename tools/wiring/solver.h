/* SPDX-License-Identifier: GPL-2.0 */
/* Lists the orders of the lanes that some rows allow. */
#ifndef WIRING_SOLVER_H
#define WIRING_SOLVER_H

#include "stripes.h"

/* A guess that narrows the search on a full link, as one packet over and over gives little else */
enum guess { GUESS_EQUAL_BURSTS, GUESS_EQUAL_PACKETS, GUESS_NOTHING };

struct puzzle {
	const struct stripes *stripes;
	unsigned int first_row;
	unsigned int end_row;
	bool steady_calendar;	/* Reset Calendar must keep one spacing */
	enum guess guess;
	/* Gets every order that fits, and some that do not. It returns false to end the search. */
	bool (*candidate)(struct puzzle *puzzle, const uint8_t *lane_map);
	/* In steps of a few nanoseconds, so that the result does not depend on the machine */
	uint64_t work;
	uint64_t work_limit;
};

/* True if it has been through all orders. */
bool puzzle_solve(struct puzzle *puzzle);

#endif
