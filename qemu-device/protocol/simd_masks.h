/* SPDX-License-Identifier: GPL-2.0-only */
/* The scrambler masks for rows of four lanes, kept from block to block. */
#ifndef ILKN_PROTOCOL_SIMD_MASKS_H
#define ILKN_PROTOCOL_SIMD_MASKS_H

#include "simd_group.h"

/* Scrambler output k + LENGTH is the XOR of outputs k and k + TAP. */
#define ILKN_SCRAMBLER_LENGTH   58
#define ILKN_SCRAMBLER_TAP      19

/* The library's owners need not align its structures. */
static inline __m256i *ilkn_ring_masks(IlknMaskRing *ring)
{
    return (void *)(ring->space + -(uintptr_t)ring->space % 32 / 8);
}

/* Makes the ring's next masks those of the scramblers in @state. */
void ilkn_start_masks(IlknMaskRing *ring, const IlknGroupState *state);
/* Leaves the scramblers after @rows in @state, even if more were used. */
void ilkn_end_masks(IlknMaskRing *ring, IlknGroupState *state, unsigned rows);

static inline const __m256i *ilkn_next_masks(IlknMaskRing *ring)
{
    return ilkn_ring_masks(ring) + ring->next;
}

/*
 * Replaces the next eight masks, which have been used. To the 64th power, the
 * scrambler's polynomial says of masks what it says of bits.
 */
static ILKN_SIMD_INLINE void ilkn_replace_masks(IlknMaskRing *ring)
{
    const size_t lead = ILKN_RING_MASKS - ILKN_SCRAMBLER_LENGTH;
    __m256i *mask = ilkn_ring_masks(ring);
    size_t next = ring->next;
    const __m256i *tap = mask + (next + lead + ILKN_SCRAMBLER_TAP) %
                                ILKN_RING_MASKS;
    __m256i *own = mask + next;

#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++) {
        own[i] = own[lead + i] ^ tap[i];
    }
    if (!next) {
#pragma GCC unroll 8
        for (size_t i = 0; i < lead; i++) {
            mask[ILKN_RING_MASKS + i] = mask[i];
        }
    }
    ring->next = (next + 8) % ILKN_RING_MASKS;
}

#endif
