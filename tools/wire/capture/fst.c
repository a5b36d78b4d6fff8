// SPDX-License-Identifier: GPL-2.0
/* Reads an FST as the VCD that GTKWave's converter makes of it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture.h"

#define CONVERTER "fst2vcd"

/* The converter has to seek, so what comes through a pipe goes to a file first. */
static bool make_seekable(struct text *text)
{
	FILE *copy;
	int c;

	if (ftello(text->file) == (off_t)text->ahead_length)
		return true;
	copy = tmpfile();
	if (!copy)
		return text_fail_file(text, "temporary file: %s", strerror(errno));
	while ((c = text_getc(text)) != EOF)
		putc_unlocked(c, copy);
	fclose(text->file);
	text->file = copy;
	return (!fflush(copy) && !ferror(copy)) ||
	       text_fail_file(text, "temporary file: %s", strerror(errno));
}

/* Returns an errno. Given the file's real name, it would make its work files beside that. */
static int start_converter(struct capture *capture, int output)
{
	static const char * const arguments[] = { CONVERTER, "/proc/self/fd/0", NULL };
	posix_spawn_file_actions_t actions;
	int error;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(capture->text.file), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	error = posix_spawnp(&capture->converter, CONVERTER, &actions, NULL,
			     (char * const *)arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (error)
		capture->converter = 0;
	return error;
}

bool fst_open(struct capture *capture)
{
	struct text *text = &capture->text;
	int ends[2], error;
	FILE *output;

	if (!make_seekable(text))
		return false;
	if (pipe2(ends, O_CLOEXEC))
		return text_fail_file(text, "pipe: %s", strerror(errno));
	error = start_converter(capture, ends[1]);
	close(ends[1]);
	output = error ? NULL : fdopen(ends[0], "r");
	if (!output) {
		close(ends[0]);
		return text_fail_file(text,
				      "an FST needs " CONVERTER ", which comes with GTKWave: %s",
				      strerror(error ?: ENOMEM));
	}
	fclose(text->file);
	text->file = output;
	text->ahead_length = 0;
	return vcd_open(capture);
}

bool fst_finish(struct capture *capture)
{
	int status = 0;

	if (!capture->converter || capture_failed(capture))
		return true;
	waitpid(capture->converter, &status, 0);
	capture->converter = 0;
	return !status || text_fail_file(&capture->text, "the FST is cut off or damaged: "
					 CONVERTER " cannot read it");
}

void fst_close(struct capture *capture)
{
	if (capture->converter) {
		kill(capture->converter, SIGTERM);
		waitpid(capture->converter, NULL, 0);
	}
}
