// SPDX-License-Identifier: GPL-2.0
/* The registers that a queue's two rings share. */

#include "queue.h"

#define ILKN_MAX_IDLE_EVENTS	256

void ilkn_hw_queue_init(struct ilkn_hw_queue *queue, struct ilkn_hw *hw, u32 index)
{
	queue->hw = hw;
	queue->index = index;
	queue->regs = ILKN_QUEUE_BASE + index * ILKN_QUEUE_STRIDE;
	queue->vector = index % hw->num_vectors;
}

void ilkn_hw_queue_bind(struct ilkn_hw_queue *queue, u32 channel)
{
	ilkn_write(queue->hw, queue->regs + ILKN_QUEUE_REG_CHANNEL, channel);
	ilkn_write(queue->hw, queue->regs + ILKN_QUEUE_REG_VECTOR, queue->vector);
	/* Its last owner may have spread packets over queues that are now another's */
	if (queue->hw->caps.features & ILKN_FEATURE_RSS && !ilkn_hw_queue_is_secondary(queue))
		ilkn_write(queue->hw, queue->regs + ILKN_QUEUE_REG_RSS, 0);
}

void ilkn_hw_queue_set_rss(struct ilkn_hw_queue *queue, const struct ilkn_rss *rss,
			   const u16 *entries)
{
	struct ilkn_hw *hw = queue->hw;
	__le32 word;
	u32 i;

	ilkn_write(hw, ILKN_REG_RSS_SELECT, queue->index);
	for (i = 0; i < ILKN_RSS_KEY_BYTES; i += sizeof(word)) {
		memcpy(&word, &rss->key[i], sizeof(word));
		ilkn_write(hw, ILKN_RSS_KEY_BASE + i, le32_to_cpu(word));
	}
	for (i = 0; i < ILKN_RSS_TABLE_SIZE; i++)
		ilkn_write(hw, ILKN_RSS_TABLE_BASE + i * ILKN_RSS_STRIDE, entries[rss->table[i]]);
	ilkn_write(hw, queue->regs + ILKN_QUEUE_REG_RSS, rss->control);
}

void ilkn_hw_queue_configure(struct ilkn_hw_queue *queue,
			     const struct ilkn_channel_settings *settings)
{
	ilkn_write(queue->hw, queue->regs + ILKN_QUEUE_REG_MAX_PACKET, settings->max_packet);
	ilkn_write(queue->hw, queue->regs + ILKN_QUEUE_REG_WEIGHT, settings->weight);
	ilkn_write(queue->hw, queue->regs + ILKN_QUEUE_REG_PRIORITY, settings->priority);
}

void ilkn_hw_queue_arm(struct ilkn_hw_queue *queue, u32 bits)
{
	/* A faulty card might answer each arming with an event at once */
	if (!ilkn_hw_faulted(queue->hw))
		ilkn_write(queue->hw, queue->regs + ILKN_QUEUE_REG_ARM, bits);
}

/*
 * A sound card raises an event only when it has passed the head that it was
 * armed with. One that disagrees about the head would be armed and fire for ever.
 */
void ilkn_hw_queue_count_event(struct ilkn_hw_queue *queue)
{
	if (atomic_inc_return(&queue->idle_events) > ILKN_MAX_IDLE_EVENTS)
		ilkn_hw_fault(queue->hw, "the card raises events and completes nothing");
}

u32 ilkn_hw_queue_fifo_level(struct ilkn_hw_queue *queue)
{
	return ilkn_read(queue->hw, queue->regs + ILKN_QUEUE_REG_FIFO_LEVEL);
}

u32 ilkn_hw_queue_discards(struct ilkn_hw_queue *queue)
{
	u64 discards = ilkn_read64(queue->hw, queue->regs + ILKN_QUEUE_REG_DISCARDS);

	/* A packed ring also loses its open buffer */
	return discards <= (queue->hw->caps.fifo + ILKN_MAX_PACKED_BUFFER / 4) / sizeof(u64) ?
	       discards : 0;
}

u64 ilkn_hw_queue_drops(struct ilkn_hw_queue *queue, u64 *last)
{
	if (!(queue->hw->caps.features & ILKN_FEATURE_DROPS))
		return 0;
	return ilkn_read_increase(queue->hw, queue->regs + ILKN_QUEUE_REG_DROPS, last);
}
