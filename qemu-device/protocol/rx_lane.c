/* SPDX-License-Identifier: GPL-2.0-only */
/* One receiving lane: word lock, scrambler lock and CRC32. */
#include <string.h>

#include "crc.h"
#include "rx_lane.h"
#include "settings.h"
#include "simd.h"

#define LEGAL_WORDS_TO_LOCK     64
#define ILLEGAL_WORDS_TO_UNLOCK 16
#define ILLEGAL_WORD_WINDOW     64
#define SYNCS_TO_LOCK           4
#define BAD_SYNCS_TO_UNLOCK     4
#define MISMATCHES_TO_UNLOCK    3
#define QUIET_WORDS_FOR_SILENCE 64
#define SYNC_MEMORY_WORDS       (2 * ILKN_MAX_METAFRAME)
#define FEWEST_SIMD_WORDS       4   /* that repay setting up its vectors */

void ilkn_rx_lane_restart(IlknRxLane *lane)
{
    IlknLaneCounters counters = lane->counters;

    counters.word_lock_lost += lane->status.word_lock;
    counters.scrambler_lock_lost += lane->status.scrambler_lock;
    memset(lane, 0, sizeof(*lane));
    lane->counters = counters;
}

static void lose_scrambler_lock(IlknRxLane *lane)
{
    lane->counters.scrambler_lock_lost += lane->status.scrambler_lock;
    lane->status.scrambler_lock = false;
    lane->status.peer_lane_healthy = false;
    lane->status.peer_link_healthy = false;
    lane->status.skew = 0;
    lane->good_syncs = 0;
}

static void forget_sync_words(IlknRxLane *lane)
{
    lane->status.sync_seen = false;
    lane->status.inverted_sync_seen = false;
    lane->status.sync_spacing = 0;
    lane->good_syncs = 0;
}

static void hunt_word_lock(IlknRxLane *lane, IlknWord word)
{
    if (word.payload && ~word.payload) {
        lane->status.signal = true;
        lane->quiet_words = 0;
    } else if (++lane->quiet_words >= QUIET_WORDS_FOR_SILENCE) {
        lane->status.signal = false;
    }

    if (!ilkn_word_is_legal(word)) {
        lane->legal_words = 0;
        lane->lead = (lane->lead ? lane->lead : ILKN_WORD_BITS) - 1;
    } else if (++lane->legal_words == LEGAL_WORDS_TO_LOCK) {
        lane->status.signal = true;
        lane->status.word_lock = true;
        lane->illegal_words = 0;
        lane->window_start = lane->time + 1;
    }
}

static void count_illegal_word(IlknRxLane *lane)
{
    uint64_t elapsed = lane->time - lane->window_start;

    lane->counters.framing_errors++;
    if (elapsed >= ILLEGAL_WORD_WINDOW) {
        lane->window_start = lane->time - elapsed % ILLEGAL_WORD_WINDOW;
        lane->illegal_words = 0;
    }
    if (++lane->illegal_words == ILLEGAL_WORDS_TO_UNLOCK) {
        lane->counters.word_lock_lost++;
        lane->status.word_lock = false;
        lane->legal_words = 0;
        lose_scrambler_lock(lane);
        forget_sync_words(lane);
    }
}

static IlknWordKind hunt_scrambler_lock(IlknRxLane *lane, unsigned framing,
                                        uint64_t word, unsigned metaframe)
{
    IlknLaneStatus *status = &lane->status;
    uint64_t spacing = lane->time - lane->sync_time;
    unsigned last_spacing = status->sync_spacing;
    bool measured;

    if (spacing > SYNC_MEMORY_WORDS) {
        forget_sync_words(lane);
    }
    if (word != ILKN_SYNC_WORD) {
        return ILKN_KIND_UNLOCKED;
    }

    /*
     * Inverted polarity also inverts bit 66, which puts the payload right
     * again. Only the framing shows it: the sync word arrives as data.
     */
    measured = status->sync_seen || status->inverted_sync_seen;
    status->sync_spacing = measured ? spacing : 0;
    status->sync_seen = framing == ILKN_HEADER_CONTROL;
    status->inverted_sync_seen = !status->sync_seen;
    lane->sync_time = lane->time;
    if (!metaframe && spacing >= ILKN_MIN_METAFRAME &&
        spacing <= ILKN_MAX_METAFRAME) {
        /* A new spacing starts a run that the last sync word belongs to. */
        metaframe = spacing;
        if (spacing != last_spacing) {
            lane->good_syncs = ilkn_min(lane->good_syncs, 1);
        }
    }
    if (spacing != metaframe || !status->sync_seen) {
        lane->good_syncs = 0;
    }
    lane->good_syncs += status->sync_seen;
    if (lane->good_syncs < SYNCS_TO_LOCK) {
        return ILKN_KIND_UNLOCKED;
    }

    status->scrambler_lock = true;
    lane->scrambler_seeded = false;
    lane->bad_syncs = 0;
    lane->mismatches = 0;
    lane->metaframe = metaframe;
    lane->position = 1;
    lane->crc32 = ilkn_crc32_word(ILKN_CRC32_START, word);
    return ILKN_KIND_SYNC;
}

