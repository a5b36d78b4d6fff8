/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A receiving lane's loops in AVX2. Lanes differ in their word boundaries and
 * their place in the metaframe, so a vector holds four words of one lane.
 *
 * It holds them backwards, with the first word on top. A run of chunks is then
 * one long little-endian number, which can be cut at any byte.
 */
#include <string.h>

#include "rx_lane.h"
#include "simd.h"

#ifdef ILKN_SIMD_BUILT
#include "simd_crc.h"

/* The chunks of a whole block, and those read for words past its end. */
#define REVERSED_CHUNKS (ILKN_LANE_CHUNKS + 16)

/* The masks for the next eight words. */
typedef struct IlknMasks {
    __m256i now;
    __m256i next;
} IlknMasks;

static ILKN_SIMD_INLINE __m256i reverse(__m256i words)
{
    return _mm256_permute4x64_epi64(words, 0x1b);
}

/* Bit 3 is the top bit of the first word, and bit 0 that of the last. */
static ILKN_SIMD_INLINE unsigned top_bits(__m256i words)
{
    return _mm256_movemask_pd(_mm256_castsi256_pd(words));
}

ILKN_SIMD void ilkn_simd_copy_chunks(uint64_t *to, const uint64_t *from,
                                     size_t count, bool invert)
{
    uint64_t flip = -(uint64_t)invert;
    size_t i = 0;

#pragma GCC unroll 4
    for (; i < (count & -4); i += 4) {
        ilkn_store256(to + i,
                      ilkn_load256(from + i) ^ _mm256_set1_epi64x(flip));
    }
    for (; i < count; i++) {
        to[i] = from[i] ^ flip;
    }
}

/* Lays @count chunks backwards from @end, and zeros below them. */
static ILKN_SIMD_INLINE void reverse_chunks(uint64_t *end, const uint64_t *from,
                                            size_t count)
{
    size_t i = 0;

#pragma GCC unroll 4
    for (; i < (count & -4); i += 4) {
        ilkn_store256(end - 4 - i, reverse(ilkn_load256(from + i)));
    }
    for (; i < count; i++) {
        *(end - 1 - i) = from[i];
    }
    memset(end - count - 8, 0, 8 * sizeof(*end));
}

static ILKN_SIMD_INLINE IlknMasks first_masks(uint64_t scrambler)
{
    uint64_t mask[8];

    mask[0] = ilkn_scrambler_next(&scrambler);
    mask[1] = ilkn_scrambler_next(&scrambler);
#pragma GCC unroll 6
    for (unsigned i = 2; i < 8; i++) {
        /* Output k + 116 is the XOR of outputs k and k + 38. */
        mask[i] = mask[i - 2] << 12 ^ mask[i - 2] << 50 ^
                  mask[i - 1] >> 52 ^ mask[i - 1] >> 14;
    }
    return (IlknMasks) {
        .now = _mm256_set_epi64x(mask[0], mask[1], mask[2], mask[3]),
        .next = _mm256_set_epi64x(mask[4], mask[5], mask[6], mask[7]),
    };
}

/*
 * The scrambler's polynomial to the eighth power works on whole bytes: byte
 * k + 58 of its output is the XOR of bytes k and k + 19.
 */
static ILKN_SIMD_INLINE void advance_masks(IlknMasks *masks)
{
    __m256i middle = _mm256_permute2x128_si256(masks->next, masks->now, 0x21);
    __m256i later = _mm256_alignr_epi8(masks->now, middle, 10) ^
                    _mm256_alignr_epi8(middle, masks->next, 7);

    masks->now = masks->next;
    masks->next = later;
}

/* The scrambler's state after 0 to 4 more words. */
static ILKN_SIMD_INLINE uint64_t state_after(IlknMasks masks, unsigned words)
{
    uint64_t mask[8];

    ilkn_store256(mask, masks.next);
    ilkn_store256(mask + 4, masks.now);
    return mask[7 - words] >> 6;
}

/* Marks the skip words among @count words, as far as the first illegal one. */
static unsigned sort_out(IlknRxLane *lane, size_t index, unsigned count,
                         unsigned legal)
{
    for (unsigned i = 0; i < count; i++) {
        if (!(legal & 8 >> i)) {
            return i;
        }
        if (ilkn_word_is_skip(lane->kind[index + i], lane->word[index + i])) {
            lane->kind[index + i] = ILKN_KIND_SKIP;
            lane->counters.skip_words++;
        }
    }
    return count;
}

