/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The "ilkn" generic netlink family: a link's settings, calendars and state.
 * Documentation/netlink/ilkn.yaml is its specification.
 */
#ifndef _UAPI_ILKN_NETLINK_H
#define _UAPI_ILKN_NETLINK_H

#define ILKN_FAMILY_NAME	"ilkn"
#define ILKN_FAMILY_VERSION	1
#define ILKN_MCGRP_MONITOR	"monitor"

enum ilkn_tx_mode {
	ILKN_TX_MODE_INTERLEAVED,
	ILKN_TX_MODE_PACKET,
	ILKN_TX_MODE_PACKET_FINISH,
};

enum ilkn_multi_use {
	ILKN_MULTI_USE_NONE,
	ILKN_MULTI_USE_CHANNEL,
	ILKN_MULTI_USE_CALENDAR,
	ILKN_MULTI_USE_USER,
};

enum ilkn_flow_control {
	ILKN_FLOW_CONTROL_IN_BAND,
	ILKN_FLOW_CONTROL_OUT_OF_BAND,
};

enum ilkn_direction {
	ILKN_DIRECTION_DUPLEX,
	ILKN_DIRECTION_TX_ONLY,
	ILKN_DIRECTION_RX_ONLY,
};

enum ilkn_loopback {
	ILKN_LOOPBACK_OFF,
	ILKN_LOOPBACK_NEAR,
	ILKN_LOOPBACK_FAR,
};

enum ilkn_prbs {
	ILKN_PRBS_OFF,
	ILKN_PRBS_7,
	ILKN_PRBS_23,
	ILKN_PRBS_31,
};

enum ilkn_entry_type {
	ILKN_ENTRY_TYPE_XOFF,
	ILKN_ENTRY_TYPE_XON,
	ILKN_ENTRY_TYPE_LINK,
	ILKN_ENTRY_TYPE_CHANNELS,
};

enum ilkn_link_state {
	ILKN_LINK_STATE_UP = 1,
	ILKN_LINK_STATE_ALIGNED = 2,
	ILKN_LINK_STATE_PEER_OK = 4,
	ILKN_LINK_STATE_OOB_OK = 8,
	ILKN_LINK_STATE_XOFF = 16,
};

enum ilkn_lane_state {
	ILKN_LANE_STATE_SIGNAL = 1,
	ILKN_LANE_STATE_WORD_LOCK = 2,
	ILKN_LANE_STATE_SCRAMBLER_LOCK = 4,
	ILKN_LANE_STATE_SYNC_SEEN = 8,
	ILKN_LANE_STATE_INVERTED_SYNC_SEEN = 16,
	ILKN_LANE_STATE_PEER_LANE_OK = 32,
	ILKN_LANE_STATE_PEER_LINK_OK = 64,
	ILKN_LANE_STATE_PRBS_LOCK = 128,
};

enum ilkn_channel_state {
	ILKN_CHANNEL_STATE_NETDEV = 1,		/* owned by a netdev that is up */
	ILKN_CHANNEL_STATE_READER = 2,
	ILKN_CHANNEL_STATE_WRITER = 4,
	ILKN_CHANNEL_STATE_DRAINING = 8,	/* a closed writer's packets wait */
	ILKN_CHANNEL_STATE_SELFTEST = 16,
	ILKN_CHANNEL_STATE_NODE = 32,		/* /dev/ilknN/chM exists */
	ILKN_CHANNEL_STATE_TX_XON = 64,		/* we may send */
	ILKN_CHANNEL_STATE_RX_XON = 128,	/* the peer may send */
	ILKN_CHANNEL_STATE_TX_ENTRY = 256,	/* named by the calendar that we send */
	ILKN_CHANNEL_STATE_RX_ENTRY = 512,	/* named by the one that we receive */
	ILKN_CHANNEL_STATE_TX_HELD = 1024,	/* behind another's unfinished packet */
	ILKN_CHANNEL_STATE_RX_HELD = 2048,	/* another's XOFF covers it */
};

