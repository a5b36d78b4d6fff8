/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The transmitter's loops in AVX2. Disparity makes each word of a lane wait for
 * the one before, so a vector holds one word time of four lanes.
 */
#include "simd.h"
#include "tx.h"

#ifdef ILKN_SIMD_BUILT
#include "simd_crc.h"

#define GROUP 4

/* Four logical lanes. Those past the last in use point at scratch space. */
typedef struct IlknLaneGroup {
    IlknFramer *framer[GROUP];
    uint64_t *bits[GROUP];
    const uint64_t *word;       /* the first row */
    const uint8_t *framing;
    size_t stride;              /* from one row to the next */
} IlknLaneGroup;

/* Appends words to four bit streams that are equally long. */
typedef struct IlknPacker {
    __m256i pending;            /* the start of chunk number @chunk */
    __m256i header_shift;       /* 61 - @fill */
    __m256i payload_shift;      /* @fill + 3 */
    size_t chunk;
    int fill;                   /* bits in @pending */
} IlknPacker;

ILKN_SIMD uint32_t ilkn_simd_load_data(uint32_t crc24, uint64_t *word,
                                       const uint8_t *data, size_t count)
{
    const uint64_t *factor = ilkn_clmul_factors(&ilkn_clmul24_table, count);
    __m128i sum = ilkn_clmul_start(crc24, factor);
    size_t i = 0;

#pragma GCC unroll 2
    for (; i < (count & -4); i += 4) {
        __m256i words = ilkn_swap_bytes(ilkn_load256(data + 8 * i));

        ilkn_store256(word + i, words);
        sum ^= ilkn_clmul_four(word + i, factor + i);
    }
    for (; i < count; i++) {
        word[i] = ilkn_load_be64(data + 8 * i);
        sum ^= ilkn_clmul_one(word[i], factor + i);
    }
    return ilkn_clmul_finish(&ilkn_clmul24_table, sum);
}

static ILKN_SIMD void add_to_crc32(const IlknLaneGroup *group, size_t rows)
{
    const IlknClmulTable *table = &ilkn_clmul32_table;
    const uint64_t *factor = ilkn_clmul_factors(table, rows);
    const uint64_t *word = group->word;
    __m128i sum0 = ilkn_clmul_start(group->framer[0]->crc32, factor);
    __m128i sum1 = ilkn_clmul_start(group->framer[1]->crc32, factor);
    __m128i sum2 = ilkn_clmul_start(group->framer[2]->crc32, factor);
    __m128i sum3 = ilkn_clmul_start(group->framer[3]->crc32, factor);

#pragma GCC unroll 2
    for (size_t row = 0; row < rows; row++, word += group->stride) {
        __m128i low = ilkn_load128(word), high = ilkn_load128(word + 2);
        __m128i by = ilkn_load64(factor + row);

        sum0 ^= _mm_clmulepi64_si128(low, by, 0x00);
        sum1 ^= _mm_clmulepi64_si128(low, by, 0x01);
        sum2 ^= _mm_clmulepi64_si128(high, by, 0x00);
        sum3 ^= _mm_clmulepi64_si128(high, by, 0x01);
    }
    group->framer[0]->crc32 = ilkn_clmul_finish(table, sum0);
    group->framer[1]->crc32 = ilkn_clmul_finish(table, sum1);
    group->framer[2]->crc32 = ilkn_clmul_finish(table, sum2);
    group->framer[3]->crc32 = ilkn_clmul_finish(table, sum3);
}

/*
 * The scrambler's mask after @first and @second. Its polynomial, squared,
 * makes output k + 116 the XOR of outputs k and k + 38.
 */
static ILKN_SIMD_INLINE __m256i third_mask(__m256i first, __m256i second)
{
    return _mm256_slli_epi64(first, 12) ^ _mm256_slli_epi64(first, 50) ^
           _mm256_srli_epi64(second, 52) ^ _mm256_srli_epi64(second, 14);
}

static ILKN_SIMD_INLINE __m256i ones_times_four(__m256i words)
{
    const __m256i ones = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 4, 4, 8, 4, 8, 8, 12, 4, 8, 8, 12, 8, 12, 12, 16));
    const __m256i middle = _mm256_set1_epi8(16);
    const __m256i nibble = _mm256_set1_epi8(15);

    /* Counted up and down from a middle, their difference is their sum. */
    return _mm256_sad_epu8(
        _mm256_shuffle_epi8(_mm256_add_epi8(middle, ones), words & nibble),
        _mm256_shuffle_epi8(_mm256_sub_epi8(middle, ones),
                            _mm256_srli_epi64(words, 4) & nibble));
}

/*
 * All ones for each word that 64B/67B inverts. The low half of each element of
 * @balance holds 2 * disparity + 1. As that is odd, it never equals a word's
 * doubled disparity, and their XOR always has a sign.
 */
static ILKN_SIMD_INLINE __m256i choose_inversion(__m256i *balance,
                                                 __m256i words)
{
    __m256i own = _mm256_sub_epi32(ones_times_four(words),
                                   _mm256_set1_epi64x(2 * 65));
    __m256i unlike = own ^ *balance;

    *balance = _mm256_sub_epi32(*balance, _mm256_sign_epi32(own, unlike));
    return _mm256_cmpgt_epi64(_mm256_set1_epi64x(1LL << 31), unlike);
}

