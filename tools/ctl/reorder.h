/* SPDX-License-Identifier: GPL-2.0 */
/* Puts packets that were read channel by channel back in the order of their arrival */
#ifndef ILKNCTL_REORDER_H
#define ILKNCTL_REORDER_H

#include "recording.h"

/* Starts as zeros, and ends with reorder_free() */
struct reorder_buffer {
	struct reorder_entry *entries;
	size_t count;
	size_t bytes;
	uint64_t next_sequence;
	uint64_t latest_ns;				/* of all packets so far */
	uint64_t interface_latest_ns[ILKN_MAX_CHANNELS];
};

void reorder_add(struct reorder_buffer *buffer, uint32_t interface, const struct packet *packet);
void reorder_write_until(struct reorder_buffer *buffer, uint64_t time_ns,
			 struct recording *recording);
void reorder_free(struct reorder_buffer *buffer);

#endif
