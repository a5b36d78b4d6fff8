// SPDX-License-Identifier: GPL-2.0
/* record: many channels into pcapng files */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "batch.h"
#include "commands.h"
#include "node.h"
#include "output.h"
#include "reorder.h"
#include "waiting.h"

/* What the driver queues for a reader */
#define QUEUE_PAGES		64
/* What may wait in memory for a channel that is behind */
#define MAX_WAITING_PACKETS	65536
#define MAX_WAITING_BYTES	(256 << 20)
/* Far longer than the card keeps a packet while it waits for more to pack with it */
#define SETTLE_SECONDS		0.002

struct recorder {
	struct port port;
	struct channel_set channels;
	struct recording recording;
	struct reorder_buffer reorder;
	struct batch_file *files;
	/* One for each of @channels, which is -1 once it has failed; then the stop signals' */
	struct pollfd *fds;
	size_t failed_channels;
	uint64_t packet_limit;
	double seconds;
	uint64_t packets;
	uint64_t bytes;
	uint64_t gaps;
};

static uint64_t need_size(struct words *words)
{
	static const char *const units[] = { "", "k", "M", "G" };
	const char *text = need_word(words, "the size");
	double number;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (!parse_decimal(text, units[i], &number))
			continue;
		number = ldexp(number, 10 * (int)i);
		if (number >= 1 && number < (double)INT64_MAX)
			return (uint64_t)number;
	}
	usage_error("size \"%s\" is not a number of bytes, like 500000, 64k, 100M or 2G", text);
}

static void parse_limits(struct words *words, struct recorder *recorder)
{
	struct recording *recording = &recorder->recording;

	recorder->packet_limit = UINT64_MAX;
	recorder->seconds = INFINITY;
	while (words->left) {
		if (take_keyword(words, "size"))
			recording->max_file_bytes = need_size(words);
		else if (take_keyword(words, "files"))
			recording->max_files = need_number(words, "files", 1, INT64_MAX);
		else if (take_keyword(words, "count"))
			recorder->packet_limit = need_number(words, "count", 1, INT64_MAX);
		else if (take_keyword(words, "time"))
			recorder->seconds = need_positive(words, "time");
		else
			unexpected_word(words);
	}
	if (recording->max_files && !recording->max_file_bytes)
		usage_error("files needs a size, at which the next file starts");
}

static void open_channels(struct recorder *recorder)
{
	for (size_t i = 0; i < recorder->channels.count; i++) {
		struct batch_file *file = &recorder->files[i];

		if (!batch_open(file, &recorder->port, recorder->channels.members[i], O_RDONLY)) {
			recording_delete(&recorder->recording);
			exit(EXIT_KERNEL);
		}
		recorder->fds[i] = (struct pollfd){ .fd = file->fd, .events = POLLIN };
	}
}

/*
 * Reads a batch into the reorder buffer, and gives its last packet or gap. Returns its size, or 0
 * if there is none or none is wanted.
 */
static size_t read_batch(struct recorder *recorder, size_t index, struct packet *last)
{
	static uint8_t records[BATCH_BYTES] RECORD_ALIGNED;
	int *fd = &recorder->fds[index].fd;
	ssize_t size;

	if (*fd < 0 || recorder->packets == recorder->packet_limit)
		return 0;
	size = batch_read(&recorder->files[index], records,
			  recorder->packet_limit - recorder->packets);
	if (size < 0 && errno != EAGAIN) {
		warn("cannot read channel %u", recorder->channels.members[index]);
		close(*fd);
		*fd = -1;
		recorder->failed_channels++;
	}
	if (size < 0)
		return 0;

	for (size_t at = 0; at < (size_t)size;) {
		at += batch_parse(records + at, last);
		reorder_add(&recorder->reorder, index, last);
		recorder->packets += !packet_is_gap(last);
		recorder->gaps += packet_is_gap(last);
		recorder->bytes += last->length;
	}
	return size;
}

/* Reads all that was queued at the start, but lets a busy channel starve no other */
static bool read_queue_to_end(struct recorder *recorder, size_t index)
{
	struct packet last;

	for (size_t done = 0, size; done < QUEUE_PAGES * (size_t)getpagesize(); done += size) {
		size = read_batch(recorder, index, &last);
		if (!size)
			return true;
	}
	return false;
}

