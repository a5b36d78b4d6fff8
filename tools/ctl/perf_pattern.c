// SPDX-License-Identifier: GPL-2.0
/*
 * A packet is little-endian 64-bit words. The first is the channel
 * above a 48-bit number; each of the others is PATTERN_STEP more than the last.
 */
#include <endian.h>
#include <err.h>
#include <libilkn.h>
#include <string.h>
#include <sys/param.h>

#include "perf.h"

#define PATTERN_STEP	0x9e3779b97f4a7c15
#define NUMBER_BITS	48
#define NUMBER_MASK	((1ULL << NUMBER_BITS) - 1)

void perf_fill(const struct perf_job *job, struct perf_stream *stream, uint8_t *packet)
{
	uint64_t word = (uint64_t)stream->channel << NUMBER_BITS | stream->filled++;
	uint64_t *words = (uint64_t *)packet;

	for (uint32_t i = 0; i < howmany(job->size, 8); i++, word += PATTERN_STEP)
		words[i] = htole64(word);
}

size_t perf_fill_records(const struct perf_job *job, struct perf_stream *stream, uint8_t *buffer)
{
	size_t used = 0;
	uint8_t *packet;

	while (stream->filled < job->count &&
	       (packet = ilkn_add_record(buffer, stream->buffer_size, &used, job->size, 0)))
		perf_fill(job, stream, packet);
	return used;
}

void perf_count_sent(struct perf_job *job, struct perf_stream *stream, size_t bytes)
{
	bool records = job->method == PERF_PACKED || job->method == PERF_BATCH;
	size_t packets = records ? bytes / ILKN_RECORD_SIZE(job->size) : 1;

	job->totals.packets += packets;
	stream->completed += packets;
}

static bool follows_pattern(const uint8_t *data, uint32_t length, uint64_t word)
{
	const uint64_t *words = (const uint64_t *)data;
	uint64_t wrong = 0;

	for (uint32_t i = 0; i < length / 8; i++, word += PATTERN_STEP)
		wrong |= le64toh(words[i]) ^ word;
	word = htole64(word);
	return !wrong && (!(length % 8) || !memcmp(&words[length / 8], &word, length % 8));
}

void perf_count_gap(struct perf_job *job, struct perf_stream *stream)
{
	job->totals.gaps++;
	stream->received_bytes = 0;
}

void perf_verify(struct perf_job *job, struct perf_stream *stream, const uint8_t *data,
		 uint32_t length, bool more)
{
	uint64_t word, number;

	if (!stream->received_bytes) {
		stream->first_word = le64toh(*(const uint64_t *)data);
		stream->corrupt = stream->first_word >> NUMBER_BITS != stream->channel;
	}
	word = stream->first_word + stream->received_bytes / 8 * PATTERN_STEP;
	stream->corrupt |= !follows_pattern(data, length, word);
	stream->received_bytes += length;
	if (more)
		return;

	if (stream->received_bytes != job->size && !job->wrong_size_reported) {
		warnx("channel %u: a packet has %u bytes, but size is %u; set both ends alike",
		      stream->channel, stream->received_bytes, job->size);
		job->wrong_size_reported = true;
	}

	number = stream->first_word & NUMBER_MASK;
	if (stream->corrupt || stream->received_bytes != job->size || number < stream->completed) {
		job->totals.damaged++;
		stream->completed++;
	} else {
		job->totals.packets++;
		job->totals.missing += number - stream->completed;
		stream->completed = number + 1;
	}
	stream->received_bytes = 0;
}

void perf_fail(const struct perf_stream *stream, int error)
{
	errx(EXIT_KERNEL, "channel %u: %s", stream->channel, strerror(error));
}
