// SPDX-License-Identifier: GPL-2.0
/* ilknctl: sets up and watches Interlaken links. The options, and the table of commands. */
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"

#define VERSION "1.1"

static const char calendar_details[] =
	"tx is the calendar that we send, with the state of our FIFOs; rx is the one that\n"
	"we obey. Both are meant if neither is named. ENTRY is one of:\n"
	"  5                     a channel\n"
	"  8-15                  one entry for a range of channels\n"
	"  link, xon, xoff       the whole link, or a fixed bit\n"
	"  per-channel CHANNELS  an entry for each channel\n"
	"  link-first CHANNELS   the same, with a link entry first in each control word\n";

static const struct command calendar_commands[] = {
	{
		.name = "get", .run = cmd_calendar_get, .arguments = "PORT [tx|rx]",
		.summary = "Print the flow-control calendars.",
		.details = calendar_details,
	}, {
		.name = "set", .run = cmd_calendar_set, .arguments = "PORT [tx|rx] ENTRY...|none",
		.summary = "Replace them.",
		.details = calendar_details,
	}, {}
};

static const struct command channel_commands[] = {
	{
		.name = "set", .run = cmd_channel_set,
		.arguments = "PORT CHANNELS [max-packet BYTES] [weight 1-255] [priority 0-7]",
		.summary = "Set the largest packet, and the share of the transmitter.",
	}, {
		.name = "discard", .run = cmd_channel_discard, .arguments = "PORT CHANNEL",
		.summary = "Drop the packets that wait to be sent.",
	}, {}
};

static const struct command node_commands[] = {
	{
		.name = "add", .run = cmd_node_add, .arguments = "PORT CHANNELS",
		.summary = "Make /dev/ilknN/chM for these channels.",
	}, {
		.name = "del", .run = cmd_node_del, .arguments = "PORT CHANNELS",
		.summary = "Remove those nodes.",
	}, {}
};

static const struct command lane_commands[] = {
	{
		.name = "disable", .run = cmd_lane_disable, .arguments = "PORT tx|rx LANE",
		.summary = "Take a physical lane out of the lane map. The peer must do so too.",
	}, {
		.name = "enable", .run = cmd_lane_enable, .arguments = "PORT tx|rx LANE",
		.summary = "Put a lane back.",
	}, {}
};

#define PERF_ARGUMENTS "PORT CHANNELS [size BYTES] [count N] [time S] [packed|copy|batch]"

static const char perf_details[] =
	"  size BYTES  of each packet, the same at both ends; 1500 by default\n"
	"  count N     stop after N packets on each channel\n"
	"  time S      stop S seconds after the first packet\n"
	"  packed      put many packets in each buffer of the mapped rings\n"
	"  copy        use read and write, and not the mapped rings\n"
	"  batch       the same, with many packets in each call\n";

static const struct command perf_commands[] = {
	{
		.name = "send", .run = cmd_perf_send, .arguments = PERF_ARGUMENTS,
		.summary = "Send numbered packets as fast as the channels take them.",
		.details = perf_details,
	}, {
		.name = "receive", .run = cmd_perf_receive, .arguments = PERF_ARGUMENTS,
		.summary = "Verify every byte of those, and print the rate.",
		.details = perf_details,
	}, {}
};

