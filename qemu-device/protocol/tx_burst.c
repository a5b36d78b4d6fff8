/* SPDX-License-Identifier: GPL-2.0-only */
/* The transmitter's burst layer: data, Burst and Idle words with CRC24. */
#include <assert.h>
#include <string.h>

#include "tx.h"

static bool rate_is_limited(const IlknTx *tx)
{
    return tx->settings.rate % ILKN_FULL_RATE;
}

static unsigned burst_words(const IlknBurst *burst)
{
    return (burst->length + 7) / 8;
}

void ilkn_tx_add_tokens(IlknTx *tx, unsigned slots)
{
    uint64_t depth = (uint64_t)tx->settings.rate_depth * ILKN_FULL_RATE;

    tx->tokens += (uint64_t)slots * 8 * tx->settings.rate;
    if (tx->tokens > depth) {
        tx->tokens = depth;
    }
}

static void spend_slots(IlknTx *tx, unsigned slots)
{
    tx->padding -= ilkn_min(tx->padding, slots);
    if (rate_is_limited(tx)) {
        ilkn_tx_add_tokens(tx, slots);
    }
}

static bool may_start_burst(const IlknTx *tx)
{
    /* The size is known only once the burst is pulled: assume the largest. */
    uint64_t needed = (uint64_t)tx->settings.burst_max * ILKN_FULL_RATE;

    return !tx->padding && !tx->source_empty &&
           (!rate_is_limited(tx) || tx->tokens >= needed);
}

static bool pull_burst(IlknTx *tx)
{
    IlknBurst *burst = &tx->burst;

    *burst = (IlknBurst) { .user_byte = tx->user_byte };
    if (!tx->ops->next_burst(tx->opaque, burst, tx->data)) {
        tx->source_empty = true;
        return false;
    }
    assert(burst->length && burst->length <= tx->settings.burst_max);
    assert(burst->eop || burst->length % 8 == 0);

    /* Bytes past EOP go on the wire: never leak an earlier burst there. */
    memset(tx->data + burst->length, 0, 8);
    if (rate_is_limited(tx)) {
        tx->tokens -= (uint64_t)burst_words(burst) * 8 * ILKN_FULL_RATE;
    }
    tx->words_sent = 0;
    tx->counters.bursts++;
    return true;
}

static uint64_t close_burst(IlknTx *tx)
{
    const IlknBurst *burst = &tx->burst;
    uint64_t eop;

    if (!tx->in_burst || !burst->eop) {
        return 0;
    }
    eop = burst->error ? ILKN_EOP_ERROR : ILKN_EOP_END | burst->length % 8;
    if (tx->ops->packet_sent) {
        tx->ops->packet_sent(tx->opaque, burst->channel, burst->tag);
    }
    return eop << ILKN_CW_EOP_SHIFT;
}

static uint64_t burst_fields(const IlknTx *tx)
{
    const IlknBurst *burst = &tx->burst;
    uint64_t word = ILKN_CW_BURST | (burst->sop ? ILKN_CW_SOP : 0);

    if (tx->settings.multi_use == ILKN_MULTI_USE_CHANNEL) {
        return word | (uint64_t)burst->channel << ILKN_CW_MULTI_USE_SHIFT;
    }
    if (tx->settings.multi_use == ILKN_MULTI_USE_USER_BYTE) {
        word |= (uint64_t)burst->user_byte << ILKN_CW_MULTI_USE_SHIFT;
    }
    return word | (uint64_t)(burst->channel & 0xff) << ILKN_CW_CHANNEL_SHIFT;
}

static inline uint64_t pull_calendar(IlknTx *tx, unsigned first, unsigned count)
{
    uint32_t bits = tx->ops->calendar(tx->opaque, first, count) &
                    ilkn_low_bits(count);

    return (first ? 0 : ILKN_CW_RESET_CALENDAR) |
           (uint64_t)ilkn_reverse8(bits) << (ILKN_CW_CALENDAR_SHIFT + 8) |
           (uint64_t)ilkn_reverse8(bits >> 8) << ILKN_CW_CALENDAR_SHIFT |
           (uint64_t)ilkn_reverse8(bits >> 16) << ILKN_CW_MULTI_USE_SHIFT;
}

