/* SPDX-License-Identifier: GPL-2.0-only */
/* Test patterns, which take the place of Interlaken on a lane. */
#ifndef ILKN_PROTOCOL_PRBS_H
#define ILKN_PROTOCOL_PRBS_H

#include "block.h"

/* x^7 + x^6 + 1, x^23 + x^18 + 1 and x^31 + x^28 + 1, none inverted. */
typedef enum IlknPrbsPattern {
    ILKN_PRBS7 = 7,
    ILKN_PRBS23 = 23,
    ILKN_PRBS31 = 31,
} IlknPrbsPattern;

/* One lane's generator. */
typedef struct IlknPrbs {
    unsigned order;
    unsigned tap;
    uint32_t state;             /* the latest bits, the last in bit 0 */
} IlknPrbs;

/* One lane's checker. Once locked, it counts each wrong bit once. */
typedef struct IlknPrbsChecker {
    bool locked;
    uint64_t bits;              /* checked under lock */
    uint64_t errors;
    uint64_t lock_lost;

    /* Private. */
    IlknPrbs expected;
    unsigned window_bits;
    unsigned window_errors;
} IlknPrbsChecker;

/* Each @lane starts at another point of the pattern. */
void ilkn_prbs_init(IlknPrbs *prbs, IlknPrbsPattern pattern, unsigned lane);
/* Overwrites one lane of a block. Polarity is ilkn_block_invert()'s job. */
void ilkn_prbs_generate(IlknPrbs *prbs, IlknBlock *block, unsigned lane);

void ilkn_prbs_checker_init(IlknPrbsChecker *checker, IlknPrbsPattern pattern);
/* A lane that @block lacks is silent. */
void ilkn_prbs_check(IlknPrbsChecker *checker, const IlknBlock *block,
                     unsigned lane, bool invert);

#endif
