// SPDX-License-Identifier: GPL-2.0
/* Times the codec's SIMD path against its portable one, on one core. */
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <json-c/json.h>

#include "protocol/rx.h"
#include "protocol/simd.h"
#include "protocol/tx.h"

#define RUNS		9
#define TURNS_IN_RUN	40
/* Words between two readings of the clock: long beside a reading, and within the L2 cache. */
#define WORDS_IN_TURN	24576
#define MAX_BLOCKS	128
#define PATTERN_BYTES	8191
#define CHANNELS	16
#define XON		0x5a5a5a5a

enum path { PORTABLE, SIMD, PATHS };
enum direction { ENCODE, DECODE, DIRECTIONS };

static const char *const path_keys[] = { "portable_gbps", "simd_gbps" };
static const char *const direction_names[] = { "encode", "decode" };

static unsigned int lanes = 12, packet_bytes = 1500, block_word_times = ILKN_BLOCK_MAX_WORD_TIMES;
static const char *json_path;
static bool only_idles;

/* A place in the endless stream of packets that both ends know. */
struct stream {
	uint64_t bytes;
	unsigned int in_pattern;
	unsigned int in_packet;
	unsigned int channel;
};

struct link {
	IlknTx tx;
	IlknRx rx;
	bool sending;
	struct stream sent;
	struct stream received;
};

struct figure {
	double median, least, most;
};

static struct link links[PATHS];
static IlknBlock blocks[MAX_BLOCKS];
static uint8_t pattern[PATTERN_BYTES + ILKN_MAX_BURST];

static void advance(struct stream *stream, unsigned int bytes)
{
	stream->bytes += bytes;
	stream->in_pattern += bytes;
	if (stream->in_pattern >= PATTERN_BYTES)
		stream->in_pattern -= PATTERN_BYTES;
	stream->in_packet += bytes;
	if (stream->in_packet == packet_bytes) {
		stream->in_packet = 0;
		stream->channel = (stream->channel + 1) % CHANNELS;
	}
}

static bool give_burst(void *opaque, IlknBurst *burst, uint8_t *data)
{
	struct link *link = opaque;
	struct stream *stream = &link->sent;

	if (!link->sending)
		return false;
	burst->length = ilkn_burst_size(&link->tx.settings, packet_bytes - stream->in_packet);
	burst->channel = stream->channel;
	burst->sop = !stream->in_packet;
	burst->eop = stream->in_packet + burst->length == packet_bytes;
	memcpy(data, pattern + stream->in_pattern, burst->length);
	advance(stream, burst->length);
	return true;
}

static uint32_t give_calendar(void *opaque, unsigned int first, unsigned int count)
{
	return XON;
}

static void check_burst(void *opaque, const IlknBurst *burst, const uint8_t *data)
{
	struct stream *stream = &((struct link *)opaque)->received;

	if (burst->error || burst->channel != stream->channel ||
	    burst->sop != !stream->in_packet ||
	    burst->eop != (stream->in_packet + burst->length == packet_bytes) ||
	    memcmp(data, pattern + stream->in_pattern, burst->length))
		errx(1, "the burst after byte %llu is not what was sent",
		     (unsigned long long)stream->bytes);
	advance(stream, burst->length);
}

static void check_calendar(void *opaque, unsigned int first, uint32_t bits, unsigned int count)
{
	if (bits != (XON & ilkn_low_bits(count)))
		errx(1, "the calendar from entry %u on is not what was sent", first);
}

static void report_loss(void *opaque, IlknLoss cause)
{
	errx(1, "the receiver lost data: %s", ilkn_loss_name(cause));
}

static const IlknTxOps tx_ops = { .next_burst = give_burst, .calendar = give_calendar };
static const IlknRxOps rx_ops = { check_burst, check_calendar, report_loss };

static void run_idle(struct link *link, unsigned int metaframes)
{
	unsigned int word_times = metaframes * link->tx.settings.metaframe;

	link->sending = false;
	for (unsigned int i = 0; i < word_times; i += ILKN_BLOCK_MAX_WORD_TIMES) {
		ilkn_tx_run(&link->tx, blocks, ILKN_BLOCK_MAX_WORD_TIMES);
		ilkn_rx_run(&link->rx, blocks);
	}
}

