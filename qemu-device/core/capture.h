/* SPDX-License-Identifier: GPL-2.0-only */
/* The capture buffer: the bits of each receive lane, as they arrived. */
#ifndef ILKN_CORE_CAPTURE_H
#define ILKN_CORE_CAPTURE_H

#include "../protocol/block.h"
#include "card.h"

/* As much as a block RAM of 4096 words of 72 bits holds. */
#define ILKN_CAPTURE_BYTES (9 * ILKN_CAPTURE_PAGE_BYTES)

/**
 * struct IlknCapture - the capture buffer
 * @control: REG_CAPTURE
 * @select: REG_CAPTURE_SELECT
 * @filled: the bits that each lane has so far
 * @bits: each lane's, packed as in a block; NULL on a card without the feature
 */
typedef struct IlknCapture {
    uint32_t control;
    uint32_t select;
    unsigned filled;
    uint64_t *bits;
} IlknCapture;

void ilkn_capture_init(IlknCard *card);
void ilkn_capture_free(IlknCard *card);
void ilkn_capture_reset(IlknCard *card);
/* Ends a capture, and forgets a finished one. */
void ilkn_capture_discard(IlknCard *card);
/* @has_data: the receiver found a data word in @block. */
void ilkn_capture_take_block(IlknCard *card, const IlknBlock *block,
                             bool has_data);

/* The registers from REG_CAP_CAPTURE to REG_CAPTURE_SELECT. */
uint32_t ilkn_capture_read(IlknCard *card, unsigned offset);
void ilkn_capture_write(IlknCard *card, unsigned offset, uint32_t value);
bool ilkn_capture_has_page(const IlknCard *card, uint32_t select);
/* Word @index of the selected page. */
uint32_t ilkn_capture_read_page(IlknCard *card, unsigned index);

#endif
