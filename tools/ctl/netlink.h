/* SPDX-License-Identifier: GPL-2.0 */
/* Requests to the driver's generic netlink family, and the attributes of its replies */
#ifndef ILKNCTL_NETLINK_H
#define ILKNCTL_NETLINK_H

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <stdbool.h>
#include <stdint.h>

#include "uapi/ilkn_netlink.h"

/* The largest message is a calendar, which is one attribute and so under 64 KiB */
#define NETLINK_RECEIVE_BYTES (128 << 10)

/* How a request ended */
struct verdict {
	int error;		/* 0, or a positive errno */
	bool inconsistent;	/* things changed during the dump */
	char message[512];	/* the reason for an error, or else a warning */
};

typedef void reply_handler(const struct nlmsghdr *reply, void *context);

uint16_t netlink_family(void);
struct mnl_socket *netlink_subscribe(void);

struct nlmsghdr *request_new(uint8_t command, uint16_t flags, size_t extra_bytes);
struct verdict request_try(struct nlmsghdr *request, reply_handler *handler, void *context);
struct verdict request_run(struct nlmsghdr *request, reply_handler *handler, void *context);

void index_message(const struct nlmsghdr *message, const struct nlattr **table, int max);
void index_nest(const struct nlattr *nest, const struct nlattr **table, int max);
uint32_t attr_u32(const struct nlattr *attr);
uint64_t attr_u64(const struct nlattr *attr);
const char *attr_string(const struct nlattr *attr);

#endif
