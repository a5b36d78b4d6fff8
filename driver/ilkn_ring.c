// SPDX-License-Identifier: GPL-2.0
/* Descriptor rings. Whatever the card writes to one is checked here. */

#include "ilkn_channel.h"

/* RX buffers go back in batches, which leave room for the largest packet */
#define ILKN_RX_BATCH	16

static_assert(sizeof(struct ilkn_desc) == 16);
static_assert(PAGE_SIZE >= ILKN_MIN_RX_BUFFER && PAGE_SIZE <= ILKN_MAX_PACKET);
static_assert(ILKN_PACKET_PAGES + 1 + ILKN_RX_BATCH <= ILKN_MIN_RING);

static size_t ilkn_ring_head_offset(const struct ilkn_ring *ring)
{
	return ring->size * sizeof(struct ilkn_desc);
}

static size_t ilkn_ring_bytes(const struct ilkn_ring *ring)
{
	return ilkn_ring_head_offset(ring) + sizeof(__le32);
}

static __le32 *ilkn_ring_head(const struct ilkn_ring *ring)
{
	return (__le32 *)&ring->descs[ring->size];
}

struct ilkn_ring *ilkn_ring_alloc(struct ilkn_channel *chan, enum ilkn_dir dir, u32 size,
				  struct ilkn_tally *tally)
{
	struct device *dev = &chan->port->pdev->dev;
	struct ilkn_ring *ring;

	ring = kvzalloc_node(struct_size(ring, slots, size), GFP_KERNEL, dev_to_node(dev));
	if (!ring)
		return NULL;

	ring->chan = chan;
	ring->port = chan->port;
	ring->tally = tally;
	ring->dir = dir;
	ring->size = size;
	ring->descs = dma_alloc_coherent(dev, ilkn_ring_bytes(ring), &ring->dma,
					 GFP_KERNEL | __GFP_NOWARN);
	if (!ring->descs) {
		kvfree(ring);
		return NULL;
	}
	return ring;
}

void ilkn_ring_free(struct ilkn_ring *ring)
{
	dma_free_coherent(ilkn_ring_dev(ring), ilkn_ring_bytes(ring), ring->descs, ring->dma);
	kvfree(ring);
}

static enum dma_data_direction ilkn_ring_dma_dir(const struct ilkn_ring *ring)
{
	return ring->dir == ILKN_TX ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
}

/*
 * A file's ring, whose slots each keep one mapped page. The pages start out
 * zeroed and serve one channel, so even a card that overstates a length shows
 * the reader nothing of anyone else's.
 */
struct ilkn_ring *ilkn_ring_alloc_paged(struct ilkn_channel *chan, enum ilkn_dir dir)
{
	struct device *dev = &chan->port->pdev->dev;
	struct ilkn_ring *ring;
	u32 i;

	ring = ilkn_ring_alloc(chan, dir, ILKN_MIN_RING, &chan->file_tally);
	if (!ring)
		return NULL;

	for (i = 0; i < ring->size; i++) {
		struct ilkn_slot *slot = &ring->slots[i];
		struct page *page;

		page = alloc_pages_node(dev_to_node(dev), GFP_KERNEL_ACCOUNT | __GFP_ZERO, 0);
		if (!page)
			goto err_free;
		slot->dma = dma_map_page(dev, page, 0, PAGE_SIZE, ilkn_ring_dma_dir(ring));
		if (dma_mapping_error(dev, slot->dma)) {
			__free_page(page);
			goto err_free;
		}
		slot->page = page;
	}
	return ring;

err_free:
	ilkn_ring_free_paged(ring);
	return NULL;
}

void ilkn_ring_free_paged(struct ilkn_ring *ring)
{
	u32 i;

	for (i = 0; i < ring->size && ring->slots[i].page; i++) {
		dma_unmap_page(ilkn_ring_dev(ring), ring->slots[i].dma, PAGE_SIZE,
			       ilkn_ring_dma_dir(ring));
		__free_page(ring->slots[i].page);
	}
	ilkn_ring_free(ring);
}

