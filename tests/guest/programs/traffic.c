// SPDX-License-Identifier: GPL-2.0
/*
 * Numbered, checked packets on many channels at once.
 *
 *   traffic send|receive COUNT MIN-LENGTH MAX-LENGTH ENDPOINT...
 *
 * An endpoint is a channel's node or its netdev, and ends in the channel's
 * number. Each prints "ready" once its endpoints are open, and its totals as
 * JSON once every endpoint has had COUNT packets, after SIGTERM, or when the
 * card goes. A COUNT of 0 has no end. SIGUSR1 prints each endpoint's progress.
 */
#include <arpa/inet.h>
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_PACKET	65536
#define MAX_ENDPOINTS	512
#define TURN		16
#define QUIET_MS	300

struct header {
	struct ethhdr ethernet;
	uint16_t channel;
	uint64_t number;
};

union packet {
	struct header header;
	uint64_t words[MAX_PACKET / 8];
};

struct endpoint {
	const char *name;
	unsigned long next;
	unsigned long unannounced;
	int fd;
	uint16_t channel;
	bool warned;		/* a read gave EBADMSG since the last packet */
};

static struct endpoint endpoints[MAX_ENDPOINTS];
static unsigned long count, min_length, max_length;
static unsigned long packets, gaps, missing, unannounced, damaged, reordered;
static volatile sig_atomic_t terminated, asked;
static int total;

static size_t make_packet(union packet *packet, uint16_t channel, uint64_t number)
{
	uint64_t state = (number << 16 | channel) * 0x9e3779b97f4a7c15;
	size_t length = min_length + (state >> 33) % (max_length - min_length + 1);

	for (size_t i = 0; i < (length + 7) / 8; i++) {
		state = state * 6364136223846793005 + 1442695040888963407;
		packet->words[i] = state;
	}
	packet->header = (struct header) {
		.ethernet = { .h_dest = { 2 }, .h_source = { 6 }, htons(ETH_P_802_EX1) },
		.channel = channel,
		.number = number,
	};
	return length;
}

static void print_totals(void)
{
	printf("{\"packets\": %lu, \"gaps\": %lu, \"missing\": %lu, ", packets, gaps, missing);
	printf("\"unannounced\": %lu, \"damaged\": %lu, \"reordered\": %lu}\n", unannounced,
	       damaged, reordered);
}

static void print_progress(void)
{
	fputs("{", stderr);
	for (int i = 0; i < total; i++)
		fprintf(stderr, "%s\"%s\": [%lu, %lu]", i ? ", " : "", endpoints[i].name,
			endpoints[i].next, endpoints[i].unannounced);
	fputs("}\n", stderr);
}

/* Each step moves one packet, and returns false if it would have to wait. */
static bool send_step(struct endpoint *end)
{
	static union packet packet;
	size_t length = make_packet(&packet, end->channel, end->next);
	ssize_t written = write(end->fd, &packet, length);

	/* The driver says that it has dropped what was queued */
	if (written < 0 && errno == EIO) {
		gaps++;
		return true;
	}
	if (written < 0 && (errno == EAGAIN || errno == ENOBUFS || errno == ENETDOWN))
		return false;
	if (written != (ssize_t)length)
		err(1, "channel %u: wrote %zd of %zu bytes", end->channel, written, length);
	end->next++;
	packets++;
	return true;
}

static void skip_to(struct endpoint *end, uint64_t number)
{
	missing += number - end->next;
	if (number != end->next && !end->warned) {
		end->unannounced++;
		unannounced++;
	}
	end->next = number;
	end->warned = false;
}

static bool receive_step(struct endpoint *end)
{
	static union packet packet, expected;
	ssize_t length = read(end->fd, &packet, sizeof(packet));

	if (length < 0 && (errno == EAGAIN || errno == ENETDOWN))
		return false;
	if (length < 0 && errno != EBADMSG)
		err(1, "channel %u: read", end->channel);

	if (length < 0) {
		end->warned = true;
		gaps++;
	} else if ((size_t)length != make_packet(&expected, end->channel, packet.header.number) ||
		   memcmp(packet.words, expected.words, length) != 0) {
		damaged++;
	} else if (packet.header.number < end->next) {
		reordered++;
	} else {
		skip_to(end, packet.header.number);
		end->next++;
		packets++;
	}
	return true;
}

