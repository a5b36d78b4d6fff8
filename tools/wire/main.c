// SPDX-License-Identifier: GPL-2.0
/* ilkn-wire: Interlaken captures and a software link partner. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "wire.h"

static const struct command_entry {
	const char *name;
	enum command command;
	int (*run)(const struct options *options);
	const char *purpose;
} commands[] = {
	{ "encode", ENCODE, run_encode, "turn a packet list or a pcap into a word dump" },
	{ "decode", DECODE, run_decode, "turn a capture into a packet list or a pcap" },
	{ "words", WORDS, run_words, "list a capture's words with their fields" },
	{ "summary", SUMMARY, run_summary, "report a capture's lanes, bursts and calendar" },
	{ "signals", SIGNALS, run_signals, "list a capture's signals with their widths" },
	{ "peer", PEER, run_peer, "be the far end of a cable on a unix socket" },
	{ }
};

void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		err(EXIT_UNUSABLE, "allocating %zu bytes", size);
	return memory;
}

static bool is_help(const char *argument)
{
	return !strcmp(argument, "--help") || !strcmp(argument, "-h");
}

static void print_commands(FILE *to)
{
	fputs("Usage: ilkn-wire COMMAND [OPTION...] [FILE]\n\n", to);
	for (const struct command_entry *entry = commands; entry->name; entry++)
		fprintf(to, "  %-9s%s\n", entry->name, entry->purpose);
	fputs("\nA capture is a word dump, a VCD, an FST, or CSV from Vivado's ILA or SignalTap.\n"
	      "FILE is standard input by default. COMMAND --help lists the options.\n"
	      "Exit status: 0 clean, 1 protocol faults or no lock, 2 unusable input.\n", to);
}

static int run(const struct command_entry *entry, int argc, char **argv)
{
	struct options options;
	int status;

	for (int i = 1; i < argc; i++) {
		if (!is_help(argv[i]))
			continue;
		printf("Usage: ilkn-wire %s [OPTION...]%s\nPurpose: %s.\n\n", entry->name,
		       entry->command == PEER ? "" : " [FILE]", entry->purpose);
		print_options(entry->command);
		return EXIT_SUCCESS;
	}
	parse_options(&options, entry->command, argc, argv);
	status = entry->run(&options);
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_UNUSABLE, "standard output");
	return status;
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_commands(stderr);
		return EXIT_UNUSABLE;
	}
	if (is_help(argv[1]) || !strcmp(argv[1], "help")) {
		print_commands(stdout);
		return EXIT_SUCCESS;
	}
	for (const struct command_entry *entry = commands; entry->name; entry++)
		if (!strcmp(argv[1], entry->name))
			return run(entry, argc - 1, argv + 1);
	errx(EXIT_UNUSABLE, "unknown command \"%s\"; try --help", argv[1]);
}