void ilkn_ring_start(struct ilkn_ring *ring)
{
	struct ilkn_channel *chan = ring->chan;
	struct ilkn_port *port = ring->port;

	lockdep_assert_held(&port->lock);

	ring->regs = ilkn_queue_base(chan) +
		     (ring->dir == ILKN_TX ? ILKN_TX_RING_BASE : ILKN_RX_RING_BASE);
	ring->next = 0;
	ring->head = 0;
	ring->kicked = 0;
	ring->tail = 0;
	ring->so_far = 0;
	ring->last_xoffs = 0;
	ring->last_xoff_ns = 0;
	ring->last_overflows = 0;
	ring->unseen = false;
	ring->watched_head = 0;
	ring->progress = jiffies;
	*ilkn_ring_head(ring) = 0;
	clear_bit(ring->dir, &chan->armed);
	atomic_set(&chan->idle_events, 0);

	ilkn_write64(port, ring->regs + ILKN_RING_REG_ADDR, ring->dma);
	ilkn_write64(port, ring->regs + ILKN_RING_REG_HEAD_ADDR,
		     ring->dma + ilkn_ring_head_offset(ring));
	ilkn_write(port, ring->regs + ILKN_RING_REG_SIZE, ring->size);
	/* The queue's last owner may have set it */
	if (port->caps.features & ILKN_FEATURE_COALESCE)
		ilkn_write(port, ring->regs + ILKN_RING_REG_COALESCE, 0);
	ilkn_write(port, ring->regs + ILKN_RING_REG_CONTROL,
		   ILKN_RING_ENABLE | (ring->checksum ? ILKN_RING_CHECKSUM : 0));
	ring->running = true;
}

/* When this returns, the card has let go of the ring and its buffers. */
void ilkn_ring_stop(struct ilkn_ring *ring)
{
	struct ilkn_port *port = ring->port;

	lockdep_assert_held(&port->lock);
	if (!ring->running)
		return;

	ilkn_write(port, ring->regs + ILKN_RING_REG_CONTROL, 0);
	if (!READ_ONCE(port->fault) &&
	    ilkn_wait_clear(port, ring->regs + ILKN_RING_REG_STATUS, ILKN_RING_ACTIVE))
		ilkn_fault(port, "a ring does not stop");

	ilkn_stats_sample_ring(ring);
	if (ring->dir == ILKN_RX) {
		u64 discards = ilkn_read64(port, ilkn_queue_base(ring->chan) +
						 ILKN_QUEUE_REG_DISCARDS);

		if (discards <= port->caps.fifo / sizeof(u64))
			ilkn_count(ring->tally, rx_dropped, discards);
	}

	if (READ_ONCE(port->fault))
		ilkn_card_stop_dma(port);
	ring->running = false;
}

/* Describes the buffer of the slot at the tail; a kick hands it over. */
void ilkn_ring_post(struct ilkn_ring *ring, u32 len, u16 flags, u8 user)
{
	struct ilkn_slot *slot = ilkn_ring_slot(ring, ring->tail);

	slot->len = len;
	if (ring->dir == ILKN_RX)
		slot->capacity = len;
	ring->descs[ring->tail & (ring->size - 1)] = (struct ilkn_desc) {
		.addr = cpu_to_le64(slot->dma),
		.len = cpu_to_le32(len),
		.flags = cpu_to_le16(flags),
		.user = user,
	};
	WRITE_ONCE(ring->tail, ring->tail + 1);
}

void ilkn_ring_post_offload(struct ilkn_ring *ring, const struct ilkn_offload *offload)
{
	ring->descs[ring->tail & (ring->size - 1)] = (struct ilkn_desc) {
		.offload = *offload,
		.flags = cpu_to_le16(ILKN_DESC_OFFLOAD),
	};
	WRITE_ONCE(ring->tail, ring->tail + 1);
}

void ilkn_ring_kick(struct ilkn_ring *ring)
{
	if (ring->kicked == ring->tail)
		return;

	/* Slots before the index; pairs with ilkn_ring_update_head() */
	smp_store_release(&ring->kicked, ring->tail);
	/* writel() orders the descriptors before the doorbell */
	ilkn_write(ring->port, ring->regs + ILKN_RING_REG_TAIL, ring->kicked);
}

void ilkn_ring_kick_batch(struct ilkn_ring *ring)
{
	if ((u16)(ring->tail - ring->kicked) >= ILKN_RX_BATCH)
		ilkn_ring_kick(ring);
}

