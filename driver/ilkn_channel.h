/* SPDX-License-Identifier: GPL-2.0 */
/* A channel, and the reader and writer behind its files. */
#ifndef _ILKN_CHANNEL_H
#define _ILKN_CHANNEL_H

#include <linux/uio.h>
#include <linux/wait.h>

#include "ilkn_ring.h"

/* The bits of chan->users */
#define ILKN_NETDEV	ILKN_CHANNEL_STATE_NETDEV
#define ILKN_READER	ILKN_CHANNEL_STATE_READER
#define ILKN_WRITER	ILKN_CHANNEL_STATE_WRITER
#define ILKN_DRAINING	ILKN_CHANNEL_STATE_DRAINING
#define ILKN_SELFTEST	ILKN_CHANNEL_STATE_SELFTEST

struct ilkn_direct;

struct ilkn_writer {
	struct mutex lock;		/* this, and a file's TX ring */
	u64 posted;			/* descriptors, ever */
	bool lost;			/* packets were dropped, and nobody was told */
};

struct ilkn_reader {
	struct mutex lock;		/* this, and a file's RX ring */
	struct ilkn_rx_packet packet;	/* the next to read, if it has slots */
	u32 offset;			/* the bytes of it that were read */
	bool gap_pending;
	bool after_gap;			/* no packet since, so another gap merges */
	u64 gap_time;
	struct ilkn_packet_info last;
};

struct ilkn_channel {
	struct ilkn_port *port;
	u32 id;

	/* Changed under port->lock */
	u32 users;
	u32 queue;			/* while it has users */
	u32 max_packet;
	struct ilkn_ring *ring[ILKN_DIRS];
	struct ilkn_direct *direct[ILKN_DIRS];	/* in place of the writer or reader */
	struct net_device *netdev;
	struct napi_struct __rcu *napi;	/* while the netdev owns it */

	unsigned long armed;		/* a bit for each file ring that is */
	atomic_t idle_events;		/* since either ring's head last moved */
	wait_queue_head_t wait;
	struct ilkn_writer writer;
	struct ilkn_reader reader;

	struct ilkn_tally netdev_tally;
	struct ilkn_tally file_tally;	/* and that of netdevs that are gone */
};

static inline u32 ilkn_queue_base(const struct ilkn_channel *chan)
{
	return ILKN_QUEUE_BASE + chan->queue * ILKN_QUEUE_STRIDE;
}

static inline u32 ilkn_channel_vector(const struct ilkn_channel *chan)
{
	return chan->queue % chan->port->num_vectors;
}

/* chan->users without the O_DIRECT files; under port->lock */
static inline u32 ilkn_buffered_users(const struct ilkn_channel *chan)
{
	return chan->users & ~((chan->direct[ILKN_TX] ? ILKN_WRITER : 0) |
			       (chan->direct[ILKN_RX] ? ILKN_READER : 0));
}

/* The first channel in use from *queue on; under port->lock */
static inline struct ilkn_channel *ilkn_next_in_use(const struct ilkn_port *port, u32 *queue)
{
	for (; *queue < port->caps.queues; ++*queue)
		if (port->queues[*queue])
			return port->queues[*queue];
	return NULL;
}

/* ilkn_channel.c */
int ilkn_channel_check_id(const struct ilkn_port *port, u32 id, struct netlink_ext_ack *extack);
int ilkn_channel_check_reach(const struct ilkn_port *port, u32 id, struct netlink_ext_ack *extack);
struct ilkn_channel *ilkn_channel_get(struct ilkn_port *port, u32 id);
void ilkn_channels_free(struct ilkn_port *port);
int ilkn_channel_check_claim(struct ilkn_channel *chan, u32 user, struct netlink_ext_ack *extack);
int ilkn_channel_claim(struct ilkn_channel *chan, u32 user);
void ilkn_channel_set_users(struct ilkn_channel *chan, u32 users);
void ilkn_channel_apply_settings(struct ilkn_channel *chan);
bool ilkn_channel_lacks_entry(const struct ilkn_channel *chan, const struct ilkn_setup *setup);
void ilkn_channel_quiesce(struct ilkn_channel *chan);
void ilkn_channel_resume(struct ilkn_channel *chan);
void ilkn_channel_discard(struct ilkn_channel *chan);
void ilkn_channel_retire(struct ilkn_channel *chan);
void ilkn_channel_arm_file(struct ilkn_ring *ring);
void ilkn_channel_wake(struct ilkn_channel *chan);
void ilkn_channel_event(struct ilkn_channel *chan);

/* ilkn_writer.c and ilkn_reader.c: under port->lock */
int ilkn_writer_open(struct ilkn_channel *chan);
void ilkn_writer_close(struct ilkn_channel *chan);
void ilkn_writer_destroy(struct ilkn_channel *chan);
void ilkn_writer_start(struct ilkn_channel *chan);
void ilkn_writer_stop(struct ilkn_channel *chan);
void ilkn_writer_discard(struct ilkn_channel *chan);
void ilkn_writer_update(struct ilkn_channel *chan);
int ilkn_reader_open(struct ilkn_channel *chan);
void ilkn_reader_close(struct ilkn_channel *chan);
void ilkn_reader_start(struct ilkn_channel *chan);
void ilkn_reader_stop(struct ilkn_channel *chan);

/*
 * These need no lock, and never wait. After -EAGAIN, chan->wait is woken when
 * another try is worthwhile. After -EFAULT, *wanted bytes need faulting in.
 */
ssize_t ilkn_writer_write(struct ilkn_channel *chan, struct iov_iter *from,
			  const struct ilkn_options *options, size_t *wanted);
u64 ilkn_writer_mark(struct ilkn_channel *chan);
int ilkn_writer_sync(struct ilkn_channel *chan, u64 mark);
__poll_t ilkn_writer_poll(struct ilkn_channel *chan);
ssize_t ilkn_reader_read(struct ilkn_channel *chan, struct iov_iter *to,
			 const struct ilkn_options *options, size_t *wanted);
__poll_t ilkn_reader_poll(struct ilkn_channel *chan);
void ilkn_reader_last(struct ilkn_channel *chan, struct ilkn_packet_info *info);

#endif /* _ILKN_CHANNEL_H */
