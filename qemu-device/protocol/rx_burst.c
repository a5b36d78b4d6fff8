/* SPDX-License-Identifier: GPL-2.0-only */
/* The receiver's burst layer: CRC24, control words and the error rules. */
#include <string.h>

#include "crc.h"
#include "rx.h"

/* Where counts of words stop, so that no stream can make them wrap. */
#define COUNT_LIMIT (1U << 24)
#define MAX_BURST_WORDS (ILKN_MAX_BURST / 8)

const char *ilkn_loss_name(IlknLoss cause)
{
    static const char *const names[] = {
        [ILKN_LOSS_CRC24] = "CRC24 error",
        [ILKN_LOSS_FRAMING] = "illegal framing",
        [ILKN_LOSS_UNKNOWN_CONTROL] = "unknown control word",
        [ILKN_LOSS_STRAY_DATA] = "data or EOP outside a burst",
        [ILKN_LOSS_ALIGNMENT] = "alignment lost",
    };

    return names[cause];
}

void ilkn_rx_lose(IlknRx *rx, IlknLoss cause)
{
    rx->phase = ILKN_RX_DISCARDING;
    rx->distance_known = false;
    rx->calendar_started = false;
    rx->knows_calendar = false;
    if (!rx->loss_reported || cause == ILKN_LOSS_ALIGNMENT) {
        rx->loss_reported = true;
        rx->ops->lost(rx->opaque, cause);
    }
}

static void end_burst(IlknRx *rx, unsigned words, unsigned eop)
{
    IlknBurst *burst = &rx->burst;

    burst->length = 8 * words;
    if (burst->length > rx->status.longest_burst) {
        rx->status.longest_burst = burst->length;
    }
    burst->eop = eop != ILKN_EOP_NONE;
    if (!burst->eop && burst->length > rx->status.longest_cut) {
        rx->status.longest_cut = burst->length;
    }
    if (words && (!rx->status.shortest_burst ||
                  burst->length < rx->status.shortest_burst)) {
        rx->status.shortest_burst = burst->length;
    }
    /* An EOP with no last word for it to measure cannot be good. */
    burst->error = eop == ILKN_EOP_ERROR || (burst->eop && !words);
    burst->oversize = burst->length > rx->settings.burst_max;
    if (burst->oversize) {
        rx->counters.burst_max_errors++;
        burst->length = 0;
    } else if (burst->eop && !burst->error) {
        burst->length -= -eop % 8;
    }
    rx->counters.bursts++;
    rx->ops->burst(rx->opaque, burst, rx->data);
}

static void check_distance(IlknRx *rx)
{
    unsigned bytes = 8 * rx->distance;
    unsigned shown = bytes ? bytes : 1;

    if (bytes < rx->settings.burst_short) {
        rx->counters.burst_short_errors++;
    }
    if (!rx->status.shortest_distance || shown < rx->status.shortest_distance) {
        rx->status.shortest_distance = shown;
    }
}

static void start_burst(IlknRx *rx, uint64_t word)
{
    IlknBurst *burst = &rx->burst;
    uint16_t channel_and_byte = word >> ILKN_CW_MULTI_USE_SHIFT;

    if (rx->distance_known) {
        check_distance(rx);
    }
    rx->distance_known = true;
    rx->distance = 0;
    rx->status.multi_use_bits |= (uint8_t)channel_and_byte;

    *burst = (IlknBurst) {
        .sop = word & ILKN_CW_SOP,
        .channel = channel_and_byte >> 8,
        .tag = rx->tag,
    };
    if (rx->settings.multi_use == ILKN_MULTI_USE_CHANNEL) {
        burst->channel = channel_and_byte;
    } else if (rx->settings.multi_use == ILKN_MULTI_USE_USER_BYTE) {
        burst->user_byte = channel_and_byte;
    }
    rx->phase = ILKN_RX_IN_BURST;
}

uint32_t ilkn_rx_calendar_bits(uint64_t word)
{
    return ilkn_reverse8(word >> (ILKN_CW_CALENDAR_SHIFT + 8)) |
           ilkn_reverse8(word >> ILKN_CW_CALENDAR_SHIFT) << 8 |
           ilkn_reverse8(word >> ILKN_CW_MULTI_USE_SHIFT) << 16;
}

/* Whether two control words have the same entries. @earlier may be 0. */
static bool same_entries(const IlknRx *rx, uint64_t earlier, uint64_t word)
{
    uint64_t entries = 0xffffULL << ILKN_CW_CALENDAR_SHIFT;

    if (rx->settings.multi_use == ILKN_MULTI_USE_CALENDAR) {
        entries |= 0xffULL << ILKN_CW_MULTI_USE_SHIFT;
    }
    return !((earlier ^ word) & (ILKN_CW_BURST_OR_IDLE | entries));
}

