// SPDX-License-Identifier: GPL-2.0
/*
 * The lane receiver, on a transmitter's stream that the input damages.
 *
 * - How the stream is cut into blocks makes no difference. Nor do the SIMD path and the short
 *   cuts for Idles.
 * - After no more flipped bits than CRC24 is sure to find, no burst is wrong or silently lost.
 * - Whatever came before, a clean stream gets through.
 */
#include <string.h>

#include "cable/cable.h"
#include "protocol/crc.h"
#include "protocol/reassembly.h"
#include "protocol/rx.h"
#include "protocol/simd.h"
#include "protocol/tx.h"

#include "input.h"

#define SURELY_FOUND_FLIPS	3
#define WORD_LOCK_WORDS		1024
#define RECOVERY_METAFRAMES	16
#define RECOVERED_BURSTS	4
/* Keeps one input to some milliseconds */
#define WORDS_IN_INPUT		20000

struct receiver {
	IlknRx rx;
	IlknReassembly reassembly;
	uint64_t digest;	/* of the bursts and calendars so far */
	uint32_t next_burst;
	unsigned int good_in_a_row;
	bool loss_reported;
};

static struct {
	unsigned int lanes;
	IlknSettings settings;
	uint32_t bursts_sent;
	unsigned int words_sent;
	bool idle;
	bool short_cuts;	/* at the transmitter and at the receiver of whole blocks */
	unsigned int flips;
	bool corrupted;		/* by something other than flips */
	bool recovering;
} state;

static IlknTx tx;
static IlknCable cable;
static IlknBlock block, piece;
static struct receiver whole, in_pieces;

/* A burst is a function of its number, which is in its first bytes. */
static void make_burst(uint32_t number, IlknBurst *burst, uint8_t *data)
{
	unsigned int length = 8 + (filler(number, 0) << 3 | filler(number, 1) >> 5) %
				  (state.settings.burst_max - 7);

	burst->channel = filler(number, 2);
	burst->sop = filler(number, 3) & 1;
	burst->eop = filler(number, 3) & 6;
	burst->error = burst->eop && filler(number, 4) < 32;
	burst->length = burst->eop && !burst->error ? length : length / 8 * 8;
	memset(data, filler(number, 5), burst->length);
	data[burst->length - 1] = filler(number, 6);
	memcpy(data, &number, sizeof(number));
}

static bool next_burst(void *opaque, IlknBurst *burst, uint8_t *data)
{
	if (!state.idle)
		make_burst(state.bursts_sent++, burst, data);
	return !state.idle;
}

static uint32_t pull_calendar(void *opaque, unsigned int first, unsigned int count)
{
	return (first + 1) * 0x9e3779b1U;
}

static bool crc_must_detect(void)
{
	return !state.corrupted && state.flips <= SURELY_FOUND_FLIPS;
}

static void digest(struct receiver *receiver, uint64_t value)
{
	receiver->digest = (receiver->digest ^ value ^ receiver->digest >> 32) * 0x100000001b3ULL;
}

static bool was_sent(const IlknBurst *burst, const uint8_t *data, uint32_t *number)
{
	uint8_t sent_data[ILKN_MAX_BURST];
	IlknBurst sent = {};

	if (burst->length < sizeof(*number))
		return false;
	memcpy(number, data, sizeof(*number));
	make_burst(*number, &sent, sent_data);
	return *number < state.bursts_sent && burst->length == sent.length &&
	       burst->channel == sent.channel && burst->sop == sent.sop && burst->eop == sent.eop &&
	       burst->error == sent.error && !memcmp(data, sent_data, sent.length);
}

static void take_burst(void *opaque, const IlknBurst *burst, const uint8_t *data)
{
	struct receiver *receiver = opaque;
	uint32_t number = 0;
	bool intact = was_sent(burst, data, &number);
	bool in_order = intact && number == receiver->next_burst;

	require(burst->length <= receiver->rx.settings.burst_max);
	require(burst->eop || burst->length % 8 == 0);
	if (crc_must_detect())
		require(in_order ||
			(intact && receiver->loss_reported && number > receiver->next_burst));
	ilkn_reassemble(&receiver->reassembly, burst, ILKN_MAX_BURST);
	require(receiver->reassembly.length <= ILKN_MAX_BURST);

	digest(receiver, (uint64_t)number << 32 | burst->channel << 15 | burst->length << 3 |
			 burst->sop << 2 | burst->eop << 1 | intact);
	receiver->good_in_a_row = in_order ? receiver->good_in_a_row + 1 : 0;
	receiver->next_burst = number + 1;
	receiver->loss_reported = false;
}

