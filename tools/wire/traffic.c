// SPDX-License-Identifier: GPL-2.0
/* What the peer has to send: a queue for each channel, served in turn. */
#include <stdlib.h>
#include <string.h>

#include "traffic.h"

#define XOFF_BYTES	(32 << 10)
/* The headroom covers the longest calendar at the largest BurstMax. */
#define QUEUE_BYTES	(512 << 10)
#define ECHO_BYTES	(128 << 20)
#define SPOOL_BYTES	(1 << 20)

void traffic_init(struct traffic *traffic, const struct options *options)
{
	traffic->options = options;
	TAILQ_INIT(&traffic->waiting);
	if (options->file)
		traffic->spool = spool_packets(options);
}

static uint8_t *enqueue(struct traffic *traffic, unsigned int channel, unsigned int length)
{
	struct queued_packet *packet = allocate(sizeof(*packet) + length);
	struct queue *queue = &traffic->queue[channel];

	if (!queue->bytes) {
		STAILQ_INIT(&queue->packets);
		TAILQ_INSERT_TAIL(&traffic->waiting, queue, turn);
	}
	packet->length = length;
	STAILQ_INSERT_TAIL(&queue->packets, packet, link);
	queue->bytes += sizeof(*packet) + length;
	traffic->bytes += sizeof(*packet) + length;
	return packet->data;
}

static void dequeue(struct traffic *traffic, struct queue *queue)
{
	struct queued_packet *packet = STAILQ_FIRST(&queue->packets);

	STAILQ_REMOVE_HEAD(&queue->packets, link);
	queue->bytes -= sizeof(*packet) + packet->length;
	traffic->bytes -= sizeof(*packet) + packet->length;
	queue->offset = 0;
	free(packet);
}

/* A packet is its number, in 4 bytes and big-endian, then bytes that count up. */
static void generate(struct traffic *traffic, unsigned int channel)
{
	const struct options *options = traffic->options;
	struct queue *queue = &traffic->queue[channel];
	uint64_t number = queue->generated;
	unsigned int length;
	uint8_t *data;

	if (queue->bytes || !in_range(&options->send, channel) ||
	    (options->count && number == options->count) ||
	    (options->packet_rate && number > traffic->seconds * options->packet_rate))
		return;
	length = options->size.first + number % (options->size.last - options->size.first + 1);
	data = enqueue(traffic, channel, length);
	for (unsigned int i = 0; i < length; i++)
		data[i] = i < 4 ? number >> (24 - 8 * i) : number + channel + i;
	queue->generated++;
	traffic->generated++;
}

void traffic_refill(struct traffic *traffic)
{
	const struct range *send = &traffic->options->send;
	struct packet *packet = &traffic->packet;

	for (unsigned int channel = send->first; channel <= send->last; channel++)
		generate(traffic, channel);
	while (traffic->spool && traffic->bytes < SPOOL_BYTES) {
		if (!read_spooled_packet(traffic->spool, packet)) {
			fclose(traffic->spool);
			traffic->spool = NULL;
			break;
		}
		memcpy(enqueue(traffic, packet->channel, packet->length), packet->data,
		       packet->length);
	}
}

void traffic_echo(struct traffic *traffic, unsigned int channel, const uint8_t *data,
		  unsigned int length)
{
	if (traffic->queue[channel].bytes > QUEUE_BYTES || traffic->bytes > ECHO_BYTES)
		traffic->overflows++;
	else
		memcpy(enqueue(traffic, channel, length), data, length);
}

bool traffic_has_room(const struct traffic *traffic, unsigned int channel)
{
	return !traffic->options->echo || traffic->queue[channel].bytes < XOFF_BYTES;
}

static struct queue *first_with_xon(struct traffic *traffic)
{
	const struct options *options = traffic->options;
	struct queue *queue = TAILQ_FIRST(&traffic->waiting);

	for (; queue; queue = TAILQ_NEXT(queue, turn)) {
		unsigned int channel = queue - traffic->queue;

		if (options->ignore_xoff || channel >= options->link.calendar_length ||
		    traffic->xon[channel])
			break;
	}
	return queue;
}

bool traffic_can_send(struct traffic *traffic)
{
	return first_with_xon(traffic);
}

bool traffic_next_burst(struct traffic *traffic, IlknBurst *burst, uint8_t *data)
{
	const struct options *options = traffic->options;
	struct queue *queue = first_with_xon(traffic);
	struct queued_packet *packet;

	if (!queue)
		return false;
	packet = STAILQ_FIRST(&queue->packets);
	burst->channel = queue - traffic->queue;
	burst->length = ilkn_burst_size(&options->link, packet->length - queue->offset);
	burst->sop = !queue->offset;
	memcpy(data, packet->data + queue->offset, burst->length);
	queue->offset += burst->length;
	burst->eop = queue->offset == packet->length;
	if (burst->eop) {
		queue->finished++;
		burst->error = options->error_every && queue->finished % options->error_every == 0;
		traffic->sent++;
		traffic->sent_errored += burst->error;
		dequeue(traffic, queue);
	}

	TAILQ_REMOVE(&traffic->waiting, queue, turn);
	if (queue->bytes)
		TAILQ_INSERT_TAIL(&traffic->waiting, queue, turn);
	else
		generate(traffic, burst->channel);
	return true;
}

void traffic_rewind(struct traffic *traffic)
{
	struct queue *queue = TAILQ_FIRST(&traffic->waiting);

	for (; queue; queue = TAILQ_NEXT(queue, turn))
		queue->offset = 0;
}

bool traffic_is_done(const struct traffic *traffic)
{
	const struct options *options = traffic->options;
	uint64_t channels = options->send.last - options->send.first + 1;

	if (traffic->spool)
		return false;
	if (options->send.given && !options->count)
		return true;
	return !traffic->bytes && traffic->generated == channels * options->count;
}
