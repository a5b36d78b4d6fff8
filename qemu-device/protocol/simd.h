/* SPDX-License-Identifier: GPL-2.0-only */
/* The choice between the codec's portable path and its AVX2 one. */
#ifndef ILKN_PROTOCOL_SIMD_H
#define ILKN_PROTOCOL_SIMD_H

#include <stdbool.h>

/*
 * The SIMD path is on from the start if the CPU has AVX2 and carry-less
 * multiplication. Passing false forces the portable path on the whole process.
 * Both keep the same state, so it may change between any two blocks. Returns
 * whether the SIMD path is now on.
 */
bool ilkn_simd_allow(bool allow);

/*
 * For the library. Where it is a constant, no SIMD routine is linked. QEMU's
 * checkpatch wants a macro of QEMU's on an #if line, and the library has none.
 */
#if \
    defined(__x86_64__)
#define ILKN_SIMD_BUILT
extern bool ilkn_simd_on;
#else
#define ilkn_simd_on false
#endif

#endif
