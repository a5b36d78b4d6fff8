/* SPDX-License-Identifier: GPL-2.0-only */
/* The layout of Interlaken's words, and the per-word codes. */
#ifndef ILKN_PROTOCOL_WORD_H
#define ILKN_PROTOCOL_WORD_H

#include <stdbool.h>
#include <stdint.h>

#define ILKN_WORD_BITS          67

/* Bits 66:64. */
#define ILKN_HEADER_INVERTED    4
#define ILKN_HEADER_FRAMING     3
#define ILKN_HEADER_CONTROL     2
#define ILKN_HEADER_DATA        1

/* Burst and Idle words. */
#define ILKN_CW_BURST_OR_IDLE   (1ULL << 63)
#define ILKN_CW_BURST           (1ULL << 62)
#define ILKN_CW_SOP             (1ULL << 61)
#define ILKN_CW_EOP_SHIFT       57
#define ILKN_CW_RESET_CALENDAR  (1ULL << 56)
#define ILKN_CW_CALENDAR_SHIFT  40
#define ILKN_CW_CHANNEL_SHIFT   32
#define ILKN_CW_MULTI_USE_SHIFT 24
#define ILKN_CW_CRC24           0xffffffULL

#define ILKN_EOP_NONE           0
#define ILKN_EOP_ERROR          1
#define ILKN_EOP_END            8   /* plus the last word's bytes, modulo 8 */

/* Metaframe words. */
#define ILKN_META_TYPE_SHIFT    58
#define ILKN_META_STATE         0x0aULL
#define ILKN_META_SKIP          0x07ULL
#define ILKN_META_DIAGNOSTIC    0x19ULL
#define ILKN_SYNC_WORD          0x78f678f678f678f6ULL
#define ILKN_SKIP_WORD          0x1e1e1e1e1e1e1e1eULL
#define ILKN_SCRAMBLER_MASK     ((1ULL << 58) - 1)
#define ILKN_DIAG_LANE_HEALTHY  (1ULL << 33)
#define ILKN_DIAG_LINK_HEALTHY  (1ULL << 32)
#define ILKN_DIAG_CRC32         0xffffffffULL

typedef struct IlknWord {
    uint64_t payload;           /* bits 63:0 */
    uint8_t header;             /* bits 66:64 */
} IlknWord;

static inline unsigned ilkn_cw_eop(uint64_t word)
{
    return (word >> ILKN_CW_EOP_SHIFT) & 0xf;
}

/* Returns the mask for the next word and moves @state past it. */
static inline uint64_t ilkn_scrambler_next(uint64_t *state)
{
    /*
     * The state is the next 58 output bits, and output k + 58 is output k
     * XOR output k + 19, so shifts extend the sequence many bits at once.
     */
    uint64_t known = *state << 6;
    uint64_t mask = known | (known ^ known << 19) >> 58;
    uint64_t later = mask ^ mask << 19;

    later ^= later << 6 >> 45;
    *state = later & ILKN_SCRAMBLER_MASK;
    return mask;
}

/* On plain x86-64 the builtin is a library call, which spills the hot loop. */
static inline int ilkn_count_ones(uint64_t bits)
{
    bits -= bits >> 1 & 0x5555555555555555ULL;
    bits = (bits & 0x3333333333333333ULL) + (bits >> 2 & 0x3333333333333333ULL);
    bits = (bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fULL;
    return bits * 0x0101010101010101ULL >> 56;
}

/* 64B/67B. @framing is ILKN_HEADER_DATA or ILKN_HEADER_CONTROL. */
static inline IlknWord ilkn_word_encode(int *disparity, unsigned framing,
                                        uint64_t payload)
{
    int own = 2 * ilkn_count_ones(payload) - 65;
    int invert = -((own >= 0) == (*disparity >= 0));

    /* A mask, not a branch: on scrambled data the choice is a coin toss. */
    *disparity += (own ^ invert) - invert;
    return (IlknWord) {
        .payload = payload ^ (uint64_t)(int64_t)invert,
        .header = framing | (invert & ILKN_HEADER_INVERTED),
    };
}

/* Bits 63:0 with the 64B/67B inversion undone. */
static inline uint64_t ilkn_word_decode(IlknWord word)
{
    return word.payload ^ -(uint64_t)(word.header >> 2);
}

static inline bool ilkn_word_is_legal(IlknWord word)
{
    return (word.header ^ word.header >> 1) & 1;
}

static inline bool ilkn_word_is_skip(unsigned framing, uint64_t word)
{
    return word >> ILKN_META_TYPE_SHIFT == ILKN_META_SKIP &&
           framing == ILKN_HEADER_CONTROL;
}

/* Calendars are handled with their first entry in bit 0, but sent MSB first. */
static inline uint32_t ilkn_reverse32(uint32_t bits)
{
    bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
    bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
    bits = (bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f);
    return __builtin_bswap32(bits);
}

extern uint8_t ilkn_reversed_bytes[256];

/* The same for one byte, where every control word pays for it. */
static inline unsigned ilkn_reverse8(uint8_t bits)
{
    return ilkn_reversed_bytes[bits];
}

/* A mask of the @count (0 to 32) lowest bits. */
static inline uint32_t ilkn_low_bits(unsigned count)
{
    return (1ULL << count) - 1;
}

static inline unsigned ilkn_min(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/* Compilers turn these two into one swapping load or store. */
static inline uint64_t ilkn_load_be64(const uint8_t *p)
{
    return (uint64_t)p[0] << 56 | (uint64_t)p[1] << 48 | (uint64_t)p[2] << 40 |
           (uint64_t)p[3] << 32 | (uint64_t)p[4] << 24 | (uint64_t)p[5] << 16 |
           (uint64_t)p[6] << 8 | p[7];
}

static inline void ilkn_store_be64(uint8_t *p, uint64_t value)
{
    p[0] = value >> 56;
    p[1] = value >> 48;
    p[2] = value >> 40;
    p[3] = value >> 32;
    p[4] = value >> 24;
    p[5] = value >> 16;
    p[6] = value >> 8;
    p[7] = value;
}

#endif
