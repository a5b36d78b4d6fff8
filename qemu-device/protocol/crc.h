/* SPDX-License-Identifier: GPL-2.0-only */
/* Interlaken's three CRCs. */
#ifndef ILKN_PROTOCOL_CRC_H
#define ILKN_PROTOCOL_CRC_H

#include <stddef.h>
#include <stdint.h>

/* A running CRC24 sits in the top bits, so one routine serves both. */
#define ILKN_CRC24_START 0xffffff00U
#define ILKN_CRC32_START 0xffffffffU
#define ILKN_CRC24_POLYNOMIAL 0x328b6300U
#define ILKN_CRC32_POLYNOMIAL 0x1edc6f41U

typedef struct IlknCrcTable {
    uint32_t slice[8][256];
} IlknCrcTable;

extern IlknCrcTable ilkn_crc24_table;
extern IlknCrcTable ilkn_crc32_table;

static inline uint32_t ilkn_crc_word(const IlknCrcTable *table, uint32_t crc,
                                     uint64_t word)
{
    uint32_t high = crc ^ (uint32_t)(word >> 32);
    uint32_t low = word;

    return table->slice[0][low & 0xff] ^ table->slice[1][low >> 8 & 0xff] ^
           table->slice[2][low >> 16 & 0xff] ^ table->slice[3][low >> 24] ^
           table->slice[4][high & 0xff] ^ table->slice[5][high >> 8 & 0xff] ^
           table->slice[6][high >> 16 & 0xff] ^ table->slice[7][high >> 24];
}

static inline uint32_t ilkn_crc24_word(uint32_t crc, uint64_t word)
{
    return ilkn_crc_word(&ilkn_crc24_table, crc, word);
}

/*
 * A running CRC24 that has yet to be reduced. The next word does that for
 * nothing, as it goes through the tables anyway.
 */
typedef struct IlknCrc24Sum {
    uint64_t high;
    uint32_t low;
} IlknCrc24Sum;

static inline IlknCrc24Sum ilkn_crc24_sum(uint32_t crc)
{
    return (IlknCrc24Sum) { .high = (uint64_t)crc << 32 };
}

static inline uint32_t ilkn_crc24_reduce(IlknCrc24Sum sum, uint64_t next_word)
{
    return ilkn_crc24_word(0, sum.high ^ next_word) ^ sum.low;
}

/*
 * The SIMD path. They turn @count words of a packet into words or back, and add
 * them to @crc. @count is 1 to 256, and is rounded up to 4 for the copy.
 */
IlknCrc24Sum ilkn_simd_load_data(uint32_t crc, uint64_t *word,
                                 const uint8_t *data, size_t count);
IlknCrc24Sum ilkn_simd_store_data(uint32_t crc, uint8_t *data,
                                  const uint64_t *word, size_t count);

static inline uint32_t ilkn_crc24_field(uint32_t crc)
{
    return ~crc >> 8;
}

static inline uint32_t ilkn_crc32_word(uint32_t crc, uint64_t word)
{
    return ilkn_crc_word(&ilkn_crc32_table, crc, word);
}

static inline uint32_t ilkn_crc32_field(uint32_t crc)
{
    return ~crc;
}

#define ILKN_CRC4_START 0xf

static inline unsigned ilkn_crc4_bit(unsigned crc, unsigned bit)
{
    return ((crc << 1) ^ ((crc >> 3) ^ bit ? 0x3 : 0)) & 0xf;
}

static inline unsigned ilkn_crc4_field(unsigned crc)
{
    return crc ^ 0xf;
}

#endif
