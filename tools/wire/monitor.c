// SPDX-License-Identifier: GPL-2.0
/* Plays a capture into the card's receiver, and reports each fault at its place in the capture. */
#include <err.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "monitor.h"

#define IDLES_OF_A_QUIET_LINK	16
#define METAFRAMES_TO_LOCK	3
/* Any link that starts within a capture leaves a few in doubt. */
#define WORDS_OF_A_START	32

__attribute__((format(printf, 2, 3)))
static void report_fault(struct monitor *monitor, const char *format, ...)
{
	va_list arguments;
	char message[256];

	monitor->faults++;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	capture_report(&monitor->capture, monitor->now.row.position, message);
}

static bool is_too_short_for_lock(const struct monitor *monitor)
{
	const struct wiring *wiring = &monitor->wiring;

	return wiring->aligned &&
	       monitor->received < METAFRAMES_TO_LOCK * alignment_period(&wiring->alignment);
}

uint64_t monitor_time_ns(const struct monitor *monitor)
{
	uint64_t time;

	if (capture_time_ns(&monitor->capture, monitor->now.row.position, &time))
		return time;
	return monitor->word_times * ILKN_WORD_BITS / monitor->options->lane_gbps;
}

IlknLaneStatus monitor_lane_status(const struct monitor *monitor, unsigned int lane)
{
	const struct wiring *wiring = &monitor->wiring;
	IlknLaneStatus status = monitor->rx.lane[lane].status;

	if (!wiring->aligned)
		return status;
	if (wiring->form.descrambled) {
		status = monitor->descrambled[lane].status;
		status.scrambler_lock = monitor->rx.lane[lane].status.scrambler_lock;
	} else if (!wiring->alignment.metaframe) {
		status.sync_spacing = 0;
	}
	status.skew += wiring->alignment.skew[lane];
	return status;
}

IlknLaneCounters monitor_lane_counters(const struct monitor *monitor, unsigned int lane)
{
	IlknLaneCounters counters = monitor->rx.lane[lane].counters;

	if (monitor->wiring.form.descrambled) {
		counters.skip_words = monitor->descrambled[lane].skip_words;
		counters.crc32_errors = monitor->descrambled[lane].crc32_errors;
	}
	return counters;
}

static void on_good_packet(void *opaque, unsigned int channel, const uint8_t *data,
			   unsigned int length)
{
	struct monitor *monitor = opaque;

	if (monitor->ops->packet)
		monitor->ops->packet(monitor, channel, data, length);
}

static void on_bad_packet(void *opaque, unsigned int channel, IlknPacketFault fault,
			  const char *cause)
{
	struct monitor *monitor = opaque;

	/* A capture has to stop somewhere: that is not the link's fault. */
	if (monitor->ending) {
		if (!capture_failed(&monitor->capture))
			warnx("%s: channel %u: %s", monitor->capture.text.name, channel, cause);
		return;
	}
	monitor->bad_packets++;
	report_fault(monitor, "channel %u: packet dropped: %s", channel, cause);
	if (fault && monitor->ops->bad_packet)
		monitor->ops->bad_packet(monitor, channel, fault);
}

static bool was_quiet(const struct monitor *monitor)
{
	const IlknRxCounters *counters = &monitor->rx.counters;

	return counters->bursts == 1 &&
	       counters->words - counters->data_words >= IDLES_OF_A_QUIET_LINK &&
	       !is_too_short_for_lock(monitor);
}

static void on_burst(void *opaque, const IlknBurst *burst, const uint8_t *data)
{
	struct monitor *monitor = opaque;

	/* Unless the link was seen to be quiet, any channel may be inside a packet. */
	if (!monitor->had_burst && !was_quiet(monitor))
		assembler_abandon(&monitor->assembler, NULL);
	monitor->had_burst = true;
	if (monitor->ops->burst)
		monitor->ops->burst(monitor, burst);
	assembler_take(&monitor->assembler, burst, data);
}

static void on_calendar(void *opaque, unsigned int first, uint32_t bits, unsigned int count)
{
	struct monitor *monitor = opaque;

	if (monitor->ops->calendar)
		monitor->ops->calendar(monitor, first, bits, count);
}

