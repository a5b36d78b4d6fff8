/* SPDX-License-Identifier: GPL-2.0 */
/* The registers that a queue's two rings share. */
#ifndef _ILKN_HW_QUEUE_H
#define _ILKN_HW_QUEUE_H

#include "hw.h"

/**
 * struct ilkn_hw_queue - one of the card's queues
 * @hw: the card
 * @index: its number
 * @regs: the offset of its register block
 * @vector: the vector that takes its events
 * @idle_events: events since the head of either ring last moved
 */
struct ilkn_hw_queue {
	struct ilkn_hw *hw;
	u32 index;
	u32 regs;
	u32 vector;
	atomic_t idle_events;
};

/**
 * struct ilkn_channel_settings - what a queue is told about its channel
 * @max_packet: the longest packet, in bytes
 * @weight: its share of the link among the queues of its priority
 * @priority: higher ones are served first
 */
struct ilkn_channel_settings {
	u32 max_packet;
	u16 weight;
	u16 priority;
};

/**
 * struct ilkn_rss - how a channel's packets are spread over its queues
 * @control: ILKN_QUEUE_REG_RSS
 * @key: of the hash
 * @table: for each value of the hash's low bits, a queue's place among the channel's
 */
struct ilkn_rss {
	u32 control;
	u8 key[ILKN_RSS_KEY_BYTES];
	u8 table[ILKN_RSS_TABLE_SIZE];
};

static inline bool ilkn_hw_queue_is_secondary(const struct ilkn_hw_queue *queue)
{
	return queue->index >= queue->hw->caps.queues;
}

/**
 * ilkn_hw_queue_init() - describe a queue; this touches no register
 * @queue: the description
 * @hw: a card whose events are allocated
 * @index: the queue's number
 *
 * Context: Probe.
 */
void ilkn_hw_queue_init(struct ilkn_hw_queue *queue, struct ilkn_hw *hw, u32 index);

/**
 * ilkn_hw_queue_bind() - give a queue its channel and its vector
 * @queue: a queue whose rings are stopped
 * @channel: the channel's number
 *
 * Context: Needs the register lock.
 */
void ilkn_hw_queue_bind(struct ilkn_hw_queue *queue, u32 channel);

/**
 * ilkn_hw_queue_configure() - program a queue's limit and scheduling
 * @queue: the queue, whose rings may be running
 * @settings: the values
 *
 * Context: Needs the register lock.
 */
void ilkn_hw_queue_configure(struct ilkn_hw_queue *queue,
			     const struct ilkn_channel_settings *settings);

/**
 * ilkn_hw_queue_set_rss() - program the hash and the indirection table, until the next bind
 * @queue: a primary queue, on a card with ILKN_FEATURE_RSS
 * @rss: the values
 * @entries: for each place that the table names, 0 for @queue or a secondary's number
 *
 * Context: Needs the register lock.
 */
void ilkn_hw_queue_set_rss(struct ilkn_hw_queue *queue, const struct ilkn_rss *rss,
			   const u16 *entries);

/**
 * ilkn_hw_queue_arm() - ask for one event, which will disarm both rings
 * @queue: the queue
 * @bits: ilkn_ring_arm_bits() of one ring or both
 *
 * Context: Any, while those rings cannot be stopped.
 */
void ilkn_hw_queue_arm(struct ilkn_hw_queue *queue, u32 bits);

/**
 * ilkn_hw_queue_count_event() - raise a fault if events come with nothing completed
 * @queue: the queue that an event named
 *
 * Context: Any.
 */
void ilkn_hw_queue_count_event(struct ilkn_hw_queue *queue);

/**
 * ilkn_hw_queue_fifo_level() - read how full the receive FIFO is
 * @queue: the queue
 *
 * Context: Needs the register lock.
 * Return: bytes.
 */
u32 ilkn_hw_queue_fifo_level(struct ilkn_hw_queue *queue);

/**
 * ilkn_hw_queue_discards() - read what the FIFO held when the RX ring stopped
 * @queue: the queue
 *
 * Context: Needs the register lock.
 * Return: packets, or 0 for a number that cannot be true.
 */
u32 ilkn_hw_queue_discards(struct ilkn_hw_queue *queue);

/**
 * ilkn_hw_queue_drops() - read how many packets have come with no RX ring to take them
 * @queue: the queue, which counts for its last channel even while it is stopped
 * @last: the card's count at the last call, which this updates; 0 after a reset
 *
 * Context: Needs the register lock.
 * Return: packets since the last call; always 0 without ILKN_FEATURE_DROPS.
 */
u64 ilkn_hw_queue_drops(struct ilkn_hw_queue *queue, u64 *last);

#endif /* _ILKN_HW_QUEUE_H */
