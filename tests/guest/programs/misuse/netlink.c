// SPDX-License-Identifier: GPL-2.0
/* Netlink requests: starting, damaging and sending them. */
#include <linux/genetlink.h>
#include <sys/socket.h>

#include "misuse.h"

/* Enough for two calendars that are too long */
#define REQUEST_BYTES	(128 * 1024)
#define REPLY_BYTES	32768

static __thread uint32_t request_buffer[REQUEST_BYTES / 4];
static __thread uint32_t reply_buffer[REPLY_BYTES / 4];

struct nlmsghdr *start_request(uint16_t type, uint16_t flags)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(request_buffer);

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
	return request;
}

struct nlmsghdr *start_generic(uint16_t family, uint8_t command, uint16_t flags)
{
	struct nlmsghdr *request = start_request(family, flags);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	header->cmd = command;
	return request;
}

/* Only after @from, so that the request still comes to our driver. */
void sometimes_damage(struct nlmsghdr *request, void *from)
{
	size_t len = (char *)mnl_nlmsg_get_payload_tail(request) - (char *)from;
	uint8_t *bytes = from;

	if (!len || !one_in(8))
		return;
	if (one_in(4)) {
		request->nlmsg_len -= 1 + below(len);
		return;
	}
	for (uint32_t left = 1 + below(3); left; left--)
		bytes[below(len)] ^= one_in(2) ? 1U << below(8) : below(256);
}

struct mnl_socket *open_netlink(int bus)
{
	struct mnl_socket *netlink = mnl_socket_open(bus);
	int on = 1;

	if (!netlink || mnl_socket_setsockopt(netlink, NETLINK_CAP_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(netlink, NETLINK_EXT_ACK, &on, sizeof(on)))
		err(1, "netlink socket");
	return netlink;
}

static int converse(struct mnl_socket *netlink, const struct nlmsghdr *request,
		    void (*take)(const struct nlmsghdr *reply, void *context), void *context)
{
	/* devlink sends NLMSG_DONE outside dumps too, ahead of the ACK */
	uint16_t end = (request->nlmsg_flags & NLM_F_DUMP) == NLM_F_DUMP ? NLMSG_DONE : NLMSG_ERROR;

	if (mnl_socket_sendto(netlink, request, request->nlmsg_len) < 0)
		return errno;

	for (;;) {
		int len = mnl_socket_recvfrom(netlink, reply_buffer, sizeof(reply_buffer));
		const struct nlmsghdr *reply = (void *)reply_buffer;

		if (len < 0)
			err(1, "netlink reply to type %u", request->nlmsg_type);
		for (; mnl_nlmsg_ok(reply, len); reply = mnl_nlmsg_next(reply, &len)) {
			if (reply->nlmsg_type == NLMSG_ERROR || reply->nlmsg_type == end)
				return -*(int *)mnl_nlmsg_get_payload(reply);
			if (take)
				take(reply, context);
		}
	}
}

int ask_on(struct mnl_socket *netlink, const struct nlmsghdr *request)
{
	return converse(netlink, request, NULL, NULL);
}

int ask(int bus, const struct nlmsghdr *request)
{
	static __thread struct mnl_socket *sockets[MAX_LINKS];

	if (!sockets[bus])
		sockets[bus] = open_netlink(bus);
	return ask_on(sockets[bus], request);
}

static void take_family_id(const struct nlmsghdr *reply, void *id)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN)
		if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
			*(uint16_t *)id = mnl_attr_get_u16(attr);
}

uint16_t find_family(const char *name)
{
	struct nlmsghdr *request = start_generic(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, 0);
	struct mnl_socket *netlink = open_netlink(NETLINK_GENERIC);
	uint16_t id = 0;

	mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, name);
	if (converse(netlink, request, take_family_id, &id))
		errx(1, "the kernel has no netlink family %s", name);
	mnl_socket_close(netlink);
	return id;
}
