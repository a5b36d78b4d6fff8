/* SPDX-License-Identifier: GPL-2.0 */
/* A board's properties by name: the cable's faults, the bridge's timing, and some counters. */
#ifndef FPGA_PROPERTIES_H
#define FPGA_PROPERTIES_H

#include "tools/card/control.h"

/* Both their cards and their card are a struct board. */
extern const struct control_ops board_control_ops;

/* A line for each property that can be set, which the caller frees */
char *properties_help(void);

#endif
