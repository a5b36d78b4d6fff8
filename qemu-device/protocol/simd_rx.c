/* SPDX-License-Identifier: GPL-2.0-only */
/* The receiver's destriping and data words in AVX2. */
#include <string.h>

#include "rx.h"
#include "simd.h"

#ifdef ILKN_SIMD_BUILT
#include "simd_crc.h"

#define GROUP 4

static ILKN_SIMD_INLINE __m256i load_halves(const uint64_t *low,
                                            const uint64_t *high)
{
    return _mm256_set_m128i(ilkn_load128(high), ilkn_load128(low));
}

static ILKN_SIMD_INLINE void stripe_words(uint64_t *to, size_t stride,
                                          const uint64_t *from[GROUP],
                                          size_t rows)
{
#pragma GCC unroll 2
    for (size_t row = 0; row < rows; row += 2, to += 2 * stride) {
        __m256i even = load_halves(from[0] + row, from[2] + row);
        __m256i odd = load_halves(from[1] + row, from[3] + row);

        ilkn_store256(to, _mm256_unpacklo_epi64(even, odd));
        ilkn_store256(to + stride, _mm256_unpackhi_epi64(even, odd));
    }
}

static ILKN_SIMD_INLINE void store_kinds(uint8_t *to, size_t stride,
                                         __m128i rows)
{
    uint32_t row[] = {
        _mm_extract_epi32(rows, 0), _mm_extract_epi32(rows, 1),
        _mm_extract_epi32(rows, 2), _mm_extract_epi32(rows, 3),
    };

#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        memcpy(to + i * stride, &row[i], GROUP);
    }
}

static ILKN_SIMD_INLINE void stripe_kinds(uint8_t *to, size_t stride,
                                          const uint8_t *from[GROUP],
                                          size_t rows)
{
    for (size_t row = 0; row < rows; row += 8, to += 8 * stride) {
        __m128i low = _mm_unpacklo_epi8(ilkn_load64(from[0] + row),
                                        ilkn_load64(from[1] + row));
        __m128i high = _mm_unpacklo_epi8(ilkn_load64(from[2] + row),
                                         ilkn_load64(from[3] + row));

        store_kinds(to, stride, _mm_unpacklo_epi16(low, high));
        store_kinds(to + 4 * stride, stride, _mm_unpackhi_epi16(low, high));
    }
}

ILKN_SIMD unsigned ilkn_simd_gather_rows(IlknRx *rx, unsigned time,
                                         unsigned rows)
{
    unsigned lanes = rx->settings.lanes;

    /* A short last group spills into the next row, so it has to go first. */
    for (int first = (lanes - 1) / GROUP * GROUP; first >= 0; first -= GROUP) {
        const uint64_t *word[GROUP];
        const uint8_t *kind[GROUP];

        for (unsigned i = 0; i < GROUP; i++) {
            unsigned logical = ilkn_min(first + i, lanes - 1);
            const IlknRxLane *lane = &rx->lane[rx->settings.lane_map[logical]];
            unsigned index = ILKN_DESKEW_WORDS + time - rx->delay[logical];
            const uint8_t *unlocked;

            word[i] = lane->word + index;
            kind[i] = lane->kind + index;
            unlocked = memchr(kind[i], ILKN_KIND_UNLOCKED, rows);
            rows = unlocked ? unlocked - kind[i] : rows;
        }
        stripe_words(rx->word + first, lanes, word, rows);
        stripe_kinds(rx->kind + first, lanes, kind, rows);
    }
    return rows;
}

static ILKN_SIMD_INLINE size_t count_data_words(const uint8_t *kind,
                                                size_t most)
{
    const __m256i data = _mm256_set1_epi8(ILKN_KIND_DATA);

    for (size_t count = 0; count < most; count += 32) {
        uint32_t others = ~_mm256_movemask_epi8(
            _mm256_cmpeq_epi8(ilkn_load256(kind + count), data));

        if (others) {
            return ilkn_min(count + __builtin_ctz(others), most);
        }
    }
    return most;
}

static ILKN_SIMD_INLINE __m128i store_four(uint8_t *data, const uint64_t *word,
                                           const uint64_t *factor)
{
    __m256i words = ilkn_load256(word);

    ilkn_store256(data, ilkn_swap_bytes(words));
    return ilkn_clmul_four(words, word, factor);
}

static ILKN_SIMD_INLINE bool is_burst_or_idle(const IlknRx *rx, size_t at)
{
    return rx->kind[at] == ILKN_KIND_CONTROL &&
           rx->word[at] & ILKN_CW_BURST_OR_IDLE;
}

/* @count is a multiple of 8. */
static ILKN_SIMD_INLINE bool all_data(const uint8_t *kind, size_t count)
{
    const uint64_t data = 0x0101010101010101ULL * ILKN_KIND_DATA;
    uint64_t others = 0;

    for (size_t i = 0; i < count; i += 8) {
        others |= ilkn_load_be64(kind + i) ^ data;
    }
    return !others;
}

static ILKN_SIMD_INLINE void store_data(IlknRx *rx, size_t at, size_t count,
                                        bool closes)
{
    const uint64_t *word = rx->word + at, *end = word + (count & -8);
    const uint64_t *factor = ilkn_clmul_factors(&ilkn_clmul24_table,
                                                count + closes);
    uint8_t *data = rx->data + 8 * rx->burst_words;
    __m128i sum = ilkn_clmul_start(rx->crc24, factor);

    if (closes) {
        sum ^= ilkn_clmul_last(word[count] & ~ILKN_CW_CRC24);
    }
    for (; word < end; word += 8, data += 64, factor += 8) {
        sum ^= store_four(data, word, factor);
        sum ^= store_four(data + 32, word + 4, factor + 4);
    }
    if (count & 4) {
        sum ^= store_four(data, word, factor);
    }
    for (size_t i = count & 4; i < count % 8; i++) {
        sum ^= ilkn_clmul_one(word[i], factor + i);
        ilkn_store_be64(data + 8 * i, word[i]);
    }
    rx->crc24 = ilkn_clmul_finish(&ilkn_clmul24_table, sum);
}

static ILKN_SIMD __attribute__((noinline))
unsigned store_any(IlknRx *rx, unsigned at, unsigned most, bool *closed)
{
    size_t count = count_data_words(rx->kind + at, most);

    *closed = count < most && is_burst_or_idle(rx, at + count);
    store_data(rx, at, count, *closed);
    return count;
}

ILKN_SIMD unsigned ilkn_simd_store_data(IlknRx *rx, unsigned at, unsigned most,
                                        bool *closed)
{
    size_t full = rx->settings.burst_max / 8;

    /* With the length guessed, multiplying need not wait for counting. */
    if (full < most && is_burst_or_idle(rx, at + full) &&
        all_data(rx->kind + at, full)) {
        store_data(rx, at, full, true);
        *closed = true;
        return full;
    }
    return store_any(rx, at, most, closed);
}
#endif
