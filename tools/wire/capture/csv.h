/* SPDX-License-Identifier: GPL-2.0 */
/* What the CSV files of logic analysers share: a heading, and then a row for each sample. */
#ifndef WIRE_CAPTURE_CSV_H
#define WIRE_CAPTURE_CSV_H

#include "capture.h"

#define CSV_SEPARATORS ",;\t"

struct csv_column {
	struct variable *variable;	/* NULL if it is not a signal */
	const char *cell;		/* of the latest row */
};

struct csv {
	char separator;
	bool has_row;		/* one has been split, and is still to be taken */
	size_t last_cell_length;
	uint64_t rows;
	int64_t previous_in_window;
	size_t count;
	struct csv_column column[];
};

/* Takes the next cell from the line, without its quotes and blanks. NULL after the last. */
char *csv_next_cell(struct text *text, char separator);
/* Splits the line that has been read into the cells of the columns, and makes it the state. */
struct csv *csv_start(struct capture *capture);
/* False at the end of the file. */
bool csv_next_row(struct capture *capture);
bool csv_store_row(struct capture *capture);

#endif
