// SPDX-License-Identifier: GPL-2.0
/*
 * From the requests that a program writes to the card's ring, and back to results.
 * It can write to all of its rings at any time, so each entry is read once, and the
 * counts that matter are kept here.
 */

#include <linux/nospec.h>

#include "core/tap.h"
#include "hw/records.h"

#include "rings.h"

static_assert(ILKN_PACKED_MAX_BUFFER == ILKN_MAX_PACKED_BUFFER);

static void ilkn_rings_complete(struct ilkn_rings *rings, struct ilkn_result result)
{
	result.length += rings->sent;
	rings->sent = 0;
	rings->results[rings->completed++ & (rings->entries - 1)] = result;
}

static void ilkn_rings_complete_rx(struct ilkn_rings *rings, struct ilkn_result result,
				   struct ilkn_arrival arrival)
{
	if (rings->stamps)
		rings->stamps[rings->completed & (rings->entries - 1)] = (struct ilkn_stamp) {
			.card_time_ns = arrival.phc,
			.number = arrival.number,
		};
	result.time_ns = arrival.real;
	ilkn_rings_complete(rings, result);
}

static void ilkn_rings_publish(struct ilkn_rings *rings)
{
	/* The results and the data come first; pairs with the program's load */
	smp_store_release(&rings->header->completed, rings->completed);
}

/* The exporter of a dma-buf keeps the CPU's view of it right. */
static bool ilkn_rings_must_sync(const struct ilkn_rings *rings)
{
	return rings->memory.pages;
}

static void ilkn_rings_count_sent(struct ilkn_rings *rings, u32 packets, u64 bytes)
{
	if (packets) {
		ilkn_count(&rings->direct->ep.owner.stats, tx_packets, packets);
		ilkn_count(&rings->direct->ep.owner.stats, tx_bytes, bytes);
	}
}

static void ilkn_rings_reap_tx(struct ilkn_rings *rings, struct ilkn_ring *ring)
{
	u32 packets = 0;
	u64 bytes = 0;

	ilkn_ring_update_head(ring);
	for (; ring->next != ring->head; ring->next++) {
		const struct ilkn_rings_slot *slot = ilkn_rings_slot(rings, ring->next);
		struct ilkn_record_totals sent = { slot->request_len, 1, slot->request_len };
		u16 error = 0;

		if (!slot->eop)
			continue;
		if (ring->packed) {
			sent = ilkn_records_sent(ring, ring->next, slot->request_len);
			if (sent.len < slot->request_len)
				error = ilkn_hw_faulted(ring->hw) ? EIO : EINVAL;
		}
		ilkn_rings_complete(rings, (struct ilkn_result) {
			.length = sent.len,
			.error = error,
		});
		packets += sent.packets;
		bytes += sent.bytes;
	}
	ilkn_rings_count_sent(rings, packets, bytes);
}

/* For the buffer that has just been taken, before the program hears of it */
static void ilkn_rings_hand_over(struct ilkn_rings *rings, struct ilkn_ring *ring,
				 const struct ilkn_completion *buffer, u32 packet_bytes)
{
	const struct ilkn_rings_slot *slot = ilkn_rings_slot(rings, ring->next - 1);

	if (buffer->len && ilkn_rings_must_sync(rings))
		dma_sync_single_for_cpu(ilkn_ring_dev(ring), slot->dma, buffer->len,
					DMA_FROM_DEVICE);
	if (ilkn_tapped(&rings->direct->ep.owner))
		ilkn_rings_tap_rx(rings, slot->offset, buffer, packet_bytes);
	/* In a packed buffer, a gap is a record after those of good packets */
	ilkn_rings_complete_rx(rings, (struct ilkn_result) {
		.length = buffer->len,
		.error = buffer->errors && !ring->packed ? EBADMSG : 0,
		.flags = buffer->eop ? 0 : ILKN_RESULT_MORE,
		.user_byte = buffer->user,
	}, ilkn_ring_arrival(ring, buffer));
}

static void ilkn_rings_reap_rx(struct ilkn_rings *rings, struct ilkn_ring *ring)
{
	u32 packet_bytes = rings->direct->packet_bytes;
	struct ilkn_completion buffer;

	while (ilkn_direct_receive(rings->direct, &buffer)) {
		if (buffer.errors)
			buffer.len = 0;
		ilkn_rings_hand_over(rings, ring, &buffer, packet_bytes);
		packet_bytes = rings->direct->packet_bytes;
	}
}

