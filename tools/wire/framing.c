// SPDX-License-Identifier: GPL-2.0
/* Gives the card's receiver what a capture lacks. */
#include "tools/wiring/lock.h"

#include "framing.h"

#define WORD_LOCK_WORDS		64
#define SCRAMBLER_LOCK_SYNCS	4

static bool payload_is_due(const struct framing *framing)
{
	return framing->position >= FIRST_SCRAMBLED_POSITION &&
	       framing->position < framing->metaframe - 1;
}

static IlknWord frame(struct framing *framing, unsigned int lane, IlknWord payload)
{
	IlknFramer *framer = &framing->framer[lane];

	if (payload_is_due(framing))
		return ilkn_framer_word(framer, payload.header & ILKN_HEADER_FRAMING,
					payload.payload);
	if (framing->position == SYNC_POSITION)
		return ilkn_framer_sync(framer);
	if (framing->position == STATE_POSITION)
		return ilkn_framer_state(framer);
	return ilkn_framer_diagnostic(framer, 0);
}

/* Without @words, the payload is skip words. */
static void send_rows(struct framing *framing, const IlknWord *words, unsigned int rows)
{
	static const IlknWord skip = { ILKN_SKIP_WORD, ILKN_HEADER_CONTROL };
	IlknBlock *block = framing->block;

	ilkn_block_start(block, framing->rx->physical_lanes, rows);
	for (unsigned int row = 0; row < rows; row++) {
		for (unsigned int lane = 0; lane < block->lanes; lane++)
			ilkn_bits_append_word(block->lane[lane], row * ILKN_WORD_BITS,
					      frame(framing, lane, words ? words[lane] : skip));
		framing->position = (framing->position + 1) % framing->metaframe;
	}
	ilkn_block_invert(block, framing->rx->settings.invert);
	ilkn_rx_run(framing->rx, block);
}

void framing_lead_in(struct framing *framing, unsigned int position, const uint64_t *scrambler)
{
	unsigned int metaframe = framing->metaframe;
	unsigned int metaframes = WORD_LOCK_WORDS / metaframe + 1 + SCRAMBLER_LOCK_SYNCS;
	unsigned int rows = metaframes * metaframe + position;
	unsigned int scrambled = rows - metaframes * FIRST_SCRAMBLED_POSITION -
				 ilkn_min(position, FIRST_SCRAMBLED_POSITION);

	for (unsigned int lane = 0; lane < framing->rx->physical_lanes; lane++) {
		framing->framer[lane] = (IlknFramer) { .scrambler = scrambler[lane] };
		for (unsigned int i = 0; i < scrambled; i++)
			scrambler_previous(&framing->framer[lane].scrambler);
	}
	framing->position = SYNC_POSITION;
	for (unsigned int step; rows; rows -= step) {
		step = ilkn_min(rows, ILKN_BLOCK_MAX_WORD_TIMES);
		send_rows(framing, NULL, step);
	}
}

void framing_send(struct framing *framing, const IlknWord *words)
{
	while (!payload_is_due(framing))
		send_rows(framing, NULL, 1);
	send_rows(framing, words, 1);
}