/*
 * Stores the four words that start @shift bits below @top, as data or control
 * words, and returns the top_bits() of those that are legal. @plain gets those
 * that are legal and cannot be skip words.
 */
static ILKN_SIMD_INLINE unsigned decode_four(IlknRxLane *lane, size_t index,
                                             const uint8_t *top, __m256i shift,
                                             __m256i mask, unsigned *plain)
{
#define KIND(control) ((control) ? ILKN_KIND_CONTROL : ILKN_KIND_DATA)
#define KINDS(n) { KIND((n) & 8), KIND((n) & 4), KIND((n) & 2), KIND((n) & 1) }
    static const uint8_t kinds[16][4] = {
        KINDS(0), KINDS(1), KINDS(2), KINDS(3), KINDS(4), KINDS(5), KINDS(6),
        KINDS(7), KINDS(8), KINDS(9), KINDS(10), KINDS(11), KINDS(12),
        KINDS(13), KINDS(14), KINDS(15),
    };
    __m256i head = _mm256_sllv_epi64(ilkn_load256(top - 32), shift);
    __m256i tail = _mm256_srlv_epi64(
        ilkn_load256(top - 40),
        _mm256_sub_epi64(_mm256_set1_epi64x(61), shift));
    __m256i invert = _mm256_cmpgt_epi64(_mm256_setzero_si256(), head);
    __m256i words = (_mm256_slli_epi64(head, 3) | tail) ^ invert ^ mask;
    __m256i control = _mm256_slli_epi64(head, 1);
    __m256i legal = control ^ _mm256_slli_epi64(head, 2);

    ilkn_store256(lane->word + index, reverse(words));
    memcpy(lane->kind + index, kinds[top_bits(control)], 4);
    *plain = top_bits(legal & ~(control & ~words));
    return top_bits(legal);
}

static ILKN_SIMD_INLINE uint32_t add_to_crc32(uint32_t crc,
                                              const uint64_t *word,
                                              size_t count)
{
    const uint64_t *factor = ilkn_clmul_factors(&ilkn_clmul32_table, count);
    __m128i sum = ilkn_clmul_start(crc, factor);
    size_t i = 0;

#pragma GCC unroll 2
    for (; i < (count & -4); i += 4) {
        sum ^= ilkn_clmul_four(word + i, factor + i);
    }
    for (; i < count; i++) {
        sum ^= ilkn_clmul_one(word[i], factor + i);
    }
    return ilkn_clmul_finish(&ilkn_clmul32_table, sum);
}

ILKN_SIMD unsigned ilkn_simd_decode_payload(IlknRxLane *lane,
                                            const uint64_t *bits, unsigned at,
                                            unsigned index, unsigned count)
{
    uint64_t reversed[REVERSED_CHUNKS] __attribute__((aligned(32)));
    uint64_t *end = reversed + (REVERSED_CHUNKS & -4);
    IlknMasks masks = first_masks(lane->scrambler);
    size_t bit = at % 64, done = 0;
    __m256i shift = _mm256_add_epi64(_mm256_set_epi64x(0, 3, 6, 9),
                                     _mm256_set1_epi64x(bit % 8));
    /* Four words are a whole number of bytes and a half. */
    __m256i toggle = shift ^ _mm256_add_epi64(_mm256_set_epi64x(0, 3, 6, 9),
                                              _mm256_set1_epi64x(bit % 8 ^ 4));
    unsigned good;

    reverse_chunks(end, bits + at / 64,
                   (bit + count * ILKN_WORD_BITS + 63) / 64);
    for (;; done += 4, bit += 4 * ILKN_WORD_BITS, shift ^= toggle) {
        unsigned plain;
        unsigned legal = decode_four(lane, index + done,
                                     (uint8_t *)end - bit / 8, shift,
                                     masks.now, &plain);

        if (__builtin_expect(plain != 0xf || done + 4 >= count, 0)) {
            good = sort_out(lane, index + done, ilkn_min(count - done, 4),
                            legal);
            if (good < 4 || done + 4 == count) {
                break;
            }
        }
        advance_masks(&masks);
    }
    done += good;
    if (done) {
        lane->scrambler = state_after(masks, good);
        lane->crc32 = add_to_crc32(lane->crc32, lane->word + index, done);
        lane->position += done;
    }
    return done;
}
#endif