static void ilkn_rings_reap_records(struct ilkn_rings *rings, struct ilkn_ring *ring)
{
	struct ilkn_completion buffer, first = { };
	struct ilkn_record_totals totals;
	struct ilkn_arrival arrival;
	u32 packet_bytes;

	while (ilkn_ring_peek(ring, &buffer) &&
	       ilkn_records_received(ring, &buffer, &totals, &first.time)) {
		packet_bytes = rings->direct->packet_bytes;
		ilkn_direct_take(rings->direct, &buffer, totals.packets, totals.bytes);
		arrival = ilkn_ring_arrival(ring, &first);
		rings->spans[rings->completed & (rings->entries - 1)] = (struct ilkn_span) {
			.first_clock = first.time,
			.last_clock = buffer.time,
			.first_time_ns = arrival.real,
			.first_card_time_ns = arrival.phc,
			.number_base = ring->hw->number_base,
		};
		ilkn_rings_hand_over(rings, ring, &buffer, packet_bytes);
	}
}

static void ilkn_rings_reap(struct ilkn_rings *rings, struct ilkn_ring *ring)
{
	if (ring->dir == ILKN_TX)
		ilkn_rings_reap_tx(rings, ring);
	else if (ring->packed)
		ilkn_rings_reap_records(rings, ring);
	else
		ilkn_rings_reap_rx(rings, ring);
}

/* Without coherent DMA, a write to the buffer beside it would undo the card's. */
static bool ilkn_rings_shares_a_line(struct ilkn_rings *rings, const struct ilkn_request *request)
{
	return !IS_ALIGNED(request->offset | request->length, dma_get_cache_alignment()) &&
	       dma_need_sync(rings->memory.dev, rings->memory.dma[0]);
}

static bool ilkn_rings_fits_a_chain(struct ilkn_rings *rings, size_t offset, u32 len)
{
	u32 links, part;

	for (links = 0; len && links < ILKN_MAX_CHAIN; links++, offset += part, len -= part)
		part = ilkn_memory_extent(&rings->memory, offset, len);
	return !len;
}

static int ilkn_rings_check_tx(struct ilkn_rings *rings, const struct ilkn_request *request)
{
	u32 max_packet = READ_ONCE(rings->direct->ep.owner.chan->max_packet);

	if (!rings->memory.packed)
		return request->length > max_packet ? -EMSGSIZE : 0;
	if (request->user_byte)
		return -EINVAL;
	return request->length <= ILKN_MAX_PACKED_BUFFER &&
	       ilkn_rings_fits_a_chain(rings, request->offset, request->length) ? 0 : -EMSGSIZE;
}

/* A buffer for records is cut to as much of it as one descriptor can cover. */
static int ilkn_rings_check_rx(struct ilkn_rings *rings, struct ilkn_request *request)
{
	u32 extent = ilkn_memory_extent(&rings->memory, request->offset, request->length);

	if (request->user_byte || request->length % 8 || extent < ILKN_MIN_RX_BUFFER ||
	    ilkn_rings_shares_a_line(rings, request))
		return -EINVAL;
	if (rings->memory.packed ? request->offset % 8 || request->length > ILKN_MAX_PACKED_BUFFER :
				   extent < request->length)
		return -EINVAL;

	request->length = extent;
	return rings->direct->gap_pending ? -EBADMSG : 0;
}

static int ilkn_rings_check(struct ilkn_rings *rings, struct ilkn_request *request)
{
	u32 sent = rings->taken == rings->completed ? rings->sent : 0;
	size_t size = rings->memory.size;

	if (request->flags || request->reserved || request->length <= sent)
		return -EINVAL;
	if (request->offset >= size || request->length > size - request->offset)
		return -EFAULT;

	request->offset = array_index_nospec((size_t)request->offset + sent, size);
	request->length -= sent;
	return rings->direct->ep.dir == ILKN_TX ? ilkn_rings_check_tx(rings, request) :
						  ilkn_rings_check_rx(rings, request);
}

static void ilkn_rings_post(struct ilkn_rings *rings, struct ilkn_ring *ring,
			    const struct ilkn_request *request)
{
	struct ilkn_memory *memory = &rings->memory;
	size_t offset = request->offset;
	u32 left, part;

	for (left = request->length; left; left -= part, offset += part) {
		unsigned long page = array_index_nospec(offset >> PAGE_SHIFT, memory->num_pages);
		struct ilkn_rings_slot *slot = ilkn_rings_slot(rings, ring->tail);

		part = ilkn_memory_extent(memory, offset, left);
		slot->eop = ring->dir == ILKN_TX && part == left;
		slot->dma = memory->dma[page] + offset_in_page(offset);
		slot->offset = page * PAGE_SIZE + offset_in_page(offset);
		slot->request_len = request->length;
		if (ilkn_rings_must_sync(rings))
			dma_sync_single_for_device(memory->dev, slot->dma, part,
						   memory->access.dma_dir);
		ilkn_ring_post(ring, slot->dma, part,
			       slot->eop ? ILKN_DESC_EOP : memory->access.rx_flags,
			       request->user_byte);
	}
}

