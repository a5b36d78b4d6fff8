// SPDX-License-Identifier: GPL-2.0
/* ilkn-card: the emulated card, served over vfio-user to a QEMU that lacks it. */
#include <err.h>
#include <getopt.h>
#include <glib-unix.h>
#include <stdio.h>
#include <stdlib.h>

#include "cable_socket.h"
#include "control.h"
#include "core/util.h"
#include "log.h"
#include "properties.h"
#include "vfio/server.h"

#define EXIT_UNUSABLE	2
#define MAX_CARDS	2

struct options {
	const char *control, *listen, *connect, *log;
	bool trace;
	char **cards;
	int card_count;
};

struct program {
	GMainLoop *loop;
	struct card *cards[MAX_CARDS + 1];
	struct server *servers[MAX_CARDS];
	struct control *control;
};

static void print_help(void)
{
	puts("Usage: ilkn-card [OPTION...] CARD [CARD]\n"
	     "Serves an emulated Interlaken card over vfio-user, or two that are cabled together.\n\n"
	     "  --control SOCKET   take QMP commands there, to set faults and read counters\n"
	     "  --listen SOCKET    be one end of a cable on that socket, and wait for the other\n"
	     "  --connect SOCKET   be the other end\n"
	     "  --log FILE         append the guest's misuse to that, and not to standard error\n"
	     "  --trace            also log register accesses and what the cards do\n"
	     "  --help             print this\n\n"
	     "CARD is SOCKET[,PROPERTY=VALUE...], where \",,\" is a comma. The properties are:\n"
	     "  id=<str>                  default a for the first card, and b for the second");
	properties_print_help();
}

static struct options parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{ "control", required_argument, NULL, 'q' },
		{ "listen", required_argument, NULL, 'l' },
		{ "connect", required_argument, NULL, 'c' },
		{ "log", required_argument, NULL, 'o' },
		{ "trace", no_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{ }
	};
	struct options options = { };
	int option;

	while ((option = getopt_long(argc, argv, "h", known, NULL)) != -1) {
		switch (option) {
		case 'q':
			options.control = optarg;
			break;
		case 'l':
			options.listen = optarg;
			break;
		case 'c':
			options.connect = optarg;
			break;
		case 'o':
			options.log = optarg;
			break;
		case 't':
			options.trace = true;
			break;
		case 'h':
			print_help();
			exit(EXIT_SUCCESS);
		default:
			exit(EXIT_UNUSABLE);
		}
	}
	options.cards = argv + optind;
	options.card_count = argc - optind;
	if (options.card_count < 1 || options.card_count > MAX_CARDS)
		errx(EXIT_UNUSABLE, "give the sockets of one card or two; try --help");
	if (!!options.listen + !!options.connect + options.card_count > MAX_CARDS)
		errx(EXIT_UNUSABLE, "--listen, --connect and a second card exclude each other: "
		     "a card has one cable");
	return options;
}

/* Splits at commas, except that two in a row stand for one. */
static char **split_card(const char *text)
{
	GPtrArray *items = g_ptr_array_new();

	do {
		GString *item = g_string_new(NULL);

		for (; *text && (*text != ',' || text[1] == ','); text += *text == ',' ? 2 : 1)
			g_string_append_c(item, *text);
		g_ptr_array_add(items, g_string_free(item, false));
	} while (*text++);
	g_ptr_array_add(items, NULL);
	return (char **)g_ptr_array_free(items, false);
}

static bool set_id(struct card *card, const char *id, GError **error)
{
	if (!g_regex_match_simple("^[A-Za-z][A-Za-z0-9._-]*\\z", id, 0, 0)) {
		ilkn_error(error, "id '%s' is not a letter and then letters, digits or any of -._",
			   id);
		return false;
	}
	g_free(card->id);
	card->id = g_strdup(id);
	return true;
}

static bool set_properties(struct card *card, char **items, GError **error)
{
	for (; *items; items++) {
		g_auto(GStrv) parts = g_strsplit(*items, "=", 2);

		if (g_strv_length(parts) != 2) {
			ilkn_error(error, "'%s' is not PROPERTY=VALUE", *items);
			return false;
		}
		if (g_str_equal(parts[0], "id") ? !set_id(card, parts[1], error) :
						  !property_parse(card, parts[0], parts[1], error))
			return false;
	}
	return true;
}

static bool add_card(struct program *program, int index, const struct options *options,
		     GError **error)
{
	g_auto(GStrv) items = split_card(options->cards[index]);
	const char *cable = options->listen ?: options->connect;
	struct card *peer = index ? program->cards[0] : NULL;
	struct card *card = card_new(index ? "b" : "a");

	program->cards[index] = card;
	properties_set_defaults(card);
	if (!set_properties(card, items + 1, error))
		return false;
	if (peer && g_str_equal(card->id, peer->id)) {
		ilkn_error(error, "the other card has the same id");
		return false;
	}
	if (cable) {
		card->socket = cable_socket_new(card->connector, cable, options->connect, error);
		if (!card->socket)
			return false;
	}
	if (!card_start(card, peer, error))
		return false;
	program->servers[index] = server_new(card->function, items[0], error);
	return program->servers[index];
}

static bool start(struct program *program, const struct options *options, GError **error)
{
	for (int i = 0; i < options->card_count; i++) {
		if (!add_card(program, i, options, error)) {
			g_prefix_error(error, "%s: ", program->cards[i]->id);
			return false;
		}
	}
	if (!options->control)
		return true;
	program->control = control_new(options->control, &properties_control_ops, program->cards,
				       program->loop, error);
	return program->control;
}

static void stop(struct program *program)
{
	g_clear_pointer(&program->control, control_free);
	for (int i = 0; i < MAX_CARDS; i++)
		g_clear_pointer(&program->servers[i], server_free);
	for (int i = 0; i < MAX_CARDS; i++)
		g_clear_pointer(&program->cards[i], card_free);
	g_main_loop_unref(program->loop);
}

static gboolean quit(void *loop)
{
	g_main_loop_quit(loop);
	return G_SOURCE_CONTINUE;
}

int main(int argc, char **argv)
{
	struct options options = parse_options(argc, argv);
	struct program program = { .loop = g_main_loop_new(NULL, false) };
	GError *error = NULL;
	bool started;

	if (!log_open(options.log, options.trace))
		err(EXIT_UNUSABLE, "cannot open %s", options.log);
	if (!clock_start())
		err(EXIT_UNUSABLE, "cannot create a timer");
	signal(SIGPIPE, SIG_IGN);
	g_unix_signal_add(SIGINT, quit, program.loop);
	g_unix_signal_add(SIGTERM, quit, program.loop);
	started = start(&program, &options, &error);
	if (started) {
		puts("ready");
		fflush(stdout);
		g_main_loop_run(program.loop);
	} else {
		warnx("%s", error->message);
		g_error_free(error);
	}
	stop(&program);
	return started ? EXIT_SUCCESS : EXIT_UNUSABLE;
}
