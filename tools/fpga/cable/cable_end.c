// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <unistd.h>

#include "cable/stream.h"
#include "cable_end.h"
#include "tools/card/socket.h"

#define BLOCK_WORD_TIMES	32
#define RECONNECT_MS		100
/* A fast repeater gives more than it gets, so sending waits while this much has not been taken. */
#define MAX_BACKLOG		(ILKN_STREAM_DEFAULT_WINDOW * BLOCK_WORD_TIMES)
/* The peer can add two windows to that, and a repeater a part of each block. */
#define QUEUE_SIZE		(8 * MAX_BACKLOG)

struct cable_end {
	unsigned int lanes;
	char *path;
	const struct cable_end_ops *ops;
	void *context;
	struct listener *listener;	/* NULL for a client */
	struct connection *connection;
	guint retry;

	IlknStream stream;
	IlknBlock outgoing, incoming;
	unsigned int filled;		/* word times of @outgoing */
	uint8_t message[ILKN_STREAM_MAX_MESSAGE];
	struct word_time queue[QUEUE_SIZE];
	unsigned int queued, taken;
};

static void report_change(struct cable_end *end)
{
	if (end->ops)
		end->ops->changed(end->context);
}

static uint8_t get_samples(const uint64_t *signal, unsigned int time)
{
	return ilkn_bits_get(signal, ILKN_OOB_SAMPLES_PER_WORD_TIME * time) >> 62;
}

static void put_samples(uint64_t *signal, unsigned int time, uint8_t samples)
{
	ilkn_bits_append(signal, ILKN_OOB_SAMPLES_PER_WORD_TIME * time, (uint64_t)samples << 62);
}

static void queue_block(struct cable_end *end, IlknBlock *block)
{
	/* A lane that only one end has is not connected. */
	block->lanes = MIN(block->lanes, end->lanes);
	if (end->ops)
		end->ops->arrived(end->context, block);

	for (unsigned int time = 0; time < MAX(block->word_times, block->lane_words); time++) {
		struct word_time *entry = &end->queue[end->queued++ % QUEUE_SIZE];

		*entry = (struct word_time){ .has_words = time < block->lane_words,
					     .has_oob = time < block->word_times };
		for (unsigned int lane = 0; entry->has_words && lane < block->lanes; lane++)
			entry->words[lane] = ilkn_bits_get_word(block->lane[lane],
								time * ILKN_WORD_BITS);
		if (entry->has_oob) {
			entry->fc_clk = get_samples(block->oob.clk, time);
			entry->fc_data = get_samples(block->oob.data, time);
			entry->fc_sync = get_samples(block->oob.sync, time);
		}
	}
}

static bool take_input(void *context, const uint8_t *bytes, size_t length, const int *fds,
		       unsigned int fd_count)
{
	struct cable_end *end = context;

	while (fd_count)
		close(fds[--fd_count]);
	while (length) {
		switch (ilkn_stream_receive(&end->stream, &bytes, &length, &end->incoming)) {
		case ILKN_STREAM_HELLO:
			report_change(end);
			break;
		case ILKN_STREAM_BLOCK:
			queue_block(end, &end->incoming);
			break;
		case ILKN_STREAM_ERROR:
			warnx("%s: dropping the cable: %s", end->path, end->stream.error);
			return false;
		case ILKN_STREAM_NEED_MORE:
			break;
		}
	}
	return true;
}

static gboolean try_to_connect(void *data);

static void end_connection(void *context)
{
	struct cable_end *end = context;

	g_clear_pointer(&end->connection, connection_free);
	end->stream.running = false;
	if (end->listener)
		listener_set_paused(end->listener, false);
	else
		end->retry = g_timeout_add(RECONNECT_MS, try_to_connect, end);
	report_change(end);
}

static void start_connection(void *context, int fd)
{
	static const struct connection_ops ops = { take_input, end_connection };
	uint8_t hello[ILKN_STREAM_HELLO_SIZE];
	struct cable_end *end = context;

	if (end->listener)
		listener_set_paused(end->listener, true);
	end->connection = connection_new(fd, &ops, end);
	end->filled = 0;
	end->taken = end->queued;
	ilkn_stream_start(&end->stream, end->lanes, ILKN_STREAM_DEFAULT_WINDOW, BLOCK_WORD_TIMES,
			  hello);
	connection_send(end->connection, hello, sizeof(hello));
}

static gboolean try_to_connect(void *data)
{
	struct cable_end *end = data;
	int fd = socket_connect(end->path);

	end->retry = fd < 0 ? g_timeout_add(RECONNECT_MS, try_to_connect, end) : 0;
	if (fd >= 0)
		start_connection(end, fd);
	return G_SOURCE_REMOVE;
}

struct cable_end *cable_end_new(unsigned int lanes, const char *path, bool listens,
				const struct cable_end_ops *ops, void *context, GError **error)
{
	struct cable_end *end;

	if (path && !socket_check_path(path, error))
		return NULL;
	end = g_new0(struct cable_end, 1);
	end->lanes = lanes;
	end->path = g_strdup(path);
	end->ops = ops;
	end->context = context;
	if (path && !listens) {
		end->retry = g_timeout_add(0, try_to_connect, end);
	} else if (path) {
		end->listener = listener_new(path, start_connection, end, error);
		if (!end->listener)
			g_clear_pointer(&end, cable_end_free);
	}
	return end;
}

void cable_end_free(struct cable_end *end)
{
	g_clear_pointer(&end->connection, connection_free);
	g_clear_pointer(&end->listener, listener_free);
	g_clear_handle_id(&end->retry, g_source_remove);
	g_free(end->path);
	g_free(end);
}

bool cable_end_has_peer(const struct cable_end *end)
{
	return end->stream.running;
}

bool cable_end_peer_is_busy(const struct cable_end *end)
{
	return end->stream.running && end->stream.peer_busy;
}

bool cable_end_can_send(const struct cable_end *end)
{
	return !end->stream.running || (end->queued - end->taken <= MAX_BACKLOG &&
					ilkn_stream_should_send(&end->stream, true));
}

void cable_end_send(struct cable_end *end, const struct word_time *sent, bool busy)
{
	IlknBlock *block = &end->outgoing;

	if (!end->stream.running)
		return;
	if (!end->filled) {
		ilkn_block_start(block, end->lanes, end->stream.word_times);
		block->lane_words = block->word_times;
	}
	for (unsigned int lane = 0; lane < end->lanes; lane++)
		ilkn_bits_append_word(block->lane[lane], end->filled * ILKN_WORD_BITS,
				      sent->words[lane]);
	put_samples(block->oob.clk, end->filled, sent->fc_clk);
	put_samples(block->oob.data, end->filled, sent->fc_data);
	put_samples(block->oob.sync, end->filled, sent->fc_sync);
	if (++end->filled < block->word_times)
		return;

	/* The window keeps what is unread far below the socket's buffer. */
	connection_send(end->connection, end->message,
			ilkn_stream_encode(&end->stream, block, busy, end->message));
	end->filled = 0;
}

bool cable_end_can_receive(const struct cable_end *end)
{
	return end->queued != end->taken || !end->stream.running;
}

const struct word_time *cable_end_receive(struct cable_end *end)
{
	static const struct word_time nothing, silence = { .has_words = true, .has_oob = true };

	if (end->queued != end->taken)
		return &end->queue[end->taken++ % QUEUE_SIZE];
	return end->stream.running ? &nothing : &silence;
}