static ILKN_SIMD_INLINE void store_chunk(const IlknLaneGroup *group,
                                         size_t chunk, __m256i bits)
{
    __m128i low = _mm256_castsi256_si128(bits);
    __m128i high = _mm256_extracti128_si256(bits, 1);

    _mm_storel_epi64((void *)&group->bits[0][chunk], low);
    _mm_storeh_pi((void *)&group->bits[1][chunk], _mm_castsi128_ps(low));
    _mm_storel_epi64((void *)&group->bits[2][chunk], high);
    _mm_storeh_pi((void *)&group->bits[3][chunk], _mm_castsi128_ps(high));
}

static ILKN_SIMD_INLINE void set_fill(IlknPacker *packer, int fill)
{
    packer->fill = fill;
    packer->header_shift = _mm256_set1_epi64x(61 - fill);
    packer->payload_shift = _mm256_set1_epi64x(fill + 3);
}

static ILKN_SIMD_INLINE IlknPacker start_packing(const IlknLaneGroup *group,
                                                 unsigned at)
{
    IlknPacker packer = { .chunk = at / 64 };

    packer.pending = _mm256_setr_epi64x(group->bits[0][packer.chunk],
                                        group->bits[1][packer.chunk],
                                        group->bits[2][packer.chunk],
                                        group->bits[3][packer.chunk]) &
                     _mm256_set1_epi64x(~(UINT64_MAX >> at % 64));
    set_fill(&packer, at % 64);
    return packer;
}

static ILKN_SIMD_INLINE void pack(IlknPacker *packer,
                                  const IlknLaneGroup *group, __m256i header,
                                  __m256i payload)
{
    const __m256i three = _mm256_set1_epi64x(3);

    if (__builtin_expect(packer->fill >= 61, 0)) {
        /* The header ends this chunk, and the word fills the next as well. */
        store_chunk(group, packer->chunk++, packer->pending |
                    _mm256_srli_epi64(header, packer->fill - 61));
        packer->pending = _mm256_setzero_si256();
        set_fill(packer, packer->fill - 64);
    }
    store_chunk(group, packer->chunk++, packer->pending |
                _mm256_sllv_epi64(header, packer->header_shift) |
                _mm256_srlv_epi64(payload, packer->payload_shift));
    packer->pending = _mm256_sllv_epi64(payload, packer->header_shift);
    packer->fill += 3;
    packer->header_shift = _mm256_sub_epi64(packer->header_shift, three);
    packer->payload_shift = _mm256_add_epi64(packer->payload_shift, three);
}

/* @group comes by value, so that no store to a lane can seem to change it. */
static ILKN_SIMD void encode(IlknLaneGroup group, unsigned time, size_t rows)
{
    const __m256i inverted = _mm256_set1_epi64x(ILKN_HEADER_INVERTED);
    IlknPacker packer = start_packing(&group, time * ILKN_WORD_BITS);
    uint64_t masks[2][GROUP], balances[GROUP];
    __m256i mask, next_mask, balance;

    for (unsigned i = 0; i < GROUP; i++) {
        uint64_t scrambler = group.framer[i]->scrambler;

        masks[0][i] = ilkn_scrambler_next(&scrambler);
        masks[1][i] = ilkn_scrambler_next(&scrambler);
        balances[i] = (uint32_t)(2 * group.framer[i]->disparity + 1);
    }
    mask = ilkn_load256(masks[0]);
    next_mask = ilkn_load256(masks[1]);
    balance = ilkn_load256(balances);

#pragma GCC unroll 2
    for (size_t i = 0; i != rows * group.stride; i += group.stride) {
        __m256i framing = _mm256_cvtepu8_epi64(
            _mm_loadu_si32(group.framing + i));
        __m256i words = ilkn_load256(group.word + i) ^ mask;
        __m256i invert = choose_inversion(&balance, words);
        __m256i later_mask = third_mask(mask, next_mask);

        pack(&packer, &group, framing | (invert & inverted), words ^ invert);
        mask = next_mask;
        next_mask = later_mask;
    }
    store_chunk(&group, packer.chunk, packer.pending);

    ilkn_store256(masks[0], mask);
    ilkn_store256(balances, balance);
    for (unsigned i = 0; i < GROUP; i++) {
        group.framer[i]->scrambler = masks[0][i] >> 6;
        group.framer[i]->disparity = ((int32_t)balances[i] - 1) / 2;
    }
}

ILKN_SIMD void ilkn_simd_send_rows(IlknTx *tx, IlknBlock *block, unsigned time,
                                   unsigned rows)
{
    unsigned lanes = tx->settings.lanes;
    uint64_t spare_bits[ILKN_LANE_CHUNKS];
    IlknFramer spare_framer = { 0 };

    spare_bits[time * ILKN_WORD_BITS / 64] = 0;
    for (unsigned first = 0; first < lanes; first += GROUP) {
        IlknLaneGroup group = {
            .word = tx->word + first,
            .framing = tx->framing + first,
            .stride = lanes,
        };

        for (unsigned i = 0; i < GROUP; i++) {
            unsigned lane = tx->settings.lane_map[first + i];
            bool used = first + i < lanes;

            group.framer[i] = used ? &tx->framer[lane] : &spare_framer;
            group.bits[i] = used ? block->lane[lane] : spare_bits;
        }
        add_to_crc32(&group, rows);
        encode(group, time, rows);
    }
}
#endif
