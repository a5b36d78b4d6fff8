/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A descriptor ring. It knows buffers only by their bus addresses, so its owner
 * keeps what else it needs in an array of its own, by ilkn_ring_index().
 *
 * The owner serialises all calls on a ring, except that one context may post
 * and kick while another updates the head and moves ring->next.
 */
#ifndef _ILKN_HW_RING_H
#define _ILKN_HW_RING_H

#include <linux/dma-mapping.h>

#include "queue.h"

/* The largest packet, in buffers of one page */
#define ILKN_PACKET_PAGES	DIV_ROUND_UP(ILKN_MAX_PACKET, PAGE_SIZE)

/**
 * struct ilkn_ring - the descriptors of one direction of a queue
 * @hw: the card
 * @dev: its device, for the DMA API
 * @queue: the queue that it was last started on
 * @dir: the direction
 * @slots: the descriptors, followed by the head word
 * @dma: their bus address
 * @capacity: RX: each buffer's length as posted, since the card overwrites that
 * @regs: the offset of its register block
 * @size: how many descriptors it has; a power of two
 * @slot_size: the bytes that each takes
 * @running: whether the card may use it
 * @enabled: it is running, and has not been told to stop, so it takes doorbells
 * @checksum: RX: completions carry a checksum; set while stopped
 * @hashed: RX: completions carry a hash; likewise
 * @packed: its buffers hold records; see records.h
 * @stamped: RX: each slot has a second half, for a struct ilkn_rx_stamp
 * @last_number: RX: the number of the latest completion that was seen
 * @next: the oldest descriptor that the owner has not finished with
 * @head: the first that the card has not completed, as last read
 * @kicked: the first that the card has not been told of
 * @tail: the first that has not been posted
 *
 * The four indexes run free, with @next <= @head <= @kicked <= @tail.
 */
struct ilkn_ring {
	struct ilkn_hw *hw;
	struct device *dev;
	struct ilkn_hw_queue *queue;
	enum ilkn_dir dir;
	void *slots;
	dma_addr_t dma;
	u32 *capacity;
	u32 regs;
	u32 size;
	u32 slot_size;
	bool running;
	bool enabled;
	bool checksum;
	bool hashed;
	bool packed;
	bool stamped;
	u64 last_number;
	u16 next;
	u16 head;
	u16 kicked;
	u16 tail;
};

static inline u32 ilkn_ring_index(const struct ilkn_ring *ring, u16 index)
{
	return index & (ring->size - 1);
}

static inline struct ilkn_desc *ilkn_ring_desc(const struct ilkn_ring *ring, u16 index)
{
	return ring->slots + ilkn_ring_index(ring, index) * ring->slot_size;
}

static inline u32 ilkn_ring_used(const struct ilkn_ring *ring)
{
	return (u16)(READ_ONCE(ring->tail) - READ_ONCE(ring->next));
}

static inline u32 ilkn_ring_room(const struct ilkn_ring *ring)
{
	return ring->size - ilkn_ring_used(ring);
}

static inline bool ilkn_ring_is_stopping(const struct ilkn_ring *ring)
{
	return ring->running && !READ_ONCE(ring->enabled);
}

/* Without a stamp, a completion has room for the time or for the offloads' results. */
static inline bool ilkn_ring_is_timed(const struct ilkn_ring *ring)
{
	return ring->hw->caps.features & ILKN_FEATURE_CLOCK &&
	       (ring->stamped || !(ring->checksum || ring->hashed));
}

static inline struct device *ilkn_ring_dev(const struct ilkn_ring *ring)
{
	return ring->dev;
}

static inline enum dma_data_direction ilkn_dma_dir(enum ilkn_dir dir)
{
	return dir == ILKN_TX ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
}

/**
 * ilkn_ring_alloc() - give a ring its memory
 * @ring: zeroed
 * @hw: the card
 * @dir: the direction
 * @size: a power of two from ILKN_MIN_RING to ILKN_MAX_RING
 * @gfp: flags that allow sleeping
 *
 * Context: Sleeps.
 * Return: 0 or -ENOMEM.
 */
int ilkn_ring_alloc(struct ilkn_ring *ring, struct ilkn_hw *hw, enum ilkn_dir dir, u32 size,
		    gfp_t gfp);

/**
 * ilkn_ring_free() - undo ilkn_ring_alloc()
 * @ring: a stopped ring
 *
 * Context: Sleeps.
 */
void ilkn_ring_free(struct ilkn_ring *ring);

/**
 * ilkn_ring_start() - empty a ring, and give it to the card
 * @ring: a stopped ring
 * @queue: a queue that is bound to a channel
 *
 * Context: Needs the register lock.
 */
void ilkn_ring_start(struct ilkn_ring *ring, struct ilkn_hw_queue *queue);

/**
 * ilkn_ring_set_packed() - choose whether a ring's buffers hold records
 * @ring: a stopped ring, or to make it packed, an RX ring to which nothing has been posted
 * @packed: true only on a card with ILKN_FEATURE_PACKED
 *
 * A packed RX ring has half as many descriptors, which must be ILKN_MIN_RING or more.
 *
 * Context: Needs the register lock.
 */
