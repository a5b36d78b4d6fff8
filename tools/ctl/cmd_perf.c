// SPDX-License-Identifier: GPL-2.0
/* perf: sends numbered packets, or verifies them, as fast as it can */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>

#include "commands.h"
#include "node.h"
#include "output.h"
#include "perf.h"
#include "waiting.h"

#define DEFAULT_SIZE	1500
#define MAX_COUNT	(1ULL << 47)
/* A busy loop looks for signals this often */
#define SIGNAL_SECONDS	0.1

struct run {
	struct perf_job job;
	struct channel_set channels;
	double time_limit;
	struct perf_stream *streams;
	struct pollfd *fds;		/* the streams', then the stop signals' */
	bool wait_reported;

	/* The clock starts with the first packets or gaps, which are left out of the rate */
	bool started;
	uint64_t first_packets;
	double start;
	double end;
};

static void set_method(struct perf_job *job, enum perf_method method)
{
	if (job->method != PERF_RINGS && job->method != method)
		usage_error("give only one of packed, copy and batch");
	job->method = method;
}

static bool uses_files(const struct perf_job *job)
{
	return job->method == PERF_COPY || job->method == PERF_BATCH;
}

static void parse_run(struct words *words, struct run *run)
{
	need_channels(words, &run->channels);
	run->job.channels = run->channels.count;
	run->job.size = DEFAULT_SIZE;
	run->job.count = MAX_COUNT;
	run->time_limit = INFINITY;
	while (words->left) {
		if (take_keyword(words, "size"))
			run->job.size = need_number(words, "size", PERF_MIN_SIZE, ILKN_MAX_PACKET);
		else if (take_keyword(words, "count"))
			run->job.count = need_number(words, "count", 1, MAX_COUNT);
		else if (take_keyword(words, "time"))
			run->time_limit = need_positive(words, "time");
		else if (take_keyword(words, "packed"))
			set_method(&run->job, PERF_PACKED);
		else if (take_keyword(words, "copy"))
			set_method(&run->job, PERF_COPY);
		else if (take_keyword(words, "batch"))
			set_method(&run->job, PERF_BATCH);
		else
			unexpected_word(words);
	}
}

static void open_streams(struct run *run, const struct port *port)
{
	size_t count = run->channels.count;

	run->streams = check_alloc(calloc(count, sizeof(*run->streams)));
	run->fds = check_alloc(calloc(count + 1, sizeof(*run->fds)));
	nodes_check(port, &run->channels, run->job.sends ? O_WRONLY : O_RDONLY);
	for (size_t i = 0; i < count; i++)
		port_check_max_packet(port, run->channels.members[i], run->job.size);
	raise_open_file_limit();

	for (size_t i = 0; i < count; i++) {
		run->streams[i].channel = run->channels.members[i];
		if (uses_files(&run->job))
			perf_file_open(&run->job, &run->streams[i], port);
		else
			perf_rings_open(&run->job, &run->streams[i], port);
		run->fds[i].fd = run->streams[i].file.fd;
		run->fds[i].events = run->job.sends && uses_files(&run->job) ? POLLOUT : POLLIN;
	}
	run->fds[count] = (struct pollfd){ .fd = open_stop_signalfd(), .events = POLLIN };
}

/* Returns whether any stream moved */
static bool step_streams(struct run *run, size_t *unfinished)
{
	bool moved = false;

	for (size_t i = 0; i < run->channels.count; i++) {
		if (run->fds[i].fd < 0)
			continue;
		moved |= uses_files(&run->job) ? perf_file_step(&run->job, &run->streams[i]) :
						 perf_rings_step(&run->job, &run->streams[i]);
		if (run->streams[i].completed >= run->job.count) {
			run->fds[i].fd = -1;
			--*unfinished;
		}
	}
	return moved;
}

static void report_wait(const struct run *run)
{
	size_t i = 0;

	while (run->fds[i].fd < 0)
		i++;
	if (run->job.sends)
		warnx("waiting for channel %u to take packets", run->streams[i].channel);
	else
		warnx("waiting for packets on channel %u", run->streams[i].channel);
}

static void wait_for_streams(struct run *run, double deadline)
{
	double report_time = run->wait_reported ? INFINITY :
						  monotonic_seconds() + REPORT_WAIT_SECONDS;

	if (poll(run->fds, run->channels.count + 1,
		 milliseconds_until(fmin(deadline, report_time))) || deadline <= report_time)
		return;
	report_wait(run);
	run->wait_reported = true;
}

static void run_streams(struct run *run)
{
	struct pollfd *stop = &run->fds[run->channels.count];
	double deadline = INFINITY, next_signal_check = 0;
	size_t unfinished = run->channels.count;

	while (unfinished && !stop->revents) {
		bool moved = step_streams(run, &unfinished);
		double now = monotonic_seconds();

		if (moved && !run->started) {
			run->started = true;
			run->first_packets = run->job.totals.packets;
			run->start = now;
			deadline = now + run->time_limit;
		}
		if (moved)
			run->end = now;
		if (now >= deadline)
			break;

		if (!moved) {
			wait_for_streams(run, deadline);
		} else if (now > next_signal_check) {
			poll(stop, 1, 0);
			next_signal_check = now + SIGNAL_SECONDS;
		}
	}
}

static void print_run(const struct run *run)
{
	const struct perf_totals *totals = &run->job.totals;
	double seconds = run->started ? run->end - run->start : 0;
	double rate = seconds > 0 ? (double)(totals->packets - run->first_packets) / seconds : 0;
	double bits = rate * run->job.size * 8;
	json_object *object;

	if (!options.json) {
		printf("packets %" PRIu64 " seconds %.2f packets/s %.0f Mbit/s %.1f",
		       totals->packets, seconds, rate, bits / 1e6);
		if (!run->job.sends)
			printf(" gaps %" PRIu64 " missing %" PRIu64 " damaged %" PRIu64,
			       totals->gaps, totals->missing, totals->damaged);
		putchar('\n');
		return;
	}
	object = new_object();
	put_number(object, "packets", totals->packets);
	put_real(object, "seconds", seconds);
	put_real(object, "packets_per_second", rate);
	put_real(object, "bits_per_second", bits);
	if (!run->job.sends) {
		put_number(object, "gaps", totals->gaps);
		put_number(object, "missing", totals->missing);
		put_number(object, "damaged", totals->damaged);
	}
	print_json_and_free(object);
}

/* A gap need not hide a packet, and only the next good one would tell */
static bool has_failed(const struct perf_totals *totals)
{
	return totals->missing || totals->damaged || (totals->gaps && !totals->packets);
}

static int cmd_perf(struct words *words, bool sends)
{
	const char *name = need_word(words, "the port");
	static struct run run;
	struct port port;

	run.job.sends = sends;
	parse_run(words, &run);
	port = port_find(name);
	open_streams(&run, &port);
	run_streams(&run);
	print_run(&run);
	return has_failed(&run.job.totals) ? EXIT_UNHEALTHY : 0;
}

int cmd_perf_send(struct words *words)
{
	return cmd_perf(words, true);
}

int cmd_perf_receive(struct words *words)
{
	return cmd_perf(words, false);
}
