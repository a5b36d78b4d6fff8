// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "chrdev.h"
#include "cli.h"
#include "port.h"
#include "setup_netlink.h"

struct nlmsghdr *port_request(const struct port *port, uint8_t command, uint16_t flags,
			      size_t extra_bytes)
{
	struct nlmsghdr *request = request_new(command, flags, extra_bytes);

	mnl_attr_put_u32(request, ILKN_A_PORT, port->number);
	return request;
}

void port_read(const struct nlmsghdr *message, struct port *port)
{
	const struct nlattr *attrs[ILKN_A_MAX + 1], *caps[ILKN_A_CAPS_MAX + 1];

	parse_attrs(message, attrs, ILKN_A_MAX);
	memset(port, 0, sizeof(*port));
	port->number = attr_u32(attrs[ILKN_A_PORT]);
	snprintf(port->name, sizeof(port->name), "ilkn%u", port->number);
	port->has_ifname = attrs[ILKN_A_IFNAME];
	snprintf(port->ifname, sizeof(port->ifname), "%s",
		 port->has_ifname ? attr_string(attrs[ILKN_A_IFNAME]) : "-");
	snprintf(port->bus_info, sizeof(port->bus_info), "%s", attr_string(attrs[ILKN_A_BUS_INFO]));
	port->state = attr_u32(attrs[ILKN_A_STATE]);
	port->speed = attr_u32(attrs[ILKN_A_SPEED]);
	port->calendar_lengths[DIRECTION_TX] = attr_u32(attrs[ILKN_A_TX_CALENDAR_LEN]);
	port->calendar_lengths[DIRECTION_RX] = attr_u32(attrs[ILKN_A_RX_CALENDAR_LEN]);
	settings_read(attrs[ILKN_A_SETTINGS], &port->settings);
	settings_read(attrs[ILKN_A_LEAST], &port->least);
	settings_read(attrs[ILKN_A_GREATEST], &port->greatest);

	parse_nested(attrs[ILKN_A_CAPS], caps, ILKN_A_CAPS_MAX);
	for (int id = 1; id <= ILKN_A_CAPS_MAX; id++)
		port->caps[id] = attr_u32(caps[id]);
}

static void add_port(const struct nlmsghdr *reply, void *context)
{
	struct ports *ports = context;

	ports->items = array_grow(ports->items, ports->count, sizeof(*ports->items));
	port_read(reply, &ports->items[ports->count++]);
}

struct ports ports_get(void)
{
	struct ports ports = {};

	request_run(request_new(ILKN_CMD_LINK_GET, NLM_F_DUMP, 0), add_port, &ports);
	return ports;
}

static bool is_device_name(const struct port *port, const char *name)
{
	return !strcmp(name, port->name);
}

static bool is_port_netdev(const struct port *port, const char *name)
{
	return port->has_ifname && !strcmp(name, port->ifname);
}

static bool is_channel_netdev(const struct port *port, const char *name)
{
	struct channels channels = {};
	bool found = false;

	channels_get_used(port, &channels);
	for (size_t i = 0; i < channels.count; i++)
		found |= *name && !strcmp(name, channels.items[i].ifname);
	channels_free(&channels);
	return found;
}

/* ilknN always means what /dev/ilknN does, even if another port's netdev has that name */
static struct port port_find_by_name(const char *name)
{
	static bool (*const matches[])(const struct port *port, const char *name) = {
		is_device_name, is_port_netdev, is_channel_netdev,
	};
	struct ports ports = ports_get();
	struct port port;

	for (size_t kind = 0; kind < ARRAY_SIZE(matches); kind++) {
		for (size_t i = 0; i < ports.count; i++) {
			if (!matches[kind](&ports.items[i], name))
				continue;
			port = ports.items[i];
			free(ports.items);
			return port;
		}
	}
	errx(EXIT_USAGE, "there is no port \"%s\"; \"ilknctl list\" shows the ports", name);
}

/* @name is ilknN, a netdev, or the path of a node: a container may know only one of those */
struct port port_find(const char *name)
{
	char device_name[IF_NAMESIZE];
	struct chrdev_id id;
	struct port port;

