/* SPDX-License-Identifier: GPL-2.0-only */
/* A lane's block joined to the bits before it, for the word that spans both. */
#ifndef ILKN_PROTOCOL_WINDOW_H
#define ILKN_PROTOCOL_WINDOW_H

#include "block.h"

#define ILKN_WINDOW_HISTORY_BITS 128
/* Chunks after the block, for a vector that starts within it. */
#define ILKN_WINDOW_ZEROS 10
/* Where the history starts; the block then starts at the top of a vector. */
#define ILKN_WINDOW_FIRST (((ILKN_LANE_CHUNKS + ILKN_WINDOW_ZEROS) | 3) + 2)

/*
 * The chunks run backwards from ILKN_WINDOW_FIRST. On a little-endian CPU that
 * makes them one long number, which the SIMD path can cut at any byte.
 */
typedef struct IlknWindow {
    uint64_t chunk[ILKN_WINDOW_FIRST + 1] __attribute__((aligned(32)));
} IlknWindow;

/* The 64 bits from bit @at on. */
static inline uint64_t ilkn_window_bits(const IlknWindow *window, unsigned at)
{
    const uint64_t *chunk = window->chunk + ILKN_WINDOW_FIRST - at / 64;

    return chunk[0] << at % 64 | chunk[-1] >> 1 >> (63 - at % 64);
}

static inline IlknWord ilkn_window_word(const IlknWindow *window, unsigned at)
{
    return (IlknWord) {
        .header = ilkn_window_bits(window, at) >> 61,
        .payload = ilkn_window_bits(window, at + 3),
    };
}

#endif
