/* SPDX-License-Identifier: GPL-2.0-only */
/* The constants for CRCs by carry-less multiplication. */
#include "crc.h"
#include "simd.h"

#ifdef ILKN_SIMD_BUILT
#include "simd_crc.h"

IlknClmulTable ilkn_clmul24_table;
IlknClmulTable ilkn_clmul32_table;

/* Multiplies @remainder by x^64, and returns the quotient that drops out. */
static uint64_t pass_word(uint32_t *remainder, uint32_t polynomial)
{
    uint64_t quotient = 0;

    for (unsigned bit = 0; bit < 64; bit++) {
        unsigned top = *remainder >> 31;

        quotient = quotient << 1 | top;
        *remainder = *remainder << 1 ^ (top ? polynomial : 0);
    }
    return quotient;
}

static void fill_table(IlknClmulTable *table, uint32_t polynomial)
{
    uint32_t remainder = polynomial;    /* of x^32 */

    table->polynomial = (uint64_t)polynomial << 32;
    table->reciprocal = pass_word(&remainder, polynomial);
    remainder = polynomial;
    for (unsigned i = ILKN_CLMUL_MAX_WORDS; i--;) {
        table->factor[i] = (uint64_t)remainder << 32;
        pass_word(&remainder, polynomial);
    }
}

static void __attribute__((constructor)) fill_tables(void)
{
    fill_table(&ilkn_clmul24_table, ILKN_CRC24_POLYNOMIAL);
    fill_table(&ilkn_clmul32_table, ILKN_CRC32_POLYNOMIAL);
}
#endif
