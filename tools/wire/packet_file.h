/* SPDX-License-Identifier: GPL-2.0 */
/* Packets in files: packet lists and pcap. */
#ifndef WIRE_PACKET_FILE_H
#define WIRE_PACKET_FILE_H

#include <stdio.h>

#include "wire.h"

struct packet {
	unsigned int channel;
	unsigned int length;
	uint8_t data[ILKN_MAX_PACKET];
};

/*
 * Checks the whole of the options' input and copies its packets to a temporary
 * file, so that a bad line is found before anything is sent, in fixed memory.
 */
FILE *spool_packets(const struct options *options);
bool read_spooled_packet(FILE *spool, struct packet *packet);

/* Writes one line of a packet list to standard output. */
void print_packet(unsigned int channel, const uint8_t *data, unsigned int length);

#endif
