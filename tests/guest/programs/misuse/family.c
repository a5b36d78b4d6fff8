// SPDX-License-Identifier: GPL-2.0
/* Requests to the "ilkn" generic netlink family. */
#include <linux/genetlink.h>

#include "misuse.h"
#include "uapi/ilkn_netlink.h"

#define LANES		4
#define MAX_CALENDAR	2048

static uint16_t family;

void family_init(void)
{
	family = find_family(ILKN_FAMILY_NAME);
}

/* The port comes first, where aim_at() finds it. */
static struct nlmsghdr *start_command(uint8_t command, uint16_t flags, uint32_t port)
{
	struct nlmsghdr *request = start_generic(family, command, flags);

	mnl_attr_put_u32(request, ILKN_A_PORT, port);
	return request;
}

static void aim_at(struct nlmsghdr *request, uint32_t port)
{
	struct nlattr *first = mnl_nlmsg_get_payload_offset(request, GENL_HDRLEN);

	*(uint32_t *)mnl_attr_get_payload(first) = port;
}

static int ask_roughly(struct nlmsghdr *request)
{
	sometimes_damage(request, mnl_nlmsg_get_payload(request));
	return ask(NETLINK_GENERIC, request);
}

int call_family_get(void)
{
	uint8_t command = ONE_OF(ILKN_CMD_LINK_GET, ILKN_CMD_SETUP_GET, ILKN_CMD_STATS_GET,
				 ILKN_CMD_DIAGNOSE, ILKN_CMD_CHANNEL_GET, ILKN_CMD_SNAPSHOT_START,
				 ILKN_CMD_SNAPSHOT_GET);
	bool dump = command == ILKN_CMD_SETUP_GET || command == ILKN_CMD_SNAPSHOT_GET || one_in(5);
	struct nlmsghdr *request;

	if (dump && command == ILKN_CMD_LINK_GET)
		return ask_roughly(start_generic(family, command, NLM_F_DUMP));

	request = start_command(command, dump ? NLM_F_DUMP : 0, mostly(below(PORTS)));
	if (command == ILKN_CMD_SNAPSHOT_START && one_in(3))
		mnl_attr_put(request, ILKN_A_SNAPSHOT_ON_DATA, 0, "");
	if (command == ILKN_CMD_CHANNEL_GET && !dump)
		mnl_attr_put_u32(request, ILKN_A_CHANNEL, mostly(below(CHANNELS)));
	return ask_roughly(request);
}

static uint32_t likely_value(uint16_t setting)
{
	switch (setting) {
	case ILKN_A_SETTINGS_ENABLED:
		return !one_in(4);
	case ILKN_A_SETTINGS_METAFRAME:
		return ONE_OF(64, 100, 1024, 2048);
	case ILKN_A_SETTINGS_BURST_MAX:
		return 64 * (1 + below(8));
	case ILKN_A_SETTINGS_BURST_SHORT:
		return 32 + 8 * below(5);
	case ILKN_A_SETTINGS_BURST_MIN:
		return 32 * below(5);
	case ILKN_A_SETTINGS_XON_LEVEL:
		return 8 * below(1024);
	case ILKN_A_SETTINGS_XOFF_LEVEL:
		return 8 * below(32768);
	case ILKN_A_SETTINGS_RATE:
		return 65536 >> below(5);
	case ILKN_A_SETTINGS_RATE_DEPTH:
		return 256 << below(6);
	case ILKN_A_SETTINGS_TX_LANES:
	case ILKN_A_SETTINGS_RX_LANES:
		return 1 + below(LANES);
	case ILKN_A_SETTINGS_TX_POLARITY:
	case ILKN_A_SETTINGS_RX_POLARITY:
		return below(1 << LANES);
	case ILKN_A_SETTINGS_STALL_TIMEOUT:
		return 100 + below(400);
	case ILKN_A_SETTINGS_OOB_CLOCK:
		return ONE_OF(0, 25, 100, 200);
	case ILKN_A_SETTINGS_MULTI_USE:
	case ILKN_A_SETTINGS_PRBS:
		return below(4);
	case ILKN_A_SETTINGS_TX_MODE:
	case ILKN_A_SETTINGS_DIRECTION:
	case ILKN_A_SETTINGS_LOOPBACK:
		return below(3);
	default:
		return below(2);
	}
}

static void put_lane_maps(struct nlmsghdr *request)
{
	uint32_t len = one_in(8) ? below(32) : 1 + below(LANES), first = below(LANES);
	uint8_t map[32];

	for (uint32_t i = 0; i < len; i++)
		map[i] = mostly((first + i) % LANES);
	mnl_attr_put(request, ILKN_A_SETTINGS_TX_LANE_MAP, len, map);
	if (!one_in(8))
		mnl_attr_put(request, ILKN_A_SETTINGS_RX_LANE_MAP, len, map);
}

