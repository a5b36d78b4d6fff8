/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A PCIe-to-AXI bridge, cycle by cycle: the card's registers, DMA and interrupts, on a vfio-user
 * function. It warns of whatever the card does against AXI's rules, or against PCIe's.
 */
#ifndef FPGA_BRIDGE_H
#define FPGA_BRIDGE_H

#include "model.h"
#include "tools/card/vfio/function.h"

#define BRIDGE_MAX_STALLS	90
#define BRIDGE_MAX_VECTORS	8

struct bridge;

/* Their owner may change these at any time. */
struct bridge_timing {
	/* From a request to its data, or from a write's last beat to its landing, in cycles */
	unsigned int latency;
	/* The most cycles in a hundred for which each channel is held up at random */
	unsigned int stalls;
	uint64_t random;		/* not 0 */
};

struct bridge *bridge_new(const char *name, struct function *function,
			  struct bridge_timing *timing);
/* PCIe reports none, but a bridge may refuse a write that is outside its window. */
void bridge_report_write_errors(struct bridge *bridge, bool reports);
void bridge_free(struct bridge *bridge);

/*
 * Drives the inputs for the next edge of the clock, given the outputs since the last. Returns
 * whether anything is under way.
 */
bool bridge_cycle(struct bridge *bridge, const struct outputs *out, struct inputs *in);

/* There is one register access at a time. */
void bridge_start_read(struct bridge *bridge, uint32_t offset);
void bridge_start_write(struct bridge *bridge, uint32_t offset, uint32_t value, uint8_t strobes);
bool bridge_access_is_done(const struct bridge *bridge);
uint32_t bridge_read_value(const struct bridge *bridge);

/* Once the card has finished what it had begun, any more DMA is a breach. */
void bridge_forbid_dma(struct bridge *bridge, bool forbidden);
uint64_t bridge_dma_accesses(const struct bridge *bridge);

#endif
