/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of shifts between words and chunks. */
#include "simd.h"

#ifdef ILKN_SIMD_BUILT
#include "simd_group.h"

IlknPlace ilkn_places[ILKN_PLACES];

static void __attribute__((constructor)) fill_places(void)
{
    for (int bits = 0; bits < ILKN_WORD_BITS; bits++) {
        for (unsigned i = 0; i < ILKN_GROUP; i++) {
            ilkn_places[ILKN_FIRST_PLACE + bits].start[i] = bits;
            ilkn_places[ILKN_FIRST_PLACE + bits].rest[i] = 64 - bits;
        }
    }
}
#endif
