/* SPDX-License-Identifier: GPL-2.0-only */
/* The transmitter: bursts in, lane bits out. */
#ifndef ILKN_PROTOCOL_TX_H
#define ILKN_PROTOCOL_TX_H

#include "burst.h"
#include "framer.h"
#include "settings.h"

/* Called from within ilkn_tx_run(), which they must not reconfigure. */
typedef struct IlknTxOps {
    /*
     * Describe the next burst in @burst and copy its 1 to BurstMax bytes to
     * @data; ilkn_burst_size() gives the length. @burst comes zeroed but for
     * its user byte. After a false return the rest of the block is Idles.
     */
    bool (*next_burst)(void *opaque, IlknBurst *burst, uint8_t *data);
    /* Called for each new control word, unless the calendar length is 0. */
    IlknCalendarPull *calendar;
    /* Optional. The EOP of the burst with @tag is in the block being made. */
    void (*packet_sent)(void *opaque, unsigned channel, uint64_t tag);
} IlknTxOps;

typedef struct IlknTxCounters {
    uint64_t words;         /* data, Burst and Idle words */
    uint64_t data_words;
    uint64_t bursts;
} IlknTxCounters;

#define ILKN_TX_MAX_WORDS (ILKN_BLOCK_MAX_WORD_TIMES * ILKN_MAX_LANES)

typedef struct IlknTx {
    /* The owner sets these whenever it likes. */
    bool link_healthy;          /* status bits of the diagnostic words */
    uint32_t healthy_lanes;
    uint8_t user_byte;          /* for Idles, and the default for bursts */
    bool calendar_is_steady;    /* in a block, so Idles need not ask again */
    IlknTxCounters counters;

    /* The owner may read these. */
    IlknSettings settings;
    unsigned physical_lanes;
    unsigned position;          /* of the next word in its metaframe */

    /* Private. */
    const IlknTxOps *ops;
    void *opaque;
    unsigned metaframe;         /* length of the one in progress */
    IlknFramer framer[ILKN_MAX_LANES];
    IlknBurst burst;
    bool in_burst;              /* @burst's closing control word is to come */
    bool owner_is_dry;
    unsigned words_sent;        /* of @burst */
    unsigned padding;           /* words until a Burst word is allowed */
    unsigned calendar_entry;
    uint32_t crc24;
    uint64_t tokens;            /* in 1/ILKN_FULL_RATE bytes */
    uint8_t data[ILKN_MAX_BURST + 8];   /* and a word of zeros after it */
    uint64_t word[ILKN_TX_MAX_WORDS];
    uint8_t framing[ILKN_TX_MAX_WORDS];
} IlknTx;

/* @settings must pass ilkn_settings_check(), here and below. */
void ilkn_tx_init(IlknTx *tx, unsigned physical_lanes,
                  const IlknSettings *settings, const IlknTxOps *ops,
                  void *opaque);

/*
 * Changes a running transmitter. Burst settings apply from the next burst and
 * the metaframe length from the next sync word. A calendar of another shape
 * starts over with Reset Calendar.
 */
void ilkn_tx_configure(IlknTx *tx, const IlknSettings *settings);

/* Fills @block with 1 to ILKN_BLOCK_MAX_WORD_TIMES word times. */
void ilkn_tx_run(IlknTx *tx, IlknBlock *block, unsigned word_times);

/* True until the last burst pulled has left, with its CRC24 and EOP. */
static inline bool ilkn_tx_holds_data(const IlknTx *tx)
{
    return tx->in_burst;
}

/* Turns the EOP of the burst still held, if it has one, into an error EOP. */
static inline void ilkn_tx_spoil_eop(IlknTx *tx)
{
    tx->burst.error = tx->burst.eop;
}

/* The burst layer, for tx.c: fills the first @count of @word and @framing. */
void ilkn_tx_make_words(IlknTx *tx, unsigned count);
/* Credits the token bucket with @slots word slots. */
void ilkn_tx_earn_tokens(IlknTx *tx, unsigned slots);

/* The SIMD path. Turns @count words of @data into @word; returns the CRC24. */
uint32_t ilkn_simd_load_data(uint32_t crc24, uint64_t *word,
                             const uint8_t *data, size_t count);
/* Puts @rows word times from @word and @framing on the lanes. */
void ilkn_simd_send_rows(IlknTx *tx, IlknBlock *block, unsigned time,
                         unsigned rows);

#endif
