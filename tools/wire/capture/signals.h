/* SPDX-License-Identifier: GPL-2.0 */
/* The signals of a capture, and their names. */
#ifndef WIRE_CAPTURE_SIGNALS_H
#define WIRE_CAPTURE_SIGNALS_H

#include <stddef.h>

#include "../text.h"
#include "bits.h"

#define SCOPE_SEPARATORS "./|:"

/* Where some bits of a variable go in a sample */
struct binding {
	unsigned int first_bit;
	unsigned int count;
	unsigned int sample_bit;
	struct binding *next;
};

/* What a file declares: a whole signal, or some of its bits */
struct variable {
	char *name;		/* in full, without its range */
	const char *id;		/* a VCD's, which the names of one net share; otherwise empty */
	size_t index;		/* in the order of the file */
	unsigned int width;
	long low;		/* the lowest number in its range */
	bool ascending;		/* that number is the most significant bit's */
	bool is_number;		/* an integer or a parameter, and so no lane */
	enum radix radix;
	struct binding *bindings;
};

struct signal {
	const char *name;
	unsigned int width;
	long low;
	bool ascending;
	struct variable **parts;	/* the narrowest first */
	size_t part_count;
};

struct signals {
	struct variable **variables;	/* in the order of the file */
	size_t variable_count;
	size_t bytes;

	struct variable **sorted;
	struct signal *items;		/* by name, with numbers in their natural order */
	size_t count;
};

/* Some bits of a signal, counted from its least significant */
struct slice {
	const struct signal *signal;
	unsigned int first_bit;
	unsigned int count;
};

static inline struct slice whole_signal(const struct signal *signal)
{
	return (struct slice) { signal, 0, signal->width };
}

/* A @width of 0 is taken from the range at the end of @name. NULL after an error. */
struct variable *signals_declare(struct signals *signals, struct text *text, const char *name,
				 const char *id, unsigned int width);
/* Makes the signals, once every variable is declared. */
void signals_join(struct signals *signals);
void signals_free(struct signals *signals);

/* Takes "[7:0]", "[7..0]" or "[7]" off the first @length bytes of @name, if it is there. */
bool split_range(const char *name, size_t *length, long *left, long *right);
bool signal_is_alias(const struct signal *one, const struct signal *other);
/* Has @slice stored in each sample from @sample_bit on. False after an error. */
bool slice_bind(const struct slice *slice, unsigned int sample_bit, struct text *text);

/* Names for a message. It ends in "..." when there is no room for more. */
struct name_list {
	char text[600];
};

void name_list_add(struct name_list *list, const char *separator, const char *name);

#endif
