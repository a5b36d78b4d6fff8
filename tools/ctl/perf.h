/* SPDX-License-Identifier: GPL-2.0 */
/* One channel's numbered packets, sent or verified, through mapped rings or by copying */
#ifndef ILKNCTL_PERF_H
#define ILKNCTL_PERF_H

#include "batch.h"
#include "cli.h"

#define PERF_MIN_SIZE 8

struct perf_totals {
	uint64_t packets;
	uint64_t gaps;
	uint64_t missing;
	uint64_t damaged;
};

enum perf_method {
	PERF_RINGS,
	PERF_PACKED,
	PERF_COPY,
	PERF_BATCH,
};

struct perf_job {
	bool sends;
	enum perf_method method;
	uint32_t size;
	uint64_t count;		/* for each channel */
	size_t channels;
	struct perf_totals totals;
	bool wrong_size_reported;
};

struct perf_stream {
	uint32_t channel;
	struct batch_file file;	/* only its descriptor, except with PERF_BATCH */
	struct ilkn_queue *queue;
	uint8_t *memory;
	uint32_t buffer_size;
	uint32_t buffers;

	uint32_t buffers_submitted;
	size_t batch_size;
	size_t batch_written;

	uint64_t filled;	/* packets to send */
	uint64_t completed;	/* packets that have left, or have arrived or are missing */

	/* The packet that is arriving */
	uint64_t first_word;
	uint32_t received_bytes;
	bool corrupt;
};

/* perf_pattern.c. A packet is aligned, and has room for a whole last word. */
void perf_fill(const struct perf_job *job, struct perf_stream *stream, uint8_t *packet);
/* Returns the bytes of as many records as fit, and are still to be sent. */
size_t perf_fill_records(const struct perf_job *job, struct perf_stream *stream, uint8_t *buffer);
void perf_verify(struct perf_job *job, struct perf_stream *stream, const uint8_t *data,
		 uint32_t length, bool more);
void perf_count_sent(struct perf_job *job, struct perf_stream *stream, size_t bytes);
void perf_count_gap(struct perf_job *job, struct perf_stream *stream);
__noreturn void perf_fail(const struct perf_stream *stream, int error);

/* A step does what it can without waiting, and returns whether that was anything. */
void perf_rings_open(struct perf_job *job, struct perf_stream *stream, const struct port *port);
bool perf_rings_step(struct perf_job *job, struct perf_stream *stream);
void perf_file_open(struct perf_job *job, struct perf_stream *stream, const struct port *port);
bool perf_file_step(struct perf_job *job, struct perf_stream *stream);

#endif
