/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The contract between the Interlaken card and its driver. Both sides include
 * this file; Documentation/hardware/datasheet.rst explains every name.
 */
#ifndef _UAPI_ILKN_HW_H
#define _UAPI_ILKN_HW_H

#include <linux/types.h>

#define ILKN_PCI_VENDOR			0x1234
#define ILKN_PCI_DEVICE			0x494c
#define ILKN_BAR_REGISTERS		0
#define ILKN_BAR_MSIX			2

/* No card exceeds these */
#define ILKN_MAX_LANES			24
#define ILKN_MAX_CHANNELS		65536
#define ILKN_MAX_QUEUES			4096
#define ILKN_MAX_SECONDARIES		4096
#define ILKN_MAX_VECTORS		64
#define ILKN_MAX_CALENDAR		2048
#define ILKN_MAX_PACKET			65536
#define ILKN_MAX_PACKED_BUFFER		0x40000000
#define ILKN_MAX_CHAIN			64
#define ILKN_MAX_WEIGHT			255
#define ILKN_MAX_PRIORITY		7
#define ILKN_MAX_TEST_DMA		4096
#define ILKN_MAX_DRAINS			16
#define ILKN_MIN_RING			64
#define ILKN_MAX_RING			16384
#define ILKN_MIN_RX_BUFFER		1024

/* Identity, capabilities and tests */
#define ILKN_REG_ID			0x0000
#define   ILKN_ID_MAGIC			0x494c4b4e
#define ILKN_REG_VERSION		0x0004
#define   ILKN_VERSION_MINOR		0x0000ffff
#define   ILKN_VERSION_MAJOR		0xffff0000
#define   ILKN_THIS_MAJOR		1
#define   ILKN_THIS_MINOR		2
#define ILKN_REG_ZERO			0x0008
#define ILKN_REG_SCRATCH		0x000c
#define ILKN_REG_RESET			0x0010
#define   ILKN_RESET_BUSY		0x00000001
#define ILKN_REG_CLOCK			0x0018
#define ILKN_REG_CAP_FEATURES		0x0040
#define   ILKN_FEATURE_COALESCE		0x00000001
#define   ILKN_FEATURE_CLOCK		0x00000002
#define   ILKN_FEATURE_CHECKSUM		0x00000004
#define   ILKN_FEATURE_SEGMENT		0x00000008
#define   ILKN_FEATURE_DIAGNOSTICS	0x00000010
#define   ILKN_FEATURE_DRAIN		0x00000020
#define   ILKN_FEATURE_DROPS		0x00000040
#define   ILKN_FEATURE_OOB_SETTINGS	0x00000080
#define   ILKN_FEATURE_FLUSH		0x00000100
#define   ILKN_FEATURE_RX_STAMP		0x00000200
#define   ILKN_FEATURE_TX_STAMP		0x00000400
#define   ILKN_FEATURE_RSS		0x00000800
#define   ILKN_FEATURE_PACKED		0x00001000
#define ILKN_REG_CAP_LANES		0x0044
#define ILKN_REG_CAP_LANE_RATE		0x0048
#define ILKN_REG_CAP_CHANNELS		0x004c
#define ILKN_REG_CAP_QUEUES		0x0050
#define ILKN_REG_CAP_VECTORS		0x0054
#define ILKN_REG_CAP_FIFO		0x0058
#define ILKN_REG_CAP_CALENDAR		0x005c
#define ILKN_REG_CAP_XOFF_DELAY		0x0060
#define ILKN_REG_CAP_DESKEW		0x0064
#define ILKN_REG_CAP_SECONDARIES	0x0068
#define ILKN_REG_TEST_EVENT		0x00c0
#define ILKN_REG_TEST_DMA_LEN		0x00c4
#define ILKN_REG_TEST_DMA_ADDR		0x00c8
#define ILKN_REG_TEST_DMA		0x00d0
#define   ILKN_TEST_DMA_BUSY		0x00000001
#define   ILKN_TEST_DMA_FAILED		0x00000002

