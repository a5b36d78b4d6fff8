// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "control.h"
#include "core/util.h"
#include "socket.h"

/* The number grows when a command is added. */
#define GREETING	"{\"QMP\": {\"version\": {\"ilkn-card\": 1}, \"capabilities\": []}}\r\n"
#define MAX_REQUEST	65536
#define MAX_ARGUMENTS	3
#define PATH_PREFIX	"/machine/peripheral/"

enum { GENERIC_ERROR, COMMAND_NOT_FOUND, DEVICE_NOT_FOUND };

static const char *const error_classes[] = {
	[GENERIC_ERROR] = "GenericError",
	[COMMAND_NOT_FOUND] = "CommandNotFound",
	[DEVICE_NOT_FOUND] = "DeviceNotFound",
};

#define QMP_ERROR	g_quark_from_static_string("qmp")

struct control {
	const struct control_ops *ops;
	void *cards;
	GMainLoop *loop;
	struct listener *listener;
	GSList *clients;
};

struct client {
	struct control *control;
	struct connection *connection;
	json_tokener *tokener;
	size_t request_bytes;
	bool skips_line;
};

static const char *get_string(json_object *object, const char *key, GError **error)
{
	json_object *value = json_object_object_get(object, key);

	if (json_object_is_type(value, json_type_string) &&
	    strlen(json_object_get_string(value)) == (size_t)json_object_get_string_len(value))
		return json_object_get_string(value);
	ilkn_error(error, "'%s' must be given, as a string", key);
	return NULL;
}

static void *get_card(struct control *control, json_object *arguments, GError **error)
{
	const char *id, *path = get_string(arguments, "path", error);
	void *card;

	if (!path)
		return NULL;
	id = g_str_has_prefix(path, PATH_PREFIX) ? path + strlen(PATH_PREFIX) : path;
	card = control->ops->find(control->cards, id);
	if (!card)
		g_set_error(error, QMP_ERROR, DEVICE_NOT_FOUND, "Device '%s' not found", path);
	return card;
}

static const char *text_of(json_object *value, const char *name, GError **error)
{
	switch (json_object_get_type(value)) {
	case json_type_boolean:
		return json_object_get_boolean(value) ? "on" : "off";
	case json_type_int:
	case json_type_double:
		return json_object_get_string(value);
	case json_type_string:
		if (strlen(json_object_get_string(value)) ==
		    (size_t)json_object_get_string_len(value))
			return json_object_get_string(value);
		ilkn_error(error, "%s: the value holds a NUL", name);
		return NULL;
	default:
		ilkn_error(error, "%s: expected a string or a number", name);
		return NULL;
	}
}

/* Each command returns its result, or NULL with an error. */
static json_object *do_capabilities(struct control *control, json_object *arguments, GError **error)
{
	return json_object_new_object();
}

static json_object *do_list(struct control *control, json_object *arguments, GError **error)
{
	return get_card(control, arguments, error) ? control->ops->list() : NULL;
}

static json_object *do_get(struct control *control, json_object *arguments, GError **error)
{
	void *card = get_card(control, arguments, error);
	const char *name = card ? get_string(arguments, "property", error) : NULL;

	return name ? control->ops->get(card, name, error) : NULL;
}

static json_object *do_set(struct control *control, json_object *arguments, GError **error)
{
	void *card = get_card(control, arguments, error);
	const char *name = card ? get_string(arguments, "property", error) : NULL;
	json_object *value = json_object_object_get(arguments, "value");
	const char *text = name ? text_of(value, name, error) : NULL;

	if (!text || !control->ops->set(card, name, text, error))
		return NULL;
	return json_object_new_object();
}

static json_object *do_stop(struct control *control, json_object *arguments, GError **error)
{
	control->ops->set_stopped(control->cards, true);
	return json_object_new_object();
}

static json_object *do_cont(struct control *control, json_object *arguments, GError **error)
{
	control->ops->set_stopped(control->cards, false);
	return json_object_new_object();
}

static json_object *do_quit(struct control *control, json_object *arguments, GError **error)
{
	g_main_loop_quit(control->loop);
	return json_object_new_object();
}

static const struct command {
	const char *name;
	json_object *(*run)(struct control *control, json_object *arguments, GError **error);
	const char *arguments[MAX_ARGUMENTS + 1];
} commands[] = {
	{ "qmp_capabilities", do_capabilities, { } },
	{ "qom-list", do_list, { "path" } },
	{ "qom-get", do_get, { "path", "property" } },
	{ "qom-set", do_set, { "path", "property", "value" } },
	{ "stop", do_stop, { } },
	{ "cont", do_cont, { } },
	{ "quit", do_quit, { } },
};

