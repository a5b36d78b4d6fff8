/* SPDX-License-Identifier: GPL-2.0 */
/* Packed rings, whose buffers hold records: a header, then data and padding. */
#ifndef _ILKN_HW_RECORDS_H
#define _ILKN_HW_RECORDS_H

#include "completion.h"

#define ILKN_RECORD_HEADER	((u32)sizeof(struct ilkn_hw_record))

/**
 * struct ilkn_record_totals - what the card has put in a buffer, or sent from a chain
 * @len: the bytes of the records, with their headers and padding
 * @packets: good packets that end there
 * @bytes: the records' data
 */
struct ilkn_record_totals {
	u32 len;
	u32 packets;
	u32 bytes;
};

static inline u32 ilkn_record_size(u32 data_len)
{
	return ILKN_RECORD_HEADER + ALIGN(data_len, 8);
}

/**
 * ilkn_record_parse() - read and check a header, which may be changing under us
 * @header: the header
 * @room: the bytes from there to the end of the records
 * @record: gets the header's fields, with the number as the card counts it
 *
 * Context: Any.
 * Return: false if no card could have written it.
 */
static inline bool ilkn_record_parse(const struct ilkn_hw_record *header, u32 room,
				     struct ilkn_completion *record)
{
	u16 flags;
	u32 len;

	if (room < ILKN_RECORD_HEADER)
		return false;

	len = le32_to_cpu(READ_ONCE(header->data_len));
	flags = le16_to_cpu(READ_ONCE(header->record_flags));
	*record = (struct ilkn_completion) {
		.time = le64_to_cpu(header->card_time),
		.number = le64_to_cpu(header->sop_count),
		.len = len,
		.errors = flags & ILKN_DESC_ERRORS,
		.buffers = 1,
		.eop = flags != ILKN_HW_RECORD_MORE,
		.user = header->user_byte,
	};
	if (flags & ILKN_DESC_ERRORS)
		return !len && flags == record->errors;
	return len && len <= min_t(u32, room - ILKN_RECORD_HEADER, ILKN_MAX_PACKET) &&
	       flags <= ILKN_HW_RECORD_MORE;
}

/**
 * ilkn_records_received() - read and check the rest of a packed buffer's completion
 * @ring: a packed RX ring
 * @buffer: from ilkn_ring_peek(); its stamp is the last record's
 * @totals: where the totals go
 * @first_time: gets the card's clock at the first record
 *
 * Context: Any.
 * Return: false if it raised a fault.
 */
bool ilkn_records_received(struct ilkn_ring *ring, const struct ilkn_completion *buffer,
			   struct ilkn_record_totals *totals, u64 *first_time);

/**
 * ilkn_records_sent() - read and check how much of a completed chain was sent
 * @ring: a packed TX ring
 * @index: the chain's last descriptor, from ring->next to before ring->head
 * @chain_len: the chain's bytes. If fewer were sent, a bad record came next.
 *
 * Context: Any.
 * Return: the totals, which are zeros if it raised a fault.
 */
struct ilkn_record_totals ilkn_records_sent(struct ilkn_ring *ring, u16 index, u32 chain_len);

/**
 * ilkn_records_sent_before_stop() - the same for the first chain that did not complete
 * @ring: a packed TX ring that has just been stopped
 * @chain_len: that chain's bytes
 *
 * Context: Needs the register lock.
 * Return: the totals, which are zeros after a fault.
 */
struct ilkn_record_totals ilkn_records_sent_before_stop(struct ilkn_ring *ring, u32 chain_len);

/**
 * ilkn_records_set_delay() - program how long a buffer may wait for more records
 * @ring: a running packed RX ring
 * @usecs: the delay
 *
 * Context: Any.
 */
void ilkn_records_set_delay(struct ilkn_ring *ring, u16 usecs);

#endif /* _ILKN_HW_RECORDS_H */