static void on_loss(void *opaque, IlknLoss cause)
{
	struct monitor *monitor = opaque;

	report_fault(monitor, "%s", ilkn_loss_name(cause));
	assembler_abandon(&monitor->assembler, ilkn_loss_name(cause));
	if (monitor->ops->loss)
		monitor->ops->loss(monitor, cause);
}

static void report_lane(struct monitor *monitor, unsigned int lane)
{
	IlknLaneCounters counters = monitor_lane_counters(monitor, lane), *now = &counters;
	IlknLaneCounters *before = &monitor->reported_lane[lane];

	if (now->framing_errors != before->framing_errors)
		report_fault(monitor, "lane %u: bits 65:64 are neither 01 nor 10", lane);
	if (now->bad_sync_words != before->bad_sync_words)
		report_fault(monitor, "lane %u: bad sync word", lane);
	if (now->state_mismatches != before->state_mismatches)
		report_fault(monitor, "lane %u: scrambler state mismatch", lane);
	if (now->crc32_errors != before->crc32_errors)
		report_fault(monitor, "lane %u: CRC32 error", lane);
	if (now->word_lock_lost != before->word_lock_lost)
		report_fault(monitor, "lane %u: word lock lost", lane);
	if (now->scrambler_lock_lost != before->scrambler_lock_lost)
		report_fault(monitor, "lane %u: scrambler lock lost", lane);
	*before = *now;
}

static void report_counters(struct monitor *monitor)
{
	const IlknRxCounters *now = &monitor->rx.counters;
	const IlknSettings *link = &monitor->rx.settings;
	IlknRxCounters *before = &monitor->reported;

	for (unsigned int lane = 0; lane < monitor->rx.physical_lanes; lane++)
		report_lane(monitor, lane);
	if (now->burst_max_errors != before->burst_max_errors)
		report_fault(monitor, "a burst is longer than BurstMax, %u", link->burst_max);
	if (now->burst_short_errors != before->burst_short_errors)
		report_fault(monitor, "Burst words are closer than BurstShort, %u",
			     link->burst_short);
	if (now->flow_control_errors != before->flow_control_errors &&
	    monitor->options->calendar_given)
		report_fault(monitor, "Reset Calendar does not fit a calendar of %u entries",
			     link->calendar_length);
	*before = *now;
}

static void on_signal_fault(void *opaque, int64_t position, unsigned int lane, const char *cause)
{
	struct monitor *monitor = opaque;

	monitor->now.row.position = position;
	if (memchr(monitor->wiring.lane_map, lane, monitor->wiring.lanes))
		report_fault(monitor, "lane %u: %s", lane, cause);
}

/* The counts run on from one stretch to the next, and leave out the lead-in. */
static void restore_counters(struct monitor *monitor)
{
	monitor->rx.counters = monitor->reported;
	for (unsigned int lane = 0; lane < ILKN_MAX_LANES; lane++)
		monitor->rx.lane[lane].counters = monitor->reported_lane[lane];
}

static bool start_receiver(struct monitor *monitor)
{
	static const IlknRxOps ops = { on_burst, on_calendar, on_loss };
	const struct options *options = monitor->options;
	const struct wiring *wiring = &monitor->wiring;
	IlknSettings link = options->link;
	char why[ILKN_MESSAGE_SIZE];

	link.lanes = wiring->lanes;
	link.invert = wiring->form.descrambled ? 0 : wiring->invert;
	memcpy(link.lane_map, wiring->lane_map, sizeof(link.lane_map));
	if (!options->calendar_given)
		link.calendar_length = ILKN_MAX_CALENDAR;
	if (ilkn_settings_check(&link, wiring->form.lanes, why))
		return text_fail_file(&monitor->capture.text, "%s", why);
	if (options->skewed_lanes && options->skewed_lanes != wiring->form.lanes)
		return text_fail_file(&monitor->capture.text, "--skew is for %u lanes, not for %u",
				      options->skewed_lanes, wiring->form.lanes);

	ilkn_rx_init(&monitor->rx, wiring->form.lanes, &link, &ops, monitor);
	monitor->rx.any_metaframe = !options->metaframe_given || wiring->form.descrambled;
	restore_counters(monitor);
	monitor->receiving = !wiring->aligned && !wiring->form.descrambled;
	monitor->received = 0;
	monitor->had_burst = false;
	monitor->ending = NULL;
	return true;
}

