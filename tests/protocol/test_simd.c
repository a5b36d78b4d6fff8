// SPDX-License-Identifier: GPL-2.0
/* The SIMD path against the portable one: equal bits, calls and state after every block. */
#include "cable/cable.h"
#include "protocol/simd.h"
#include "protocol/tx.h"

#include "foreign.h"

/* One path's transmitter and receiver. Their owner's choices come from @seed. */
struct side {
	IlknTx tx;
	IlknRx rx;
	IlknBlock block;
	uint64_t seed;
	unsigned int pause;		/* blocks until it has a burst again */
	uint64_t calls;			/* a hash of every call so far, with its arguments */
	uint32_t heard[ILKN_MAX_CALENDAR / 16];
	unsigned int losses[ILKN_LOSS_ALIGNMENT + 1];
};

static struct side portable, simd;
static IlknSettings settings;
static IlknCable cable;
static uint64_t seed;
static unsigned int longest_block;
/* The second side changes path at random, rather than keeping to SIMD. */
static bool switching;
/* The cable has no skew, so the SIMD receiver can take whole rows. It did in so many blocks. */
static bool in_rows;
static unsigned int blocks_in_rows;
/* Some blocks are only Idles, and both ends take the short cuts that the card does. */
static bool like_card;
static enum { EITHER_WIDTH, PCLMULQDQ, VPCLMULQDQ } multiplier;

static void note(struct side *side, uint64_t value)
{
	side->calls ^= value;
	side->calls = random64(&side->calls);
}

static bool next_burst(void *opaque, IlknBurst *burst, uint8_t *data)
{
	struct side *side = opaque;
	uint64_t choice = random64(&side->seed);

	note(side, side->tx.counters.data_words);
	if (side->pause) {
		side->pause--;
		return false;
	}
	if (like_card && choice % 8 == 0)
		side->pause = random_in(&side->seed, 0, 8);
	if (choice % 64 == 0)
		return false;
	burst->length = side->tx.settings.burst_max;
	if (choice & 0x100)
		burst->length = random_in(&side->seed, 1, burst->length);
	burst->sop = choice & 0x200;
	burst->eop = choice & 0x400 || burst->length % 8;
	burst->error = !(choice & 0xf000);
	burst->channel = choice >> 16;
	burst->tag = choice;
	for (unsigned int at = 0; at < burst->length; at += 8) {
		/* Data that looks like a skip word must stay data. */
		uint64_t word = choice >> 60 ? random64(&side->seed) : ILKN_SKIP_WORD;

		memcpy(data + at, &word, sizeof(word));
	}
	return true;
}

static uint32_t pull_calendar(void *opaque, unsigned int first, unsigned int count)
{
	struct side *side = opaque;

	note(side, first << 8 | count);
	if (like_card)
		return (first + 1 + side->tx.counters.bursts / 64) * 0x9e3779b1U;
	return random64(&side->seed);
}

static void packet_sent(void *opaque, unsigned int channel, uint64_t tag)
{
	note(opaque, channel);
	note(opaque, tag);
}

static void take_burst(void *opaque, const IlknBurst *burst, const uint8_t *data)
{
	note(opaque, (uint64_t)burst->length << 32 | (uint64_t)burst->channel << 16 |
	     burst->user_byte << 8 | burst->sop << 3 | burst->eop << 2 | burst->error << 1 |
	     burst->oversize);
	for (unsigned int at = 0; at < burst->length; at += 8) {
		uint64_t word = 0;

		memcpy(&word, data + at, ilkn_min(burst->length - at, sizeof(word)));
		note(opaque, word);
	}
}

static void push_calendar(void *opaque, unsigned int first, uint32_t bits, unsigned int count)
{
	struct side *side = opaque;

	/* How often Idles are heard depends on where each path cuts a block. */
	if (like_card && side->heard[first / 16] == bits)
		return;
	side->heard[first / 16] = bits;
	note(side, (uint64_t)bits << 32 | first << 8 | count);
}

static void lost(void *opaque, IlknLoss cause)
{
	struct side *side = opaque;

	note(side, cause);
	side->losses[cause]++;
}

static const IlknTxOps tx_ops = { next_burst, pull_calendar, packet_sent };
static const IlknRxOps rx_ops = { take_burst, push_calendar, lost };

