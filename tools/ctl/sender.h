/* SPDX-License-Identifier: GPL-2.0 */
/* Writes packets to many channels, in the order given. A channel in XOFF holds up no other. */
#ifndef ILKNCTL_SENDER_H
#define ILKNCTL_SENDER_H

#include "batch.h"
#include "cli.h"

struct sender {
	/* Set by the caller */
	const struct port *port;
	const struct channel_set *channels;
	bool unordered;			/* keep the order only within each channel */

	struct tx_channel *tx;		/* in the order of @channels */
	uint16_t index_of[ILKN_MAX_CHANNELS];
	struct tx_channel *previous;	/* which got the last packet */
	size_t batch_size;		/* of that channel's records that are not written yet */
	uint8_t batch[BATCH_BYTES] RECORD_ALIGNED;
	int epoll_fd;			/* watches the channels that have a backlog */
	size_t backlog_bytes;
	unsigned int batches_since_flush;
	bool wait_reported;
};

void sender_open(struct sender *sender);
void sender_send(struct sender *sender, uint32_t channel, const struct packet *packet);
void sender_wait_until(struct sender *sender, double deadline);
void sender_flush(struct sender *sender);
void sender_sync(struct sender *sender);
void sender_close(struct sender *sender);

#endif
