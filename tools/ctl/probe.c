// SPDX-License-Identifier: GPL-2.0
#include "tools/wiring/lock.h"

#include "cli.h"
#include "probe.h"
#include "setup_netlink.h"
#include "waiting.h"

#define POLL_SECONDS		0.01
/* For the peer's clock recovery */
#define LEAST_SECONDS		0.02
#define LOCK_SECONDS		5
#define OUT_OF_BAND_SECONDS	1
/* After our lock: for the peer's, a diagnostic word, and the cable */
#define STATUS_METAFRAMES	4
#define STATUS_WORDS		1024
/* A repeater whose clock is 200 ppm fast adds one this often */
#define WORDS_PER_ADDED_SKIP	5000

struct peer_status {
	bool locked;
	uint32_t healthy_lanes;
	bool healthy_link;
};

static void pause_or_stop(void)
{
	sleep_until(monotonic_seconds() + POLL_SECONDS, -1);
	exit_if_stopped();
}

/* Returns a count of skip words, of which a sender puts one in each metaframe */
static uint64_t read_status(const struct port *port, struct peer_status *status)
{
	struct link_stats stats;
	uint64_t skips = 0;

	link_stats_get(port, &stats);
	*status = (struct peer_status){
		.locked = true,
		.healthy_link = stats.state & ILKN_LINK_STATE_PEER_OK,
	};
	for (size_t i = 0; i < stats.lane_count; i++) {
		const struct lane *lane = &stats.lanes[i];

		if (!port_uses_rx_lane(port, lane->index))
			continue;
		status->locked &= !!(lane->state & ILKN_LANE_STATE_SCRAMBLER_LOCK);
		if (lane->state & ILKN_LANE_STATE_PEER_LANE_OK)
			status->healthy_lanes |= 1U << lane->index;
		skips = counter_value(&lane->counters, "skip_words");
	}
	link_stats_free(&stats);
	return skips;
}

/* It goes by time on the wire, as that of an emulated card does not follow the clock. */
static struct peer_status settled_status(const struct port *old_port)
{
	struct port port = port_find(old_port->name);
	uint32_t metaframe = port.settings.of[ILKN_A_SETTINGS_METAFRAME].value ?: 1;
	uint64_t metaframes = STATUS_METAFRAMES + STATUS_WORDS / metaframe;
	uint64_t skips = metaframes + metaframes * metaframe / WORDS_PER_ADDED_SKIP;
	double start = monotonic_seconds();
	struct peer_status status;
	uint64_t at_lock = read_status(&port, &status), now;

	do {
		pause_or_stop();
		now = read_status(&port, &status);
		if (!status.locked)
			at_lock = now;
	} while (monotonic_seconds() < start + LEAST_SECONDS ||
		 (now - at_lock < skips && monotonic_seconds() < start + LOCK_SECONDS));
	return status;
}

void probe_settle(const struct port *port)
{
	settled_status(port);
}

/* The status is empty if the card cannot be set so. */
static struct peer_status try_tx_lanes(const struct port *port, const struct setting *lane_map,
				       uint32_t polarity)
{
	struct setup setup = {};

	setup.settings.of[ILKN_A_SETTINGS_TX_LANE_MAP] = *lane_map;
	settings_put(&setup.settings, ILKN_A_SETTINGS_TX_POLARITY, polarity);
	if (request_try(setup_request(port, &setup), NULL, NULL).error)
		return (struct peer_status){};
	return settled_status(port);
}

/*
 * Each lane of the peer reports whether the same lane of its receiver is healthy, and inverting
 * what we send to that lane turns the report round. So each trial inverts the lanes that have one
 * bit set in their number, counted from 1, and the changes spell out which lane leads where.
 */
void probe_tx_lanes(const struct port *port, const struct setting *lane_map, struct probes *probes)
{
	struct setting all = { .present = true }, found = *lane_map;
	unsigned int number[ILKN_MAX_LANES] = {};
	uint32_t straight, taken = 0;

	while (all.lane_count < ilkn_min(port->caps[ILKN_A_CAPS_LANES], ILKN_MAX_LANES)) {
		all.lanes[all.lane_count] = all.lane_count;
		all.lane_count++;
	}
	straight = try_tx_lanes(port, &all, 0).healthy_lanes;
	probes->tried_tx_lanes = true;
	probes->has_status = straight;

	for (unsigned int bit = 1; bit <= all.lane_count; bit *= 2) {
		uint32_t inverted = 0, healthy;

		for (unsigned int lane = 0; lane < all.lane_count; lane++)
			inverted |= (lane + 1) & bit ? 1U << lane : 0;
		healthy = try_tx_lanes(port, &all, inverted).healthy_lanes;
		probes->has_status |= !!healthy;
		for_each_lane(healthy ^ straight)
			number[lane] |= bit;
	}

	for (unsigned int i = 0; i < lane_map->lane_count; i++) {
		unsigned int rx = lane_map->lanes[i], tx = number[rx] - 1;

		if (tx >= all.lane_count || taken >> tx & 1)
			return;
		taken |= 1U << tx;
		found.lanes[i] = tx;
		probes->tx_lane[rx] = tx;
		probes->tx_polarity |= straight >> rx & 1 ? 0 : 1U << tx;
	}
	/* The peer may receive on more lanes than it sends on */
	probes->found_tx_lanes = try_tx_lanes(port, &found, probes->tx_polarity).healthy_link;
}

void probe_out_of_band(const struct port *port, struct probes *probes)
{
	double deadline = monotonic_seconds() + OUT_OF_BAND_SECONDS;
	struct setup setup = {};

	/* The card listens only if it expects a calendar, and then measures any that comes */
	settings_put(&setup.settings, ILKN_A_SETTINGS_FLOW_CONTROL, ILKN_FLOW_CONTROL_OUT_OF_BAND);
	for (int direction = 0; direction < DIRECTIONS; direction++)
		setup.calendars[direction] = (struct calendar){ .present = true, .length = 1 };
	if (request_try(setup_request(port, &setup), NULL, NULL).error)
		return;

	probes->tried_out_of_band = true;
	while (!probes->out_of_band_entries && monotonic_seconds() < deadline) {
		struct link_stats stats;

		pause_or_stop();
		link_stats_get(port, &stats);
		probes->out_of_band_entries = stats.peer_calendar_period;
		link_stats_free(&stats);
	}
}
