/* SPDX-License-Identifier: GPL-2.0 */
/* Writes packets to a series of pcapng files, each of them whole at all times */
#ifndef ILKNCTL_RECORDING_H
#define ILKNCTL_RECORDING_H

#include "cli.h"
#include "pcapng.h"

struct recording {
	/* Set by the caller; the limits are 0 for none */
	const char *prefix;
	const char *port_name;
	const struct channel_set *channels;	/* an interface each, in order */
	uint64_t file_bytes;
	uint64_t files_kept;

	uint64_t files;		/* started so far */
	char *path;
	int fd;
	uint64_t written;	/* bytes in the file */
	bool has_packet;
	uint8_t *buffer;	/* whole blocks that wait to be written */
	size_t buffered;
};

void recording_start(struct recording *recording);
void recording_add(struct recording *recording, uint32_t interface, const struct packet *packet);
void recording_flush(struct recording *recording);
void recording_finish(struct recording *recording);
void recording_abandon(struct recording *recording);

#endif
