// SPDX-License-Identifier: GPL-2.0
/* Finds the words of one lane in a capture, from a single sync word. */
#include "lock.h"

/* Beside a sync word, these tell the right width and bit order from a near miss. */
#define FRAMED_WORDS		16
#define SYNC_WORDS_TO_TRY	8
/* A scrambled control word looks like a descrambled one half the time. */
#define SENSIBLE_RUN		64
#define SENSIBLE_CONTROL_WORDS	16

struct lane {
	const uint64_t *bits;
	unsigned int length;
};

static unsigned int words_after(const struct lane *lane, unsigned int at)
{
	return (lane->length - at) / ILKN_WORD_BITS - 1;
}

static IlknWord word_at(const struct lane *lane, const struct lane_lock *lock, int from_sync)
{
	return lane_word(lane->bits, lock->sync_bit + from_sync * ILKN_WORD_BITS, lock->inverted);
}

static bool is_framed(const struct lane *lane, const struct lane_lock *lock)
{
	int after = ilkn_min(words_after(lane, lock->sync_bit), FRAMED_WORDS);
	int before = ilkn_min(lock->sync_bit / ILKN_WORD_BITS, FRAMED_WORDS - after);
	unsigned int illegal = 0;

	for (int i = -before; i <= after; i++)
		illegal += !ilkn_word_is_legal(word_at(lane, lock, i));
	return illegal <= 1;
}

/* Inverted polarity also inverts bit 66, so it shows only in the framing. */
static bool take_sync_word(const struct lane *lane, unsigned int at, struct lane_lock *lock)
{
	IlknWord sync = ilkn_bits_get_word(lane->bits, at), state;

	if (ilkn_word_decode(sync) != ILKN_SYNC_WORD || !ilkn_word_is_legal(sync))
		return false;
	*lock = (struct lane_lock) { .sync_bit = at, .inverted = !is_control(sync) };
	state = word_at(lane, lock, STATE_POSITION);
	lock->scrambler = ilkn_word_decode(state) & ILKN_SCRAMBLER_MASK;
	return is_state_word(state, lock->scrambler) && is_framed(lane, lock);
}

/* The capture may have the start of the metaframe before, though not its sync word. */
static void look_backwards(const struct lane *lane, struct lane_lock *lock)
{
	unsigned int before = ilkn_min(lock->sync_bit / ILKN_WORD_BITS, LONGEST_METAFRAME - 1);
	uint64_t state = lock->scrambler;

	for (unsigned int back = 1; back <= before; back++) {
		IlknWord word = word_at(lane, lock, -(int)back);
		uint64_t mask;

		if (back + 1 >= SHORTEST_METAFRAME && is_state_word(word, state)) {
			lock->metaframe = back + 1;
			return;
		}
		mask = scrambler_previous(&state);
		if (back == 1 && !diagnostic_bit_errors(ilkn_word_decode(word) ^ mask))
			lock->confirmed = true;
	}
}

/* Descrambles to the end of the metaframe. False if it has an impossible length. */
static bool look_forwards(const struct lane *lane, struct lane_lock *lock)
{
	unsigned int after = words_after(lane, lock->sync_bit);
	bool has_skip = false, has_diagnostic = false;
	uint64_t state = lock->scrambler;

	for (unsigned int i = FIRST_SCRAMBLED_POSITION; i <= after && !lock->metaframe; i++) {
		IlknWord word = word_at(lane, lock, i);
		uint64_t plain;

		if (is_sync_word(word)) {
			lock->metaframe = i;
			break;
		}
		if (i == LONGEST_METAFRAME)
			return false;
		plain = ilkn_word_decode(word) ^ ilkn_scrambler_next(&state);
		has_skip |= i == FIRST_SCRAMBLED_POSITION && plain == ILKN_SKIP_WORD;
		has_diagnostic = is_control(word) && !diagnostic_bit_errors(plain);
		if (has_diagnostic)
			lock->metaframe = i + 1;
	}

	/* Any of the three may have a bit error. */
	if (!lock->metaframe)
		lock->confirmed = has_skip;
	else if (lock->metaframe < after)
		lock->confirmed = has_skip + has_diagnostic +
				  is_state_word(word_at(lane, lock, lock->metaframe + 1),
						state) >= 2;
	else
		lock->confirmed = has_diagnostic;
	return !lock->metaframe || lock->metaframe >= SHORTEST_METAFRAME;
}

