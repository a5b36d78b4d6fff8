// SPDX-License-Identifier: GPL-2.0
/*
 * The receiving side of a channel's char device. Packets wait in the ring
 * itself, so a slow reader starves the card of buffers, and the peer gets XOFF.
 */

#include <linux/poll.h>
#include <linux/uaccess.h>

#include "ilkn_channel.h"

static void ilkn_reader_refill(struct ilkn_ring *ring)
{
	while (ilkn_ring_room(ring)) {
		dma_sync_single_for_device(ilkn_ring_dev(ring),
					   ilkn_ring_slot(ring, ring->tail)->dma, PAGE_SIZE,
					   DMA_FROM_DEVICE);
		ilkn_ring_post(ring, PAGE_SIZE, 0, 0);
	}
	ilkn_ring_kick_batch(ring);
}

/* Gives the present packet's buffers back to the card */
static void ilkn_reader_advance(struct ilkn_channel *chan)
{
	struct ilkn_ring *ring = chan->ring[ILKN_RX];

	ring->next += chan->reader.packet.slots;
	chan->reader.packet.slots = 0;
	chan->reader.offset = 0;
	ilkn_reader_refill(ring);
}

static void ilkn_reader_mark_gap(struct ilkn_reader *reader, u64 time)
{
	if (reader->after_gap)
		return;

	reader->after_gap = true;
	reader->gap_pending = true;
	reader->gap_time = time;
}

void ilkn_reader_start(struct ilkn_channel *chan)
{
	mutex_lock(&chan->reader.lock);
	ilkn_ring_start(chan->ring[ILKN_RX]);
	ilkn_reader_refill(chan->ring[ILKN_RX]);
	mutex_unlock(&chan->reader.lock);
	/* Whoever sleeps must arm the new ring */
	wake_up_interruptible_all(&chan->wait);
}

static void ilkn_reader_stop_ring(struct ilkn_channel *chan)
{
	struct ilkn_ring *ring = chan->ring[ILKN_RX];

	if (!ring->running)
		return;

	ilkn_ring_stop(ring);
	ilkn_ring_drop_unread(ring);
	chan->reader.packet.slots = 0;
	chan->reader.offset = 0;
}

/* For a reset: the reader stays, and finds a gap */
void ilkn_reader_stop(struct ilkn_channel *chan)
{
	mutex_lock(&chan->reader.lock);
	ilkn_reader_stop_ring(chan);
	ilkn_reader_mark_gap(&chan->reader, ktime_get_real_ns());
	mutex_unlock(&chan->reader.lock);
	wake_up_interruptible_all(&chan->wait);
}

int ilkn_reader_open(struct ilkn_channel *chan)
{
	struct ilkn_reader *reader = &chan->reader;
	struct ilkn_ring *ring;
	int err;

	err = ilkn_channel_claim(chan, ILKN_READER);
	if (err)
		return err;

	ring = ilkn_ring_alloc_paged(chan, ILKN_RX);
	if (!ring) {
		ilkn_channel_set_users(chan, chan->users & ~ILKN_READER);
		return -ENOMEM;
	}

	/* No file can reach the reader yet */
	chan->ring[ILKN_RX] = ring;
	reader->gap_pending = false;
	reader->after_gap = false;
	memset(&reader->last, 0, sizeof(reader->last));
	if (chan->port->running)
		ilkn_reader_start(chan);
	return 0;
}

void ilkn_reader_close(struct ilkn_channel *chan)
{
	struct ilkn_ring *ring = chan->ring[ILKN_RX];

	if (!(chan->users & ILKN_READER))
		return;

	mutex_lock(&chan->reader.lock);
	ilkn_reader_stop_ring(chan);
	chan->ring[ILKN_RX] = NULL;
	mutex_unlock(&chan->reader.lock);
	ilkn_ring_free_paged(ring);
	ilkn_channel_set_users(chan, chan->users & ~ILKN_READER);
}

/* Finds the next packet or gap; false if a read would have to wait. */
static bool ilkn_reader_ready(struct ilkn_channel *chan)
{
	struct ilkn_ring *ring = chan->ring[ILKN_RX];
	struct ilkn_reader *reader = &chan->reader;
	struct ilkn_rx_packet *packet;
	u32 merged = 0;
	u16 i;

	packet = &reader->packet;

	while (!reader->gap_pending && !packet->slots) {
		if (!ring->running || !ilkn_ring_peek_packet(ring, packet))
			return false;

		packet->time = ilkn_card_real_time(chan->port, packet->time);
		if (packet->errors) {
			ilkn_stats_count_gap(ring->tally, packet->errors);
			/* An endless run of errors must not keep the lock for ever */
			if (++merged == ILKN_MAX_RING)
				reader->after_gap = false;
			ilkn_reader_mark_gap(reader, packet->time);
			ilkn_reader_advance(chan);
			continue;
		}

		reader->after_gap = false;
		for (i = 0; i < packet->slots; i++) {
			struct ilkn_slot *slot = ilkn_ring_slot(ring, ring->next + i);

			dma_sync_single_for_cpu(ilkn_ring_dev(ring), slot->dma, slot->len,
						DMA_FROM_DEVICE);
		}
	}
	return true;
}

