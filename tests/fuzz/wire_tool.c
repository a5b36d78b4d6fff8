// SPDX-License-Identifier: GPL-2.0
/* fuzz.mk compiles ilkn-wire to call the trapped_ functions in place of the C library's. */
#include <errno.h>
#include <setjmp.h>
#include <string.h>
#include <sys/mman.h>

#include "tools/wire/monitor.h"
#include "tools/wire/packet_file.h"

#include "input.h"
#include "wire_tool.h"

void trapped_exit(int status);
void trapped_errx(int status, const char *format, ...);
void trapped_warnx(const char *format, ...);
FILE *trapped_fopen(const char *path, const char *mode);
FILE *trapped_tmpfile(void);
int trapped_posix_spawnp(void);

/*
 * "encode" refuses before it frees anything, so all that it took is then ours to free. "decode"
 * returns even then.
 */
static struct {
	struct bytes file;
	int status;
	bool said_something;
	void *memory[2];
	unsigned int allocations;
	FILE *files[2];
	unsigned int opens;
	jmp_buf exit;
} run;

static struct monitor monitor;

void trapped_exit(int status)
{
	run.status = status;
	longjmp(run.exit, 1);
}

void trapped_warnx(const char *format, ...)
{
	run.said_something = true;
}

void trapped_errx(int status, const char *format, ...)
{
	run.said_something = true;
	trapped_exit(status);
}

static FILE *remember(FILE *file)
{
	require(file && run.opens < ARRAY_SIZE(run.files));
	run.files[run.opens++] = file;
	return file;
}

FILE *trapped_fopen(const char *path, const char *mode)
{
	return remember(fmemopen(run.file.data, run.file.length, mode));
}

FILE *trapped_tmpfile(void)
{
	return remember(fdopen(memfd_create("spool", 0), "w+"));
}

int trapped_posix_spawnp(void)
{
	errno = ENOENT;
	return errno;
}

void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (run.allocations < ARRAY_SIZE(run.memory))
		run.memory[run.allocations++] = memory;
	return memory;
}

static void run_until_exit(int (*command)(const struct options *options),
			   const struct options *options)
{
	if (!setjmp(run.exit)) {
		run.status = command(options);
		return;
	}
	require(run.status == EXIT_UNUSABLE);
	while (run.opens)
		fclose(run.files[--run.opens]);
	while (run.allocations)
		free(run.memory[--run.allocations]);
}

static struct outcome run_on(int (*command)(const struct options *options),
			     const struct options *options, struct bytes file)
{
	FILE *real_stdout = stdout;
	struct outcome outcome;

	memset(&run, 0, sizeof(run));
	run.file = file;
	stdout = open_memstream(&outcome.output.data, &outcome.output.length);
	run_until_exit(command, options);
	fclose(stdout);
	stdout = real_stdout;
	require(!run.status || run.said_something);
	outcome.status = run.status;
	return outcome;
}

struct outcome wire_encode(const struct options *options, struct bytes list)
{
	return run_on(run_encode, options, list);
}

static void take_packet(struct monitor *from, unsigned int channel, const uint8_t *data,
			unsigned int length)
{
	require(length >= 1 && length <= ILKN_MAX_PACKET);
	print_packet(channel, data, length);
}

/* As run_decode(), whose monitor serves for one dump only */
static int decode(const struct options *options)
{
	static const struct monitor_ops ops = { .packet = take_packet };

	memset(&monitor, 0, sizeof(monitor));
	return monitor_run(&monitor, options, &ops);
}

struct outcome wire_decode(const struct options *options, struct bytes dump)
{
	return run_on(decode, options, dump);
}
