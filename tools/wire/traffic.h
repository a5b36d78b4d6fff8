/* SPDX-License-Identifier: GPL-2.0 */
/* What the peer has to send: a queue for each channel, served in turn. */
#ifndef WIRE_TRAFFIC_H
#define WIRE_TRAFFIC_H

#include <sys/queue.h>

#include "protocol/burst.h"

#include "packet_file.h"

struct queued_packet {
	STAILQ_ENTRY(queued_packet) link;
	unsigned int length;
	uint8_t data[];
};

struct queue {
	STAILQ_HEAD(, queued_packet) packets;
	TAILQ_ENTRY(queue) turn;
	unsigned int bytes;		/* of memory */
	unsigned int offset;		/* sent of the first packet */
	uint64_t generated;
	uint64_t finished;
};

struct traffic {
	const struct options *options;
	double seconds;			/* for which the link has been ready */
	bool xon[ILKN_MAX_CALENDAR];	/* as the other end advertises */
	uint64_t sent;
	uint64_t sent_errored;
	uint64_t overflows;

	FILE *spool;
	size_t bytes;
	uint64_t generated;

	TAILQ_HEAD(, queue) waiting;
	struct packet packet;
	struct queue queue[CHANNELS];
};

void traffic_init(struct traffic *traffic, const struct options *options);
/* Queues the packets of --send and --packets that are due. */
void traffic_refill(struct traffic *traffic);
void traffic_echo(struct traffic *traffic, unsigned int channel, const uint8_t *data,
		  unsigned int length);
/* True while @channel's queue has room for echoes. */
bool traffic_has_room(const struct traffic *traffic, unsigned int channel);

bool traffic_can_send(struct traffic *traffic);
bool traffic_next_burst(struct traffic *traffic, IlknBurst *burst, uint8_t *data);
/* The other end has restarted: packets cut off half-way go again, whole. */
void traffic_rewind(struct traffic *traffic);
/* True once all that has an end has been sent. */
bool traffic_is_done(const struct traffic *traffic);

#endif