static bool check_members(json_object *object, const char *what, const char *const *known,
			  GError **error)
{
	json_object_iter member;

	if (!json_object_is_type(object, json_type_object)) {
		ilkn_error(error, "%s must be a JSON object", what);
		return false;
	}
	json_object_object_foreachC(object, member) {
		if (!g_strv_contains(known, member.key)) {
			ilkn_error(error, "'%s' is unexpected in %s", member.key, what);
			return false;
		}
	}
	return true;
}

static json_object *execute(struct control *control, json_object *request, GError **error)
{
	static const char *const members[] = { "execute", "arguments", "id", NULL };
	json_object *arguments;
	const char *name;

	if (!check_members(request, "the request", members, error))
		return NULL;
	name = get_string(request, "execute", error);
	if (!name)
		return NULL;
	arguments = json_object_object_get(request, "arguments");
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		if (!g_str_equal(name, commands[i].name))
			continue;
		if (arguments &&
		    !check_members(arguments, "'arguments'", commands[i].arguments, error))
			return NULL;
		return commands[i].run(control, arguments, error);
	}
	g_set_error(error, QMP_ERROR, COMMAND_NOT_FOUND, "The command %s has not been found", name);
	return NULL;
}

static json_object *describe(const GError *error)
{
	g_autofree char *message = g_utf8_make_valid(error->message, -1);
	const char *class = error_classes[error->domain == QMP_ERROR ? error->code : GENERIC_ERROR];
	json_object *description = json_object_new_object();

	json_object_object_add(description, "class", json_object_new_string(class));
	json_object_object_add(description, "desc", json_object_new_string(message));
	return description;
}

static void reply(struct client *client, json_object *request, json_object *result,
		  const GError *error)
{
	json_object *id, *message = json_object_new_object();
	g_autofree char *line = NULL;

	json_object_object_add(message, error ? "error" : "return",
			       error ? describe(error) : result);
	if (json_object_object_get_ex(request, "id", &id))
		json_object_object_add(message, "id", json_object_get(id));
	line = g_strconcat(json_object_to_json_string_ext(message, JSON_C_TO_STRING_NOSLASHESCAPE),
			   "\r\n", NULL);
	connection_send(client->connection, line, strlen(line));
	json_object_put(message);
}

/* Takes at most one request from a line or a part of one, and returns the bytes that it used. */
static size_t take_request(struct client *client, const char *text, size_t length)
{
	json_object *result = NULL, *request = json_tokener_parse_ex(client->tokener, text, length);
	enum json_tokener_error status = json_tokener_get_error(client->tokener);
	size_t used = json_tokener_get_parse_end(client->tokener);
	GError *error = NULL;

	client->request_bytes += used;
	if (client->request_bytes > MAX_REQUEST)
		ilkn_error(&error, "the request is longer than %d bytes", MAX_REQUEST);
	else if (status == json_tokener_continue)
		return length;
	else if (status != json_tokener_success)
		ilkn_error(&error, "JSON parse error, %s", json_tokener_error_desc(status));
	if (error) {
		used = length;
		client->skips_line = text[length - 1] != '\n';
	} else {
		result = execute(client->control, request, &error);
	}
	reply(client, request, result, error);
	g_clear_error(&error);
	json_object_put(request);
	json_tokener_reset(client->tokener);
	client->request_bytes = 0;
	return used;
}

/* A request needs no newline, but after bad JSON the next one starts on the next line. */
static bool take_input(void *context, const uint8_t *bytes, size_t length, const int *fds,
		       unsigned int fd_count)
{
	struct client *client = context;

	while (fd_count)
		close(fds[--fd_count]);
	while (length) {
		const uint8_t *newline = memchr(bytes, '\n', length);
		size_t used = newline ? (size_t)(newline - bytes) + 1 : length;

		if (client->skips_line)
			client->skips_line = !newline;
		else
			used = take_request(client, (const char *)bytes, used);
		bytes += used;
		length -= used;
	}
	return true;
}

static void end_client(void *context)
{
	struct client *client = context;

	client->control->clients = g_slist_remove(client->control->clients, client);
	connection_free(client->connection);
	json_tokener_free(client->tokener);
	g_free(client);
}

static void take_client(void *context, int fd)
{
	static const struct connection_ops ops = { take_input, end_client };
	struct client *client = g_new0(struct client, 1);

	client->control = context;
	client->connection = connection_new(fd, &ops, client);
	client->tokener = json_tokener_new();
	client->control->clients = g_slist_prepend(client->control->clients, client);
	connection_send(client->connection, GREETING, strlen(GREETING));
}

struct control *control_new(const char *path, const struct control_ops *ops, void *cards,
			    GMainLoop *loop, GError **error)
{
	struct control *control = g_new0(struct control, 1);

	control->ops = ops;
	control->cards = cards;
	control->loop = loop;
	control->listener = listener_new(path, take_client, control, error);
	if (!control->listener)
		g_clear_pointer(&control, g_free);
	return control;
}

void control_free(struct control *control)
{
	g_slist_free_full(g_steal_pointer(&control->clients), end_client);
	listener_free(control->listener);
	g_free(control);
}
