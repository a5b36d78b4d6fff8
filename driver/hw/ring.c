// SPDX-License-Identifier: GPL-2.0
/* Descriptor rings. Whatever the card writes to one is checked here. */

#include <linux/slab.h>

#include "ring.h"

/* RX buffers go back in batches, which leave room for the largest packet */
#define ILKN_RX_BATCH	16

static_assert(sizeof(struct ilkn_desc) == 16);
static_assert(PAGE_SIZE >= ILKN_MIN_RX_BUFFER && PAGE_SIZE <= ILKN_MAX_PACKET);
static_assert(ILKN_PACKET_PAGES + 1 + ILKN_RX_BATCH <= ILKN_MIN_RING);

static const struct ilkn_rx_stamp *ilkn_ring_rx_stamp(const struct ilkn_ring *ring, u16 index)
{
	return (void *)(ilkn_ring_desc(ring, index) + 1);
}

static u64 ilkn_ring_number(const struct ilkn_ring *ring, u16 index)
{
	return ring->hw->number_base + le64_to_cpu(ilkn_ring_rx_stamp(ring, index)->number);
}

static size_t ilkn_ring_head_offset(const struct ilkn_ring *ring)
{
	return ring->size * ring->slot_size;
}

static size_t ilkn_ring_bytes(const struct ilkn_ring *ring)
{
	return ilkn_ring_head_offset(ring) + sizeof(__le32);
}

static __le32 *ilkn_ring_head_word(const struct ilkn_ring *ring)
{
	return ring->slots + ilkn_ring_head_offset(ring);
}

int ilkn_ring_alloc(struct ilkn_ring *ring, struct ilkn_hw *hw, enum ilkn_dir dir, u32 size,
		    gfp_t gfp)
{
	struct device *dev = ilkn_hw_dev(hw);

	ring->hw = hw;
	ring->dir = dir;
	ring->size = size;
	ring->stamped = dir == ILKN_RX && hw->caps.features & ILKN_FEATURE_RX_STAMP;
	ring->slot_size = sizeof(struct ilkn_desc) +
			  (ring->stamped ? sizeof(struct ilkn_rx_stamp) : 0);
	if (dir == ILKN_RX) {
		ring->capacity = kvmalloc_node(size * sizeof(u32), gfp, dev_to_node(dev));
		if (!ring->capacity)
			return -ENOMEM;
	}

	ring->slots = dma_alloc_coherent(dev, ilkn_ring_bytes(ring), &ring->dma, gfp);
	if (!ring->slots) {
		kvfree(ring->capacity);
		return -ENOMEM;
	}
	return 0;
}

void ilkn_ring_free(struct ilkn_ring *ring)
{
	dma_free_coherent(ilkn_ring_dev(ring), ilkn_ring_bytes(ring), ring->slots, ring->dma);
	kvfree(ring->capacity);
}

static u32 ilkn_ring_control(const struct ilkn_ring *ring)
{
	return ILKN_RING_ENABLE | (ring->checksum ? ILKN_RING_CHECKSUM : 0) |
	       (ring->stamped ? ILKN_RING_STAMP : 0) | (ring->hashed ? ILKN_RING_HASH : 0) |
	       (ring->packed ? ILKN_RING_PACKED : 0);
}

void ilkn_ring_set_packed(struct ilkn_ring *ring, bool packed)
{
	size_t bytes = ilkn_ring_head_offset(ring);

	ring->packed = packed;
	if (ring->dir == ILKN_TX)
		return;

	if (ring->stamped)
		ring->slot_size = packed ? ILKN_PACKED_RX_SLOT :
					   sizeof(struct ilkn_desc) + sizeof(struct ilkn_rx_stamp);
	ring->size = bytes / ring->slot_size;
	if (ring->enabled) {
		ilkn_write(ring->hw, ring->regs + ILKN_RING_REG_SIZE, ring->size);
		ilkn_write(ring->hw, ring->regs + ILKN_RING_REG_CONTROL, ilkn_ring_control(ring));
	}
}