/* Quicker than cmocka's, which goes a byte at a time. */
#define assert_same_bytes(a, b, size)					\
	do {								\
		if (memcmp(a, b, size))					\
			fail_msg("%s differs, with %u lanes", #a, settings.lanes); \
	} while (0)

/* The members of a structure from @first up to, but without, @end. */
static void assert_same_members(const void *first, const void *end, const void *other_first)
{
	assert_same_bytes(first, other_first, (const char *)end - (const char *)first);
}

static void compare_transmitters(void)
{
	const IlknTx *a = &portable.tx, *b = &simd.tx;

	assert_int_equal(portable.calls, simd.calls);
	assert_same_members(&a->link_healthy, &a->ops, &b->link_healthy);
	assert_same_members(&a->metaframe, &a->masks, &b->metaframe);
	assert_same_members(&portable.block, &portable.block.lane, &simd.block);
	for (unsigned int lane = 0; lane < a->physical_lanes; lane++)
		assert_same_bytes(portable.block.lane[lane], simd.block.lane[lane],
				  8 * ilkn_block_chunks(&simd.block));
}

/* A receiver that ends a block with whole rows leaves no words in its lanes. */
static void compare_lane_words(const IlknRxLane *left, const IlknRxLane *right)
{
	size_t kept = right->block_words, first = ILKN_DESKEW_WORDS + left->block_words - kept;

	assert_true(kept == left->block_words || left->block_words >= ILKN_DESKEW_WORDS);
	assert_same_bytes(left->word + first, right->word + ILKN_DESKEW_WORDS, 8 * kept);
	assert_same_bytes(left->kind + first, right->kind + ILKN_DESKEW_WORDS, kept);
}

static void compare_receivers(void)
{
	const IlknRx *a = &portable.rx, *b = &simd.rx;

	assert_int_equal(portable.calls, simd.calls);
	assert_same_members(&a->any_metaframe, &a->lane, &b->any_metaframe);
	assert_same_members(&a->sync_age, &a->idles, &b->sync_age);
	assert_same_bytes(a->data, b->data, ilkn_min(8 * a->burst_words, ILKN_MAX_BURST));
	for (unsigned int i = 0; i < a->physical_lanes; i++) {
		const IlknRxLane *left = &a->lane[i], *right = &b->lane[i];

		assert_same_members(&left->status, &left->word, &right->status);
		compare_lane_words(left, right);
		assert_same_bytes(left->history, right->history, sizeof(left->history));
		assert_same_members(&left->time, left + 1, &right->time);
	}
}

static void choose_path(const struct side *side)
{
	bool wanted = side == &simd && (!switching || random64(&seed) & 1);

	assert_int_equal(ilkn_simd_allow(wanted), wanted);
	ilkn_simd_allow_vpclmulqdq(multiplier == EITHER_WIDTH ? side->calls & 1 :
								multiplier == VPCLMULQDQ);
}

static void receive(const IlknBlock *block)
{
	choose_path(&portable);
	ilkn_rx_run(&portable.rx, block);
	choose_path(&simd);
	ilkn_rx_run(&simd.rx, block);
	compare_receivers();
	blocks_in_rows += block->lane_words && !simd.rx.lane[settings.lane_map[0]].block_words;
}

static void run(unsigned int word_times)
{
	while (word_times) {
		/* Half of the blocks are as long as they may be. */
		unsigned int size = ilkn_min(random_in(&seed, 1, 2 * longest_block), longest_block);

		size = ilkn_min(size, word_times);
		choose_path(&portable);
		ilkn_tx_run(&portable.tx, &portable.block, size);
		choose_path(&simd);
		ilkn_tx_run(&simd.tx, &simd.block, size);
		compare_transmitters();
		ilkn_cable_run(&cable, &simd.block);
		receive(&simd.block);
		word_times -= size;
	}
}

static void start_side(struct side *side, unsigned int physical_lanes)
{
	side->seed = seed;
	ilkn_tx_init(&side->tx, physical_lanes, &settings, &tx_ops, side);
	ilkn_rx_init(&side->rx, physical_lanes, &settings, &rx_ops, side);
	side->tx.calendar_is_steady = like_card;
	side->rx.skips_repeats = like_card;
}

static void start(unsigned int physical_lanes)
{
	char why[ILKN_MESSAGE_SIZE];

	if (!ilkn_simd_allow(true)) {
		print_message("this CPU lacks AVX2 or PCLMULQDQ, so it has no SIMD path\n");
		skip();
	}
	if (ilkn_settings_check(&settings, physical_lanes, why))
		fail_msg("%s", why);
	start_side(&portable, physical_lanes);
	start_side(&simd, physical_lanes);
	ilkn_cable_init(&cable, physical_lanes);
	longest_block = ILKN_BLOCK_MAX_WORD_TIMES;
}

/* Draws every setting but the two given, and starts with some lanes to spare. */
static void start_at_random(unsigned int lanes, unsigned int metaframe)
{
	unsigned int physical = ilkn_min(lanes + random_in(&seed, 0, 2), ILKN_MAX_LANES);

	settings = ilkn_settings_default(lanes);
	settings.metaframe = metaframe;
	for (unsigned int i = 1; i < physical; i++) {
		unsigned int other = random_in(&seed, 0, i);

		settings.lane_map[i] = settings.lane_map[other];
		settings.lane_map[other] = i;
	}
	settings.invert = random64(&seed) & ilkn_low_bits(physical);
	settings.burst_max = 64 * random_in(&seed, 1, 1 << random_in(&seed, 0, 5));
	settings.burst_short = 8 * random_in(&seed, 4, 8);
	settings.multi_use = random_in(&seed, 0, ILKN_MULTI_USE_CALENDAR);
	settings.calendar_length = random_in(&seed, 0, 100);
	settings.rate = random_in(&seed, 0, 3) ? 0 : ILKN_FULL_RATE / 2;
	start(physical);
}

static void set_faults(const IlknCableFaults *faults)
{
	char why[ILKN_MESSAGE_SIZE];

	if (!ilkn_cable_set_faults(&cable, faults, why))
		fail_msg("%s", why);
}

static IlknCableFaults random_skew(void)
{
	IlknCableFaults faults = ilkn_cable_no_faults();

	for (unsigned int lane = 0; lane < cable.lanes && !in_rows; lane++)
		faults.skew[lane] = random_in(&seed, 0, 6 * ILKN_WORD_BITS);
	faults.seed = seed;
	return faults;
}

/* Two receivers that never lock would be equal too. */
static void run_until_bursts_arrive(void)
{
	uint64_t goal = simd.rx.counters.bursts + 20;

	for (unsigned int i = 0; simd.rx.counters.bursts < goal; i++) {
		assert_true(i < 300);
		run(ILKN_BLOCK_MAX_WORD_TIMES);
	}
}

static void test_every_lane_count(void **state)
{
	for (unsigned int lanes = 1; lanes <= ILKN_MAX_LANES; lanes++) {
		IlknCableFaults faults;

		start_at_random(lanes, random_in(&seed, 100, 400));
		faults = random_skew();
		set_faults(&faults);
		run_until_bursts_arrive();
		run(1000);
	}
}

static void test_metaframe_lengths(void **state)
{
	static const unsigned int lengths[] = { 16, 17, 18, 19, 23, 64, 259, 260, 2048, 8192 };

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		start_at_random(random_in(&seed, 1, 6), lengths[i]);
		portable.rx.any_metaframe = i % 2;
		simd.rx.any_metaframe = i % 2;
		run_until_bursts_arrive();
		run(1000 + lengths[i]);
	}
}

