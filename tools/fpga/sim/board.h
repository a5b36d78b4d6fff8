/* SPDX-License-Identifier: GPL-2.0 */
/* The RTL with what a board would give it: a clock, a PCIe bridge and a cable. */
#ifndef FPGA_BOARD_H
#define FPGA_BOARD_H

#include "bridge.h"
#include "cable/cable.h"
#include "cable/fault_syntax.h"
#include "tools/fpga/cable/cable_end.h"

struct board {
	/* Its owner sets these before board_start(). */
	uint64_t serial;
	/* REG_CLOCK counts word times of 6.5 ns, and not the host's time. */
	bool has_simulated_time;
	/* The clock is faster than the lanes, each of which pauses in cycles of its own. */
	bool lane_pauses;
	bool write_errors;

	const char *id;
	unsigned int lanes, vectors, lane_rate;
	unsigned int dma_latency_ns;
	struct bridge_timing timing;
	IlknCable faults;
	char *fault_texts[ILKN_FAULTS];
	uint32_t flips;			/* lanes whose flip waits for the link */
	uint64_t cycles;

	struct model *model;
	struct inputs in;
	struct outputs out;
	struct function *function;
	struct bridge *bridge;
	struct cable_end *cable;
	IlknWord last_words[MODEL_LANES];
	bool had_words;
	GSource *source;
	/* It runs as fast as it can until this cycle, and while it trains, until that one. */
	uint64_t busy_until, training_until;
	uint64_t last_dma, last_write_cycle;
	int64_t last_slice, last_write_time;	/* on GLib's clock */
	int64_t time_given;		/* to the card, in nanoseconds on that clock */
	bool is_stopped, had_link, had_intx;
};

/* Resets the RTL, and asks it how it was built. */
struct board *board_new(int seed);
/* With no @cable, the card's is cut. Returns false if it cannot listen there. */
bool board_start(struct board *board, const char *cable, bool listens, GError **error);
void board_free(struct board *board);

/* Something has changed that the card will need time for. */
void board_wake(struct board *board);
void board_set_dma_latency(struct board *board, unsigned int nanoseconds);
void board_set_stopped(struct board *board, bool stopped);

#endif
