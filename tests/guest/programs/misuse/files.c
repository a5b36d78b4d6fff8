// SPDX-License-Identifier: GPL-2.0
/* Calls on the channels' files, which all threads share. */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "misuse.h"
#include "uapi/ilkn.h"

/* Each end has a fixed descriptor, so a thread that races a close hits no other file. */
#define FIRST_FD	100
#define ENDS		(PORTS * CHANNELS * 2)
#define MAX_PIECES	4
#define PATIENCE_MS	100

static int fd_of(struct end end)
{
	return FIRST_FD + (end.port * CHANNELS + end.channel) * 2 + end.writes;
}

struct end some_end(bool writes)
{
	struct end end = { .port = below(PORTS), .writes = writes };

	end.channel = file_channel();
	return end;
}

static int open_as(struct end end, int flags)
{
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/ilkn%u/ch%u", end.port, end.channel);
	fd = open(path, flags);
	if (fd < 0)
		return errno;
	dup2(fd, fd_of(end));
	close(fd);
	return 0;
}

void close_end(struct end end)
{
	close(fd_of(end));
}

/* Returns the end's descriptor, or minus an errno. */
int reopen(struct end end, int flags)
{
	close_end(end);
	return -open_as(end, flags | (end.writes ? O_WRONLY : O_RDONLY)) ?: fd_of(end);
}

static int have_open(struct end end)
{
	if (fcntl(fd_of(end), F_GETFD) >= 0)
		return 0;
	return open_as(end, (end.writes ? O_WRONLY : O_RDONLY) | (one_in(3) ? 0 : O_NONBLOCK));
}

/* Ends a call that may have blocked. A file of a card that went never recovers. */
static int finish(struct end end, long result)
{
	int error = errno_of(result);

	allow_interruption(false);
	if (error == ENODEV || error == EBADF)
		close_end(end);
	return error;
}

void files_close_all(void)
{
	close_range(FIRST_FD, FIRST_FD + ENDS - 1, 0);
}

int call_open(void)
{
	struct end end = some_end(one_in(2));
	/* O_ACCMODE gives a file for ioctls alone */
	int mode = one_in(4) ? ONE_OF(O_RDWR, O_ACCMODE) : end.writes ? O_WRONLY : O_RDONLY;

	if (!one_in(4))
		close_end(end);
	return open_as(end, mode | ONE_OF(0, O_NONBLOCK, O_NONBLOCK | O_APPEND, O_SYNC, O_DIRECT));
}

int call_close(void)
{
	struct end end = some_end(one_in(2));

	if (one_in(20)) {
		files_close_all();
		return 0;
	}
	return have_open(end) ?: errno_of(close(fd_of(end)));
}

/* Cuts a buffer into pieces, some of them empty, and returns how many. */
static int cut_up(struct iovec *pieces, char *buffer, size_t len)
{
	int count = 1 + below(MAX_PIECES);

	for (int i = 0; i < count; i++) {
		size_t part = i == count - 1 ? len : below(len + 1);

		pieces[i] = (struct iovec){ buffer, part };
		buffer += part;
		len -= part;
	}
	return count;
}

static int write_to(struct end end)
{
	struct iovec pieces[MAX_PIECES];
	size_t len = packet_length();
	int count = cut_up(pieces, bytes_to_send(end.channel, len), len);
	int error = have_open(end);

	if (error)
		return error;
	allow_interruption(true);
	return finish(end, pwritev2(fd_of(end), pieces, count, -1, one_in(8) ? RWF_NOWAIT : 0));
}

int call_write(void)
{
	struct end end = some_end(true);

	/* Enough to meet XOFF or a full ring */
	if (one_in(16))
		for (int i = 0; i < 80 && write_to(end) != EINTR; i++)
			continue;
	return write_to(end);
}

/* Opens a reader, and usually sees to it that there is something to read. */
static int prepare_reader(struct end end)
{
	struct pollfd wanted = { fd_of(end), POLLIN, 0 };
	int error = have_open(end);

	if (!error && !one_in(8) && !write_to(far_end(end)))
		poll(&wanted, 1, PATIENCE_MS);
	return error;
}

static int read_from(struct end end)
{
	size_t len = one_in(3) ? packet_length() : MAX_PACKET;
	struct iovec pieces[MAX_PIECES];
	void *buffer = room_to_receive(len);
	int count = cut_up(pieces, buffer, len);
	ssize_t got;

	allow_interruption(true);
	got = preadv2(fd_of(end), pieces, count, -1, one_in(8) ? RWF_NOWAIT : 0);
	if (got > 0)
		check_received(end.channel, buffer, got);
	return finish(end, got);
}

int call_read(void)
{
	struct end end = some_end(false);
	int error = prepare_reader(end) ?: read_from(end);

	return error == EBADMSG ? read_from(end) : error;
}

int call_splice(void)
{
	struct end end = some_end(one_in(2));
	int error = end.writes ? have_open(end) : prepare_reader(end);
	size_t len = packet_length();
	int fifo[2];

	if (error)
		return error;
	if (pipe2(fifo, O_NONBLOCK))
		err(1, "pipe");
	if (one_in(3))
		fcntl(fifo[0], F_SETPIPE_SZ, 4096);

	if (end.writes && write(fifo[1], bytes_to_send(end.channel, len), len) < 0) {
		error = errno;
	} else {
		allow_interruption(true);
		error = finish(end, end.writes ? splice(fifo[0], NULL, fd_of(end), NULL, len, 0) :
						 splice(fd_of(end), NULL, fifo[1], NULL, len, 0));
	}
	close(fifo[0]);
	close(fifo[1]);
	return error;
}

int call_wait(void)
{
	struct end end = some_end(!one_in(3));
	struct pollfd wanted = { fd_of(end), below(0x400), 0 };
	int error = have_open(end);

	if (error)
		return error;
	allow_interruption(true);
	if (one_in(8))
		return finish(end, lseek(fd_of(end), below(2), below(5)));
	return finish(end, one_in(2) ? fsync(fd_of(end)) : poll(&wanted, 1, below(20)));
}

int call_ioctl(void)
{
	uint32_t command = ONE_OF(ILKN_IOC_GET_INFO, ILKN_IOC_GET_OPTIONS, ILKN_IOC_SET_OPTIONS,
				  ILKN_IOC_GET_PACKET, ILKN_IOC_GET_COUNTERS);
	struct end end = some_end(one_in(2));
	struct ilkn_options options = {};
	int error = have_open(end);
	void *argument = &options;

	if (error)
		return error;
	/* Readers and writers here check single packets, at the default depth */
	options.flags = mostly(one_in(4) ? ILKN_OPTION_STRICT : 0) & ~ILKN_OPTION_BATCH;
	options.user_byte = below(256);
	options.reserved[below(3)] = one_in(16);

	/* Another size, direction or number; the magic stays, or it would not be ours */
	if (one_in(4))
		command ^= awkward_number() & ~(_IOC_TYPEMASK << _IOC_TYPESHIFT);
	if (_IOC_NR(command) == _IOC_NR(ILKN_IOC_SET_DEPTH))
		command = ILKN_IOC_GET_DEPTH;
	if (command != ILKN_IOC_SET_OPTIONS)
		argument = room_to_receive(_IOC_SIZE(command));
	return finish(end, ioctl(fd_of(end), command, argument));
}
