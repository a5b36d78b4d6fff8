/* SPDX-License-Identifier: GPL-2.0 */
/* A set-up on its way to and from the driver */
#ifndef ILKNCTL_SETUP_NETLINK_H
#define ILKNCTL_SETUP_NETLINK_H

#include "port.h"

void settings_read(const struct nlattr *nest, struct settings *settings);
void channel_rule_read(const struct nlattr *nest, struct channel_rule *rule);

void setup_get(const struct port *port, struct setup *setup);
struct nlmsghdr *setup_request(const struct port *port, const struct setup *setup);
void setup_apply(const struct port *port, const struct setup *setup);
void settings_apply(const struct port *port, const struct settings *settings);

#endif
