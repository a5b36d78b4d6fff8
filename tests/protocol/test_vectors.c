// SPDX-License-Identifier: GPL-2.0
/* The library against other people's RTL. */
#include "protocol/rx.h"
#include "protocol/tx.h"

#include "testing.h"
#include "vectors.h"

#define COOKBOOK_METAFRAME 100

static struct vectors vectors, packets;
static IlknBlock block;
static IlknRx rx;
static unsigned int losses;

static void check_crc24_file(const char *name)
{
	vectors_open(&vectors, name);
	while (vectors_next(&vectors)) {
		uint32_t crc = ILKN_CRC24_START;

		for (unsigned int i = 0; i < vectors.fields - 1; i++)
			crc = ilkn_crc24_word(crc, vectors_hex(&vectors, i));
		assert_int_equal(ilkn_crc24_field(crc), vectors_hex(&vectors, vectors.fields - 1));
	}
}

static void test_crc24(void **state)
{
	check_crc24_file("crc24.txt");
}

static void test_crc24_published(void **state)
{
	check_crc24_file("crc24_published.txt");
}

static void test_crc32(void **state)
{
	vectors_open(&vectors, "crc32.txt");
	while (vectors_next(&vectors)) {
		uint32_t crc = ILKN_CRC32_START;

		for (unsigned int i = 0; i < vectors.fields - 1; i++)
			crc = ilkn_crc32_word(crc, vectors_hex(&vectors, i));
		assert_int_equal(ilkn_crc32_field(crc), vectors_hex(&vectors, vectors.fields - 1));
	}
}

static void test_crc4(void **state)
{
	vectors_open(&vectors, "crc4.txt");
	while (vectors_next(&vectors)) {
		unsigned int crc = ILKN_CRC4_START;

		for (const char *bit = vectors.field[0]; *bit; bit++)
			crc = ilkn_crc4_bit(crc, *bit - '0');
		assert_int_equal(ilkn_crc4_field(crc), vectors_hex(&vectors, 1));
	}
}

static void test_scrambler(void **state)
{
	vectors_open(&vectors, "scrambler.txt");
	while (vectors_next(&vectors)) {
		uint64_t scrambler = vectors_hex(&vectors, 0);

		assert_int_equal(ilkn_scrambler_next(&scrambler), vectors_hex(&vectors, 1));
		assert_int_equal(scrambler, vectors_hex(&vectors, 2));
	}
}

static void test_64b67b(void **state)
{
	int disparity = 0;

	vectors_open(&vectors, "enc67.txt");
	while (vectors_next(&vectors)) {
		IlknWord word = ilkn_word_encode(&disparity, 1 + vectors_hex(&vectors, 0),
						 vectors_hex(&vectors, 1));

		assert_int_equal(word.header, vectors_hex(&vectors, 2));
		assert_int_equal(word.payload, vectors_hex(&vectors, 3));
		assert_int_equal(disparity, strtol(vectors.field[4], NULL, 10));
	}
}

/* The files send one packet at a time, so bursts follow packets.txt in order. */
static void expect_next_bytes(void *opaque, const IlknBurst *burst, const uint8_t *data)
{
	static const char *hex = "";

	if (burst->sop) {
		assert_true(vectors_next(&packets));
		hex = packets.field[1];
	}
	assert_false(burst->error || burst->oversize);
	assert_int_equal(burst->channel, strtol(packets.field[0], NULL, 10));
	for (unsigned int i = 0; i < burst->length; i++, hex += 2) {
		char digits[3];

		snprintf(digits, sizeof(digits), "%02x", data[i]);
		assert_memory_equal(digits, hex, 2);
	}
	assert_int_equal(burst->eop, !*hex);
}

static void count_loss(void *opaque, IlknLoss cause)
{
	losses++;
}

static void start_receiver(unsigned int metaframe)
{
	static const IlknRxOps ops = { .burst = expect_next_bytes, .lost = count_loss };
	IlknSettings settings = ilkn_settings_default(1);

	settings.metaframe = metaframe;
	settings.burst_max = 64;
	ilkn_rx_init(&rx, 1, &settings, &ops, NULL);
	ilkn_block_silence(&block, 1, 1);
	losses = 0;
}

static void receive(IlknWord word)
{
	ilkn_bits_append_word(block.lane[0], 0, word);
	ilkn_rx_run(&rx, &block);
}

static void assert_all_packets_came_cleanly(void)
{
	assert_false(vectors_next(&packets));
	assert_int_equal(losses, 0);
	assert_int_equal(rx.status.calendar_spacing, 16);
	assert_int_equal(rx.status.longest_burst, 64);
	assert_int_equal(rx.status.shortest_distance, 32);
	assert_int_equal(rx.counters.burst_short_errors, 0);
}

static void test_burst_words(void **state)
{
	static IlknStrip strip;

	vectors_open(&vectors, "burst_words.txt");
	vectors_open(&packets, "packets.txt");
	start_receiver(32);
	rx.crc24 = ILKN_CRC24_START;
	rx.phase = ILKN_RX_IDLE;
	while (vectors_next(&vectors)) {
		strip.kind[0] = vectors_hex(&vectors, 0) ? ILKN_KIND_CONTROL : ILKN_KIND_DATA;
		strip.word[0] = vectors_hex(&vectors, 1);
		ilkn_rx_take_words(&rx, &strip, 1);
	}
	assert_all_packets_came_cleanly();
	assert_int_equal(rx.counters.flow_control_errors, 0);
}

