// SPDX-License-Identifier: GPL-2.0
/* Lines a capture's lanes up on their sync words, and finds how far back they can be read. */
#include <limits.h>

#include "alignment.h"

/* Noise has legal framing half the time, so this many legal words are hardly noise. */
#define NOISE_WORDS		16
#define NOISE_ILLEGAL_WORDS	3
#define TOLERATED_BIT_ERRORS	2
/* As many as give a receiver word lock */
#define SOUND_WORDS		64

static bool agree_on_metaframe(const struct lane_lock *locks, struct alignment *alignment)
{
	for_each_lane(alignment->lanes) {
		unsigned int metaframe = locks[lane].metaframe;

		if (!alignment->metaframe)
			alignment->metaframe = metaframe;
		/* A transceiver that deletes skip words leaves metaframes of any length. */
		if (metaframe && metaframe != alignment->metaframe && !alignment->descrambled)
			return false;
	}
	return true;
}

/* Sync words repeat, so skew shows only modulo a metaframe: take the least. */
static bool measure_skew(const struct lane_lock *locks, struct alignment *alignment)
{
	int64_t period = alignment->metaframe ? alignment->metaframe * ILKN_WORD_BITS : INT_MAX;
	unsigned int least = UINT_MAX;

	for (uint32_t untried = alignment->lanes; untried; untried &= untried - 1) {
		unsigned int earliest = __builtin_ctz(untried);
		unsigned int skew[ILKN_MAX_LANES] = { }, most = 0;

		for_each_lane(alignment->lanes) {
			int64_t lag = (int64_t)locks[lane].sync_bit - locks[earliest].sync_bit;

			skew[lane] = (lag % period + period) % period;
			most = skew[lane] > most ? skew[lane] : most;
		}
		if (most >= least)
			continue;
		least = most;
		for (unsigned int lane = 0; lane < ILKN_MAX_LANES; lane++)
			alignment->skew[lane] = skew[lane];
	}
	return least <= MAX_SKEW_BITS;
}

/*
 * The illegal word at @at is a bit error, or else the lane had not yet started. For the latter,
 * returns how many of the words after it are in doubt.
 */
static unsigned int words_in_doubt(const uint64_t *bits, unsigned int at, bool inverted)
{
	unsigned int examined = ilkn_min(at / ILKN_WORD_BITS + 1, NOISE_WORDS), illegal = 0;
	bool follows_silence = examined == 1 ||
			       !ilkn_bits_get_word(bits, at - ILKN_WORD_BITS).payload;

	for (unsigned int i = 0; i < examined; i++)
		illegal += !ilkn_word_is_legal(lane_word(bits, at - i * ILKN_WORD_BITS, inverted));
	if (examined >= NOISE_WORDS / 2 && illegal < NOISE_ILLEGAL_WORDS)
		return 0;
	return follows_silence && !ilkn_bits_get_word(bits, at).header ? 1 : NOISE_WORDS;
}

/* Damage on the way back is the start of the lane, until the words before it prove sound. */
struct damage {
	bool is_start;
	unsigned int words_after;	/* up to the sync word */
	unsigned int legal_words;	/* in a row, before it */
	bool has_control_word;		/* among those */
};

static void suspect_start(struct damage *damage, unsigned int words_after)
{
	if (!damage->is_start)
		*damage = (struct damage) { .is_start = true, .words_after = words_after };
}

/* Takes a word from before the damage. False if it shows that the scrambler was another. */
static bool look_past(struct damage *damage, IlknWord word, uint64_t plain)
{
	if (!ilkn_word_is_legal(word)) {
		damage->legal_words = 0;
		damage->has_control_word = false;
		return true;
	}
	if (++damage->legal_words > NOISE_WORDS && is_control(word)) {
		if (!(plain & ILKN_CW_BURST_OR_IDLE) && plain != ILKN_SKIP_WORD &&
		    diagnostic_bit_errors(plain))
			return false;
		damage->has_control_word = true;
	}
	damage->is_start = damage->legal_words < SOUND_WORDS || !damage->has_control_word;
	return true;
}

