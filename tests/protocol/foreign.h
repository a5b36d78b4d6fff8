/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A second transmitter, a bit at a time, that shares no code or constant with
 * the library. It uses the freedom that the protocol leaves, and breaks rules
 * on request. Its words go straight to a receiver.
 */
#ifndef TESTS_FOREIGN_H
#define TESTS_FOREIGN_H

#include "traffic.h"

#define FOREIGN_IDLE		0x8000000000000000ULL
#define FOREIGN_BURST(channel)	(0xc000000000000000ULL | (uint64_t)(channel) << 32)
#define FOREIGN_SOP		0x2000000000000000ULL
#define FOREIGN_EOP(code)	((uint64_t)(code) << 57)
#define FOREIGN_RESET_CALENDAR	0x0100000000000000ULL
#define FOREIGN_XON(bits)	((uint64_t)(bits) << 40)

enum inversion { TIES_INVERT, TIES_KEEP, NEVER_INVERT, INVERT_AT_RANDOM, INVERSIONS };

struct foreign_lane {
	uint64_t scrambler;
	uint32_t crc32;
	int disparity;
};

struct foreign {
	unsigned int lanes;
	unsigned int metaframe;
	enum inversion inversion;
	unsigned int skip_percent;	/* of word times; there is no fixed skip word */
	uint64_t seed;
	/* So many of the next sync and state words get a wrong bit, on lane 0. */
	unsigned int bad_syncs;
	unsigned int bad_states;
	/* If set, it gets each word time in place of @rx. */
	void (*divert)(const IlknBlock *row);

	unsigned int skip_rows;
	unsigned int position;
	unsigned int next_lane;
	uint32_t crc24;
	struct foreign_lane lane[ILKN_MAX_LANES];
	IlknBlock block;
	IlknRx rx;
	struct traffic traffic;
};

uint32_t foreign_crc(uint32_t crc, unsigned int width, uint32_t polynomial, uint64_t word);
uint64_t foreign_scramble(uint64_t *state);

/* There is one; this resets it, with a receiver at the default settings. */
struct foreign *foreign_start(unsigned int lanes, unsigned int metaframe, uint64_t seed);
/* Any word, outside CRC24. @framing is bits 65:64. */
void foreign_raw(struct foreign *foreign, unsigned int framing, uint64_t word);
void foreign_data(struct foreign *foreign, uint64_t word);
/* Bits 23:0 of @fields are XORed onto the right CRC24. */
void foreign_control(struct foreign *foreign, uint64_t fields);
void foreign_idles(struct foreign *foreign, unsigned int count);
/* Sends Idles until the receiver is aligned and has seen some. */
void foreign_train(struct foreign *foreign);
/* Sends the data of @burst, and returns the EOP field for the word after it. */
uint64_t foreign_payload(struct foreign *foreign, const IlknBurst *burst, const uint8_t *data);

#endif