static bool try_sync_word(const struct lane *lane, unsigned int at, struct lane_lock *lock)
{
	if (!take_sync_word(lane, at, lock) || !look_forwards(lane, lock))
		return false;
	if (!lock->metaframe)
		look_backwards(lane, lock);
	/* A scrambler of zeros does nothing, and so would confirm descrambled words. */
	lock->confirmed &= !!lock->scrambler;
	lock->found = true;
	lock->has_sync = true;
	return true;
}

static void find_scrambled(const struct lane *lane, struct lane_lock *lock)
{
	unsigned int tried = 0;

	/* A sync word repeats every 16 bits, and covers 32 bits that start at a multiple of 32. */
	for (unsigned int start = 32; start + 32 <= lane->length; start += 32) {
		uint32_t half = ilkn_bits_get(lane->bits, start) >> 32;

		if (half >> 16 != (half & 0xffff) || !half || !~half)
			continue;
		for (unsigned int at = start > 34 ? start - 34 : 0; at <= start - 3; at++) {
			struct lane_lock candidate;

			if (at + 2 * ILKN_WORD_BITS > lane->length)
				return;
			if (!try_sync_word(lane, at, &candidate))
				continue;
			if (candidate.confirmed || !lock->found)
				*lock = candidate;
			if (candidate.confirmed || ++tried == SYNC_WORDS_TO_TRY)
				return;
		}
	}
}

static bool makes_sense(IlknWord word)
{
	unsigned int type = word.payload >> ILKN_META_TYPE_SHIFT;

	if (!is_control(word))
		return ilkn_word_is_legal(word);
	if (word.payload & ILKN_CW_BURST_OR_IDLE)
		return word.payload != UINT64_MAX;
	return word.payload == ILKN_SYNC_WORD || word.payload == ILKN_SKIP_WORD ||
	       type == ILKN_META_STATE || !diagnostic_bit_errors(word.payload);
}

static void find_descrambled(const struct lane *lane, struct lane_lock *lock)
{
	unsigned int words = lane->length / ILKN_WORD_BITS, control_words = 0, end;

	for (end = 0; end < words; end++) {
		IlknWord word = ilkn_bits_get_word(lane->bits, end * ILKN_WORD_BITS);

		if (makes_sense(word)) {
			/* Scrambling would not have left a skip word as it is. */
			control_words += word.payload == ILKN_SKIP_WORD ? SENSIBLE_CONTROL_WORDS :
									  is_control(word);
		} else if (end - lock->first_word < SENSIBLE_RUN) {
			lock->first_word = end + 1;
			control_words = 0;
		} else {
			break;
		}
	}
	lock->found = end - lock->first_word >= ilkn_min(SENSIBLE_RUN, words / 2 + 1);
	lock->confirmed = lock->found && control_words >= SENSIBLE_CONTROL_WORDS;

	for (unsigned int i = lock->first_word; i < words && !lock->metaframe; i++) {
		IlknWord word = ilkn_bits_get_word(lane->bits, i * ILKN_WORD_BITS);

		if (!is_control(word) || word.payload != ILKN_SYNC_WORD)
			continue;
		if (lock->has_sync)
			lock->metaframe = i - lock->sync_bit / ILKN_WORD_BITS;
		else
			lock->sync_bit = i * ILKN_WORD_BITS;
		lock->has_sync = true;
	}
}

static bool has_signal(const struct lane *lane)
{
	for (unsigned int i = 0; i < lane->length / 64; i++)
		if (lane->bits[i] && ~lane->bits[i])
			return true;
	return false;
}

uint32_t locks_find(const struct raw_lanes *raw, bool descrambled, struct lane_lock *locks)
{
	uint32_t found = 0;

	for (unsigned int i = 0; i < raw->count; i++) {
		struct lane lane = { raw->bits[i], raw->words * ILKN_WORD_BITS };

		locks[i] = (struct lane_lock) { };
		if (descrambled)
			find_descrambled(&lane, &locks[i]);
		else
			find_scrambled(&lane, &locks[i]);
		locks[i].signal = has_signal(&lane);
		found |= (uint32_t)locks[i].found << i;
	}
	return found;
}
