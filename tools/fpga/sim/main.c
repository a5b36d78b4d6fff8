// SPDX-License-Identifier: GPL-2.0
/* ilkn-rtl: the card's RTL under Verilator, served over vfio-user. */
#include <err.h>
#include <glib-unix.h>
#include <stdio.h>
#include <stdlib.h>

#include "board.h"
#include "properties.h"
#include "tools/card/vfio/server.h"

#define EXIT_UNUSABLE		2
#define DEFAULT_LATENCY_NS	1000
/* Unlike those of ilkn-card, and unlike at the two ends of a cable */
#define FIRST_SERIAL		0x494c4b4e000000f0

struct options {
	char *control, *listen, *connect, *socket;
	char **settings;
	gboolean simulated_time, lane_pauses, write_errors;
	int seed;
};

static struct options parse_options(int argc, char **argv)
{
	g_autoptr(GOptionContext) parser = g_option_context_new("SOCKET");
	g_autofree char *properties = properties_help();
	g_autofree char *description = g_strconcat("Properties:\n", properties, NULL);
	struct options options = { };
	const GOptionEntry entries[] = {
		{ "set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options.settings,
		  "set a property; this may be repeated", "PROPERTY=VALUE" },
		{ "control", 0, 0, G_OPTION_ARG_FILENAME, &options.control,
		  "take QMP commands there, for the card \"a\"", "SOCKET" },
		{ "listen", 0, 0, G_OPTION_ARG_FILENAME, &options.listen,
		  "be one end of a cable on that socket", "SOCKET" },
		{ "connect", 0, 0, G_OPTION_ARG_FILENAME, &options.connect,
		  "be the other end", "SOCKET" },
		{ "seed", 0, 0, G_OPTION_ARG_INT, &options.seed,
		  "seed the stalls, and the bits that the RTL powers up with", "N" },
		{ "simulated-time", 0, 0, G_OPTION_ARG_NONE, &options.simulated_time,
		  "give the card the lanes' time, and not the host's", NULL },
		{ "lane-pauses", 0, 0, G_OPTION_ARG_NONE, &options.lane_pauses,
		  "let each lane pause now and then, as a gearbox does", NULL },
		{ "write-errors", 0, 0, G_OPTION_ARG_NONE, &options.write_errors,
		  "answer a write outside the host's memory with an AXI error", NULL },
		{ }
	};
	GError *error = NULL;

	g_option_context_set_summary(parser, "Serves the card's RTL over vfio-user.");
	g_option_context_set_description(parser, description);
	g_option_context_add_main_entries(parser, entries, NULL);
	if (!g_option_context_parse(parser, &argc, &argv, &error))
		errx(EXIT_UNUSABLE, "%s", error->message);
	if (argc != 2)
		errx(EXIT_UNUSABLE, "give the card's socket; try --help");
	if (options.listen && options.connect)
		errx(EXIT_UNUSABLE, "give --listen or --connect: a card has one cable");
	if (options.seed < 0 || options.seed == INT_MAX)
		errx(EXIT_UNUSABLE, "--seed must be from 0 to %d", INT_MAX - 1);
	options.socket = argv[1];
	return options;
}

static struct board *new_board(const struct options *options)
{
	struct board *board = board_new(options->seed + 1);
	GError *error = NULL;

	board->serial = FIRST_SERIAL + !!options->connect;
	board->has_simulated_time = options->simulated_time;
	board->lane_pauses = options->lane_pauses;
	board->write_errors = options->write_errors;
	board_set_dma_latency(board, DEFAULT_LATENCY_NS);
	for (char **setting = options->settings; setting && *setting; setting++) {
		g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);

		if (g_strv_length(parts) != 2)
			errx(EXIT_UNUSABLE, "'%s' is not PROPERTY=VALUE", *setting);
		if (!board_control_ops.set(board, parts[0], parts[1], &error))
			errx(EXIT_UNUSABLE, "%s", error->message);
	}
	return board;
}

static gboolean quit(void *loop)
{
	g_main_loop_quit(loop);
	return G_SOURCE_CONTINUE;
}

int main(int argc, char **argv)
{
	GMainLoop *loop = g_main_loop_new(NULL, false);
	struct options options = parse_options(argc, argv);
	struct board *board = new_board(&options);
	struct control *control = NULL;
	struct server *server = NULL;
	GError *error = NULL;

	signal(SIGPIPE, SIG_IGN);
	g_unix_signal_add(SIGINT, quit, loop);
	g_unix_signal_add(SIGTERM, quit, loop);
	if (board_start(board, options.listen ?: options.connect, options.listen, &error))
		server = server_new(board->function, options.socket, &error);
	if (server && options.control)
		control = control_new(options.control, &board_control_ops, board, loop, &error);
	if (error) {
		warnx("%s", error->message);
	} else {
		puts("ready");
		fflush(stdout);
		g_main_loop_run(loop);
	}
	g_clear_pointer(&control, control_free);
	g_clear_pointer(&server, server_free);
	board_free(board);
	g_main_loop_unref(loop);
	return error ? EXIT_UNUSABLE : EXIT_SUCCESS;
}
