// SPDX-License-Identifier: GPL-2.0
/* The short cuts for repeated Idles, against taking every word: equal bits and equal state. */
#include <string.h>

#include "protocol/rx.h"
#include "protocol/tx.h"

#include "traffic.h"

#define MOST_ENTRIES	400
#define LINKS		60
#define BLOCKS		150

struct side {
	IlknTx tx;
	IlknRx rx;
	IlknBlock block;
	unsigned int bursts_left;
	unsigned int pushes;
	bool resyncing;
	bool incomplete;
	bool heard[MOST_ENTRIES];
};

/* The last needs to hear only changes. */
static struct side plain, quick, knowing;
static bool xon[MOST_ENTRIES];

static bool next_burst(void *opaque, IlknBurst *burst, uint8_t *data)
{
	struct side *side = opaque;

	if (!side->bursts_left)
		return false;
	burst->length = 1 + --side->bursts_left * 13 % 64;
	burst->sop = true;
	burst->eop = true;
	memset(data, (int)burst->length, burst->length);
	return true;
}

static uint32_t pull_calendar(void *opaque, unsigned int first, unsigned int count)
{
	uint32_t bits = 0;

	for (unsigned int i = 0; i < count; i++)
		bits |= (uint32_t)xon[first + i] << i;
	return bits;
}

static void take_burst(void *opaque, const IlknBurst *burst, const uint8_t *data)
{
}

/* Like the card, which can be told at any time to wait for a whole calendar */
static void push_calendar(void *opaque, unsigned int first, uint32_t bits, unsigned int count)
{
	struct side *side = opaque;

	side->pushes++;
	side->resyncing &= first != 0;
	for (unsigned int i = 0; i < count && !side->resyncing; i++)
		side->heard[first + i] = bits >> i & 1;
	side->incomplete &= side->resyncing || first + count < side->rx.settings.calendar_length;
}

static void forget(void *opaque, IlknLoss cause)
{
	struct side *side = opaque;

	memset(side->heard, 0, sizeof(side->heard));
	side->resyncing = true;
	side->incomplete = true;
}

static const IlknTxOps tx_ops = { next_burst, pull_calendar, NULL };
static const IlknRxOps rx_ops = { take_burst, push_calendar, forget };

static void start_side(struct side *side, const IlknSettings *sent, const IlknSettings *expected)
{
	ilkn_tx_init(&side->tx, sent->lanes, sent, &tx_ops, side);
	ilkn_rx_init(&side->rx, sent->lanes, expected, &rx_ops, side);
	side->tx.calendar_is_steady = side != &plain;
	side->rx.skips_repeats = side != &plain;
	forget(side, ILKN_LOSS_ALIGNMENT);
}

static void start_link(uint64_t *seed)
{
	IlknSettings sent = ilkn_settings_default(random_in(seed, 1, 8)), expected;

	sent.metaframe = random_in(seed, 100, 600);
	sent.calendar_length = random_in(seed, 0, 3) ? random_in(seed, 1, MOST_ENTRIES) : 0;
	if (!random_in(seed, 0, 2))
		sent.multi_use = ILKN_MULTI_USE_CALENDAR;
	if (!random_in(seed, 0, 3))
		sent.rate = ILKN_FULL_RATE / 50;
	expected = sent;
	if (!random_in(seed, 0, 2))
		expected.calendar_length = random_in(seed, 0, MOST_ENTRIES);

	start_side(&plain, &sent, &expected);
	start_side(&quick, &sent, &expected);
	start_side(&knowing, &sent, &expected);
}

static void run_block(struct side *side, uint64_t seed)
{
	side->bursts_left = random_in(&seed, 0, 2) ? 0 : random_in(&seed, 1, 10);
	if (!random_in(&seed, 0, 3))
		side->tx.user_byte = seed;
	ilkn_tx_run(&side->tx, &side->block, random_in(&seed, 1, ILKN_BLOCK_MAX_WORD_TIMES));
	if (!random_in(&seed, 0, 9))
		ilkn_bit_flip(side->block.lane[0],
			      random_in(&seed, 0, ilkn_block_bits(&side->block) - 1));
	if (!random_in(&seed, 0, 9))
		forget(side, ILKN_LOSS_CRC24);
	if (!random_in(&seed, 0, 29)) {
		ilkn_rx_configure(&side->rx, &side->rx.settings);
		side->rx.status = (IlknRxStatus) { .aligned = side->rx.status.aligned };
	}
	side->rx.knows_calendar = side == &knowing && !side->incomplete;
	ilkn_rx_run(&side->rx, &side->block);
}

static void compare(const struct side *side)
{
	for (unsigned int lane = 0; lane < plain.block.lanes; lane++)
		assert_false(memcmp(plain.block.lane[lane], side->block.lane[lane],
				    8UL * ilkn_block_chunks(&plain.block)));
	assert_memory_equal(&plain.tx.counters, &side->tx.counters, sizeof(plain.tx.counters));
	assert_int_equal(plain.tx.tokens, side->tx.tokens);
	assert_memory_equal(&plain.rx.counters, &side->rx.counters, sizeof(plain.rx.counters));
	assert_memory_equal(&plain.rx.status, &side->rx.status, sizeof(plain.rx.status));
	assert_int_equal(plain.rx.phase, side->rx.phase);
	assert_int_equal(plain.rx.distance, side->rx.distance);
	assert_int_equal(plain.rx.calendar_word, side->rx.calendar_word);
	assert_memory_equal(plain.heard, side->heard, sizeof(plain.heard));
}

static void short_cuts_change_nothing(void **state)
{
	uint64_t seed = 1;

	for (int link = 0; link < LINKS; link++) {
		start_link(&seed);
		for (int block = 0; block < BLOCKS; block++) {
			xon[random_in(&seed, 0, MOST_ENTRIES - 1)] ^= random_in(&seed, 0, 1);
			run_block(&plain, seed);
			run_block(&quick, seed);
			run_block(&knowing, seed);
			compare(&quick);
			compare(&knowing);
		}
		assert_true(plain.rx.counters.bursts);
	}
	assert_true(quick.pushes < plain.pushes / 2);
	assert_true(knowing.pushes < quick.pushes);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(short_cuts_change_nothing) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
