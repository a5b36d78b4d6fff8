// SPDX-License-Identifier: GPL-2.0
/* The command line: one table gives the parser and the help. */
#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <pcap/pcap.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/oob.h"
#include "tools/wiring/alignment.h"

#include "text.h"
#include "wire.h"

#define SENDERS		(ENCODE | PEER)
#define EVERY_COMMAND	(SENDERS | DUMP_READERS)
#define MAX_MHZ		10000
#define MIN_LANE_WIDTH	8

enum option_id {
	LANES, METAFRAME, BURST_MAX, BURST_SHORT, BURST_MIN, MULTI_USE, CALENDAR, RATE,
	LANE_MAP, INVERT, PCAP, PCAPNG, LINK_TYPE, LANE_RATE, CHANNEL, LISTEN, CONNECT, SETUP,
	OUT_OF_BAND, OOB_CLOCK, SEND, SIZE, COUNT, PACKET_RATE, ERROR_EVERY, PACKETS, ECHO, PRINT,
	HOLD_XOFF, HOLD_FOR, IGNORE_XOFF, EXPECT, TIME, STRICT, STRICT_BURSTS, STATUS_IF_UNHEALTHY,
	MAX_OOB_CLOCK, DATA, HEADER, VALID, HEADER_VALID, CLOCK, WIDTH, BIT_ORDER, HEADER_ORDER,
	DESCRAMBLED, SKEW, NO_SEARCH, OPTION_IDS
};

static const struct {
	const char *name;
	const char *argument;
	unsigned int commands;
	const char *help;
} table[OPTION_IDS] = {
	[LANES] = { "lanes", "N", EVERY_COMMAND, "1 to 24 (4; found from a capture)" },
	[METAFRAME] = { "metaframe", "N", EVERY_COMMAND,
			"16 to 8192 words (2048; found from a capture)" },
	[BURST_MAX] = { "burst-max", "N", EVERY_COMMAND, "bytes (256; 2048 for a capture)" },
	[BURST_SHORT] = { "burst-short", "N", EVERY_COMMAND, "bytes (32)" },
	[BURST_MIN] = { "burst-min", "N", SENDERS, "bytes (none)" },
	[MULTI_USE] = { "multi-use", "USE", EVERY_COMMAND,
			"bits 31:24: user, channel or calendar (user)" },
	[CALENDAR] = { "calendar", "N", EVERY_COMMAND,
		       "0 to 2048 entries (256; unchecked in a capture)" },
	[RATE] = { "rate", "PERCENT", SENDERS, "most of the line rate that data may take (100)" },
	[LANE_MAP] = { "lane-map", "L,L,...", EVERY_COMMAND, "the lanes in striping order" },
	[INVERT] = { "invert", "L,L,...", EVERY_COMMAND, "lanes with inverted polarity, or none" },
	[PCAP] = { "pcap", NULL, ENCODE | DECODE, "the packets are a pcap, not a packet list" },
	[PCAPNG] = { "pcapng", NULL, DECODE, "write as \"ilknctl capture\" does, with channels" },
	[LINK_TYPE] = { "link-type", "NAME", DECODE,
			"such as RAW (EN10MB, or with --pcapng USER0)" },
	[LANE_RATE] = { "lane-rate", "GBIT/S", DECODE | PEER,
			"for a pcap's times, or the out-of-band clock (10.3125)" },
	[CHANNEL] = { "channel", "N[-N]", ENCODE | DECODE,
		      "encode: for a pcap's packets (0); decode: only these" },
	[LISTEN] = { "listen", "SOCKET", PEER, "wait for the other end, again if it restarts" },
	[CONNECT] = { "connect", "SOCKET", PEER, "connect to the other end" },
	[SETUP] = { "setup", "FILE", PEER, "take the link's settings from a set-up file" },
	[OUT_OF_BAND] = { "out-of-band", NULL, PEER, "carry the calendar out of band" },
	[OOB_CLOCK] = { "oob-clock", "MHZ", PEER, "the fastest that its own FC_CLK may run (100)" },
	[SEND] = { "send", "N[-N]", PEER, "send numbered packets on these channels" },
	[SIZE] = { "size", "N[-N]", PEER, "their bytes, each size in turn (64)" },
	[COUNT] = { "count", "N", PEER, "stop after N on each channel" },
	[PACKET_RATE] = { "packet-rate", "N", PEER, "packets a second on each channel" },
	[PACKETS] = { "packets", "FILE", PEER, "send a packet list, then stop" },
	[ECHO] = { "echo", NULL, PEER, "send each good packet back" },
	[ERROR_EVERY] = { "error-every", "N", PEER, "end a channel's every Nth packet in error" },
	[PRINT] = { "print", NULL, PEER, "write the good packets received, as a packet list" },
	[HOLD_XOFF] = { "hold-xoff", "N[-N]", PEER, "advertise XOFF for these channels" },
	[HOLD_FOR] = { "hold-for", "SECONDS", PEER, "release them this long after link up" },
	[IGNORE_XOFF] = { "ignore-xoff", NULL, PEER, "send whatever the calendar says" },
	[EXPECT] = { "expect", "N", PEER, "stop after receiving N good packets" },
	[TIME] = { "time", "SECONDS", PEER, "stop after this long" },
	[STRICT] = { "strict", NULL, PEER, "be like AMD's cores: the next three, with 100 MHz" },
	[STRICT_BURSTS] = { "strict-bursts", NULL, PEER,
			    "need BurstShort 64 or more; a breach is a CRC24 error" },
	[STATUS_IF_UNHEALTHY] = { "status-if-unhealthy", NULL, PEER,
				  "send out-of-band status only while unhealthy" },
	[MAX_OOB_CLOCK] = { "max-oob-clock", "MHZ", PEER, "do not follow a faster FC_CLK" },
	[DATA] = { "data", "NAME,...", DUMP_READERS, "a signal for each lane, or one bus for all" },
	[HEADER] = { "header", "NAME,...", DUMP_READERS, "bits 66:64, if the data lacks them" },
	[VALID] = { "valid", "NAME,...", DUMP_READERS, "low while the gearbox pauses" },
	[HEADER_VALID] = { "header-valid", "NAME,...", DUMP_READERS,
			   "high for the part of a word that has the header" },
	[CLOCK] = { "clock", "NAME", DUMP_READERS,
		    "sample a VCD or an FST as this rises, or none" },
	[WIDTH] = { "width", "BITS", DUMP_READERS, "of a lane's data (found)" },
	[BIT_ORDER] = { "bit-order", "msb|lsb", DUMP_READERS,
			"the bit of the data that is sent first (found)" },
	[HEADER_ORDER] = { "header-order", "msb|lsb", DUMP_READERS, "likewise for the header" },
	[DESCRAMBLED] = { "descrambled", NULL, DUMP_READERS,
			  "the transceiver has descrambled the words (found)" },
	[SKEW] = { "skew", "BITS,BITS,...", DUMP_READERS, "how late each lane is (found)" },
	[NO_SEARCH] = { "no-search", NULL, DUMP_READERS,
			"find nothing out, and lock only as a receiver would" },
};