static void take_calendar(IlknRx *rx, uint64_t word)
{
    unsigned length = rx->settings.calendar_length;
    unsigned per_word = ilkn_entries_per_word(&rx->settings);
    unsigned first = rx->calendar_word * per_word;
    bool known = false;

    if (word & ILKN_CW_RESET_CALENDAR) {
        if (rx->calendar_started) {
            rx->status.calendar_spacing = rx->calendar_word;
            rx->counters.flow_control_errors += first < length;
        }
        rx->calendar_started = true;
        rx->calendar_word = 0;
        first = 0;
    } else if (!rx->calendar_started) {
        return;
    }
    if (rx->calendar_word < ILKN_MAX_CALENDAR / 16) {
        uint64_t *latest = &rx->status.calendar[rx->calendar_word];

        known = rx->knows_calendar && same_entries(rx, *latest, word);
        *latest = word;
    }
    rx->calendar_word += rx->calendar_word < COUNT_LIMIT;

    if (first >= length) {
        /* Count an overdue Reset Calendar once, whether or not it comes. */
        rx->counters.flow_control_errors += length && first < length + per_word;
    } else if (!known && rx->ops->calendar) {
        unsigned count = ilkn_min(per_word, length - first);
        uint32_t bits = ilkn_rx_calendar_bits(word);

        rx->ops->calendar(rx->opaque, first, bits & ilkn_low_bits(count),
                          count);
    }
}

static void unknown_control_word(IlknRx *rx)
{
    rx->counters.unknown_control_words++;
    ilkn_rx_lose(rx, ILKN_LOSS_UNKNOWN_CONTROL);
}

/* @word follows @words data words. */
static bool breaks_strict_rules(IlknRx *rx, uint64_t word, unsigned words)
{
    if (word & ILKN_CW_BURST && rx->distance_known &&
        8 * (rx->distance + words) < rx->settings.burst_short) {
        rx->counters.burst_short_errors++;
        return true;
    }
    return rx->phase == ILKN_RX_IN_BURST &&
           ilkn_cw_eop(word) == ILKN_EOP_NONE && (words < 8 || words % 2);
}

/* ilkn_simd_decode_rows() leaves skip words to be found here. */
static void take_metaframe_word(IlknRx *rx, uint64_t word, unsigned at)
{
    unsigned lane = rx->settings.lane_map[at % rx->settings.lanes];

    if (ilkn_word_is_skip(ILKN_HEADER_CONTROL, word)) {
        rx->lane[lane].counters.skip_words++;
    } else {
        rx->counters.words++;
        unknown_control_word(rx);
    }
}

/* @crc24 covers the data words since the last such word. */
static void take_burst_or_idle(IlknRx *rx, uint64_t word, IlknCrc24Sum crc24)
{
    uint32_t crc = ilkn_crc24_reduce(crc24, word & ~ILKN_CW_CRC24);
    unsigned words = rx->burst_words;
    unsigned eop = ilkn_cw_eop(word);

    rx->counters.words++;
    rx->crc24 = ILKN_CRC24_START;
    rx->burst_words = 0;
    if (ilkn_crc24_field(crc) != (word & ILKN_CW_CRC24) ||
        (rx->strict_bursts && breaks_strict_rules(rx, word, words))) {
        if (rx->phase == ILKN_RX_JOINING) {
            rx->phase = ILKN_RX_DISCARDING;
        } else {
            rx->counters.crc24_errors++;
            ilkn_rx_lose(rx, ILKN_LOSS_CRC24);
        }
        return;
    }
    if (eop > ILKN_EOP_ERROR && eop < ILKN_EOP_END) {
        unknown_control_word(rx);
        return;
    }

    if (rx->phase == ILKN_RX_IN_BURST) {
        end_burst(rx, words, eop);
    } else if (rx->phase == ILKN_RX_IDLE && (words || eop)) {
        /* A Burst word went missing, and with it the channel. */
        rx->counters.stray_data_errors++;
        ilkn_rx_lose(rx, ILKN_LOSS_STRAY_DATA);
    }
    rx->loss_reported = false;
    rx->status.user_byte = word >> ILKN_CW_MULTI_USE_SHIFT;
    take_calendar(rx, word);

    rx->distance = ilkn_min(rx->distance + words, COUNT_LIMIT);
    if (word & ILKN_CW_BURST) {
        start_burst(rx, word);
    } else {
        rx->phase = ILKN_RX_IDLE;
        rx->distance++;
    }
}

static inline void take_control_words(IlknRx *rx, const IlknStrip *strip,
                                      unsigned at, unsigned count)
{
    for (unsigned end = at + count; at < end; at++) {
        if (strip->word[at] & ILKN_CW_BURST_OR_IDLE) {
            take_burst_or_idle(rx, strip->word[at], ilkn_crc24_sum(rx->crc24));
        } else {
            take_metaframe_word(rx, strip->word[at], at);
        }
    }
}

static void count_data_words(IlknRx *rx, unsigned words)
{
    rx->counters.words += words;
    rx->counters.data_words += words;
    rx->burst_words = ilkn_min(rx->burst_words + words, COUNT_LIMIT);
}