/* Faults are off, or a program could keep the lock from a reset for ever. */
static size_t ilkn_reader_copy(struct ilkn_ring *ring, u32 offset, size_t len, struct iov_iter *to)
{
	size_t done = 0;

	while (done < len) {
		struct ilkn_slot *slot = ilkn_ring_slot(ring, ring->next + offset / PAGE_SIZE);
		size_t part = min_t(size_t, len - done, PAGE_SIZE - offset_in_page(offset));
		size_t copied;

		pagefault_disable();
		copied = copy_to_iter(page_address(slot->page) + offset_in_page(offset), part, to);
		pagefault_enable();

		done += copied;
		offset += copied;
		if (copied != part)
			break;
	}
	return done;
}

static ssize_t ilkn_reader_deliver(struct ilkn_channel *chan, struct iov_iter *to, bool strict,
				   size_t *wanted)
{
	struct ilkn_reader *reader = &chan->reader;
	const struct ilkn_rx_packet *packet;
	size_t left, done;

	packet = &reader->packet;
	left = packet->len - reader->offset;

	reader->last = (struct ilkn_packet_info) {
		.time_ns = packet->time,
		.length = packet->len,
		.remaining = left,
		.user_byte = packet->user,
	};

	*wanted = min(left, iov_iter_count(to));
	if (strict && *wanted < left)
		return -EMSGSIZE;

	/* A pipe may hold less than it asked for, which is a short read */
	done = ilkn_reader_copy(chan->ring[ILKN_RX], reader->offset, *wanted, to);
	if (done < *wanted && (!done || strict || user_backed_iter(to))) {
		iov_iter_revert(to, done);
		return done && !user_backed_iter(to) ? -EMSGSIZE : -EFAULT;
	}

	reader->offset += done;
	reader->last.remaining -= done;
	if (done == left) {
		ilkn_count(&chan->file_tally, rx_packets, 1);
		ilkn_count(&chan->file_tally, rx_bytes, packet->len);
		ilkn_reader_advance(chan);
	}
	return done;
}

ssize_t ilkn_reader_read(struct ilkn_channel *chan, struct iov_iter *to,
			 const struct ilkn_options *options, size_t *wanted)
{
	struct ilkn_reader *reader = &chan->reader;
	ssize_t ret;

	mutex_lock(&reader->lock);
	if (ilkn_port_gone(chan->port)) {
		ret = -ENODEV;
	} else if (!iov_iter_count(to)) {
		ret = 0;
	} else if (!ilkn_reader_ready(chan)) {
		ilkn_channel_arm_file(chan->ring[ILKN_RX]);
		ret = -EAGAIN;
	} else if (reader->gap_pending) {
		reader->gap_pending = false;
		reader->last = (struct ilkn_packet_info) { .time_ns = reader->gap_time };
		ret = -EBADMSG;
	} else {
		ret = ilkn_reader_deliver(chan, to, options->flags & ILKN_OPTION_STRICT, wanted);
	}
	mutex_unlock(&reader->lock);
	return ret;
}

__poll_t ilkn_reader_poll(struct ilkn_channel *chan)
{
	struct ilkn_ring *ring;
	__poll_t events = 0;

	mutex_lock(&chan->reader.lock);
	if (ilkn_port_gone(chan->port))
		goto unlock;

	ring = chan->ring[ILKN_RX];
	if (ilkn_reader_ready(chan))
		events = EPOLLIN | EPOLLRDNORM;
	/* Edge-triggered epoll expects news of each later arrival, and of no other */
	if (events && ring->running)
		ilkn_ring_update_head(ring);
	ilkn_channel_arm_file(ring);
unlock:
	mutex_unlock(&chan->reader.lock);
	return events;
}

void ilkn_reader_last(struct ilkn_channel *chan, struct ilkn_packet_info *info)
{
	mutex_lock(&chan->reader.lock);
	*info = chan->reader.last;
	mutex_unlock(&chan->reader.lock);
}