void ilkn_ring_start(struct ilkn_ring *ring, struct ilkn_hw_queue *queue)
{
	struct ilkn_hw *hw = ring->hw;

	ring->queue = queue;
	ring->regs = queue->regs + (ring->dir == ILKN_TX ? ILKN_TX_RING_BASE : ILKN_RX_RING_BASE);
	ring->next = 0;
	ring->head = 0;
	ring->kicked = 0;
	ring->tail = 0;
	*ilkn_ring_head_word(ring) = 0;
	atomic_set(&queue->idle_events, 0);
	ring->running = true;
	/* The queue's last ring may still be active. The reset will start this one. */
	if (ilkn_hw_faulted(hw))
		return;

	ilkn_write64(hw, ring->regs + ILKN_RING_REG_ADDR, ring->dma);
	ilkn_write64(hw, ring->regs + ILKN_RING_REG_HEAD_ADDR,
		     ring->dma + ilkn_ring_head_offset(ring));
	ilkn_write(hw, ring->regs + ILKN_RING_REG_SIZE, ring->size);
	/* The queue's last owner may have set it */
	if (hw->caps.features & ILKN_FEATURE_COALESCE)
		ilkn_ring_set_coalesce(ring, 0, 0);
	ilkn_write(hw, ring->regs + ILKN_RING_REG_CONTROL, ilkn_ring_control(ring));
	WRITE_ONCE(ring->enabled, true);
}

void ilkn_ring_disable(struct ilkn_ring *ring)
{
	if (!ring->enabled)
		return;

	WRITE_ONCE(ring->enabled, false);
	ilkn_write(ring->hw, ring->regs + ILKN_RING_REG_CONTROL, 0);
}

bool ilkn_ring_stop_would_wait(struct ilkn_ring *ring)
{
	return ilkn_ring_is_stopping(ring) && !ilkn_hw_faulted(ring->hw) &&
	       ilkn_read(ring->hw, ring->regs + ILKN_RING_REG_STATUS) & ILKN_RING_ACTIVE;
}

/* The owner may yet hand on completions that it has not seen. */
static void ilkn_ring_keep_last_number(struct ilkn_ring *ring)
{
	ilkn_ring_update_head(ring);
	if (ring->head != ring->next)
		ring->last_number = ilkn_ring_number(ring, ring->head - 1);
	ring->hw->last_number = max(ring->hw->last_number, ring->last_number);
}

void ilkn_ring_stop(struct ilkn_ring *ring)
{
	struct ilkn_hw *hw = ring->hw;

	ilkn_ring_disable(ring);
	if (!ilkn_hw_faulted(hw) &&
	    ilkn_wait_clear(hw, ring->regs + ILKN_RING_REG_STATUS, ILKN_RING_ACTIVE))
		ilkn_hw_fault(hw, "a ring does not stop");

	if (ilkn_hw_faulted(hw))
		ilkn_hw_stop_dma(hw);
	ring->running = false;
	if (ring->stamped)
		ilkn_ring_keep_last_number(ring);
}

void ilkn_ring_post_offload(struct ilkn_ring *ring, const struct ilkn_offload *offload)
{
	*ilkn_ring_desc(ring, ring->tail) = (struct ilkn_desc) {
		.offload = *offload,
		.flags = cpu_to_le16(ILKN_DESC_OFFLOAD),
	};
	WRITE_ONCE(ring->tail, ring->tail + 1);
}

void ilkn_ring_kick(struct ilkn_ring *ring)
{
	if (ring->kicked == ring->tail || unlikely(!ring->enabled))
		return;

	/* The owner's slots before the index; pairs with ilkn_ring_update_head() */
	smp_store_release(&ring->kicked, ring->tail);
	/* writel() orders the descriptors before the doorbell */
	ilkn_write(ring->hw, ring->regs + ILKN_RING_REG_TAIL, ring->kicked);
}

void ilkn_ring_kick_batch(struct ilkn_ring *ring)
{
	if ((u16)(ring->tail - ring->kicked) >= ILKN_RX_BATCH)
		ilkn_ring_kick(ring);
}

u16 ilkn_ring_card_head(const struct ilkn_ring *ring)
{
	return le32_to_cpu(READ_ONCE(*ilkn_ring_head_word(ring))) & ILKN_HEAD_INDEX;
}