	if (!strchr(name, '/'))
		return port_find_by_name(name);

	id = chrdev_identify(name);
	snprintf(device_name, sizeof(device_name), "ilkn%u", id.port);
	port = port_find_by_name(device_name);
	port.node_path = name;
	port.node_channel = id.channel;
	return port;
}

void port_check_channel(const struct port *port, uint32_t channel)
{
	if (channel >= port->caps[ILKN_A_CAPS_CHANNELS])
		errx(EXIT_KERNEL, "%s has no channel %u: its last is %u", port->name, channel,
		     port->caps[ILKN_A_CAPS_CHANNELS] - 1);
}

void port_check_max_packet(const struct port *port, uint32_t channel, uint32_t length)
{
	struct channels channels = {};
	uint32_t max;

	channels_get_one(port, channel, &channels);
	max = channels.count ? channels.items->settings.value[CHANNEL_MAX_PACKET] : 0;
	if (length > max)
		errx(EXIT_KERNEL, "a packet of %u bytes is more than channel %u's max-packet %u",
		     length, channel, max);
	channels_free(&channels);
}

bool port_uses_rx_lane(const struct port *port, uint32_t lane)
{
	const struct setting *map = &port->settings.of[ILKN_A_SETTINGS_RX_LANE_MAP];

	return memchr(map->lanes, lane, map->lane_count);
}

static void add_counter(const struct nlattr *nest, struct counters *counters)
{
	const struct nlattr *attrs[ILKN_A_COUNTER_MAX + 1];
	struct counter *counter;

	parse_nested(nest, attrs, ILKN_A_COUNTER_MAX);
	counters->items = array_grow(counters->items, counters->count, sizeof(*counter));
	counter = &counters->items[counters->count++];
	snprintf(counter->name, sizeof(counter->name), "%s",
		 attr_string(attrs[ILKN_A_COUNTER_NAME]));
	counter->value = attr_u64(attrs[ILKN_A_COUNTER_VALUE]);
}

uint64_t counter_value(const struct counters *counters, const char *name)
{
	for (size_t i = 0; i < counters->count; i++)
		if (!strcmp(counters->items[i].name, name))
			return counters->items[i].value;
	return 0;
}

uint64_t counter_increase(const struct counters *before, const struct counters *after,
			  const char *name)
{
	uint64_t old = counter_value(before, name), new = counter_value(after, name);

	return new > old ? new - old : 0;
}

static void read_lane(const struct nlattr *nest, struct lane *lane)
{
	const struct nlattr *attrs[ILKN_A_LANE_MAX + 1], *attr;

	parse_nested(nest, attrs, ILKN_A_LANE_MAX);
	lane->index = attr_u32(attrs[ILKN_A_LANE_INDEX]);
	lane->state = attr_u32(attrs[ILKN_A_LANE_STATE]);
	lane->sync_spacing = attr_u32(attrs[ILKN_A_LANE_SYNC_SPACING]);
	lane->skew = attr_u32(attrs[ILKN_A_LANE_SKEW]);
	mnl_attr_for_each_nested(attr, nest) {
		if (mnl_attr_get_type(attr) == ILKN_A_LANE_COUNTER)
			add_counter(attr, &lane->counters);
	}
}

void peer_calendar_read(const struct nlmsghdr *reply, struct peer_calendar *calendar)
{
	const struct nlattr *attrs[ILKN_A_MAX + 1], *bits;
	uint32_t length, i = 0;

	parse_attrs(reply, attrs, ILKN_A_MAX);
	bits = attrs[ILKN_A_PEER_CALENDAR];
	length = bits ? attr_u32(attrs[ILKN_A_PEER_CALENDAR_LEN]) : 0;
	for (; i < length && i < ILKN_MAX_CALENDAR && i / 8 < mnl_attr_get_payload_len(bits); i++) {
		const uint8_t *bytes = mnl_attr_get_payload(bits);

		calendar->bits[i] = bytes[i / 8] >> i % 8 & 1 ? '1' : '0';
	}
	calendar->bits[i] = '\0';
}

