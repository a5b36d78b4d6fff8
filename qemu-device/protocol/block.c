/* SPDX-License-Identifier: GPL-2.0-only */
/* Whole-block operations. */
#include <assert.h>
#include <string.h>

#include "block.h"

void ilkn_block_start(IlknBlock *block, unsigned lanes, unsigned word_times)
{
    assert(lanes <= ILKN_MAX_LANES);
    assert(word_times <= ILKN_BLOCK_MAX_WORD_TIMES);
    block->lanes = lanes;
    block->word_times = word_times;
    block->lane_words = word_times;
    memset(&block->oob, 0, sizeof(block->oob));
}

void ilkn_block_silence(IlknBlock *block, unsigned lanes, unsigned word_times)
{
    ilkn_block_start(block, lanes, word_times);
    for (unsigned lane = 0; lane < lanes; lane++) {
        ilkn_block_clear_lane(block, lane);
    }
}

void ilkn_block_copy(IlknBlock *to, const IlknBlock *from)
{
    to->lanes = from->lanes;
    to->word_times = from->word_times;
    to->lane_words = from->lane_words;
    to->oob = from->oob;
    for (unsigned lane = 0; lane < from->lanes; lane++) {
        memcpy(to->lane[lane], from->lane[lane],
               ilkn_block_chunks(from) * sizeof(uint64_t));
    }
}

void ilkn_block_clear_lane(IlknBlock *block, unsigned lane)
{
    memset(block->lane[lane], 0, ilkn_block_chunks(block) * sizeof(uint64_t));
}

void ilkn_block_invert(IlknBlock *block, uint32_t mask)
{
    unsigned chunks = ilkn_block_chunks(block);

    for (mask &= ilkn_low_bits(block->lanes); mask; mask &= mask - 1) {
        uint64_t *bits = block->lane[__builtin_ctz(mask)];

        for (unsigned i = 0; i < chunks; i++) {
            bits[i] = ~bits[i];
        }
    }
}