const char * const role_names[ROLES] = { "data", "header", "valid", "header-valid", "clock" };

void print_options(enum command command)
{
	for (int id = 0; id < OPTION_IDS; id++)
		if (table[id].commands & command)
			printf("  --%s %-*s%s\n", table[id].name, 21 - (int)strlen(table[id].name),
			       table[id].argument ?: "", table[id].help);
}

static unsigned int whole(enum option_id id, const char *text, unsigned int least,
			  unsigned int most)
{
	unsigned int value;

	if (!parse_unsigned(text, &value))
		errx(EXIT_UNUSABLE, "--%s: \"%s\" is not a decimal number below 2^32",
		     table[id].name, text);
	if (value < least || value > most)
		errx(EXIT_UNUSABLE, "--%s: %u is not from %u to %u", table[id].name, value, least,
		     most);
	return value;
}

/* The library knows the limits of the link's settings. */
static unsigned int setting(enum option_id id, const char *text)
{
	return whole(id, text, 0, UINT_MAX);
}

static double real(enum option_id id, const char *text, double least, double most)
{
	char *end;
	double value = strtod(text, &end);

	if (*end || !(value >= least && value <= most))
		errx(EXIT_UNUSABLE, "--%s: \"%s\" is not a number from %g to %g", table[id].name,
		     text, least, most);
	return value;
}

static struct range range(enum option_id id, char *text, unsigned int least, unsigned int most)
{
	unsigned int first = whole(id, strsep(&text, "-"), least, most);

	return (struct range) { true, first, text ? whole(id, text, first, most) : first };
}

static unsigned int next_lane(enum option_id id, char **list)
{
	return whole(id, strsep(list, ","), 0, ILKN_MAX_LANES - 1);
}

static void parse_lane_map(struct options *options, char *list)
{
	for (options->mapped_lanes = 0; list; options->mapped_lanes++) {
		if (options->mapped_lanes == ILKN_MAX_LANES)
			errx(EXIT_UNUSABLE, "--lane-map: more than %d lanes", ILKN_MAX_LANES);
		options->link.lane_map[options->mapped_lanes] = next_lane(LANE_MAP, &list);
	}
}

static IlknMultiUse multi_use(const char *name)
{
	if (!strcasecmp(name, "user"))
		return ILKN_MULTI_USE_USER_BYTE;
	if (!strcasecmp(name, "channel"))
		return ILKN_MULTI_USE_CHANNEL;
	if (!strcasecmp(name, "calendar"))
		return ILKN_MULTI_USE_CALENDAR;
	errx(EXIT_UNUSABLE, "--multi-use: \"%s\" is not user, channel or calendar", name);
}