void link_stats_read(const struct nlmsghdr *reply, void *context)
{
	struct link_stats *stats = context;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN) {
		int type = mnl_attr_get_type(attr);

		if (type == ILKN_A_STATE)
			stats->state = attr_u32(attr);
		else if (type == ILKN_A_PEER_CALENDAR_PERIOD)
			stats->peer_calendar_period = attr_u32(attr);
		else if (type == ILKN_A_PEER_BURST_MAX)
			stats->peer_burst_max = attr_u32(attr);
		else if (type == ILKN_A_COUNTER)
			add_counter(attr, &stats->counters);
		else if (type == ILKN_A_LANE && stats->lane_count < ILKN_MAX_LANES)
			read_lane(attr, &stats->lanes[stats->lane_count++]);
	}
	peer_calendar_read(reply, &stats->peer_calendar);
}

static void read_link_state(const struct nlmsghdr *reply, void *context)
{
	const struct nlattr *attrs[ILKN_A_MAX + 1];

	parse_attrs(reply, attrs, ILKN_A_MAX);
	*(uint32_t *)context = attr_u32(attrs[ILKN_A_STATE]);
}

/* Returns enum ilkn_link_state, as it is now */
uint32_t link_state_get(const struct port *port)
{
	uint32_t state = 0;

	request_run(port_request(port, ILKN_CMD_LINK_GET, 0, 0), read_link_state, &state);
	return state;
}

void link_stats_get(const struct port *port, struct link_stats *stats)
{
	memset(stats, 0, sizeof(*stats));
	request_run(port_request(port, ILKN_CMD_STATS_GET, 0, 0), link_stats_read, stats);
}

void link_stats_free(struct link_stats *stats)
{
	free(stats->counters.items);
	for (size_t i = 0; i < stats->lane_count; i++)
		free(stats->lanes[i].counters.items);
}

void channels_read(const struct nlmsghdr *reply, void *context)
{
	const struct nlattr *attrs[ILKN_A_MAX + 1], *attr;
	struct channels *channels = context;
	struct channel *channel;

	channels->items = array_grow(channels->items, channels->count, sizeof(*channel));
	channel = &channels->items[channels->count++];

	parse_attrs(reply, attrs, ILKN_A_MAX);
	channel->number = attr_u32(attrs[ILKN_A_CHANNEL]);
	channel->state = attr_u32(attrs[ILKN_A_CHANNEL_STATE]);
	snprintf(channel->ifname, sizeof(channel->ifname), "%s", attr_string(attrs[ILKN_A_IFNAME]));
	channel->tx_queued = attr_u32(attrs[ILKN_A_TX_QUEUED]);
	channel->rx_fifo_level = attr_u32(attrs[ILKN_A_RX_FIFO_LEVEL]);
	channel->held_by[DIRECTION_TX] = attr_number_or_none(attrs[ILKN_A_TX_HELD_BY]);
	channel->held_by[DIRECTION_RX] = attr_number_or_none(attrs[ILKN_A_RX_HELD_BY]);
	channel_rule_read(attrs[ILKN_A_CHANNEL_SETTINGS], &channel->settings);
	mnl_attr_for_each(attr, reply, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == ILKN_A_COUNTER)
			add_counter(attr, &channel->counters);
	}
}

/* These two add to @channels */
void channels_get_used(const struct port *port, struct channels *channels)
{
	request_run(port_request(port, ILKN_CMD_CHANNEL_GET, NLM_F_DUMP, 0), channels_read,
		    channels);
}

void channels_get_one(const struct port *port, uint32_t number, struct channels *channels)
{
	struct nlmsghdr *request = port_request(port, ILKN_CMD_CHANNEL_GET, 0, 0);

	mnl_attr_put_u32(request, ILKN_A_CHANNEL, number);
	request_run(request, channels_read, channels);
}

/* Returns enum ilkn_channel_state */
uint32_t channel_state_get(const struct port *port, uint32_t number)
{
	struct channels channels = {};
	uint32_t state;

	channels_get_one(port, number, &channels);
	state = channels.count ? channels.items->state : 0;
	channels_free(&channels);
	return state;
}

void channels_free(struct channels *channels)
{
	for (size_t i = 0; i < channels->count; i++)
		free(channels->items[i].counters.items);
	free(channels->items);
}
