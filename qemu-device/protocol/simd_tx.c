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
#define STRIP_ROWS 64

/* Four logical lanes. Those past the last in use point at scratch space. */
typedef struct IlknLaneGroup {
    IlknFramer *framer[GROUP];
    uint64_t *bits[GROUP];
    const uint64_t *word;       /* the next row */
    const uint8_t *framing;
    size_t stride;              /* from one row to the next */
} IlknLaneGroup;

/* Where a word goes when so many bits of its first chunk are taken. */
typedef struct IlknPlace {
    __m256i header_shift;       /* left, and for the payload's last bits too */
    __m256i payload_shift;      /* right */
} IlknPlace;

/* For -3 to 60 bits. Below 0, the chunk before has that much of the header. */
static IlknPlace places[64];
#define PLACE(bits) (&places[(bits) + 3])

typedef struct IlknScrambledRow {
    __m256i words;
    __m256i own;                /* twice each word's disparity */
} IlknScrambledRow;

/* The state of a group's lanes, whose bit streams are equally long. */
typedef struct IlknEncoder {
    __m256i mask;
    __m256i next_mask;
    __m256i deficit;
    __m256i pending;            /* the start of chunk number @chunk */
    __m128i crc32_sum[GROUP];
    const uint64_t *factor;
    const IlknScrambledRow *row;
    size_t chunk;
} IlknEncoder;

static void __attribute__((constructor)) fill_places(void)
{
    for (int bits = -3; bits <= 60; bits++) {
        for (unsigned i = 0; i < GROUP; i++) {
            PLACE(bits)->header_shift[i] = 61 - bits;
            PLACE(bits)->payload_shift[i] = bits + 3;
        }
    }
}

static ILKN_SIMD_INLINE __m128i load_four(uint64_t *word, const uint8_t *data,
                                          const uint64_t *factor)
{
    __m256i words = ilkn_swap_bytes(ilkn_load256(data));

    ilkn_store256(word, words);
    return ilkn_clmul_four(words, word, factor);
}

