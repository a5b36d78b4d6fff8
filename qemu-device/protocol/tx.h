/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The transmitter: bursts in, lane bits out.
 *
 * It has no lock, and does no I/O. The owner of each object makes one call on
 * it at a time, from any thread.
 */
#ifndef ILKN_PROTOCOL_TX_H
#define ILKN_PROTOCOL_TX_H

#include "burst.h"
#include "framer.h"
#include "settings.h"
#include "simd.h"
#include "strip.h"

/**
 * struct IlknTxOps - what a transmitter asks of its owner
 * @next_burst: describes the next burst in @burst and copies its 1 to BurstMax
 *     bytes to @data; ilkn_burst_size() gives the length. @burst comes zeroed
 *     but for its user byte. After a false return, the rest of the block is
 *     Idles.
 * @calendar: called for a control word's entries, unless there are none
 * @packet_sent: optional. The EOP of the burst with @tag is in the block being
 *     made.
 *
 * Context: Within ilkn_tx_run(), whose transmitter they must not reconfigure.
 */
typedef struct IlknTxOps {
    bool (*next_burst)(void *opaque, IlknBurst *burst, uint8_t *data);
    IlknCalendarPull *calendar;
    void (*packet_sent)(void *opaque, unsigned channel, uint64_t tag);
} IlknTxOps;

typedef struct IlknTxCounters {
    uint64_t words;         /* data, Burst and Idle words */
    uint64_t data_words;
    uint64_t bursts;
} IlknTxCounters;

/**
 * struct IlknTx - a transmitter
 * @link_healthy: the link's status bit in diagnostic words
 * @healthy_lanes: a mask of the lanes whose status bit is set
 * @user_byte: for Idles, and the default for bursts
 * @calendar_is_steady: the calendar does not change within a block, so each
 *     part of it need be asked for only once
 * @counters: what it has sent
 * @settings: those in force
 * @physical_lanes: the lanes in each block
 * @position: of the next word in its metaframe
 *
 * The owner may set the first five whenever it likes, and may read the rest.
 */
typedef struct IlknTx {
    bool link_healthy;
    uint32_t healthy_lanes;
    uint8_t user_byte;
    bool calendar_is_steady;
    IlknTxCounters counters;

    IlknSettings settings;
    unsigned physical_lanes;
    unsigned position;

    /* private: */
    const IlknTxOps *ops;
    void *opaque;
    unsigned metaframe;         /* length of the one in progress */
    IlknFramer framer[ILKN_MAX_LANES];
    IlknBurst burst;
    bool in_burst;              /* @burst's closing control word is to come */
    bool source_empty;
    unsigned words_sent;        /* of @burst */
    unsigned padding;           /* words until a Burst word is allowed */
    unsigned calendar_entry;
    uint32_t crc24;
    uint64_t tokens;            /* in 1/ILKN_FULL_RATE bytes */
    uint8_t data[ILKN_MAX_BURST + ILKN_VECTOR_SLACK];
    /* The calendar fields of this block so far, by first entry over 16. */
    uint64_t pulled[ILKN_MAX_CALENDAR / 16];
    unsigned entries_pulled;
    IlknMaskRing masks[ILKN_MAX_LANES / ILKN_GROUP];
} IlknTx;

/**
 * ilkn_tx_init() - start a transmitter
 * @tx: the transmitter
 * @physical_lanes: the lanes in each block
 * @settings: which must pass ilkn_settings_check()
 * @ops: the owner's operations
 * @opaque: their first argument
 */
void ilkn_tx_init(IlknTx *tx, unsigned physical_lanes,
                  const IlknSettings *settings, const IlknTxOps *ops,
                  void *opaque);

/**
 * ilkn_tx_configure() - change the settings of a running transmitter
 * @tx: the transmitter
 * @settings: which must pass ilkn_settings_check()
 *
 * Burst settings apply from the next burst, and the metaframe length from the
 * next sync word. A calendar of another shape starts over with Reset Calendar.
 */
void ilkn_tx_configure(IlknTx *tx, const IlknSettings *settings);

/**
 * ilkn_tx_run() - make the next block
 * @tx: the transmitter
 * @block: gets the bits
 * @word_times: from 1 to ILKN_BLOCK_MAX_WORD_TIMES
 */
void ilkn_tx_run(IlknTx *tx, IlknBlock *block, unsigned word_times);

/* True until the last burst pulled has left, with its CRC24 and EOP. */
static inline bool ilkn_tx_holds_data(const IlknTx *tx)
{
    return tx->in_burst;
}

/* Turns the EOP of the burst still held, if it has one, into an error EOP. */
static inline void ilkn_tx_abort_eop(IlknTx *tx)
{
    tx->burst.error = tx->burst.eop;
}

/* The burst layer, for tx.c: fills the first @count words of @strip. */
void ilkn_tx_make_words(IlknTx *tx, IlknStrip *strip, unsigned count);
/* Credits the token bucket with @slots word slots. */
void ilkn_tx_add_tokens(IlknTx *tx, unsigned slots);

/* The SIMD path. As send_rows() in tx.c. */
void ilkn_simd_send_rows(IlknTx *tx, IlknStrip *strip, IlknBlock *block,
                         unsigned time, unsigned rows);

#endif