static void set_link_option(struct options *options, enum option_id id, char *text)
{
	IlknSettings *link = &options->link;

	switch (id) {
	case LANES:
		link->lanes = whole(id, text, 1, ILKN_MAX_LANES);
		options->lanes_given = true;
		break;
	case METAFRAME:
		link->metaframe = setting(id, text);
		options->metaframe_given = true;
		break;
	case BURST_MAX:
		link->burst_max = setting(id, text);
		break;
	case BURST_SHORT:
		link->burst_short = setting(id, text);
		break;
	case BURST_MIN:
		link->burst_min = setting(id, text);
		break;
	case MULTI_USE:
		link->multi_use = multi_use(text);
		break;
	case CALENDAR:
		link->calendar_length = setting(id, text);
		options->calendar_given = true;
		break;
	case RATE:
		link->rate = real(id, text, 0.01, 100) * ILKN_FULL_RATE / 100;
		break;
	case LANE_MAP:
		parse_lane_map(options, text);
		break;
	default:
		options->invert_given = true;
		while (text && strcasecmp(text, "none"))
			link->invert |= 1U << next_lane(id, &text);
	}
}

static void set_capture_option(struct options *options, enum option_id id, char *text)
{
	switch (id) {
	case PCAP:
		options->pcap = true;
		break;
	case PCAPNG:
		options->pcapng = true;
		break;
	case LINK_TYPE:
		/* libpcap has no name for the type that suits plain bytes. */
		options->link_type = strcasecmp(text, "USER0") ? pcap_datalink_name_to_val(text) :
								 DLT_USER0;
		if (options->link_type < 0)
			errx(EXIT_UNUSABLE, "--link-type: libpcap does not know \"%s\"", text);
		break;
	case LANE_RATE:
		options->lane_gbps = real(id, text, 0.001, 1000);
		break;
	default:
		options->channel = range(id, text, 0, CHANNELS - 1);
	}
}

static void set_peer_option(struct options *options, enum option_id id, char *text)
{
	switch (id) {
	case LISTEN:
		options->listen = text;
		break;
	case CONNECT:
		options->connect = text;
		break;
	case SETUP:
		options->setup = text;
		break;
	case OUT_OF_BAND:
		options->out_of_band = true;
		break;
	case OOB_CLOCK:
		options->oob_mhz = whole(id, text, 1, MAX_MHZ);
		break;
	case SEND:
		options->send = range(id, text, 0, CHANNELS - 1);
		break;
	case SIZE:
		options->size = range(id, text, 1, ILKN_MAX_PACKET);
		break;
	case COUNT:
		options->count = whole(id, text, 1, UINT_MAX);
		break;
	case PACKET_RATE:
		options->packet_rate = real(id, text, 0.001, 1e9);
		break;
	case ERROR_EVERY:
		options->error_every = whole(id, text, 1, UINT_MAX);
		break;
	case PACKETS:
		options->file = text;
		break;
	case ECHO:
		options->echo = true;
		break;
	case PRINT:
		options->print = true;
		break;
	case HOLD_XOFF:
		options->hold_xoff = range(id, text, 0, CHANNELS - 1);
		break;
	case HOLD_FOR:
		options->hold_seconds = real(id, text, 0.001, 1e9);
		break;
	case IGNORE_XOFF:
		options->ignore_xoff = true;
		break;
	case EXPECT:
		options->expect = whole(id, text, 1, UINT_MAX);
		break;
	default:
		options->seconds = real(id, text, 0.001, 1e9);
	}
}

static void set_quirk(struct options *options, enum option_id id, const char *text)
{
	options->strict_bursts |= id == STRICT || id == STRICT_BURSTS;
	options->status_if_unhealthy |= id == STRICT || id == STATUS_IF_UNHEALTHY;
	if (id == MAX_OOB_CLOCK)
		options->max_oob_mhz = whole(id, text, 1, MAX_MHZ);
	else if (id == STRICT && !options->max_oob_mhz)
		options->max_oob_mhz = ILKN_OOB_MAX_MHZ;
}

static enum bit_order bit_order(enum option_id id, const char *name)
{
	if (strcasecmp(name, "msb") && strcasecmp(name, "lsb"))
		errx(EXIT_UNUSABLE, "--%s: \"%s\" is not msb or lsb", table[id].name, name);
	return strcasecmp(name, "msb") ? LSB_FIRST : MSB_FIRST;
}

