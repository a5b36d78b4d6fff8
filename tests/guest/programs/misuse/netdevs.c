// SPDX-License-Identifier: GPL-2.0
/* Making, changing and deleting netdevs over rtnetlink, and sending through them. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "misuse.h"
#include "uapi/ilkn.h"

static char names[PORTS][CHANNELS][IFNAMSIZ];
/* Two network namespaces, and a socket in the second */
static int home, away;
static struct mnl_socket *away_socket;

static int open_namespace(void)
{
	int fd = open("/proc/self/ns/net", O_RDONLY);

	if (fd < 0)
		err(1, "/proc/self/ns/net");
	return fd;
}

void netdevs_init(void)
{
	for (int port = 0; port < PORTS; port++) {
		snprintf(names[port][0], IFNAMSIZ, "ilkn%d", port);
		for (int channel = 1; channel < CHANNELS; channel++)
			snprintf(names[port][channel], IFNAMSIZ, "ilkn%d.%d", port, channel);
	}

	home = open_namespace();
	if (unshare(CLONE_NEWNET))
		err(1, "unshare");
	away = open_namespace();
	away_socket = open_netlink(NETLINK_ROUTE);
	if (setns(home, CLONE_NEWNET))
		err(1, "setns");
}

/* 0 if there is none. Asked by ioctl, the kernel would then spend seconds on modprobe. */
uint32_t netdev_index(const char *name)
{
	char path[64], text[16] = "";
	int fd;

	snprintf(path, sizeof(path), "/sys/class/net/%s/ifindex", name);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return 0;
	if (read(fd, text, sizeof(text) - 1) < 0)
		text[0] = 0;
	close(fd);
	return strtoul(text, NULL, 10);
}

static struct nlmsghdr *start_link(uint16_t type, uint16_t flags, const char *name)
{
	struct nlmsghdr *request = start_request(type, flags);

	mnl_nlmsg_put_extra_header(request, sizeof(struct ifinfomsg));
	mnl_attr_put_strz(request, IFLA_IFNAME, name);
	return request;
}

static void put_up(struct nlmsghdr *request, bool up)
{
	struct ifinfomsg *header = mnl_nlmsg_get_payload(request);

	header->ifi_change = IFF_UP;
	header->ifi_flags = up ? IFF_UP : 0;
}

static void put_generic_options(struct nlmsghdr *request)
{
	uint8_t address[ETH_ALEN] = { one_in(4) ? 1 : 2, 0, 0, 0, 0, 1 };

	if (one_in(3))
		mnl_attr_put_u32(request, IFLA_MTU, mostly(ONE_OF(68, 1500, 9000, 65518, 65536)));
	if (one_in(8))
		mnl_attr_put(request, IFLA_ADDRESS, ETH_ALEN - one_in(8), address);
	if (one_in(8))
		mnl_attr_put_u32(request, IFLA_TXQLEN, below(100));
}

/* Comes last, so that damage to it spares the rest */
static void put_own_options(struct nlmsghdr *request, bool is_new)
{
	struct nlattr *info = mnl_attr_nest_start(request, IFLA_LINKINFO);
	struct nlattr *data;

	mnl_attr_put_strz(request, IFLA_INFO_KIND, "ilkn");
	data = mnl_attr_nest_start(request, IFLA_INFO_DATA);
	if (one_in(is_new ? 2 : 8))
		mnl_attr_put_u32(request, IFLA_ILKN_MODE, mostly(below(3)));
	if (one_in(3))
		mnl_attr_put_u8(request, IFLA_ILKN_FCS, mostly(below(2)));
	if (one_in(3))
		mnl_attr_put_u8(request, IFLA_ILKN_PAD, mostly(below(2)));
	if (one_in(16))
		mnl_attr_put_u32(request, IFLA_ILKN_CHANNEL, CHANNELS + awkward_number() % 70000);
	mnl_attr_nest_end(request, data);
	mnl_attr_nest_end(request, info);
}

static int add(uint32_t port, uint32_t channel)
{
	uint32_t parent = netdev_index(names[port][one_in(16) ? netdev_channel() : 0]);
	struct nlmsghdr *request = start_link(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL,
					      names[port][channel]);
	void *own;
	int error;

	put_up(request, one_in(8));
	mnl_attr_put_u32(request, IFLA_LINK, parent);
	put_generic_options(request);
	if (one_in(16))
		mnl_attr_put_u32(request, IFLA_NUM_TX_QUEUES, below(3));
	own = mnl_nlmsg_get_payload_tail(request);
	put_own_options(request, true);
	sometimes_damage(request, own);
	error = ask(NETLINK_ROUTE, request);
	/* Mapping a ring's pages is most of the cost of going up and down */
	if (!error)
		resize_rings(names[port][channel], 64, 64);
	return error;
}

const char *netdev_name(uint32_t port, uint32_t channel)
{
	return names[port][channel];
}

