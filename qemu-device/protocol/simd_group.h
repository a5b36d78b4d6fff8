/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the transmitter and the receiver share to handle a row of four lanes in
 * a vector. Their loops take eight rows at a time, even if fewer are left.
 * Unrolled further, they would overflow the cache of decoded instructions.
 */
#ifndef ILKN_PROTOCOL_SIMD_GROUP_H
#define ILKN_PROTOCOL_SIMD_GROUP_H

#include <string.h>

#include "simd.h"
#include "simd_crc.h"

/*
 * The shifts for a payload that starts so many bits into a chunk. From 64 on,
 * its header has taken it into the next chunk.
 */
typedef struct IlknPlace {
    __m256i start;
    __m256i rest;               /* 64 less that */
} IlknPlace;

/* For 0 to 66 bits, after room for a pointer that is seven rows behind. */
#define ILKN_FIRST_PLACE (3 * 7)
#define ILKN_PLACES (ILKN_FIRST_PLACE + ILKN_WORD_BITS)
extern IlknPlace ilkn_places[ILKN_PLACES];

/* What a group's lanes carry from one row to the next, as they store it. */
typedef struct IlknGroupState {
    uint64_t scrambler[ILKN_GROUP];
    uint32_t crc32[ILKN_GROUP];
} IlknGroupState;

static ILKN_SIMD_INLINE __m256i ilkn_load_halves(const uint64_t *low,
                                                 const uint64_t *high)
{
    return _mm256_set_m128i(ilkn_load128(high), ilkn_load128(low));
}

/* The first lane of the last group. */
static inline unsigned ilkn_last_group(unsigned lanes)
{
    return (lanes - 1) / ILKN_GROUP * ILKN_GROUP;
}

/* Stores eight rows' kinds, given those of two lanes in each of the halves. */
static ILKN_SIMD_INLINE void ilkn_store_kinds(uint8_t *to, size_t stride,
                                              __m128i low, __m128i high)
{
    __m128i rows[] = {
        _mm_unpacklo_epi16(low, high), _mm_unpackhi_epi16(low, high),
    };

    if (stride == ILKN_GROUP) {
        _mm_storeu_si128((void *)to, rows[0]);
        _mm_storeu_si128((void *)(to + sizeof(rows[0])), rows[1]);
        return;
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++, to += stride) {
        memcpy(to, (uint8_t *)rows + i * ILKN_GROUP, ILKN_GROUP);
    }
}

/* That of the word at bit @at. Each later one's is three places on. */
static inline const IlknPlace *ilkn_place_of(unsigned at)
{
    return &ilkn_places[ILKN_FIRST_PLACE + at % 64 + 3];
}

/* From a place's own vector, compilers would extract what they could load. */
static ILKN_SIMD_INLINE bool ilkn_is_in_next_chunk(const IlknPlace *place)
{
    return __builtin_expect(place[-1].start[0] >= 63, 0);
}

/* Compilers would keep each row's offset, in more registers than there are. */
#define ILKN_NEXT_ROW(pointer, stride) \
    asm("" : "=r"(pointer) : "0"((pointer) + (stride)))

#endif