static void run_every_burst_max(void)
{
	for (unsigned int bytes = 64; bytes <= ILKN_MAX_BURST; bytes += 64) {
		settings = ilkn_settings_default(4);
		settings.metaframe = 150;
		settings.burst_max = bytes;
		start(4);
		run_until_bursts_arrive();
	}
}

static void test_every_burst_max_with_pclmulqdq(void **state)
{
	multiplier = PCLMULQDQ;
	run_every_burst_max();
}

static void test_every_burst_max_with_vpclmulqdq(void **state)
{
	if (!ilkn_simd_allow_vpclmulqdq(true)) {
		print_message("this CPU lacks VPCLMULQDQ\n");
		skip();
	}
	multiplier = VPCLMULQDQ;
	run_every_burst_max();
}

static void test_every_block_size(void **state)
{
	start_at_random(5, 700);
	run_until_bursts_arrive();
	for (longest_block = 1; longest_block <= ILKN_BLOCK_MAX_WORD_TIMES; longest_block++)
		run(2 * longest_block + 8);
}

static void test_every_bit_offset(void **state)
{
	for (unsigned int bits = 0; bits < ILKN_WORD_BITS; bits++) {
		IlknCableFaults faults = ilkn_cable_no_faults();

		start_at_random(1, 90);
		faults.skew[settings.lane_map[0]] = bits;
		set_faults(&faults);
		run_until_bursts_arrive();
	}
}

