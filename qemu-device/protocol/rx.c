/* SPDX-License-Identifier: GPL-2.0-only */
/* The receiver's lanes as a group: alignment, deskew and destriping. */
#include <string.h>

#include "crc.h"
#include "rx.h"

#define NO_RECENT_SYNC (ILKN_DESKEW_WORDS + 1)
/* The diagnostic, sync and scrambler-state words. */
#define WORDS_BETWEEN_PAYLOADS 3
/* Fewer rows or lanes are quicker a lane at a time. */
#define FEWEST_SIMD_ROWS ILKN_DESKEW_WORDS
#define FEWEST_SIMD_LANES 3

static IlknRxLane *logical_lane(IlknRx *rx, unsigned logical)
{
    return &rx->lane[rx->settings.lane_map[logical]];
}

static void start_aligning(IlknRx *rx)
{
    for (unsigned logical = 0; logical < ILKN_MAX_LANES; logical++) {
        rx->sync_age[logical] = NO_RECENT_SYNC;
    }
    if (rx->status.aligned) {
        rx->status.aligned = false;
        rx->counters.alignment_lost++;
        ilkn_rx_lose(rx, ILKN_LOSS_ALIGNMENT);
    }
}

void ilkn_rx_init(IlknRx *rx, unsigned physical_lanes,
                  const IlknSettings *settings, const IlknRxOps *ops,
                  void *opaque)
{
    memset(rx, 0, sizeof(*rx));
    rx->physical_lanes = physical_lanes;
    rx->settings = *settings;
    rx->ops = ops;
    rx->opaque = opaque;
    start_aligning(rx);
}

void ilkn_rx_restart(IlknRx *rx)
{
    for (unsigned lane = 0; lane < rx->physical_lanes; lane++) {
        ilkn_rx_lane_restart(&rx->lane[lane]);
    }
    start_aligning(rx);
}

void ilkn_rx_configure(IlknRx *rx, const IlknSettings *settings)
{
    IlknSettings old = rx->settings;

    rx->settings = *settings;
    rx->idles_until = 0;
    if (old.calendar_length != settings->calendar_length ||
        old.multi_use != settings->multi_use) {
        rx->calendar_started = false;
    }
    if (old.lanes != settings->lanes || old.invert != settings->invert ||
        old.metaframe != settings->metaframe ||
        memcmp(old.lane_map, settings->lane_map, old.lanes)) {
        ilkn_rx_restart(rx);
    }
}

uint32_t ilkn_rx_locked_lanes(const IlknRx *rx)
{
    uint32_t mask = 0;

    for (unsigned lane = 0; lane < rx->physical_lanes; lane++) {
        mask |= (uint32_t)rx->lane[lane].status.scrambler_lock << lane;
    }
    return mask;
}

/* Sync words repeat, so skew shows only modulo a metaframe: take the least. */
static void measure_skew(IlknRx *rx)
{
    uint32_t locked = ilkn_rx_locked_lanes(rx);
    unsigned period, earliest, reference;
    const IlknRxLane *first;

    if (!locked) {
        return;
    }
    first = &rx->lane[__builtin_ctz(locked)];
    period = first->metaframe * ILKN_WORD_BITS;
    reference = ilkn_rx_lane_sync_bit(first) % period;
    earliest = period;
    for (uint32_t left = locked; left; left &= left - 1) {
        IlknRxLane *lane = &rx->lane[__builtin_ctz(left)];

        lane->status.skew = (ilkn_rx_lane_sync_bit(lane) + period + period / 2 -
                             reference) % period;
        earliest = ilkn_min(earliest, lane->status.skew);
    }
    for (uint32_t left = locked; left; left &= left - 1) {
        rx->lane[__builtin_ctz(left)].status.skew -= earliest;
    }
}

/* True once every lane's sync word is within reach of word time @time. */
static bool sync_words_meet(IlknRx *rx, unsigned time)
{
    bool met = true;

    for (unsigned logical = 0; logical < rx->settings.lanes; logical++) {
        const IlknRxLane *lane = logical_lane(rx, logical);
        uint8_t kind = lane->kind[ILKN_DESKEW_WORDS + time];
        unsigned *age = &rx->sync_age[logical];

        if (kind == ILKN_KIND_SYNC) {
            *age = 0;
        } else if (kind == ILKN_KIND_UNLOCKED) {
            *age = NO_RECENT_SYNC;
        } else {
            *age = ilkn_min(*age + 1, NO_RECENT_SYNC);
        }
        /* Half a metaframe could pair a sync word with the wrong one. */
        met &= *age <= ILKN_DESKEW_WORDS && 2 * *age < lane->metaframe;
    }
    return met;
}

