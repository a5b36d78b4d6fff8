/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One end of the socket cable, a word time at a time, for a simulation. It runs on GLib's default
 * main context. With no peer it is a cut cable: it takes every word, and gives zeros.
 */
#ifndef FPGA_CABLE_END_H
#define FPGA_CABLE_END_H

#include <glib.h>

#include "protocol/block.h"

struct cable_end;

/* What one direction carries in a word time */
struct word_time {
	/* A repeater in the cable makes these two differ now and then. */
	bool has_words, has_oob;
	/* Two samples each, of which bit 1 is the earlier */
	uint8_t fc_clk, fc_data, fc_sync;
	IlknWord words[ILKN_MAX_LANES];
};

struct cable_end_ops {
	/* May change a block that has arrived. */
	void (*arrived)(void *context, IlknBlock *block);
	/* A peer has come or gone. */
	void (*changed)(void *context);
};

/*
 * Listens at @path, or connects to it again and again. With no @path there is never a peer. @ops
 * may be NULL. Returns NULL if it cannot listen.
 */
struct cable_end *cable_end_new(unsigned int lanes, const char *path, bool listens,
				const struct cable_end_ops *ops, void *context, GError **error);
void cable_end_free(struct cable_end *end);

bool cable_end_has_peer(const struct cable_end *end);
/* The peer wants time to pass on the wire. */
bool cable_end_peer_is_busy(const struct cable_end *end);

/* False while this end is as far ahead of the peer as it may be */
bool cable_end_can_send(const struct cable_end *end);
/* @busy asks the peer to keep the wire running. */
void cable_end_send(struct cable_end *end, const struct word_time *sent, bool busy);
bool cable_end_can_receive(const struct cable_end *end);
/* What it returns lasts until the main context runs. It has nothing if the peer is behind. */
const struct word_time *cable_end_receive(struct cable_end *end);

#endif