static const struct command commands[] = {
	{
		.name = "list", .run = cmd_list, .arguments = "",
		.summary = "Print a line for each port.",
	}, {
		.name = "show", .run = cmd_show, .arguments = "[PORT]",
		.summary = "Print state, settings and lanes; with -s, counters too.",
	}, {
		.name = "set", .run = cmd_set, .arguments = "PORT NAME VALUE...",
		.summary = "Change settings, all or none.",
		.details = "Sizes are in bytes, metaframe in words, stall-timeout in ms\n"
			   "and oob-clock in MHz. LANES are physical lanes, like 0,2.\n",
		.print_details = print_setting_syntax,
	}, {
		.name = "link", .run = cmd_link, .arguments = "PORT up|down",
		.summary = "Start or stop the lanes.",
	}, {
		.name = "calendar", .subcommands = calendar_commands, .details = calendar_details,
	}, {
		.name = "channels", .run = cmd_channels, .arguments = "PORT [CHANNELS]",
		.summary = "Print owners, XON/XOFF and queues; with -s, counters too.",
		.details = "Without CHANNELS: those that have a netdev or have been used.\n",
	}, {
		.name = "channel", .subcommands = channel_commands,
	}, {
		.name = "node", .subcommands = node_commands,
	}, {
		.name = "lane", .subcommands = lane_commands,
	}, {
		.name = "prbs", .run = cmd_prbs, .arguments = "PORT 7|23|31 [time SECONDS]",
		.summary = "Measure each lane's bit-error rate. The link is down meanwhile.",
		.details = "First set the peer to the same prbs or to \"loopback far\", or\n"
			   "this port to \"loopback near\". The default time is 5 seconds.\n",
	}, {
		.name = "diagnose", .run = cmd_diagnose, .arguments = "PORT",
		.summary = "Say what is wrong with the link, and what to do about it.",
	}, {
		.name = "discover", .run = cmd_discover, .arguments = "PORT [invite] [apply]",
		.shortest = 3,
		.summary = "Work out the peer's settings, and print them as a set-up file.",
		.details = "  invite  advertise XON for a moment, to see packets; those are lost\n"
			   "  apply   load the set-up\n"
			   "With either, the link may train several times.\n",
	}, {
		.name = "snapshot", .run = cmd_snapshot,
		.arguments = "PORT FILE|- [on-data [time S]]",
		.summary = "Save what arrives on the lanes, as a word dump for ilkn-wire.",
		.details = "  on-data  wait for a packet\n"
			   "  time S   give up after S seconds; 10 by default\n",
	}, {
		.name = "top", .run = cmd_top, .arguments = "PORT [interval SECONDS] [count N]",
		.summary = "Watch lanes and channels, with rates and XOFF.",
	}, {
		.name = "monitor", .run = cmd_monitor, .arguments = "[PORT]",
		.summary = "Print changes of links, settings and owners, with causes and errors.",
	}, {
		.name = "metrics", .run = cmd_metrics, .arguments = "[PORT]",
		.shortest = 2,
		.summary = "Print counters and states in Prometheus's text format.",
	}, {
		.name = "save", .run = cmd_save, .arguments = "PORT [FILE]",
		.summary = "Write the whole set-up as text.",
	}, {
		.name = "load", .run = cmd_load, .arguments = "PORT FILE",
		.summary = "Apply a set-up file, all or nothing. What it omits gets its default.",
	}, {
		.name = "check", .run = cmd_check, .arguments = "FILE",
		.summary = "Read a set-up file without a card, and print its clean form.",
	}, {
		.name = "record", .run = cmd_record,
		.arguments = "PORT CHANNELS PREFIX [size BYTES] [files N] [count N] [time S]",
		.summary = "Receive channels into PREFIX-000000.pcapng and on.",
		.details = "  size BYTES    start the next file at this size; takes k, M and G\n"
			   "  files N       keep only the newest N files\n"
			   "  count N       stop after N packets\n"
			   "  time S        stop after S seconds\n",
	}, {
		.name = "replay", .run = cmd_replay,
		.arguments = "PORT FILE... [only CHANNELS] [to CHANNEL] [speed FACTOR] [unordered] "
			     "[wait]",
		.summary = "Send recorded packets, each on its own channel.",
		.details = "  only CHANNELS  leave out the other recorded channels\n"
			   "  to CHANNEL     send all on one channel; takes any pcap file\n"
			   "  speed FACTOR   follow the recorded times; 2 is twice as fast\n"
			   "  unordered      keep the order only within each channel; faster\n"
			   "  wait           return only when all has left the card\n",
	}, {
		.name = "capture", .run = cmd_capture,
		.shortest = 3,
		.arguments = "PORT [CHANNELS] FILE|- [count N] [time S] [snaplen BYTES] [quiet]",
		.summary = "Write both directions to a pcapng file, whoever owns the channels.",
		.details = "  count N        stop after N packets\n"
			   "  time S         stop after S seconds\n"
			   "  snaplen BYTES  keep only the start of each packet\n"
			   "  quiet          print only warnings and errors\n",
	}, {
		.name = "perf", .subcommands = perf_commands, .details = perf_details,
	}, {}
};

static void print_help(void)
{
	puts("Usage: ilknctl [OPTIONS] COMMAND [ARGUMENTS|help]\n\nCommands:");
	print_commands(commands);
	puts("\nPORT is ilknN, or a netdev or the path of a node of any of its channels.\n"
	     "CHANNELS is a list like 0-7,255.\n"
	     "\nOptions:\n"
	     "  -j, -json        print JSON\n"
	     "  -p, -pretty      indent it\n"
	     "  -s, -statistics  add counters\n"
	     "  -V, -Version     print the version");
}

static int run(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "pretty", no_argument, NULL, 'p' },
		{ "stats", no_argument, NULL, 's' },
		{ "statistics", no_argument, NULL, 's' },
		{ "Version", no_argument, NULL, 'V' },
		{ "version", no_argument, NULL, 'V' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct words words;
	int option;

	opterr = 0;
	while ((option = getopt_long_only(argc, argv, "+jpsVh", long_options, NULL)) != -1) {
		switch (option) {
		case 'j':
			options.json = true;
			break;
		case 'p':
			options.pretty = true;
			break;
		case 's':
			options.statistics = true;
			break;
		case 'V':
			puts("ilknctl " VERSION);
			return 0;
		case 'h':
			print_help();
			return 0;
		default:
			if (optopt)
				usage_error("unknown option \"-%c\"", optopt);
			usage_error("unknown option \"%s\"", argv[optind - 1]);
		}
	}

	words = (struct words){ argv + optind, argc - optind };
	if (!take_keyword(&words, "help"))
		return run_command(commands, &words);
	if (!words.left) {
		print_help();
		return 0;
	}

	/* "help COMMAND" is "COMMAND help" */
	argv[optind] = argv[optind + 1];
	argv[optind + 1] = "help";
	words = (struct words){ argv + optind, 2 };
	return run_command(commands, &words);
}

int main(int argc, char **argv)
{
	int status = run(argc, argv);

	if (fflush(stdout) || ferror(stdout))
		err(EXIT_USAGE, "cannot write the output");
	return status;
}
