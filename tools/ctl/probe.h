/* SPDX-License-Identifier: GPL-2.0 */
/* What the peer shows only when we change our own set-up. These leave it changed. */
#ifndef ILKNCTL_PROBE_H
#define ILKNCTL_PROBE_H

#include "port.h"

/* Starts as zeros */
struct probes {
	bool tried_tx_lanes;
	bool has_status;		/* the peer called some lane healthy */
	bool found_tx_lanes;
	/* For each of our receive lanes, our transmit lane to the same lane of the peer */
	uint8_t tx_lane[ILKN_MAX_LANES];
	uint32_t tx_polarity;

	bool invited;
	bool tried_out_of_band;
	unsigned int out_of_band_entries;
};

/* Waits until the peer has had the time to lock, and to say so */
void probe_settle(const struct port *port);
/* The receiver must be set for the peer, with @lane_map. */
void probe_tx_lanes(const struct port *port, const struct setting *lane_map, struct probes *probes);
void probe_out_of_band(const struct port *port, struct probes *probes);

#endif
