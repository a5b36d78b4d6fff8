/* SPDX-License-Identifier: GPL-2.0 */
/* The sending side of a file that copies, as the owner of its channel. */
#ifndef _ILKN_CDEV_WRITER_H
#define _ILKN_CDEV_WRITER_H

#include "tx_queue.h"

/**
 * struct ilkn_writer - a file's sending side, under ep.lock
 * @ep: its channel and ring
 * @closed: its file has gone, and it stays to send what is queued; under port->lock
 * @lost: packets were dropped, and nobody has been told
 * @queue: the packets
 */
struct ilkn_writer {
	struct ilkn_endpoint ep;
	bool closed;
	bool lost;
	struct ilkn_tx_queue queue;
};

/* Under port->lock */
struct ilkn_writer *ilkn_writer_open(struct ilkn_channel *chan);
void ilkn_writer_close(struct ilkn_writer *writer);
int ilkn_writer_set_pages(struct ilkn_writer *writer, u32 pages, struct list_head *stock);

/* Takes ep.lock */
bool ilkn_writer_disable_if_empty(struct ilkn_writer *writer);

#endif /* _ILKN_CDEV_WRITER_H */