ILKN_SIMD uint32_t ilkn_simd_load_data(uint32_t crc24, uint64_t *word,
                                       const uint8_t *data, size_t count)
{
    const uint64_t *factor = ilkn_clmul_factors(&ilkn_clmul24_table, count);
    const uint64_t *end = word + (count & -8);
    __m128i sum = ilkn_clmul_start(crc24, factor);

    for (; word < end; word += 8, data += 64, factor += 8) {
        sum ^= load_four(word, data, factor);
        sum ^= load_four(word + 4, data + 32, factor + 4);
    }
    if (count & 4) {
        sum ^= load_four(word, data, factor);
    }
    for (size_t i = count & 4; i < count % 8; i++) {
        word[i] = ilkn_load_be64(data + 8 * i);
        sum ^= ilkn_clmul_one(word[i], factor + i);
    }
    return ilkn_clmul_finish(&ilkn_clmul24_table, sum);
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
 * @deficit holds -2 * disparity - 1. As that is odd, it never equals a word's
 * doubled disparity, and their XOR always has a sign.
 */
static ILKN_SIMD_INLINE __m256i choose_inversion(__m256i *deficit,
                                                 __m256i own)
{
    __m256i unlike = own ^ *deficit;

    *deficit = _mm256_sub_epi32(*deficit, _mm256_sign_epi32(own, unlike));
    return _mm256_cmpgt_epi64(unlike, _mm256_set1_epi64x(INT32_MAX));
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

static ILKN_SIMD_INLINE void store_two_chunks(const IlknLaneGroup *group,
                                              size_t chunk, __m256i first,
                                              __m256i second)
{
    _mm256_storeu2_m128i((void *)&group->bits[2][chunk],
                         (void *)&group->bits[0][chunk],
                         _mm256_unpacklo_epi64(first, second));
    _mm256_storeu2_m128i((void *)&group->bits[3][chunk],
                         (void *)&group->bits[1][chunk],
                         _mm256_unpackhi_epi64(first, second));
}

static ILKN_SIMD_INLINE void add_to_crc32(IlknEncoder *encoder, __m128i low,
                                          __m128i high)
{
    __m128i factor = ilkn_load64(encoder->factor++);

    encoder->crc32_sum[0] ^= _mm_clmulepi64_si128(low, factor, 0x00);
    encoder->crc32_sum[1] ^= _mm_clmulepi64_si128(low, factor, 0x01);
    encoder->crc32_sum[2] ^= _mm_clmulepi64_si128(high, factor, 0x00);
    encoder->crc32_sum[3] ^= _mm_clmulepi64_si128(high, factor, 0x01);
}

static ILKN_SIMD_INLINE void scramble_rows(IlknEncoder *encoder,
                                           IlknLaneGroup *group,
                                           IlknScrambledRow *row, size_t rows)
{
#pragma GCC unroll 2
    for (IlknScrambledRow *end = row + rows; row != end; row++) {
        __m256i later_mask = third_mask(encoder->mask, encoder->next_mask);
        __m256i words = ilkn_load256(group->word);

        add_to_crc32(encoder, _mm256_castsi256_si128(words),
                     ilkn_load128(group->word + 2));
        words ^= encoder->mask;
        row->words = words;
        row->own = _mm256_sub_epi32(ones_times_four(words),
                                    _mm256_set1_epi64x(2 * 65));
        encoder->mask = encoder->next_mask;
        encoder->next_mask = later_mask;
        group->word += group->stride;
    }
}

/* Takes the next row through 64B/67B, and returns its payloads. */
static ILKN_SIMD_INLINE __m256i encode_row(IlknEncoder *encoder,
                                           IlknLaneGroup *group,
                                           __m256i *header)
{
    const IlknScrambledRow *row = encoder->row++;
    __m256i invert = choose_inversion(&encoder->deficit, row->own);

    *header = _mm256_cvtepu8_epi64(_mm_loadu_si32(group->framing)) |
              (invert & _mm256_set1_epi64x(ILKN_HEADER_INVERTED));
    group->framing += group->stride;
    return row->words ^ invert;
}

/* Returns a whole chunk, and leaves three more bits pending than there were. */
static ILKN_SIMD_INLINE __m256i pack(IlknEncoder *encoder,
                                     const IlknPlace *place, __m256i header,
                                     __m256i payload)
{
    __m256i chunk = encoder->pending |
                    _mm256_sllv_epi64(header, place->header_shift) |
                    _mm256_srlv_epi64(payload, place->payload_shift);

    encoder->pending = _mm256_sllv_epi64(payload, place->header_shift);
    return chunk;
}

static ILKN_SIMD_INLINE __m256i next_chunk(IlknEncoder *encoder,
                                           IlknLaneGroup *group,
                                           const IlknPlace *place)
{
    __m256i header, payload = encode_row(encoder, group, &header);

    return pack(encoder, place, header, payload);
}

/* Sends @rows that each complete one chunk, with @fill bits pending. */
static ILKN_SIMD_INLINE void send_run(IlknEncoder *encoder,
                                      IlknLaneGroup *group, int fill,
                                      unsigned rows)
{
    size_t end = encoder->chunk + (rows & -2);

    for (; encoder->chunk != end; encoder->chunk += 2, fill += 6) {
        __m256i first = next_chunk(encoder, group, PLACE(fill));
        __m256i second = next_chunk(encoder, group, PLACE(fill + 3));

        store_two_chunks(group, encoder->chunk, first, second);
    }
    if (rows % 2) {
        __m256i last = next_chunk(encoder, group, PLACE(fill));

        store_chunk(group, encoder->chunk++, last);
    }
}

/* With 61 to 63 bits pending, a row completes two chunks. */
static ILKN_SIMD_INLINE void send_long_row(IlknEncoder *encoder,
                                           IlknLaneGroup *group, int fill)
{
    __m256i header, payload = encode_row(encoder, group, &header);
    __m256i first = encoder->pending | _mm256_srli_epi64(header, fill - 61);

    encoder->pending = _mm256_setzero_si256();
    store_two_chunks(group, encoder->chunk, first,
                     pack(encoder, PLACE(fill - 64), header, payload));
    encoder->chunk += 2;
}

static ILKN_SIMD_INLINE __m256i vector_of(const uint64_t value[GROUP])
{
    return _mm256_setr_epi64x(value[0], value[1], value[2], value[3]);
}

static ILKN_SIMD_INLINE IlknEncoder load_encoder(const IlknLaneGroup *group,
                                                 unsigned at, unsigned rows)
{
    IlknEncoder encoder = {
        .factor = ilkn_clmul_factors(&ilkn_clmul32_table, rows),
        .chunk = at / 64,
    };
    uint64_t mask[GROUP], next_mask[GROUP], deficit[GROUP], pending[GROUP];

#pragma GCC unroll 4
    for (unsigned i = 0; i < GROUP; i++) {
        IlknFramer framer = *group->framer[i];

        mask[i] = ilkn_scrambler_next(&framer.scrambler);
        next_mask[i] = ilkn_scrambler_next(&framer.scrambler);
        deficit[i] = (uint32_t)(-2 * framer.disparity - 1);
        pending[i] = group->bits[i][at / 64] & ~(UINT64_MAX >> at % 64);
        encoder.crc32_sum[i] = ilkn_clmul_start(framer.crc32, encoder.factor);
    }
    encoder.mask = vector_of(mask);
    encoder.next_mask = vector_of(next_mask);
    encoder.deficit = vector_of(deficit);
    encoder.pending = vector_of(pending);
    return encoder;
}

static ILKN_SIMD_INLINE void save_encoder(const IlknEncoder *encoder,
                                          const IlknLaneGroup *group)
{
    uint64_t mask[GROUP], deficit[GROUP];

    store_chunk(group, encoder->chunk, encoder->pending);
    ilkn_store256(mask, encoder->mask);
    ilkn_store256(deficit, encoder->deficit);
#pragma GCC unroll 4
    for (unsigned i = 0; i < GROUP; i++) {
        IlknFramer *framer = group->framer[i];

        framer->scrambler = mask[i] >> 6;
        framer->disparity = ((int32_t)deficit[i] + 1) / -2;
        framer->crc32 = ilkn_clmul_finish(&ilkn_clmul32_table,
                                          encoder->crc32_sum[i]);
    }
}

static ILKN_SIMD_INLINE void send_strip(IlknEncoder *encoder,
                                        IlknLaneGroup *group, unsigned time,
                                        unsigned rows)
{
    int fill = time * ILKN_WORD_BITS % 64;

    while (rows) {
        int run = ilkn_min((63 - fill) / 3, rows);

        if (run) {
            send_run(encoder, group, fill, run);
            rows -= run;
            fill += 3 * run;
        } else {
            send_long_row(encoder, group, fill);
            rows--;
            fill -= 61;
        }
    }
}

/*
 * Two short loops beat one long one, whose chain of results is more than the
 * CPU can overlap. @group is a copy, so that no store can seem to alter it.
 */
static ILKN_SIMD void encode(IlknLaneGroup group, unsigned time, unsigned rows)
{
    IlknEncoder encoder = load_encoder(&group, time * ILKN_WORD_BITS, rows);
    IlknScrambledRow strip[STRIP_ROWS];

    for (unsigned done = 0; done < rows; done += STRIP_ROWS) {
        unsigned count = ilkn_min(rows - done, STRIP_ROWS);

        scramble_rows(&encoder, &group, strip, count);
        encoder.row = strip;
        send_strip(&encoder, &group, time + done, count);
    }
    save_encoder(&encoder, &group);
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
        encode(group, time, rows);
    }
}
#endif
