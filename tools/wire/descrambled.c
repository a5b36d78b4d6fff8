// SPDX-License-Identifier: GPL-2.0
/* A lane whose transceiver has descrambled it, and may have deleted its metaframe words. */
#include "protocol/crc.h"

#include "descrambled.h"

IlknWordKind descrambled_kind(IlknWord word)
{
	if (!ilkn_word_is_legal(word))
		return ILKN_KIND_ILLEGAL;
	if ((word.header & ILKN_HEADER_FRAMING) == ILKN_HEADER_DATA)
		return ILKN_KIND_DATA;
	switch (word.payload >> ILKN_META_TYPE_SHIFT) {
	case ILKN_META_STATE:
		return ILKN_KIND_STATE;
	case ILKN_META_SKIP:
		return ILKN_KIND_SKIP;
	case ILKN_META_DIAGNOSTIC:
		return ILKN_KIND_DIAGNOSTIC;
	default:
		return word.payload == ILKN_SYNC_WORD ? ILKN_KIND_SYNC : ILKN_KIND_CONTROL;
	}
}

static void take_diagnostic(struct descrambled_lane *lane, uint64_t word)
{
	uint32_t crc = ilkn_crc32_word(lane->crc32, word & ~ILKN_DIAG_CRC32);

	/* CRC32 covers the other metaframe words, so it takes all of them. */
	if (!lane->has_state || !lane->has_skip)
		return;
	lane->has_state = false;
	lane->checked_words += lane->position + 1;
	if (ilkn_crc32_field(crc) != (word & ILKN_DIAG_CRC32)) {
		lane->crc32_errors++;
		return;
	}
	lane->status.peer_lane_healthy = word & ILKN_DIAG_LANE_HEALTHY;
	lane->status.peer_link_healthy = word & ILKN_DIAG_LINK_HEALTHY;
}

void descrambled_take(struct descrambled_lane *lane, IlknWord word)
{
	lane->position++;
	switch (descrambled_kind(word)) {
	case ILKN_KIND_SYNC:
		if (lane->status.sync_seen && lane->has_skip)
			lane->status.sync_spacing = lane->position;
		lane->status.sync_seen = true;
		lane->position = 0;
		lane->has_state = false;
		lane->has_skip = false;
		lane->crc32 = ILKN_CRC32_START;
		break;
	case ILKN_KIND_STATE:
		lane->has_state = lane->status.sync_seen && lane->position == 1;
		word.payload &= ~ILKN_SCRAMBLER_MASK;
		break;
	case ILKN_KIND_SKIP:
		lane->has_skip = true;
		lane->skip_words++;
		break;
	case ILKN_KIND_DIAGNOSTIC:
		take_diagnostic(lane, word.payload);
		break;
	default:
		break;
	}
	lane->crc32 = ilkn_crc32_word(lane->crc32, word.payload);
}

void descrambled_restart(struct descrambled_lane *lane)
{
	lane->status.sync_seen = false;
	lane->has_state = false;
}
