/* SPDX-License-Identifier: GPL-2.0-only */
/* The transmitter's lanes: striping and metaframes. */
#include <string.h>

#include "tx.h"

#define FEWEST_SIMD_ROWS 3  /* that repay setting up its vectors */

enum { SYNC_POSITION, STATE_POSITION, SKIP_POSITION, FIRST_PAYLOAD_POSITION };

void ilkn_tx_init(IlknTx *tx, unsigned physical_lanes,
                  const IlknSettings *settings, const IlknTxOps *ops,
                  void *opaque)
{
    memset(tx, 0, sizeof(*tx));
    tx->physical_lanes = physical_lanes;
    tx->settings = *settings;
    tx->ops = ops;
    tx->opaque = opaque;
    tx->crc24 = ILKN_CRC24_START;
    for (unsigned lane = 0; lane < physical_lanes; lane++) {
        /* Unlike seeds keep neighbouring lanes from switching together. */
        tx->framer[lane].scrambler = (lane + 1) * 0x9e3779b97f4a7c15ULL >> 6;
    }
}

void ilkn_tx_configure(IlknTx *tx, const IlknSettings *settings)
{
    if (settings->calendar_length != tx->settings.calendar_length ||
        settings->multi_use != tx->settings.multi_use) {
        tx->calendar_entry = 0;
    }
    tx->settings = *settings;
    ilkn_tx_add_tokens(tx, 0);
}

static IlknWord metaframe_word(IlknTx *tx, unsigned lane)
{
    IlknFramer *framer = &tx->framer[lane];
    uint64_t status = 0;

    switch (tx->position) {
    case SYNC_POSITION:
        return ilkn_framer_sync(framer);
    case STATE_POSITION:
        return ilkn_framer_state(framer);
    case SKIP_POSITION:
        return ilkn_framer_word(framer, ILKN_HEADER_CONTROL, ILKN_SKIP_WORD);
    default:
        status |= tx->link_healthy ? ILKN_DIAG_LINK_HEALTHY : 0;
        status |= tx->healthy_lanes & 1U << lane ? ILKN_DIAG_LANE_HEALTHY : 0;
        return ilkn_framer_diagnostic(framer, status);
    }
}

static void send_metaframe_row(IlknTx *tx, IlknBlock *block, unsigned time)
{
    for (unsigned logical = 0; logical < tx->settings.lanes; logical++) {
        unsigned lane = tx->settings.lane_map[logical];

        ilkn_bits_append_word(block->lane[lane], time * ILKN_WORD_BITS,
                              metaframe_word(tx, lane));
    }
    ilkn_tx_add_tokens(tx, tx->settings.lanes);
}

static void send_rows(IlknTx *tx, const IlknStrip *strip, IlknBlock *block,
                      unsigned time, unsigned rows)
{
    unsigned lanes = tx->settings.lanes;

    for (unsigned logical = 0; logical < lanes; logical++) {
        unsigned lane = tx->settings.lane_map[logical];
        IlknFramer framer = tx->framer[lane];

        for (unsigned row = 0; row < rows; row++) {
            unsigned i = row * lanes + logical;
            IlknWord word = ilkn_framer_word(&framer, strip->kind[i],
                                             strip->word[i]);

            ilkn_bits_append_word(block->lane[lane],
                                  (time + row) * ILKN_WORD_BITS, word);
        }
        tx->framer[lane] = framer;
    }
}

static void send_payload_rows(IlknTx *tx, IlknBlock *block, unsigned time,
                              unsigned rows)
{
    IlknStrip strip ILKN_UNINITIALIZED;

    ilkn_tx_make_words(tx, &strip, rows * tx->settings.lanes);
    if (ilkn_simd_on && rows >= FEWEST_SIMD_ROWS) {
        ilkn_simd_send_rows(tx, &strip, block, time, rows);
    } else {
        send_rows(tx, &strip, block, time, rows);
    }
}

void ilkn_tx_run(IlknTx *tx, IlknBlock *block, unsigned word_times)
{
    uint32_t used = ilkn_settings_lane_mask(&tx->settings);

    ilkn_block_start(block, tx->physical_lanes, word_times);
    tx->source_empty = false;
    tx->entries_pulled = 0;
    for (unsigned time = 0, rows; time < word_times; time += rows) {
        if (tx->position == SYNC_POSITION) {
            tx->metaframe = tx->settings.metaframe;
        }
        rows = ilkn_min(tx->metaframe - 1 - tx->position, word_times - time);
        if (tx->position >= FIRST_PAYLOAD_POSITION && rows) {
            rows = ilkn_min(rows, ilkn_strip_rows(tx->settings.lanes));
            send_payload_rows(tx, block, time, rows);
        } else {
            send_metaframe_row(tx, block, time);
            rows = 1;
        }
        tx->position = (tx->position + rows) % tx->metaframe;
    }

    ilkn_block_invert(block, tx->settings.invert & used);
    for (unsigned lane = 0; lane < tx->physical_lanes; lane++) {
        if (!(used & 1U << lane)) {
            ilkn_block_clear_lane(block, lane);
        }
    }
}
