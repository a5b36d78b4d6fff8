// SPDX-License-Identifier: GPL-2.0
/* Prints a netdev's totals from the queue statistics, which no Debian 12 tool reads. */
#include <err.h>
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <net/if.h>
#include <stdio.h>

/* From linux/netdev.h, which is newer than Debian 12's headers */
enum { QSTATS_GET = 12 };
enum { IFINDEX = 1, RX_PACKETS = 8, RX_BYTES, TX_PACKETS, TX_BYTES, ATTRIBUTES };

static char buffer[32768];
static unsigned long long values[ATTRIBUTES];

static int keep_values(const struct nlmsghdr *reply, void *unused)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN) {
		unsigned int type = mnl_attr_get_type(attr), len = mnl_attr_get_payload_len(attr);

		if (type < ATTRIBUTES)
			values[type] = len == 8 ? mnl_attr_get_u64(attr) :
				       len == 4 ? mnl_attr_get_u32(attr) : mnl_attr_get_u16(attr);
	}
	return MNL_CB_OK;
}

static struct nlmsghdr *start_request(uint16_t family, uint8_t command, uint16_t flags)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct genlmsghdr *generic = mnl_nlmsg_put_extra_header(request, sizeof(*generic));

	request->nlmsg_type = family;
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	generic->cmd = command;
	return request;
}

static void ask(struct mnl_socket *netlink, const struct nlmsghdr *request)
{
	ssize_t len = mnl_socket_sendto(netlink, request, request->nlmsg_len);

	if (len >= 0)
		len = mnl_socket_recvfrom(netlink, buffer, sizeof(buffer));
	if (len < 0 || mnl_cb_run(buffer, len, 0, 0, keep_values, NULL) < 0)
		err(1, "netlink");
}

int main(int argc, char **argv)
{
	struct mnl_socket *netlink = mnl_socket_open(NETLINK_GENERIC);
	struct nlmsghdr *request;

	if (argc != 2 || !netlink)
		errx(2, "usage: queue-stats NETDEV");

	request = start_request(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, 0);
	mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, "netdev");
	ask(netlink, request);

	request = start_request(values[CTRL_ATTR_FAMILY_ID], QSTATS_GET, NLM_F_DUMP);
	mnl_attr_put_u32(request, IFINDEX, if_nametoindex(argv[1]));
	ask(netlink, request);
	printf("rx %llu %llu tx %llu %llu\n", values[RX_PACKETS], values[RX_BYTES],
	       values[TX_PACKETS], values[TX_BYTES]);
	return 0;
}
