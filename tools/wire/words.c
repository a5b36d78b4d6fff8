// SPDX-License-Identifier: GPL-2.0
/* ilkn-wire words: every word of a capture, with its fields. */
#include <inttypes.h>

#include "monitor.h"

/* While the receiver has no lock, each column is read on trust from its last sync word. */
struct preview {
	bool synced;
	bool state_is_next;
	uint64_t descrambler;
};

static struct preview previews[ILKN_MAX_LANES];

static IlknWordKind preview_word(struct preview *preview, IlknWord raw, uint64_t *word)
{
	bool control = (raw.header & ILKN_HEADER_FRAMING) == ILKN_HEADER_CONTROL;

	*word = ilkn_word_decode(raw);
	if (control && *word == ILKN_SYNC_WORD) {
		*preview = (struct preview) { .synced = true, .state_is_next = true };
		return ILKN_KIND_SYNC;
	}
	if (!preview->synced)
		return ILKN_KIND_UNLOCKED;
	if (preview->state_is_next) {
		preview->state_is_next = false;
		preview->descrambler = *word & ILKN_SCRAMBLER_MASK;
		return ILKN_KIND_STATE;
	}
	*word ^= ilkn_scrambler_next(&preview->descrambler);
	if (!ilkn_word_is_legal(raw))
		return ILKN_KIND_ILLEGAL;
	if (!control)
		return ILKN_KIND_DATA;
	if (*word >> ILKN_META_TYPE_SHIFT == ILKN_META_SKIP)
		return ILKN_KIND_SKIP;
	if (*word >> ILKN_META_TYPE_SHIFT == ILKN_META_DIAGNOSTIC)
		return ILKN_KIND_DIAGNOSTIC;
	return ILKN_KIND_CONTROL;
}

static void print_eop(unsigned int eop)
{
	if (eop >= ILKN_EOP_END)
		printf(" eop=%u", eop % 8 ?: 8);
	else if (eop == ILKN_EOP_ERROR)
		printf(" eop=error");
	else if (eop)
		printf(" eop=undefined");
}

static void print_control_word(const IlknSettings *link, uint64_t word)
{
	unsigned int channel = word >> ILKN_CW_CHANNEL_SHIFT & 0xff;
	unsigned int byte = word >> ILKN_CW_MULTI_USE_SHIFT & 0xff;

	if (!(word & ILKN_CW_BURST_OR_IDLE)) {
		printf("unknown");
		return;
	}
	if (link->multi_use == ILKN_MULTI_USE_CHANNEL)
		channel = channel << 8 | byte;
	if (word & ILKN_CW_BURST)
		printf("burst channel=%u", channel);
	else
		printf("idle");
	if (word & ILKN_CW_SOP)
		printf(" sop");
	print_eop(ilkn_cw_eop(word));
	if (word & ILKN_CW_RESET_CALENDAR)
		printf(" reset-calendar");
	printf(" calendar=%04" PRIx64, word >> ILKN_CW_CALENDAR_SHIFT & 0xffff);
	if (link->multi_use == ILKN_MULTI_USE_CALENDAR)
		printf("%02x", byte);
	if (link->multi_use == ILKN_MULTI_USE_USER_BYTE)
		printf(" user=%02x", byte);
	printf(" crc24=%06llx", word & ILKN_CW_CRC24);
}

static void print_fields(const IlknSettings *link, IlknWordKind kind, uint64_t word)
{
	static const char * const names[] = {
		[ILKN_KIND_UNLOCKED] = "scrambled",
		[ILKN_KIND_DATA] = "data",
		[ILKN_KIND_ILLEGAL] = "illegal",
		[ILKN_KIND_SYNC] = "sync",
		[ILKN_KIND_BAD_SYNC] = "bad-sync",
		[ILKN_KIND_SKIP] = "skip",
	};

	if (kind == ILKN_KIND_CONTROL)
		print_control_word(link, word);
	else if (kind == ILKN_KIND_STATE)
		printf("state scrambler=%015llx", word & ILKN_SCRAMBLER_MASK);
	else if (kind == ILKN_KIND_DIAGNOSTIC)
		printf("diagnostic lane-healthy=%d link-healthy=%d crc32=%08llx",
		       !!(word & ILKN_DIAG_LANE_HEALTHY), !!(word & ILKN_DIAG_LINK_HEALTHY),
		       word & ILKN_DIAG_CRC32);
	else
		fputs(names[kind], stdout);
}

static void print_word(struct monitor *monitor, unsigned int lane)
{
	const IlknSettings *link = &monitor->rx.settings;
	const IlknRxLane *receiver = &monitor->rx.lane[lane];
	bool locked = receiver->kind[ILKN_DESKEW_WORDS] != ILKN_KIND_UNLOCKED;
	IlknWord raw = monitor->now.row.word[lane];
	IlknWordKind kind;
	uint64_t word;

	if (link->invert & 1U << lane)
		raw = (IlknWord) { .header = raw.header ^ 7, .payload = ~raw.payload };
	kind = preview_word(&previews[lane], raw, &word);
	if (monitor->wiring.form.descrambled) {
		locked = monitor->receiving;
		kind = descrambled_kind(raw);
		word = raw.payload;
	} else if (locked) {
		kind = receiver->kind[ILKN_DESKEW_WORDS];
		word = receiver->word[ILKN_DESKEW_WORDS];
	}
	printf("%6s %2u %016" PRIx64 " ",
	       capture_position(&monitor->capture, monitor->now.position[lane]).text, lane, word);
	print_fields(link, kind, word);
	puts(locked ? "" : " (no lock)");
}

static void print_line(struct monitor *monitor)
{
	for (unsigned int logical = 0; logical < monitor->rx.settings.lanes; logical++)
		print_word(monitor, monitor->rx.settings.lane_map[logical]);
}

int run_words(const struct options *options)
{
	static const struct monitor_ops ops = { .line = print_line };
	static struct monitor monitor;

	return monitor_run(&monitor, options, &ops);
}