/* Takes the data words from @at on, and returns the index past them. */
static unsigned take_data_words(IlknRx *rx, const IlknStrip *strip, unsigned at,
                                unsigned count)
{
    unsigned words = rx->burst_words;
    uint32_t crc = rx->crc24;

    for (; at < count && strip->kind[at] == ILKN_KIND_DATA; at++, words++) {
        uint64_t word = strip->word[at];

        crc = ilkn_crc24_word(crc, word);
        if (words < MAX_BURST_WORDS) {
            ilkn_store_be64(rx->data + 8 * words, word);
        }
    }
    rx->crc24 = crc;
    count_data_words(rx, words - rx->burst_words);
    return at;
}

/* The same on the SIMD path, which also takes a Burst or Idle word after. */
static unsigned take_data_words_simd(IlknRx *rx, const IlknStrip *strip,
                                     unsigned at, unsigned count)
{
    unsigned words = ilkn_simd_count_data_words(strip->kind + at, count - at);
    unsigned end = at + words;
    bool closed = end < count && strip->kind[end] == ILKN_KIND_CONTROL &&
                  strip->word[end] & ILKN_CW_BURST_OR_IDLE;
    unsigned summed = closed ? words : words - 1;
    IlknCrc24Sum crc24;

    if (!summed || rx->burst_words + words > MAX_BURST_WORDS) {
        return take_data_words(rx, strip, at, count);
    }
    crc24 = ilkn_simd_store_data(rx->crc24, rx->data + 8 * rx->burst_words,
                                 strip->word + at, summed);
    count_data_words(rx, words);
    if (closed) {
        take_burst_or_idle(rx, strip->word[end], crc24);
        return end + 1;
    }
    ilkn_store_be64(rx->data + 8 * (rx->burst_words - 1), strip->word[end - 1]);
    rx->crc24 = ilkn_crc24_reduce(crc24, strip->word[end - 1]);
    return end;
}

/* How many control words from @at on repeat with @period. */
static unsigned count_repeating(const IlknStrip *strip, unsigned at,
                                unsigned count, unsigned period)
{
    unsigned end = at;

    while (end < count && end < at + period &&
           strip->kind[end] == ILKN_KIND_CONTROL) {
        end++;
    }
    if (end < at + period) {
        return end - at;
    }
    /* Usually all the rest do, which memcmp() finds out fastest. */
    if (!memcmp(strip->kind + at, strip->kind + end, count - end) &&
        (at >= strip->repeats ||
         !memcmp(strip->word + at, strip->word + end, 8 * (count - end)))) {
        return count - at;
    }
    while (strip->kind[end] == ILKN_KIND_CONTROL &&
           strip->word[end] == strip->word[end - period]) {
        end++;
    }
    return end - at;
}

/* Takes two periods, and says whether the second changed nothing. */
static bool idles_are_steady(IlknRx *rx, const IlknStrip *strip, unsigned at,
                             unsigned period)
{
    IlknRxCounters expected;
    unsigned calendar_word;
    bool was_idle;

    take_control_words(rx, strip, at, period);
    expected = rx->counters;
    expected.words += period;
    calendar_word = rx->calendar_word;
    was_idle = rx->phase == ILKN_RX_IDLE;
    take_control_words(rx, strip, at + period, period);
    return was_idle && rx->calendar_word == calendar_word &&
           !memcmp(&expected, &rx->counters, sizeof(expected));
}

/*
 * Once a period of Idles has changed nothing, the same words again would change
 * nothing either. Returns the index past the words that it took.
 */
static unsigned take_idles(IlknRx *rx, const IlknStrip *strip, unsigned at,
                           unsigned count)
{
    unsigned period = ilkn_idle_period(&rx->settings);
    unsigned left = count_repeating(strip, at, count, period);
    unsigned end = at + left;
    bool steady = rx->knows_calendar && left >= period &&
                  ilkn_rx_had_steady_idles(rx) &&
                  !memcmp(rx->idles, strip->word + at, 8 * period);

    if (!steady && left >= 3 * period) {
        steady = idles_are_steady(rx, strip, at, period);
        left -= 2 * period;
    }
    if (steady) {
        unsigned skipped = left - left % period;

        rx->counters.words += skipped;
        rx->distance = ilkn_min(rx->distance + skipped, COUNT_LIMIT + 1);
        left -= skipped;
        rx->idles_until = rx->counters.words + left;
        memcpy(rx->idles, strip->word + end - period, 8 * period);
    }
    take_control_words(rx, strip, end - left, left);
    return end;
}

void ilkn_rx_take_words(IlknRx *rx, const IlknStrip *strip, unsigned count)
{
    for (unsigned at = 0; at < count;) {
        IlknWordKind kind = strip->kind[at];

        if (kind == ILKN_KIND_DATA) {
            at = ilkn_simd_on ? take_data_words_simd(rx, strip, at, count) :
                                take_data_words(rx, strip, at, count);
        } else if (kind != ILKN_KIND_CONTROL) {
            if (kind == ILKN_KIND_ILLEGAL) {
                ilkn_rx_lose(rx, ILKN_LOSS_FRAMING);
            }
            at++;
        } else if (rx->skips_repeats && rx->phase == ILKN_RX_IDLE &&
                   strip->word[at] & ILKN_CW_BURST_OR_IDLE) {
            at = take_idles(rx, strip, at, count);
        } else {
            take_control_words(rx, strip, at++, 1);
        }
    }
}
