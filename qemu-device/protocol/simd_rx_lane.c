/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A receiving lane's loops in AVX2. Lanes differ in their word boundaries and
 * their place in the metaframe, so a vector holds four words of one lane.
 * As in the window, the first of them is on top.
 */
#include <string.h>

#include "rx_lane.h"
#include "simd.h"

#ifdef ILKN_SIMD_BUILT
#include "simd_crc.h"

/* The masks for the next eight words. */
typedef struct IlknMasks {
    __m256i first;
    __m256i second;
} IlknMasks;

/* What brings each of four words' header to the top, and its end below that. */
typedef struct IlknShifts {
    __m256i head;
    __m256i tail;
} IlknShifts;

typedef struct IlknFour {
    __m256i head;               /* with the headers on top */
    __m256i words;
} IlknFour;

/* The kinds of eight words, by the top_bits() that say which are control. */
static uint8_t kinds[256][8];

static void __attribute__((constructor)) fill_kinds(void)
{
    static const uint8_t bit_of_word[8] = { 5, 4, 1, 0, 7, 6, 3, 2 };

    for (unsigned control = 0; control < 256; control++) {
        for (unsigned i = 0; i < 8; i++) {
            kinds[control][i] = control >> bit_of_word[i] & 1 ?
                                ILKN_KIND_CONTROL : ILKN_KIND_DATA;
        }
    }
}

static ILKN_SIMD_INLINE __m256i reverse(__m256i words)
{
    return _mm256_permute4x64_epi64(words, 0x1b);
}

/* The upper halves of eight words, in the order that fill_kinds() knows. */
static ILKN_SIMD_INLINE __m256i upper_halves(__m256i first, __m256i second)
{
    return _mm256_castps_si256(_mm256_shuffle_ps(
        _mm256_castsi256_ps(first), _mm256_castsi256_ps(second), 0xdd));
}

static ILKN_SIMD_INLINE unsigned top_bits(__m256i halves)
{
    return _mm256_movemask_ps(_mm256_castsi256_ps(halves));
}

ILKN_SIMD void ilkn_simd_reverse_chunks(uint64_t *first, const uint64_t *from,
                                        size_t count, bool invert)
{
    uint64_t flip = -(uint64_t)invert;
    size_t i = 0;

#pragma GCC unroll 4
    for (; i < (count & -4); i += 4) {
        ilkn_store256(first - 3 - i, reverse(ilkn_load256(from + i) ^
                                             _mm256_set1_epi64x(flip)));
    }
    for (; i < count; i++) {
        *(first - i) = from[i] ^ flip;
    }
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
        .first = _mm256_set_epi64x(mask[0], mask[1], mask[2], mask[3]),
        .second = _mm256_set_epi64x(mask[4], mask[5], mask[6], mask[7]),
    };
}

/*
 * The four masks after these eight. The scrambler's polynomial to the eighth
 * power works on whole bytes: byte k + 58 is the XOR of bytes k and k + 19.
 */
static ILKN_SIMD_INLINE __m256i later_masks(__m256i first, __m256i second)
{
    __m256i middle = _mm256_permute2x128_si256(second, first, 0x21);

    return _mm256_alignr_epi8(first, middle, 10) ^
           _mm256_alignr_epi8(middle, second, 7);
}

/* The scrambler's state after 0 to 7 more words. */
static ILKN_SIMD_INLINE uint64_t state_after(IlknMasks masks, unsigned words)
{
    uint64_t mask[8];

    ilkn_store256(mask, masks.second);
    ilkn_store256(mask + 4, masks.first);
    return mask[7 - words] >> 6;
}

/* Marks the skip words among @count words, as far as the first illegal one. */
static ILKN_SIMD_INLINE unsigned sort_out(IlknRxLane *lane,
                                          const IlknWindow *window, unsigned at,
                                          size_t index, unsigned count)
{
    for (unsigned i = 0; i < count; i++, at += ILKN_WORD_BITS) {
        if (!ilkn_word_is_legal(ilkn_window_word(window, at))) {
            return i;
        }
        if (ilkn_word_is_skip(lane->kind[index + i], lane->word[index + i])) {
            lane->kind[index + i] = ILKN_KIND_SKIP;
            lane->counters.skip_words++;
        }
    }
    return count;
}

/* For four words that start @bit bits, up to 11, into a byte. */
static ILKN_SIMD_INLINE IlknShifts shifts_for(unsigned bit)
{
    __m256i head = _mm256_set_epi64x(0, 3, 6, 9) + _mm256_set1_epi64x(bit);

    return (IlknShifts) { .head = head, .tail = _mm256_set1_epi64x(61) - head };
}

