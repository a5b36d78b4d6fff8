// SPDX-License-Identifier: GPL-2.0
/*
 * Each channel has a ring of its own, and the card serves the rings in turn. So the only way
 * to keep the order between channels is to let one ring empty before writing to the next.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libilkn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <unistd.h>

#include "node.h"
#include "sender.h"
#include "waiting.h"

/* How far the other channels may run ahead of those in XOFF */
#define MAX_BACKLOG_BYTES	(256 << 20)
#define BATCHES_BETWEEN_FLUSHES	32
#define MAX_EVENTS		64
/* How long the other channels wait for one, before we ask whether it is XOFF */
#define XOFF_CHECK_SECONDS	0.002

struct backlog_batch {
	STAILQ_ENTRY(backlog_batch) link;
	size_t size;
	size_t written;
	uint8_t records[] RECORD_ALIGNED;
};

STAILQ_HEAD(backlog, backlog_batch);

struct tx_channel {
	uint32_t number;
	struct batch_file file;
	struct backlog backlog;		/* what did not fit in its queue */
	bool xoff;			/* when last asked */
};

void sender_open(struct sender *sender)
{
	const struct channel_set *channels = sender->channels;

	nodes_check(sender->port, channels, O_WRONLY);
	raise_open_file_limit();
	sender->tx = check_alloc(calloc(channels->count + 1, sizeof(*sender->tx)));
	sender->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (sender->epoll_fd < 0)
		err(EXIT_KERNEL, "cannot wait for channels");

	for (size_t i = 0; i < channels->count; i++) {
		struct tx_channel *tx = &sender->tx[i];

		tx->number = channels->members[i];
		sender->index_of[tx->number] = i;
		if (!batch_open(&tx->file, sender->port, tx->number, O_WRONLY))
			exit(EXIT_KERNEL);
		STAILQ_INIT(&tx->backlog);
	}
}

/* Returns how many bytes the channel's queue took */
static size_t try_write(struct tx_channel *tx, const uint8_t *records, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t written = batch_write(&tx->file, records + done, size - done);

		if (written < 0 && errno == EAGAIN)
			break;
		if (written < 0)
			err(EXIT_KERNEL, "cannot write to channel %u", tx->number);
		done += written;
	}
	return done;
}

static void change_watch(struct sender *sender, struct tx_channel *tx, int operation)
{
	struct epoll_event event = { .events = EPOLLOUT, .data.ptr = tx };

	if (epoll_ctl(sender->epoll_fd, operation, tx->file.fd, &event))
		err(EXIT_KERNEL, "cannot wait for channel %u", tx->number);
}

static void add_to_backlog(struct sender *sender, struct tx_channel *tx, const uint8_t *records,
			   size_t size)
{
	struct backlog_batch *copy = check_alloc(malloc(sizeof(*copy) + size));

	copy->size = size;
	copy->written = 0;
	memcpy(copy->records, records, size);
	if (STAILQ_EMPTY(&tx->backlog))
		change_watch(sender, tx, EPOLL_CTL_ADD);
	STAILQ_INSERT_TAIL(&tx->backlog, copy, link);
	sender->backlog_bytes += sizeof(*copy) + size;
}

static void write_backlog(struct sender *sender, struct tx_channel *tx)
{
	while (!STAILQ_EMPTY(&tx->backlog)) {
		struct backlog_batch *first = STAILQ_FIRST(&tx->backlog);

		first->written += try_write(tx, first->records + first->written,
					    first->size - first->written);
		if (first->written < first->size)
			return;
		STAILQ_REMOVE_HEAD(&tx->backlog, link);
		sender->backlog_bytes -= sizeof(*first) + first->size;
		free(first);
	}
	change_watch(sender, tx, EPOLL_CTL_DEL);
}

/* Returns false if no channel with a backlog had room by the deadline */
static bool write_backlogs(struct sender *sender, double deadline)
{
	struct epoll_event events[MAX_EVENTS];
	int ready = epoll_wait(sender->epoll_fd, events, MAX_EVENTS, milliseconds_until(deadline));

	for (int i = 0; i < ready; i++)
		write_backlog(sender, events[i].data.ptr);
	sender->batches_since_flush = 0;
	return ready;
}

/* A channel that another holds up is XON for all that the peer has said. */
static bool is_xon(const struct sender *sender, const struct tx_channel *tx)
{
	return channel_state_get(sender->port, tx->number) &
	       (ILKN_CHANNEL_STATE_TX_XON | ILKN_CHANNEL_STATE_TX_HELD);
}

