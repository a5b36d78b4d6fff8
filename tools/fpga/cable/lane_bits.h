/* SPDX-License-Identifier: GPL-2.0 */
/* The lanes as a simulator holds them: 67 bits each, from bit 0 of an array of 32-bit words. */
#ifndef FPGA_LANE_BITS_H
#define FPGA_LANE_BITS_H

#include "protocol/word.h"

#define LANE_BITS_WORDS(lanes)	((ILKN_WORD_BITS * (lanes) + 31) / 32)

void lane_bits_get(const uint32_t *bits, IlknWord *words, unsigned int lanes);
void lane_bits_put(uint32_t *bits, const IlknWord *words, unsigned int lanes);

#endif
