// SPDX-License-Identifier: GPL-2.0
/* The words that the transmitter puts on the wire. */
#include "foreign.h"
#include "rig.h"

#define METAFRAME 64

static const IlknBurst *script;
static uint32_t calendar_bits;
static IlknSettings settings;
static IlknBlock block;
static IlknTx tx;
static uint64_t words[METAFRAME];

static bool next_scripted_burst(void *opaque, IlknBurst *burst, uint8_t *data)
{
	if (!script->length)
		return false;
	*burst = *script++;
	for (unsigned int i = 0; i < ILKN_MAX_BURST; i++)
		data[i] = i + 1;
	return true;
}

static uint32_t fixed_calendar(void *opaque, unsigned int first, unsigned int count)
{
	return calendar_bits;
}

static void use_one_plain_lane(void)
{
	settings = ilkn_settings_default(1);
	settings.metaframe = METAFRAME;
	settings.calendar_length = 0;
}

/* Checks a metaframe's first payload words, but for the control words' CRC24. */
static void check_words(const IlknBurst *bursts, const uint64_t *expected, unsigned int count)
{
	static const IlknTxOps ops = { next_scripted_burst, fixed_calendar, NULL };
	uint64_t scrambler = 0;

	script = bursts;
	ilkn_tx_init(&tx, 1, &settings, &ops, NULL);
	ilkn_tx_run(&tx, &block, METAFRAME);
	for (unsigned int i = 0; i < METAFRAME; i++) {
		IlknWord word = ilkn_bits_get_word(block.lane[0], i * ILKN_WORD_BITS);

		words[i] = ilkn_word_decode(word) ^ (i > 1 ? foreign_scramble(&scrambler) : 0);
		if (i == 1)
			scrambler = words[i] << 6 >> 6;
		if (i > 2 && word.header & ILKN_HEADER_CONTROL)
			words[i] &= ~0xffffffULL;
	}
	assert_int_equal(words[0], 0x78f678f678f678f6);
	assert_int_equal(words[1] >> 58, 0x0a);
	assert_int_equal(words[2], 0x1e1e1e1e1e1e1e1e);
	assert_int_equal(words[METAFRAME - 1] >> 32, 0x64000000);
	for (unsigned int i = 0; i < count; i++)
		assert_int_equal(words[3 + i], expected[i]);
}

static void test_short_burst_is_padded_and_long_one_merges_its_eop(void **state)
{
	static const IlknBurst bursts[] = {
		{ .length = 3, .channel = 5, .sop = true, .eop = true, .user_byte = 0x77 },
		{ .length = 32, .channel = 6, .sop = true, .eop = true },
		{ .length = 8, .channel = 7, .sop = true, .eop = true, .error = true },
		{ }
	};
	static const uint64_t expected[] = {
		0xe000000577000000, 0x0102030000000000,
		0x9600000000000000, 0x8000000000000000, 0x8000000000000000,
		0xe000000600000000, 0x0102030405060708, 0x090a0b0c0d0e0f10,
		0x1112131415161718, 0x191a1b1c1d1e1f20,
		0xf000000700000000, 0x0102030405060708,
		0x8200000000000000, 0x8000000000000000,
	};

	use_one_plain_lane();
	check_words(bursts, expected, COUNT_OF(expected));
}

static void test_channel_extension_holds_the_low_byte(void **state)
{
	static const IlknBurst bursts[] = { { .length = 8, .channel = 0x1234 }, { } };
	static const uint64_t expected[] = {
		0xc000001234000000, 0x0102030405060708, 0x8000000000000000,
	};

	use_one_plain_lane();
	settings.multi_use = ILKN_MULTI_USE_CHANNEL;
	check_words(bursts, expected, COUNT_OF(expected));
}

