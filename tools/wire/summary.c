// SPDX-License-Identifier: GPL-2.0
/* ilkn-wire summary: a capture's lanes, bursts, calendar and efficiency. */
#include <inttypes.h>

#include "monitor.h"

enum { SEEN_XOFF = 1, SEEN_XON = 2 };

static struct {
	uint64_t burst_bytes;
	uint64_t good_packets;
	uint64_t good_bytes;
	/* The receiver's own measurements start over with each alignment. */
	unsigned int longest_burst;
	unsigned int shortest_distance;
	unsigned int calendar_spacing;
	uint8_t entry[ILKN_MAX_CALENDAR];
	struct {
		uint64_t packets;
		uint64_t bytes;
	} channel[CHANNELS];
} totals;

static void count_packet(struct monitor *monitor, unsigned int channel, const uint8_t *data,
			 unsigned int length)
{
	totals.channel[channel].packets++;
	totals.channel[channel].bytes += length;
	totals.good_packets++;
	totals.good_bytes += length;
}

static void count_burst(struct monitor *monitor, const IlknBurst *burst)
{
	totals.burst_bytes += burst->length;
}

static void count_calendar(struct monitor *monitor, unsigned int first, uint32_t bits,
			   unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		totals.entry[first + i] |= bits >> i & 1 ? SEEN_XON : SEEN_XOFF;
}

static void keep_measurements(struct monitor *monitor)
{
	const IlknRxStatus *status = &monitor->rx.status;

	if (status->longest_burst > totals.longest_burst)
		totals.longest_burst = status->longest_burst;
	if (status->shortest_distance)
		totals.shortest_distance = ilkn_min(totals.shortest_distance ?: UINT32_MAX,
						    status->shortest_distance);
	if (status->calendar_spacing)
		totals.calendar_spacing = status->calendar_spacing;
}

static const char *lock_name(const IlknLaneStatus *status)
{
	if (status->scrambler_lock)
		return "scrambler";
	return status->word_lock ? "word" : "none";
}

static void print_lanes(const struct monitor *monitor)
{
	printf("Lanes: %u, for %" PRIu64 " word times, %" PRIu64 " of them aligned\n",
	       monitor->rx.settings.lanes, monitor->word_times, monitor->aligned_word_times);
	puts("  lane lock      metaframe skew status  skips framing  sync state CRC32 unlocks");
	for (unsigned int logical = 0; logical < monitor->rx.settings.lanes; logical++) {
		unsigned int lane = monitor->rx.settings.lane_map[logical];
		IlknLaneStatus status = monitor_lane_status(monitor, lane);
		IlknLaneCounters counters = monitor_lane_counters(monitor, lane);

		printf("  %4u %-9s %9u %4u     ", lane, lock_name(&status), status.sync_spacing,
		       status.skew);
		if (monitor->words_without_crc32 && !monitor->has_crc32)
			fputs("--", stdout);
		else
			printf("%d%d", status.peer_lane_healthy, status.peer_link_healthy);
		printf(" %6" PRIu64 " %7" PRIu64 " %5" PRIu64 " %5" PRIu64 " %5" PRIu64 " %7" PRIu64
		       "\n", counters.skip_words, counters.framing_errors, counters.bad_sync_words,
		       counters.state_mismatches, counters.crc32_errors,
		       counters.scrambler_lock_lost);
	}
}

static void print_bursts(const struct monitor *monitor)
{
	const IlknRxCounters *counters = &monitor->rx.counters;

	printf("Bursts: %" PRIu64 "\n", counters->bursts);
	if (counters->bursts)
		printf("  mean %.1f bytes, longest %u\n",
		       (double)totals.burst_bytes / counters->bursts, totals.longest_burst);
	if (totals.shortest_distance)
		printf("  least distance between Burst words: %u bytes\n",
		       totals.shortest_distance / 8 * 8);
	printf("  errors: CRC24 %" PRIu64 ", BurstMax %" PRIu64 ", BurstShort %" PRIu64
	       ", unknown word %" PRIu64 ", stray data %" PRIu64 "\n", counters->crc24_errors,
	       counters->burst_max_errors, counters->burst_short_errors,
	       counters->unknown_control_words, counters->stray_data_errors);
}

static void print_packets(const struct monitor *monitor)
{
	printf("Packets: %" PRIu64 " good, %" PRIu64 " dropped\n", totals.good_packets,
	       monitor->bad_packets);
	for (unsigned int i = 0; i < CHANNELS; i++)
		if (totals.channel[i].packets)
			printf("  channel %u: %" PRIu64 " packets, %" PRIu64 " bytes\n", i,
			       totals.channel[i].packets, totals.channel[i].bytes);
}

static void print_entries(const char *label, unsigned int seen)
{
	bool any = false;

	for (unsigned int first = 0; first < ILKN_MAX_CALENDAR; first++) {
		unsigned int last = first;

		if (totals.entry[first] != seen)
			continue;
		while (last + 1 < ILKN_MAX_CALENDAR && totals.entry[last + 1] == seen)
			last++;
		printf("%s%u", any ? "," : label, first);
		if (last > first)
			printf("-%u", last);
		any = true;
		first = last;
	}
	if (any)
		putchar('\n');
}

static void print_calendar(const struct monitor *monitor)
{
	unsigned int per_word = ilkn_entries_per_word(&monitor->rx.settings);
	unsigned int words = totals.calendar_spacing;

	if (words)
		printf("Calendar: Reset Calendar every %u control words, so %u to %u entries\n",
		       words, (words - 1) * per_word + 1, words * per_word);
	else
		puts("Calendar: no whole calendar in band");
	print_entries("  always XON: ", SEEN_XON);
	print_entries("  always XOFF: ", SEEN_XOFF);
	print_entries("  changing: ", SEEN_XON | SEEN_XOFF);
}

static void print_efficiency(const struct monitor *monitor)
{
	const IlknRxCounters *counters = &monitor->rx.counters;
	double slots = monitor->aligned_word_times * monitor->rx.settings.lanes;

	printf("Efficiency: good packets are %.1f%% of the bits while aligned\n",
	       100 * 8 * totals.good_bytes / (slots * ILKN_WORD_BITS));
	printf("  words: %.1f%% data, %.1f%% Burst, %.1f%% Idle, %.1f%% metaframe\n",
	       100 * counters->data_words / slots, 100 * counters->bursts / slots,
	       100 * (counters->words - counters->data_words - counters->bursts) / slots,
	       100 * (slots - counters->words) / slots);
}

int run_summary(const struct options *options)
{
	static const struct monitor_ops ops = {
		.packet = count_packet,
		.burst = count_burst,
		.calendar = count_calendar,
		.line = keep_measurements,
		.tells_unchecked = true,
	};
	static struct monitor monitor;
	int status = monitor_run(&monitor, options, &ops);

	if (status == EXIT_UNUSABLE)
		return status;
	print_lanes(&monitor);
	if (monitor.aligned_word_times) {
		print_bursts(&monitor);
		print_packets(&monitor);
		print_calendar(&monitor);
		print_efficiency(&monitor);
		if (list_unchecked(&monitor).text[0])
			printf("Not checked: %s\n", list_unchecked(&monitor).text);
	}
	return status;
}