void ilkn_ring_set_packed(struct ilkn_ring *ring, bool packed);

/**
 * ilkn_ring_disable() - tell the card to stop a ring, and do not wait
 * @ring: a ring in any state
 *
 * A stop may take 100 ms, so disable all rings that are to stop before waiting
 * for the first. Until ilkn_ring_stop(), the card keeps the buffers that it has,
 * and is told of no more.
 *
 * Context: Any.
 */
void ilkn_ring_disable(struct ilkn_ring *ring);

/**
 * ilkn_ring_stop_would_wait() - read whether the card still holds a disabled ring
 * @ring: a ring in any state
 *
 * Context: Any.
 * Return: true if it does, and is sound.
 */
bool ilkn_ring_stop_would_wait(struct ilkn_ring *ring);

/**
 * ilkn_ring_stop() - take a ring and its buffers back from the card
 * @ring: a running ring, disabled or not
 *
 * Its completions stay readable. A card that does not let go loses bus mastering.
 *
 * Context: Sleeps; needs the register lock.
 */
void ilkn_ring_stop(struct ilkn_ring *ring);

/**
 * ilkn_ring_post() - write a descriptor at the tail; a kick hands it over
 * @ring: a ring with room
 * @dma: the buffer
 * @len: its length
 * @flags: TX: on a packet's last buffer, ILKN_DESC_EOP and perhaps ILKN_DESC_STAMP.
 *	RX: ILKN_DESC_FLUSH. Otherwise 0.
 * @user: TX: bits 31:24 for the packet; otherwise 0
 *
 * Context: Any.
 */
static inline void ilkn_ring_post(struct ilkn_ring *ring, dma_addr_t dma, u32 len, u16 flags,
				  u8 user)
{
	u16 tail = ring->tail;
	struct ilkn_desc *desc = ilkn_ring_desc(ring, tail);

	if (ring->capacity)
		ring->capacity[ilkn_ring_index(ring, tail)] = len;
	*desc = (struct ilkn_desc) {
		.addr = cpu_to_le64(dma),
		.len = cpu_to_le32(len),
		.flags = cpu_to_le16(flags),
		.user = user,
	};
	WRITE_ONCE(ring->tail, tail + 1);
}

/**
 * ilkn_ring_post_offload() - write the descriptor that starts an offloaded packet
 * @ring: a TX ring with room
 * @offload: what the card is to do
 *
 * Context: Any.
 */
void ilkn_ring_post_offload(struct ilkn_ring *ring, const struct ilkn_offload *offload);

/**
 * ilkn_ring_kick() - ring the doorbell, if anything was posted since the last time
 * @ring: a running ring
 *
 * Context: Any.
 */
void ilkn_ring_kick(struct ilkn_ring *ring);

/**
 * ilkn_ring_kick_batch() - ring the doorbell once enough buffers have gathered
 * @ring: a running RX ring that is kept full of pages
 *
 * Context: Any.
 */
void ilkn_ring_kick_batch(struct ilkn_ring *ring);

/**
 * ilkn_ring_card_head() - look at the card's head without trusting or taking it
 * @ring: the ring
 *
 * Context: Any, even beside the owner's calls.
 * Return: the index.
 */
u16 ilkn_ring_card_head(const struct ilkn_ring *ring);

/**
 * ilkn_ring_update_head() - move ring->head over what the card has completed
 * @ring: a ring that has been started
 *
 * An impossible head, or a halt, raises a fault.
 *
 * Context: Any.
 */
void ilkn_ring_update_head(struct ilkn_ring *ring);

/**
 * ilkn_ring_tx_stamp() - read when a packet left
 * @ring: a TX ring
 * @index: a descriptor with ILKN_DESC_STAMP, from ring->next to before ring->head
 *
 * Context: Any.
 * Return: the card's clock.
 */
u64 ilkn_ring_tx_stamp(const struct ilkn_ring *ring, u16 index);

/**
 * ilkn_ring_arm_bits() - describe an event for when the card passes ring->head
 * @ring: a running ring
 *
 * Context: Any.
 * Return: its half of the argument of ilkn_hw_queue_arm().
 */
u32 ilkn_ring_arm_bits(const struct ilkn_ring *ring);

/**
 * ilkn_ring_set_coalesce() - program interrupt moderation
 * @ring: a running ring, on a card with ILKN_FEATURE_COALESCE
 * @usecs: the longest delay of an event
 * @count: completions that end the delay, or 0
 *
 * Context: Any.
 */
void ilkn_ring_set_coalesce(struct ilkn_ring *ring, u16 usecs, u16 count);

/**
 * ilkn_ring_is_xoff() - read whether flow control holds a ring
 * @ring: a running ring
 *
 * Context: Any. It reads a register, so keep it off the fast path.
 * Return: ILKN_RING_XOFF.
 */
bool ilkn_ring_is_xoff(struct ilkn_ring *ring);

#endif /* _ILKN_HW_RING_H */