static void lead_in(struct monitor *monitor)
{
	const struct alignment *alignment = &monitor->wiring.alignment;
	bool descrambled = monitor->wiring.form.descrambled;

	monitor->framing = (struct framing) {
		.rx = &monitor->rx,
		.block = &monitor->block,
		.metaframe = descrambled ? ILKN_MIN_METAFRAME : alignment_period(alignment),
	};
	framing_lead_in(&monitor->framing, descrambled ? SYNC_POSITION : alignment->position,
			alignment->scrambler);
	restore_counters(monitor);
	for (unsigned int lane = 0; lane < ILKN_MAX_LANES; lane++)
		descrambled_restart(&monitor->descrambled[lane]);
	monitor->receiving = true;
}

/* The words of a first metaframe whose CRC32 began before the capture did */
static unsigned int words_of_cut_metaframe(const struct wiring *wiring)
{
	const struct alignment *alignment = &wiring->alignment;

	if (!wiring->aligned || alignment->position <= FIRST_SCRAMBLED_POSITION)
		return 0;
	return alignment_period(alignment) - alignment->position;
}

static void receive_scrambled(struct monitor *monitor)
{
	unsigned int lanes = monitor->rx.physical_lanes;

	ilkn_block_start(&monitor->block, lanes, 1);
	for (unsigned int lane = 0; lane < lanes; lane++)
		ilkn_bits_append_word(monitor->block.lane[lane], 0, monitor->now.row.word[lane]);
	ilkn_rx_run(&monitor->rx, &monitor->block);

	if (monitor->received + 1 != words_of_cut_metaframe(&monitor->wiring))
		return;
	for (unsigned int lane = 0; lane < lanes; lane++)
		monitor->rx.lane[lane].counters.crc32_errors =
			monitor->reported_lane[lane].crc32_errors;
}

static void receive_descrambled(struct monitor *monitor)
{
	const struct wiring *wiring = &monitor->wiring;
	const IlknWord *words = monitor->now.row.word;
	unsigned int metaframe_words = 0;

	for (unsigned int i = 0; i < wiring->lanes; i++) {
		unsigned int lane = wiring->lane_map[i];

		descrambled_take(&monitor->descrambled[lane], words[lane]);
		metaframe_words += descrambled_kind(words[lane]) >= ILKN_KIND_SYNC;
	}
	if (metaframe_words == wiring->lanes)
		return;
	if (metaframe_words)
		report_fault(monitor, "only some of the lanes have a metaframe word");
	framing_send(&monitor->framing, words);
}

static void take_row(struct monitor *monitor)
{
	if (monitor->receiving) {
		if (monitor->wiring.form.descrambled)
			receive_descrambled(monitor);
		else
			receive_scrambled(monitor);
		monitor->received++;
	}
	monitor->word_times++;
	monitor->aligned_word_times += monitor->rx.status.aligned;
	report_counters(monitor);
	if (monitor->ops->line)
		monitor->ops->line(monitor);
}

static void count_unchecked(struct monitor *monitor)
{
	const struct wiring *wiring = &monitor->wiring;
	unsigned int period = alignment_period(&wiring->alignment);
	uint64_t unchecked = words_of_cut_metaframe(wiring);

	if (wiring->form.descrambled) {
		struct descrambled_lane *lane = &monitor->descrambled[wiring->lane_map[0]];

		unchecked = monitor->received - lane->checked_words;
		lane->checked_words = 0;
		monitor->lacks_sync |= !wiring->alignment.has_sync && wiring->lanes > 1;
	} else {
		unchecked += (wiring->alignment.position + monitor->received) % period;
	}
	monitor->has_crc32 |= unchecked < monitor->received;
	monitor->words_without_crc32 += unchecked < monitor->received ? unchecked :
									monitor->received;
	monitor->has_metaframe |= !!monitor_lane_status(monitor, wiring->lane_map[0]).sync_spacing;
	monitor->is_short |= is_too_short_for_lock(monitor);
}

static void print_notes(struct monitor *monitor, const struct forms *forms)
{
	char *notes = wiring_notes(&monitor->wiring, forms, monitor->options);
	bool is_new = !monitor->notes || strcmp(notes, monitor->notes);

	for (const char *line = notes; is_new && *line; line = strchr(line, '\n') + 1)
		warnx("%s: %.*s", monitor->capture.text.name, (int)strcspn(line, "\n"), line);
	free(monitor->notes);
	monitor->notes = notes;
}

