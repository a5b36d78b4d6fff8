// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "node.h"
#include "output.h"

#define NODE_PATH_BYTES 48

static void node_path(char *path, const struct port *port, uint32_t channel)
{
	snprintf(path, NODE_PATH_BYTES, "/dev/%s/ch%u", port->name, channel);
}

static void check_owners(const struct port *port, const struct channel_set *channels,
			 int access_mode)
{
	uint32_t rivals = ILKN_CHANNEL_STATE_NETDEV | ILKN_CHANNEL_STATE_SELFTEST;
	struct channels used = {};

	rivals |= access_mode == O_RDONLY ? ILKN_CHANNEL_STATE_READER : ILKN_CHANNEL_STATE_WRITER;
	channels_get_used(port, &used);
	for (size_t i = 0; i < used.count; i++) {
		const struct channel *channel = &used.items[i];

		if (channel->number <= LAST_CHANNEL && channels->has[channel->number] &&
		    channel->state & rivals)
			errx(EXIT_KERNEL, "channel %u of %s is busy: it has a %s", channel->number,
			     port->name, flags_format(owner_flags, channel->state & rivals).text);
	}
	channels_free(&used);
}

/*
 * Finds what would fail before anything is opened. A reader lets the peer
 * send, so giving up halfway would discard packets of the channels before.
 */
void nodes_check(const struct port *port, const struct channel_set *channels, int access_mode)
{
	char path[NODE_PATH_BYTES];
	struct rlimit files;

	for (size_t i = 0; i < channels->count; i++) {
		uint32_t channel = channels->members[i];

		port_check_channel(port, channel);
		node_path(path, port, channel);
		if (!eaccess(path, access_mode == O_RDONLY ? R_OK : W_OK))
			continue;
		if (errno == ENOENT)
			errx(EXIT_KERNEL, "there is no %s; \"ilknctl node add %s %u\" makes it",
			     path, port->name, channel);
		err(EXIT_KERNEL, "cannot open %s", path);
	}
	if (channels->count > port->caps[ILKN_A_CAPS_QUEUES])
		errx(EXIT_KERNEL, "%s has queues for %u channels at once, not %zu", port->name,
		     port->caps[ILKN_A_CAPS_QUEUES], channels->count);
	check_owners(port, channels, access_mode);

	/* The usual soft limit is less than a big card's queues */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

/* Returns a descriptor that never blocks, or says why not and returns -1 */
int node_open(const struct port *port, uint32_t channel, int access_mode)
{
	char path[NODE_PATH_BYTES];
	int fd;

	node_path(path, port, channel);
	fd = open(path, access_mode | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		warn("cannot open %s", path);
	return fd;
}
