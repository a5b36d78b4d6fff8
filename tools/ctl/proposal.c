// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <string.h>

#include "proposal.h"

#define SEEN			false
#define ASK			true
#define LONGEST_CALENDAR_WORDS	(ILKN_MAX_CALENDAR / 16)
#define LEAST_BURST_SHORT	32
#define MOST_BURST_SHORT	256
#define BURST_MAX_STEP		64
/* Fewer could be chance, or the peer's rate matching */
#define PADDED_BURSTS		4
/* What the datasheet asks of every card */
#define LEAST_DESKEW_WORDS	4
#define NARROW_CHANNELS		256

__printf(4, 5) static void remark(struct proposal *proposal, bool is_question,
				  const char *setting, const char *format, ...)
{
	struct remark *added = &proposal->remarks[proposal->remark_count++];
	va_list values;

	added->is_question = is_question;
	added->setting = setting;
	va_start(values, format);
	vsnprintf(added->text, sizeof(added->text), format, values);
	va_end(values);
}

static uint32_t value_of(const struct proposal *proposal, int id)
{
	return proposal->setup.settings.of[id].value;
}

static void set(struct proposal *proposal, int id, uint32_t value)
{
	settings_put(&proposal->setup.settings, id, value);
}

static void set_lanes(struct proposal *proposal, enum direction direction, const uint8_t *lanes,
		      unsigned int count)
{
	struct setting *map = &proposal->setup.settings.of[ILKN_A_SETTINGS_TX_LANE_MAP + direction];

	*map = (struct setting){ .present = true, .lane_count = count };
	memcpy(map->lanes, lanes, count);
	set(proposal, ILKN_A_SETTINGS_TX_LANES + direction, count);
}

static void remark_on_order(struct proposal *proposal, const struct survey *survey,
			    const struct probes *probes)
{
	const char *idles = probes->invited ? " It sent only Idles, even on XON." :
			    " It sent only Idles; with \"invite\", discover asks it for packets.";
	const struct lane_order *order = &survey->order;
	struct lane_text other = lane_map_text(order->other, survey->stripes->columns);

	if (order->verdict == ORDER_CERTAIN)
		remark(proposal, SEEN, "rx-lane-map", "the only order that fits %s",
		       order->good_bursts ? "the CRC24s" : "the Idles");
	else if (order->verdict == ORDER_AMBIGUOUS)
		remark(proposal, ASK, "rx-lane-map", "the order of its lanes. %s fits as well.%s",
		       other.text, order->good_bursts ? "" : idles);
	else if (order->verdict == ORDER_DOUBTFUL)
		remark(proposal, ASK, "rx-lane-map", "the order of its lanes. %s gives good "
		       "CRC24s, but too few to rule out chance.", other.text);
	else
		remark(proposal, ASK, "rx-lane-map", "its lanes and their order. No order of these "
		       "gives good CRC24s, so one may be missing or noisy.");
}

static void propose_rx_lanes(struct proposal *proposal, const struct survey *survey,
			     const struct probes *probes)
{
	uint32_t polarity = value_of(proposal, ILKN_A_SETTINGS_RX_POLARITY);
	uint32_t unusable = survey->with_signal & ~survey->lanes;
	unsigned int count = survey->stripes->columns;

	set_lanes(proposal, DIRECTION_RX, survey->order.lane_map, count);
	set(proposal, ILKN_A_SETTINGS_RX_POLARITY, (polarity & ~survey->lanes) | survey->inverted);
	remark(proposal, SEEN, "rx-lanes",
	       "sync words on %s; inverted on %s; up to %u bits of skew",
	       lane_mask_text(survey->lanes).text, lane_mask_text(survey->inverted).text,
	       survey->skew);
	if (unusable)
		remark(proposal, ASK, "rx-lanes", "whether it sends on %s, where there is a signal "
		       "but no sync word", lane_mask_text(unusable).text);
	else if (!survey->order.has_every_lane || survey->order.verdict == ORDER_NOT_FOUND)
		remark(proposal, ASK, "rx-lanes", "whether it has more than %u. Only good packets "
		       "show that none is cut or unconnected.", count);
	if (survey->skew > LEAST_DESKEW_WORDS * ILKN_WORD_BITS && !survey->card_is_aligned)
		remark(proposal, ASK, "skew", "whether it can send its lanes closer together. Not "
		       "every card takes out more than %d bits.",
		       LEAST_DESKEW_WORDS * ILKN_WORD_BITS);
	remark_on_order(proposal, survey, probes);

	if (survey->metaframe)
		set(proposal, ILKN_A_SETTINGS_METAFRAME, survey->metaframe);
	else
		remark(proposal, ASK, "metaframe",
		       "its length, which is more than a snapshot holds");
}

