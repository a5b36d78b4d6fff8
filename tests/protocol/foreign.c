// SPDX-License-Identifier: GPL-2.0
/* A second transmitter, which shares no code or constant with the library. */
#include "foreign.h"

uint32_t foreign_crc(uint32_t crc, unsigned int width, uint32_t polynomial, uint64_t word)
{
	for (int bit = 63; bit >= 0; bit--) {
		bool feedback = (crc >> (width - 1) ^ word >> bit) & 1;

		crc = crc << 1 ^ (feedback ? polynomial : 0);
	}
	return crc & (UINT32_MAX >> (32 - width));
}

uint64_t foreign_scramble(uint64_t *state)
{
	uint64_t mask = 0;

	for (int i = 0; i < 64; i++) {
		uint64_t out = *state >> 57 & 1;

		mask = mask << 1 | out;
		*state = (*state << 1 | (out ^ (*state >> 38 & 1))) & UINT64_MAX >> 6;
	}
	return mask;
}

struct foreign *foreign_start(unsigned int lanes, unsigned int metaframe, uint64_t seed)
{
	IlknSettings settings = ilkn_settings_default(lanes);
	static struct foreign foreign;

	memset(&foreign, 0, sizeof(foreign));
	foreign.lanes = lanes;
	foreign.metaframe = metaframe;
	foreign.seed = seed;
	foreign.crc24 = 0xffffff;
	for (unsigned int i = 0; i < lanes; i++)
		foreign.lane[i].scrambler = random64(&foreign.seed) >> 6 | 1;
	settings.metaframe = metaframe;
	traffic_init(&foreign.traffic, 4, 700, seed);
	ilkn_rx_init(&foreign.rx, lanes, &settings, &traffic_rx_ops, &foreign.traffic);
	ilkn_block_start(&foreign.block, lanes, 1);
	return &foreign;
}

static bool should_invert(struct foreign *foreign, int running, int own)
{
	if (foreign->inversion == NEVER_INVERT)
		return false;
	if (foreign->inversion == INVERT_AT_RANDOM)
		return random64(&foreign->seed) & 1;
	return running && own ? (running > 0) == (own > 0) : foreign->inversion == TIES_INVERT;
}

static void put_on_wire(struct foreign *foreign, unsigned int framing, uint64_t word)
{
	struct foreign_lane *lane = &foreign->lane[foreign->next_lane];
	uint64_t *bits = foreign->block.lane[foreign->next_lane];
	int own = 2 * __builtin_popcountll(word) - 64;

	if (should_invert(foreign, lane->disparity, own)) {
		word = ~word;
		framing |= 4;
		own = -own;
	}
	lane->disparity += own;
	bits[0] = (uint64_t)framing << 61 | word >> 3;
	bits[1] = word << 61;
	if (++foreign->next_lane == foreign->lanes) {
		foreign->next_lane = 0;
		foreign->position = (foreign->position + 1) % foreign->metaframe;
		if (foreign->divert)
			foreign->divert(&foreign->block);
		else
			ilkn_rx_run(&foreign->rx, &foreign->block);
	}
}

static struct foreign_lane *add_to_crc32(struct foreign *foreign, uint64_t word)
{
	struct foreign_lane *lane = &foreign->lane[foreign->next_lane];

	lane->crc32 = foreign_crc(lane->crc32, 32, 0x1edc6f41, word);
	return lane;
}

static void put_scrambled(struct foreign *foreign, unsigned int framing, uint64_t word)
{
	struct foreign_lane *lane = add_to_crc32(foreign, word);

	put_on_wire(foreign, framing, word ^ foreign_scramble(&lane->scrambler));
}

static uint64_t damage(const struct foreign *foreign, unsigned int *budget)
{
	if (foreign->next_lane || !*budget)
		return 0;
	--*budget;
	return 0x100;
}

static void put_metaframe_word(struct foreign *foreign)
{
	struct foreign_lane *lane = &foreign->lane[foreign->next_lane];

	if (foreign->position == 0) {
		lane->crc32 = 0xffffffff;
		add_to_crc32(foreign, 0x78f678f678f678f6);
		put_on_wire(foreign, 2, 0x78f678f678f678f6 ^ damage(foreign, &foreign->bad_syncs));
	} else if (foreign->position == 1) {
		add_to_crc32(foreign, 0x2800000000000000);
		put_on_wire(foreign, 2, (0x2800000000000000 | lane->scrambler) ^
			    damage(foreign, &foreign->bad_states));
	} else {
		add_to_crc32(foreign, 0x6400000000000000);
		put_scrambled(foreign, 2, 0x6400000000000000 | (uint32_t)~lane->crc32);
	}
}

void foreign_raw(struct foreign *foreign, unsigned int framing, uint64_t word)
{
	for (;;) {
		if (foreign->position < 2 || foreign->position == foreign->metaframe - 1) {
			put_metaframe_word(foreign);
			continue;
		}
		if (foreign->next_lane || random_in(&foreign->seed, 0, 99) >= foreign->skip_percent)
			break;
		foreign->skip_rows++;
		for (unsigned int i = 0; i < foreign->lanes; i++)
			put_scrambled(foreign, 2, 0x1e1e1e1e1e1e1e1e);
	}
	put_scrambled(foreign, framing, word);
}

void foreign_data(struct foreign *foreign, uint64_t word)
{
	foreign->crc24 = foreign_crc(foreign->crc24, 24, 0x328b63, word);
	foreign_raw(foreign, 1, word);
}

void foreign_control(struct foreign *foreign, uint64_t fields)
{
	uint32_t crc = foreign_crc(foreign->crc24, 24, 0x328b63, fields >> 24 << 24);

	foreign->crc24 = 0xffffff;
	foreign_raw(foreign, 2, fields ^ crc ^ 0xffffff);
}

void foreign_idles(struct foreign *foreign, unsigned int count)
{
	while (count--)
		foreign_control(foreign, FOREIGN_IDLE);
}

void foreign_train(struct foreign *foreign)
{
	for (unsigned int i = 0; !foreign->rx.status.aligned; i++) {
		assert_true(i < 500 + 5 * foreign->metaframe);
		foreign_idles(foreign, foreign->lanes);
	}
	foreign_idles(foreign, 2 * foreign->lanes);
}

uint64_t foreign_payload(struct foreign *foreign, const IlknBurst *burst, const uint8_t *data)
{
	for (unsigned int at = 0; at < burst->length; at += 8) {
		uint64_t word = 0;

		for (unsigned int i = at; i < at + 8; i++)
			word = word << 8 |
			       (i < burst->length ? data[i] : random_in(&foreign->seed, 0, 255));
		foreign_data(foreign, word);
	}
	return burst->eop ? FOREIGN_EOP(8 + burst->length % 8) : 0;
}