static void test_lane_at_every_bit_offset(void **state)
{
	for (unsigned int offset = 0; offset < ILKN_WORD_BITS; offset++) {
		uint64_t two_words[ILKN_CHUNKS(2 * ILKN_WORD_BITS)] = { };
		IlknWord previous = { };

		vectors_open(&vectors, "lane1_mf32.txt");
		vectors_open(&packets, "packets.txt");
		start_receiver(32);
		while (vectors_next(&vectors)) {
			ilkn_bits_append_word(two_words, 0, previous);
			previous = vectors_word(&vectors);
			ilkn_bits_append_word(two_words, ILKN_WORD_BITS, previous);
			receive(ilkn_bits_get_word(two_words, ILKN_WORD_BITS - offset));
		}
		assert_all_packets_came_cleanly();
		assert_int_equal(rx.lane[0].counters.crc32_errors, 0);
		assert_true(rx.lane[0].status.peer_lane_healthy);
		assert_true(rx.lane[0].status.peer_link_healthy);
	}
}

/* Given the same payload, seed and disparity, our framing gives the same bits. */
static void test_framer_reproduces_the_lane(void **state)
{
	uint64_t status = ILKN_DIAG_LANE_HEALTHY | ILKN_DIAG_LINK_HEALTHY;
	static IlknWord lane[2048];
	unsigned int matches = 0;

	vectors_open(&vectors, "lane1_mf32.txt");
	while (vectors_next(&vectors))
		lane[vectors.lines - 1] = vectors_word(&vectors);

	/* The file does not give its first disparity. */
	for (int disparity = -65; disparity <= 64; disparity++) {
		uint64_t descrambler = ilkn_word_decode(lane[1]) & ILKN_SCRAMBLER_MASK;
		IlknFramer framer = { .scrambler = descrambler, .disparity = disparity };
		unsigned int i;

		for (i = 0; i < vectors.lines; i++) {
			uint64_t word = ilkn_word_decode(lane[i]);
			IlknWord ours;

			if (i % 32 > 1)
				word ^= ilkn_scrambler_next(&descrambler);
			if (i % 32 == 0)
				ours = ilkn_framer_sync(&framer);
			else if (i % 32 == 1)
				ours = ilkn_framer_state(&framer);
			else if (i % 32 == 31)
				ours = ilkn_framer_diagnostic(&framer, status);
			else
				ours = ilkn_framer_word(&framer, lane[i].header & 3, word);
			if (ours.header != lane[i].header || ours.payload != lane[i].payload)
				break;
		}
		matches += i == vectors.lines;
	}
	assert_true(matches > 0);
}

static void test_cookbook_lane(void **state)
{
	const IlknRxLane *lane = &rx.lane[0];
	unsigned int printable = 0;

	vectors_open(&vectors, "cookbook_lane_bits.txt");
	start_receiver(COOKBOOK_METAFRAME);
	while (vectors_next(&vectors)) {
		receive(vectors_word(&vectors));
		assert_int_equal(rx.status.aligned, vectors.lines > 4 * COOKBOOK_METAFRAME);
		printable += lane->kind[ILKN_DESKEW_WORDS] == ILKN_KIND_DATA &&
			     !(lane->word[ILKN_DESKEW_WORDS] & 0x8080808080808080);
	}
	assert_true(printable > 4000);
	assert_int_equal(printable, rx.counters.words);
	assert_int_equal(losses + lane->counters.crc32_errors + lane->counters.bad_sync_words +
			 lane->counters.state_mismatches, 0);
	assert_false(lane->status.peer_lane_healthy || lane->status.peer_link_healthy);
}

static void test_cookbook_lane_with_scripted_faults(void **state)
{
	const IlknLaneCounters *counters = &rx.lane[0].counters;
	uint64_t bad_syncs = 0, mismatches = 0, crc32_errors = 0;

	vectors_open(&vectors, "cookbook_lane_bits_err.txt");
	start_receiver(COOKBOOK_METAFRAME);
	while (vectors_next(&vectors)) {
		unsigned int word = vectors.lines - 1;
		uint64_t metaframe = 1ULL << word / COOKBOOK_METAFRAME;
		IlknLaneCounters before = *counters;

		receive(vectors_word(&vectors));
		/* Lock goes at the state word of metaframe 29, and is back at 33's sync. */
		assert_int_equal(rx.status.aligned, (word >= 400 && word < 2901) || word >= 3300);
		bad_syncs |= counters->bad_sync_words > before.bad_sync_words ? metaframe : 0;
		mismatches |= counters->state_mismatches > before.state_mismatches ? metaframe : 0;
		crc32_errors |= counters->crc32_errors > before.crc32_errors ? metaframe : 0;
	}
	assert_int_equal(bad_syncs, 7 << 21 | 3 << 26);
	assert_int_equal(mismatches, 1 << 25 | 7 << 27);
	/* That transmitter's CRC32 covers the bad sync words, but not the bad skip word. */
	assert_int_equal(crc32_errors, 3 << 23 | 3 << 27);
	assert_int_equal(counters->scrambler_lock_lost, 1);
	assert_int_equal(counters->word_lock_lost, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_crc24),
		cmocka_unit_test(test_crc24_published),
		cmocka_unit_test(test_crc32),
		cmocka_unit_test(test_crc4),
		cmocka_unit_test(test_scrambler),
		cmocka_unit_test(test_64b67b),
		cmocka_unit_test(test_burst_words),
		cmocka_unit_test(test_lane_at_every_bit_offset),
		cmocka_unit_test(test_framer_reproduces_the_lane),
		cmocka_unit_test(test_cookbook_lane),
		cmocka_unit_test(test_cookbook_lane_with_scripted_faults),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
