// SPDX-License-Identifier: GPL-2.0
/* A writer's packets, end to end in pages, and their way into the ring. */

#include "core/tap.h"

#include "tx_queue.h"

/**
 * struct ilkn_queued - comes before each packet, which is padded to a multiple of its size
 * @len: the packet's length
 * @user: its bits 31:24
 *
 * The card can only read these pages, so it cannot change one.
 */
struct ilkn_queued {
	u32 len;
	u32 user;
};

static u32 ilkn_queued_size(u32 len)
{
	return sizeof(struct ilkn_queued) + ALIGN(len, sizeof(struct ilkn_queued));
}

/* Moves to bytes that exist, and returns how many of the next @len are adjacent. */
static u32 ilkn_place_enter(struct ilkn_place *place, u32 len)
{
	if (place->offset == PAGE_SIZE)
		*place = (struct ilkn_place) { list_next_entry(place->page, node), 0 };
	return min_t(u32, len, PAGE_SIZE - place->offset);
}

static void ilkn_place_skip(struct ilkn_place *place, u32 len)
{
	u32 part;

	for (; len; len -= part) {
		part = ilkn_place_enter(place, len);
		place->offset += part;
	}
}

static void ilkn_place_skip_padding(struct ilkn_place *place)
{
	place->offset = ALIGN(place->offset, sizeof(struct ilkn_queued));
}

static struct ilkn_queued *ilkn_place_take_header(struct ilkn_place *place)
{
	ilkn_place_skip(place, sizeof(struct ilkn_queued));
	return place->page->bytes + place->offset - sizeof(struct ilkn_queued);
}

static u32 ilkn_place_descriptors(const struct ilkn_place *place, u32 len)
{
	return DIV_ROUND_UP(offset_in_page(place->offset) + len, PAGE_SIZE);
}

static void ilkn_place_tap_read(const void *source, size_t offset, void *to, u32 len)
{
	struct ilkn_place place = *(const struct ilkn_place *)source;
	u32 part;

	ilkn_place_skip(&place, offset);
	for (; len; len -= part, to += part, place.offset += part) {
		part = ilkn_place_enter(&place, len);
		memcpy(to, place.page->bytes + place.offset, part);
	}
}

void ilkn_tx_queue_init(struct ilkn_tx_queue *queue, struct ilkn_endpoint *ep)
{
	ilkn_pages_init(&queue->pages, ep);
	INIT_LIST_HEAD(&queue->used);
}

void ilkn_tx_queue_empty(struct ilkn_tx_queue *queue)
{
	ilkn_pages_put_all(&queue->pages, &queue->used);
	queue->packets = 0;
	WRITE_ONCE(queue->unposted, 0);
}

void ilkn_tx_queue_rewind(struct ilkn_tx_queue *queue)
{
	struct ilkn_ring *ring = &queue->pages.ep->ring;

	ring->next = ring->tail;
	queue->next_to_post = queue->oldest;
	WRITE_ONCE(queue->unposted, queue->packets);
}

static u32 ilkn_tx_queue_left_in_page(const struct ilkn_tx_queue *queue)
{
	return queue->packets ? PAGE_SIZE - queue->end.offset : 0;
}

bool ilkn_tx_queue_has_room(const struct ilkn_tx_queue *queue, u32 len)
{
	return ilkn_queued_size(len) <=
	       ilkn_tx_queue_left_in_page(queue) + queue->pages.spare_count * PAGE_SIZE;
}

static int ilkn_tx_queue_copy(struct ilkn_tx_queue *queue, struct ilkn_place *place,
			      struct iov_iter *from, u32 len)
{
	struct device *dev = ilkn_port_dev(queue->pages.ep->port);
	u32 done, part;

	for (done = 0; done < len; done += part, place->offset += part) {
		dma_addr_t dma;
		size_t copied;

		part = ilkn_place_enter(place, len - done);
		dma = place->page->dma + place->offset;
		dma_sync_single_for_cpu(dev, dma, part, DMA_TO_DEVICE);
		copied = ilkn_copy_in(place->page->bytes + place->offset, part, from);
		dma_sync_single_for_device(dev, dma, part, DMA_TO_DEVICE);
		if (copied != part) {
			iov_iter_revert(from, done + copied);
			return -EFAULT;
		}
	}
	return 0;
}

