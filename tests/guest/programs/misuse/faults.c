// SPDX-License-Identifier: GPL-2.0
/* Faults of the cable and the card, resets and removal. Each step mends what it broke. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "misuse.h"
#include "uapi/ilkn_hw.h"

#define DRIVER		"/sys/bus/pci/drivers/ilkn"
#define LINE		256
#define FAULTY_STEPS	12

/* One fault at a time: a card with stuck registers would not bind. */
static pthread_mutex_t fault_lock = PTHREAD_MUTEX_INITIALIZER;
static char addresses[PORTS][NAME_MAX + 1];
static FILE *host;

void faults_init(void)
{
	char link[LINE], folder[PATH_MAX];

	for (int port = 0; port < PORTS; port++) {
		snprintf(link, sizeof(link), "/sys/class/net/ilkn%d/device", port);
		if (!realpath(link, folder))
			err(1, "%s", link);
		snprintf(addresses[port], sizeof(addresses[port]), "%s", basename(folder));
	}
	host = fopen("/run/ilkn-fault.port", "r+");
	if (!host)
		err(1, "/run/ilkn-fault.port");
}

const char *pci_address(uint32_t port)
{
	return addresses[port];
}

/* As ilkn-fault does it, without the cost of starting a program */
static void set_property(uint32_t port, const char *name, const char *value)
{
	char answer[LINE], *refusal;

	dprintf(fileno(host), "%d %c %s=%s\n", getpid(), 'a' + port, name, value);
	do {
		if (!fgets(answer, sizeof(answer), host))
			errx(1, "the host did not answer");
	} while (strtol(answer, &refusal, 10) != getpid());
	if (refusal[strspn(refusal, "\n ")])
		errx(1, "%s=%s:%s", name, value, refusal);
}

static int write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY), error;

	if (fd < 0)
		return errno;
	error = errno_of(write(fd, text, strlen(text)));
	close(fd);
	return error;
}

static int reset_card(uint32_t port)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/bus/pci/devices/%s/reset", addresses[port]);
	return write_file(path, "1");
}

static int suffer(const char *name, const char *value, const char *mended)
{
	uint32_t port = below(PORTS);
	int error = 0;

	pthread_mutex_lock(&fault_lock);
	set_property(port, name, value);
	let_others_call(1 + below(FAULTY_STEPS));
	set_property(port, name, mended);
	/* The driver may have given the card up */
	if (!strcmp(name, "stuck"))
		error = reset_card(port);
	pthread_mutex_unlock(&fault_lock);
	return error;
}

int call_cable_fault(void)
{
	static const char * const faults[][3] = {
		{ "flip-bit", "1", "none" },
		{ "ber", "1e-5", "0" },
		{ "ber", "2:1e-2", "0" },
		{ "cut", "all", "none" },
		{ "cut", "3", "none" },
		{ "skew", "1:300", "none" },
		{ "skew", "0:4096", "none" },
		{ "invert", "2", "none" },
		{ "lane-order", "reverse", "straight" },
		{ "repeater-ppm", "-100", "0" },
		{ "oob-cut", "on", "off" },
		{ "oob-ber", "1e-3", "0" },
	};
	const char * const *fault = faults[below(COUNT_OF(faults))];

	return suffer(fault[0], fault[1], fault[2]);
}

/* One that the driver reads once it is bound */
static uint32_t live_register(void)
{
	uint32_t queue = ILKN_QUEUE_BASE + below(4) * ILKN_QUEUE_STRIDE;
	uint32_t ring = queue + ONE_OF(ILKN_TX_RING_BASE, ILKN_RX_RING_BASE);
	uint32_t lane = ILKN_LANE_BASE + below(4) * ILKN_LANE_STRIDE;

	switch (below(5)) {
	case 0:
		return queue + ONE_OF(ILKN_QUEUE_REG_FIFO_LEVEL, ILKN_QUEUE_REG_OVERFLOWS,
				      ILKN_QUEUE_REG_DISCARDS);
	case 1:
		return ring + ONE_OF(ILKN_RING_REG_STATUS, ILKN_RING_REG_XOFF_COUNT,
				     ILKN_RING_REG_XOFF_NS);
	case 2:
		return lane + ONE_OF(ILKN_LANE_REG_STATUS, ILKN_LANE_REG_SYNC_SPACING,
				     ILKN_LANE_REG_SKEW, ILKN_LANE_COUNTER_BASE);
	default:
		return ONE_OF(ILKN_REG_ID, ILKN_REG_ZERO, ILKN_REG_RESET, ILKN_REG_CLOCK,
			      ILKN_REG_TEST_DMA, ILKN_REG_LINK_STATUS, ILKN_REG_COMMIT,
			      ILKN_REG_FLOW_STATE, ILKN_REG_PEER_CALENDAR, ILKN_REG_PEER_BURST_MAX,
			      ILKN_REG_PEER_BURST_SHORT, ILKN_LINK_COUNTER_BASE);
	}
}

static void make_up_lie(char *text)
{
	switch (below(4)) {
	case 0:
		snprintf(text, LINE, "length:%u", awkward_number());
		break;
	case 1:
		snprintf(text, LINE, "flags:%u", awkward_number() & UINT16_MAX);
		break;
	case 2:
		/* Far off: no driver can tell a head that is slightly early from a true one */
		snprintf(text, LINE, "%cx-head:%u", ONE_OF('r', 't'), 0x4000 + below(0x8000));
		break;
	default:
		snprintf(text, LINE, "event:%u",
			 mostly(below(4) << 16 | below(300)) & ~ILKN_EVENT_PHASE);
	}
}

int call_card_fault(void)
{
	char text[LINE];
	uint32_t offset, value;

	switch (below(8)) {
	case 0:
		snprintf(text, sizeof(text), "%u", 1 + below(20));
		return suffer("lose-interrupts", text, "0");
	case 1:
		return suffer("stuck", "all:0xffffffff", "none");
	case 2:
	case 3:
		offset = live_register();
		value = awkward_number();
		snprintf(text, sizeof(text), "%#x:%#x", offset, value);
		return suffer("stuck", text, "none");
	default:
		make_up_lie(text);
		return suffer("lie", text, "none");
	}
}

int call_reset(void)
{
	return reset_card(below(PORTS));
}

/* With one card away at a time, each comes back under its old number. */
int call_rebind(void)
{
	const char *address = addresses[below(PORTS)];

	pthread_mutex_lock(&fault_lock);
	errno = write_file(DRIVER "/unbind", address) ?: write_file(DRIVER "/bind", address);
	if (errno)
		err(1, "binding %s again", address);
	pthread_mutex_unlock(&fault_lock);
	return 0;
}
