/* SPDX-License-Identifier: GPL-2.0 */
/* The commands of ilkn-wire, and the options that they take. */
#ifndef WIRE_WIRE_H
#define WIRE_WIRE_H

#include "protocol/settings.h"

#include "exit_status.h"
#include "peer_setup.h"

#define CHANNELS	65536
#define MAX_LANE_WIDTH	128

enum command {
	ENCODE	= 1 << 0,
	DECODE	= 1 << 1,
	WORDS	= 1 << 2,
	SUMMARY	= 1 << 3,
	PEER	= 1 << 4,
	SIGNALS	= 1 << 5,
};

#define DUMP_READERS	(DECODE | WORDS | SUMMARY)

/* What a signal in a capture is for */
enum role { ROLE_DATA, ROLE_HEADER, ROLE_VALID, ROLE_HEADER_VALID, ROLE_CLOCK, ROLES };

/* As options, without their dashes */
extern const char * const role_names[ROLES];

enum bit_order { ANY_BIT_ORDER, MSB_FIRST, LSB_FIRST };

/* Both ends are included. */
struct range {
	bool given;
	unsigned int first;
	unsigned int last;
};

struct options {
	const char *file;
	IlknSettings link;
	unsigned int mapped_lanes;	/* 0 without --lane-map */
	bool lanes_given;
	bool metaframe_given;
	bool calendar_given;
	bool invert_given;

	const char *names[ROLES];	/* NULL where the option is not given */
	unsigned int width;		/* 0 without --width */
	enum bit_order data_order;
	enum bit_order header_order;
	bool descrambled;
	unsigned int skewed_lanes;	/* 0 without --skew */
	unsigned int skew[ILKN_MAX_LANES];
	bool no_search;

	bool pcap;
	bool pcapng;
	int link_type;
	double lane_gbps;
	struct range channel;

	const char *listen;
	const char *connect;
	const char *setup;
	bool out_of_band;
	unsigned int oob_mhz;		/* 0 without --oob-clock */
	struct range send;
	struct range size;
	unsigned int count;
	double packet_rate;
	unsigned int error_every;
	bool echo;
	bool print;
	struct range hold_xoff;
	double hold_seconds;
	bool ignore_xoff;
	unsigned int expect;
	double seconds;

	bool strict_bursts;
	bool status_if_unhealthy;
	unsigned int max_oob_mhz;	/* 0 for any */
};

static inline bool in_range(const struct range *range, unsigned int value)
{
	return range->given && value >= range->first && value <= range->last;
}

/* Each of these exits with a message if the user's input is unusable. */
void parse_options(struct options *options, enum command command, int argc, char **argv);
void check_link(const IlknSettings *link, unsigned int physical_lanes);
void check_channels(const struct options *options);
void *allocate(size_t size);

void print_options(enum command command);
unsigned int last_channel(const IlknSettings *link);

/* One direction of the peer's set-up, in the protocol library's terms. */
IlknSettings peer_settings(const struct peer_setup *setup, enum side side);
/* Millions of words a second on a lane. */
double word_mhz(const struct options *options);

int run_encode(const struct options *options);
int run_decode(const struct options *options);
int run_decode_pcapng(const struct options *options);
int run_words(const struct options *options);
int run_summary(const struct options *options);
int run_signals(const struct options *options);
int run_peer(const struct options *options);

#endif
