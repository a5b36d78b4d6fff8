/* SPDX-License-Identifier: GPL-2.0-only */
/* One sending lane's metaframe words, CRC32, scrambling and 64B/67B. */
#ifndef ILKN_PROTOCOL_FRAMER_H
#define ILKN_PROTOCOL_FRAMER_H

#include "crc.h"
#include "word.h"

typedef struct IlknFramer {
    uint64_t scrambler;
    uint32_t crc32;
    int disparity;
} IlknFramer;

static inline IlknWord ilkn_framer_sync(IlknFramer *framer)
{
    framer->crc32 = ilkn_crc32_word(ILKN_CRC32_START, ILKN_SYNC_WORD);
    return ilkn_word_encode(&framer->disparity, ILKN_HEADER_CONTROL,
                            ILKN_SYNC_WORD);
}

static inline IlknWord ilkn_framer_state(IlknFramer *framer)
{
    uint64_t type = ILKN_META_STATE << ILKN_META_TYPE_SHIFT;

    framer->crc32 = ilkn_crc32_word(framer->crc32, type);
    return ilkn_word_encode(&framer->disparity, ILKN_HEADER_CONTROL,
                            type | framer->scrambler);
}

/* Any word between the scrambler state and the diagnostic word. */
static inline IlknWord ilkn_framer_word(IlknFramer *framer, unsigned framing,
                                        uint64_t word)
{
    framer->crc32 = ilkn_crc32_word(framer->crc32, word);
    return ilkn_word_encode(&framer->disparity, framing,
                            word ^ ilkn_scrambler_next(&framer->scrambler));
}

/* @status holds the ILKN_DIAG_*_HEALTHY bits. */
static inline IlknWord ilkn_framer_diagnostic(IlknFramer *framer,
                                              uint64_t status)
{
    uint64_t word = ILKN_META_DIAGNOSTIC << ILKN_META_TYPE_SHIFT | status;

    word |= ilkn_crc32_field(ilkn_crc32_word(framer->crc32, word));
    return ilkn_word_encode(&framer->disparity, ILKN_HEADER_CONTROL,
                            word ^ ilkn_scrambler_next(&framer->scrambler));
}

#endif
