/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a file whole, or leaves the old one as it was */
#ifndef ILKNCTL_REPLACE_FILE_H
#define ILKNCTL_REPLACE_FILE_H

#include <stdio.h>

typedef void file_writer(const void *context, FILE *file);

void replace_file(const char *path, file_writer *writer, const void *context);

#endif
