// SPDX-License-Identifier: GPL-2.0
/* perf through mapped rings, with a packet or many records in each buffer */
#include <err.h>
#include <errno.h>
#include <libilkn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "node.h"
#include "perf.h"

#define CACHE_LINE		64
#define MIN_BUFFERS		64
#define MAX_BUFFERS		512
/* Half of the usual RLIMIT_MEMLOCK */
#define PINNED_BYTES		(4 << 20)
#define PACKED_BUFFER		(16 << 10)
#define MIN_PACKED_BUFFERS	4
#define PACK_DELAY_US		200
#define HUGE_PAGE		(2 << 20)

static uint32_t choose_buffer_size(const struct perf_job *job)
{
	uint32_t page = getpagesize(), size;

	if (job->method == PERF_PACKED)
		return roundup(MAX(ILKN_RECORD_SIZE(job->size), PACKED_BUFFER), page);

	/* A buffer to receive in lies within one page */
	size = job->sends ? roundup(job->size, CACHE_LINE) : ILKN_MIN_RX_BUFFER;
	while (size < MIN(job->size, page))
		size *= 2;
	return size;
}

/* The card fills only as much of a packed buffer as is contiguous, so huge pages help. */
static void *allocate_packed(size_t size)
{
	void *memory;

	if (posix_memalign(&memory, size >= HUGE_PAGE ? HUGE_PAGE : getpagesize(), size))
		return NULL;
	madvise(memory, size, MADV_HUGEPAGE);
	return memory;
}

void perf_rings_open(struct perf_job *job, struct perf_stream *stream, const struct port *port)
{
	enum ilkn_role role = job->sends ? ILKN_SEND : ILKN_RECEIVE;
	char *path = node_path(port, stream->channel);
	bool packed = job->method == PERF_PACKED;
	uint32_t page = getpagesize();
	size_t size, most_bytes = packed ? HUGE_PAGE : PINNED_BYTES;

	stream->buffer_size = choose_buffer_size(job);
	stream->buffers = MAX_BUFFERS;
	while (stream->buffers > (packed ? MIN_PACKED_BUFFERS : MIN_BUFFERS) &&
	       job->channels * stream->buffers * stream->buffer_size > most_bytes)
		stream->buffers /= 2;

	size = roundup((size_t)stream->buffers * stream->buffer_size, page);
	stream->memory = check_alloc(packed ? allocate_packed(size) : aligned_alloc(page, size));
	if (packed)
		stream->queue = ilkn_open_packed(path, role, stream->memory, size, stream->buffers,
						 job->sends ? 0 : PACK_DELAY_US);
	else
		stream->queue = ilkn_open(path, role, stream->memory, size, stream->buffers);
	if (!stream->queue)
		errx(EXIT_KERNEL, "cannot set up rings with %zu KiB on %s: %s", size / 1024, path,
		     ilkn_open_error());
	stream->file.fd = ilkn_fd(stream->queue);
	free(path);
}

static void submit(struct perf_job *job, struct perf_stream *stream)
{
	for (unsigned int room = ilkn_room(stream->queue); room; room--) {
		uint32_t buffer = stream->buffers_submitted & (stream->buffers - 1);
		uint64_t offset = (uint64_t)buffer * stream->buffer_size;
		size_t length = job->size;

		if (!job->sends)
			length = stream->buffer_size;
		else if (stream->filled == job->count)
			break;
		else if (job->method == PERF_PACKED)
			length = perf_fill_records(job, stream, stream->memory + offset);
		else
			perf_fill(job, stream, stream->memory + offset);
		ilkn_submit(stream->queue, offset, length, 0);
		stream->buffers_submitted++;
	}
}

static void receive(struct perf_job *job, struct perf_stream *stream,
		    const struct ilkn_outcome *done)
{
	if (done->error)
		perf_count_gap(job, stream);
	else
		perf_verify(job, stream, stream->memory + done->offset, done->length, done->more);
}

static void receive_records(struct perf_job *job, struct perf_stream *stream, const void *buffer)
{
	const struct ilkn_outcome *record;

	while (stream->completed < job->count && (record = ilkn_next_record(stream->queue, buffer)))
		receive(job, stream, record);
}

bool perf_rings_step(struct perf_job *job, struct perf_stream *stream)
{
	const struct ilkn_outcome *done;
	int ready;

	submit(job, stream);
	ready = ilkn_sync(stream->queue, 0);
	if (ready < 0)
		perf_fail(stream, errno);

	while (stream->completed < job->count && (done = ilkn_next(stream->queue))) {
		if (done->error && done->error != EBADMSG)
			perf_fail(stream, done->error);
		else if (job->sends)
			perf_count_sent(job, stream, done->length);
		else if (job->method == PERF_PACKED)
			receive_records(job, stream, stream->memory + done->offset);
		else
			receive(job, stream, done);
	}
	return ready;
}
