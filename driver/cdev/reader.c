// SPDX-License-Identifier: GPL-2.0
/*
 * The queue of a channel's reader. Packets wait in the pages that the card wrote,
 * so a slow reader starves the card of buffers, and the peer gets XOFF. A card that
 * packs records puts many in a page, and any other starts a page for each packet.
 */

#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "core/memory.h"
#include "core/tap.h"
#include "hw/records.h"

#include "reader.h"

/* How long a page may wait for more records in batch mode */
#define ILKN_BATCH_DELAY_US	50
#define ILKN_MAX_UNKICKED	16U

static struct ilkn_reader *ilkn_owner_reader(struct ilkn_owner *owner)
{
	return container_of(owner, struct ilkn_reader, ep.owner);
}

static u32 ilkn_reader_header_size(const struct ilkn_reader *reader)
{
	return reader->ep.ring.packed ? ILKN_RECORD_HEADER : 0;
}

const void *ilkn_reader_bytes(const struct ilkn_reader *reader, u32 offset, u32 *len)
{
	struct ilkn_page *page = ilkn_reader_first_page(reader);
	u32 header = ilkn_reader_header_size(reader);
	u32 per_page = PAGE_SIZE - header;

	/* A packet of several pages starts its first, and fills all but its last */
	for (; offset >= per_page; offset -= per_page)
		page = list_next_entry(page, node);
	*len = min(*len, per_page - offset);
	return page->bytes + reader->at + header + offset;
}

static void ilkn_reader_tap_read(const void *source, size_t offset, void *to, u32 len)
{
	u32 part;

	for (; len; len -= part, offset += part, to += part) {
		const void *bytes;

		part = len;
		bytes = ilkn_reader_bytes(source, offset, &part);
		memcpy(to, bytes, part);
	}
}

void ilkn_reader_refill(struct ilkn_reader *reader)
{
	struct ilkn_ring *ring = &reader->ep.ring;

	if (!ring->running)
		return;

	while (reader->pages.spare_count && ilkn_ring_room(ring) &&
	       (reader->posts_all || !ilkn_ring_used(ring))) {
		struct ilkn_page *page = ilkn_pages_take(&reader->pages, &reader->posted);

		dma_sync_single_for_device(ilkn_ring_dev(ring), page->dma, PAGE_SIZE,
					   DMA_FROM_DEVICE);
		ilkn_ring_post(ring, page->dma, PAGE_SIZE, 0, 0);
	}
	if ((u16)(ring->tail - ring->kicked) >= min(reader->pages.count / 4, ILKN_MAX_UNKICKED))
		ilkn_ring_kick(ring);
	ilkn_endpoint_want_work(&reader->ep, reader->pages.spare_count);
}

/*
 * With its header, a packet of one page takes two. Yet the default queue must hold as many
 * packets as it does on a card that does not pack. If it cannot grow, it only holds fewer.
 */
static void ilkn_reader_double(struct ilkn_reader *reader)
{
	struct mem_cgroup *before = set_active_memcg(reader->memcg);

	reader->may_double = false;
	ilkn_pages_resize(&reader->pages, 2 * ILKN_FILE_PAGES, NULL);
	set_active_memcg(before);
}

void ilkn_reader_collect(struct ilkn_reader *reader)
{
	struct ilkn_ring *ring = &reader->ep.ring;
	struct ilkn_completion buffer;

	while (ilkn_ring_peek(ring, &buffer)) {
		struct ilkn_page *page = list_first_entry(&reader->posted, struct ilkn_page, node);

		page->filled = buffer;
		if (buffer.len)
			dma_sync_single_for_cpu(ilkn_ring_dev(ring), page->dma, buffer.len,
						DMA_FROM_DEVICE);
		list_move_tail(&page->node, &reader->filled);
		reader->posts_all = true;
		ring->next++;
		if (!buffer.eop && reader->may_double && ring->enabled)
			ilkn_reader_double(reader);
	}
}

static bool ilkn_reader_refuse_record(struct ilkn_reader *reader)
{
	ilkn_hw_fault(reader->ep.ring.hw, "a completion has an impossible length or flags");
	return false;
}

static bool ilkn_reader_parse(struct ilkn_reader *reader, const struct ilkn_page *page, u32 at,
			      struct ilkn_completion *piece)
{
	if (!reader->ep.ring.packed) {
		*piece = page->filled;
		return true;
	}

	if (!ilkn_record_parse(page->bytes + at, page->filled.len - at, piece) ||
	    (!piece->eop && piece->len != PAGE_SIZE - ILKN_RECORD_HEADER))
		return ilkn_reader_refuse_record(reader);
	piece->number += reader->ep.ring.hw->number_base;
	return true;
}

