/* SPDX-License-Identifier: GPL-2.0-only */
/* The capture buffer: the bits of each receive lane, as they arrived. */
#include "internal.h"

#define CAPTURE_BITS        (8 * ILKN_CAPTURE_BYTES)
/* The last block may run over the end. */
#define LANE_CHUNKS         (CAPTURE_BITS / 64 + ILKN_LANE_CHUNKS + 1)
#define CHUNKS_BEFORE_DATA  (CAPTURE_BITS / 64 / 4)

void ilkn_capture_init(IlknCard *card)
{
    if (card->build.capture) {
        card->capture.bits = g_new0(uint64_t, card->build.lanes * LANE_CHUNKS);
    }
}

void ilkn_capture_free(IlknCard *card)
{
    g_free(card->capture.bits);
}

void ilkn_capture_discard(IlknCard *card)
{
    card->capture.control = 0;
    card->capture.filled = 0;
}

void ilkn_capture_reset(IlknCard *card)
{
    ilkn_capture_discard(card);
    card->capture.select = 0;
}

static uint64_t *lane_bits(const IlknCapture *capture, unsigned lane)
{
    return capture->bits + lane * LANE_CHUNKS;
}

static void forget_all_but_the_latest(IlknCard *card)
{
    IlknCapture *capture = &card->capture;
    unsigned chunks = capture->filled / 64;

    if (chunks <= CHUNKS_BEFORE_DATA) {
        return;
    }
    for (unsigned lane = 0; lane < card->build.lanes; lane++) {
        uint64_t *bits = lane_bits(capture, lane);

        memmove(bits, bits + chunks - CHUNKS_BEFORE_DATA,
                (CHUNKS_BEFORE_DATA + 1) * sizeof(*bits));
    }
    capture->filled -= (chunks - CHUNKS_BEFORE_DATA) * 64;
}

void ilkn_capture_take_block(IlknCard *card, const IlknBlock *block,
                             bool has_data)
{
    IlknCapture *capture = &card->capture;

    if (!(capture->control & ILKN_CAPTURE_BUSY)) {
        return;
    }
    for (unsigned lane = 0; lane < card->build.lanes; lane++) {
        for (unsigned i = 0; i < ilkn_block_chunks(block); i++) {
            ilkn_bits_append(lane_bits(capture, lane), capture->filled + 64 * i,
                             lane < block->lanes ? block->lane[lane][i] : 0);
        }
    }
    capture->filled += ilkn_block_bits(block);

    if (has_data) {
        capture->control &= ~ILKN_CAPTURE_ON_DATA;
    }
    if (capture->control & ILKN_CAPTURE_ON_DATA) {
        forget_all_but_the_latest(card);
    } else if (capture->filled >= CAPTURE_BITS) {
        capture->control = ILKN_CAPTURE_DONE;
    } else {
        ilkn_link_event(card, ILKN_LINK_EVENT_CAPTURE);
    }
}

uint32_t ilkn_capture_read(IlknCard *card, unsigned offset)
{
    if (offset == ILKN_REG_CAP_CAPTURE) {
        return card->build.capture ? ILKN_CAPTURE_BYTES : 0;
    }
    return offset == ILKN_REG_CAPTURE ? card->capture.control
                                      : card->capture.select;
}

bool ilkn_capture_has_page(const IlknCard *card, uint32_t select)
{
    return !(select & ~(ILKN_CAPTURE_LANE | ILKN_CAPTURE_PAGE)) &&
           ILKN_FIELD_GET(ILKN_CAPTURE_LANE, select) < card->build.lanes &&
           ILKN_FIELD_GET(ILKN_CAPTURE_PAGE, select) <
           ILKN_CAPTURE_BYTES / ILKN_CAPTURE_PAGE_BYTES;
}

static void write_control(IlknCard *card, uint32_t value)
{
    if (value && (value & ~ILKN_CAPTURE_ON_DATA) != ILKN_CAPTURE_BUSY) {
        ilkn_misuse(card, "REG_CAPTURE 0x%x neither starts nor ends a capture",
                    value);
        return;
    }
    ilkn_capture_discard(card);
    card->capture.control = value;
    if (value) {
        ilkn_link_event(card, ILKN_LINK_EVENT_CAPTURE);
    }
}

void ilkn_capture_write(IlknCard *card, unsigned offset, uint32_t value)
{
    if (!card->build.capture) {
        ilkn_write_reserved(card, "card", offset, value);
    } else if (offset == ILKN_REG_CAP_CAPTURE) {
        ilkn_refuse_read_only(card, "card", offset);
    } else if (offset == ILKN_REG_CAPTURE) {
        write_control(card, value);
    } else if (ilkn_capture_has_page(card, value)) {
        card->capture.select = value;
    } else {
        ilkn_misuse(card, "REG_CAPTURE_SELECT 0x%x names no page", value);
    }
}

uint32_t ilkn_capture_read_page(IlknCard *card, unsigned index)
{
    const IlknCapture *capture = &card->capture;
    unsigned lane = ILKN_FIELD_GET(ILKN_CAPTURE_LANE, capture->select);
    unsigned page = ILKN_FIELD_GET(ILKN_CAPTURE_PAGE, capture->select);

    if (capture->control != ILKN_CAPTURE_DONE) {
        return 0;
    }
    return ilkn_bits_get(lane_bits(capture, lane),
                         8 * page * ILKN_CAPTURE_PAGE_BYTES + 32 * index) >> 32;
}