static unsigned int words_before_sync(const uint64_t *bits, const struct lane_lock *lock,
				      unsigned int period)
{
	unsigned int available = lock->sync_bit / ILKN_WORD_BITS, to_sync_word = 0;
	uint64_t state = lock->scrambler;
	struct damage damage = { };
	bool state_matches = false;

	for (unsigned int back = 1; back <= available; back++) {
		unsigned int at = lock->sync_bit - back * ILKN_WORD_BITS;
		unsigned int position = (period - back % period) % period;
		IlknWord word = lane_word(bits, at, lock->inverted);
		unsigned int doubt = 0;

		if (!ilkn_word_is_legal(word))
			doubt = words_in_doubt(bits, at, lock->inverted);
		if (doubt)
			suspect_start(&damage, back - 1 > to_sync_word + doubt ? back - 1 - doubt :
										 to_sync_word);

		if (position == STATE_POSITION) {
			state_matches = is_state_word(word, state);
			damage.is_start &= !state_matches;
		} else if (position == SYNC_POSITION) {
			if (!state_matches && !is_sync_word(word)) {
				suspect_start(&damage, to_sync_word);
				break;
			}
			to_sync_word = back;
		} else {
			uint64_t plain = ilkn_word_decode(word) ^ scrambler_previous(&state);

			if (damage.is_start && !look_past(&damage, word, plain))
				break;
			if (position == period - 1 &&
			    diagnostic_bit_errors(plain) > TOLERATED_BIT_ERRORS)
				suspect_start(&damage, to_sync_word);
		}
	}
	return damage.is_start ? damage.words_after : available;
}

static uint64_t scrambler_at(const struct lane_lock *lock, int from_sync, int period)
{
	uint64_t state = lock->scrambler;

	for (int i = 0; i < from_sync; i++)
		if (i % period >= FIRST_SCRAMBLED_POSITION)
			ilkn_scrambler_next(&state);
	for (int i = -1; i >= from_sync; i--)
		if ((i % period + period) % period >= FIRST_SCRAMBLED_POSITION)
			scrambler_previous(&state);
	return state;
}

static void find_first_word(const struct raw_lanes *raw, const struct lane_lock *locks,
			    struct alignment *alignment)
{
	int first = INT_MIN;

	for_each_lane(alignment->lanes) {
		const struct lane_lock *lock = &locks[lane];
		int bit = lock->first_word * ILKN_WORD_BITS;

		if (!alignment->descrambled)
			bit = lock->sync_bit - ILKN_WORD_BITS *
			      words_before_sync(raw->bits[lane], lock, alignment_period(alignment));
		bit -= alignment->skew[lane];
		first = bit > first ? bit : first;
	}
	while (first < 0)
		first += ILKN_WORD_BITS;
	alignment->first_bit = first;
}

bool alignment_find(const struct raw_lanes *raw, const struct lane_lock *locks,
		    struct alignment *alignment)
{
	unsigned int length = raw->words * ILKN_WORD_BITS;
	int period;

	alignment->has_sync = true;
	alignment->inverted = 0;
	for_each_lane(alignment->lanes) {
		alignment->has_sync &= locks[lane].has_sync;
		alignment->inverted |= (uint32_t)locks[lane].inverted << lane;
	}
	if (!agree_on_metaframe(locks, alignment) ||
	    (alignment->has_sync && !measure_skew(locks, alignment)))
		return false;
	find_first_word(raw, locks, alignment);

	period = alignment_period(alignment);
	alignment->words = raw->words;
	for_each_lane(alignment->lanes) {
		unsigned int start = alignment->first_bit + alignment->skew[lane];
		int from_sync = ((int)start - (int)locks[lane].sync_bit) / ILKN_WORD_BITS;

		if (start + ILKN_WORD_BITS > length)
			return false;
		alignment->words = ilkn_min(alignment->words, (length - start) / ILKN_WORD_BITS);
		alignment->position = (from_sync % period + period) % period;
		alignment->scrambler[lane] = scrambler_at(&locks[lane], from_sync, period);
	}
	return true;
}
