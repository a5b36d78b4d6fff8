/* SPDX-License-Identifier: GPL-2.0 */
/* What the card writes to an RX ring, checked. The rules of ring.h hold here too. */
#ifndef _ILKN_HW_COMPLETION_H
#define _ILKN_HW_COMPLETION_H

#include "ring.h"

/**
 * struct ilkn_completion - what the card says of a received buffer or packet
 * @time: the card's clock, if ilkn_ring_is_timed()
 * @number: the packet's place among those of all channels, from 1, or 0 if the
 *	card does not say. A gap has that of the packet before it.
 * @len: bytes received
 * @hash: of its flow, if the ring takes hashes
 * @checksum: of the whole packet, if the ring takes checksums
 * @errors: ILKN_DESC_ERRORS bits. Any of them voids the packet, and marks a gap.
 * @buffers: how many buffers this covers. All but the last are full.
 * @eop: whether the packet ends here
 * @user: bits 31:24 of the packet's first burst
 * @hash_type: ILKN_HASH_*, unchecked
 */
struct ilkn_completion {
	u64 time;
	u64 number;
	u32 len;
	u32 hash;
	__sum16 checksum;
	u16 errors;
	u16 buffers;
	bool eop;
	u8 user;
	u8 hash_type;
};

/**
 * struct ilkn_arrival - when a packet or a gap arrived
 * @real: CLOCK_REALTIME, in nanoseconds
 * @phc: the PTP hardware clock likewise, or 0 if that is not known
 * @number: as in struct ilkn_completion
 */
struct ilkn_arrival {
	u64 real;
	u64 phc;
	u64 number;
};

static inline const struct ilkn_rx_stamp *ilkn_desc_stamp(const struct ilkn_desc *desc)
{
	return (const void *)(desc + 1);
}

static inline u64 ilkn_desc_number(const struct ilkn_ring *ring, const struct ilkn_desc *desc)
{
	return ring->hw->number_base + le64_to_cpu(ilkn_desc_stamp(desc)->number);
}

/* The length and the flags are read once and then checked, as the card could change them. */
static __always_inline void ilkn_completion_fill(struct ilkn_ring *ring,
						 const struct ilkn_desc *desc, u32 len, u16 flags,
						 struct ilkn_completion *buffer)
{
	buffer->len = len;
	buffer->errors = flags & ILKN_DESC_ERRORS;
	buffer->buffers = 1;
	buffer->eop = flags & ILKN_DESC_EOP;
	buffer->user = desc->user;
	/* The sum is in the packet's own byte order */
	buffer->checksum = (__force __sum16)desc->sum;
	buffer->hash = le32_to_cpu(desc->rss.hash);
	buffer->hash_type = ring->hashed ? le16_to_cpu(desc->rss.hash_type) : 0;
	if (ring->stamped) {
		buffer->time = le64_to_cpu(ilkn_desc_stamp(desc)->arrival);
		buffer->number = ilkn_desc_number(ring, desc);
		ring->last_number = buffer->number;
	} else {
		buffer->time = le64_to_cpu(desc->time);
		buffer->number = 0;
	}
}

/**
 * ilkn_ring_peek() - read and check the completion of the buffer at ring->next
 * @ring: an RX ring that has been started
 * @buffer: where it goes
 *
 * Context: Any.
 * Return: false if there is none yet, or if it raised a fault.
 */
bool ilkn_ring_peek(struct ilkn_ring *ring, struct ilkn_completion *buffer);

/* The slow path of ilkn_ring_peek_packet() */
bool ilkn_ring_peek_buffers(struct ilkn_ring *ring, struct ilkn_completion *packet);

/**
 * ilkn_ring_peek_packet() - the same for a whole packet or gap, from ring->next on
 * @ring: an RX ring that has been started
 * @packet: where it goes
 *
 * Context: Any.
 * Return: false until all of it has arrived, or if it raised a fault.
 */
static __always_inline bool ilkn_ring_peek_packet(struct ilkn_ring *ring,
						  struct ilkn_completion *packet)
{
	u16 index = ring->next;
	const struct ilkn_desc *desc = ilkn_ring_desc(ring, index);
	u32 len;

	/* Nearly every packet is good, and in one buffer */
	if (unlikely(index == ring->head || READ_ONCE(desc->flags) != cpu_to_le16(ILKN_DESC_EOP)))
		return ilkn_ring_peek_buffers(ring, packet);
	len = le32_to_cpu(READ_ONCE(desc->len));
	if (unlikely(!len || len > ring->capacity[ilkn_ring_index(ring, index)]))
		return ilkn_ring_peek_buffers(ring, packet);

	ilkn_completion_fill(ring, desc, len, ILKN_DESC_EOP, packet);
	return true;
}

/**
 * ilkn_ring_arrival() - tell when a packet or a gap arrived
 * @ring: an RX ring, which has not been started again since
 * @completion: from that ring
 *
 * Context: Any.
 * Return: its arrival; the present, if the completion has no time.
 */
struct ilkn_arrival ilkn_ring_arrival(const struct ilkn_ring *ring,
				      const struct ilkn_completion *completion);

/**
 * ilkn_ring_stop_arrival() - the same for the gap that stopping a ring leaves
 * @ring: an RX ring that has just been stopped
 *
 * Context: Any.
 * Return: the present.
 */
struct ilkn_arrival ilkn_ring_stop_arrival(const struct ilkn_ring *ring);

#endif /* _ILKN_HW_COMPLETION_H */