/* Top level of every message. Attributes are u32 unless marked. */
enum {
	ILKN_A_PORT = 1,		/* the N of ilknN */
	ILKN_A_BUS_INFO,		/* string */
	ILKN_A_IFNAME,			/* string */
	ILKN_A_CAPS,			/* nest: ILKN_A_CAPS_* */
	ILKN_A_STATE,			/* enum ilkn_link_state */
	ILKN_A_SPEED,			/* Mbit/s */
	ILKN_A_SETTINGS,		/* nest: ILKN_A_SETTINGS_* */
	ILKN_A_LEAST,			/* likewise; without the lane maps */
	ILKN_A_GREATEST,
	ILKN_A_DEFAULTS,		/* flag: start from the defaults */
	ILKN_A_TX_CALENDAR,		/* nest, repeated: ILKN_A_CALENDAR_* */
	ILKN_A_RX_CALENDAR,
	ILKN_A_TX_CALENDAR_LEN,
	ILKN_A_RX_CALENDAR_LEN,
	ILKN_A_CHANNEL_SETTINGS,	/* nest, repeated: ILKN_A_CHANNEL_SETTINGS_* */
	ILKN_A_LANE,			/* nest, repeated: ILKN_A_LANE_* */
	ILKN_A_COUNTER,			/* nest, repeated: ILKN_A_COUNTER_* */
	ILKN_A_FINDING,			/* nest, repeated: ILKN_A_FINDING_* */
	ILKN_A_CHANNEL,
	ILKN_A_CHANNEL_STATE,		/* enum ilkn_channel_state */
	ILKN_A_TX_QUEUED,		/* descriptors waiting to be sent */
	ILKN_A_RX_FIFO_LEVEL,		/* bytes */
	ILKN_A_HINT,			/* nest, repeated: ILKN_A_FINDING_* */
	ILKN_A_PEER_CALENDAR,		/* binary: entry n in bit n % 8 of byte n / 8 */
	ILKN_A_PEER_CALENDAR_LEN,
	ILKN_A_TX_HELD_BY,		/* a channel */
	ILKN_A_RX_HELD_BY,
	ILKN_A_SNAPSHOT_ON_DATA,	/* flag: wait for a data word */
	ILKN_A_SNAPSHOT_LANE,		/* the physical receive lane */
	ILKN_A_SNAPSHOT_BITS,		/* binary: its next bits, from the top of byte 0 */
	ILKN_A_PEER_CALENDAR_PERIOD,	/* control words in band, entries out of band */
	ILKN_A_PEER_BURST_MAX,		/* bytes */

	__ILKN_A_MAX,
	ILKN_A_MAX = (__ILKN_A_MAX - 1)
};

enum {
	ILKN_A_CAPS_VERSION = 1,	/* major << 16 | minor */
	ILKN_A_CAPS_LANES,
	ILKN_A_CAPS_LANE_RATE,		/* kbit/s */
	ILKN_A_CAPS_CHANNELS,
	ILKN_A_CAPS_QUEUES,
	ILKN_A_CAPS_FIFO,
	ILKN_A_CAPS_CALENDAR,

	__ILKN_A_CAPS_MAX,
	ILKN_A_CAPS_MAX = (__ILKN_A_CAPS_MAX - 1)
};

enum {
	ILKN_A_SETTINGS_ENABLED = 1,		/* 0 or 1 */
	ILKN_A_SETTINGS_METAFRAME,
	ILKN_A_SETTINGS_BURST_MAX,
	ILKN_A_SETTINGS_BURST_SHORT,
	ILKN_A_SETTINGS_BURST_MIN,
	ILKN_A_SETTINGS_TX_MODE,		/* enum ilkn_tx_mode */
	ILKN_A_SETTINGS_MULTI_USE,		/* enum ilkn_multi_use */
	ILKN_A_SETTINGS_XON_LEVEL,
	ILKN_A_SETTINGS_XOFF_LEVEL,
	ILKN_A_SETTINGS_RATE,			/* 65536ths of the line */
	ILKN_A_SETTINGS_RATE_DEPTH,
	ILKN_A_SETTINGS_FLOW_CONTROL,		/* enum ilkn_flow_control */
	ILKN_A_SETTINGS_OOB_STATUS,		/* 0 or 1 */
	ILKN_A_SETTINGS_DIRECTION,		/* enum ilkn_direction */
	ILKN_A_SETTINGS_TX_LANES,
	ILKN_A_SETTINGS_RX_LANES,
	ILKN_A_SETTINGS_TX_POLARITY,		/* a bit for each physical lane */
	ILKN_A_SETTINGS_RX_POLARITY,
	ILKN_A_SETTINGS_IGNORE_PEER_STATUS,	/* 0 or 1 */
	ILKN_A_SETTINGS_LOOPBACK,		/* enum ilkn_loopback */
	ILKN_A_SETTINGS_PRBS,			/* enum ilkn_prbs */
	ILKN_A_SETTINGS_STALL_TIMEOUT,		/* ms */
	ILKN_A_SETTINGS_TX_LANE_MAP,		/* binary: a physical lane in each byte */
	ILKN_A_SETTINGS_RX_LANE_MAP,
	ILKN_A_SETTINGS_OOB_CLOCK,		/* the most MHz, or 0 for automatic */

