// SPDX-License-Identifier: GPL-2.0
/* What the card writes to an RX ring, checked. */

#include "completion.h"

static bool ilkn_completion_is_sane(u32 len, u16 flags, u32 capacity)
{
	if (flags & ~(ILKN_DESC_EOP | ILKN_DESC_ERRORS))
		return false;
	if (!(flags & ILKN_DESC_EOP))
		return !flags && len == capacity;
	return len <= capacity && (len || flags & ILKN_DESC_ERRORS);
}

static bool ilkn_ring_refuse_completion(struct ilkn_ring *ring)
{
	ilkn_hw_fault(ring->hw, "a completion has an impossible length or flags");
	return false;
}

static __always_inline bool ilkn_ring_peek_at(struct ilkn_ring *ring, u16 index,
					      struct ilkn_completion *buffer)
{
	const struct ilkn_desc *desc = ilkn_ring_desc(ring, index);
	u16 flags;
	u32 len;

	if (index == ring->head) {
		ilkn_ring_update_head(ring);
		if (index == ring->head)
			return false;
	}

	len = le32_to_cpu(READ_ONCE(desc->len));
	flags = le16_to_cpu(READ_ONCE(desc->flags));
	if (unlikely(!ilkn_completion_is_sane(len, flags,
					      ring->capacity[ilkn_ring_index(ring, index)])))
		return ilkn_ring_refuse_completion(ring);

	ilkn_completion_fill(ring, desc, len, flags, buffer);
	return true;
}

bool ilkn_ring_peek(struct ilkn_ring *ring, struct ilkn_completion *buffer)
{
	return ilkn_ring_peek_at(ring, ring->next, buffer);
}

bool ilkn_ring_peek_buffers(struct ilkn_ring *ring, struct ilkn_completion *packet)
{
	u16 index = ring->next;
	u32 total = 0;

	do {
		if (!ilkn_ring_peek_at(ring, index++, packet))
			return false;
		total += packet->len;
		if (unlikely(total > ILKN_MAX_PACKET))
			return ilkn_ring_refuse_completion(ring);
	} while (!packet->eop);

	packet->len = total;
	packet->buffers = index - ring->next;
	return true;
}

struct ilkn_arrival ilkn_ring_arrival(const struct ilkn_ring *ring,
				      const struct ilkn_completion *completion)
{
	struct ilkn_arrival arrival = { .number = completion->number };

	if (ilkn_ring_is_timed(ring)) {
		arrival.real = ilkn_clock_to_real(&ring->hw->clock, completion->time);
		arrival.phc = ilkn_clock_to_phc(&ring->hw->clock, completion->time);
	} else {
		arrival.real = ktime_get_real_ns();
	}
	return arrival;
}

struct ilkn_arrival ilkn_ring_stop_arrival(const struct ilkn_ring *ring)
{
	return (struct ilkn_arrival) { .real = ktime_get_real_ns(), .number = ring->last_number };
}
