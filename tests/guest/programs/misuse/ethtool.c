// SPDX-License-Identifier: GPL-2.0
/* Calls of ethtool, by ioctl and by netlink, and of devlink. */
#include <linux/devlink.h>
#include <linux/ethtool_netlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "misuse.h"

#define REPLY_WORDS	8192

static uint16_t ethtool_family, devlink_family;
static int any_socket;

void ethtool_init(void)
{
	ethtool_family = find_family(ETHTOOL_GENL_NAME);
	devlink_family = find_family(DEVLINK_GENL_NAME);
	any_socket = socket(AF_INET, SOCK_DGRAM, 0);
	if (any_socket < 0)
		err(1, "socket");
}

static int ethtool_ioctl(const char *name, void *command)
{
	struct ifreq request = { .ifr_data = command };

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	return netdev_index(name) ? errno_of(ioctl(any_socket, SIOCETHTOOL, &request)) : ENODEV;
}

/* For the commands that start with two words, and are followed by their reply */
static int ethtool_words(uint32_t command, uint32_t argument)
{
	static __thread uint32_t words[REPLY_WORDS];

	memset(words, 0, 256);
	words[0] = command;
	words[1] = argument;
	if (command == ETHTOOL_GREGS)
		((struct ethtool_regs *)words)->len = below(sizeof(words) / 2);
	return ethtool_ioctl(some_netdev(), words);
}

/* Every message has its header as attribute 1 */
static struct nlmsghdr *start_ethtool(uint8_t command, const char *name, uint32_t flags)
{
	struct nlmsghdr *request = start_generic(ethtool_family, command, 0);
	struct nlattr *header = mnl_attr_nest_start(request, ETHTOOL_A_LINKSTATE_HEADER);

	mnl_attr_put_strz(request, ETHTOOL_A_HEADER_DEV_NAME, name);
	mnl_attr_put_u32(request, ETHTOOL_A_HEADER_FLAGS, flags);
	mnl_attr_nest_end(request, header);
	return request;
}

int call_ethtool_get(void)
{
	uint32_t command, flags;

	if (one_in(3)) {
		command = ONE_OF(ETHTOOL_MSG_LINKSTATE_GET, ETHTOOL_MSG_LINKMODES_GET,
				 ETHTOOL_MSG_PAUSE_GET, ETHTOOL_MSG_PRIVFLAGS_GET);
		flags = command == ETHTOOL_MSG_PAUSE_GET ? ETHTOOL_FLAG_STATS : 0;
		return ask(NETLINK_GENERIC, start_ethtool(command, some_netdev(), flags));
	}
	command = ONE_OF(ETHTOOL_GSET, ETHTOOL_GDRVINFO, ETHTOOL_GREGS, ETHTOOL_GCOALESCE,
			 ETHTOOL_GRINGPARAM, ETHTOOL_GPAUSEPARAM, ETHTOOL_GSTRINGS, ETHTOOL_GSTATS,
			 ETHTOOL_GPFLAGS, ETHTOOL_GET_TS_INFO);
	return ethtool_words(command, command == ETHTOOL_GSTRINGS ? below(4) : 0);
}

int resize_rings(const char *name, uint32_t rx, uint32_t tx)
{
	struct ethtool_ringparam rings = {
		.cmd = ETHTOOL_SRINGPARAM,
		.rx_pending = rx,
		.tx_pending = tx,
	};

	return ethtool_ioctl(name, &rings);
}

/* The largest RX rings take seconds to map on the debug kernel, so they are left out. */
static int set_rings(void)
{
	uint32_t rx = one_in(8) ? below(512) : ONE_OF(64, 64, 128);
	uint32_t tx = mostly(64 << below(4));

	return resize_rings(some_netdev(), rx, tx);
}

static int set_moderation(void)
{
	struct ethtool_coalesce moderation = { .cmd = ETHTOOL_SCOALESCE };

	moderation.rx_coalesce_usecs = mostly(below(2000));
	moderation.tx_coalesce_usecs = mostly(below(2000));
	moderation.rx_max_coalesced_frames = mostly(below(100));
	moderation.tx_max_coalesced_frames = mostly(below(100));
	return ethtool_ioctl(some_netdev(), &moderation);
}

static int set_feature(const char *name, const char *feature, bool on)
{
	struct nlmsghdr *request = start_ethtool(ETHTOOL_MSG_FEATURES_SET, name, 0);
	struct nlattr *wanted = mnl_attr_nest_start(request, ETHTOOL_A_FEATURES_WANTED);
	struct nlattr *bits = mnl_attr_nest_start(request, ETHTOOL_A_BITSET_BITS);
	struct nlattr *bit = mnl_attr_nest_start(request, ETHTOOL_A_BITSET_BITS_BIT);

	mnl_attr_put_strz(request, ETHTOOL_A_BITSET_BIT_NAME, feature);
	if (on)
		mnl_attr_put(request, ETHTOOL_A_BITSET_BIT_VALUE, 0, "");
	mnl_attr_nest_end(request, bit);
	mnl_attr_nest_end(request, bits);
	mnl_attr_nest_end(request, wanted);
	return ask(NETLINK_GENERIC, request);
}

static int loop_back_briefly(void)
{
	const char *name = one_in(2) ? "ilkn0" : "ilkn1";
	int error = set_feature(name, "loopback", true);

	let_others_call(below(8));
	return set_feature(name, "loopback", false) ?: error;
}

int call_ethtool_set(void)
{
	switch (below(6)) {
	case 0:
		return set_moderation();
	case 1:
		return ethtool_words(ETHTOOL_SPFLAGS, mostly(below(4)));
	case 2:
		return ethtool_words(ONE_OF(ETHTOOL_SSG, ETHTOOL_SGRO, ETHTOOL_RESET), below(2));
	case 3:
		return loop_back_briefly();
	default:
		return set_rings();
	}
}

/* The call succeeds even if the card fails the test. */
int call_self_test(void)
{
	return ethtool_words(ETHTOOL_TEST, one_in(2) ? ETH_TEST_FL_OFFLINE : 0);
}

int call_devlink(void)
{
	uint8_t command = ONE_OF(DEVLINK_CMD_INFO_GET, DEVLINK_CMD_HEALTH_REPORTER_GET,
				 DEVLINK_CMD_HEALTH_REPORTER_DIAGNOSE);
	struct nlmsghdr *request = start_generic(devlink_family, command, 0);

	mnl_attr_put_strz(request, DEVLINK_ATTR_BUS_NAME, "pci");
	mnl_attr_put_strz(request, DEVLINK_ATTR_DEV_NAME, pci_address(below(PORTS)));
	if (command != DEVLINK_CMD_INFO_GET)
		mnl_attr_put_strz(request, DEVLINK_ATTR_HEALTH_REPORTER_NAME, "link");
	return ask(NETLINK_GENERIC, request);
}
