/* SPDX-License-Identifier: GPL-2.0 */
/* The control socket, which speaks the part of QMP that reads and sets properties. */
#ifndef CARD_CONTROL_H
#define CARD_CONTROL_H

#include <glib.h>
#include <json-c/json.h>
#include <stdbool.h>

struct control;

/* What it asks of the model. The caller owns the JSON that these return. */
struct control_ops {
	/* Returns the card that has this id, or NULL. */
	void *(*find)(void *cards, const char *id);
	/* As qom-list answers */
	json_object *(*list)(void);
	json_object *(*get)(void *card, const char *name, GError **error);
	/* A string, a number or a boolean comes as the command line would give it. */
	bool (*set)(void *card, const char *name, const char *text, GError **error);
	void (*set_stopped)(void *cards, bool stopped);
};

/* "quit" ends @loop. Returns NULL if it cannot listen at @path. */
struct control *control_new(const char *path, const struct control_ops *ops, void *cards,
			    GMainLoop *loop, GError **error);
void control_free(struct control *control);

#endif
