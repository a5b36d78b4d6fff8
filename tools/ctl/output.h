/* SPDX-License-Identifier: GPL-2.0 */
/* The pieces that several commands print, as text and as JSON */
#ifndef ILKNCTL_OUTPUT_H
#define ILKNCTL_OUTPUT_H

#include <json-c/json.h>

#include "port.h"

/* Names for the bits of a state; ends with an empty one */
struct flag_name {
	uint32_t bit;
	const char *name;
};

extern const struct flag_name link_flags[], lane_flags[], owner_flags[];

struct flags_text {
	char text[160];
};

struct flags_text flags_format(const struct flag_name *names, uint32_t state);
const char *link_state_name(const struct port *port);
void print_counters(const struct counters *counters, const char *indent);
void print_peer_calendar(const struct port *port, const struct peer_calendar *calendar,
			 const char *indent);

json_object *new_object(void);
json_object *new_array(void);
json_object *put(json_object *parent, const char *key, json_object *value);
void put_string(json_object *parent, const char *key, const char *text);
void put_number(json_object *parent, const char *key, uint64_t number);
void put_real(json_object *parent, const char *key, double number);
void put_bool(json_object *parent, const char *key, bool truth);
void put_flags(json_object *parent, const struct flag_name *names, uint32_t state);
void put_counters(json_object *parent, const struct counters *counters);
void put_settings(json_object *parent, const char *key, const struct settings *settings);
void put_calendar(json_object *parent, const char *key, const struct calendar *calendar);
void put_channel_settings(json_object *parent, const struct channel_rule *rule);
json_object *setup_json(const struct setup *setup);
json_object *port_json(const struct port *port);
void print_json_and_free(json_object *root);

#endif
