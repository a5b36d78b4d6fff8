/* SPDX-License-Identifier: GPL-2.0 */
/* What the readers of a VCD's header and of its value changes share. */
#ifndef WIRE_CAPTURE_VCD_H
#define WIRE_CAPTURE_VCD_H

#include "capture.h"

#define VCD_NAME_LIMIT 4096

struct vcd {
	bool after_newline;
	bool from_ila;
	const struct variable *window;	/* an ILA's, which changes with each of its windows */
	char window_level;

	int64_t time;
	int64_t next_time;	/* while an ILA's samples are repeated up to it */
	bool changed;		/* a chosen signal has, at @time */
	bool has_values;	/* any signal has had one */
	bool dumping_off;
	bool resumed;		/* at @time, after $dumpoff */
	bool at_break;
	bool ended;
	struct bits now;
	struct bits before;	/* just before @time */

	char digits[MAX_BITS + 2];
	/* The chosen variables, by their ids. Each has at least one of a sample's bits. */
	size_t chosen_count;
	const struct variable *chosen[MAX_BITS];
};

extern const struct format vcd_format;

/* In the text's line buffer. NULL at the end of the file. */
char *vcd_next_token(struct capture *capture);
/* Reads on past "$end". False if the file ends first. */
bool vcd_skip_section(struct capture *capture);

#endif
