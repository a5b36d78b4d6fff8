// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "output.h"

const struct flag_name link_flags[] = {
	{ ILKN_LINK_STATE_UP, "up" },
	{ ILKN_LINK_STATE_ALIGNED, "aligned" },
	{ ILKN_LINK_STATE_PEER_OK, "peer-ok" },
	{ ILKN_LINK_STATE_OOB_OK, "oob-ok" },
	{ ILKN_LINK_STATE_XOFF, "xoff" },
	{}
};

const struct flag_name lane_flags[] = {
	{ ILKN_LANE_STATE_SIGNAL, "signal" },
	{ ILKN_LANE_STATE_WORD_LOCK, "word-lock" },
	{ ILKN_LANE_STATE_SCRAMBLER_LOCK, "scrambler-lock" },
	{ ILKN_LANE_STATE_SYNC_SEEN, "sync-seen" },
	{ ILKN_LANE_STATE_INVERTED_SYNC_SEEN, "inverted-sync-seen" },
	{ ILKN_LANE_STATE_PEER_LANE_OK, "peer-lane-ok" },
	{ ILKN_LANE_STATE_PEER_LINK_OK, "peer-link-ok" },
	{ ILKN_LANE_STATE_PRBS_LOCK, "prbs-lock" },
	{}
};

const struct flag_name owner_flags[] = {
	{ ILKN_CHANNEL_STATE_NETDEV, "netdev" },
	{ ILKN_CHANNEL_STATE_READER, "reader" },
	{ ILKN_CHANNEL_STATE_WRITER, "writer" },
	{ ILKN_CHANNEL_STATE_DRAINING, "draining" },
	{ ILKN_CHANNEL_STATE_SELFTEST, "selftest" },
	{}
};

struct flags_text flags_format(const struct flag_name *names, uint32_t state)
{
	struct flags_text out = { "none" };
	size_t used = 0;

	for (const struct flag_name *flag = names; flag->name; flag++)
		if (state & flag->bit)
			used += snprintf(out.text + used, sizeof(out.text) - used, "%s%s",
					 used ? "," : "", flag->name);
	return out;
}

const char *link_state_name(const struct port *port)
{
	if (port->state & ILKN_LINK_STATE_UP)
		return "up";
	return port->settings.of[ILKN_A_SETTINGS_ENABLED].value ? "down" : "disabled";
}

void print_counters(const struct counters *counters, const char *indent)
{
	for (size_t i = 0; i < counters->count; i++)
		printf("%s%-24s %" PRIu64 "\n", indent, counters->items[i].name,
		       counters->items[i].value);
}

/* Four control words to a line, after the number of the line's first entry */
void print_peer_calendar(const struct port *port, const struct peer_calendar *calendar,
			 const char *indent)
{
	size_t word = calendar_word_entries(&port->settings), length = strlen(calendar->bits);

	printf("%sthe peer's calendar as received (1 is XON):", indent);
	for (size_t entry = 0; entry < length; entry += word) {
		if (entry % (4 * word) == 0)
			printf("\n%s  %4zu:", indent, entry);
		printf(" %.*s", (int)word, calendar->bits + entry);
	}
	putchar('\n');
}

json_object *new_object(void)
{
	return check_alloc(json_object_new_object());
}

json_object *new_array(void)
{
	return check_alloc(json_object_new_array());
}

/* Adds @value to an object, under @key with underscores for dashes, or without @key to an array */
json_object *put(json_object *parent, const char *key, json_object *value)
{
	char name[64];
	int failed;

	check_alloc(value);
	if (key) {
		snprintf(name, sizeof(name), "%s", key);
		for (char *dash = strchr(name, '-'); dash; dash = strchr(dash, '-'))
			*dash = '_';
		failed = json_object_object_add(parent, name, value);
	} else {
		failed = json_object_array_add(parent, value);
	}
	return check_alloc(failed ? NULL : value);
}

void put_string(json_object *parent, const char *key, const char *text)
{
	put(parent, key, json_object_new_string(text));
}

void put_number(json_object *parent, const char *key, uint64_t number)
{
	put(parent, key, json_object_new_uint64(number));
}

void put_real(json_object *parent, const char *key, double number)
{
	char text[32];

	snprintf(text, sizeof(text), "%.9g", number);
	put(parent, key, json_object_new_double_s(number, text));
}

