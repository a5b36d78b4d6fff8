// SPDX-License-Identifier: GPL-2.0
/* The sending side of a channel's char device. It outlives its file to drain. */

#include <linux/poll.h>
#include <linux/uaccess.h>

#include "ilkn_channel.h"

/* Frees the slots up to @end, and returns how many packets they held. */
static u32 ilkn_writer_free_slots(struct ilkn_ring *ring, u16 end, u64 *bytes)
{
	u32 packets = 0;

	for (*bytes = 0; ring->next != end; ring->next++) {
		u32 len = ilkn_ring_slot(ring, ring->next)->packet_len;

		packets += !!len;
		*bytes += len;
	}
	return packets;
}

static void ilkn_writer_post(struct ilkn_ring *ring)
{
	const struct ilkn_slot *slot = ilkn_ring_slot(ring, ring->tail);

	ilkn_ring_post(ring, slot->len, slot->packet_len ? ILKN_DESC_EOP : 0, slot->user);
}

static void ilkn_writer_reap(struct ilkn_ring *ring)
{
	u32 packets;
	u64 bytes;

	ilkn_ring_update_head(ring);
	/* After a reset, the rest of such a packet would go out as a whole one */
	if (ring->head != ring->next && !ilkn_ring_slot(ring, ring->head - 1)->packet_len)
		ilkn_fault(ring->port, "the card completed part of a packet");

	packets = ilkn_writer_free_slots(ring, ring->head, &bytes);
	if (packets) {
		ilkn_count(ring->tally, tx_packets, packets);
		ilkn_count(ring->tally, tx_bytes, bytes);
	}
}

static void ilkn_reverse_slots(struct ilkn_slot *first, struct ilkn_slot *end)
{
	while (end - first > 1) {
		end--;
		swap(*first, *end);
		first++;
	}
}

/* What a reset left queued goes first. A ring starts at slot 0, so it moves there. */
void ilkn_writer_start(struct ilkn_channel *chan)
{
	struct ilkn_ring *ring = chan->ring[ILKN_TX];
	struct ilkn_slot *oldest;
	u32 queued;

	mutex_lock(&chan->writer.lock);
	queued = ilkn_ring_used(ring);
	oldest = ilkn_ring_slot(ring, ring->next);
	ilkn_reverse_slots(ring->slots, oldest);
	ilkn_reverse_slots(oldest, ring->slots + ring->size);
	ilkn_reverse_slots(ring->slots, ring->slots + ring->size);

	ilkn_ring_start(ring);
	while (queued--)
		ilkn_writer_post(ring);
	ilkn_ring_kick(ring);
	mutex_unlock(&chan->writer.lock);
	wake_up_interruptible_all(&chan->wait);
}

/*
 * A sound card delivers no packet that it has not completed, so the rest can
 * be kept. After a fault that is unknown, and a loss is better than a repeat.
 */
static void ilkn_writer_stop_ring(struct ilkn_channel *chan, bool keep)
{
	struct ilkn_ring *ring = chan->ring[ILKN_TX];
	u64 bytes;

	mutex_lock(&chan->writer.lock);
	if (ring->running) {
		ilkn_ring_stop(ring);
		ilkn_writer_reap(ring);
		keep = keep && !READ_ONCE(ring->port->fault);
	}
	if (!keep && ilkn_ring_used(ring)) {
		ilkn_count(ring->tally, tx_dropped,
			   ilkn_writer_free_slots(ring, ring->tail, &bytes));
		chan->writer.lost = true;
	}
	mutex_unlock(&chan->writer.lock);
	wake_up_interruptible_all(&chan->wait);
}

void ilkn_writer_stop(struct ilkn_channel *chan)
{
	ilkn_writer_stop_ring(chan, true);
}

int ilkn_writer_open(struct ilkn_channel *chan)
{
	struct ilkn_ring *ring;
	int err;

	err = ilkn_channel_claim(chan, ILKN_WRITER);
	if (err)
		return err;

	/* No file can reach the writer yet. An old loss is not this one's. */
	chan->writer.lost = false;
	if (chan->ring[ILKN_TX])
		return 0;

	ring = ilkn_ring_alloc_paged(chan, ILKN_TX);
	if (!ring) {
		ilkn_channel_set_users(chan, chan->users & ~ILKN_WRITER);
		return -ENOMEM;
	}
	chan->ring[ILKN_TX] = ring;
	if (chan->port->running)
		ilkn_writer_start(chan);
	return 0;
}

void ilkn_writer_destroy(struct ilkn_channel *chan)
{
	struct ilkn_ring *ring = chan->ring[ILKN_TX];

	if (!(chan->users & (ILKN_WRITER | ILKN_DRAINING)))
		return;

	ilkn_writer_stop_ring(chan, false);
	mutex_lock(&chan->writer.lock);
	chan->ring[ILKN_TX] = NULL;
	mutex_unlock(&chan->writer.lock);
	ilkn_ring_free_paged(ring);
	ilkn_channel_set_users(chan, chan->users & ~(ILKN_WRITER | ILKN_DRAINING));
}

/* Counts what was sent. Returns true if more is queued, and then asks for an event. */
static bool ilkn_writer_has_queued(struct ilkn_channel *chan)
{
	struct ilkn_ring *ring = chan->ring[ILKN_TX];
	bool queued;

	mutex_lock(&chan->writer.lock);
	if (ring->running)
		ilkn_writer_reap(ring);
	queued = ilkn_ring_used(ring);
	if (queued)
		ilkn_channel_arm_file(ring);
	mutex_unlock(&chan->writer.lock);
	return queued;
}