/* The link */
#define ILKN_REG_LINK_CONTROL		0x0100
#define   ILKN_LINK_ENABLE		0x00000001
#define   ILKN_LINK_DRAIN		0x00000002
#define ILKN_REG_LINK_STATUS		0x0104
#define   ILKN_LINK_UP			0x00000001
#define   ILKN_LINK_ALIGNED		0x00000002
#define   ILKN_LINK_PEER_OK		0x00000004
#define   ILKN_LINK_OOB_OK		0x00000008
#define   ILKN_LINK_XOFF		0x00000010
#define   ILKN_LINK_CHANGES		0xffff0000
#define ILKN_REG_LINK_ARM		0x0108
#define ILKN_REG_COMMIT			0x010c
#define   ILKN_COMMIT_BUSY		0x00000001
#define   ILKN_COMMIT_REFUSED		0x00000002
#define ILKN_REG_FLOW_SELECT		0x0110
#define ILKN_REG_FLOW_STATE		0x0114
#define   ILKN_FLOW_TX_XON		0x00000001
#define   ILKN_FLOW_RX_XON		0x00000002
#define ILKN_REG_PEER_CALENDAR		0x0118
#define ILKN_REG_PEER_BURST_MAX		0x011c
#define ILKN_REG_PEER_BURST_SHORT	0x0120

/* With ILKN_FEATURE_DIAGNOSTICS */
#define ILKN_REG_PEER_BURST_CUT		0x0124
#define ILKN_REG_PEER_BURST_LEAST	0x0128
#define ILKN_REG_PEER_MULTI_USE		0x012c
#define ILKN_REG_UNCLAIMED_CHANNEL	0x0130
#define ILKN_REG_TX_HELD_PACKET		0x0134
#define ILKN_REG_RX_OPEN_PACKET		0x0138
#define   ILKN_WHICH_CHANNEL		0x0000ffff
#define   ILKN_WHICH_VALID		0x00010000

#define ILKN_LINK_COUNTER_BASE		0x0200
#define ILKN_COUNTER_STRIDE		8

enum ilkn_link_counter {
	ILKN_LINK_TX_BURSTS		= 0,
	ILKN_LINK_RX_BURSTS		= 1,
	ILKN_LINK_ALIGNMENT_LOSSES	= 2,
	ILKN_LINK_CRC24_ERRORS		= 3,
	ILKN_LINK_BURST_MAX_ERRORS	= 4,
	ILKN_LINK_BURST_SHORT_ERRORS	= 5,
	ILKN_LINK_CONTROL_ERRORS	= 6,
	ILKN_LINK_SOP_ERRORS		= 7,
	ILKN_LINK_EOP_ERRORS		= 8,
	ILKN_LINK_CALENDAR_ERRORS	= 9,
	ILKN_LINK_OOB_ERRORS		= 10,
	ILKN_LINK_UNCLAIMED_BURSTS	= 11,
	ILKN_LINK_OVERFLOWS		= 12,
	ILKN_LINK_COUNTERS		= 13,
};

/* Settings: one block each */
#define ILKN_SETTING_BASE		0x0400
#define ILKN_SETTING_STRIDE		0x10
#define ILKN_SETTING_REG_STAGED		0x0
#define ILKN_SETTING_REG_ACTIVE		0x4
#define ILKN_SETTING_REG_MIN		0x8
#define ILKN_SETTING_REG_MAX		0xc