static void take_calendar(void *opaque, unsigned int first, uint32_t bits, unsigned int count)
{
	struct receiver *receiver = opaque;

	require(count && first + count <= receiver->rx.settings.calendar_length);
	if (crc_must_detect())
		require(bits == (pull_calendar(NULL, first, count) & ilkn_low_bits(count)));
	if (!state.short_cuts)
		digest(receiver, (uint64_t)first << 32 | bits);
}

static void take_loss(void *opaque, IlknLoss cause)
{
	struct receiver *receiver = opaque;

	require(state.corrupted || state.flips);
	require(ilkn_loss_name(cause));
	ilkn_reassembly_abandon(&receiver->reassembly);
	receiver->loss_reported = true;
}

static void receive_in_pieces(unsigned int step)
{
	for (unsigned int at = 0; at < block.lane_words; at += step) {
		ilkn_block_start(&piece, block.lanes, ilkn_min(step, block.lane_words - at));
		for (unsigned int lane = 0; lane < block.lanes; lane++)
			for (unsigned int i = 0; i < ilkn_block_chunks(&piece); i++)
				piece.lane[lane][i] = ilkn_bits_get(block.lane[lane],
								    at * ILKN_WORD_BITS + 64 * i);
		ilkn_rx_run(&in_pieces.rx, &piece);
	}
}

static void receive(unsigned int step)
{
	whole.rx.knows_calendar = state.short_cuts;
	ilkn_simd_allow_vpclmulqdq(step & 2);
	ilkn_rx_run(&whole.rx, &block);
	ilkn_simd_allow(step % 2);
	receive_in_pieces(step);
	ilkn_simd_allow(true);

	require(whole.digest == in_pieces.digest);
	require(!memcmp(whole.rx.status.calendar, in_pieces.rx.status.calendar,
			sizeof(whole.rx.status.calendar)));
	require(whole.rx.status.aligned == in_pieces.rx.status.aligned);
	require(!memcmp(&whole.rx.counters, &in_pieces.rx.counters, sizeof(IlknRxCounters)));
	for (unsigned int lane = 0; lane < state.lanes; lane++)
		require(!memcmp(&whole.rx.lane[lane].counters, &in_pieces.rx.lane[lane].counters,
				sizeof(IlknLaneCounters)));
}

static void transmit(unsigned int word_times)
{
	ilkn_tx_run(&tx, &block, word_times);
	state.words_sent += word_times * state.lanes;
	if (!state.recovering)
		ilkn_cable_run(&cable, &block);
}

static void xor_word(unsigned int lane, unsigned int index, uint64_t mask)
{
	for (; mask; mask &= mask - 1)
		ilkn_bit_flip(block.lane[lane],
			      (index + 1) * ILKN_WORD_BITS - 1 - __builtin_ctzll(mask));
}

/* Scrambling and CRC24 are linear, so a control word can be changed and stay good. */
static void forge_control_word(struct input *input, unsigned int lane, unsigned int index)
{
	uint64_t change = __builtin_bswap64(take_number(input, 1 + take_below(input, 5)));

	for (; index < block.lane_words; index++) {
		IlknWord word = ilkn_bits_get_word(block.lane[lane], index * ILKN_WORD_BITS);

		if ((word.header & ILKN_HEADER_FRAMING) == ILKN_HEADER_CONTROL) {
			xor_word(lane, index, change | ilkn_crc24_word(0, change) >> 8);
			return;
		}
	}
}

static void damage_block(struct input *input)
{
	unsigned int kind = take_below(input, 8), lane = take_below(input, state.lanes);
	unsigned int index = take_below(input, ilkn_min(block.lane_words, 256));

	state.corrupted |= kind >= 3;
	if (kind < 3) {
		ilkn_bit_flip(block.lane[lane],
			      index * ILKN_WORD_BITS + take_below(input, ILKN_WORD_BITS));
		state.flips++;
	} else if (kind < 5) {
		forge_control_word(input, lane, index);
	} else if (kind == 5) {
		/* The same bit of many words: of each sync word, say, or each one's framing */
		unsigned int bit = take_below(input, ILKN_WORD_BITS);
		unsigned int step = take_flag(input) ? state.settings.metaframe : 1;

		for (; index < block.lane_words; index += step)
			ilkn_bit_flip(block.lane[lane], index * ILKN_WORD_BITS + bit);
	} else if (kind == 6) {
		block.lane[lane][index] = take_number(input, 8);
	} else if (take_flag(input)) {
		block.lane_words = index;
	} else {
		block.lanes = lane;
	}
}

static void run_block(struct input *input)
{
	unsigned int step = 1 + take_below(input, 64);

	state.idle = state.short_cuts ? take_flag(input) : take_rarely(input);
	transmit(ILKN_BLOCK_MAX_WORD_TIMES - take_below(input, ILKN_BLOCK_MAX_WORD_TIMES));
	for (unsigned int left = take_below(input, 4); left && block.lane_words; left--)
		damage_block(input);
	receive(step);
}

