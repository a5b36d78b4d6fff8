/* SPDX-License-Identifier: GPL-2.0 */
/* Other implementations' output, read from the folder that ILKN_VECTORS names. */
#ifndef TESTS_VECTORS_H
#define TESTS_VECTORS_H

#include <stdio.h>

#include "protocol/word.h"

struct vectors {
	FILE *file;
	char line[8192];
	unsigned int lines;
	unsigned int fields;
	char *field[256];
};

/* Skips the test, saying why, if the folder is absent. */
void vectors_open(struct vectors *vectors, const char *name);
/* Splits the next line into fields. At the end, checks that there were some. */
bool vectors_next(struct vectors *vectors);
uint64_t vectors_hex(const struct vectors *vectors, unsigned int field);
/* The line's first field, as 17 hex digits. */
IlknWord vectors_word(const struct vectors *vectors);

#endif