static struct ilkn_request ilkn_rings_read_request(const struct ilkn_rings *rings)
{
	const struct ilkn_request *shared = &rings->requests[rings->taken & (rings->entries - 1)];

	return (struct ilkn_request) {
		.offset = READ_ONCE(shared->offset),
		.length = READ_ONCE(shared->length),
		.user_byte = READ_ONCE(shared->user_byte),
		.flags = READ_ONCE(shared->flags),
		.reserved = READ_ONCE(shared->reserved),
	};
}

static int ilkn_rings_submit(struct ilkn_rings *rings, struct ilkn_ring *ring)
{
	/* The requests come after; pairs with the program's store */
	u32 submitted = smp_load_acquire(&rings->header->submitted);
	u32 longest = ring->packed && ring->dir == ILKN_TX ? ILKN_MAX_CHAIN : ILKN_PACKET_PAGES + 1;

	if (submitted - rings->completed > rings->entries ||
	    submitted - rings->completed < rings->taken - rings->completed)
		return -EINVAL;

	for (; rings->taken != submitted && ilkn_ring_room(ring) >= longest;
	     rings->taken++, rings->repeats -= !!rings->repeats) {
		struct ilkn_request request = ilkn_rings_read_request(rings);
		struct ilkn_result refusal = { .error = -ilkn_rings_check(rings, &request) };

		if (!refusal.error) {
			ilkn_rings_post(rings, ring, &request);
			if (ilkn_tapped(&rings->direct->ep.owner) && ring->dir == ILKN_TX &&
			    !rings->repeats)
				ilkn_rings_tap_tx(rings, request.offset, request.length,
						  request.user_byte);
			continue;
		}
		/* Results are in order, so it waits for those before it */
		if (rings->completed != rings->taken)
			break;
		if (refusal.error == EBADMSG) {
			rings->direct->gap_pending = false;
			ilkn_rings_complete_rx(rings, refusal, rings->direct->gap);
		} else {
			ilkn_rings_complete_rx(rings, refusal, (struct ilkn_arrival) { });
		}
	}
	ilkn_ring_kick(ring);
	return 0;
}

int ilkn_rings_advance(struct ilkn_rings *rings)
{
	struct ilkn_ring *ring = &rings->direct->ep.ring;
	int err;

	lockdep_assert_held(&rings->direct->ep.lock);

	if (ilkn_port_gone(rings->direct->ep.port))
		return -ENODEV;
	if (!ring->running)
		return 0;

	ilkn_rings_reap(rings, ring);
	err = ilkn_rings_submit(rings, ring);
	ilkn_rings_publish(rings);
	return err;
}

/* What has not completed is still in the submission ring, and is taken from there again. */
static void ilkn_rings_started(struct ilkn_direct *direct)
{
	struct ilkn_rings *rings = direct->client;

	rings->repeats += rings->taken - rings->completed;
	rings->taken = rings->completed;
	ilkn_rings_advance(rings);
}

static void ilkn_rings_stopped(struct ilkn_direct *direct)
{
	struct ilkn_rings *rings = direct->client;
	struct ilkn_ring *ring = &direct->ep.ring;
	struct ilkn_record_totals sent;

	ilkn_rings_reap(rings, ring);
	if (ring->packed && ring->dir == ILKN_TX && ilkn_ring_used(ring)) {
		u32 request_len = ilkn_rings_slot(rings, ring->next)->request_len;

		sent = ilkn_records_sent_before_stop(ring, request_len);
		ilkn_rings_count_sent(rings, sent.packets, sent.bytes);
		rings->sent += sent.len;
	}
	ilkn_rings_publish(rings);
}

static void ilkn_rings_drop(struct ilkn_direct *direct)
{
	struct ilkn_rings *rings = direct->client;

	ilkn_count(&direct->ep.owner.stats, tx_dropped, rings->taken - rings->completed);
	while (rings->completed != rings->taken)
		ilkn_rings_complete(rings, (struct ilkn_result) { .error = EIO });
	ilkn_rings_publish(rings);
}

const struct ilkn_direct_client_ops ilkn_rings_ops = {
	.started	= ilkn_rings_started,
	.stopped	= ilkn_rings_stopped,
	.drop		= ilkn_rings_drop,
};