/* Lanes in reset hold one value. */
static bool lanes_moved(const struct wiring *wiring, const struct row *row, const struct row *last)
{
	for (unsigned int i = 0; i < wiring->lanes; i++)
		if (row->word[wiring->lane_map[i]].payload !=
		    last->word[wiring->lane_map[i]].payload)
			return true;
	return false;
}

static void leave_window_out(struct monitor *monitor, int64_t end)
{
	if (!monitor->windows_left_out++)
		capture_report(&monitor->capture, end,
			       "left out the window that ends here, as its lanes do not lock");
}

/* Plays the samples up to the next break in time. */
static void play_stretch(struct monitor *monitor, struct spool *spool, const struct forms *forms)
{
	struct gearbox gearbox = { .spool = spool, .fault = on_signal_fault, .opaque = monitor };
	uint64_t earlier_words = monitor->word_times, aligned_words = monitor->aligned_word_times;
	struct wiring *wiring = &monitor->wiring;
	uint64_t unread = 0;
	struct deskew deskew;
	struct row last = { };

	wiring_find(wiring, spool, forms, monitor->options);
	if (!start_receiver(monitor))
		return;
	if (!capture_failed(&monitor->capture))
		print_notes(monitor, forms);

	spool_rewind(spool, true);
	gearbox.form = wiring->form;
	deskew_start(&deskew, &gearbox, wiring->offset);
	for (uint64_t index = 0; deskew_next(&deskew, &monitor->now); index++) {
		if (wiring->aligned && index == wiring->first_word)
			lead_in(monitor);
		if (wiring->aligned && !monitor->receiving) {
			unread += lanes_moved(wiring, &monitor->now.row, &last);
			last = monitor->now.row;
		}
		take_row(monitor);
	}
	deskew_free(&deskew);
	if (unread > WORDS_OF_A_START)
		monitor->words_before_start += wiring->first_word;

	if (wiring->aligned)
		count_unchecked(monitor);
	else if ((spool->at_break || earlier_words) && monitor->aligned_word_times == aligned_words)
		leave_window_out(monitor, gearbox.position);
	if (spool->at_break)
		monitor->ending = "a window ends inside a packet";
	else if (monitor->capture.is_word_dump)
		monitor->ending = "the dump ends inside a packet";
	else
		monitor->ending = "the capture ends inside a packet";
	assembler_abandon(&monitor->assembler, monitor->ending);
}

static void play(struct monitor *monitor)
{
	struct spool spool = { .capture = &monitor->capture };
	struct forms forms;

	if (!capture_choose(&monitor->capture, monitor->options) ||
	    !monitor->capture.bus[ROLE_DATA].width ||
	    !forms_list(&monitor->capture, monitor->options, &forms))
		return;
	do
		play_stretch(monitor, &spool, &forms);
	while (!capture_failed(&monitor->capture) && spool_next_stretch(&spool));
	spool_close(&spool);
	free(monitor->notes);
}

int monitor_run(struct monitor *monitor, const struct options *options,
		const struct monitor_ops *ops)
{
	struct assembler *assembler = &monitor->assembler;
	const char *name;

	monitor->options = options;
	monitor->ops = ops;
	assembler->good = on_good_packet;
	assembler->bad = on_bad_packet;
	assembler->opaque = monitor;

	if (capture_open(&monitor->capture, options->file))
		play(monitor);
	if (!capture_close(&monitor->capture))
		return EXIT_UNUSABLE;

	name = monitor->capture.text.name;
	if (monitor->windows_left_out > 1)
		warnx("%s: left out %" PRIu64 " windows in all", name, monitor->windows_left_out);
	if (assembler->skipped_bursts && !monitor->faults)
		warnx("%s: skipped the rest of packets that began before lock", name);
	if (!monitor->aligned_word_times) {
		explain_no_lock(monitor);
		return EXIT_FAULTS;
	}
	if (!ops->tells_unchecked && list_unchecked(monitor).text[0] &&
	    (monitor->is_short || monitor->words_before_start || monitor->wiring.form.descrambled))
		warnx("%s: not checked: %s", name, list_unchecked(monitor).text);
	return monitor->faults ? EXIT_FAULTS : EXIT_SUCCESS;
}
