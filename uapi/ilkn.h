/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * What programs use on one channel: the ioctls of /dev/ilknN/chM, and the
 * attributes of the "ilkn" link type. See Documentation/using/chardev.rst.
 */
#ifndef _UAPI_ILKN_H
#define _UAPI_ILKN_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define ILKN_API_VERSION	3

/*
 * The ioctls' structures only grow at the end. The driver takes their size from
 * the ioctl number: it zeroes what it does not know in a reply, and requires
 * zeros there in a request.
 */

/**
 * struct ilkn_info - what an open file stands for
 * @version: ILKN_API_VERSION of the driver
 * @port: the N of /dev/ilknN
 * @channel: the channel
 * @max_packet: the channel's largest packet, in bytes
 */
struct ilkn_info {
	__u32 version;
	__u32 port;
	__u32 channel;
	__u32 max_packet;
};

/* Fail with EMSGSIZE rather than write or read part of a packet */
#define ILKN_OPTION_STRICT	0x1
/* From version 3: each read and write moves whole records, as many as it can */
#define ILKN_OPTION_BATCH	0x2

/**
 * struct ilkn_options - the settings of one open file
 * @flags: ILKN_OPTION_*
 * @user_byte: bits 31:24 for the packets written from now on
 * @reserved: zero
 */
struct ilkn_options {
	__u32 flags;
	__u8 user_byte;
	__u8 reserved[3];
};

/* Only in packed rings: the packet goes on in the next buffer */
#define ILKN_RECORD_MORE	0x0001
/* Any of these bits makes the record a gap, which has no data */
#define ILKN_RECORD_GAP		0xff00

/**
 * struct ilkn_record - comes before each packet, in batch mode and in packed rings
 * @length: the bytes of data that follow, which are padded to a multiple of 8
 * @flags: ILKN_RECORD_*; zero to send
 * @user_byte: bits 31:24
 * @reserved: zero
 * @time_ns: as in struct ilkn_packet_info
 * @card_time_ns: likewise
 * @number: likewise
 *
 * The last three are ignored when sending. In packed rings the card writes the
 * record, so they are not final; see struct ilkn_span.
 */
struct ilkn_record {
	__le32 length;
	__le16 flags;
	__u8 user_byte;
	__u8 reserved;
	__aligned_le64 time_ns;
	__aligned_le64 card_time_ns;
	__aligned_le64 number;
};

#define ILKN_RECORD_SIZE(length) (sizeof(struct ilkn_record) + (((length) + 7) & ~7U))

#define ILKN_MAX_DEPTH		0x4000000

/**
 * struct ilkn_depth - how much a file queues in each direction, from version 3
 * @rx_bytes: for reading. In a request, 0 leaves it as it is.
 * @tx_bytes: for writing, likewise
 */
struct ilkn_depth {
	__u32 rx_bytes;
	__u32 tx_bytes;
};

/**
 * struct ilkn_packet_info - the packet or gap that the last read met
 * @time_ns: CLOCK_REALTIME when it arrived; 0 before the first read
 * @length: its whole length; 0 for a gap
 * @remaining: the bytes of it that are still to be read
 * @user_byte: bits 31:24 as received
 * @reserved: zero
 * @card_time_ns: from version 3, as in struct ilkn_stamp
 * @number: likewise
 */
struct ilkn_packet_info {
	__aligned_u64 time_ns;
	__u32 length;
	__u32 remaining;
	__u8 user_byte;
	__u8 reserved[7];
	__aligned_u64 card_time_ns;
	__aligned_u64 number;
};

/**
 * struct ilkn_counters - a channel's totals since the driver was bound
 * @tx_packets: packets that have left the card
 * @tx_bytes: their bytes
 * @tx_dropped: packets discarded before they were sent
 * @tx_xoffs: times that flow control stopped the channel
 * @tx_xoff_ns: how long it was stopped
 * @rx_packets: good packets delivered
 * @rx_bytes: their bytes
 * @rx_dropped: good packets discarded unread
 * @rx_gaps: places where a packet was damaged or may have been lost
 * @rx_crc_errors: gaps from CRC24, framing or control word errors
 * @rx_frame_errors: gaps from a missing SOP or EOP
 * @rx_length_errors: gaps from a packet that was too long or too short
 * @rx_aborts: gaps from an error EOP
 * @rx_fcs_errors: Ethernet frames with a wrong FCS
 * @rx_overflows: packets lost to a full FIFO
 * @rx_xoffs: times that the FIFO asked the peer to stop
 * @rx_xoff_ns: how long it asked so
 */
