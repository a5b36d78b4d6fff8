// SPDX-License-Identifier: GPL-2.0
/* Joins the card's two tables of properties, and those of the function, into one. */
#include <stdio.h>

#include "cable/properties.h"
#include "core/properties.h"
#include "core/util.h"
#include "properties.h"

#define ILKN_PROPERTY_SIZE	ILKN_PROPERTY_UINT64
#define SIZE_SUFFIXES		"BKMGT"

static const struct fixed {
	const char *name;
	IlknPropertyType type;
	const char *kind;
	size_t offset;
	uint64_t by_default;
} fixed[] = {
#define FIXED(kind, name, member, value) \
	{ name, ILKN_PROPERTY_##kind, #kind, offsetof(IlknBuild, member), (uintptr_t)(value) }
	ILKN_FIXED_PROPERTIES(FIXED)
};

/* The function has one of each type, and they need a running card. */
static const IlknProperty of_function[] = {
	{ .name = "pulled", .type = ILKN_PROPERTY_BOOL },
	{ .name = "aer-error", .type = ILKN_PROPERTY_TEXT },
};

struct property {
	enum { IS_FIXED, IS_LIVE, IS_FUNCTIONS } origin;
	IlknProperty is;
	const struct fixed *fixed;
};

static bool property_at(unsigned int index, struct property *property)
{
	unsigned int live = index - G_N_ELEMENTS(fixed), last = live - ilkn_live_properties();

	if (index < G_N_ELEMENTS(fixed))
		*property = (struct property){
			IS_FIXED, { .name = fixed[index].name, .type = fixed[index].type },
			&fixed[index]
		};
	else if (live < ilkn_live_properties())
		*property = (struct property){ IS_LIVE, ilkn_live_property(live), NULL };
	else if (last < G_N_ELEMENTS(of_function))
		*property = (struct property){ IS_FUNCTIONS, of_function[last], NULL };
	else
		return false;
	return true;
}

static bool find(const char *name, struct property *property, GError **error)
{
	for (unsigned int i = 0; property_at(i, property); i++)
		if (g_str_equal(name, property->is.name))
			return true;
	ilkn_error(error, "there is no property '%s'", name);
	return false;
}

static bool is_size(const struct property *property)
{
	return property->origin == IS_FIXED && g_str_equal(property->fixed->kind, "SIZE");
}

static bool is_counter(const struct property *property)
{
	return property->origin == IS_LIVE && !property->is.set && !property->is.set_text;
}

static const char *type_name(const struct property *property)
{
	return is_size(property) ? "size" : ilkn_property_type_name(property->is.type);
}

void properties_print_help(void)
{
	struct property property;

	for (unsigned int i = 0; property_at(i, &property); i++) {
		g_autofree char *form = g_strdup_printf("%s=<%s>", property.is.name,
							type_name(&property));

		if (property.origin == IS_FUNCTIONS || is_counter(&property))
			continue;
		if (property.origin == IS_LIVE)
			printf("  %-26s%s\n", form, property.is.description);
		else if (property.is.type == ILKN_PROPERTY_TEXT)
			printf("  %s\n", form);
		else if (property.is.type == ILKN_PROPERTY_BOOL)
			printf("  %-26sdefault %s\n", form,
			       property.fixed->by_default ? "on" : "off");
		else
			printf("  %-26sdefault %" PRIu64 "\n", form, property.fixed->by_default);
	}
}

static json_object *properties_list(void)
{
	json_object *list = json_object_new_array();
	struct property property;

	for (unsigned int i = 0; property_at(i, &property); i++) {
		json_object *entry = json_object_new_object();

		json_object_object_add(entry, "name", json_object_new_string(property.is.name));
		json_object_object_add(entry, "type", json_object_new_string(type_name(&property)));
		json_object_array_add(list, entry);
	}
	return list;
}

static void *member_of(struct card *card, const struct property *property)
{
	return G_STRUCT_MEMBER_P(&card->build, property->fixed->offset);
}

static uint64_t get_number(struct card *card, const struct property *property)
{
	if (property->origin == IS_LIVE)
		return property->is.get(card->connector, property->is.which);
	if (property->origin == IS_FUNCTIONS)
		return function_is_pulled(card->function);
	if (property->is.type == ILKN_PROPERTY_BOOL)
		return *(bool *)member_of(card, property);
	if (property->is.type == ILKN_PROPERTY_UINT32)
		return *(uint32_t *)member_of(card, property);
	return *(uint64_t *)member_of(card, property);
}

static void set_number(struct card *card, const struct property *property, uint64_t value)
{
	if (property->origin == IS_LIVE)
		property->is.set(card->connector, property->is.which, value);
	else if (property->origin == IS_FUNCTIONS)
		function_set_pulled(card->function, value);
	else if (property->is.type == ILKN_PROPERTY_BOOL)
		*(bool *)member_of(card, property) = value;
	else if (property->is.type == ILKN_PROPERTY_UINT32)
		*(uint32_t *)member_of(card, property) = value;
	else
		*(uint64_t *)member_of(card, property) = value;
}

void properties_set_defaults(struct card *card)
{
	struct property property;

	for (unsigned int i = 0; property_at(i, &property); i++)
		if (property.origin == IS_FIXED && property.is.type != ILKN_PROPERTY_TEXT)
			set_number(card, &property, property.fixed->by_default);
}

static char *get_text(struct card *card, const struct property *property)
{
	if (property->origin == IS_LIVE)
		return property->is.get_text(card->connector, property->is.which);
	if (property->origin == IS_FUNCTIONS)
		return g_strdup("");
	return g_strdup(*(char **)member_of(card, property) ?: "");
}

static bool set_text(struct card *card, const struct property *property, const char *text,
		     GError **error)
{
	if (property->origin == IS_LIVE)
		return property->is.set_text(card->connector, property->is.which, text, error);
	if (property->origin == IS_FUNCTIONS) {
		if (function_inject_error(card->function, text, error))
			return true;
		g_prefix_error(error, "%s: ", property->is.name);
		return false;
	}
	*(const char **)member_of(card, property) = g_intern_string(text);
	return true;
}

static json_object *property_get(void *card, const char *name, GError **error)
{
	g_autofree char *text = NULL;
	g_autofree char *valid = NULL;
	struct property property;

	if (!find(name, &property, error))
		return NULL;
	if (property.is.type == ILKN_PROPERTY_BOOL)
		return json_object_new_boolean(get_number(card, &property) != 0);
	if (property.is.type != ILKN_PROPERTY_TEXT)
		return json_object_new_uint64(get_number(card, &property));
	text = get_text(card, &property);
	valid = g_utf8_make_valid(text, -1);
	return json_object_new_string(valid);
}

static bool find_settable(struct card *card, const char *name, struct property *property,
			  GError **error)
{
	if (!find(name, property, error))
		return false;
	if (is_counter(property))
		ilkn_error(error, "%s is a counter, and cannot be set", name);
	else if (property->origin == IS_FIXED && card->function)
		ilkn_error(error, "%s is fixed when the card is created", name);
	else if (property->origin == IS_FUNCTIONS && !card->function)
		ilkn_error(error, "%s needs a running card", name);
	else
		return true;
	return false;
}

static bool parse_bool(const char *text, uint64_t *value)
{
	*value = g_strv_contains((const char *[]){ "on", "yes", "true", "y", NULL }, text);
	return *value || g_strv_contains((const char *[]){ "off", "no", "false", "n", NULL }, text);
}

/* As in QEMU, the suffixes are powers of 1024, and allow a fraction. */
static bool parse_size(const char *text, uint64_t *value)
{
	size_t digits = strspn(text, "0123456789.");
	const char *suffix;
	double bytes;
	char *end;

	if (g_str_has_prefix(text, "0x"))
		return ilkn_take_number(&text, 0, UINT64_MAX, value) && !*text;
	bytes = g_ascii_strtod(text, &end);
	suffix = strchr(SIZE_SUFFIXES, *end ? g_ascii_toupper(*end) : 'B');
	if (!digits || end != text + digits || !suffix || (*end && end[1]) ||
	    (*suffix == 'B' && strchr(text, '.')))
		return false;
	bytes *= (double)BIT_ULL(10 * (suffix - SIZE_SUFFIXES));
	if (bytes >= 0x1p53)
		return false;
	*value = bytes;
	return true;
}

static bool parse_number(const struct property *property, const char *text, uint64_t *value)
{
	uint64_t limit = property->is.type == ILKN_PROPERTY_UINT32 ? UINT32_MAX : UINT64_MAX;

	if (property->is.type == ILKN_PROPERTY_BOOL)
		return parse_bool(text, value);
	if (is_size(property))
		return parse_size(text, value);
	return ilkn_take_number(&text, 0, limit, value) && !*text;
}

static bool parse(struct card *card, const struct property *property, const char *text,
		  GError **error)
{
	uint64_t value;

	if (property->is.type == ILKN_PROPERTY_TEXT)
		return set_text(card, property, text, error);
	if (!parse_number(property, text, &value)) {
		if (property->is.type == ILKN_PROPERTY_BOOL)
			ilkn_error(error, "%s takes on or off, not '%s'", property->is.name, text);
		else
			ilkn_error(error, "%s takes a %s, not '%s'", property->is.name,
				   type_name(property), text);
		return false;
	}
	set_number(card, property, value);
	return true;
}

bool property_parse(void *card, const char *name, const char *text, GError **error)
{
	struct property property;

	return find_settable(card, name, &property, error) && parse(card, &property, text, error);
}

static void *find_card(void *cards, const char *id)
{
	struct card **card = cards;

	while (*card && !g_str_equal(id, (*card)->id))
		card++;
	return *card;
}

static void set_stopped(void *cards, bool stopped)
{
	clock_set_stopped(stopped);
}

const struct control_ops properties_control_ops = {
	.find = find_card,
	.list = properties_list,
	.get = property_get,
	.set = property_parse,
	.set_stopped = set_stopped,
};
