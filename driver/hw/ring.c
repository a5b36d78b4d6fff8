// SPDX-License-Identifier: GPL-2.0
/* Descriptor rings: their memory, starting and stopping, doorbells and heads. */

#include <linux/slab.h>

#include "completion.h"

/* RX buffers go back in batches, which leave room for the largest packet */
#define ILKN_RX_BATCH	16

static_assert(sizeof(struct ilkn_desc) == 16);
static_assert(PAGE_SIZE >= ILKN_MIN_RX_BUFFER && PAGE_SIZE <= ILKN_MAX_PACKET);
static_assert(ILKN_PACKET_PAGES + 1 + ILKN_RX_BATCH <= ILKN_MIN_RING);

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
	ring->dev = dev;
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
		ring->last_number = ilkn_desc_number(ring, ilkn_ring_desc(ring, ring->head - 1));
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