/* Returns up to when everything has been read, if that was @settled_ns or earlier. */
static uint64_t read_ready_channels(struct recorder *recorder, uint64_t settled_ns)
{
	const struct reorder_buffer *reorder = &recorder->reorder;

	for (size_t i = 0; i < recorder->channels.count; i++)
		if (recorder->fds[i].revents && !read_queue_to_end(recorder, i) &&
		    reorder->count < MAX_WAITING_PACKETS && reorder->bytes < MAX_WAITING_BYTES)
			settled_ns = MIN(settled_ns, reorder->interface_latest_ns[i]);
	return settled_ns;
}

/*
 * What arrived before a packet that we read SETTLE_SECONDS ago is nearly always in some channel's
 * queue by now, or in the card behind a full one. So after one more round of all channels,
 * everything up to that packet can be written, unless a channel has more. The numbers make up for
 * the exceptions.
 */
static void record_until_stopped(struct recorder *recorder)
{
	double now = monotonic_seconds(), deadline = now + recorder->seconds, settles_at = now;
	struct reorder_buffer *reorder = &recorder->reorder;
	uint64_t settled_ns = 0, settling_ns = 0;
	size_t count = recorder->channels.count;

	while (recorder->failed_channels < count && recorder->packets < recorder->packet_limit &&
	       now < deadline && !recorder->fds[count].revents) {
		if (now >= settles_at) {
			settled_ns = settling_ns;
			settling_ns = reorder->latest_ns;
			settles_at = now + SETTLE_SECONDS;
		}
		poll(recorder->fds, count + 1,
		     milliseconds_until(reorder->count ? fmin(settles_at, deadline) : deadline));
		reorder_write_until(reorder, read_ready_channels(recorder, settled_ns),
				    &recorder->recording);
		recording_flush(&recorder->recording);
		now = monotonic_seconds();
	}
}

/* Closing a channel discards what is unread, so first take all that came before the stop */
static void drain_and_close(struct recorder *recorder)
{
	uint64_t stop_ns = realtime_ns();
	struct packet last = {};

	usleep((useconds_t)(SETTLE_SECONDS * 1e6));
	for (size_t i = 0; i < recorder->channels.count; i++) {
		while (read_batch(recorder, i, &last) && last.time_ns <= stop_ns)
			continue;
		if (recorder->fds[i].fd >= 0)
			close(recorder->fds[i].fd);
	}
	reorder_write_until(&recorder->reorder, UINT64_MAX, &recorder->recording);
	reorder_free(&recorder->reorder);
	free(recorder->fds);
	free(recorder->files);
}

static void print_totals(const struct recorder *recorder)
{
	json_object *object;

	if (!options.json) {
		printf("packets %" PRIu64 " bytes %" PRIu64 " gaps %" PRIu64 " files %" PRIu64 "\n",
		       recorder->packets, recorder->bytes, recorder->gaps,
		       recorder->recording.files);
		return;
	}
	object = new_object();
	put_number(object, "packets", recorder->packets);
	put_number(object, "bytes", recorder->bytes);
	put_number(object, "gaps", recorder->gaps);
	put_number(object, "files", recorder->recording.files);
	print_json_and_free(object);
}

int cmd_record(struct words *words)
{
	const char *name = need_word(words, "the port");
	static struct recorder recorder;
	struct recording *recording = &recorder.recording;

	need_channels(words, &recorder.channels);
	recording->prefix = need_word(words, "the prefix of the files");
	parse_limits(words, &recorder);

	recorder.port = port_find(name);
	nodes_check(&recorder.port, &recorder.channels, O_RDONLY);
	raise_open_file_limit();
	recorder.files = check_alloc(calloc(recorder.channels.count, sizeof(*recorder.files)));
	recorder.fds = check_alloc(calloc(recorder.channels.count + 1, sizeof(*recorder.fds)));
	recorder.fds[recorder.channels.count] =
		(struct pollfd){ .fd = open_stop_signalfd(), .events = POLLIN };

	recording->port_name = recorder.port.name;
	recording->channels = &recorder.channels;
	recording_start(recording);
	open_channels(&recorder);
	warnx("recording to %s", recording->path);

	record_until_stopped(&recorder);
	drain_and_close(&recorder);
	recording_finish(recording);
	print_totals(&recorder);
	return recorder.failed_channels ? EXIT_KERNEL : 0;
}
