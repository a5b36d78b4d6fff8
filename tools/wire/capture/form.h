/* SPDX-License-Identifier: GPL-2.0 */
/* The ways in which a transceiver's words can lie in the chosen signals. */
#ifndef WIRE_CAPTURE_FORM_H
#define WIRE_CAPTURE_FORM_H

#include "capture.h"

#define MAX_FORMS 128

/* Each lane has an equal share of each bus, and uses the low bits of that share. */
struct form {
	unsigned int lanes;
	unsigned int width;	/* of a lane's data */
	bool data_lsb_first;
	bool header_lsb_first;
	bool descrambled;
	bool has_status;	/* the header is Intel's rx_control, with its error and lock bits */
};

struct forms {
	unsigned int count;
	bool layout_is_open;	/* they differ in their lanes or widths */
	struct form items[MAX_FORMS];
};

/* Lists those that the widths and @options allow, the likeliest first. False if there is none. */
bool forms_list(struct capture *capture, const struct options *options, struct forms *forms);

#endif