u32 ilkn_ring_head_word(const struct ilkn_ring *ring)
{
	return le32_to_cpu(READ_ONCE(*ilkn_ring_head(ring)));
}

/* Moves ring->head only forwards, and only over slots that the card was given */
void ilkn_ring_update_head(struct ilkn_ring *ring)
{
	u32 word = ilkn_ring_head_word(ring);
	u16 head = word & ILKN_HEAD_INDEX;
	u16 kicked;

	/* Completions, data and the doorbell's index are read after the head */
	dma_rmb();
	/* Pairs with ilkn_ring_kick(), which a netdev calls on another CPU */
	kicked = smp_load_acquire(&ring->kicked);

	if (unlikely(word & ILKN_HEAD_HALTED))
		ilkn_fault(ring->port, "the card halted a ring");
	if (unlikely((u16)(head - ring->head) > (u16)(kicked - ring->head))) {
		ilkn_fault(ring->port, "the card completed descriptors that it was not given");
	} else if (head != ring->head) {
		WRITE_ONCE(ring->head, head);
		atomic_set(&ring->chan->idle_events, 0);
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
	ilkn_fault(ring->port, "a completion has an impossible length or flags");
	return false;
}

/*
 * Reads completion @index, if the card has got that far. Each field is read
 * once, and the checked length goes to the slot.
 */
bool ilkn_ring_peek(struct ilkn_ring *ring, u16 index, struct ilkn_completion *buffer)
{
	const struct ilkn_desc *desc = &ring->descs[index & (ring->size - 1)];
	struct ilkn_slot *slot = ilkn_ring_slot(ring, index);
	u16 flags;
	u32 len;

	if (index == ring->head) {
		ilkn_ring_update_head(ring);
		if (index == ring->head)
			return false;
	}

	len = le32_to_cpu(READ_ONCE(desc->len));
	flags = le16_to_cpu(READ_ONCE(desc->flags));
	if (unlikely(!ilkn_completion_is_sane(len, flags, slot->capacity)))
		return ilkn_ring_refuse_completion(ring);

	slot->len = len;
	*buffer = (struct ilkn_completion) {
		.time = le64_to_cpu(desc->time),
		.len = len,
		.errors = flags & ILKN_DESC_ERRORS,
		.last = flags & ILKN_DESC_EOP,
		.user = desc->user,
	};
	return true;
}

/* Finds the next packet or gap, if all of it has arrived. */
bool ilkn_ring_peek_packet(struct ilkn_ring *ring, struct ilkn_rx_packet *packet)
{
	struct ilkn_completion buffer;
	u16 index = ring->next;
	u32 total = 0;

	do {
		if (!ilkn_ring_peek(ring, index++, &buffer))
			return false;
		total += buffer.len;
		if (unlikely(total > ILKN_MAX_PACKET))
			return ilkn_ring_refuse_completion(ring);
	} while (!buffer.last);

	*packet = (struct ilkn_rx_packet) {
		.time = buffer.time,
		.len = total,
		.slots = index - ring->next,
		.errors = buffer.errors,
		.user = buffer.user,
	};
	return true;
}

/* Counts what a stopped RX ring still holds */
void ilkn_ring_drop_unread(struct ilkn_ring *ring)
{
	struct ilkn_rx_packet packet;

	while (ilkn_ring_peek_packet(ring, &packet)) {
		if (packet.errors)
			ilkn_stats_count_gap(ring->tally, packet.errors);
		else
			ilkn_count(ring->tally, rx_dropped, 1);
		ring->next += packet.slots;
	}
}

/* Its half of ILKN_QUEUE_REG_ARM: an event is due once the card passes head */
u32 ilkn_ring_arm_bits(const struct ilkn_ring *ring)
{
	u32 head = ring->head & ILKN_ARM_TX_HEAD;

	return ring->dir == ILKN_TX ? ILKN_ARM_TX | head :
				      ILKN_ARM_RX | FIELD_PREP(ILKN_ARM_RX_HEAD, head);
}

bool ilkn_ring_is_xoff(struct ilkn_ring *ring)
{
	return ilkn_read(ring->port, ring->regs + ILKN_RING_REG_STATUS) & ILKN_RING_XOFF;
}