static IlknWordKind check_sync(IlknRxLane *lane, bool control, uint64_t word)
{
    lane->crc32 = ilkn_crc32_word(ILKN_CRC32_START, word);
    if (control && word == ILKN_SYNC_WORD) {
        lane->bad_syncs = 0;
        lane->sync_time = lane->time;
        return ILKN_KIND_SYNC;
    }
    lane->counters.bad_sync_words++;
    if (++lane->bad_syncs == BAD_SYNCS_TO_UNLOCK) {
        lose_scrambler_lock(lane);
    }
    return ILKN_KIND_BAD_SYNC;
}

static void check_state(IlknRxLane *lane, bool control, uint64_t word)
{
    lane->crc32 = ilkn_crc32_word(lane->crc32, word & ~ILKN_SCRAMBLER_MASK);
    if (!lane->scrambler_seeded) {
        lane->scrambler = word & ILKN_SCRAMBLER_MASK;
        lane->scrambler_seeded = true;
    }
    if (control &&
        word == (ILKN_META_STATE << ILKN_META_TYPE_SHIFT | lane->scrambler)) {
        lane->mismatches = 0;
        return;
    }
    lane->counters.state_mismatches++;
    if (++lane->mismatches == MISMATCHES_TO_UNLOCK) {
        lose_scrambler_lock(lane);
    }
}

static void check_diagnostic(IlknRxLane *lane, bool control, uint64_t word)
{
    uint32_t crc = ilkn_crc32_word(lane->crc32, word & ~ILKN_DIAG_CRC32);

    if (!control || word >> ILKN_META_TYPE_SHIFT != ILKN_META_DIAGNOSTIC ||
        ilkn_crc32_field(crc) != (word & ILKN_DIAG_CRC32)) {
        lane->counters.crc32_errors++;
        return;
    }
    lane->status.peer_lane_healthy = word & ILKN_DIAG_LANE_HEALTHY;
    lane->status.peer_link_healthy = word & ILKN_DIAG_LINK_HEALTHY;
}

/* Under scrambler lock: the words that decode_payload() leaves. */
static IlknWordKind follow_metaframe(IlknRxLane *lane, unsigned framing,
                                     uint64_t *word)
{
    bool control = framing == ILKN_HEADER_CONTROL;
    unsigned position = lane->position;

    lane->position = (position + 1) % lane->metaframe;
    if (position == 0) {
        return check_sync(lane, control, *word);
    }
    if (position == 1) {
        check_state(lane, control, *word);
        return ILKN_KIND_STATE;
    }
    *word ^= ilkn_scrambler_next(&lane->scrambler);
    if (position == lane->metaframe - 1) {
        check_diagnostic(lane, control, *word);
        return ILKN_KIND_DIAGNOSTIC;
    }
    lane->crc32 = ilkn_crc32_word(lane->crc32, *word);
    return ILKN_KIND_ILLEGAL;
}

static IlknWordKind decode_word(IlknRxLane *lane, IlknWord raw, uint64_t *word,
                                unsigned metaframe)
{
    unsigned framing = raw.header & ILKN_HEADER_FRAMING;
    IlknWordKind kind = ILKN_KIND_UNLOCKED;

    *word = ilkn_word_decode(raw);
    if (!lane->status.word_lock) {
        hunt_word_lock(lane, raw);
        return ILKN_KIND_UNLOCKED;
    }
    if (lane->status.scrambler_lock) {
        kind = follow_metaframe(lane, framing, word);
    } else if (ilkn_word_is_legal(raw)) {
        kind = hunt_scrambler_lock(lane, framing, *word, metaframe);
    }
    if (!ilkn_word_is_legal(raw)) {
        count_illegal_word(lane);
        kind = ILKN_KIND_ILLEGAL;
    }
    return lane->status.scrambler_lock ? kind : ILKN_KIND_UNLOCKED;
}

