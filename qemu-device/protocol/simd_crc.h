/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * CRC24 and CRC32 by carry-less multiplication, for x86-64. Each word is
 * multiplied by the remainder that its place in the run gives it, and the sum
 * is reduced once. No product waits for another, and words may lie anywhere.
 */
#ifndef ILKN_PROTOCOL_SIMD_CRC_H
#define ILKN_PROTOCOL_SIMD_CRC_H

#include <immintrin.h>

#include "block.h"

#define ILKN_SIMD __attribute__((target("avx2,pclmul")))
#define ILKN_SIMD_INLINE inline __attribute__((always_inline)) ILKN_SIMD

#define ILKN_CLMUL_MAX_WORDS ILKN_BLOCK_MAX_LANE_WORDS

/* Remainders are kept in bits 63:32, so that a sum ends at bit 127. */
typedef struct IlknClmulTable {
    uint64_t reciprocal;        /* x^96 / polynomial, less its top term */
    uint64_t polynomial;        /* less its top term */
    uint64_t factor[ILKN_CLMUL_MAX_WORDS];  /* the last is the last word's */
} IlknClmulTable;

extern IlknClmulTable ilkn_clmul32_table;

static ILKN_SIMD_INLINE __m128i ilkn_load64(const void *from)
{
    return _mm_loadl_epi64(from);
}

static ILKN_SIMD_INLINE __m128i ilkn_load128(const void *from)
{
    return _mm_loadu_si128(from);
}

static ILKN_SIMD_INLINE __m256i ilkn_load256(const void *from)
{
    return _mm256_loadu_si256(from);
}

static ILKN_SIMD_INLINE void ilkn_store256(void *to, __m256i value)
{
    _mm256_storeu_si256(to, value);
}

/* Between four words and their bytes in a packet, either way. */
static ILKN_SIMD_INLINE __m256i ilkn_swap_bytes(__m256i words)
{
    const long long low = 0x0001020304050607, high = 0x08090a0b0c0d0e0f;

    return _mm256_shuffle_epi8(words, _mm256_set_epi64x(high, low, high, low));
}

/* The factors of a run of 1 to ILKN_CLMUL_MAX_WORDS words. */
static inline const uint64_t *ilkn_clmul32_factors(size_t count)
{
    return ilkn_clmul32_table.factor + ILKN_CLMUL_MAX_WORDS - count;
}

static ILKN_SIMD_INLINE __m128i ilkn_clmul_one(uint64_t word,
                                               const uint64_t *factor)
{
    return _mm_clmulepi64_si128(_mm_cvtsi64_si128(word), ilkn_load64(factor),
                                0x00);
}

static ILKN_SIMD_INLINE __m128i ilkn_clmul_two(__m128i words,
                                               const uint64_t *factor)
{
    /* Compilers would repeat a plain load in each multiplication. */
    __m128i factors = _mm_lddqu_si128((const void *)factor);

    return _mm_clmulepi64_si128(words, factors, 0x00) ^
           _mm_clmulepi64_si128(words, factors, 0x11);
}

/* Starts a sum: the CRC so far counts as part of the first word. */
static ILKN_SIMD_INLINE __m128i ilkn_clmul_start(uint32_t crc,
                                                 const uint64_t *factor)
{
    return ilkn_clmul_one((uint64_t)crc << 32, factor);
}

/* Barrett reduction, from a sum to a running CRC32. */
static ILKN_SIMD_INLINE uint32_t ilkn_clmul32_finish(__m128i sum)
{
    __m128i constants = ilkn_load128(&ilkn_clmul32_table);
    __m128i quotient = sum ^ _mm_clmulepi64_si128(sum, constants, 0x01);

    sum ^= _mm_clmulepi64_si128(quotient, constants, 0x11);
    return (uint64_t)_mm_cvtsi128_si64(sum) >> 32;
}

#endif