struct ilkn_counters {
	__aligned_u64 tx_packets;
	__aligned_u64 tx_bytes;
	__aligned_u64 tx_dropped;
	__aligned_u64 tx_xoffs;
	__aligned_u64 tx_xoff_ns;
	__aligned_u64 rx_packets;
	__aligned_u64 rx_bytes;
	__aligned_u64 rx_dropped;
	__aligned_u64 rx_gaps;
	__aligned_u64 rx_crc_errors;
	__aligned_u64 rx_frame_errors;
	__aligned_u64 rx_length_errors;
	__aligned_u64 rx_aborts;
	__aligned_u64 rx_fcs_errors;
	__aligned_u64 rx_overflows;
	__aligned_u64 rx_xoffs;
	__aligned_u64 rx_xoff_ns;
};

/* Mapped rings, from version 2. See Documentation/using/zero-copy.rst. */
#define ILKN_RINGS_RX		0x1
#define ILKN_RINGS_DMABUF	0x2
/* From version 3, with ILKN_RINGS_RX: a ring of struct ilkn_stamp follows the results */
#define ILKN_RINGS_STAMPS	0x4
/*
 * From version 3: each request is a buffer of records. With ILKN_RINGS_RX it needs
 * ILKN_RINGS_STAMPS, and a ring of struct ilkn_span follows the stamps.
 */
#define ILKN_RINGS_PACKED	0x8

#define ILKN_RINGS_MAX_ENTRIES	16384
#define ILKN_RINGS_MAX_SIZE	0x40000000
#define ILKN_PACKED_MAX_SIZE	0x4000000000ULL
#define ILKN_PACKED_MAX_BUFFER	0x40000000

/**
 * struct ilkn_rings_setup - the memory and the rings for one direction
 * @flags: ILKN_RINGS_RX to receive and not send, and the other ILKN_RINGS_*
 * @entries: of each ring; a power of two
 * @address: of the memory, or its offset in the dma-buf; a multiple of the page size
 * @size: of the memory; a multiple of the page size
 * @dmabuf: with ILKN_RINGS_DMABUF its descriptor, and otherwise zero
 * @reserved: zero, unless it is @delay_us
 * @delay_us: to receive with ILKN_RINGS_PACKED, how long a buffer may wait for more
 *	records after its first, up to 65535
 */
struct ilkn_rings_setup {
	__u32 flags;
	__u32 entries;
	__aligned_u64 address;
	__aligned_u64 size;
	__s32 dmabuf;
	union {
		__u32 reserved;
		__u32 delay_us;
	};
};

/**
 * struct ilkn_rings_header - starts the mapping; the requests follow, then the results
 * @submitted: requests that the program has written, ever
 * @consumed: results that it has read
 * @program_reserved: zero
 * @completed: results that the driver has written
 * @driver_reserved: ignore
 *
 * Request and result N are in slot N modulo the entries of their rings.
 */
struct ilkn_rings_header {
	__u32 submitted;
	__u32 consumed;
	__u32 program_reserved[30];
	__u32 completed;
	__u32 driver_reserved[31];
};

/**
 * struct ilkn_request - a packet to send, or a buffer to fill
 * @offset: in the registered memory
 * @length: in bytes
 * @user_byte: bits 31:24 of a packet to send; zero for a buffer
 * @flags: zero
 * @reserved: zero
 */
struct ilkn_request {
	__aligned_u64 offset;
	__u32 length;
	__u8 user_byte;
	__u8 flags;
	__u16 reserved;
};

/* The packet goes on in the next buffer */
#define ILKN_RESULT_MORE	0x1

/**
 * struct ilkn_result - what became of a request
 * @time_ns: when receiving, CLOCK_REALTIME when the packet or gap arrived
 * @length: bytes sent, or put in the buffer
 * @error: zero, or an errno
 * @flags: ILKN_RESULT_*
 * @user_byte: bits 31:24 as received
 */
