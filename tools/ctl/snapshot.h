/* SPDX-License-Identifier: GPL-2.0 */
/* Snapshots of a port's receive lanes, from the card's capture buffer */
#ifndef ILKNCTL_SNAPSHOT_H
#define ILKNCTL_SNAPSHOT_H

#include "tools/wiring/lock.h"

#include "port.h"

struct snapshot {
	struct raw_lanes raw;
	uint32_t with_signal;
	uint32_t with_sync;
	struct lane_lock locks[ILKN_MAX_LANES];
};

void snapshot_start(const struct port *port, bool on_data);
/*
 * Finishes the one that was started. It tries again while a lane with a signal shows no sync word,
 * as a metaframe can be longer than the buffer. Returns NULL if data does not come in @seconds.
 */
struct snapshot *snapshot_finish(const struct port *port, bool on_data, double seconds);
/* Both of those, without waiting for data */
struct snapshot *snapshot_take(const struct port *port);
void snapshot_free(struct snapshot *snapshot);

#endif