static void change_cable(struct input *input)
{
	IlknCableFaults faults = cable.faults;
	unsigned int lane = take_below(input, state.lanes);
	char why[ILKN_MESSAGE_SIZE];

	switch (take_below(input, 5)) {
	case 0:
		faults.skew[lane] = take_below(input, ILKN_CABLE_MAX_SKEW + 1);
		break;
	case 1:
		faults.invert ^= 1U << lane;
		break;
	case 2:
		faults.cut ^= 1U << lane;
		break;
	case 3:
		faults.bit_error_rate[lane] = take_below(input, 256) / 4096.0;
		break;
	default:
		faults.repeater_ppm = ((int)take_below(input, 9) - 4) * ILKN_REPEATER_MAX_PPM / 4;
	}
	require(ilkn_cable_set_faults(&cable, &faults, why));
	state.corrupted = true;
}

static IlknSettings take_settings(struct input *input)
{
	IlknSettings settings = ilkn_settings_default(state.lanes);
	unsigned int rotation = take_below(input, state.lanes);
	char why[ILKN_MESSAGE_SIZE];

	for (unsigned int lane = 0; lane < state.lanes; lane++)
		settings.lane_map[lane] = (lane + rotation) % state.lanes;
	settings.lanes -= take_rarely(input) ? take_below(input, state.lanes) : 0;
	settings.invert = take_number(input, 1) & ilkn_low_bits(state.lanes);
	settings.metaframe = ILKN_MIN_METAFRAME + take_below(input, 100);
	settings.burst_max = 64 << take_below(input, 6);
	settings.burst_short += 8 * take_below(input, 5);
	settings.multi_use = take_below(input, ILKN_MULTI_USE_CALENDAR + 1);
	settings.calendar_length = take_below(input, 100);
	require(ilkn_settings_check(&settings, state.lanes, why) == ILKN_RULES_KEPT);
	return settings;
}

static void configure_receivers(const IlknSettings *settings)
{
	ilkn_rx_configure(&whole.rx, settings);
	ilkn_rx_configure(&in_pieces.rx, settings);
}

static void require_recovery(void)
{
	unsigned int left = WORD_LOCK_WORDS + RECOVERY_METAFRAMES * state.settings.metaframe +
			    2 * (RECOVERED_BURSTS + 2) * state.settings.burst_max / 8;

	configure_receivers(&state.settings);
	state.idle = false;
	state.recovering = true;
	whole.good_in_a_row = 0;
	while (whole.good_in_a_row < RECOVERED_BURSTS) {
		require(left >= 64);
		left -= 64;
		transmit(64);
		receive(64);
	}
	state.recovering = false;
}

static void start_receiver(struct receiver *receiver, bool any_metaframe)
{
	static const IlknRxOps ops = { take_burst, take_calendar, take_loss };

	memset(&receiver->reassembly, 0,
	       sizeof(*receiver) - offsetof(struct receiver, reassembly));
	ilkn_rx_init(&receiver->rx, state.lanes, &state.settings, &ops, receiver);
	receiver->rx.any_metaframe = any_metaframe;
	receiver->loss_reported = true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const IlknTxOps ops = { .next_burst = next_burst, .calendar = pull_calendar };
	static const uint8_t lane_counts[] = { 1, 2, 3, 4, 4, 5, 8, 9, 12, ILKN_MAX_LANES };
	struct input input = { data, size };
	bool any_metaframe;

	memset(&state, 0, sizeof(state));
	state.lanes = take_one_of(&input, lane_counts);
	state.settings = take_settings(&input);
	any_metaframe = take_rarely(&input);
	ilkn_tx_init(&tx, state.lanes, &state.settings, &ops, NULL);
	ilkn_cable_init(&cable, state.lanes);
	start_receiver(&whole, any_metaframe);
	start_receiver(&in_pieces, any_metaframe);
	state.short_cuts = take_flag(&input);
	tx.calendar_is_steady = state.short_cuts;
	whole.rx.skips_repeats = state.short_cuts;

	if (!take_rarely(&input))
		require_recovery();
	state.words_sent = 0;
	while (input.left && state.words_sent < WORDS_IN_INPUT) {
		unsigned int step = take_below(&input, 16);

		if (step < 13) {
			run_block(&input);
		} else if (step < 15) {
			change_cable(&input);
		} else {
			IlknSettings other = take_settings(&input);

			state.corrupted = true;
			configure_receivers(&other);
		}
	}
	require_recovery();
	return 0;
}
