/* SPDX-License-Identifier: GPL-2.0 */
/* A part of a capture, read in one form, with what its lanes show. */
#ifndef WIRE_WINDOW_H
#define WIRE_WINDOW_H

#include "tools/wiring/lock.h"

#include "capture/gearbox.h"

/* Starts as zeros. */
struct window {
	struct gearbox gearbox;
	uint64_t first_row;
	bool is_last;
	struct raw_lanes raw;
	uint32_t found;
	struct lane_lock locks[ILKN_MAX_LANES];
};

/* At the start of the spool */
void window_open(struct window *window, struct spool *spool, const struct form *form);
/* Moves on, but keeps the last metaframe in sight. False if there is nothing more. */
bool window_advance(struct window *window);
/* Moves on until the first word that was found has one metaframe before it, and no more. */
void window_centre(struct window *window);
void window_free(struct window *window);

#endif