static inline uint64_t calendar_fields(IlknTx *tx)
{
    unsigned length = tx->settings.calendar_length;
    unsigned first = tx->calendar_entry;
    unsigned count;

    if (!length) {
        return 0;
    }
    count = ilkn_min(ilkn_entries_per_word(&tx->settings), length - first);
    tx->calendar_entry = first + count < length ? first + count : 0;
    if (!tx->calendar_is_steady) {
        return pull_calendar(tx, first, count);
    }
    if (tx->entries_pulled < length) {
        tx->entries_pulled += count;
        tx->pulled[first / 16] = pull_calendar(tx, first, count);
    }
    return tx->pulled[first / 16];
}

static uint64_t idle_fields(const IlknTx *tx)
{
    return tx->settings.multi_use == ILKN_MULTI_USE_USER_BYTE ?
           (uint64_t)tx->user_byte << ILKN_CW_MULTI_USE_SHIFT : 0;
}

/* @crc24 covers the data words since the last control word. */
static uint64_t control_word(IlknTx *tx, IlknCrc24Sum crc24)
{
    uint64_t word = ILKN_CW_BURST_OR_IDLE | close_burst(tx);

    tx->in_burst = may_start_burst(tx) && pull_burst(tx);
    spend_slots(tx, 1);
    if (tx->in_burst) {
        word |= burst_fields(tx);
        tx->padding = tx->settings.burst_short / 8;
    } else {
        word |= idle_fields(tx);
    }
    word |= calendar_fields(tx);
    tx->crc24 = ILKN_CRC24_START;
    return word | ilkn_crc24_field(ilkn_crc24_reduce(crc24, word));
}

/* Takes the burst's next @count words, and returns where their bytes are. */
static const uint8_t *take_data(IlknTx *tx, unsigned count)
{
    const uint8_t *data = tx->data + 8 * tx->words_sent;

    tx->words_sent += count;
    tx->counters.data_words += count;
    spend_slots(tx, count);
    return data;
}

static inline IlknCrc24Sum data_words(IlknTx *tx, uint64_t *word,
                                      unsigned count)
{
    const uint8_t *data = take_data(tx, count);
    uint32_t crc = tx->crc24;

    if (ilkn_simd_on && count) {
        return ilkn_simd_load_data(crc, word, data, count);
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t value = ilkn_load_be64(data + 8 * i);

        word[i] = value;
        crc = ilkn_crc24_word(crc, value);
    }
    return ilkn_crc24_sum(crc);
}

/* No control word follows in this strip, so the last data word reduces. */
static void fill_with_data(IlknTx *tx, uint64_t *word, unsigned count)
{
    IlknCrc24Sum crc24 = data_words(tx, word, count - 1);

    word[count - 1] = ilkn_load_be64(take_data(tx, 1));
    tx->crc24 = ilkn_crc24_reduce(crc24, word[count - 1]);
}

/* With nothing more to send, the words repeat with the calendar. */
static void fill_with_idles(IlknTx *tx, uint64_t *word, unsigned count)
{
    unsigned period = ilkn_idle_period(&tx->settings);
    unsigned per_word = ilkn_entries_per_word(&tx->settings);
    unsigned made = ilkn_min(period, count);
    uint64_t fields = ILKN_CW_BURST_OR_IDLE | idle_fields(tx);

    for (unsigned i = 0; i < made; i++) {
        uint64_t idle = fields | calendar_fields(tx);

        word[i] = idle |
                  ilkn_crc24_field(ilkn_crc24_word(ILKN_CRC24_START, idle));
    }
    spend_slots(tx, count);
    tx->calendar_entry = (tx->calendar_entry / per_word + count - made) %
                         period * per_word;
    for (; made < count; made *= 2) {
        memcpy(word + made, word, 8 * ilkn_min(made, count - made));
    }
}

void ilkn_tx_make_words(IlknTx *tx, IlknStrip *strip, unsigned count)
{
    memset(strip->kind, ILKN_HEADER_DATA, count);
    strip->repeats = count;
    for (unsigned at = 0; at < count;) {
        IlknCrc24Sum crc24 = ilkn_crc24_sum(ILKN_CRC24_START);

        if (tx->in_burst) {
            unsigned left = burst_words(&tx->burst) - tx->words_sent;

            if (left >= count - at) {
                fill_with_data(tx, strip->word + at, count - at);
                break;
            }
            crc24 = data_words(tx, strip->word + at, left);
            at += left;
        } else if (tx->source_empty && tx->calendar_is_steady) {
            fill_with_idles(tx, strip->word + at, count - at);
            memset(strip->kind + at, ILKN_HEADER_CONTROL, count - at);
            strip->repeats = at;
            break;
        }
        strip->word[at] = control_word(tx, crc24);
        strip->kind[at++] = ILKN_HEADER_CONTROL;
    }
    tx->counters.words += count;
}
