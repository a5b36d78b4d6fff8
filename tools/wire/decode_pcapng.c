// SPDX-License-Identifier: GPL-2.0
/* ilkn-wire decode --pcapng: lanes as "ilknctl capture" would show it at the receiver. */
#include <endian.h>
#include <err.h>
#include <pcap/dlt.h>
#include <string.h>

#include "tools/ctl/tap_file.h"

#include "monitor.h"

struct packet_start {
	uint64_t time_ns;
	uint64_t number;
	uint8_t user_byte;
};

static struct {
	struct tap_file file;
	enum ilkn_tap_payload payload;
	uint64_t last_number;
	/* A packet is written at its end, but is timed and numbered at its start. */
	struct packet_start start[CHANNELS];
	/* The channels that have had a burst since the last loss, and so get a gap at the next. */
	uint16_t active[CHANNELS];
	unsigned int active_count;
	bool is_active[CHANNELS];
} decoder;

static void write_record(const struct monitor *monitor, unsigned int channel,
			 struct ilkn_tap_header *header, const uint8_t *data, unsigned int length)
{
	static uint8_t record[sizeof(*header) + ILKN_MAX_PACKET];
	const struct range *chosen = &monitor->options->channel;

	if (chosen->given && !in_range(chosen, channel))
		return;

	header->version = ILKN_TAP_VERSION;
	header->header_len = sizeof(*header);
	header->channel = htobe16(channel);
	header->direction = ILKN_TAP_RECEIVED;
	header->payload = decoder.payload;
	header->length = htobe32(length);
	memcpy(record, header, sizeof(*header));
	if (length)
		memcpy(record + sizeof(*header), data, length);
	tap_file_add(&decoder.file, header, record, sizeof(*header) + length);
}

static void write_packet(struct monitor *monitor, unsigned int channel, const uint8_t *data,
			 unsigned int length)
{
	const struct packet_start *start = &decoder.start[channel];
	struct ilkn_tap_header header = {
		.user_byte = start->user_byte,
		.time_ns = htobe64(start->time_ns),
		.number = htobe64(start->number),
	};

	write_record(monitor, channel, &header, data, length);
}

static void write_gap(const struct monitor *monitor, unsigned int channel, uint16_t cause)
{
	struct ilkn_tap_header header = {
		.flags = htobe16(ILKN_TAP_GAP),
		.gap_causes = htobe16(cause),
		.time_ns = htobe64(monitor_time_ns(monitor)),
	};

	write_record(monitor, channel, &header, NULL, 0);
}

static void on_bad_packet(struct monitor *monitor, unsigned int channel, IlknPacketFault fault)
{
	static const uint16_t causes[] = {
		[ILKN_PACKET_MISSING_SOP] = ILKN_GAP_SEQUENCE,
		[ILKN_PACKET_MISSING_EOP] = ILKN_GAP_SEQUENCE,
		[ILKN_PACKET_ERROR_EOP] = ILKN_GAP_ABORTED,
		[ILKN_PACKET_TOO_LONG] = ILKN_GAP_TOO_LONG,
		[ILKN_PACKET_BURST_TOO_LONG] = ILKN_GAP_TOO_LONG,
	};

	write_gap(monitor, channel, causes[fault]);
}

static void on_loss(struct monitor *monitor, IlknLoss cause)
{
	for (unsigned int i = 0; i < decoder.active_count; i++) {
		write_gap(monitor, decoder.active[i],
			  cause == ILKN_LOSS_ALIGNMENT ? ILKN_GAP_LINK_LOST : ILKN_GAP_DAMAGED);
		decoder.is_active[decoder.active[i]] = false;
	}
	decoder.active_count = 0;
}

static void on_burst(struct monitor *monitor, const IlknBurst *burst)
{
	if (!decoder.is_active[burst->channel])
		decoder.active[decoder.active_count++] = burst->channel;
	decoder.is_active[burst->channel] = true;

	if (burst->sop)
		decoder.start[burst->channel] = (struct packet_start) {
			.time_ns = monitor_time_ns(monitor),
			.number = ++decoder.last_number,
			.user_byte = burst->user_byte,
		};
}

static enum ilkn_tap_payload payload_of(int link_type)
{
	switch (link_type) {
	case DLT_USER0:
		return ILKN_TAP_RAW;
	case DLT_EN10MB:
		return ILKN_TAP_ETHER;
	case DLT_RAW:
		return ILKN_TAP_IP;
	default:
		errx(EXIT_UNUSABLE, "with --pcapng, --link-type must be EN10MB, RAW or USER0");
	}
}

int run_decode_pcapng(const struct options *options)
{
	static const struct monitor_ops ops = {
		.packet = write_packet,
		.bad_packet = on_bad_packet,
		.loss = on_loss,
		.burst = on_burst,
	};
	static struct monitor monitor;

	decoder.payload = payload_of(options->link_type);
	decoder.file.stream = stdout;
	decoder.file.link_name = "dump";
	tap_file_start(&decoder.file, "ilkn-wire");
	return monitor_run(&monitor, options, &ops);
}
