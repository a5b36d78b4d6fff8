/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of a queue; not exported. */
#ifndef LIBILKN_QUEUE_H
#define LIBILKN_QUEUE_H

#include "libilkn.h"
#include "uapi/ilkn.h"

struct ilkn_queue {
	int fd;
	struct ilkn_info info;
	uint32_t entries;
	size_t bytes;
	struct ilkn_rings_header *header;
	struct ilkn_request *requests;
	const struct ilkn_result *results;
	const struct ilkn_stamp *stamps;
	const struct ilkn_span *spans;
	struct ilkn_outcome outcome;

	/* With @spans, for the buffer of @outcome */
	struct ilkn_span span;
	uint32_t next_record;
	struct ilkn_outcome record;
};

#endif
