/* SPDX-License-Identifier: GPL-2.0-only */
/* PRBS generator and self-synchronising checker. */
#include "prbs.h"

#define GOOD_BITS_TO_LOCK   128
#define WINDOW_BITS         512
/* Noise gives half of the bits wrong; no usable lane gives a quarter. */
#define ERRORS_TO_UNLOCK    (WINDOW_BITS / 4)

void ilkn_prbs_init(IlknPrbs *prbs, IlknPrbsPattern pattern, unsigned lane)
{
    prbs->order = pattern;
    prbs->tap = pattern == ILKN_PRBS7 ? 6 : pattern == ILKN_PRBS23 ? 18 : 28;
    prbs->state = ilkn_low_bits(prbs->order) - lane;
}

/* Up to @tap bits follow from the state alone. */
static uint32_t predict(const IlknPrbs *prbs, unsigned count)
{
    return (prbs->state >> (prbs->order - count) ^
            prbs->state >> (prbs->tap - count)) & ilkn_low_bits(count);
}

static void shift_in(IlknPrbs *prbs, uint32_t bits, unsigned count)
{
    prbs->state = (prbs->state << count | bits) & ilkn_low_bits(prbs->order);
}

void ilkn_prbs_generate(IlknPrbs *prbs, IlknBlock *block, unsigned lane)
{
    unsigned length = ilkn_block_bits(block);

    for (unsigned at = 0; at < length; at += prbs->tap) {
        unsigned count = ilkn_min(prbs->tap, length - at);
        uint64_t bits = predict(prbs, count);

        shift_in(prbs, bits, count);
        ilkn_bits_append(block->lane[lane], at, bits << (64 - count));
    }
}

void ilkn_prbs_checker_init(IlknPrbsChecker *checker, IlknPrbsPattern pattern)
{
    *checker = (IlknPrbsChecker) { .locked = false };
    ilkn_prbs_init(&checker->expected, pattern, 0);
}

static void start_window(IlknPrbsChecker *checker)
{
    checker->window_bits = 0;
    checker->window_errors = 0;
}

static void hunt(IlknPrbsChecker *checker, uint32_t bits, unsigned count)
{
    /* A dead lane's zeros obey the polynomial too. */
    bool good = checker->expected.state &&
                bits == predict(&checker->expected, count);

    shift_in(&checker->expected, bits, count);
    checker->window_bits = good ? checker->window_bits + count : 0;
    if (checker->window_bits >= GOOD_BITS_TO_LOCK) {
        checker->locked = true;
        start_window(checker);
    }
}

static void compare(IlknPrbsChecker *checker, uint32_t bits, unsigned count)
{
    uint32_t expected = predict(&checker->expected, count);
    unsigned errors = __builtin_popcount(bits ^ expected);

    shift_in(&checker->expected, expected, count);
    checker->bits += count;
    checker->errors += errors;
    checker->window_bits += count;
    checker->window_errors += errors;
    if (checker->window_errors >= ERRORS_TO_UNLOCK) {
        checker->locked = false;
        checker->lock_lost++;
        start_window(checker);
    } else if (checker->window_bits >= WINDOW_BITS) {
        start_window(checker);
    }
}

void ilkn_prbs_check(IlknPrbsChecker *checker, const IlknBlock *block,
                     unsigned lane, bool invert)
{
    unsigned length = ilkn_block_bits(block);

    for (unsigned at = 0; at < length; at += checker->expected.tap) {
        unsigned count = ilkn_min(checker->expected.tap, length - at);
        uint64_t bits = 0;

        if (lane < block->lanes) {
            bits = ilkn_bits_get(block->lane[lane], at) ^ -(uint64_t)invert;
        }
        if (checker->locked) {
            compare(checker, bits >> (64 - count), count);
        } else {
            hunt(checker, bits >> (64 - count), count);
        }
    }
}
