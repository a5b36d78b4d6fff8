// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "cli.h"
#include "snapshot.h"
#include "survey.h"

#define SNAPSHOTS_OF_TRAFFIC	8
#define ENOUGH_BURSTS		32

static void read_status_registers(struct survey *survey, const struct port *port)
{
	struct link_stats stats;
	struct port now = port_find(port->name);

	link_stats_get(port, &stats);
	survey->card_is_aligned = stats.state & ILKN_LINK_STATE_ALIGNED;
	/* A long metaframe has only one sync word in the buffer */
	for (size_t i = 0; i < stats.lane_count && !survey->metaframe; i++)
		if (survey->lanes >> stats.lanes[i].index & 1)
			survey->metaframe = stats.lanes[i].sync_spacing;

	/* The card has been watching for longer than a snapshot lasts */
	if (stats.peer_burst_max > survey->traffic.longest_burst)
		survey->traffic.longest_burst = stats.peer_burst_max;
	if (now.settings.of[ILKN_A_SETTINGS_FLOW_CONTROL].value == ILKN_FLOW_CONTROL_OUT_OF_BAND)
		survey->out_of_band_entries = stats.peer_calendar_period;
	else if (!survey->traffic.calendar_words && survey->order.verdict == ORDER_CERTAIN &&
		 survey->traffic.bursts)
		survey->traffic.calendar_words = stats.peer_calendar_period;
	link_stats_free(&stats);
}

static void add_snapshot(struct survey *survey, const struct snapshot *snapshot)
{
	struct alignment alignment = { .lanes = survey->lanes };

	if (!survey->lanes || survey->lanes & ~snapshot->with_sync ||
	    !alignment_find(&snapshot->raw, snapshot->locks, &alignment))
		return;

	survey->metaframe = alignment.metaframe ?: survey->metaframe;
	for_each_lane(survey->lanes)
		if (alignment.skew[lane] > survey->skew)
			survey->skew = alignment.skew[lane];
	if (!survey->stripes)
		survey->stripes = check_alloc(stripes_new(survey->lanes));
	stripes_add(survey->stripes, &snapshot->raw, &alignment);
}

static void conclude(struct survey *survey, const struct port *port)
{
	const struct setting *map = &port->settings.of[ILKN_A_SETTINGS_RX_LANE_MAP];

	if (survey->stripes) {
		survey->order = order_find(survey->stripes, map->lanes, map->lane_count);
		survey->traffic = traffic_measure(survey->stripes, survey->order.lane_map);
	}
	read_status_registers(survey, port);
}

void survey_add(struct survey *survey, const struct port *port)
{
	struct snapshot *snapshot = snapshot_take(port);

	if (survey->lanes != snapshot->with_sync) {
		survey_free(survey);
		*survey = (struct survey){ .lanes = snapshot->with_sync };
	}
	survey->with_signal = snapshot->with_signal;
	for_each_lane(survey->lanes)
		survey->inverted |= (uint32_t)snapshot->locks[lane].inverted << lane;
	add_snapshot(survey, snapshot);
	snapshot_free(snapshot);
	conclude(survey, port);
}

bool survey_wants_traffic(const struct survey *survey)
{
	return survey->stripes && survey->stripes->rows < MAX_STRIPES &&
	       (survey->order.verdict != ORDER_CERTAIN || survey->traffic.bursts < ENOUGH_BURSTS);
}

void survey_add_traffic(struct survey *survey, const struct port *port, double seconds)
{
	for (int i = 0; i < SNAPSHOTS_OF_TRAFFIC; i++) {
		struct snapshot *snapshot = snapshot_finish(port, true, seconds);

		if (!snapshot)
			return;
		add_snapshot(survey, snapshot);
		snapshot_free(snapshot);
		conclude(survey, port);
		if (!survey_wants_traffic(survey))
			return;
		snapshot_start(port, true);
	}
}

void survey_free(struct survey *survey)
{
	free(survey->stripes);
}
