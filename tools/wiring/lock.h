/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the words of one lane in a capture, from a single sync word. */
#ifndef WIRING_LOCK_H
#define WIRING_LOCK_H

#include "protocol/block.h"

/* Not from protocol/settings.h, whose names clash with those of the netlink family. */
#define SHORTEST_METAFRAME	16
#define LONGEST_METAFRAME	8192

enum { SYNC_POSITION, STATE_POSITION, FIRST_SCRAMBLED_POSITION };

/* Each lane is 67 * @words bits, packed as in an IlknBlock. Words may start at any bit. */
struct raw_lanes {
	unsigned int count;
	unsigned int words;
	uint64_t *bits[ILKN_MAX_LANES];
};

struct lane_lock {
	bool signal;
	bool found;
	bool confirmed;		/* by more than the sync word and the state word */
	bool inverted;
	bool has_sync;		/* only descrambled words can be found without one */
	unsigned int sync_bit;
	unsigned int metaframe;	/* 0 if the capture does not show it */
	uint64_t scrambler;	/* as the word after that sync word gives it */
	unsigned int first_word;	/* of descrambled words: the first that makes sense */
};

/* Fills a lock for each lane, and returns the mask of those that were found. */
uint32_t locks_find(const struct raw_lanes *raw, bool descrambled, struct lane_lock *locks);

static inline IlknWord lane_word(const uint64_t *bits, unsigned int at, bool inverted)
{
	IlknWord word = ilkn_bits_get_word(bits, at);

	return inverted ? (IlknWord) { .header = word.header ^ 7, .payload = ~word.payload } : word;
}

static inline bool is_control(IlknWord word)
{
	return (word.header & ILKN_HEADER_FRAMING) == ILKN_HEADER_CONTROL;
}

static inline bool is_sync_word(IlknWord word)
{
	return is_control(word) && ilkn_word_decode(word) == ILKN_SYNC_WORD;
}

static inline bool is_state_word(IlknWord word, uint64_t scrambler)
{
	return is_control(word) &&
	       ilkn_word_decode(word) == (ILKN_META_STATE << ILKN_META_TYPE_SHIFT | scrambler);
}

/* How many of the 30 bits that every diagnostic word shares are wrong. */
static inline unsigned int diagnostic_bit_errors(uint64_t word)
{
	uint64_t free_bits = ILKN_DIAG_LANE_HEALTHY | ILKN_DIAG_LINK_HEALTHY | ILKN_DIAG_CRC32;

	return __builtin_popcountll((word ^ ILKN_META_DIAGNOSTIC << ILKN_META_TYPE_SHIFT) &
				    ~free_bits);
}

/* Undoes ilkn_scrambler_next(), and returns the same mask. */
static inline uint64_t scrambler_previous(uint64_t *state)
{
	uint64_t copy;

	/* Output k is output k + 58 XOR output k + 19, which gives 16 earlier bits at a time. */
	for (unsigned int i = 0; i < 4; i++)
		*state = ((*state ^ *state >> 39) & 0xffff) << 42 | *state >> 16;
	copy = *state;
	return ilkn_scrambler_next(&copy);
}

/* It declares "lane", which takes the number of each bit that is set. */
#define for_each_lane(mask) \
	for (uint32_t rest = (mask), lane; rest && (lane = __builtin_ctz(rest), true); \
	     rest &= rest - 1)

#endif