enum ilkn_setting {
	ILKN_SET_METAFRAME		= 0,
	ILKN_SET_BURST_MAX		= 1,
	ILKN_SET_BURST_SHORT		= 2,
	ILKN_SET_BURST_MIN		= 3,
	ILKN_SET_TX_MODE		= 4,
	ILKN_SET_MULTI_USE		= 5,
	ILKN_SET_XON_LEVEL		= 6,
	ILKN_SET_XOFF_LEVEL		= 7,
	ILKN_SET_RATE			= 8,
	ILKN_SET_RATE_DEPTH		= 9,
	ILKN_SET_FLOW_CONTROL		= 10,
	ILKN_SET_OOB_STATUS		= 11,
	ILKN_SET_DIRECTION		= 12,
	ILKN_SET_TX_LANES		= 13,
	ILKN_SET_RX_LANES		= 14,
	ILKN_SET_TX_POLARITY		= 15,
	ILKN_SET_RX_POLARITY		= 16,
	ILKN_SET_IGNORE_PEER_STATUS	= 17,
	ILKN_SET_LOOPBACK		= 18,
	ILKN_SET_PRBS			= 19,
	ILKN_SET_TX_CALENDAR_LEN	= 20,
	ILKN_SET_RX_CALENDAR_LEN	= 21,
	/* With ILKN_FEATURE_OOB_SETTINGS */
	ILKN_SET_OOB_DIVIDER		= 22,
	ILKN_SET_OOB_IMPLIED_HEALTH	= 23,
	ILKN_SETTINGS			= 24,
};

#define ILKN_HW_MODE_INTERLEAVED	0
#define ILKN_HW_MODE_PACKET		1
#define ILKN_HW_MODE_PACKET_FINISH	2

#define ILKN_HW_USE_NONE		0
#define ILKN_HW_USE_CHANNEL		1
#define ILKN_HW_USE_CALENDAR		2
#define ILKN_HW_USE_USER		3

#define ILKN_HW_RATE_FULL		65536

#define ILKN_HW_FLOW_IN_BAND		0
#define ILKN_HW_FLOW_OUT_OF_BAND	1

#define ILKN_HW_DUPLEX			0
#define ILKN_HW_TX_ONLY			1
#define ILKN_HW_RX_ONLY			2

#define ILKN_HW_LOOPBACK_OFF		0
#define ILKN_HW_LOOPBACK_NEAR		1
#define ILKN_HW_LOOPBACK_FAR		2

#define ILKN_HW_PRBS_OFF		0
#define ILKN_HW_PRBS_7			1
#define ILKN_HW_PRBS_23			2
#define ILKN_HW_PRBS_31			3

/* Lanes: one block each */
#define ILKN_LANE_BASE			0x1000
#define ILKN_LANE_STRIDE		0x100
#define ILKN_LANE_REG_TX_MAP		0x00
#define ILKN_LANE_REG_RX_MAP		0x04
#define ILKN_LANE_REG_STATUS		0x08
#define   ILKN_LANE_SIGNAL		0x00000001
#define   ILKN_LANE_WORD_LOCK		0x00000002
#define   ILKN_LANE_SCRAMBLER_LOCK	0x00000004
#define   ILKN_LANE_SYNC_SEEN		0x00000008
#define   ILKN_LANE_INVERTED_SYNC_SEEN	0x00000010
#define   ILKN_LANE_PEER_LANE_OK	0x00000020
#define   ILKN_LANE_PEER_LINK_OK	0x00000040
#define   ILKN_LANE_PRBS_LOCK		0x00000080
#define   ILKN_LANE_UNUSED_SIGNAL	0x00000100
#define ILKN_LANE_REG_SYNC_SPACING	0x0c
#define ILKN_LANE_REG_SKEW		0x10
#define ILKN_LANE_COUNTER_BASE		0x40

enum ilkn_lane_counter {
	ILKN_LANE_WORD_LOCK_LOSSES	= 0,
	ILKN_LANE_SCRAMBLER_LOCK_LOSSES	= 1,
	ILKN_LANE_FRAMING_ERRORS	= 2,
	ILKN_LANE_SYNC_ERRORS		= 3,
	ILKN_LANE_SCRAMBLER_ERRORS	= 4,
	ILKN_LANE_CRC32_ERRORS		= 5,
	ILKN_LANE_SKIP_WORDS		= 6,
	ILKN_LANE_PEER_LANE_FAULTS	= 7,
	ILKN_LANE_PEER_LINK_FAULTS	= 8,
	ILKN_LANE_PRBS_BITS		= 9,
	ILKN_LANE_PRBS_ERRORS		= 10,
	ILKN_LANE_COUNTERS		= 11,
};