static void become_aligned(IlknRx *rx)
{
    rx->status = (IlknRxStatus) { .aligned = true };
    memcpy(rx->delay, rx->sync_age, sizeof(rx->delay));
    rx->phase = ILKN_RX_JOINING;
    rx->crc24 = ILKN_CRC24_START;
    rx->burst_words = 0;
}

/* Fills @strip with up to @rows word times; returns how many. */
static unsigned gather_rows(IlknRx *rx, IlknStrip *strip, unsigned time,
                            unsigned rows)
{
    unsigned lanes = rx->settings.lanes;

    for (unsigned logical = 0; logical < lanes; logical++) {
        const IlknRxLane *lane = logical_lane(rx, logical);
        unsigned first = ILKN_DESKEW_WORDS + time - rx->delay[logical];

        for (unsigned row = 0; row < rows; row++) {
            uint8_t kind = lane->kind[first + row];

            if (kind == ILKN_KIND_UNLOCKED) {
                rows = row;
                break;
            }
            strip->word[row * lanes + logical] = lane->word[first + row];
            strip->kind[row * lanes + logical] = kind;
        }
    }
    return rows;
}

/* Passes on up to @rows word times; fewer if a lane loses its lock. */
static unsigned destripe(IlknRx *rx, IlknStrip *strip, unsigned time,
                         unsigned rows)
{
    unsigned most = ilkn_strip_rows(rx->settings.lanes), done = 0, got;

    do {
        unsigned wanted = ilkn_min(most, rows - done);

        got = ilkn_simd_on ?
              ilkn_simd_gather_rows(rx, strip, time + done, wanted) :
              gather_rows(rx, strip, time + done, wanted);
        strip->repeats = got * rx->settings.lanes;
        ilkn_rx_take_words(rx, strip, got * rx->settings.lanes);
        done += got;
    } while (got == most && done < rows);
    return done;
}

/*
 * Receives any @words of @block from @first on, a lane at a time. Returns true
 * if the link was training during some of them.
 */
static bool run_lanes(IlknRx *rx, IlknStrip *strip, const IlknBlock *block,
                      unsigned first, unsigned words)
{
    const IlknSettings *settings = &rx->settings;
    unsigned metaframe = rx->any_metaframe ? 0 : settings->metaframe;
    bool training = false;

    for (unsigned logical = 0; logical < settings->lanes; logical++) {
        unsigned lane = settings->lane_map[logical];

        ilkn_rx_lane_run(&rx->lane[lane],
                         lane < block->lanes ? block->lane[lane] : NULL, first,
                         words, settings->invert & 1U << lane, metaframe);
    }
    for (unsigned time = 0; time < words; time++) {
        if (!rx->status.aligned) {
            training = true;
            if (!sync_words_meet(rx, time)) {
                continue;
            }
            become_aligned(rx);
        }
        time += destripe(rx, strip, time, words - time);
        if (time < words) {
            start_aligning(rx);
        }
    }
    return training;
}

/* Whether @block is as a transmitter made it: in rows, with no skew. */
static bool lies_in_rows(IlknRx *rx, const IlknBlock *block)
{
    for (unsigned logical = 0; logical < rx->settings.lanes; logical++) {
        if (rx->settings.lane_map[logical] >= block->lanes ||
            rx->delay[logical] || logical_lane(rx, logical)->lead) {
            return false;
        }
    }
    return rx->status.aligned && block->lane_words <= ILKN_BLOCK_MAX_WORD_TIMES;
}

/* Of the next @rows, those that hold only payload and fit in a strip. */
static unsigned payload_rows(IlknRx *rx, unsigned rows)
{
    for (unsigned logical = 0; logical < rx->settings.lanes; logical++) {
        rows = ilkn_min(rows,
                        ilkn_rx_lane_payload_left(logical_lane(rx, logical)));
    }
    return ilkn_min(rows, ilkn_strip_rows(rx->settings.lanes));
}

void ilkn_rx_run(IlknRx *rx, const IlknBlock *block)
{
    IlknStrip strip ILKN_UNINITIALIZED;
    unsigned lanes = rx->settings.lanes;
    bool training = false;

    rx->loss_reported = false;
    for (unsigned time = 0, rows; time < block->lane_words; time += rows) {
        unsigned left = block->lane_words - time;

        rows = left;
        if (ilkn_simd_on && left >= FEWEST_SIMD_ROWS &&
            lanes >= FEWEST_SIMD_LANES && lies_in_rows(rx, block)) {
            rows = payload_rows(rx, left);
            if (rows >= FEWEST_SIMD_ROWS &&
                ilkn_simd_decode_rows(rx, &strip, block, time, rows)) {
                ilkn_rx_take_words(rx, &strip, rows * lanes);
                continue;
            }
            rows = ilkn_min(rows + WORDS_BETWEEN_PAYLOADS, left);
        }
        training |= run_lanes(rx, &strip, block, time, rows);
    }
    if (training) {
        measure_skew(rx);
    }
}
