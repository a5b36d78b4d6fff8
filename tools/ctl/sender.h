/* SPDX-License-Identifier: GPL-2.0 */
/* Writes packets to many channels, each in order. One that is held up waits without the others. */
#ifndef ILKNCTL_SENDER_H
#define ILKNCTL_SENDER_H

#include "cli.h"
#include "pcapng.h"
#include "port.h"

struct sender {
	const struct channel_set *channels;
	struct outlet *outlets;		/* indexed by channel */
	int epoll_fd;
	size_t backlog_bytes;
	unsigned int since_retry;
};

void sender_open(struct sender *sender, const struct port *port,
		 const struct channel_set *channels);
uint32_t sender_max_packet(const struct sender *sender, uint32_t channel);
void sender_send(struct sender *sender, uint32_t channel, const struct packet *packet);
void sender_wait_until(struct sender *sender, double deadline);
void sender_close(struct sender *sender, bool wait_until_sent);

#endif
