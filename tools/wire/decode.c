// SPDX-License-Identifier: GPL-2.0
/* ilkn-wire decode: a capture to packets. */
#include <err.h>
#include <net/ethernet.h>
#include <pcap/pcap.h>

#include "monitor.h"
#include "packet_file.h"

#define NANOSECONDS_PER_SECOND 1000000000

static pcap_dumper_t *dumper;

/* The wire does not say what its packets are, and Wireshark would only say "Malformed". */
static void check_link_type(int link_type, unsigned int channel, unsigned int length)
{
	static bool warned;

	if (warned || link_type != DLT_EN10MB || length >= ETHER_HDR_LEN)
		return;
	warnx("channel %u has a packet too short for Ethernet; try --link-type USER0", channel);
	warned = true;
}

static void write_packet(struct monitor *monitor, unsigned int channel, const uint8_t *data,
			 unsigned int length)
{
	const struct options *options = monitor->options;
	uint64_t time = monitor_time_ns(monitor);
	struct pcap_pkthdr header = {
		.ts = { time / NANOSECONDS_PER_SECOND, time % NANOSECONDS_PER_SECOND },
		.caplen = length,
		.len = length,
	};

	if (options->channel.given && !in_range(&options->channel, channel))
		return;
	if (dumper) {
		check_link_type(options->link_type, channel, length);
		pcap_dump((u_char *)dumper, &header, data);
	} else {
		print_packet(channel, data, length);
	}
}

static void start_pcap(int link_type)
{
	pcap_t *pcap = pcap_open_dead_with_tstamp_precision(link_type, ILKN_MAX_PACKET,
							    PCAP_TSTAMP_PRECISION_NANO);

	if (!pcap)
		err(EXIT_UNUSABLE, "libpcap");
	/* It stays open: closing it would close standard output, unchecked. */
	dumper = pcap_dump_fopen(pcap, stdout);
	if (!dumper)
		errx(EXIT_UNUSABLE, "%s", pcap_geterr(pcap));
	pcap_close(pcap);
}

int run_decode(const struct options *options)
{
	static const struct monitor_ops ops = { .packet = write_packet };
	static struct monitor monitor;

	if (options->pcapng)
		return run_decode_pcapng(options);
	if (options->pcap)
		start_pcap(options->link_type);
	return monitor_run(&monitor, options, &ops);
}
