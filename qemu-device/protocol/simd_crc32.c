/* SPDX-License-Identifier: GPL-2.0-only */
/* CRC32 for rows of four lanes that are mostly Idles. */
#include "simd.h"

#ifdef ILKN_SIMD_BUILT
#include "simd_crc32.h"

static ILKN_SIMD_INLINE void add_row(__m128i sum[ILKN_GROUP],
                                     const uint64_t *word, uint64_t factor)
{
#pragma GCC unroll 4
    for (unsigned i = 0; i < ILKN_GROUP; i++) {
        sum[i] ^= _mm_clmulepi64_si128(ilkn_load64(word + i),
                                       _mm_cvtsi64_si128(factor), 0x00);
    }
}

/* The fewest rows, of a multiple of 4, that hold whole periods of Idles. */
static unsigned rows_in_period(const IlknSettings *settings)
{
    unsigned words = ilkn_idle_period(settings);

    return 4 * (words >> __builtin_ctz(words | 4 * settings->lanes));
}

/* A word that repeats is multiplied once, by the sum of all its factors. */
ILKN_SIMD void ilkn_add_idles_to_crcs(IlknGroupState *state,
                                      const IlknSettings *settings,
                                      const IlknStrip *strip, unsigned first,
                                      unsigned rows)
{
    const uint64_t *factor = ilkn_clmul32_factors(rows);
    const uint64_t *word = strip->word + first;
    unsigned lanes = settings->lanes, period = rows_in_period(settings);
    unsigned periods = (rows * lanes - strip->repeats) / (period * lanes);
    size_t row, single = rows - periods * period;
    __m128i sum[ILKN_GROUP];

#pragma GCC unroll 4
    for (unsigned i = 0; i < ILKN_GROUP; i++) {
        sum[i] = ilkn_clmul_start(state->crc32[i], factor);
    }
    for (row = 0; row < single; row++) {
        add_row(sum, word + row * lanes, factor[row]);
    }
    for (; row < ilkn_min(single + period, rows); row += 4) {
        __m256i factors = _mm256_setzero_si256();

        for (size_t same = row; same < rows; same += period) {
            factors ^= ilkn_load256(factor + same);
        }
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            add_row(sum, word + (row + i) * lanes, factors[i]);
        }
    }
#pragma GCC unroll 4
    for (unsigned i = 0; i < ILKN_GROUP; i++) {
        state->crc32[i] = ilkn_clmul32_finish(sum[i]);
    }
}
#endif
