// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "replace_file.h"

/* The file to replace, so that a symbolic link to it stays one, and its mode */
static char *find_target(const char *path, mode_t *mode)
{
	mode_t mask = umask(0);
	struct stat old;

	umask(mask);
	*mode = DEFFILEMODE & ~mask;
	if (stat(path, &old))
		return check_alloc(strdup(path));
	if (!S_ISREG(old.st_mode))
		errx(EXIT_USAGE, "%s is not a regular file", path);
	*mode = old.st_mode & ACCESSPERMS;
	return check_alloc(realpath(path, NULL));
}

static bool write_and_sync(file_writer *writer, const void *context, int fd, mode_t mode)
{
	FILE *file = check_alloc(fdopen(fd, "w"));
	bool written;

	writer(context, file);
	written = !fflush(file) && !ferror(file) && !fchmod(fd, mode) && !fsync(fd);
	return !fclose(file) && written;
}

void replace_file(const char *path, file_writer *writer, const void *context)
{
	mode_t mode;
	char *target = find_target(path, &mode);
	char *temporary = format_string("%s.XXXXXX", target);
	int fd = mkstemp(temporary);

	if (fd < 0)
		err(EXIT_USAGE, "cannot write %s", path);
	if (!write_and_sync(writer, context, fd, mode) || rename(temporary, target)) {
		warn("cannot write %s", path);
		unlink(temporary);
		exit(EXIT_USAGE);
	}
	free(temporary);
	free(target);
}