struct ilkn_result {
	__aligned_u64 time_ns;
	__u32 length;
	__u16 error;
	__u8 flags;
	__u8 user_byte;
};

/**
 * struct ilkn_stamp - more about the arrival that result N tells of, in slot N
 * @card_time_ns: the port's PTP hardware clock then, or 0 if that is not known
 * @number: rises with each packet of the link, whatever its channel, or is 0 if
 *	the card does not number them. A gap's lies between those of its neighbours.
 */
struct ilkn_stamp {
	__aligned_u64 card_time_ns;
	__aligned_u64 number;
};

/**
 * struct ilkn_span - how to finish the records in the buffer that result N tells of, in slot N
 * @first_clock: the card_time_ns in its first record, which is the card's own count
 * @last_clock: that in its last
 * @first_time_ns: CLOCK_REALTIME at the first. The result has it for the last.
 * @first_card_time_ns: the PTP hardware clock then. The stamp has it for the last.
 * @number_base: to be added to each record's number
 *
 * The times of the other records lie between those, in proportion.
 */
struct ilkn_span {
	__aligned_u64 first_clock;
	__aligned_u64 last_clock;
	__aligned_u64 first_time_ns;
	__aligned_u64 first_card_time_ns;
	__aligned_u64 number_base;
};

#define ILKN_RINGS_BYTES(entries) (sizeof(struct ilkn_rings_header) + \
	(entries) * (sizeof(struct ilkn_request) + sizeof(struct ilkn_result)))
#define ILKN_STAMPED_RINGS_BYTES(entries) (sizeof(struct ilkn_rings_header) + \
	(entries) * (sizeof(struct ilkn_request) + sizeof(struct ilkn_result) + \
		     sizeof(struct ilkn_stamp)))
#define ILKN_PACKED_RX_RINGS_BYTES(entries) (sizeof(struct ilkn_rings_header) + \
	(entries) * (sizeof(struct ilkn_request) + sizeof(struct ilkn_result) + \
		     sizeof(struct ilkn_stamp) + sizeof(struct ilkn_span)))

#define ILKN_IOC_MAGIC		0xbb

#define ILKN_IOC_GET_INFO	_IOR(ILKN_IOC_MAGIC, 0x40, struct ilkn_info)
#define ILKN_IOC_GET_OPTIONS	_IOR(ILKN_IOC_MAGIC, 0x41, struct ilkn_options)
#define ILKN_IOC_SET_OPTIONS	_IOW(ILKN_IOC_MAGIC, 0x42, struct ilkn_options)
#define ILKN_IOC_GET_PACKET	_IOR(ILKN_IOC_MAGIC, 0x43, struct ilkn_packet_info)
#define ILKN_IOC_GET_COUNTERS	_IOR(ILKN_IOC_MAGIC, 0x44, struct ilkn_counters)
/* The first returns a new descriptor, to map, to poll, and for the second */
#define ILKN_IOC_CREATE_RINGS	_IOW(ILKN_IOC_MAGIC, 0x45, struct ilkn_rings_setup)
#define ILKN_IOC_SYNC_RINGS	_IO(ILKN_IOC_MAGIC, 0x46)
#define ILKN_IOC_GET_DEPTH	_IOR(ILKN_IOC_MAGIC, 0x47, struct ilkn_depth)
#define ILKN_IOC_SET_DEPTH	_IOW(ILKN_IOC_MAGIC, 0x48, struct ilkn_depth)

/* IFLA_INFO_DATA of a channel netdev */
enum {
	IFLA_ILKN_UNSPEC,
	IFLA_ILKN_CHANNEL,	/* u32; by default the number after the name's last dot */
	IFLA_ILKN_MODE,		/* u32, enum ilkn_mode */
	IFLA_ILKN_FCS,		/* u8, 0 or 1: add and check an Ethernet FCS */
	IFLA_ILKN_PAD,		/* u8, 0 or 1: pad Ethernet frames to 60 bytes */
	__IFLA_ILKN_MAX
};

#define IFLA_ILKN_MAX (__IFLA_ILKN_MAX - 1)

enum ilkn_mode {
	ILKN_MODE_ETHER,
	ILKN_MODE_RAWIP,
	ILKN_MODE_RAW,
};

#endif /* _UAPI_ILKN_H */
