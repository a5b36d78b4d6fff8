/* SPDX-License-Identifier: GPL-2.0-only */
/* CRC32 for rows of four lanes. */
#ifndef ILKN_PROTOCOL_SIMD_CRC32_H
#define ILKN_PROTOCOL_SIMD_CRC32_H

#include "settings.h"
#include "simd_group.h"
#include "strip.h"

/*
 * The CRC32 instruction has Interlaken's polynomial, but takes bits from the
 * other end. Even with words reversed for it, it beats multiplying them. They
 * wait in memory for eight rows, as it would stall on a fresh store.
 */
typedef struct IlknReflectedCrcs {
    uint64_t lane[ILKN_GROUP];
    uint64_t (*waiting)[ILKN_GROUP];
} IlknReflectedCrcs;

typedef struct IlknWaitingRows {
    uint64_t row[8][ILKN_GROUP] __attribute__((aligned(32)));
} IlknWaitingRows;

static ILKN_SIMD_INLINE __m256i ilkn_reverse_bits(__m256i words)
{
    const long long low = 0x0e060a020c040800, high = 0x0f070b030d050901;
    const __m256i to_low = _mm256_set_epi64x(high, low, high, low);
    const __m256i to_high = _mm256_slli_epi64(to_low, 4);
    const __m256i nibble = _mm256_set1_epi8(15);

    return ilkn_swap_bytes(
        _mm256_shuffle_epi8(to_high, words & nibble) |
        _mm256_shuffle_epi8(to_low, _mm256_srli_epi64(words, 4) & nibble));
}

/* They start at 0, which the zeros that wait at first leave as it is. */
static ILKN_SIMD_INLINE IlknReflectedCrcs
ilkn_start_crcs(IlknWaitingRows *waiting)
{
#pragma GCC unroll 8
    for (size_t row = 0; row < 8; row++) {
        ilkn_store256(waiting->row[row], _mm256_setzero_si256());
    }
    return (IlknReflectedCrcs) { .waiting = waiting->row };
}

static ILKN_SIMD_INLINE void ilkn_take_waiting(IlknReflectedCrcs *crcs,
                                               size_t row)
{
#pragma GCC unroll 4
    for (unsigned i = 0; i < ILKN_GROUP; i++) {
        crcs->lane[i] = _mm_crc32_u64(crcs->lane[i], crcs->waiting[row][i]);
    }
}

static ILKN_SIMD_INLINE void ilkn_add_to_crcs(IlknReflectedCrcs *crcs,
                                              size_t row, __m256i words)
{
    ilkn_take_waiting(crcs, row);
    ilkn_store256(crcs->waiting[row], ilkn_reverse_bits(words));
    /* Compilers would keep the row in a register, and extract from that. */
    asm("" : "+m"(crcs->waiting[row]));
}

/* Moves the CRC32s in @state past @rows, even if more were added. */
static ILKN_SIMD_INLINE void ilkn_end_crcs(IlknReflectedCrcs crcs,
                                           IlknGroupState *state, unsigned rows)
{
    __m256i plain;

    for (size_t row = 0; row <= (rows - 1) % 8; row++) {
        ilkn_take_waiting(&crcs, row);
    }
    plain = ilkn_reverse_bits(_mm256_setr_epi64x(crcs.lane[0], crcs.lane[1],
                                                 crcs.lane[2], crcs.lane[3]));
#pragma GCC unroll 4
    for (unsigned i = 0; i < ILKN_GROUP; i++) {
        __m128i earlier = ilkn_clmul_start(state->crc32[i],
                                           ilkn_clmul32_factors(rows));

        state->crc32[i] = ilkn_clmul32_finish(earlier) ^
                          (uint64_t)plain[i] >> 32;
    }
}

/*
 * Instead of those, for a @strip that is mostly Idles: moves the CRC32s of the
 * lanes from @first on past its @rows. Rows that repeat cost next to nothing.
 */
void ilkn_add_idles_to_crcs(IlknGroupState *state, const IlknSettings *settings,
                            const IlknStrip *strip, unsigned first,
                            unsigned rows);

#endif
