/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The transmitter's lanes in AVX2. Disparity makes each word of a lane wait for
 * the one before, so a vector holds one word time of four lanes.
 */
#include "tx.h"

#ifdef ILKN_SIMD_BUILT
#include "simd_crc32.h"
#include "simd_masks.h"

/* Four logical lanes. Those past the last in use point at scratch space. */
typedef struct IlknLaneGroup {
    IlknFramer *framer[ILKN_GROUP];
    uint64_t *bits[ILKN_GROUP];
    IlknMaskRing *masks;
    const IlknSettings *settings;
    const IlknStrip *strip;
    unsigned first;
} IlknLaneGroup;

/* A group's bit streams, which are equally long, during eight rows. */
typedef struct IlknPacker {
    uint64_t *bits[ILKN_GROUP]; /* row n completes their chunk n */
    const IlknPlace *place;     /* row n's is 3n places on */
    __m256i pending;            /* the start of the next chunk */
    __m256i even_chunk;         /* to be written with the one after it */
} IlknPacker;

typedef struct IlknScrambledRow {
    __m256i words;
    __m256i own;                /* twice each word's disparity */
} IlknScrambledRow;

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

static ILKN_SIMD_INLINE void write_two(IlknPacker *packer, size_t chunk,
                                       __m256i first, __m256i second)
{
    uint64_t **bits = packer->bits;

    _mm256_storeu2_m128i((void *)&bits[2][chunk], (void *)&bits[0][chunk],
                         _mm256_unpacklo_epi64(first, second));
    _mm256_storeu2_m128i((void *)&bits[3][chunk], (void *)&bits[1][chunk],
                         _mm256_unpackhi_epi64(first, second));
}

static ILKN_SIMD_INLINE void pass_chunks(IlknPacker *packer, size_t count)
{
#pragma GCC unroll 4
    for (unsigned i = 0; i < ILKN_GROUP; i++) {
        packer->bits[i] += count;
    }
}

/* Once in 21 or 22 rows, a header completes a chunk of its own. */
static ILKN_SIMD_INLINE void pack_long_row(IlknPacker *packer, size_t row,
                                           __m256i header)
{
    __m256i chunk;

    packer->place -= 64;
    chunk = packer->pending |
            _mm256_srlv_epi64(header, packer->place[3 * row].start);
    write_two(packer, row & -2, row % 2 ? packer->even_chunk : chunk, chunk);
    pass_chunks(packer, 1);
    packer->even_chunk = chunk;
    packer->pending = _mm256_setzero_si256();
}

static ILKN_SIMD_INLINE void pack_row(IlknPacker *packer, size_t row,
                                      __m256i header, __m256i payload)
{
    const IlknPlace *place;
    __m256i chunk;

    if (ilkn_is_in_next_chunk(&packer->place[3 * row])) {
        pack_long_row(packer, row, header);
    }
    place = &packer->place[3 * row];
    chunk = packer->pending | _mm256_sllv_epi64(header, place->rest) |
            _mm256_srlv_epi64(payload, place->start);
    packer->pending = _mm256_sllv_epi64(payload, place->rest);
    if (row % 2) {
        write_two(packer, row - 1, packer->even_chunk, chunk);
    } else {
        packer->even_chunk = chunk;
    }
}

static ILKN_SIMD_INLINE IlknScrambledRow scramble_row(__m256i words,
                                                      __m256i masks)
{
    words ^= masks;
    return (IlknScrambledRow) {
        .words = words,
        .own = _mm256_sub_epi32(ones_times_four(words),
                                _mm256_set1_epi64x(2 * 65)),
    };
}

static ILKN_SIMD_INLINE void encode_row(IlknPacker *packer, size_t row,
                                        __m256i *deficit,
                                        IlknScrambledRow scrambled,
                                        const uint8_t *framing)
{
    __m256i invert = choose_inversion(deficit, scrambled.own);
    __m256i header = _mm256_cvtepu8_epi64(_mm_loadu_si32(framing)) |
                     (invert & _mm256_set1_epi64x(ILKN_HEADER_INVERTED));

    pack_row(packer, row, header, scrambled.words ^ invert);
}

static ILKN_SIMD_INLINE IlknPacker start_packer(const IlknLaneGroup *group,
                                                unsigned at)
{
    IlknPacker packer = { .place = ilkn_place_of(at) };
    uint64_t **bits = packer.bits;

#pragma GCC unroll 4
    for (unsigned i = 0; i < ILKN_GROUP; i++) {
        bits[i] = group->bits[i] + at / 64;
    }
    if (at % 64) {
        packer.pending = _mm256_setr_epi64x(*bits[0], *bits[1], *bits[2],
                                            *bits[3]) &
                         _mm256_set1_epi64x(~(UINT64_MAX >> at % 64));
    }
    return packer;
}

/* Returns the lanes' deficits. */
static ILKN_SIMD_INLINE __m256i load_framers(const IlknLaneGroup *group,
                                             IlknGroupState *state)
{
    uint32_t deficit[ILKN_GROUP];

#pragma GCC unroll 4
    for (unsigned i = 0; i < ILKN_GROUP; i++) {
        state->scrambler[i] = group->framer[i]->scrambler;
        state->crc32[i] = group->framer[i]->crc32;
        deficit[i] = -2 * group->framer[i]->disparity - 1;
    }
    return _mm256_setr_epi64x(deficit[0], deficit[1], deficit[2], deficit[3]);
}

