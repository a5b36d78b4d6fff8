/* SPDX-License-Identifier: GPL-2.0 */
/* ilkn-wire's commands from memory to memory. A refusal returns, where the program would exit. */
#ifndef FUZZ_WIRE_TOOL_H
#define FUZZ_WIRE_TOOL_H

#include "tools/wire/wire.h"

struct bytes {
	char *data;
	size_t length;
};

struct outcome {
	int status;
	struct bytes output;	/* for the caller to free */
};

/* Both check that a status other than 0 comes with a message. */
struct outcome wire_encode(const struct options *options, struct bytes list);
struct outcome wire_decode(const struct options *options, struct bytes dump);

#endif