int ilkn_tx_queue_add(struct ilkn_tx_queue *queue, struct iov_iter *from, u32 len, u8 user)
{
	struct ilkn_owner *owner = &queue->pages.ep->owner;
	u32 room = ilkn_tx_queue_left_in_page(queue), taken;
	struct ilkn_place data, end;

	for (taken = 0; room < ilkn_queued_size(len); room += PAGE_SIZE, taken++)
		ilkn_pages_take(&queue->pages, &queue->used);
	if (!queue->packets) {
		queue->end = (struct ilkn_place) {
			list_first_entry(&queue->used, struct ilkn_page, node)
		};
		queue->oldest = queue->end;
		queue->next_to_post = queue->end;
	}

	data = queue->end;
	*ilkn_place_take_header(&data) = (struct ilkn_queued) { len, user };
	end = data;
	if (ilkn_tx_queue_copy(queue, &end, from, len)) {
		while (taken--)
			ilkn_pages_put(&queue->pages,
				       list_last_entry(&queue->used, struct ilkn_page, node));
		return -EFAULT;
	}

	ilkn_place_skip_padding(&end);
	queue->end = end;
	queue->packets++;
	WRITE_ONCE(queue->unposted, queue->unposted + 1);
	queue->added++;
	if (ilkn_tapped(owner))
		ilkn_tap_tx(owner, len, user,
			    (struct ilkn_tap_data) { ilkn_place_tap_read, &data });
	return 0;
}

void ilkn_tx_queue_post(struct ilkn_tx_queue *queue)
{
	struct ilkn_ring *ring = &queue->pages.ep->ring;
	u32 left, part;

	if (!ring->running)
		return;

	while (queue->unposted) {
		struct ilkn_place place = queue->next_to_post;
		const struct ilkn_queued *packet = ilkn_place_take_header(&place);

		if (ilkn_place_descriptors(&place, packet->len) > ilkn_ring_room(ring))
			break;
		for (left = packet->len; left; left -= part, place.offset += part) {
			part = ilkn_place_enter(&place, left);
			ilkn_ring_post(ring, place.page->dma + place.offset, part,
				       part == left ? ILKN_DESC_EOP : 0, packet->user);
		}
		ilkn_place_skip_padding(&place);
		queue->next_to_post = place;
		WRITE_ONCE(queue->unposted, queue->unposted - 1);
	}
	ilkn_ring_kick(ring);
	ilkn_endpoint_want_work(queue->pages.ep, queue->unposted);
}

static void ilkn_tx_queue_free_sent(struct ilkn_tx_queue *queue)
{
	struct ilkn_page *page, *next;

	list_for_each_entry_safe(page, next, &queue->used, node) {
		if (queue->packets && page == queue->oldest.page)
			break;
		ilkn_pages_put(&queue->pages, page);
	}
}

void ilkn_tx_queue_reap(struct ilkn_tx_queue *queue)
{
	struct ilkn_endpoint *ep = queue->pages.ep;
	struct ilkn_ring *ring = &ep->ring;
	u32 packets = 0, bytes = 0;

	ilkn_ring_update_head(ring);
	while (ring->next != ring->head) {
		struct ilkn_place place = queue->oldest;
		u32 len = ilkn_place_take_header(&place)->len;
		u32 descriptors = ilkn_place_descriptors(&place, len);

		/* After a reset, some of such a packet might go out twice */
		if (descriptors > (u16)(ring->head - ring->next)) {
			ilkn_hw_fault(ring->hw, "the card completed part of a packet");
			break;
		}
		ilkn_place_skip(&place, len);
		ilkn_place_skip_padding(&place);
		queue->oldest = place;
		ring->next += descriptors;
		packets++;
		bytes += len;
	}
	if (!packets)
		return;

	queue->packets -= packets;
	ilkn_tx_queue_free_sent(queue);
	ilkn_count(&ep->owner.stats, tx_packets, packets);
	ilkn_count(&ep->owner.stats, tx_bytes, bytes);
}

void ilkn_tx_queue_advance(struct ilkn_tx_queue *queue)
{
	if (queue->pages.ep->ring.running)
		ilkn_tx_queue_reap(queue);
	ilkn_tx_queue_post(queue);
}