/* Whole chunks go down a socket, so this also clears the bits from @end on. */
static ILKN_SIMD_INLINE void save_framers(const IlknLaneGroup *group,
                                          const IlknGroupState *state,
                                          __m256i deficit, unsigned end)
{
#pragma GCC unroll 4
    for (unsigned i = 0; i < ILKN_GROUP; i++) {
        *group->framer[i] = (IlknFramer) {
            .scrambler = state->scrambler[i],
            .crc32 = state->crc32[i],
            .disparity = ((int32_t)deficit[i] + 1) / -2,
        };
        group->bits[i][end / 64] &= ~(UINT64_MAX >> end % 64);
    }
}

/* Returns the deficits after @rows. It moves the CRC32s on only @with_crc32. */
static ILKN_SIMD_INLINE __m256i encode_rows(const IlknLaneGroup *group,
                                            IlknGroupState *state,
                                            __m256i deficit, unsigned time,
                                            unsigned rows, bool with_crc32)
{
    const uint64_t *word = group->strip->word + group->first;
    const uint8_t *framing = group->strip->kind + group->first;
    size_t stride = group->settings->lanes;
    IlknWaitingRows waiting ILKN_UNINITIALIZED;
    IlknReflectedCrcs crcs = ilkn_start_crcs(&waiting);
    IlknPacker packer = start_packer(group, time * ILKN_WORD_BITS);
    /* After each of the latest rows, as some may be too many. */
    __m256i deficits[8] ILKN_UNINITIALIZED;

    for (unsigned done = 0; done < rows; done += 8) {
        const __m256i *mask = ilkn_next_masks(group->masks);
        IlknScrambledRow scrambled[8] ILKN_UNINITIALIZED;

        /* Each row is scrambled a turn early, so the CPU has work to hand. */
#pragma GCC unroll 9
        for (size_t row = 0; row <= 8; row++) {
            if (row < 8) {
                __m256i words = ilkn_load256(word);

                if (with_crc32) {
                    ilkn_add_to_crcs(&crcs, row, words);
                }
                scrambled[row] = scramble_row(words, mask[row]);
                ILKN_NEXT_ROW(word, stride);
            }
            if (row) {
                encode_row(&packer, row - 1, &deficit, scrambled[row - 1],
                           framing);
                deficits[row - 1] = deficit;
                /* Or compilers would fetch it back from there. */
                asm("" : "+m"(deficits[row - 1]), "+x"(deficit));
                ILKN_NEXT_ROW(framing, stride);
            }
        }
        pass_chunks(&packer, 8);
        packer.place += 3 * 8;
        ilkn_replace_masks(group->masks);
    }
    write_two(&packer, 0, packer.pending, packer.pending);
    if (with_crc32) {
        ilkn_end_crcs(crcs, state, rows);
    }
    return deficits[(rows - 1) % 8];
}

static ILKN_SIMD void encode(const IlknLaneGroup *group, unsigned time,
                             unsigned rows)
{
    IlknGroupState state;
    __m256i deficit = load_framers(group, &state);

    ilkn_start_masks(group->masks, &state);
    /* The other way is quicker once three quarters of the words repeat. */
    if (4 * group->strip->repeats > rows * group->settings->lanes) {
        deficit = encode_rows(group, &state, deficit, time, rows, true);
    } else {
        deficit = encode_rows(group, &state, deficit, time, rows, false);
        ilkn_add_idles_to_crcs(&state, group->settings, group->strip,
                               group->first, rows);
    }
    ilkn_end_masks(group->masks, &state, rows);
    save_framers(group, &state, deficit, (time + rows) * ILKN_WORD_BITS);
}

void ilkn_simd_send_rows(IlknTx *tx, IlknStrip *strip, IlknBlock *block,
                         unsigned time, unsigned rows)
{
    unsigned lanes = tx->settings.lanes;
    uint64_t spare_bits[ILKN_LANE_CHUNKS] ILKN_UNINITIALIZED;
    IlknFramer spare_framer = { 0 };

    /* A row too many must not set bits outside its own header. */
    memset(strip->kind + rows * lanes, 0, -rows % 8 * lanes);
    spare_bits[time * ILKN_WORD_BITS / 64] = 0;
    for (unsigned first = 0; first < lanes; first += ILKN_GROUP) {
        IlknLaneGroup group = {
            .masks = &tx->masks[first / ILKN_GROUP],
            .settings = &tx->settings,
            .strip = strip,
            .first = first,
        };

        for (unsigned i = 0; i < ILKN_GROUP; i++) {
            unsigned lane = tx->settings.lane_map[first + i];
            bool used = first + i < lanes;

            group.framer[i] = used ? &tx->framer[lane] : &spare_framer;
            group.bits[i] = used ? block->lane[lane] : spare_bits;
        }
        encode(&group, time, rows);
    }
}
#endif
