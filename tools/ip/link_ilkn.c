// SPDX-License-Identifier: GPL-2.0
/* The "ilkn" link type for iproute2's ip, which loads this as link_ilkn.so */
#include <linux/rtnetlink.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "uapi/ilkn.h"
#include "uapi/ilkn_hw.h"

/* iproute2 installs no headers. This is the little that a plugin needs of ip. */
struct link_util {
	struct link_util *next;
	const char *id;
	int maxattr;
	int (*parse_opt)(struct link_util *type, int argc, char **argv, struct nlmsghdr *request);
	void (*print_opt)(struct link_util *type, FILE *file, struct rtattr *attrs[]);
	void (*print_xstats)(struct link_util *type, FILE *file, struct rtattr *stats);
	void (*print_help)(struct link_util *type, int argc, char **argv, FILE *file);
	int (*parse_ifla_xstats)(struct link_util *type, int argc, char **argv);
	int (*print_ifla_xstats)(struct nlmsghdr *message, void *context);
};

int addattr8(struct nlmsghdr *request, int room, int type, __u8 value);
int addattr32(struct nlmsghdr *request, int room, int type, __u32 value);
int get_u32(__u32 *value, const char *text, int base);
bool is_json_context(void);
int print_color_uint(int output, int color, const char *key, const char *format, unsigned int n);
int print_color_bool(int output, int color, const char *key, const char *format, bool truth);
int print_color_string(int output, int color, const char *key, const char *format, const char *s);

/* The numbers of ip's colours have changed between releases, so only JSON goes through it */
#define PRINT_JSON	2
#define ANY_COLOR	0
/* What ip's own link types allow themselves of its request buffer */
#define REQUEST_ROOM	1024

struct link_option {
	const char *name;
	const char *const *choices;	/* by value; NULL for a number */
	bool is_switch;
};

static const char *const modes[] = {
	[ILKN_MODE_ETHER] = "ether",
	[ILKN_MODE_RAWIP] = "rawip",
	[ILKN_MODE_RAW] = "raw",
	NULL
};

static const char *const off_on[] = { "off", "on", NULL };

static const struct link_option link_options[IFLA_ILKN_MAX + 1] = {
	[IFLA_ILKN_CHANNEL] = { "channel", NULL, false },
	[IFLA_ILKN_MODE] = { "mode", modes, false },
	[IFLA_ILKN_FCS] = { "fcs", off_on, true },
	[IFLA_ILKN_PAD] = { "pad", off_on, true },
};

static void print_help(struct link_util *type, int argc, char **argv, FILE *file)
{
	fputs("Usage: ... ilkn [ channel CHANNEL ] [ mode { ether | rawip | raw } ]\n"
	      "                [ fcs { on | off } ] [ pad { on | off } ]\n"
	      "\n"
	      "CHANNEL := 0-65535; by default the number after the name's last dot\n"
	      "mode:  Ethernet frames (the default), bare IP packets, or any bytes\n"
	      "fcs:   add and check an Ethernet FCS\n"
	      "pad:   pad Ethernet frames to 60 bytes\n"
	      "Only fcs and pad can be changed later.\n", file);
}

static int find_option(const char *name)
{
	for (int id = 1; id <= IFLA_ILKN_MAX; id++)
		if (!strcmp(name, link_options[id].name))
			return id;
	return 0;
}

static bool parse_value(const struct link_option *option, const char *text, __u32 *value)
{
	if (!option->choices) {
		if (!get_u32(value, text, 10) && *value < ILKN_MAX_CHANNELS)
			return true;
		fprintf(stderr, "ilkn: %s \"%s\" is not a number from 0 to %d\n", option->name,
			text, ILKN_MAX_CHANNELS - 1);
		return false;
	}

	for (*value = 0; option->choices[*value]; ++*value)
		if (!strcmp(text, option->choices[*value]))
			return true;
	fprintf(stderr, "ilkn: %s \"%s\" is not one of:", option->name, text);
	for (const char *const *choice = option->choices; *choice; choice++)
		fprintf(stderr, " %s", *choice);
	fputc('\n', stderr);
	return false;
}

static int parse_options(struct link_util *type, int argc, char **argv, struct nlmsghdr *request)
{
	bool given[IFLA_ILKN_MAX + 1] = {};

	for (; argc > 0; argc -= 2, argv += 2) {
		int id = find_option(argv[0]);
		__u32 value;

		if (!id) {
			if (strcmp(argv[0], "help") != 0)
				fprintf(stderr, "ilkn: unknown option \"%s\"\n", argv[0]);
			print_help(type, argc, argv, stderr);
			return -1;
		}
		if (argc < 2 || given[id]) {
			fprintf(stderr, "ilkn: %s %s\n", argv[0],
				given[id] ? "is given twice" : "needs a value");
			return -1;
		}
		given[id] = true;

		if (!parse_value(&link_options[id], argv[1], &value))
			return -1;
		if (link_options[id].is_switch ? addattr8(request, REQUEST_ROOM, id, value) :
						 addattr32(request, REQUEST_ROOM, id, value))
			return -1;
	}
	return 0;
}

/* NULL for a number, or for a choice that a newer driver has added */
static const char *choice_name(const struct link_option *option, __u32 value)
{
	for (__u32 known = 0; option->choices && option->choices[known]; known++)
		if (known == value)
			return option->choices[known];
	return NULL;
}

static void print_option(FILE *file, const struct link_option *option, __u32 value)
{
	const char *name = choice_name(option, value);

	if (!is_json_context() && name)
		fprintf(file, "%s %s ", option->name, name);
	else if (!is_json_context())
		fprintf(file, "%s %u ", option->name, value);
	else if (option->is_switch)
		print_color_bool(PRINT_JSON, ANY_COLOR, option->name, NULL, value);
	else if (name)
		print_color_string(PRINT_JSON, ANY_COLOR, option->name, NULL, name);
	else
		print_color_uint(PRINT_JSON, ANY_COLOR, option->name, NULL, value);
}

static void print_options(struct link_util *type, FILE *file, struct rtattr *attrs[])
{
	for (int id = 1; attrs && id <= IFLA_ILKN_MAX; id++) {
		const struct link_option *option = &link_options[id];
		const struct rtattr *attr = attrs[id];

		if (attr && RTA_PAYLOAD(attr) == sizeof(__u8))
			print_option(file, option, *(const __u8 *)RTA_DATA(attr));
		else if (attr && RTA_PAYLOAD(attr) == sizeof(__u32))
			print_option(file, option, *(const __u32 *)RTA_DATA(attr));
	}
}

struct link_util ilkn_link_util = {
	.id = "ilkn",
	.maxattr = IFLA_ILKN_MAX,
	.parse_opt = parse_options,
	.print_opt = print_options,
	.print_help = print_help,
};
