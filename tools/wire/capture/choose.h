/* SPDX-License-Identifier: GPL-2.0 */
/* The two ways to choose the signals for a role: by name, and by what is obvious. */
#ifndef WIRE_CAPTURE_CHOOSE_H
#define WIRE_CAPTURE_CHOOSE_H

#include "capture.h"

struct choice {
	unsigned int count;
	struct slice slice[ILKN_MAX_LANES];
};

/* These add to @choice, and return false after an error. */
bool choose_by_name(struct capture *capture, enum role role, const char *name,
		    struct choice *choice);
/* Only data has to be found. The other roles go by what @data has. */
bool choose_obvious(struct capture *capture, enum role role, const struct choice *data,
		    struct choice *choice);

static inline bool choice_has(const struct choice *choice, const struct signal *signal)
{
	for (unsigned int i = 0; i < choice->count; i++)
		if (signal_is_alias(choice->slice[i].signal, signal))
			return true;
	return false;
}

#endif
