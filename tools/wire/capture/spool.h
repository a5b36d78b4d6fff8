/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lets the start of a capture be read several times, even from a pipe, by keeping its samples in
 * a temporary file. It gives one stretch of unbroken time after another.
 */
#ifndef WIRE_CAPTURE_SPOOL_H
#define WIRE_CAPTURE_SPOOL_H

#include "capture.h"

#define SPOOL_SAMPLES (1 << 20)

/* Starts as zeros, but for @capture. */
struct spool {
	struct capture *capture;
	uint64_t next;		/* the number of samples read since the last rewind */

	FILE *file;
	uint64_t stored;
	bool last_pass;
	bool at_break;		/* the capture's sample is the first of the next stretch */
	bool carried_over;	/* it is the first of this one */
	bool ended;
	struct sample sample;
};

/* NULL at the end of the stretch, and before the last pass also after SPOOL_SAMPLES. */
const struct sample *spool_next(struct spool *spool);
void spool_rewind(struct spool *spool, bool last_pass);
/* After the last pass. False if there is no other stretch. */
bool spool_next_stretch(struct spool *spool);
void spool_close(struct spool *spool);

#endif
