/* SPDX-License-Identifier: GPL-2.0 */
/* A lane whose transceiver has descrambled it, and may have deleted its metaframe words. */
#ifndef WIRE_DESCRAMBLED_H
#define WIRE_DESCRAMBLED_H

#include "protocol/rx_lane.h"

/* Starts as zeros. */
struct descrambled_lane {
	IlknLaneStatus status;
	uint64_t skip_words;
	uint64_t crc32_errors;
	uint64_t checked_words;		/* that a CRC32 has covered */

	unsigned int position;		/* after the sync word */
	bool has_state;
	bool has_skip;
	uint32_t crc32;
};

IlknWordKind descrambled_kind(IlknWord word);
void descrambled_take(struct descrambled_lane *lane, IlknWord word);
/* For a break in time. It keeps the counts. */
void descrambled_restart(struct descrambled_lane *lane);

#endif
