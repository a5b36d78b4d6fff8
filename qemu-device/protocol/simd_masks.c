/* SPDX-License-Identifier: GPL-2.0-only */
/* The scrambler masks for rows of four lanes, kept from block to block. */
#include "simd.h"

#ifdef ILKN_SIMD_BUILT
#include "simd_masks.h"

/* The polynomial, squared, makes output k + 116 the XOR of k and k + 38. */
static ILKN_SIMD_INLINE __m256i third_mask(__m256i first, __m256i second)
{
    return _mm256_slli_epi64(first, 12) ^ _mm256_slli_epi64(first, 50) ^
           _mm256_srli_epi64(second, 52) ^ _mm256_srli_epi64(second, 14);
}

static ILKN_SIMD_INLINE __m256i scramblers_of(__m256i masks)
{
    return _mm256_srli_epi64(masks, 64 - ILKN_SCRAMBLER_LENGTH);
}

ILKN_SIMD void ilkn_start_masks(IlknMaskRing *ring, const IlknGroupState *state)
{
    const uint64_t *scrambler = state->scrambler;
    __m256i *mask = ilkn_ring_masks(ring);
    __m256i unlike = scramblers_of(mask[ring->next]) ^
        _mm256_setr_epi64x(scrambler[0], scrambler[1], scrambler[2],
                           scrambler[3]);

    if (_mm256_testz_si256(unlike, unlike)) {
        return;
    }
    for (unsigned i = 0; i < ILKN_GROUP; i++) {
        uint64_t lane = scrambler[i];

        mask[0][i] = ilkn_scrambler_next(&lane);
        mask[1][i] = ilkn_scrambler_next(&lane);
    }
    /* The first round of replacing fills in those that repeat at the end. */
    for (unsigned i = 2; i < ILKN_RING_MASKS; i++) {
        mask[i] = third_mask(mask[i - 2], mask[i - 1]);
    }
    ring->next = 0;
}

ILKN_SIMD void ilkn_end_masks(IlknMaskRing *ring, IlknGroupState *state,
                              unsigned rows)
{
    const __m256i *mask = ilkn_ring_masks(ring);
    size_t wanted = ring->next - -rows % 8;

    /* It may have been replaced, but two later ones give it back. */
    ilkn_store256(state->scrambler, scramblers_of(
        mask[(wanted + ILKN_SCRAMBLER_LENGTH) % ILKN_RING_MASKS] ^
        mask[(wanted + ILKN_SCRAMBLER_TAP) % ILKN_RING_MASKS]));
}
#endif