static void propose_probed_tx_lanes(struct proposal *proposal, const struct survey *survey,
				    const struct probes *probes)
{
	uint8_t lanes[ILKN_MAX_LANES];

	for (unsigned int i = 0; i < survey->stripes->columns; i++)
		lanes[i] = probes->tx_lane[survey->order.lane_map[i]];
	set_lanes(proposal, DIRECTION_TX, lanes, survey->stripes->columns);
	set(proposal, ILKN_A_SETTINGS_TX_POLARITY, probes->tx_polarity);
	remark(proposal, SEEN, "tx-polarity", "its status bits show which of our lanes reaches "
	       "each of its own, and which way up");
	if (survey->stripes->columns > 1)
		remark(proposal, ASK, "tx-lane-map", "whether it receives on its lanes in the "
		       "order in which it sends on them, as this takes for granted");
}

static void propose_tx_lanes(struct proposal *proposal, const struct setup *present,
			     const struct survey *survey, const struct probes *probes)
{
	const struct stripes *stripes = survey->stripes;
	uint32_t unhealthy = stripes->diagnosed_lanes & ~stripes->healthy_lanes;
	const struct setting *old = present->settings.of;

	if (probes->found_tx_lanes) {
		propose_probed_tx_lanes(proposal, survey, probes);
		return;
	}
	if (stripes->columns != old[ILKN_A_SETTINGS_TX_LANES].value &&
	    stripes->columns != old[ILKN_A_SETTINGS_RX_LANES].value)
		set_lanes(proposal, DIRECTION_TX, survey->order.lane_map, stripes->columns);
	remark(proposal, ASK, "tx-lane-map", "the lanes on which it receives, and their order. If "
	       "both directions are wired alike, they are those of rx-lane-map.");

	if (probes->tried_tx_lanes && !probes->has_status) {
		set(proposal, ILKN_A_SETTINGS_IGNORE_PEER_STATUS, true);
		remark(proposal, ASK, "ignore-peer-status", "whether it sends status bits. They "
		       "stay 0 whatever we send, so either it does not, or it hears nothing.");
	}
	if (unhealthy)
		remark(proposal, ASK, "tx-polarity", "whether it hears us. Its status bits are 0 "
		       "on %s.%s", lane_mask_text(unhealthy).text, probes->tried_tx_lanes ? "" :
		       " With \"invite\" or \"apply\", discover tries each polarity.");
}

/* Unused calendar entries come last, and an application's byte is seldom all ones */
static bool looks_like_calendar(const struct traffic *traffic)
{
	const struct multi_use_bits *bits = traffic->in_idles.words ? &traffic->in_idles :
								      &traffic->in_bursts;

	if (!traffic->calendar_words || !bits->ever_set)
		return false;
	return !bits->has_gaps || (traffic->in_idles.words && bits->ever_set != bits->always_set);
}

static bool suits_zeros(enum ilkn_multi_use use, const struct traffic *traffic)
{
	if (use == ILKN_MULTI_USE_CHANNEL)
		return !traffic->highest_channel;
	return use != ILKN_MULTI_USE_CALENDAR || !traffic->has_xon;
}

