// SPDX-License-Identifier: GPL-2.0
/* perf through an ordinary file, with a packet or a batch in each call */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "node.h"
#include "perf.h"

/* For each step, so that a busy channel starves no other */
#define COPY_BUDGET	64

void perf_file_open(struct perf_job *job, struct perf_stream *stream, const struct port *port)
{
	int access_mode = job->sends ? O_WRONLY : O_RDONLY;

	if (job->method == PERF_BATCH) {
		stream->buffer_size = BATCH_BYTES;
		if (!batch_open(&stream->file, port, stream->channel, access_mode))
			exit(EXIT_KERNEL);
	} else {
		stream->buffer_size = job->sends ? roundup(job->size, 8) : ILKN_MAX_PACKET;
		stream->file.fd = node_open(port, stream->channel, access_mode);
		if (stream->file.fd < 0)
			exit(EXIT_KERNEL);
	}
	stream->memory = check_alloc(malloc(stream->buffer_size));
}

static ssize_t write_packet(struct perf_job *job, struct perf_stream *stream)
{
	ssize_t length;

	if (stream->filled == stream->completed)
		perf_fill(job, stream, stream->memory);
	length = write(stream->file.fd, stream->memory, job->size);
	if (length >= 0 && length != job->size)
		perf_fail(stream, EMSGSIZE);
	if (length >= 0)
		perf_count_sent(job, stream, length);
	return length;
}

static ssize_t read_packet(struct perf_job *job, struct perf_stream *stream)
{
	ssize_t length = read(stream->file.fd, stream->memory, stream->buffer_size);

	if (length >= 0) {
		perf_verify(job, stream, stream->memory, length, false);
	} else if (errno == EBADMSG) {
		perf_count_gap(job, stream);
		return 0;
	}
	return length;
}

static ssize_t write_batch(struct perf_job *job, struct perf_stream *stream)
{
	ssize_t size;

	if (stream->batch_written == stream->batch_size) {
		stream->batch_size = perf_fill_records(job, stream, stream->memory);
		stream->batch_written = 0;
	}
	size = batch_write(&stream->file, stream->memory + stream->batch_written,
			   stream->batch_size - stream->batch_written);
	if (size > 0) {
		stream->batch_written += size;
		perf_count_sent(job, stream, size);
	}
	return size;
}

static ssize_t read_batch(struct perf_job *job, struct perf_stream *stream)
{
	ssize_t size = batch_read(&stream->file, stream->memory, job->count - stream->completed);
	struct packet packet;

	for (ssize_t at = 0; at < size;) {
		at += (ssize_t)batch_parse(stream->memory + at, &packet);
		if (packet_is_gap(&packet))
			perf_count_gap(job, stream);
		else
			perf_verify(job, stream, packet.data, packet.length, false);
	}
	return size;
}

static bool copy(struct perf_job *job, struct perf_stream *stream)
{
	ssize_t length;

	if (job->method == PERF_BATCH)
		length = job->sends ? write_batch(job, stream) : read_batch(job, stream);
	else
		length = job->sends ? write_packet(job, stream) : read_packet(job, stream);
	if (length < 0 && errno != EAGAIN)
		perf_fail(stream, errno);
	return length >= 0;
}

bool perf_file_step(struct perf_job *job, struct perf_stream *stream)
{
	int budget = job->method == PERF_BATCH ? 1 : COPY_BUDGET, calls = 0;

	while (calls < budget && stream->completed < job->count && copy(job, stream))
		calls++;
	return calls;
}
