/* SPDX-License-Identifier: GPL-2.0-only */
/* Slice-by-8 tables for CRC24 and CRC32. */
#include "crc.h"

IlknCrcTable ilkn_crc24_table;
IlknCrcTable ilkn_crc32_table;

/* Slice n holds the remainder of a byte that n zero bytes follow. */
static void fill_table(IlknCrcTable *table, uint32_t polynomial)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte << 24;

        for (unsigned slice = 0; slice < 8; slice++) {
            for (unsigned bit = 0; bit < 8; bit++) {
                crc = (crc << 1) ^ (crc >> 31 ? polynomial : 0);
            }
            table->slice[slice][byte] = crc;
        }
    }
}

static void __attribute__((constructor)) fill_tables(void)
{
    fill_table(&ilkn_crc24_table, ILKN_CRC24_POLYNOMIAL);
    fill_table(&ilkn_crc32_table, ILKN_CRC32_POLYNOMIAL);
}
