// SPDX-License-Identifier: GPL-2.0
/* Drops some bits from the start of each lane, so that a row has words that were sent together. */
#include <stdlib.h>

#include "deskew.h"

static unsigned int last_row_of(unsigned int offset)
{
	return (offset + ILKN_WORD_BITS - 1) / ILKN_WORD_BITS;
}

void deskew_start(struct deskew *deskew, struct gearbox *gearbox, const unsigned int *offset)
{
	*deskew = (struct deskew) { .gearbox = gearbox, .offset = offset, .depth = 1 };
	for (unsigned int lane = 0; lane < gearbox->form.lanes; lane++)
		if (last_row_of(offset[lane]) >= deskew->depth)
			deskew->depth = last_row_of(offset[lane]) + 1;
	deskew->ring = allocate(deskew->depth * sizeof(*deskew->ring));
}

static struct row *row_at(const struct deskew *deskew, uint64_t index)
{
	return &deskew->ring[index % deskew->depth];
}

bool deskew_next(struct deskew *deskew, struct aligned_row *out)
{
	for (; deskew->rows_in < deskew->rows_out + deskew->depth; deskew->rows_in++)
		if (!gearbox_next(deskew->gearbox, row_at(deskew, deskew->rows_in)))
			return false;

	out->row.position = row_at(deskew, deskew->rows_in - 1)->position;
	for (unsigned int lane = 0; lane < deskew->gearbox->form.lanes; lane++) {
		unsigned int offset = deskew->offset[lane];
		const struct row *first = row_at(deskew,
						 deskew->rows_out + offset / ILKN_WORD_BITS);
		const struct row *last = row_at(deskew, deskew->rows_out + last_row_of(offset));
		uint64_t bits[ILKN_CHUNKS(2 * ILKN_WORD_BITS)] = { };

		ilkn_bits_append_word(bits, 0, first->word[lane]);
		ilkn_bits_append_word(bits, ILKN_WORD_BITS, last->word[lane]);
		out->row.word[lane] = ilkn_bits_get_word(bits, offset % ILKN_WORD_BITS);
		out->position[lane] = last->position;
	}
	deskew->rows_out++;
	return true;
}

void deskew_free(struct deskew *deskew)
{
	free(deskew->ring);
}
