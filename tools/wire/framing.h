/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives the card's receiver what a capture lacks: the metaframes that it needs to lock before the
 * first word, and for descrambled words the framing and the scrambling.
 */
#ifndef WIRE_FRAMING_H
#define WIRE_FRAMING_H

#include "protocol/framer.h"
#include "protocol/rx.h"

struct framing {
	IlknRx *rx;
	IlknBlock *block;
	unsigned int metaframe;
	unsigned int position;
	IlknFramer framer[ILKN_MAX_LANES];
};

/*
 * Leaves a new receiver aligned, with no payload seen, and expecting the word at @position with
 * each lane's @scrambler. The CRC32 of that word's metaframe may then be wrong.
 */
void framing_lead_in(struct framing *framing, unsigned int position, const uint64_t *scrambler);
/* After a lead-in: sends a descrambled word on each lane, with any metaframe words that are due. */
void framing_send(struct framing *framing, const IlknWord *words);

#endif