static void report_wait(struct sender *sender, const struct tx_channel *tx)
{
	const char *cause = "";

	if (sender->wait_reported)
		return;
	if (!(link_state_get(sender->port) & ILKN_LINK_STATE_UP))
		cause = ": the link is down";
	else if (!is_xon(sender, tx))
		cause = ", which is XOFF: is the far end reading it?";
	warnx("waiting for channel %u%s", tx->number, cause);
	sender->wait_reported = true;
}

static void shrink_backlogs(struct sender *sender, size_t max_bytes)
{
	while (sender->backlog_bytes > max_bytes) {
		const struct tx_channel *tx = sender->tx;

		if (write_backlogs(sender, monotonic_seconds() + REPORT_WAIT_SECONDS))
			continue;
		while (STAILQ_EMPTY(&tx->backlog))
			tx++;
		report_wait(sender, tx);
	}
}

/* Returns whether all that the channel was given has left the card within the time */
static bool drain_for(struct sender *sender, struct tx_channel *tx, double seconds)
{
	double deadline = monotonic_seconds() + seconds;

	while (!STAILQ_EMPTY(&tx->backlog)) {
		if (monotonic_seconds() >= deadline)
			return false;
		write_backlogs(sender, deadline);
	}
	if (!fsync_with_timeout(tx->file.fd, seconds))
		return true;
	if (errno != ETIMEDOUT)
		err(EXIT_KERNEL, "not everything was sent on channel %u", tx->number);
	return false;
}

/*
 * A link that is down or XOFF stops every channel alike, and so is no reason to pass this one.
 * It shows in the channel's state too, and may end between our questions: hence the third.
 */
static bool is_xoff(const struct sender *sender, const struct tx_channel *tx)
{
	return !is_xon(sender, tx) &&
	       (link_state_get(sender->port) & (ILKN_LINK_STATE_UP | ILKN_LINK_STATE_XOFF)) ==
	       ILKN_LINK_STATE_UP && !is_xon(sender, tx);
}

static void drain_unless_xoff(struct sender *sender, struct tx_channel *tx)
{
	double start = monotonic_seconds();

	tx->xoff = tx->xoff && !is_xon(sender, tx);
	while (!tx->xoff && !drain_for(sender, tx, XOFF_CHECK_SECONDS)) {
		tx->xoff = is_xoff(sender, tx);
		write_backlogs(sender, 0);
		if (!tx->xoff && monotonic_seconds() - start > REPORT_WAIT_SECONDS)
			report_wait(sender, tx);
	}
}

static void write_batch(struct sender *sender)
{
	struct tx_channel *tx = sender->previous;
	size_t done = 0;

	if (!sender->batch_size)
		return;
	if (STAILQ_EMPTY(&tx->backlog))
		done = try_write(tx, sender->batch, sender->batch_size);
	if (done < sender->batch_size)
		add_to_backlog(sender, tx, sender->batch + done, sender->batch_size - done);
	sender->batch_size = 0;

	if (sender->backlog_bytes && ++sender->batches_since_flush >= BATCHES_BETWEEN_FLUSHES)
		write_backlogs(sender, 0);
	shrink_backlogs(sender, MAX_BACKLOG_BYTES);
}

void sender_send(struct sender *sender, uint32_t channel, const struct packet *packet)
{
	struct tx_channel *tx = &sender->tx[sender->index_of[channel]];

	if (sender->previous != tx ||
	    sender->batch_size + ILKN_RECORD_SIZE(packet->length) > BATCH_BYTES)
		write_batch(sender);
	if (!sender->unordered && sender->previous && sender->previous != tx)
		drain_unless_xoff(sender, sender->previous);
	sender->previous = tx;

	memcpy(ilkn_add_record(sender->batch, BATCH_BYTES, &sender->batch_size, packet->length,
			       packet->user_byte), packet->data, packet->length);
}

void sender_wait_until(struct sender *sender, double deadline)
{
	if (monotonic_seconds() < deadline)
		write_batch(sender);
	while (monotonic_seconds() < deadline)
		write_backlogs(sender, deadline);
}

/* Waits until every packet is in its channel's queue */
void sender_flush(struct sender *sender)
{
	write_batch(sender);
	shrink_backlogs(sender, 0);
}

/* Waits until every packet has left the card */
void sender_sync(struct sender *sender)
{
	sender_flush(sender);
	for (size_t i = 0; i < sender->channels->count; i++)
		while (!drain_for(sender, &sender->tx[i], REPORT_WAIT_SECONDS))
			report_wait(sender, &sender->tx[i]);
}

/* After sender_flush() or sender_sync() */
void sender_close(struct sender *sender)
{
	for (size_t i = 0; i < sender->channels->count; i++)
		close(sender->tx[i].file.fd);
	close(sender->epoll_fd);
	free(sender->tx);
}
