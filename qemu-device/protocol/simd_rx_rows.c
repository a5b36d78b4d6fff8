/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The receiver's payload in AVX2, on a link without skew. Its lanes agree on
 * where words start, so a vector can hold one word time of four lanes, and
 * needs no destriping.
 */
#include "rx.h"

#ifdef ILKN_SIMD_BUILT
#include "simd_crc32.h"
#include "simd_masks.h"

/* A group's bit streams during eight rows. */
typedef struct IlknUnpacker {
    const uint64_t *bits[ILKN_GROUP];   /* row n starts in their chunk n */
    const IlknPlace *place;             /* row n's is 3n places on */
    __m256i chunk;                      /* the latest that was read */
    __m256i odd_chunk;                  /* read with the one before it */
} IlknUnpacker;

typedef struct IlknUnpackedRow {
    __m256i head;                       /* with the headers on top */
    __m256i words;                      /* with any inversion undone */
} IlknUnpackedRow;

static ILKN_SIMD_INLINE __m256i read_chunk(IlknUnpacker *unpacker, size_t chunk)
{
    const uint64_t **bits = unpacker->bits;

    if (chunk % 2) {
        unpacker->chunk = unpacker->odd_chunk;
    } else {
        __m256i even = ilkn_load_halves(bits[0] + chunk, bits[2] + chunk);
        __m256i odd = ilkn_load_halves(bits[1] + chunk, bits[3] + chunk);

        unpacker->chunk = _mm256_unpacklo_epi64(even, odd);
        unpacker->odd_chunk = _mm256_unpackhi_epi64(even, odd);
    }
    return unpacker->chunk;
}

static ILKN_SIMD_INLINE void pass_chunks(IlknUnpacker *unpacker, size_t count)
{
#pragma GCC unroll 4
    for (unsigned i = 0; i < ILKN_GROUP; i++) {
        unpacker->bits[i] += count;
    }
}

static ILKN_SIMD_INLINE IlknUnpackedRow unpack_row(IlknUnpacker *unpacker,
                                                   size_t row)
{
    const IlknPlace *place = &unpacker->place[3 * row];
    __m256i head = _mm256_sllv_epi64(unpacker->chunk, place[-3].start), words;

    /* Once in 21 or 22 rows, a header reaches the end of its chunk. */
    if (ilkn_is_in_next_chunk(place)) {
        pass_chunks(unpacker, 1);
        read_chunk(unpacker, row & -2);
        head |= _mm256_srlv_epi64(read_chunk(unpacker, row), place[-3].rest);
        unpacker->place -= 64;
    }
    place = &unpacker->place[3 * row];
    words = _mm256_sllv_epi64(unpacker->chunk, place->start);
    words |= _mm256_srlv_epi64(read_chunk(unpacker, row + 1), place->rest);
    return (IlknUnpackedRow) {
        .head = head,
        .words = words ^ _mm256_cmpgt_epi64(_mm256_setzero_si256(), head),
    };
}

/* The headers of two rows, in 32 bits each. */
static ILKN_SIMD_INLINE __m256i two_headers(const __m256i *head)
{
    return _mm256_srli_epi32(_mm256_castps_si256(_mm256_shuffle_ps(
        _mm256_castsi256_ps(head[0]), _mm256_castsi256_ps(head[1]), 0xdd)), 29);
}

/* Inverted polarity cancels out in the payload, but not in the framing. */
static ILKN_SIMD_INLINE void store_framing(uint8_t *kind, size_t stride,
                                           const __m256i head[8],
                                           __m256i polarity)
{
    __m256i headers = _mm256_packs_epi16(
        _mm256_packs_epi32(two_headers(head), two_headers(head + 2)),
        _mm256_packs_epi32(two_headers(head + 4), two_headers(head + 6)));
    __m256i kinds = (headers ^ polarity) &
                    _mm256_set1_epi8(ILKN_HEADER_FRAMING);

    ilkn_store_kinds(kind, stride, _mm256_castsi256_si128(kinds),
                     _mm256_extracti128_si256(kinds, 1));
}

/* Four logical lanes. Any past the last in use repeat that one. */
typedef struct IlknLaneGroup {
    const uint64_t *bits[ILKN_GROUP];
    uint8_t flip[ILKN_GROUP];           /* all ones for inverted polarity */
    IlknMaskRing *masks;
    size_t first;
    size_t stride;                      /* from one row to the next */
} IlknLaneGroup;

