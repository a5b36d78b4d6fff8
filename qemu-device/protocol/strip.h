/* SPDX-License-Identifier: GPL-2.0-only */
/* Some word times of a block, on their way between bursts and lanes. */
#ifndef ILKN_PROTOCOL_STRIP_H
#define ILKN_PROTOCOL_STRIP_H

#include <assert.h>

#include "block.h"

/* Few enough to stay in the cache from one stage of the codec to the next. */
#define ILKN_STRIP_WORDS    3072
/* Spare entries at the end of an array, for a vector that starts within it. */
#define ILKN_VECTOR_SLACK   32

/*
 * For large arrays on the stack, which QEMU would clear on every call. The
 * line is broken for its checkpatch, as in simd.h.
 */
#if \
    __has_attribute(uninitialized)
#define ILKN_UNINITIALIZED __attribute__((uninitialized))
#else
#define ILKN_UNINITIALIZED
#endif

/*
 * Words in striping order, a row for each word time. A kind is the framing
 * bits when sending, and an IlknWordKind when receiving.
 */
typedef struct IlknStrip {
    uint64_t word[ILKN_STRIP_WORDS + 4] __attribute__((aligned(32)));
    uint8_t kind[ILKN_STRIP_WORDS + ILKN_VECTOR_SLACK];
    /* From this index on, the words are known to repeat with the calendar. */
    unsigned repeats;
} IlknStrip;

/* The SIMD path rounds rows up to a multiple of 8. */
static inline unsigned ilkn_strip_rows(unsigned lanes)
{
    assert(lanes);
    return ILKN_STRIP_WORDS / lanes & -8;
}

#endif