static void propose_multi_use(struct proposal *proposal, const struct traffic *traffic)
{
	enum ilkn_multi_use use = value_of(proposal, ILKN_A_SETTINGS_MULTI_USE);
	bool is_question = true;
	const char *why;

	if (traffic->needs_wide_channels) {
		use = ILKN_MULTI_USE_CHANNEL;
		why = "open packets differ only in bits 31:24";
		is_question = false;
	} else if (looks_like_calendar(traffic)) {
		use = ILKN_MULTI_USE_CALENDAR;
		why = "what bits 31:24 carry. They look like calendar entries.";
	} else if (traffic->in_idles.ever_set) {
		use = ILKN_MULTI_USE_USER;
		why = "what bits 31:24 carry. Even Idles set them, and not as a calendar would.";
	} else if (traffic->in_bursts.ever_set) {
		/* A calendar is seldom much longer than the channels need */
		bool is_wide = !traffic->highest_channel ||
			       (16 * traffic->calendar_words > NARROW_CHANNELS &&
				16 * traffic->calendar_words > traffic->highest_wide_channel);

		if (use != ILKN_MULTI_USE_CHANNEL && use != ILKN_MULTI_USE_USER)
			use = is_wide ? ILKN_MULTI_USE_CHANNEL : ILKN_MULTI_USE_USER;
		why = "whether bits 31:24 are a part of the channel number or its own. Only Burst "
		      "words set them.";
	} else {
		use = suits_zeros(use, traffic) ? use : ILKN_MULTI_USE_NONE;
		why = traffic->bursts ? "what bits 31:24 carry. They were always 0." :
					"what bits 31:24 carry. Its Idles leave them 0.";
	}
	set(proposal, ILKN_A_SETTINGS_MULTI_USE, use);
	remark(proposal, is_question, "multi-use", "%s", why);
}

static void propose_burst_max(struct proposal *proposal, const struct traffic *traffic)
{
	uint32_t least = (traffic->longest_burst + BURST_MAX_STEP - 1) / BURST_MAX_STEP *
			 BURST_MAX_STEP;

	if (traffic->longest_cut || least > value_of(proposal, ILKN_A_SETTINGS_BURST_MAX))
		set(proposal, ILKN_A_SETTINGS_BURST_MAX, least);
	/* With BurstMin, the burst before a packet's last can be shorter than BurstMax */
	if (traffic->has_middle_burst && traffic->longest_cut == least)
		remark(proposal, SEEN, "burst-max", "it cuts long packets into bursts of %u bytes",
		       least);
	else if (least)
		remark(proposal, ASK, "burst-max", "its BurstMax. Its longest burst had %u bytes, "
		       "and a longer packet may bring a longer one.", traffic->longest_burst);
	else
		remark(proposal, ASK, "burst-max", "its BurstMax. No burst was seen.");
}

static void propose_burst_short(struct proposal *proposal, const struct traffic *traffic)
{
	uint32_t value = value_of(proposal, ILKN_A_SETTINGS_BURST_SHORT);
	uint32_t burst_max = value_of(proposal, ILKN_A_SETTINGS_BURST_MAX);
	uint32_t burst_min = value_of(proposal, ILKN_A_SETTINGS_BURST_MIN);
	uint32_t distance = traffic->least_distance;

	if (traffic->padded_bursts >= PADDED_BURSTS && distance <= MOST_BURST_SHORT) {
		value = distance;
		remark(proposal, SEEN, "burst-short", "Idles fill its short bursts out to %u bytes",
		       distance);
	} else if (distance) {
		value = ilkn_min(value, distance);
		remark(proposal, ASK, "burst-short", "its BurstShort, which is at most %u bytes",
		       distance);
	} else {
		remark(proposal, ASK, "burst-short", "its BurstShort. No two bursts were seen.");
	}
	value = ilkn_min(value < LEAST_BURST_SHORT ? LEAST_BURST_SHORT : value, burst_max);
	set(proposal, ILKN_A_SETTINGS_BURST_SHORT, value);

	/* Our own settings have to stay legal beside these */
	if (burst_min < value || burst_min > burst_max / 2)
		set(proposal, ILKN_A_SETTINGS_BURST_MIN, 0);
	if (value_of(proposal, ILKN_A_SETTINGS_RATE_DEPTH) < burst_max)
		set(proposal, ILKN_A_SETTINGS_RATE_DEPTH, burst_max);
}

