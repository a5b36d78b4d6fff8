/* SPDX-License-Identifier: GPL-2.0-only */
/* The choice between the codec's portable path and its AVX2 one. */
#include "simd.h"

#ifdef ILKN_SIMD_BUILT
bool ilkn_simd_on;
bool ilkn_vpclmulqdq_on;

static void __attribute__((constructor)) choose_path(void)
{
    __builtin_cpu_init();
    ilkn_simd_allow(true);
    ilkn_simd_allow_vpclmulqdq(true);
}
#endif

bool ilkn_simd_allow(bool allow)
{
#ifdef ILKN_SIMD_BUILT
    ilkn_simd_on = allow && __builtin_cpu_supports("avx2") &&
                   __builtin_cpu_supports("pclmul");
#endif
    return ilkn_simd_on;
}

bool ilkn_simd_allow_vpclmulqdq(bool allow)
{
#ifdef ILKN_SIMD_BUILT
    ilkn_vpclmulqdq_on = allow && __builtin_cpu_supports("vpclmulqdq");
#endif
    return ilkn_vpclmulqdq_on;
}