static void start_link(struct link *link)
{
	IlknSettings settings = ilkn_settings_default(lanes);

	ilkn_tx_init(&link->tx, lanes, &settings, &tx_ops, link);
	ilkn_rx_init(&link->rx, lanes, &settings, &rx_ops, link);
	run_idle(link, 6);
	if (!link->rx.status.aligned)
		errx(1, "the link did not train");
	link->sending = !only_idles;
	/* As the card does */
	link->tx.calendar_is_steady = only_idles;
	link->rx.skips_repeats = only_idles;
	link->rx.knows_calendar = only_idles;
}

static uint64_t bytes_received(const struct link *link)
{
	return only_idles ? 8 * link->rx.counters.words : link->received.bytes;
}

static void finish_link(struct link *link)
{
	run_idle(link, 1);
	if (link->received.bytes != link->sent.bytes)
		errx(1, "%llu bytes were sent, but %llu arrived",
		     (unsigned long long)link->sent.bytes,
		     (unsigned long long)link->received.bytes);
	for (unsigned int lane = 0; lane < lanes; lane++)
		if (link->rx.lane[lane].counters.crc32_errors)
			errx(1, "lane %u had CRC32 errors", lane);
}

static double cpu_nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void take_turn(struct link *link, double nanoseconds[DIRECTIONS])
{
	unsigned int count = ilkn_min(WORDS_IN_TURN / (lanes * block_word_times), MAX_BLOCKS);
	double start = cpu_nanoseconds(), middle;

	for (unsigned int i = 0; i < count; i++)
		ilkn_tx_run(&link->tx, &blocks[i], block_word_times);
	middle = cpu_nanoseconds();
	for (unsigned int i = 0; i < count; i++)
		ilkn_rx_run(&link->rx, &blocks[i]);
	nanoseconds[DECODE] += cpu_nanoseconds() - middle;
	nanoseconds[ENCODE] += middle - start;
}

/* The paths take short turns, so that a change in the machine's load meets both. */
static void measure_run(double gbps[DIRECTIONS][PATHS][RUNS], unsigned int run)
{
	double nanoseconds[PATHS][DIRECTIONS] = { { 0 } };
	uint64_t bytes[PATHS] = { 0 };

	for (unsigned int turn = 0; turn < TURNS_IN_RUN * PATHS; turn++) {
		enum path path = turn % PATHS;
		struct link *link = &links[path];
		double warm_up[DIRECTIONS] = { 0 };
		uint64_t before;

		ilkn_simd_allow(path == SIMD);
		/* The other path has had the caches, and the vector units may be asleep. */
		take_turn(link, warm_up);
		before = bytes_received(link);
		for (unsigned int i = 0; i < 4; i++)
			take_turn(link, nanoseconds[path]);
		bytes[path] += bytes_received(link) - before;
	}
	for (enum direction way = 0; way < DIRECTIONS; way++)
		for (enum path path = 0; path < PATHS; path++)
			gbps[way][path][run] = 8 * (double)bytes[path] / nanoseconds[path][way];
}

