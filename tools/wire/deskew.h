/* SPDX-License-Identifier: GPL-2.0 */
/* Drops some bits from the start of each lane, so that a row has words that were sent together. */
#ifndef WIRE_DESKEW_H
#define WIRE_DESKEW_H

#include "capture/gearbox.h"

struct aligned_row {
	struct row row;				/* its position is that of the last lane */
	int64_t position[ILKN_MAX_LANES];	/* where each lane's word ends */
};

struct deskew {
	struct gearbox *gearbox;
	const unsigned int *offset;
	unsigned int depth;
	struct row *ring;
	uint64_t rows_in;
	uint64_t rows_out;
};

void deskew_start(struct deskew *deskew, struct gearbox *gearbox, const unsigned int *offset);
bool deskew_next(struct deskew *deskew, struct aligned_row *out);
void deskew_free(struct deskew *deskew);

#endif
