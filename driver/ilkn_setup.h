/* SPDX-License-Identifier: GPL-2.0 */
/* A link's whole set-up. A change is made on a copy, which then replaces it. */
#ifndef _ILKN_SETUP_H
#define _ILKN_SETUP_H

#include <linux/netlink.h>
#include <linux/types.h>

#include "uapi/ilkn_hw.h"

struct ilkn_port;

/* Seen from the card: it sends the TX calendar, about its receive FIFOs */
enum ilkn_dir {
	ILKN_TX,
	ILKN_RX,
	ILKN_DIRS
};

/* The driver's own settings follow the card's */
enum {
	ILKN_SET_ENABLED = ILKN_SETTINGS,
	ILKN_SET_STALL_TIMEOUT,
	ILKN_VALUES
};

struct ilkn_range {
	u32 min;
	u32 max;
	u32 initial;
};

struct ilkn_entry {
	u16 type;
	u16 first;
	u16 last;
};

struct ilkn_channel_settings {
	u32 max_packet;
	u16 weight;
	u16 priority;
};

struct ilkn_setup {
	u32 value[ILKN_VALUES];
	u8 lane_map[ILKN_DIRS][ILKN_MAX_LANES];
	struct ilkn_entry calendar[ILKN_DIRS][ILKN_MAX_CALENDAR];
	struct ilkn_channel_settings channel[];
};

extern const struct ilkn_channel_settings ilkn_channel_defaults;
extern const char * const ilkn_dir_names[ILKN_DIRS];

int ilkn_setup_init(struct ilkn_port *port);
struct ilkn_setup *ilkn_setup_defaults(const struct ilkn_port *port);
struct ilkn_setup *ilkn_setup_copy(const struct ilkn_port *port);
int ilkn_setup_check(const struct ilkn_port *port, const struct ilkn_setup *setup,
		     struct netlink_ext_ack *extack);
int ilkn_setup_commit(struct ilkn_port *port, const struct ilkn_setup *setup);
int ilkn_setup_replace(struct ilkn_port *port, struct ilkn_setup *setup,
		       struct netlink_ext_ack *extack);
u32 ilkn_setup_calendar_words(const struct ilkn_setup *setup, enum ilkn_dir dir);
bool ilkn_setup_has_entry(const struct ilkn_setup *setup, enum ilkn_dir dir, u32 channel);

#endif /* _ILKN_SETUP_H */