static void add_fault(IlknCableFaults *faults, unsigned int kind)
{
	static const double error_rates[] = { 0.001, 0.02, 0.1 };
	unsigned int lane = settings.lane_map[random_in(&seed, 0, settings.lanes - 1)];

	if (kind < 3)
		faults->bit_error_rate[lane] = error_rates[kind];
	else if (kind == 3)
		faults->cut = 1U << lane;
	else if (kind == 4)
		faults->invert = 1U << lane;
	else
		faults->skew[lane] += random_in(&seed, 1, 1000);
}

static void run_through_faults(unsigned int rounds)
{
	for (unsigned int round = 0; round < rounds; round++) {
		IlknCableFaults healthy;

		start_at_random(random_in(&seed, 1, 9), random_in(&seed, 16, 120));
		healthy = random_skew();
		for (unsigned int kind = 0; kind < 6; kind++) {
			IlknCableFaults faults = healthy;

			set_faults(&healthy);
			run_until_bursts_arrive();
			add_fault(&faults, kind);
			set_faults(&faults);
			run(random_in(&seed, 100, 600));
		}
	}
	assert_true(simd.losses[ILKN_LOSS_CRC24] > 0);
	assert_true(simd.losses[ILKN_LOSS_FRAMING] > 0);
	assert_true(simd.losses[ILKN_LOSS_ALIGNMENT] > 0);
}

static void test_cable_faults(void **state)
{
	run_through_faults(12);
}

static void test_path_may_change_between_blocks(void **state)
{
	switching = true;
	run_through_faults(3);
}

static void test_rows_of_every_lane_count(void **state)
{
	in_rows = true;
	test_every_lane_count(state);
	assert_true(blocks_in_rows > 2 * ILKN_MAX_LANES);
}

static void test_rows_with_cable_faults(void **state)
{
	in_rows = true;
	switching = true;
	run_through_faults(12);
	assert_true(blocks_in_rows > 10);
}

/* Now and then a bit flips, which is as likely to hit an Idle as anything. */
static void test_idles(void **state)
{
	uint64_t crc32_errors = 0;

	in_rows = true;
	like_card = true;
	for (unsigned int lanes = 1; lanes <= ILKN_MAX_LANES; lanes++) {
		IlknCableFaults faults = ilkn_cable_no_faults();

		start_at_random(lanes, random_in(&seed, 300, 600));
		run_until_bursts_arrive();
		faults.bit_error_rate[settings.lane_map[lanes - 1]] = 0.00002;
		faults.seed = seed;
		set_faults(&faults);
		run(3000);
		crc32_errors += simd.rx.lane[settings.lane_map[lanes - 1]].counters.crc32_errors;
	}
	assert_true(crc32_errors > ILKN_MAX_LANES);
	assert_true(blocks_in_rows > 4 * ILKN_MAX_LANES);
}