/* The bulk of the words. Stops at illegal framing; returns how many it did. */
static unsigned decode_payload(IlknRxLane *lane, const IlknWindow *window,
                               unsigned at, unsigned index, unsigned count)
{
    uint64_t scrambler = lane->scrambler;
    uint32_t crc = lane->crc32;
    unsigned done;

    if (ilkn_simd_on && count >= FEWEST_SIMD_WORDS) {
        return ilkn_simd_decode_payload(lane, window, at, index, count);
    }
    for (done = 0; done < count; done++, at += ILKN_WORD_BITS) {
        IlknWord raw = ilkn_window_word(window, at);
        unsigned kind = raw.header & ILKN_HEADER_FRAMING;
        uint64_t word;

        if (!ilkn_word_is_legal(raw)) {
            break;
        }
        word = ilkn_word_decode(raw) ^ ilkn_scrambler_next(&scrambler);
        crc = ilkn_crc32_word(crc, word);
        if (ilkn_word_is_skip(kind, word)) {
            kind = ILKN_KIND_SKIP;
            lane->counters.skip_words++;
        }
        lane->word[index + done] = word;
        lane->kind[index + done] = kind;
    }
    lane->scrambler = scrambler;
    lane->crc32 = crc;
    lane->position += done;
    return done;
}

static void load_window(IlknRxLane *lane, IlknWindow *window,
                        const uint64_t *bits, unsigned at, unsigned length,
                        bool invert)
{
    unsigned chunks = (length + 63) / 64;
    uint64_t *block = &window->chunk[ILKN_WINDOW_FIRST - 2];

    block[2] = lane->history[0];
    block[1] = lane->history[1];
    if (bits && at) {
        for (unsigned i = 0; i < chunks; i++) {
            *(block - i) = ilkn_bits_get(bits, at + 64 * i) ^ -(uint64_t)invert;
        }
    } else if (ilkn_simd_on && bits) {
        ilkn_simd_reverse_chunks(block, bits, chunks, invert);
    } else {
        for (unsigned i = 0; i < chunks; i++) {
            *(block - i) = bits ? bits[i] ^ -(uint64_t)invert : 0;
        }
    }
    memset(block + 1 - chunks - ILKN_WINDOW_ZEROS, 0,
           ILKN_WINDOW_ZEROS * sizeof(*block));
    lane->history[0] = ilkn_window_bits(window, length);
    lane->history[1] = ilkn_window_bits(window, length + 64);
}

void ilkn_rx_lane_run(IlknRxLane *lane, const uint64_t *bits, unsigned first,
                      unsigned words, bool invert, unsigned metaframe)
{
    IlknWindow window ILKN_UNINITIALIZED;

    load_window(lane, &window, bits, first * ILKN_WORD_BITS,
                words * ILKN_WORD_BITS, invert);
    memmove(lane->word, lane->word + lane->block_words,
            ILKN_DESKEW_WORDS * sizeof(lane->word[0]));
    memmove(lane->kind, lane->kind + lane->block_words, ILKN_DESKEW_WORDS);
    lane->block_words = words;

    for (unsigned i = 0, done; i < words; i += done, lane->time += done) {
        unsigned at = ILKN_WINDOW_HISTORY_BITS - lane->lead +
                      i * ILKN_WORD_BITS;
        unsigned index = ILKN_DESKEW_WORDS + i;
        unsigned payload = ilkn_rx_lane_payload_left(lane);

        done = 0;
        if (payload) {
            done = decode_payload(lane, &window, at, index,
                                  ilkn_min(payload, words - i));
        }
        if (!done) {
            lane->kind[index] = decode_word(lane, ilkn_window_word(&window, at),
                                            &lane->word[index], metaframe);
            done = 1;
        }
    }
}

void ilkn_rx_lane_pass_payload(IlknRxLane *lane, const uint64_t *bits,
                               unsigned first, unsigned words, bool invert)
{
    unsigned at = (first + words) * ILKN_WORD_BITS - ILKN_WINDOW_HISTORY_BITS;

    lane->history[0] = ilkn_bits_get(bits, at) ^ -(uint64_t)invert;
    lane->history[1] = ilkn_bits_get(bits, at + 64) ^ -(uint64_t)invert;
    lane->block_words = 0;
    lane->position += words;
    lane->time += words;
}