void ilkn_ring_update_head(struct ilkn_ring *ring)
{
	u32 word = le32_to_cpu(READ_ONCE(*ilkn_ring_head_word(ring)));
	u16 head = word & ILKN_HEAD_INDEX;
	u16 kicked;

	/* Completions, data and the doorbell's index are read after the head */
	dma_rmb();
	/* Pairs with ilkn_ring_kick(), which may be called on another CPU */
	kicked = smp_load_acquire(&ring->kicked);

	if (unlikely(word & ILKN_HEAD_HALTED))
		ilkn_hw_fault(ring->hw, "the card halted a ring");
	if (unlikely((u16)(head - ring->head) > (u16)(kicked - ring->head))) {
		ilkn_hw_fault(ring->hw, "the card completed descriptors that it was not given");
	} else if (head != ring->head) {
		WRITE_ONCE(ring->head, head);
		atomic_set(&ring->queue->idle_events, 0);
	}
}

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

/* The length and the flags are read once, as the card could change them. */
static bool ilkn_ring_peek_at(struct ilkn_ring *ring, u16 index, struct ilkn_completion *buffer)
{
	u32 capacity = ring->capacity[ilkn_ring_index(ring, index)];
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
	if (unlikely(!ilkn_completion_is_sane(len, flags, capacity)))
		return ilkn_ring_refuse_completion(ring);

	*buffer = (struct ilkn_completion) {
		.len = len,
		.errors = flags & ILKN_DESC_ERRORS,
		.buffers = 1,
		.eop = flags & ILKN_DESC_EOP,
		.user = desc->user,
	};
	if (ring->checksum || ring->hashed) {
		/* The sum is in the packet's own byte order */
		buffer->checksum = (__force __sum16)desc->sum;
		buffer->hash = le32_to_cpu(desc->rss.hash);
		buffer->hash_type = le16_to_cpu(desc->rss.hash_type);
	} else {
		buffer->time = le64_to_cpu(desc->time);
	}
	if (ring->stamped) {
		buffer->time = le64_to_cpu(ilkn_ring_rx_stamp(ring, index)->arrival);
		buffer->number = ilkn_ring_number(ring, index);
		ring->last_number = buffer->number;
	}
	return true;
}

bool ilkn_ring_peek(struct ilkn_ring *ring, struct ilkn_completion *buffer)
{
	return ilkn_ring_peek_at(ring, ring->next, buffer);
}

bool ilkn_ring_peek_packet(struct ilkn_ring *ring, struct ilkn_completion *packet)
{
	struct ilkn_completion buffer;
	u16 index = ring->next;
	u32 total = 0;

	do {
		if (!ilkn_ring_peek_at(ring, index++, &buffer))
			return false;
		total += buffer.len;
		if (unlikely(total > ILKN_MAX_PACKET))
			return ilkn_ring_refuse_completion(ring);
	} while (!buffer.eop);

	*packet = buffer;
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

u64 ilkn_ring_tx_stamp(const struct ilkn_ring *ring, u16 index)
{
	return le64_to_cpu(ilkn_ring_desc(ring, index)->time);
}

u32 ilkn_ring_arm_bits(const struct ilkn_ring *ring)
{
	u32 head = ring->head & ILKN_ARM_TX_HEAD;

	return ring->dir == ILKN_TX ? ILKN_ARM_TX | head :
				      ILKN_ARM_RX | FIELD_PREP(ILKN_ARM_RX_HEAD, head);
}

void ilkn_ring_set_coalesce(struct ilkn_ring *ring, u16 usecs, u16 count)
{
	ilkn_write(ring->hw, ring->regs + ILKN_RING_REG_COALESCE,
		   FIELD_PREP(ILKN_COALESCE_USECS, usecs) | FIELD_PREP(ILKN_COALESCE_COUNT, count));
}

bool ilkn_ring_is_xoff(struct ilkn_ring *ring)
{
	return ilkn_read(ring->hw, ring->regs + ILKN_RING_REG_STATUS) & ILKN_RING_XOFF;
}
