/* SPDX-License-Identifier: GPL-2.0 */
/* A card's properties by name, for the command line and for QMP. */
#ifndef CARD_PROPERTIES_H
#define CARD_PROPERTIES_H

#include "card.h"
#include "control.h"

/* Their cards are an array of pointers to struct card, which ends with NULL. */
extern const struct control_ops properties_control_ops;

/* Prints each property that can be set on the command line. */
void properties_print_help(void);
/* Of a new card's fixed properties */
void properties_set_defaults(struct card *card);
/* For a struct card. A value that is refused changes nothing. */
bool property_parse(void *card, const char *name, const char *text, GError **error);

#endif