	__ILKN_A_SETTINGS_MAX,
	ILKN_A_SETTINGS_MAX = (__ILKN_A_SETTINGS_MAX - 1)
};

enum {
	ILKN_A_CALENDAR_ENTRY = 1,	/* nest, repeated: ILKN_A_ENTRY_* */

	__ILKN_A_CALENDAR_MAX,
	ILKN_A_CALENDAR_MAX = (__ILKN_A_CALENDAR_MAX - 1)
};

enum {
	ILKN_A_ENTRY_TYPE = 1,		/* enum ilkn_entry_type */
	ILKN_A_ENTRY_FIRST,
	ILKN_A_ENTRY_LAST,		/* the first, if absent */

	__ILKN_A_ENTRY_MAX,
	ILKN_A_ENTRY_MAX = (__ILKN_A_ENTRY_MAX - 1)
};

enum {
	ILKN_A_CHANNEL_SETTINGS_FIRST = 1,
	ILKN_A_CHANNEL_SETTINGS_LAST,		/* the first, if absent */
	ILKN_A_CHANNEL_SETTINGS_MAX_PACKET,
	ILKN_A_CHANNEL_SETTINGS_WEIGHT,
	ILKN_A_CHANNEL_SETTINGS_PRIORITY,

	__ILKN_A_CHANNEL_SETTINGS_MAX,
	ILKN_A_CHANNEL_SETTINGS_MAX = (__ILKN_A_CHANNEL_SETTINGS_MAX - 1)
};

enum {
	ILKN_A_LANE_INDEX = 1,		/* the physical receive lane */
	ILKN_A_LANE_STATE,		/* enum ilkn_lane_state */
	ILKN_A_LANE_SYNC_SPACING,
	ILKN_A_LANE_SKEW,
	ILKN_A_LANE_COUNTER,		/* nest, repeated: ILKN_A_COUNTER_* */

	__ILKN_A_LANE_MAX,
	ILKN_A_LANE_MAX = (__ILKN_A_LANE_MAX - 1)
};

enum {
	ILKN_A_COUNTER_PAD = 1,
	ILKN_A_COUNTER_NAME,		/* string */
	ILKN_A_COUNTER_VALUE,		/* u64 */

	__ILKN_A_COUNTER_MAX,
	ILKN_A_COUNTER_MAX = (__ILKN_A_COUNTER_MAX - 1)
};

enum {
	ILKN_A_FINDING_CODE = 1,	/* string, stable: for scripts */
	ILKN_A_FINDING_LANE,
	ILKN_A_FINDING_CAUSE,		/* string */
	ILKN_A_FINDING_REMEDY,		/* string */
	ILKN_A_FINDING_CHANNEL,

	__ILKN_A_FINDING_MAX,
	ILKN_A_FINDING_MAX = (__ILKN_A_FINDING_MAX - 1)
};

enum {
	ILKN_CMD_LINK_GET = 1,
	ILKN_CMD_LINK_SET,
	ILKN_CMD_LINK_CHANGE_NTF,
	ILKN_CMD_LINK_DEL_NTF,
	ILKN_CMD_SETUP_GET,
	ILKN_CMD_STATS_GET,
	ILKN_CMD_DIAGNOSE,
	ILKN_CMD_CHANNEL_GET,
	ILKN_CMD_CHANNEL_CHANGE_NTF,
	ILKN_CMD_CHANNEL_DISCARD,
	ILKN_CMD_NODE_ADD,
	ILKN_CMD_NODE_DEL,
	ILKN_CMD_SNAPSHOT_START,
	ILKN_CMD_SNAPSHOT_GET,

	__ILKN_CMD_MAX,
	ILKN_CMD_MAX = (__ILKN_CMD_MAX - 1)
};

#endif /* _UAPI_ILKN_NETLINK_H */
