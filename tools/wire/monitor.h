/* SPDX-License-Identifier: GPL-2.0 */
/* Plays a capture into the card's receiver, and reports each fault at its place in the capture. */
#ifndef WIRE_MONITOR_H
#define WIRE_MONITOR_H

#include "assembler.h"
#include "descrambled.h"
#include "deskew.h"
#include "framing.h"
#include "wiring.h"

struct monitor;

/* All are optional. */
struct monitor_ops {
	void (*packet)(struct monitor *monitor, unsigned int channel, const uint8_t *data,
		       unsigned int length);
	void (*bad_packet)(struct monitor *monitor, unsigned int channel, IlknPacketFault fault);
	/* Any channel may have lost a packet. Those that were open get no call of their own. */
	void (*loss)(struct monitor *monitor, IlknLoss cause);
	void (*burst)(struct monitor *monitor, const IlknBurst *burst);
	void (*calendar)(struct monitor *monitor, unsigned int first, uint32_t bits,
			 unsigned int count);
	/* After the receiver has taken the word time that is in @now. */
	void (*line)(struct monitor *monitor);
	/* The command says itself what could not be checked. */
	bool tells_unchecked;
};

struct monitor {
	const struct options *options;
	const struct monitor_ops *ops;
	struct capture capture;
	struct wiring wiring;
	char *notes;			/* the last that were printed */
	struct aligned_row now;

	uint64_t word_times;
	uint64_t aligned_word_times;
	uint64_t faults;
	uint64_t bad_packets;
	uint64_t windows_left_out;
	/* Of the stretches of time that were read from their first word on */
	uint64_t words_without_crc32;	/* on each lane */
	uint64_t words_before_start;	/* that were passed over, and not just reset */
	bool has_crc32;
	bool has_metaframe;
	bool lacks_sync;
	bool is_short;			/* one would not have let a receiver lock */

	/* Of the present stretch */
	bool receiving;
	uint64_t received;
	bool had_burst;
	const char *ending;		/* why it ends, once it does */

	IlknRx rx;
	IlknRxCounters reported;
	IlknLaneCounters reported_lane[ILKN_MAX_LANES];
	IlknBlock block;
	struct framing framing;
	struct descrambled_lane descrambled[ILKN_MAX_LANES];
	struct assembler assembler;
};

/* Reads the whole capture into a zeroed @monitor, and returns the exit status. */
int monitor_run(struct monitor *monitor, const struct options *options,
		const struct monitor_ops *ops);

/* The capture's own time if it has one, or else since its start. */
uint64_t monitor_time_ns(const struct monitor *monitor);
/* As the capture shows them, where the receiver has seen framing of ours. */
IlknLaneStatus monitor_lane_status(const struct monitor *monitor, unsigned int lane);
IlknLaneCounters monitor_lane_counters(const struct monitor *monitor, unsigned int lane);

/* explain.c */
void explain_no_lock(const struct monitor *monitor);
/* Empty if everything was checked. */
struct name_list list_unchecked(const struct monitor *monitor);

#endif