/* The four words just below @top. */
static ILKN_SIMD_INLINE IlknFour decode_four(const uint8_t *top,
                                             IlknShifts shifts, __m256i masks)
{
    __m256i head = _mm256_sllv_epi64(ilkn_load256(top - 32), shifts.head);
    __m256i tail = _mm256_srlv_epi64(ilkn_load256(top - 40), shifts.tail);
    __m256i invert = _mm256_cmpgt_epi64(_mm256_setzero_si256(), head);

    return (IlknFour) {
        .head = head,
        .words = (_mm256_slli_epi64(head, 3) | tail) ^ invert ^ masks,
    };
}

/*
 * Stores eight words as data or control words. Returns false if one of them is
 * illegal, or is a metaframe word and so may be a skip word.
 */
static ILKN_SIMD_INLINE bool store_eight(IlknRxLane *lane, size_t index,
                                         IlknFour first, IlknFour second)
{
    __m256i head = upper_halves(first.head, second.head);
    __m256i control = _mm256_slli_epi32(head, 1);
    __m256i legal = control ^ _mm256_slli_epi32(head, 2);
    __m256i metaframe = _mm256_andnot_si256(
        upper_halves(first.words, second.words), control);

    ilkn_store256(lane->word + index, reverse(first.words));
    ilkn_store256(lane->word + index + 4, reverse(second.words));
    memcpy(lane->kind + index, kinds[top_bits(control)], 8);
    return top_bits(_mm256_andnot_si256(metaframe, legal)) == 0xff;
}

/* Moves two words on by four, modulo the polynomial, and adds two more. */
static ILKN_SIMD_INLINE __m128i fold(__m128i folded, __m128i words)
{
    __m128i by = ilkn_load128(ilkn_clmul32_factors(5));

    return _mm_clmulepi64_si128(folded, by, 0x01) ^
           (_mm_clmulepi64_si128(folded, by, 0x10) ^ words);
}

/* @folded is four words that have the CRC32 of all the words so far. */
static ILKN_SIMD_INLINE void fold_four(__m128i folded[2], __m256i words)
{
    folded[0] = fold(folded[0], _mm256_extracti128_si256(words, 1));
    folded[1] = fold(folded[1], _mm256_castsi256_si128(words));
}

/* Adds @count words to @crc: the last @rest are at @word, the others folded. */
static ILKN_SIMD_INLINE uint32_t finish_crc32(uint32_t crc, unsigned count,
                                              const __m128i folded[2],
                                              const uint64_t *word,
                                              unsigned rest)
{
    const uint64_t *factor = ilkn_clmul32_factors(4 + rest);
    __m128i sum = ilkn_clmul_start(crc, ilkn_clmul32_factors(count));

    sum ^= ilkn_clmul_two(_mm_shuffle_epi32(folded[0], 0x4e), factor);
    sum ^= ilkn_clmul_two(_mm_shuffle_epi32(folded[1], 0x4e), factor + 2);
    for (unsigned i = 0; i < rest; i++) {
        sum ^= ilkn_clmul_one(word[i], factor + 4 + i);
    }
    return ilkn_clmul32_finish(sum);
}

ILKN_SIMD unsigned ilkn_simd_decode_payload(IlknRxLane *lane,
                                            const IlknWindow *window,
                                            unsigned at, unsigned index,
                                            unsigned count)
{
    /* Eight words are 67 bytes, so two sets of shifts serve them all. */
    const IlknShifts even = shifts_for(at % 8), odd = shifts_for(at % 8 + 4);
    const uint8_t *top = (const uint8_t *)(window->chunk + ILKN_WINDOW_FIRST) +
                         8 - at / 8;
    IlknMasks masks = first_masks(lane->scrambler);
    __m128i folded[2] = { _mm_setzero_si128(), _mm_setzero_si128() };
    size_t next = index, end = index + count;
    unsigned rest = 0, done;

    for (; next < end; next += 8, top -= ILKN_WORD_BITS) {
        IlknFour first = decode_four(top, even, masks.first);
        IlknFour second = decode_four(top - 33, odd, masks.second);
        bool plain = store_eight(lane, next, first, second);

        if (__builtin_expect(!plain || next + 8 > end, 0)) {
            unsigned good = sort_out(lane, window,
                                     at + (next - index) * ILKN_WORD_BITS, next,
                                     ilkn_min(end - next, 8));

            if (good < 8) {
                rest = good;
                break;
            }
        }
        fold_four(folded, first.words);
        fold_four(folded, second.words);
        masks.first = later_masks(masks.first, masks.second);
        masks.second = later_masks(masks.second, masks.first);
    }
    done = next + rest - index;
    if (done) {
        lane->scrambler = state_after(masks, rest);
        lane->crc32 = finish_crc32(lane->crc32, done, folded, lane->word + next,
                                   rest);
        lane->position += done;
    }
    return done;
}
#endif