static int compare_doubles(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

static struct figure summarise(const double runs[RUNS])
{
	double sorted[RUNS];

	memcpy(sorted, runs, sizeof(sorted));
	qsort(sorted, RUNS, sizeof(*sorted), compare_doubles);
	return (struct figure) { sorted[RUNS / 2], sorted[0], sorted[RUNS - 1] };
}

static void add_number(json_object *object, const char *key, double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.3f", value);
	json_object_object_add(object, key, json_object_new_double_s(value, text));
}

static json_object *add_object(json_object *parent, const char *key)
{
	json_object *object = json_object_new_object();

	json_object_object_add(parent, key, object);
	return object;
}

/* Prints a figure and adds it to @parent; returns its median. */
static double report_figure(json_object *parent, const char *key, const double runs[RUNS])
{
	struct figure figure = summarise(runs);
	json_object *object = add_object(parent, key);

	printf("  %5.2f (%5.2f to %5.2f)", figure.median, figure.least, figure.most);
	add_number(object, "median", figure.median);
	add_number(object, "min", figure.least);
	add_number(object, "max", figure.most);
	return figure.median;
}

static void report(double gbps[DIRECTIONS][PATHS][RUNS])
{
	json_object *root = json_object_new_object();
	json_object *ratios = add_object(root, "ratios");

	json_object_object_add(root, "lanes", json_object_new_int64(lanes));
	json_object_object_add(root, "packet_bytes", json_object_new_int64(packet_bytes));
	json_object_object_add(root, "only_idles", json_object_new_boolean(only_idles));
	json_object_object_add(root, "block_word_times", json_object_new_int64(block_word_times));
	json_object_object_add(root, "runs", json_object_new_int64(RUNS));
	if (only_idles)
		printf("%u lanes, only Idles", lanes);
	else
		printf("%u lanes, %u-byte packets", lanes, packet_bytes);
	printf(", blocks of %u word times: median (range) of %u runs\n", block_word_times, RUNS);
	printf("%-11s  %-22s  %-22s  %s\n", "", "portable, Gbit/s", "SIMD, Gbit/s", "ratio");
	for (enum direction way = 0; way < DIRECTIONS; way++) {
		json_object *figures = add_object(root, direction_names[way]);
		double ratio[RUNS];
		char key[32];

		snprintf(key, sizeof(key), "%s_simd", direction_names[way]);
		fputs(key, stdout);
		for (enum path path = 0; path < PATHS; path++)
			report_figure(figures, path_keys[path], gbps[way][path]);
		for (unsigned int run = 0; run < RUNS; run++)
			ratio[run] = gbps[way][SIMD][run] / gbps[way][PORTABLE][run];
		add_number(ratios, key, report_figure(figures, "ratio", ratio));
		putchar('\n');
	}
	if (json_path && json_object_to_file_ext(json_path, root, JSON_C_TO_STRING_PRETTY))
		err(1, "cannot write %s", json_path);
	json_object_put(root);
}

static unsigned int parse_number(const char *option, unsigned int most)
{
	char *end;
	unsigned long value = strtoul(optarg, &end, 10);

	if (*end || value < 1 || value > most)
		errx(2, "--%s %s is not a number from 1 to %u", option, optarg, most);
	return value;
}

static void parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "lanes", required_argument, NULL, 'l' },
		{ "packet", required_argument, NULL, 'p' },
		{ "block", required_argument, NULL, 'b' },
		{ "idles", no_argument, NULL, 'i' },
		{ "json", required_argument, NULL, 'j' },
		{ 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1 && option != '?') {
		if (option == 'l')
			lanes = parse_number("lanes", ILKN_MAX_LANES);
		else if (option == 'p')
			packet_bytes = parse_number("packet", ILKN_MAX_PACKET);
		else if (option == 'b')
			block_word_times = parse_number("block", ILKN_BLOCK_MAX_WORD_TIMES);
		else if (option == 'i')
			only_idles = true;
		else
			json_path = optarg;
	}
	if (option == '?' || optind < argc)
		errx(2, "options: --lanes N, --packet BYTES, --idles, --block WORD_TIMES, "
		     "--json FILE");
}

int main(int argc, char **argv)
{
	double gbps[DIRECTIONS][PATHS][RUNS];
	unsigned short seed[3] = { 1, 2, 3 };

	parse_options(argc, argv);
	if (!ilkn_simd_allow(true))
		errx(1, "the SIMD path needs an x86-64 CPU with AVX2 and PCLMULQDQ");
	for (size_t i = 0; i < sizeof(pattern); i++)
		pattern[i] = nrand48(seed) >> 16;

	for (enum path path = 0; path < PATHS; path++)
		start_link(&links[path]);
	for (unsigned int run = 0; run < RUNS; run++)
		measure_run(gbps, run);
	for (enum path path = 0; path < PATHS; path++)
		finish_link(&links[path]);
	report(gbps);
	return 0;
}