/* Sets reader->packet, if all of the next packet or gap is in the filled pages. */
static bool ilkn_reader_find_packet(struct ilkn_reader *reader)
{
	u32 at = reader->at, total = 0, pages = 0;
	struct ilkn_completion piece;
	struct ilkn_page *page;

	list_for_each_entry(page, &reader->filled, node) {
		if (!ilkn_reader_parse(reader, page, at, &piece))
			return false;
		pages++;
		total += piece.len;
		if (total > ILKN_MAX_PACKET)
			return ilkn_reader_refuse_record(reader);
		if (piece.eop) {
			reader->next_at = at + ilkn_record_size(piece.len);
			reader->packet = piece;
			reader->packet.len = total;
			reader->packet.buffers = pages;
			return true;
		}
	}
	return false;
}

void ilkn_reader_pass(struct ilkn_reader *reader)
{
	for (; reader->packet.buffers > 1; reader->packet.buffers--)
		ilkn_pages_put(&reader->pages, ilkn_reader_first_page(reader));
	reader->packet.buffers = 0;
	reader->offset = 0;
	reader->at = reader->next_at;
	if (reader->at < ilkn_reader_first_page(reader)->filled.len)
		return;

	reader->at = 0;
	ilkn_pages_put(&reader->pages, ilkn_reader_first_page(reader));
	ilkn_reader_refill(reader);
}

void ilkn_reader_advance(struct ilkn_reader *reader)
{
	if (ilkn_tapped(&reader->ep.owner))
		ilkn_tap_rx(&reader->ep.owner, &reader->packet, reader->arrival,
			    (struct ilkn_tap_data) { ilkn_reader_tap_read, reader });
	ilkn_reader_pass(reader);
}

static void ilkn_reader_mark_gap(struct ilkn_reader *reader, struct ilkn_arrival arrival,
				 u16 causes)
{
	if (reader->after_gap)
		return;

	reader->after_gap = true;
	reader->gap_pending = true;
	reader->gap = arrival;
	reader->gap_causes = causes;
}

static int ilkn_reader_await_packet(struct ilkn_reader *reader)
{
	struct ilkn_ring *ring = &reader->ep.ring;

	if (ilkn_hw_faulted(ring->hw))
		return -EAGAIN;
	/* Every page holds part of one packet */
	if (!ilkn_ring_used(ring) && !reader->pages.spare_count && ilkn_pages_add(&reader->pages))
		return -ENOMEM;

	ilkn_reader_refill(reader);
	if ((u16)(ring->tail - ring->kicked) >= (u16)(ring->kicked - ring->head))
		ilkn_ring_kick(ring);
	return -EAGAIN;
}

int ilkn_reader_find_next(struct ilkn_reader *reader)
{
	struct ilkn_completion *packet = &reader->packet;
	struct ilkn_ring *ring = &reader->ep.ring;
	u32 merged = 0;

	while (!reader->gap_pending && !packet->buffers) {
		if (!ring->running)
			return -EAGAIN;
		if (!ilkn_reader_find_packet(reader)) {
			ilkn_reader_collect(reader);
			if (!ilkn_reader_find_packet(reader))
				return ilkn_reader_await_packet(reader);
		}

		reader->arrival = ilkn_ring_arrival(ring, packet);
		if (!packet->errors) {
			reader->after_gap = false;
			break;
		}
		ilkn_count_gap(&reader->ep.owner.stats, packet->errors);
		/* An endless run of errors must not keep the lock for ever */
		if (++merged == ILKN_MAX_RING)
			reader->after_gap = false;
		ilkn_reader_mark_gap(reader, reader->arrival, packet->errors);
		ilkn_reader_advance(reader);
	}
	return 0;
}

/* The queue is deeper than the ring, so the ring is kept full while nobody reads. */
static void ilkn_reader_work(struct work_struct *work)
{
	struct ilkn_reader *reader = container_of(work, struct ilkn_reader, ep.work);

	mutex_lock(&reader->ep.lock);
	if (reader->ep.ring.running) {
		ilkn_reader_collect(reader);
		ilkn_reader_refill(reader);
		ilkn_ring_kick(&reader->ep.ring);
	}
	mutex_unlock(&reader->ep.lock);
}

static void ilkn_reader_set_delay(struct ilkn_reader *reader)
{
	if (reader->ep.ring.packed && reader->ep.ring.enabled)
		ilkn_records_set_delay(&reader->ep.ring, reader->batch ? ILKN_BATCH_DELAY_US : 0);
}

static void ilkn_reader_start(struct ilkn_owner *owner)
{
	struct ilkn_reader *reader = ilkn_owner_reader(owner);

	mutex_lock(&reader->ep.lock);
	ilkn_endpoint_start_ring(&reader->ep);
	ilkn_reader_set_delay(reader);
	ilkn_reader_refill(reader);
	ilkn_ring_kick(&reader->ep.ring);
	mutex_unlock(&reader->ep.lock);
	/* Whoever sleeps must arm the new ring */
	ilkn_endpoint_wake(&reader->ep);
}