static void put_settings(struct nlmsghdr *request)
{
	struct nlattr *nest = mnl_attr_nest_start(request, ILKN_A_SETTINGS);

	for (uint32_t left = 1 + below(3); left; left--) {
		uint16_t setting = 1 + below(ILKN_A_SETTINGS_MAX);

		/* A simplex link is refused without it */
		if (setting == ILKN_A_SETTINGS_DIRECTION)
			mnl_attr_put_u32(request, ILKN_A_SETTINGS_FLOW_CONTROL,
					 ILKN_FLOW_CONTROL_OUT_OF_BAND);
		if (setting == ILKN_A_SETTINGS_TX_LANE_MAP ||
		    setting == ILKN_A_SETTINGS_RX_LANE_MAP)
			put_lane_maps(request);
		else
			mnl_attr_put_u32(request, setting, mostly(likely_value(setting)));
	}
	mnl_attr_nest_end(request, nest);
}

static void put_calendar(struct nlmsghdr *request, uint16_t type, uint32_t len)
{
	struct nlattr *calendar = mnl_attr_nest_start(request, type);
	uint32_t odd_one = below(4 * len);

	for (uint32_t i = 0; i < len; i++) {
		struct nlattr *entry = mnl_attr_nest_start(request, ILKN_A_CALENDAR_ENTRY);
		uint32_t kind = one_in(8) ? below(4) : ILKN_ENTRY_TYPE_CHANNELS;

		mnl_attr_put_u32(request, ILKN_A_ENTRY_TYPE, kind);
		if (kind == ILKN_ENTRY_TYPE_CHANNELS)
			mnl_attr_put_u32(request, ILKN_A_ENTRY_FIRST, i % CHANNELS);
		if (i == odd_one)
			mnl_attr_put_u32(request, ILKN_A_ENTRY_LAST, awkward_number());
		mnl_attr_nest_end(request, entry);
	}
	mnl_attr_nest_end(request, calendar);
}

static void put_channel_settings(struct nlmsghdr *request)
{
	struct nlattr *nest = mnl_attr_nest_start(request, ILKN_A_CHANNEL_SETTINGS);
	uint32_t first = below(CHANNELS);

	mnl_attr_put_u32(request, ILKN_A_CHANNEL_SETTINGS_FIRST, mostly(first));
	if (one_in(2))
		mnl_attr_put_u32(request, ILKN_A_CHANNEL_SETTINGS_LAST,
				 mostly(first + below(CHANNELS - first)));
	if (one_in(2))
		mnl_attr_put_u32(request, ILKN_A_CHANNEL_SETTINGS_MAX_PACKET, packet_length());
	mnl_attr_put_u32(request, ILKN_A_CHANNEL_SETTINGS_WEIGHT, mostly(1 + below(8)));
	mnl_attr_put_u32(request, ILKN_A_CHANNEL_SETTINGS_PRIORITY, mostly(below(2)));
	mnl_attr_nest_end(request, nest);
}

/* Most start from the defaults and go to both ends, or the link would seldom be up. */
int call_family_set(void)
{
	uint32_t port = below(PORTS);
	struct nlmsghdr *request = start_command(ILKN_CMD_LINK_SET, 0, port);

	if (!one_in(4))
		mnl_attr_put(request, ILKN_A_DEFAULTS, 0, "");
	if (one_in(2))
		put_settings(request);
	if (one_in(4)) {
		uint32_t len = one_in(8) ? MAX_CALENDAR - 1 + below(3) : below(40);

		put_calendar(request, ILKN_A_TX_CALENDAR, len);
		put_calendar(request, ILKN_A_RX_CALENDAR, one_in(4) ? below(40) : len);
	}
	while (one_in(3))
		put_channel_settings(request);

	if (!one_in(8))
		ask(NETLINK_GENERIC, request);
	aim_at(request, !port);
	return ask_roughly(request);
}

static struct nlmsghdr *channel_command(uint8_t command, uint32_t port, uint32_t channel)
{
	struct nlmsghdr *request = start_command(command, 0, port);

	mnl_attr_put_u32(request, ILKN_A_CHANNEL, channel);
	return request;
}

int call_family_channel(void)
{
	uint32_t port = mostly(below(PORTS)), channel = mostly(file_channel());
	int error;

	if (!one_in(3))
		return ask_roughly(channel_command(ILKN_CMD_CHANNEL_DISCARD, port, channel));

	error = ask_roughly(channel_command(ILKN_CMD_NODE_DEL, port, channel));
	let_others_call(below(4));
	return ask(NETLINK_GENERIC, channel_command(ILKN_CMD_NODE_ADD, port, channel)) ?: error;
}

static int restore_port(uint32_t port)
{
	struct nlmsghdr *request;

	for (uint32_t channel = 0; channel < CHANNELS; channel++) {
		ask(NETLINK_GENERIC, channel_command(ILKN_CMD_CHANNEL_DISCARD, port, channel));
		ask(NETLINK_GENERIC, channel_command(ILKN_CMD_NODE_ADD, port, channel));
	}
	request = start_command(ILKN_CMD_LINK_SET, 0, port);
	mnl_attr_put(request, ILKN_A_DEFAULTS, 0, "");
	return ask(NETLINK_GENERIC, request);
}

void family_restore(void)
{
	for (uint32_t port = 0; port < PORTS; port++) {
		errno = restore_port(port);
		if (errno)
			err(1, "restoring the defaults of ilkn%u", port);
	}
}
