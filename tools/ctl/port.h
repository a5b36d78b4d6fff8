/* SPDX-License-Identifier: GPL-2.0 */
/* What the driver tells of a port: its link, lanes and channels */
#ifndef ILKNCTL_PORT_H
#define ILKNCTL_PORT_H

#include <net/if.h>

#include "netlink.h"
#include "setup.h"

struct port {
	uint32_t number;
	char name[IF_NAMESIZE];
	char ifname[IF_NAMESIZE];		/* as printed: "-" without @has_ifname */
	bool has_ifname;			/* its netdev is in our network namespace */
	char bus_info[64];
	uint32_t state;				/* enum ilkn_link_state */
	uint32_t speed;
	uint32_t caps[ILKN_A_CAPS_MAX + 1];
	uint32_t calendar_lengths[DIRECTIONS];
	struct settings settings;
	struct settings least;
	struct settings greatest;

	/* If the user named the port by a channel's node */
	const char *node_path;
	uint32_t node_channel;
};

struct ports {
	size_t count;
	struct port *items;
};

struct counter {
	char name[48];
	uint64_t value;
};

struct counters {
	size_t count;
	struct counter *items;
};

struct lane {
	uint32_t index;
	uint32_t state;				/* enum ilkn_lane_state */
	uint32_t sync_spacing;
	uint32_t skew;
	struct counters counters;
};

/* As received: '1' for XON and '0' for XOFF. Empty if the driver has none to give. */
struct peer_calendar {
	char bits[ILKN_MAX_CALENDAR + 1];
};

struct link_stats {
	uint32_t state;
	struct counters counters;
	size_t lane_count;
	struct lane lanes[ILKN_MAX_LANES];
	struct peer_calendar peer_calendar;
	uint32_t peer_calendar_period;
	uint32_t peer_burst_max;
};

struct channel {
	uint32_t number;
	uint32_t state;				/* enum ilkn_channel_state */
	char ifname[IF_NAMESIZE];
	struct channel_rule settings;
	uint32_t tx_queued;
	uint32_t rx_fifo_level;
	int held_by[DIRECTIONS];		/* another channel, or -1 */
	struct counters counters;
};

struct channels {
	size_t count;
	struct channel *items;
};

struct nlmsghdr *port_request(const struct port *port, uint8_t command, uint16_t flags,
			      size_t extra_bytes);
void port_read(const struct nlmsghdr *message, struct port *port);
struct ports ports_get(void);
struct port port_find(const char *name);
void port_check_channel(const struct port *port, uint32_t channel);
void port_check_max_packet(const struct port *port, uint32_t channel, uint32_t length);
bool port_uses_rx_lane(const struct port *port, uint32_t lane);

uint64_t counter_value(const struct counters *counters, const char *name);
uint64_t counter_increase(const struct counters *before, const struct counters *after,
			  const char *name);
uint32_t link_state_get(const struct port *port);
void peer_calendar_read(const struct nlmsghdr *reply, struct peer_calendar *calendar);
reply_handler link_stats_read, channels_read;
void link_stats_get(const struct port *port, struct link_stats *stats);
void link_stats_free(struct link_stats *stats);

void channels_get_used(const struct port *port, struct channels *channels);
void channels_get_one(const struct port *port, uint32_t number, struct channels *channels);
uint32_t channel_state_get(const struct port *port, uint32_t number);
void channels_free(struct channels *channels);

#endif