static void ilkn_reader_drop_unread(struct ilkn_reader *reader)
{
	struct ilkn_stats *stats = &reader->ep.owner.stats;

	ilkn_reader_collect(reader);
	while (ilkn_reader_find_packet(reader)) {
		if (reader->packet.errors)
			ilkn_count_gap(stats, reader->packet.errors);
		else
			ilkn_count(stats, rx_dropped, 1);
		ilkn_reader_pass(reader);
		cond_resched();
	}
	ilkn_pages_put_all(&reader->pages, &reader->filled);
	ilkn_pages_put_all(&reader->pages, &reader->posted);
	reader->packet.buffers = 0;
	reader->offset = 0;
	reader->at = 0;
}

static void ilkn_reader_stop(struct ilkn_owner *owner)
{
	struct ilkn_reader *reader = ilkn_owner_reader(owner);

	mutex_lock(&reader->ep.lock);
	if (reader->ep.ring.running) {
		ilkn_endpoint_stop_ring(&reader->ep);
		ilkn_reader_drop_unread(reader);
	}
	ilkn_reader_mark_gap(reader, ilkn_ring_stop_arrival(&reader->ep.ring), ILKN_DESC_LINK_LOST);
	mutex_unlock(&reader->ep.lock);
	ilkn_endpoint_wake(&reader->ep);
}

/* A file may stay open for ever, so at removal its ring is taken from it. */
static void ilkn_reader_remove(struct ilkn_owner *owner)
{
	struct ilkn_reader *reader = ilkn_owner_reader(owner);

	ilkn_reader_stop(owner);
	ilkn_endpoint_release(&reader->ep);
	mutex_lock(&reader->ep.lock);
	ilkn_pages_resize(&reader->pages, 0, NULL);
	mutex_unlock(&reader->ep.lock);
}

static const struct ilkn_owner_ops ilkn_reader_ops = {
	.start		= ilkn_reader_start,
	.disable	= ilkn_endpoint_disable,
	.stop		= ilkn_reader_stop,
	.event		= ilkn_endpoint_event,
	.expects_event	= ilkn_endpoint_expects_event,
	.remove		= ilkn_reader_remove,
};

struct ilkn_reader *ilkn_reader_open(struct ilkn_channel *chan)
{
	bool packed = chan->port->hw.caps.features & ILKN_FEATURE_PACKED;
	struct ilkn_reader *reader;
	int err;

	reader = kzalloc_node(sizeof(*reader), ILKN_GFP_ACCOUNT,
			      dev_to_node(ilkn_port_dev(chan->port)));
	if (!reader)
		return ERR_PTR(-ENOMEM);
	ilkn_endpoint_init(&reader->ep, &ilkn_reader_ops, chan, ILKN_RX, ilkn_reader_work);
	ilkn_pages_init(&reader->pages, &reader->ep);
	INIT_LIST_HEAD(&reader->posted);
	INIT_LIST_HEAD(&reader->filled);
	reader->memcg = get_mem_cgroup_from_mm(current->mm);
	reader->may_double = packed;

	err = ilkn_endpoint_claim(&reader->ep, ILKN_FILE_PAGES * (packed ? 2 : 1)) ?:
	      ilkn_pages_resize(&reader->pages, ILKN_FILE_PAGES, NULL);
	if (err) {
		ilkn_reader_close(reader);
		return ERR_PTR(err);
	}

	/* Without flow control, the peer would not wait for more pages */
	reader->posts_all = !chan->has_tx_entry;
	ilkn_ring_set_packed(&reader->ep.ring, packed);
	if (chan->port->running)
		ilkn_reader_start(&reader->ep.owner);
	return reader;
}

void ilkn_reader_close(struct ilkn_reader *reader)
{
	if (reader->ep.claimed)
		ilkn_reader_remove(&reader->ep.owner);
	mem_cgroup_put(reader->memcg);
	kfree(reader->batch);
	kfree_rcu(reader, ep.rcu);
}

int ilkn_reader_set_pages(struct ilkn_reader *reader, u32 pages, struct list_head *stock)
{
	int err = -ENODEV;

	mutex_lock(&reader->ep.lock);
	if (reader->ep.claimed)
		err = ilkn_pages_resize(&reader->pages, pages, stock);
	if (!err)
		reader->may_double = false;
	if (!err && reader->ep.ring.running) {
		ilkn_reader_collect(reader);
		ilkn_reader_refill(reader);
		ilkn_ring_kick(&reader->ep.ring);
	}
	mutex_unlock(&reader->ep.lock);
	/* It may have taken completions that a sleeper has not heard of */
	ilkn_endpoint_wake(&reader->ep);
	return err;
}

int ilkn_reader_set_batch(struct ilkn_reader *reader, bool batch)
{
	void *page = batch ? kmalloc(PAGE_SIZE, ILKN_GFP_ACCOUNT) : NULL;

	if (batch && !page)
		return -ENOMEM;

	mutex_lock(&reader->ep.lock);
	swap(reader->batch, page);
	if (!page != !batch)
		ilkn_reader_set_delay(reader);
	mutex_unlock(&reader->ep.lock);
	kfree(page);
	return 0;
}
