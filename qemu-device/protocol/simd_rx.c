/* SPDX-License-Identifier: GPL-2.0-only */
/* The receiver's destriping in AVX2. */
#include <string.h>

#include "rx.h"

#ifdef ILKN_SIMD_BUILT
#include "simd_group.h"

static ILKN_SIMD_INLINE void stripe_words(uint64_t *to, size_t stride,
                                          const uint64_t *from[ILKN_GROUP],
                                          size_t rows)
{
#pragma GCC unroll 2
    for (size_t row = 0; row < rows; row += 2, to += 2 * stride) {
        __m256i even = ilkn_load_halves(from[0] + row, from[2] + row);
        __m256i odd = ilkn_load_halves(from[1] + row, from[3] + row);

        ilkn_store256(to, _mm256_unpacklo_epi64(even, odd));
        ilkn_store256(to + stride, _mm256_unpackhi_epi64(even, odd));
    }
}

static ILKN_SIMD_INLINE void stripe_kinds(uint8_t *to, size_t stride,
                                          const uint8_t *from[ILKN_GROUP],
                                          size_t rows)
{
    for (size_t row = 0; row < rows; row += 8, to += 8 * stride) {
        __m128i low = _mm_unpacklo_epi8(ilkn_load64(from[0] + row),
                                        ilkn_load64(from[1] + row));
        __m128i high = _mm_unpacklo_epi8(ilkn_load64(from[2] + row),
                                         ilkn_load64(from[3] + row));

        ilkn_store_kinds(to, stride, low, high);
    }
}

ILKN_SIMD unsigned ilkn_simd_gather_rows(IlknRx *rx, IlknStrip *strip,
                                         unsigned time, unsigned rows)
{
    unsigned lanes = rx->settings.lanes;

    /* A short last group spills into the next row, so it has to go first. */
    for (int first = ilkn_last_group(lanes); first >= 0; first -= ILKN_GROUP) {
        const uint64_t *word[ILKN_GROUP];
        const uint8_t *kind[ILKN_GROUP];

        for (unsigned i = 0; i < ILKN_GROUP; i++) {
            unsigned logical = ilkn_min(first + i, lanes - 1);
            const IlknRxLane *lane = &rx->lane[rx->settings.lane_map[logical]];
            unsigned index = ILKN_DESKEW_WORDS + time - rx->delay[logical];
            const uint8_t *unlocked;

            word[i] = lane->word + index;
            kind[i] = lane->kind + index;
            unlocked = memchr(kind[i], ILKN_KIND_UNLOCKED, rows);
            rows = unlocked ? unlocked - kind[i] : rows;
        }
        stripe_words(strip->word + first, lanes, word, rows);
        stripe_kinds(strip->kind + first, lanes, kind, rows);
    }
    return rows;
}

ILKN_SIMD unsigned ilkn_simd_count_data_words(const uint8_t *kind,
                                              unsigned most)
{
    const __m256i data = _mm256_set1_epi8(ILKN_KIND_DATA);
    size_t count = 0;

    /* Where a full burst ends with a vector, its length is known at once. */
    do {
        uint32_t others = ~_mm256_movemask_epi8(
            _mm256_cmpeq_epi8(ilkn_load256(kind + count), data));

        if (others) {
            count += __builtin_ctz(others);
            break;
        }
        count += sizeof(data);
    } while (count < most && kind[count] == ILKN_KIND_DATA);
    return ilkn_min(count, most);
}
#endif