/* It moves the CRC32s in @state on only @with_crc32. */
static ILKN_SIMD_INLINE void decode_rows(const IlknLaneGroup *group,
                                         IlknGroupState *state,
                                         IlknStrip *strip, unsigned time,
                                         unsigned rows, bool with_crc32)
{
    IlknWaitingRows waiting ILKN_UNINITIALIZED;
    const uint64_t *const *bits = group->bits;
    const uint8_t *flip = group->flip;
    __m256i polarity = _mm256_set_m128i(_mm_set1_epi16(flip[3] << 8 | flip[2]),
                                        _mm_set1_epi16(flip[1] << 8 | flip[0]));
    IlknUnpacker unpacker = {
        .bits = { bits[0], bits[1], bits[2], bits[3] },
        .place = ilkn_place_of(time * ILKN_WORD_BITS),
    };
    uint64_t *word = strip->word + group->first;
    size_t stride = group->stride;
    IlknReflectedCrcs crcs = ilkn_start_crcs(&waiting);

    read_chunk(&unpacker, 0);
    for (unsigned done = 0; done < rows; done += 8) {
        const __m256i *mask = ilkn_next_masks(group->masks);
        __m256i head[8] ILKN_UNINITIALIZED;

#pragma GCC unroll 8
        for (size_t row = 0; row < 8; row++) {
            IlknUnpackedRow unpacked = unpack_row(&unpacker, row);
            __m256i words = unpacked.words ^ mask[row];

            head[row] = unpacked.head;
            ilkn_store256(word, words);
            ILKN_NEXT_ROW(word, stride);
            if (with_crc32) {
                ilkn_add_to_crcs(&crcs, row, words);
            }
        }
        store_framing(strip->kind + (word - strip->word) - 8 * stride, stride,
                      head, polarity);
        pass_chunks(&unpacker, 8);
        unpacker.place += 3 * 8;
        ilkn_replace_masks(group->masks);
    }
    if (with_crc32) {
        ilkn_end_crcs(crcs, state, rows);
    }
}

/* Decodes the logical lanes from @first on, and leaves them in @state. */
static ILKN_SIMD void decode_group(IlknRx *rx, IlknStrip *strip,
                                   const IlknBlock *block, unsigned first,
                                   unsigned time, unsigned rows,
                                   IlknGroupState *state, bool with_crc32)
{
    const IlknSettings *settings = &rx->settings;
    IlknLaneGroup group = {
        .masks = &rx->masks[first / ILKN_GROUP],
        .first = first,
        .stride = settings->lanes,
    };

    for (unsigned i = 0; i < ILKN_GROUP; i++) {
        unsigned logical = ilkn_min(first + i, settings->lanes - 1);
        unsigned lane = settings->lane_map[logical];

        group.bits[i] = block->lane[lane] + time * ILKN_WORD_BITS / 64;
        group.flip[i] = -(settings->invert >> lane & 1);
        state->scrambler[i] = rx->lane[lane].scrambler;
        state->crc32[i] = rx->lane[lane].crc32;
    }
    ilkn_start_masks(group.masks, state);
    if (with_crc32) {
        decode_rows(&group, state, strip, time, rows, true);
    } else {
        decode_rows(&group, state, strip, time, rows, false);
    }
    ilkn_end_masks(group.masks, state, rows);
}

/* The first of @count words from which they all repeat with @period. */
static ILKN_SIMD size_t find_repeats(const uint64_t *word, size_t count,
                                     size_t period)
{
    size_t from = count - ilkn_min(period, count);

    for (; from >= 16; from -= 16) {
        __m256i unlike = _mm256_setzero_si256();

#pragma GCC unroll 4
        for (size_t back = 4; back <= 16; back += 4) {
            unlike |= ilkn_load256(word + from - back) ^
                      ilkn_load256(word + from - back + period);
        }
        if (!_mm256_testz_si256(unlike, unlike)) {
            break;
        }
    }
    while (from && word[from - 1] == word[from - 1 + period]) {
        from--;
    }
    return from;
}

static ILKN_SIMD bool all_legal(uint8_t *kind, size_t count)
{
    __m256i legal = _mm256_set1_epi8(1);

    memset(kind + count, ILKN_KIND_DATA, sizeof(legal));
    for (size_t i = 0; i < count; i += sizeof(legal)) {
        __m256i kinds = ilkn_load256(kind + i);

        legal &= kinds ^ _mm256_srli_epi64(kinds, 1);
    }
    return _mm256_testc_si256(legal, _mm256_set1_epi8(1));
}

bool ilkn_simd_decode_rows(IlknRx *rx, IlknStrip *strip, const IlknBlock *block,
                           unsigned time, unsigned rows)
{
    const IlknSettings *settings = &rx->settings;
    IlknGroupState states[ILKN_MAX_LANES / ILKN_GROUP] ILKN_UNINITIALIZED;
    bool expect_idles = ilkn_rx_had_steady_idles(rx);
    unsigned lanes = settings->lanes;

    /* A short last group spills into the next row, so it has to go first. */
    for (int first = ilkn_last_group(lanes); first >= 0; first -= ILKN_GROUP) {
        decode_group(rx, strip, block, first, time, rows,
                     &states[first / ILKN_GROUP], !expect_idles);
    }
    if (!all_legal(strip->kind, rows * lanes)) {
        return false;
    }
    strip->repeats = rows * lanes;
    if (expect_idles) {
        strip->repeats = find_repeats(strip->word, rows * lanes,
                                      ilkn_idle_period(settings));
        for (unsigned first = 0; first < lanes; first += ILKN_GROUP) {
            ilkn_add_idles_to_crcs(&states[first / ILKN_GROUP], settings, strip,
                                   first, rows);
        }
    }
    for (unsigned i = 0; i < lanes; i++) {
        const IlknGroupState *state = &states[i / ILKN_GROUP];
        unsigned lane = settings->lane_map[i];

        rx->lane[lane].scrambler = state->scrambler[i % ILKN_GROUP];
        rx->lane[lane].crc32 = state->crc32[i % ILKN_GROUP];
        ilkn_rx_lane_pass_payload(&rx->lane[lane], block->lane[lane], time,
                                  rows, settings->invert & 1U << lane);
    }
    return true;
}
#endif