static void parse_skew(struct options *options, char *list)
{
	for (options->skewed_lanes = 0; list; options->skewed_lanes++) {
		if (options->skewed_lanes == ILKN_MAX_LANES)
			errx(EXIT_UNUSABLE, "--skew: more than %d lanes", ILKN_MAX_LANES);
		options->skew[options->skewed_lanes] = whole(SKEW, strsep(&list, ","), 0,
							     MAX_SKEW_BITS);
	}
}

static void set_wiring_option(struct options *options, enum option_id id, char *text)
{
	switch (id) {
	case WIDTH:
		options->width = whole(id, text, MIN_LANE_WIDTH, MAX_LANE_WIDTH);
		break;
	case BIT_ORDER:
		options->data_order = bit_order(id, text);
		break;
	case HEADER_ORDER:
		options->header_order = bit_order(id, text);
		break;
	case DESCRAMBLED:
		options->descrambled = true;
		break;
	case SKEW:
		parse_skew(options, text);
		break;
	case NO_SEARCH:
		options->no_search = true;
		break;
	default:
		options->names[ROLE_DATA + id - DATA] = text;
	}
}

static bool is_in_setup_file(enum option_id id)
{
	return (id > LANES && id < PCAP) || id == OUT_OF_BAND || id == OOB_CLOCK;
}

static void set_option(struct options *options, enum option_id id, char *text)
{
	if (id < PCAP)
		set_link_option(options, id, text);
	else if (id < LISTEN)
		set_capture_option(options, id, text);
	else if (id < STRICT)
		set_peer_option(options, id, text);
	else if (id < DATA)
		set_quirk(options, id, text);
	else
		set_wiring_option(options, id, text);
}

void check_link(const IlknSettings *link, unsigned int physical_lanes)
{
	char why[ILKN_MESSAGE_SIZE];

	if (ilkn_settings_check(link, physical_lanes, why))
		errx(EXIT_UNUSABLE, "%s", why);
}

unsigned int last_channel(const IlknSettings *link)
{
	return link->multi_use == ILKN_MULTI_USE_CHANNEL ? CHANNELS - 1 : 255;
}

void check_channels(const struct options *options)
{
	unsigned int highest = options->send.last | options->channel.last;

	if (highest > last_channel(&options->link))
		errx(EXIT_UNUSABLE, "channel %u needs %smulti-use channel", highest,
		     options->setup ? "" : "--");
}

static void check_sender(const struct options *options)
{
	if (options->mapped_lanes && options->mapped_lanes != options->link.lanes)
		errx(EXIT_UNUSABLE, "--lane-map names %u lanes, but --lanes is %u",
		     options->mapped_lanes, options->link.lanes);
	check_link(&options->link, options->link.lanes);
	if (!options->setup)
		check_channels(options);
}

void parse_options(struct options *options, enum command command, int argc, char **argv)
{
	struct option known[OPTION_IDS + 1] = { };
	const char *link_option = NULL;
	int count = 0, id;

	*options = (struct options) {
		.link = ilkn_settings_default(4),
		.link_type = -1,
		.lane_gbps = 10.3125,
		.size = { .first = 64, .last = 64 },
	};
	/* Deep enough that waiting for a whole BurstMax never wastes tokens. */
	options->link.rate_depth = 2 * ILKN_MAX_BURST;
	if (command & DUMP_READERS)
		options->link.burst_max = ILKN_MAX_BURST;

	for (id = 0; id < OPTION_IDS; id++)
		if (table[id].commands & command)
			known[count++] = (struct option) { table[id].name, !!table[id].argument,
							   NULL, id };
	while ((id = getopt_long(argc, argv, ":", known, NULL)) != -1) {
		if (id == ':')
			errx(EXIT_UNUSABLE, "%s needs a value", argv[optind - 1]);
		if (id == '?')
			errx(EXIT_UNUSABLE, "%s does not take \"%s\"; try --help", argv[0],
			     argv[optind - 1]);
		set_option(options, id, optarg);
		if (is_in_setup_file(id))
			link_option = table[id].name;
	}
	if (options->setup && link_option)
		errx(EXIT_UNUSABLE, "--%s cannot be used with --setup: set it in the file",
		     link_option);
	if (options->pcap && options->pcapng)
		errx(EXIT_UNUSABLE, "give either --pcap or --pcapng");
	if (options->link_type < 0)
		options->link_type = options->pcapng ? DLT_USER0 : DLT_EN10MB;
	if (command != PEER)
		options->file = optind < argc ? argv[optind++] : "-";
	if (optind < argc)
		errx(EXIT_UNUSABLE, "unexpected argument \"%s\"", argv[optind]);

	/* A capture's own lanes are checked once their number is known. */
	if (command & SENDERS) {
		check_sender(options);
	} else {
		IlknSettings link = options->link;

		link.lanes = options->mapped_lanes ?: 1;
		check_link(&link, ILKN_MAX_LANES);
	}
}
