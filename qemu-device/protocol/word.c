/* SPDX-License-Identifier: GPL-2.0-only */
/* The table that turns calendar entries round. */
#include "word.h"

uint8_t ilkn_reversed_bytes[256];

static void __attribute__((constructor)) fill_table(void)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        ilkn_reversed_bytes[byte] = ilkn_reverse32(byte) >> 24;
    }
}
