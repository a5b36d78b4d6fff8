/* SPDX-License-Identifier: GPL-2.0 */
/* The C half of ilkn_cable.sv. Verilator calls it by DPI, and Icarus through vpi.c. */
#ifndef FPGA_CABLE_MODULE_H
#define FPGA_CABLE_MODULE_H

#include "lane_bits.h"
#include "protocol/block.h"

/* The module's inputs, which a cycle replaces with its outputs */
struct cable_pins {
	uint32_t flags;
	uint32_t lanes[LANE_BITS_WORDS(ILKN_MAX_LANES)];
};

/* Returns a handle, or -1 with a warning. */
int ilkn_cable_open(int lanes, const char *path, int listens);
void ilkn_cable_cycle(int handle, struct cable_pins *pins);
void ilkn_cable_close(int handle);

#endif
