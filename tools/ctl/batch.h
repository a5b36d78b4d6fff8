/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A channel's file in batch mode. After an upgrade the loaded driver may still lack that mode,
 * and then each batch is one packet.
 */
#ifndef ILKNCTL_BATCH_H
#define ILKNCTL_BATCH_H

#include <sys/types.h>

#include "uapi/ilkn.h"
#include "pcapng.h"
#include "port.h"

/* Holds the longest record */
#define BATCH_BYTES	(2 * ILKN_MAX_PACKET)
#define RECORD_ALIGNED	__attribute__((aligned(_Alignof(struct ilkn_record))))

struct batch_file {
	int fd;				/* which never blocks */
	struct ilkn_options options;
};

/* If it returns false, it has said why. */
bool batch_open(struct batch_file *file, const struct port *port, uint32_t channel,
		int access_mode);
/* As read() into BATCH_BYTES, but it takes no more than @most records. */
ssize_t batch_read(const struct batch_file *file, void *buffer, uint64_t most);
ssize_t batch_write(struct batch_file *file, const void *records, size_t size);
/* Describes a record that batch_read() returned, and returns its size. */
size_t batch_parse(const void *record, struct packet *packet);

#endif
