/* SPDX-License-Identifier: GPL-2.0-only */
/* CRC24 by carry-less multiplication, and the constants for CRC32. */
#include "crc.h"
#include "simd.h"

#ifdef ILKN_SIMD_BUILT
#include "simd_crc.h"

IlknClmulTable ilkn_clmul32_table;

/* For the words before the one that reduces. Zeros cancel any too many. */
static uint64_t crc24_factors[ILKN_CLMUL_MAX_WORDS + 4]
    __attribute__((aligned(32)));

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

static void fill_factors(uint64_t *factor, uint32_t remainder,
                         uint32_t polynomial)
{
    for (unsigned i = ILKN_CLMUL_MAX_WORDS; i--;) {
        factor[i] = (uint64_t)remainder << 32;
        pass_word(&remainder, polynomial);
    }
}

static void __attribute__((constructor)) fill_tables(void)
{
    IlknClmulTable *table = &ilkn_clmul32_table;
    uint32_t remainder = ILKN_CRC32_POLYNOMIAL;     /* of x^32 */

    fill_factors(table->factor, remainder, ILKN_CRC32_POLYNOMIAL);
    table->polynomial = (uint64_t)ILKN_CRC32_POLYNOMIAL << 32;
    table->reciprocal = pass_word(&remainder, ILKN_CRC32_POLYNOMIAL);

    remainder = ILKN_CRC24_POLYNOMIAL;
    pass_word(&remainder, ILKN_CRC24_POLYNOMIAL);
    fill_factors(crc24_factors, remainder, ILKN_CRC24_POLYNOMIAL);
}

/* Four products, summed into the two halves. */
static ILKN_SIMD_INLINE __m256i multiply(__m256i words, const uint64_t *factor,
                                         bool vpclmulqdq)
{
    __m256i even, odd;

    if (!vpclmulqdq) {
        return _mm256_zextsi128_si256(
            ilkn_clmul_two(_mm256_castsi256_si128(words), factor) ^
            ilkn_clmul_two(_mm256_extracti128_si256(words, 1), factor + 2));
    }
    /* The intrinsic would need a target of its own in every caller. */
    asm("vpclmulqdq $0x00, %3, %2, %0\n\t"
        "vpclmulqdq $0x11, %3, %2, %1"
        : "=&x"(even), "=x"(odd) : "x"(words), "x"(ilkn_load256(factor)));
    return even ^ odd;
}

/* Copies four words with their bytes swapped, and returns them as words. */
static ILKN_SIMD_INLINE __m256i copy_four(uint8_t *to, const uint8_t *from,
                                          bool from_packet)
{
    __m256i given = ilkn_load256(from), swapped = ilkn_swap_bytes(given);

    ilkn_store256(to, swapped);
    return from_packet ? swapped : given;
}

static ILKN_SIMD_INLINE IlknCrc24Sum copy_data(uint32_t crc, uint8_t *to,
                                               const uint8_t *from,
                                               size_t count, bool from_packet,
                                               bool vpclmulqdq)
{
    const uint64_t *factor = crc24_factors + ILKN_CLMUL_MAX_WORDS - count;
    __m256i start = _mm256_setr_epi64x((uint64_t)crc << 32, 0, 0, 0);
    __m256i sum = multiply(copy_four(to, from, from_packet) ^ start, factor,
                           vpclmulqdq);
    __m128i total;

    for (size_t i = 4; i < count; i += 4) {
        sum ^= multiply(copy_four(to + 8 * i, from + 8 * i, from_packet),
                        factor + i, vpclmulqdq);
    }
    total = _mm256_castsi256_si128(sum) ^ _mm256_extracti128_si256(sum, 1);
    return (IlknCrc24Sum) {
        .high = _mm_extract_epi64(total, 1),
        .low = (uint64_t)_mm_cvtsi128_si64(total) >> 32,
    };
}

ILKN_SIMD IlknCrc24Sum ilkn_simd_load_data(uint32_t crc, uint64_t *word,
                                           const uint8_t *data, size_t count)
{
    if (ilkn_vpclmulqdq_on) {
        return copy_data(crc, (uint8_t *)word, data, count, true, true);
    }
    return copy_data(crc, (uint8_t *)word, data, count, true, false);
}

ILKN_SIMD IlknCrc24Sum ilkn_simd_store_data(uint32_t crc, uint8_t *data,
                                            const uint64_t *word, size_t count)
{
    if (ilkn_vpclmulqdq_on) {
        return copy_data(crc, data, (const uint8_t *)word, count, false, true);
    }
    return copy_data(crc, data, (const uint8_t *)word, count, false, false);
}
#endif
