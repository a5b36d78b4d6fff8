// SPDX-License-Identifier: GPL-2.0
/* Says why a capture could not be read, or what in it could not be checked. */
#include <err.h>
#include <inttypes.h>

#include "monitor.h"

static void explain_lane(const struct monitor *monitor, unsigned int lane)
{
	const IlknLaneStatus *status = &monitor->rx.lane[lane].status;
	const char *name = monitor->capture.text.name;
	const char *cause = "the capture ends before four evenly spaced sync words";

	if (status->scrambler_lock) {
		warnx("%s: no lock: lane %u is locked, with a skew of %u bits", name, lane,
		      status->skew);
		return;
	}
	if (status->sync_seen && status->sync_spacing && !monitor->rx.any_metaframe &&
	    status->sync_spacing != monitor->rx.settings.metaframe) {
		warnx("%s: no lock: lane %u: the metaframe is %u words, not %u", name, lane,
		      status->sync_spacing, monitor->rx.settings.metaframe);
		return;
	}
	if (monitor->wiring.form.descrambled && monitor->wiring.with_signal >> lane & 1)
		cause = "the words make no sense as descrambled ones";
	else if (!status->signal)
		cause = "no signal";
	else if (!status->word_lock)
		cause = "no word lock, which takes 64 legal words in a row";
	else if (status->inverted_sync_seen)
		cause = "polarity is inverted; see --invert";
	else if (!status->sync_seen)
		cause = "word lock, but no sync word";
	warnx("%s: no lock: lane %u: %s", name, lane, cause);
}

static void give_hint(const struct monitor *monitor, uint32_t used)
{
	const struct capture *capture = &monitor->capture;
	uint32_t found = monitor->wiring.found & used;

	if (!found)
		warnx("%s: found no sync word; capture a whole metaframe, or trigger on a sync "
		      "word%s", capture->text.name,
		      capture->is_word_dump ? "" : ", and check --data, --header and --valid");
	else if (found != used)
		warnx("%s: if the link does not use the other lanes, give %s as --lane-map",
		      capture->text.name, lane_mask_text(found).text);
}

static void explain_no_words(const struct capture *capture)
{
	bool clock = capture->bus[ROLE_CLOCK].width, valid = capture->bus[ROLE_VALID].width;

	warnx("%s: no lock: the %s has no words%s%s", capture->text.name,
	      capture->is_word_dump ? "dump" : "capture", clock ? ", or --clock never rises" : "",
	      valid ? ", or --valid is never high" : "");
}

void explain_no_lock(const struct monitor *monitor)
{
	uint32_t used = ilkn_settings_lane_mask(&monitor->rx.settings);
	uint32_t unlocked = used & ~ilkn_rx_locked_lanes(&monitor->rx);
	const char *name = monitor->capture.text.name;

	if (!monitor->word_times) {
		explain_no_words(&monitor->capture);
		return;
	}
	if (!unlocked)
		warnx("%s: no lock: the lanes do not align within %d words", name,
		      ILKN_DESKEW_WORDS);
	/* The lanes that the search found would have been enough for it, however short. */
	for_each_lane((unlocked & ~monitor->wiring.found) ?: unlocked ?: used)
		explain_lane(monitor, lane);
	if (!monitor->options->no_search)
		give_hint(monitor, used);
}

struct name_list list_unchecked(const struct monitor *monitor)
{
	struct name_list list = { };
	char start[80], crc32[80];

	snprintf(start, sizeof(start), "the first %" PRIu64 " words on each lane",
		 monitor->words_before_start);
	if (monitor->words_before_start)
		name_list_add(&list, ", ", start);
	snprintf(crc32, sizeof(crc32), "the CRC32 of %" PRIu64 " words on each lane",
		 monitor->words_without_crc32);
	if (monitor->words_without_crc32)
		name_list_add(&list, ", ", monitor->has_crc32 ? crc32 : "any CRC32");
	if (monitor->words_without_crc32 && !monitor->has_metaframe)
		name_list_add(&list, ", ", "the metaframe's length");
	if (monitor->wiring.form.descrambled)
		name_list_add(&list, ", ", "the scrambling");
	if (monitor->lacks_sync)
		name_list_add(&list, ", ", "the skew");
	return list;
}