/* Brings the counters up to date, and ends a drain that is done. */
void ilkn_writer_update(struct ilkn_channel *chan)
{
	if (!ilkn_writer_has_queued(chan) && chan->users & ILKN_DRAINING)
		ilkn_writer_destroy(chan);
}

void ilkn_writer_close(struct ilkn_channel *chan)
{
	if (!(chan->users & ILKN_WRITER))
		return;

	if (!ilkn_writer_has_queued(chan)) {
		ilkn_writer_destroy(chan);
		return;
	}
	ilkn_channel_set_users(chan, (chan->users & ~ILKN_WRITER) | ILKN_DRAINING);
	/* The last event may have come before it was marked as draining */
	ilkn_writer_update(chan);
}

void ilkn_writer_discard(struct ilkn_channel *chan)
{
	if (chan->users & ILKN_DRAINING) {
		ilkn_writer_destroy(chan);
	} else if (chan->users & ILKN_WRITER) {
		ilkn_writer_stop_ring(chan, false);
		if (chan->port->running)
			ilkn_writer_start(chan);
	}
}

/* The start of a file's call, under the writer's lock */
static int ilkn_writer_check(struct ilkn_channel *chan, bool error_is_seen)
{
	if (ilkn_port_gone(chan->port))
		return -ENODEV;
	if (chan->writer.lost) {
		chan->writer.lost = !error_is_seen;
		return -EIO;
	}
	if (chan->ring[ILKN_TX]->running)
		ilkn_writer_reap(chan->ring[ILKN_TX]);
	return 0;
}

static bool ilkn_writer_has_room(struct ilkn_ring *ring, size_t len)
{
	return ring->running && ilkn_ring_room(ring) >= DIV_ROUND_UP(len, PAGE_SIZE);
}

/* Faults are off, or a program could keep the lock from a reset for ever. */
static int ilkn_writer_copy(struct ilkn_ring *ring, struct iov_iter *from, size_t len)
{
	u16 index = ring->tail;
	size_t done = 0;

	while (done < len) {
		struct ilkn_slot *slot = ilkn_ring_slot(ring, index++);
		size_t part = min_t(size_t, len - done, PAGE_SIZE);
		size_t copied;

		dma_sync_single_for_cpu(ilkn_ring_dev(ring), slot->dma, part, DMA_TO_DEVICE);
		pagefault_disable();
		copied = copy_from_iter(page_address(slot->page), part, from);
		pagefault_enable();
		dma_sync_single_for_device(ilkn_ring_dev(ring), slot->dma, part, DMA_TO_DEVICE);

		done += copied;
		if (copied != part) {
			iov_iter_revert(from, done);
			return -EFAULT;
		}
	}
	return 0;
}

static ssize_t ilkn_writer_queue(struct ilkn_channel *chan, struct iov_iter *from, size_t len,
				 u8 user)
{
	struct ilkn_ring *ring = chan->ring[ILKN_TX];
	size_t left, part;
	int err;

	if (!ilkn_writer_has_room(ring, len)) {
		ilkn_channel_arm_file(ring);
		return -EAGAIN;
	}
	err = ilkn_writer_copy(ring, from, len);
	if (err)
		return err;

	for (left = len; left; left -= part) {
		struct ilkn_slot *slot = ilkn_ring_slot(ring, ring->tail);

		part = min_t(size_t, left, PAGE_SIZE);
		slot->len = part;
		slot->packet_len = part == left ? len : 0;
		slot->user = user;
		ilkn_writer_post(ring);
		chan->writer.posted++;
	}
	ilkn_ring_kick(ring);
	return len;
}

ssize_t ilkn_writer_write(struct ilkn_channel *chan, struct iov_iter *from,
			  const struct ilkn_options *options, size_t *wanted)
{
	size_t len = min_t(size_t, iov_iter_count(from), READ_ONCE(chan->max_packet));
	ssize_t ret;

	*wanted = len;
	mutex_lock(&chan->writer.lock);
	/* splice() hides an error that follows a success */
	ret = ilkn_writer_check(chan, user_backed_iter(from));
	if (!ret && len < iov_iter_count(from) && options->flags & ILKN_OPTION_STRICT)
		ret = -EMSGSIZE;
	if (!ret && len)
		ret = ilkn_writer_queue(chan, from, len, options->user_byte);
	mutex_unlock(&chan->writer.lock);
	return ret;
}

/* Stands for all that has been written so far */
u64 ilkn_writer_mark(struct ilkn_channel *chan)
{
	u64 mark;

	mutex_lock(&chan->writer.lock);
	mark = chan->writer.posted;
	mutex_unlock(&chan->writer.lock);
	return mark;
}

int ilkn_writer_sync(struct ilkn_channel *chan, u64 mark)
{
	int err;

	mutex_lock(&chan->writer.lock);
	err = ilkn_writer_check(chan, true);
	if (!err && chan->writer.posted - ilkn_ring_used(chan->ring[ILKN_TX]) < mark) {
		ilkn_channel_arm_file(chan->ring[ILKN_TX]);
		err = -EAGAIN;
	}
	mutex_unlock(&chan->writer.lock);
	return err;
}

__poll_t ilkn_writer_poll(struct ilkn_channel *chan)
{
	struct ilkn_ring *ring;
	__poll_t events = 0;

	mutex_lock(&chan->writer.lock);
	if (ilkn_port_gone(chan->port))
		goto unlock;

	ring = chan->ring[ILKN_TX];
	if (ring->running)
		ilkn_writer_reap(ring);
	if (chan->writer.lost)
		events |= EPOLLERR;
	if (ilkn_writer_has_room(ring, READ_ONCE(chan->max_packet)))
		events |= EPOLLOUT | EPOLLWRNORM;
	else
		ilkn_channel_arm_file(ring);
unlock:
	mutex_unlock(&chan->writer.lock);
	return events;
}
