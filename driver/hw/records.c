// SPDX-License-Identifier: GPL-2.0
/* What the card says of the records in a packed ring's buffers. */

#include "records.h"

static_assert(sizeof(struct ilkn_hw_record) == 32);

static struct ilkn_record_totals ilkn_records_totals(const struct ilkn_desc *desc, u32 len)
{
	return (struct ilkn_record_totals) {
		.len = len,
		.packets = le32_to_cpu(READ_ONCE(desc->totals.packets)),
		.bytes = le32_to_cpu(READ_ONCE(desc->totals.bytes)),
	};
}

static bool ilkn_records_check(struct ilkn_ring *ring, const struct ilkn_record_totals *totals,
			       bool len_is_sane)
{
	if (len_is_sane && totals->packets <= totals->bytes &&
	    (u64)totals->packets * ILKN_RECORD_HEADER + totals->bytes <= totals->len)
		return true;

	ilkn_hw_fault(ring->hw, "a completion has an impossible length or flags");
	return false;
}

bool ilkn_records_received(struct ilkn_ring *ring, const struct ilkn_completion *buffer,
			   struct ilkn_record_totals *totals, u64 *first_time)
{
	const struct ilkn_desc *desc = ilkn_ring_desc(ring, ring->next);
	const struct ilkn_rx_stamp *stamps = ilkn_desc_stamp(desc);

	*totals = ilkn_records_totals(desc, buffer->len);
	*first_time = le64_to_cpu(stamps[1].arrival);
	return ilkn_records_check(ring, totals,
				  buffer->len >= ILKN_RECORD_HEADER && !(buffer->len % 8));
}

struct ilkn_record_totals ilkn_records_sent(struct ilkn_ring *ring, u16 index, u32 chain_len)
{
	const struct ilkn_desc *desc = ilkn_ring_desc(ring, index);
	struct ilkn_record_totals totals;

	totals = ilkn_records_totals(desc, le32_to_cpu(READ_ONCE(desc->len)));
	return ilkn_records_check(ring, &totals, totals.len <= chain_len) ?
	       totals : (struct ilkn_record_totals) { };
}

struct ilkn_record_totals ilkn_records_sent_before_stop(struct ilkn_ring *ring, u32 chain_len)
{
	struct ilkn_record_totals totals = { };
	u32 regs = ring->queue->regs;

	if (ilkn_hw_faulted(ring->hw))
		return totals;

	totals.len = ilkn_read(ring->hw, regs + ILKN_QUEUE_REG_SENT_LEN);
	totals.packets = ilkn_read(ring->hw, regs + ILKN_QUEUE_REG_SENT_PACKETS);
	totals.bytes = ilkn_read(ring->hw, regs + ILKN_QUEUE_REG_SENT_BYTES);
	return ilkn_records_check(ring, &totals, totals.len < chain_len) ?
	       totals : (struct ilkn_record_totals) { };
}

void ilkn_records_set_delay(struct ilkn_ring *ring, u16 usecs)
{
	ilkn_write(ring->hw, ring->queue->regs + ILKN_QUEUE_REG_PACK_DELAY, usecs);
}