/* With ILKN_FEATURE_RSS: the key and the indirection table of the selected queue */
#define ILKN_REG_RSS_SELECT		0x0180
#define ILKN_RSS_KEY_BASE		0x2800
#define ILKN_RSS_TABLE_BASE		0x2a00
#define ILKN_RSS_STRIDE			4
#define ILKN_RSS_KEY_BYTES		40
#define ILKN_RSS_TABLE_SIZE		128
#define ILKN_RSS_HEADER_BYTES		96

/* Interrupt vectors: one block and one event ring each */
#define ILKN_VECTOR_BASE		0x3000
#define ILKN_VECTOR_STRIDE		0x20
#define ILKN_VECTOR_REG_ADDR		0x00
#define ILKN_VECTOR_REG_SIZE		0x08
#define ILKN_VECTOR_REG_CONTROL		0x0c
#define   ILKN_VECTOR_ENABLE		0x00000001
#define ILKN_VECTOR_REG_ACK		0x10

/* An event is one little-endian 32-bit word */
#define ILKN_EVENT_QUEUE		0x0000ffff
#define ILKN_EVENT_TYPE			0x000f0000
#define   ILKN_EVENT_TYPE_QUEUE		1
#define   ILKN_EVENT_TYPE_LINK		2
#define   ILKN_EVENT_TYPE_TEST		3
#define ILKN_EVENT_PHASE		0x80000000

/* Calendars: the entries that the card sends, and those that it receives */
#define ILKN_TX_CALENDAR_BASE		0x4000
#define ILKN_RX_CALENDAR_BASE		0x8000
#define ILKN_ENTRY_STRIDE		8
#define ILKN_ENTRY_REG_TYPE		0x0
#define   ILKN_HW_ENTRY_XOFF		0
#define   ILKN_HW_ENTRY_XON		1
#define   ILKN_HW_ENTRY_LINK		2
#define   ILKN_HW_ENTRY_CHANNELS	3
#define ILKN_ENTRY_REG_CHANNELS		0x4
#define   ILKN_ENTRY_FIRST		0x0000ffff
#define   ILKN_ENTRY_LAST		0xffff0000

/* With ILKN_FEATURE_DIAGNOSTICS: the peer's calendar, one block for each control word */
#define ILKN_PEER_WORD_BASE		0xc000
#define ILKN_PEER_WORD_STRIDE		4
#define ILKN_PEER_WORD_REG_BITS		0x0
#define   ILKN_PEER_WORD_ENTRIES	0x0000ffff
#define   ILKN_PEER_WORD_MULTI_USE	0x00ff0000

/* Queues: one block each, which holds a ring block for each direction */
#define ILKN_QUEUE_BASE			0x10000
#define ILKN_QUEUE_STRIDE		0x100
#define ILKN_QUEUE_REG_CHANNEL		0x00
#define ILKN_QUEUE_REG_VECTOR		0x04
#define ILKN_QUEUE_REG_ARM		0x08
#define   ILKN_ARM_TX_HEAD		0x00007fff
#define   ILKN_ARM_TX			0x00008000
#define   ILKN_ARM_RX_HEAD		0x7fff0000
#define   ILKN_ARM_RX			0x80000000
#define ILKN_QUEUE_REG_WEIGHT		0x0c
#define ILKN_QUEUE_REG_PRIORITY		0x10
#define ILKN_QUEUE_REG_MAX_PACKET	0x14
#define ILKN_QUEUE_REG_FIFO_LEVEL	0x18
#define ILKN_QUEUE_REG_OVERFLOWS	0x20
#define ILKN_QUEUE_REG_DISCARDS		0x28
#define ILKN_QUEUE_REG_DROPS		0x30
#define ILKN_QUEUE_REG_RSS		0x38
#define   ILKN_RSS_ETHER		0x00000001
#define   ILKN_RSS_IP			0x00000002
#define   ILKN_RSS_UDP4			0x00000100
#define   ILKN_RSS_UDP6			0x00000200
#define ILKN_QUEUE_REG_PACK_DELAY	0x3c
#define ILKN_QUEUE_REG_SENT_LEN		0x40
#define ILKN_QUEUE_REG_SENT_PACKETS	0x44
#define ILKN_QUEUE_REG_SENT_BYTES	0x48
#define ILKN_TX_RING_BASE		0x80
#define ILKN_RX_RING_BASE		0xc0