static int open_netdev(const char *name, bool sending)
{
	struct sockaddr_ll address = {
		.sll_family = AF_PACKET,
		.sll_protocol = sending ? 0 : htons(ETH_P_802_EX1),
		.sll_ifindex = (int)if_nametoindex(name),
	};
	int fd = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK, 0);
	/* Nothing holds a netdev's sender while its receiver waits for the CPU */
	long affordable = sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE) / 8;
	int room = sending ? 256 << 10 : (int)MIN(128 << 20, affordable);

	if (fd < 0 || !address.sll_ifindex ||
	    setsockopt(fd, SOL_SOCKET, sending ? SO_SNDBUFFORCE : SO_RCVBUFFORCE, &room,
		       sizeof(room)) ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address)))
		return -1;
	return fd;
}

static void open_endpoint(struct endpoint *end, const char *name, bool sending, int epoll)
{
	struct epoll_event event = { .events = sending ? EPOLLOUT : EPOLLIN, .data.ptr = end };
	const char *digits = name + strlen(name);

	while (digits > name && isdigit(digits[-1]))
		digits--;
	end->name = name;
	end->channel = strtoul(digits, NULL, 10);
	end->fd = name[0] == '/' ? open(name, O_NONBLOCK | (sending ? O_WRONLY : O_RDONLY)) :
				   open_netdev(name, sending);
	if (end->fd < 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, end->fd, &event))
		err(1, "%s", name);
}

static void run(int epoll, int unfinished, bool sending)
{
	while (unfinished && !(terminated && sending)) {
		static struct epoll_event events[MAX_ENDPOINTS];
		bool last_chance = terminated;
		int ready = epoll_wait(epoll, events, MAX_ENDPOINTS, QUIET_MS);

		if (asked) {
			asked = false;
			print_progress();
		}
		if (!ready && last_chance)
			return;
		for (int i = 0; i < ready; i++) {
			struct endpoint *end = events[i].data.ptr;

			for (int turn = 0; turn < TURN && end->next < count; turn++)
				if (!(sending ? send_step(end) : receive_step(end)))
					break;
			if (end->next >= count) {
				epoll_ctl(epoll, EPOLL_CTL_DEL, end->fd, NULL);
				unfinished--;
			}
		}
	}
}

static void take_signal(int number)
{
	if (number == SIGTERM)
		terminated = true;
	else
		asked = true;
}

int main(int argc, char **argv)
{
	int epoll = epoll_create1(0);
	bool sending;

	total = argc - 5;
	if (total < 1 || total > MAX_ENDPOINTS)
		errx(2, "usage: traffic send|receive COUNT MIN-LENGTH MAX-LENGTH ENDPOINT...");
	sending = strcmp(argv[1], "send") == 0;
	count = strtoul(argv[2], NULL, 10) ?: ULONG_MAX;
	min_length = strtoul(argv[3], NULL, 10);
	max_length = strtoul(argv[4], NULL, 10);
	if (min_length < sizeof(struct header) || min_length > max_length ||
	    max_length > MAX_PACKET)
		errx(2, "lengths go from %zu to %d", sizeof(struct header), MAX_PACKET);

	signal(SIGTERM, take_signal);
	signal(SIGUSR1, take_signal);
	for (int i = 0; i < total; i++)
		open_endpoint(&endpoints[i], argv[5 + i], sending, epoll);
	fputs("ready\n", stderr);
	if (atexit(print_totals))
		errx(1, "atexit");

	run(epoll, total, sending);
	for (int i = 0; i < total; i++) {
		if (sending && !terminated && fsync(endpoints[i].fd) && errno != EINVAL)
			err(1, "%s: fsync", argv[5 + i]);
		if (!sending && count != ULONG_MAX && endpoints[i].next < count)
			skip_to(&endpoints[i], count);
	}
	return 0;
}
