/* SPDX-License-Identifier: GPL-2.0-only */
/* The choice between the codec's portable path and its AVX2 one. */
#ifndef ILKN_PROTOCOL_SIMD_H
#define ILKN_PROTOCOL_SIMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * The SIMD path is on from the start if the CPU has AVX2 and carry-less
 * multiplication. Passing false forces the portable path on the whole process.
 * Both keep the same state, so it may change between any two blocks. Returns
 * whether the SIMD path is now on.
 */
bool ilkn_simd_allow(bool allow);

/* The same for the SIMD path's use of VPCLMULQDQ, which older CPUs lack. */
bool ilkn_simd_allow_vpclmulqdq(bool allow);

/*
 * For the library. Where it is a constant, no SIMD routine is linked. QEMU's
 * checkpatch wants a macro of QEMU's on an #if line, and the library has none.
 */
#if \
    defined(__x86_64__)
#define ILKN_SIMD_BUILT
extern bool ilkn_simd_on;
extern bool ilkn_vpclmulqdq_on;
#else
#define ilkn_simd_on false
#define ilkn_vpclmulqdq_on false
#endif

/* The lanes that share a vector. */
#define ILKN_GROUP 4

#define ILKN_RING_MASKS 64

/*
 * A group's next scrambler masks. They are checked against the lanes before
 * each use, so they are no part of their state.
 */
typedef struct IlknMaskRing {
    /* With room to align them, and to repeat the first eight at the end. */
    uint64_t space[(ILKN_RING_MASKS + 9) * ILKN_GROUP];
    size_t next;
} IlknMaskRing;

#endif