/* The present calendars stay if the one that we obey has from @least to @most entries. */
static void set_calendars(struct proposal *proposal, unsigned int least, unsigned int most)
{
	struct calendar *calendars = proposal->setup.calendars;

	if (calendars[DIRECTION_RX].length >= least && calendars[DIRECTION_RX].length <= most)
		return;
	for (int direction = 0; direction < DIRECTIONS; direction++) {
		calendars[direction].length = ilkn_min(most, ILKN_MAX_CALENDAR);
		for (unsigned int i = 0; i < calendars[direction].length; i++)
			calendars[direction].entries[i] =
				(struct calendar_entry){ ILKN_ENTRY_TYPE_CHANNELS, { i, i } };
	}
}

bool survey_lacks_calendar(const struct survey *survey)
{
	return !survey->traffic.calendar_words && !survey->out_of_band_entries &&
	       survey->traffic.control_words > 2 * LONGEST_CALENDAR_WORDS;
}

static void propose_calendars(struct proposal *proposal, const struct survey *survey,
			      const struct probes *probes)
{
	unsigned int entries = survey->out_of_band_entries ?: probes->out_of_band_entries;
	unsigned int per_word = calendar_word_entries(&proposal->setup.settings);
	unsigned int words = survey->traffic.calendar_words;

	if (!words && !entries && probes->tried_out_of_band) {
		set_calendars(proposal, 0, 0);
		remark(proposal, ASK, "flow-control", "whether it has any. No calendar arrives, in "
		       "band or out of band, so this set-up has none and can lose packets.");
		return;
	}
	if (words) {
		set(proposal, ILKN_A_SETTINGS_FLOW_CONTROL, ILKN_FLOW_CONTROL_IN_BAND);
		set_calendars(proposal, (words - 1) * per_word + 1, words * per_word);
		remark(proposal, SEEN, "calendar", "in band, with %u to %u entries%s",
		       (words - 1) * per_word + 1, words * per_word,
		       survey->order.has_every_lane ? "" : " if no lane is missing");
	} else if (entries) {
		set(proposal, ILKN_A_SETTINGS_FLOW_CONTROL, ILKN_FLOW_CONTROL_OUT_OF_BAND);
		set_calendars(proposal, entries, entries);
		remark(proposal, SEEN, "calendar", "out of band, with %u entries", entries);
		remark(proposal, ASK, "oob-status", "whether it wants status messages out of band");
	} else {
		remark(proposal, ASK, "flow-control", "how its calendar travels, and its length. "
		       "None was seen in band.");
	}
	remark(proposal, ASK, "calendar", "what each entry stands for, in both directions. The "
	       "wire does not say.");
}

void proposal_make(struct proposal *proposal, const struct setup *present,
		   const struct survey *survey, const struct probes *probes)
{
	bool is_duplex = present->settings.of[ILKN_A_SETTINGS_DIRECTION].value ==
			 ILKN_DIRECTION_DUPLEX;

	proposal->setup = *present;
	proposal->remark_count = 0;
	propose_rx_lanes(proposal, survey, probes);
	if (is_duplex)
		propose_tx_lanes(proposal, present, survey, probes);
	propose_multi_use(proposal, &survey->traffic);
	propose_burst_max(proposal, &survey->traffic);
	propose_burst_short(proposal, &survey->traffic);
	if (is_duplex)
		propose_calendars(proposal, survey, probes);
	else
		remark(proposal, ASK, "calendar", "the one that it obeys. It sends us none.");
	if (is_duplex && !survey->traffic.interleaves)
		remark(proposal, ASK, "tx-mode", "whether it takes interleaved packets. It sent "
		       "none.");
}
