/* SPDX-License-Identifier: GPL-2.0-only */
/* One receiving lane: word lock, scrambler lock and CRC32. */
#ifndef ILKN_PROTOCOL_RX_LANE_H
#define ILKN_PROTOCOL_RX_LANE_H

#include <stddef.h>

#include "strip.h"
#include "window.h"

/* The most skew that alignment takes out; 7 with a metaframe of 16. */
#define ILKN_DESKEW_WORDS 8
#define ILKN_RX_LANE_WORDS \
    (ILKN_DESKEW_WORDS + ILKN_BLOCK_MAX_LANE_WORDS + ILKN_VECTOR_SLACK)

typedef enum IlknWordKind {
    ILKN_KIND_UNLOCKED,     /* no scrambler lock, so not descrambled */
    ILKN_KIND_DATA = ILKN_HEADER_DATA,
    ILKN_KIND_CONTROL = ILKN_HEADER_CONTROL,
    ILKN_KIND_ILLEGAL,
    ILKN_KIND_SYNC,
    ILKN_KIND_BAD_SYNC,
    ILKN_KIND_STATE,
    ILKN_KIND_SKIP,
    ILKN_KIND_DIAGNOSTIC,
} IlknWordKind;

typedef struct IlknLaneCounters {
    uint64_t word_lock_lost;
    uint64_t scrambler_lock_lost;
    uint64_t framing_errors;    /* illegal words under word lock */
    uint64_t bad_sync_words;
    uint64_t state_mismatches;
    uint64_t crc32_errors;
    uint64_t skip_words;
} IlknLaneCounters;

/* All clear for a lane that is not in use. */
typedef struct IlknLaneStatus {
    bool signal;                /* a transition in the last 64 word times */
    bool word_lock;
    bool scrambler_lock;
    /* These three last until word lock goes, or sync words stop coming. */
    bool sync_seen;
    bool inverted_sync_seen;
    unsigned sync_spacing;      /* words; 0 until measured */
    /* These need scrambler lock. */
    unsigned skew;              /* bits behind the earliest locked lane */
    bool peer_lane_healthy;
    bool peer_link_healthy;
} IlknLaneStatus;

typedef struct IlknRxLane {
    IlknLaneStatus status;
    IlknLaneCounters counters;

    /*
     * The last block's words start at index ILKN_DESKEW_WORDS, one for each
     * 67 bits received. Before them come the words that preceded the block.
     * A receiver is only sure to leave them here if its blocks have fewer than
     * ILKN_DESKEW_WORDS words.
     */
    uint64_t word[ILKN_RX_LANE_WORDS];
    uint8_t kind[ILKN_RX_LANE_WORDS];

    /* Private. */
    uint64_t history[2];        /* the 128 bits before the next block */
    unsigned block_words;
    uint64_t time;              /* words received */
    unsigned lead;              /* bits by which words start before @time */
    unsigned quiet_words;
    unsigned legal_words;
    unsigned illegal_words;
    uint64_t window_start;
    uint64_t sync_time;
    unsigned good_syncs;
    unsigned bad_syncs;
    unsigned mismatches;
    unsigned metaframe;         /* the length that it locked to */
    unsigned position;
    uint64_t scrambler;
    bool scrambler_seeded;
    uint32_t crc32;
} IlknRxLane;

/* Drops all locks and keeps the counters. */
void ilkn_rx_lane_restart(IlknRxLane *lane);

/*
 * Decodes 67 * @words bits, after the first 67 * @first of @bits, which is NULL
 * for a lane with no wire. With a @metaframe of 0 it locks to any steady
 * spacing of sync words.
 */
void ilkn_rx_lane_run(IlknRxLane *lane, const uint64_t *bits, unsigned first,
                      unsigned words, bool invert, unsigned metaframe);

/* How many payload words come before the next of the metaframe's own. */
static inline unsigned ilkn_rx_lane_payload_left(const IlknRxLane *lane)
{
    bool in_payload = lane->status.scrambler_lock && lane->position > 1;

    return in_payload ? lane->metaframe - 1 - lane->position : 0;
}

/*
 * Moves past two or more of those, which the caller has found legal in @bits,
 * and has taken through @scrambler and @crc32 itself.
 */
void ilkn_rx_lane_pass_payload(IlknRxLane *lane, const uint64_t *bits,
                               unsigned first, unsigned words, bool invert);

/* When the latest sync word began, in bits, on a scale that lanes share. */
static inline uint64_t ilkn_rx_lane_sync_bit(const IlknRxLane *lane)
{
    return (lane->sync_time + 1) * ILKN_WORD_BITS - lane->lead;
}

/* The SIMD path, for rx_lane.c. Copies chunks to @first and downwards. */
void ilkn_simd_reverse_chunks(uint64_t *first, const uint64_t *from,
                              size_t count, bool invert);
/* As decode_payload(), but it may clobber entries after those it decoded. */
unsigned ilkn_simd_decode_payload(IlknRxLane *lane, const IlknWindow *window,
                                  unsigned at, unsigned index, unsigned count);

#endif