static void test_calendar_layouts(void **state)
{
	static const uint64_t sixteen[] = {
		0x81d0000000000000, 0x80c0000000000000, 0x81d0000000000000,
	};
	static const uint64_t twenty_four[] = {
		0x81d0000081000000, 0x8080000000000000, 0x81d0000081000000,
	};
	static const IlknBurst none;

	use_one_plain_lane();
	calendar_bits = 1 << 0 | 1 << 1 | 1 << 3 | 1 << 16 | 1 << 23;
	settings.calendar_length = 19;
	check_words(&none, sixteen, COUNT_OF(sixteen));
	settings.calendar_length = 25;
	settings.multi_use = ILKN_MULTI_USE_CALENDAR;
	check_words(&none, twenty_four, COUNT_OF(twenty_four));
}

static void test_new_calendar_length_starts_at_reset_calendar(void **state)
{
	struct rig *rig = rig_start(1, 1000, 1);

	rig_train(rig);
	memset(rig->xon, true, 40);
	rig->settings.calendar_length = 40;
	rig_configure(rig);
	rig_run(rig, 4);
	assert_memory_equal(rig->traffic.xon, rig->xon, sizeof(rig->xon));
	assert_int_equal(rig->rx.status.calendar_spacing, 3);
	assert_no_errors_counted(&rig->rx);
}

static void test_rate_matching(void **state)
{
	for (unsigned int rate = 1024; rate <= 40960; rate += 6656) {
		struct rig *rig = rig_start(4, 100, rate);
		uint64_t allowed = 20000ULL * 4 * rate / ILKN_FULL_RATE;

		rig->settings.rate = rate;
		rig->settings.rate_depth = 512;
		rig_configure(rig);
		rig_train(rig);
		rig->traffic.to_start = 100000;
		rig_run(rig, 20000);
		assert_in_range(rig->rx.counters.data_words, allowed * 99 / 100, allowed + 512 / 8);
	}
}

static void test_packet_is_sent_only_when_its_eop_has_left(void **state)
{
	struct rig *rig = rig_start(1, 1000, 1);

	traffic_init(&rig->traffic, 16, 16, 1);
	rig_train(rig);
	rig->traffic.to_start = 1;
	rig_run(rig, 3);
	assert_true(ilkn_tx_holds_data(&rig->tx));
	assert_int_equal(rig->eops_sent + rig->traffic.received, 0);
	rig_run(rig, 1);
	assert_false(ilkn_tx_holds_data(&rig->tx));
	assert_int_equal(rig->eops_sent, 1);
	assert_int_equal(rig->traffic.received, 1);
}

static void test_status_bits_user_byte_and_unused_lanes(void **state)
{
	struct rig *rig = rig_start(4, 32, 1);

	rig->settings.lanes = 3;
	rig->settings.lane_map[1] = 3;
	rig->settings.invert = 0xf;
	rig_configure(rig);
	rig->tx.link_healthy = true;
	rig->tx.healthy_lanes = 1 << 3;
	rig->tx.user_byte = 0xa5;
	rig_train(rig);
	for (unsigned int lane = 0; lane < 4; lane++) {
		assert_int_equal(rig->rx.lane[lane].status.peer_link_healthy, lane != 1);
		assert_int_equal(rig->rx.lane[lane].status.peer_lane_healthy, lane == 3);
	}
	assert_int_equal(rig->rx.status.user_byte, 0xa5);
	assert_int_equal(ilkn_rx_locked_lanes(&rig->rx), 0xd);
	for (unsigned int i = 0; i < ilkn_block_chunks(&rig->block); i++)
		assert_int_equal(rig->block.lane[1][i], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_short_burst_is_padded_and_long_one_merges_its_eop),
		cmocka_unit_test(test_channel_extension_holds_the_low_byte),
		cmocka_unit_test(test_calendar_layouts),
		cmocka_unit_test(test_new_calendar_length_starts_at_reset_calendar),
		cmocka_unit_test(test_rate_matching),
		cmocka_unit_test(test_packet_is_sent_only_when_its_eop_has_left),
		cmocka_unit_test(test_status_bits_user_byte_and_unused_lanes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