#define ILKN_RING_REG_ADDR		0x00
#define ILKN_RING_REG_HEAD_ADDR		0x08
#define ILKN_RING_REG_SIZE		0x10
#define ILKN_RING_REG_CONTROL		0x14
#define   ILKN_RING_ENABLE		0x00000001
#define   ILKN_RING_CHECKSUM		0x00000002
#define   ILKN_RING_STAMP		0x00000004
#define   ILKN_RING_HASH		0x00000008
#define   ILKN_RING_PACKED		0x00000010
#define ILKN_RING_REG_STATUS		0x18
#define   ILKN_RING_ACTIVE		0x00000001
#define   ILKN_RING_HALTED		0x00000002
#define   ILKN_RING_XOFF		0x00000004
#define ILKN_RING_REG_TAIL		0x1c
#define ILKN_RING_REG_COALESCE		0x20
#define   ILKN_COALESCE_USECS		0x0000ffff
#define   ILKN_COALESCE_COUNT		0xffff0000
#define ILKN_RING_REG_XOFF_COUNT	0x28
#define ILKN_RING_REG_XOFF_NS		0x30

/* The head word, little-endian, which the card writes to host memory */
#define ILKN_HEAD_INDEX			0x0000ffff
#define ILKN_HEAD_HALTED		0x80000000

/* What a TX descriptor with ILKN_DESC_OFFLOAD asks for its chain */
struct ilkn_offload {
	__le16 sum_start;
	__le16 sum_offset;
	__le16 mss;
	__u8 ip_start;
	__u8 header_len;
};

/* What starts a completion on a ring with ILKN_RING_HASH */
struct ilkn_rx_hash {
	__le16 checksum;
	__le16 hash_type;
	__le32 hash;
};

#define ILKN_HASH_NONE			0
#define ILKN_HASH_L3			1
#define ILKN_HASH_L4			2

/* What starts a completion on a ring with ILKN_RING_PACKED */
struct ilkn_totals {
	__le32 packets;
	__le32 bytes;
};

/* One slot of either ring. The card overwrites an RX slot to complete it. */
struct ilkn_desc {
	union {
		__le64 addr;
		__le64 time;
		__le16 sum;
		struct ilkn_offload offload;
		struct ilkn_rx_hash rss;
		struct ilkn_totals totals;
	};
	__le32 len;
	__le16 flags;
	__u8 user;
	__u8 reserved;
};

/* The second half of each slot of an RX ring with ILKN_RING_STAMP */
struct ilkn_rx_stamp {
	__le64 arrival;
	__le64 number;
};

/* The header of a record in a buffer of a ring with ILKN_RING_PACKED */
struct ilkn_hw_record {
	__le32 data_len;
	__le16 record_flags;
	__u8 user_byte;
	__u8 spare;
	__le64 host_time;
	__le64 card_time;
	__le64 sop_count;
};

#define ILKN_HW_RECORD_MORE		0x0001
#define ILKN_PACKED_RX_SLOT		64

#define ILKN_DESC_EOP			0x0001
#define ILKN_DESC_OFFLOAD		0x0002
#define ILKN_DESC_FLUSH			0x0004
#define ILKN_DESC_STAMP			0x0008
#define ILKN_DESC_DAMAGED		0x0100
#define ILKN_DESC_LINK_LOST		0x0200
#define ILKN_DESC_ABORTED		0x0400
#define ILKN_DESC_SEQUENCE		0x0800
#define ILKN_DESC_TOO_LONG		0x1000
#define ILKN_DESC_OVERFLOW		0x2000
#define ILKN_DESC_ERRORS		0xff00

#endif /* _UAPI_ILKN_HW_H */