void put_bool(json_object *parent, const char *key, bool truth)
{
	put(parent, key, json_object_new_boolean(truth));
}

void put_flags(json_object *parent, const struct flag_name *names, uint32_t state)
{
	for (const struct flag_name *flag = names; flag->name; flag++)
		put_bool(parent, flag->name, state & flag->bit);
}

void put_counters(json_object *parent, const struct counters *counters)
{
	json_object *object = put(parent, "counters", new_object());

	for (size_t i = 0; i < counters->count; i++)
		put_number(object, counters->items[i].name, counters->items[i].value);
}

static json_object *lanes_json(int id, const struct setting *setting)
{
	uint8_t lanes[ILKN_MAX_LANES];
	unsigned int count = setting_lanes(id, setting, lanes);
	json_object *array = new_array();

	for (unsigned int i = 0; i < count; i++)
		put_number(array, NULL, lanes[i]);
	return array;
}

static void put_setting(json_object *parent, int id, const struct setting *setting)
{
	const char *name = setting_types[id].name;

	switch (setting_types[id].kind) {
	case SETTING_NUMBER:
		put_number(parent, name, setting->value);
		break;
	case SETTING_SWITCH:
		put_bool(parent, name, setting->value);
		break;
	case SETTING_CHOICE:
		put_string(parent, name, setting_format(id, setting).text);
		break;
	case SETTING_RATE:
		put_real(parent, name, strtod(setting_format(id, setting).text, NULL));
		break;
	case SETTING_LANE_SET:
	case SETTING_LANE_MAP:
		put(parent, name, lanes_json(id, setting));
		break;
	}
}

void put_settings(json_object *parent, const char *key, const struct settings *settings)
{
	json_object *object = put(parent, key, new_object());

	for (int id = 1; id <= ILKN_A_SETTINGS_MAX; id++)
		if (settings->of[id].present)
			put_setting(object, id, &settings->of[id]);
}

void put_calendar(json_object *parent, const char *key, const struct calendar *calendar)
{
	json_object *array = put(parent, key, new_array());

	for (unsigned int i = 0; i < calendar->length; i++) {
		const struct calendar_entry *entry = &calendar->entries[i];
		json_object *object = put(array, NULL, new_object());

		put_string(object, "type", calendar_type_name(entry->type));
		if (entry->type == ILKN_ENTRY_TYPE_CHANNELS) {
			put_number(object, "first", entry->channels.first);
			put_number(object, "last", entry->channels.last);
		}
	}
}

void put_channel_settings(json_object *parent, const struct channel_rule *rule)
{
	for (int id = 0; id < CHANNEL_SETTINGS; id++)
		if (rule->present[id])
			put_number(parent, channel_setting_types[id].name, rule->value[id]);
}

json_object *setup_json(const struct setup *setup)
{
	json_object *object, *calendars, *rules;

	object = new_object();
	put_settings(object, "settings", &setup->settings);
	calendars = put(object, "calendars", new_object());
	for (int direction = 0; direction < DIRECTIONS; direction++)
		if (setup->calendars[direction].present)
			put_calendar(calendars, direction_names[direction],
				     &setup->calendars[direction]);

	rules = put(object, "channels", new_array());
	for (size_t i = 0; i < setup->rule_count; i++) {
		json_object *rule = put(rules, NULL, new_object());

		put_number(rule, "first", setup->rules[i].channels.first);
		put_number(rule, "last", setup->rules[i].channels.last);
		put_channel_settings(rule, &setup->rules[i]);
	}
	return object;
}

json_object *port_json(const struct port *port)
{
	json_object *object = new_object();

	put_string(object, "port", port->name);
	put_string(object, "ifname", port->ifname);
	put_string(object, "bus_info", port->bus_info);
	put_flags(object, link_flags, port->state);
	put_number(object, "speed", port->speed);
	put_settings(object, "settings", &port->settings);
	put_number(object, "tx_calendar_len", port->calendar_lengths[DIRECTION_TX]);
	put_number(object, "rx_calendar_len", port->calendar_lengths[DIRECTION_RX]);
	return object;
}

/* Prints and frees @root */
void print_json_and_free(json_object *root)
{
	int flags = JSON_C_TO_STRING_NOSLASHESCAPE;

	if (options.pretty)
		flags |= JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED;
	puts(check_alloc((void *)json_object_to_json_string_ext(root, flags)));
	json_object_put(root);
}
