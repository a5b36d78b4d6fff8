/* SPDX-License-Identifier: GPL-2.0-only */
/* Interlaken's three CRCs. */
#ifndef ILKN_PROTOCOL_CRC_H
#define ILKN_PROTOCOL_CRC_H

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
