// SPDX-License-Identifier: GPL-2.0
/* save, load and check: the set-up file */
#include <string.h>

#include "commands.h"
#include "output.h"
#include "replace_file.h"
#include "setup_netlink.h"

static void print_setup(const struct setup *setup)
{
	if (options.json)
		print_json_and_free(setup_json(setup));
	else
		setup_write(setup, stdout);
}

static void write_setup(const void *setup, FILE *file)
{
	setup_write(setup, file);
}

int cmd_save(struct words *words)
{
	const char *name = need_word(words, "the port");
	const char *path = take_word(words);
	struct setup setup = {};
	struct port port;

	need_end(words);
	port = port_find(name);
	setup_get(&port, &setup);
	setup_drop_newer_defaults(&setup);
	if (path && strcmp(path, "-") != 0)
		replace_file(path, write_setup, &setup);
	else
		print_setup(&setup);
	setup_clear(&setup);
	return 0;
}

/* The driver's message starts with the setting that broke a rule */
static unsigned int refused_line(const struct setup *setup, const char *message)
{
	char name[32];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(message, " "), message);
	return setup->setting_lines[setting_find(name)];
}

int cmd_load(struct words *words)
{
	const char *name = need_word(words, "the port");
	const char *path = need_word(words, "the file");
	struct nlmsghdr *request;
	struct setup setup = {};
	struct request_result result;
	struct port port;

	need_end(words);
	setup_read(&setup, path, EXIT_USAGE);
	port = port_find(name);

	request = setup_request(&port, &setup);
	mnl_attr_put(request, ILKN_A_DEFAULTS, 0, "");
	result = request_try(request, NULL, NULL);
	if (result.error)
		setup_fail_at(EXIT_KERNEL, path, refused_line(&setup, result.message),
			      result.message);
	setup_clear(&setup);
	return 0;
}

int cmd_check(struct words *words)
{
	const char *path = need_word(words, "the file");
	struct setup setup = {};

	need_end(words);
	setup_read(&setup, path, EXIT_USAGE);
	print_setup(&setup);
	setup_clear(&setup);
	return 0;
}