/* The fastest repeater makes the longest blocks, here on the most lanes too. */
static void test_repeater(void **state)
{
	static const struct { unsigned int lanes, metaframe; int ppm; } cases[] = {
		{ 24, 600, ILKN_REPEATER_MAX_PPM }, { 23, 300, ILKN_REPEATER_MAX_PPM },
		{ 4, 64, 3000 }, { 3, 64, -10000 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		IlknCableFaults faults;

		start_at_random(cases[i].lanes, cases[i].metaframe);
		faults = random_skew();
		faults.repeater_ppm = cases[i].ppm;
		set_faults(&faults);
		run_until_bursts_arrive();
		run(2000);
		assert_true(cable.repeater.counters.skips_added ||
			    cable.repeater.counters.skips_dropped);
	}
}

static IlknBlock gathered;

static void gather_row(const IlknBlock *row)
{
	for (unsigned int lane = 0; lane < row->lanes; lane++)
		ilkn_bits_append_word(gathered.lane[lane], ilkn_block_bits(&gathered),
				      ilkn_bits_get_word(row->lane[lane], 0));
	if (++gathered.lane_words == ILKN_BLOCK_MAX_LANE_WORDS || !random_in(&seed, 0, 200)) {
		receive(&gathered);
		gathered.lane_words = 0;
	}
}

/* A burst of any length, even past the largest BurstMax, and at times a broken rule. */
static void send_foreign_burst(struct foreign *foreign)
{
	unsigned int words = random_in(&seed, 0, random_in(&seed, 0, 7) ? 40 : 600);
	uint64_t fields = random64(&seed) & ~ILKN_CW_CRC24;

	while (words--)
		foreign_data(foreign, random64(&seed));
	if (!random_in(&seed, 0, 9))
		foreign_raw(foreign, random_in(&seed, 0, 3),
			    fields & 1ULL << 40 ? fields : ILKN_SKIP_WORD);
	if (simd.rx.status.aligned && !random_in(&seed, 0, 30))
		foreign->bad_syncs = random_in(&seed, 1, 4);
	if (simd.rx.status.aligned && !random_in(&seed, 0, 30))
		foreign->bad_states = random_in(&seed, 1, 3);
	if (random_in(&seed, 0, 9))
		fields |= FOREIGN_EOP(8);
	foreign_control(foreign, FOREIGN_IDLE | fields);
}

static void test_foreign_streams(void **state)
{
	uint64_t oversize = 0;

	for (unsigned int round = 0; round < 2 * INVERSIONS; round++) {
		struct foreign *foreign;

		settings = ilkn_settings_default(1 + round);
		settings.metaframe = random_in(&seed, 16, 400);
		start(settings.lanes);
		ilkn_block_start(&gathered, settings.lanes, 0);
		foreign = foreign_start(settings.lanes, settings.metaframe, seed);
		foreign->inversion = round % INVERSIONS;
		foreign->skip_percent = round % 3 * 15;
		foreign->divert = gather_row;
		for (unsigned int i = 0; simd.rx.counters.bursts < 60; i++) {
			assert_true(i < 5000);
			send_foreign_burst(foreign);
		}
		oversize += simd.rx.counters.burst_max_errors;
	}
	assert_true(oversize > 0);
	assert_true(blocks_in_rows > 0);
	assert_true(simd.losses[ILKN_LOSS_FRAMING] > 0);
	assert_true(simd.losses[ILKN_LOSS_UNKNOWN_CONTROL] > 0);
	assert_true(simd.losses[ILKN_LOSS_STRAY_DATA] > 0);
}

static int start_afresh(void **state)
{
	seed = 1;
	switching = false;
	in_rows = false;
	blocks_in_rows = 0;
	like_card = false;
	multiplier = EITHER_WIDTH;
	memset(&portable, 0, sizeof(portable));
	memset(&simd, 0, sizeof(simd));
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(test_every_lane_count, start_afresh),
		cmocka_unit_test_setup(test_metaframe_lengths, start_afresh),
		cmocka_unit_test_setup(test_every_burst_max_with_pclmulqdq, start_afresh),
		cmocka_unit_test_setup(test_every_burst_max_with_vpclmulqdq, start_afresh),
		cmocka_unit_test_setup(test_every_block_size, start_afresh),
		cmocka_unit_test_setup(test_every_bit_offset, start_afresh),
		cmocka_unit_test_setup(test_cable_faults, start_afresh),
		cmocka_unit_test_setup(test_path_may_change_between_blocks, start_afresh),
		cmocka_unit_test_setup(test_rows_of_every_lane_count, start_afresh),
		cmocka_unit_test_setup(test_rows_with_cable_faults, start_afresh),
		cmocka_unit_test_setup(test_idles, start_afresh),
		cmocka_unit_test_setup(test_repeater, start_afresh),
		cmocka_unit_test_setup(test_foreign_streams, start_afresh),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