static const char *have_netdev(uint32_t port, uint32_t channel)
{
	for (int i = 0; i < 3 && !netdev_index(names[port][channel]); i++)
		add(port, channel);
	return names[port][channel];
}

const char *some_netdev(void)
{
	uint32_t port = below(PORTS);

	return have_netdev(port, netdev_channel());
}

static int delete(const char *name)
{
	return ask(NETLINK_ROUTE, start_link(RTM_DELLINK, 0, name));
}

static int set_up(const char *name, bool up)
{
	struct nlmsghdr *request = start_link(RTM_SETLINK, 0, name);

	put_up(request, up);
	return ask(NETLINK_ROUTE, request);
}

static uint32_t added_channel(void)
{
	return netdev_channel() ?: CHANNELS - 1;
}

int call_link_add(void)
{
	uint32_t port = below(PORTS), channel = added_channel();

	if (!one_in(8))
		delete(names[port][channel]);
	return add(port, channel);
}

int call_link_set(void)
{
	const char *name = some_netdev();
	struct nlmsghdr *request = start_link(RTM_NEWLINK, 0, name);

	if (one_in(2))
		put_up(request, one_in(2));
	put_generic_options(request);
	if (one_in(3)) {
		void *own = mnl_nlmsg_get_payload_tail(request);

		put_own_options(request, false);
		sometimes_damage(request, own);
	}
	return ask(NETLINK_ROUTE, request);
}

int call_link_delete(void)
{
	uint32_t port = below(PORTS);

	return delete(have_netdev(port, one_in(16) ? 0 : added_channel()));
}

static struct nlmsghdr *start_move(const char *name, int namespace)
{
	struct nlmsghdr *request = start_link(RTM_SETLINK, 0, name);

	mnl_attr_put_u32(request, IFLA_NET_NS_FD, namespace);
	put_up(request, one_in(2));
	return request;
}

/* To another namespace and back */
int call_link_move(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	const char *name = some_netdev();
	int error;

	pthread_mutex_lock(&lock);
	error = ask(NETLINK_ROUTE, start_move(name, away));
	let_others_call(below(4));
	ask_on(away_socket, start_move(name, home));
	pthread_mutex_unlock(&lock);
	return error;
}

static int send_frames(const char *name, uint32_t channel)
{
	struct sockaddr_ll to = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(ETH_P_802_EX1),
		.sll_ifindex = netdev_index(name),
	};
	/* Closing one takes long */
	static __thread int fd;
	int bypass = one_in(4), error = 0;

	fd = fd ?: socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK, 0);
	if (fd < 0 || setsockopt(fd, SOL_PACKET, PACKET_QDISC_BYPASS, &bypass, sizeof(bypass)))
		err(1, "packet socket");

	for (uint32_t left = one_in(8) ? 100 : 1 + below(4); left; left--) {
		size_t len = packet_length();

		error = errno_of(sendto(fd, bytes_to_send(channel, len), len, 0, (void *)&to,
					sizeof(to)));
	}
	return error;
}

int send_on_netdev(uint32_t port, uint32_t channel)
{
	return set_up(have_netdev(port, channel), true) ?:
	       send_frames(names[port][channel], channel);
}

int call_packet_socket(void)
{
	uint32_t port = below(PORTS), channel = netdev_channel();

	if (!one_in(4))
		set_up(have_netdev(!port, channel), true);
	return send_on_netdev(port, channel);
}

/* Brings a netdev up with what XDP needs, as far as its mode allows, and returns its index. */
uint32_t prepare_for_xdp(uint32_t port, uint32_t channel)
{
	struct nlmsghdr *request = start_link(RTM_NEWLINK, 0, have_netdev(port, channel));
	struct nlattr *info, *data;

	put_up(request, true);
	mnl_attr_put_u32(request, IFLA_MTU, ETH_DATA_LEN);
	info = mnl_attr_nest_start(request, IFLA_LINKINFO);
	mnl_attr_put_strz(request, IFLA_INFO_KIND, "ilkn");
	data = mnl_attr_nest_start(request, IFLA_INFO_DATA);
	mnl_attr_put_u8(request, IFLA_ILKN_FCS, 0);
	mnl_attr_put_u8(request, IFLA_ILKN_PAD, 0);
	mnl_attr_nest_end(request, data);
	mnl_attr_nest_end(request, info);
	ask(NETLINK_ROUTE, request);
	return netdev_index(names[port][channel]);
}

void netdevs_restore(void)
{
	for (int port = 0; port < PORTS; port++) {
		for (int channel = 1; channel < CHANNELS; channel++) {
			delete(names[port][channel]);
			ask_on(away_socket, start_link(RTM_DELLINK, 0, names[port][channel]));
		}
		errno = set_up(names[port][0], false);
		if (errno)
			err(1, "taking %s down", names[port][0]);
	}
}
