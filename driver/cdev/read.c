// SPDX-License-Identifier: GPL-2.0
/*
 * What a program's calls do with a reader's queue. They copy with faults off, or a
 * program could keep the lock from a reset for ever.
 */

#include <linux/uaccess.h>

#include "core/tap.h"
#include "hw/records.h"

#include "read.h"

/* Above this, a second copy of the data costs more than copying record by record */
#define ILKN_SHORT_RECORD	512

static_assert(sizeof(struct ilkn_record) == ILKN_RECORD_HEADER);
static_assert(ILKN_RECORD_MORE == ILKN_HW_RECORD_MORE && ILKN_RECORD_GAP == ILKN_DESC_ERRORS);

static size_t ilkn_copy_out(const void *bytes, size_t len, struct iov_iter *to)
{
	size_t copied;

	pagefault_disable();
	copied = copy_to_iter(bytes, len, to);
	pagefault_enable();
	return copied;
}

static size_t ilkn_reader_copy(struct ilkn_reader *reader, u32 len, struct iov_iter *to)
{
	u32 done = 0;

	while (done < len) {
		u32 part = len - done;
		const void *bytes = ilkn_reader_bytes(reader, reader->offset + done, &part);
		size_t copied = ilkn_copy_out(bytes, part, to);

		done += copied;
		if (copied != part)
			break;
	}
	return done;
}

static void ilkn_reader_note_packet(struct ilkn_reader *reader)
{
	reader->last = ilkn_arrival_info(&reader->arrival);
	reader->last.length = reader->packet.len;
	reader->last.remaining = reader->packet.len - reader->offset;
	reader->last.user_byte = reader->packet.user;
}

static void ilkn_reader_count(struct ilkn_reader *reader, u32 packets, u32 bytes)
{
	reader->last.remaining = 0;
	ilkn_count(&reader->ep.owner.stats, rx_packets, packets);
	ilkn_count(&reader->ep.owner.stats, rx_bytes, bytes);
}

static void ilkn_reader_finish(struct ilkn_reader *reader)
{
	ilkn_reader_count(reader, 1, reader->packet.len);
	ilkn_reader_advance(reader);
}

static void ilkn_reader_finish_gap(struct ilkn_reader *reader)
{
	reader->gap_pending = false;
	reader->last = ilkn_arrival_info(&reader->gap);
}

static ssize_t ilkn_read_packet(struct ilkn_reader *reader, struct iov_iter *to, bool strict,
				size_t *wanted)
{
	size_t done, left = reader->packet.len - reader->offset;

	if (reader->gap_pending) {
		ilkn_reader_finish_gap(reader);
		return -EBADMSG;
	}

	ilkn_reader_note_packet(reader);
	*wanted = min(left, iov_iter_count(to));
	if (strict && *wanted < left)
		return -EMSGSIZE;

	/* A pipe may hold less than it asked for, which is a short read */
	done = ilkn_reader_copy(reader, *wanted, to);
	if (done < *wanted && (!done || strict || user_backed_iter(to))) {
		iov_iter_revert(to, done);
		return done && !user_backed_iter(to) ? -EMSGSIZE : -EFAULT;
	}

	reader->offset += done;
	reader->last.remaining -= done;
	if (done == left)
		ilkn_reader_finish(reader);
	return done;
}

static void ilkn_record_set_arrival(struct ilkn_record *record, const struct ilkn_arrival *arrival)
{
	record->time_ns = cpu_to_le64(arrival->real);
	record->card_time_ns = cpu_to_le64(arrival->phc);
	record->number = cpu_to_le64(arrival->number);
}

static u32 ilkn_reader_unread(const struct ilkn_reader *reader)
{
	return reader->gap_pending ? 0 : reader->packet.len - reader->offset;
}

static ssize_t ilkn_read_record(struct ilkn_reader *reader, struct iov_iter *to, size_t *wanted)
{
	u32 len = ilkn_reader_unread(reader);
	struct ilkn_record record = {
		.length = cpu_to_le32(len),
		.flags = cpu_to_le16(len ? 0 : reader->gap_causes),
		.user_byte = len ? reader->packet.user : 0,
	};
	static const u8 padding[8];
	size_t done;

	*wanted = ilkn_record_size(len);
	if (*wanted > iov_iter_count(to))
		return -EMSGSIZE;

	ilkn_record_set_arrival(&record, len ? &reader->arrival : &reader->gap);
	done = ilkn_copy_out(&record, sizeof(record), to);
	if (done == sizeof(record))
		done += ilkn_reader_copy(reader, len, to);
	if (done == sizeof(record) + len && done < *wanted)
		done += ilkn_copy_out(padding, *wanted - done, to);
	if (done < *wanted) {
		iov_iter_revert(to, done);
		return user_backed_iter(to) ? -EFAULT : -EMSGSIZE;
	}

	if (len) {
		ilkn_reader_note_packet(reader);
		ilkn_reader_finish(reader);
	} else {
		ilkn_reader_finish_gap(reader);
	}
	return done;
}

static bool ilkn_reader_has_short_records(struct ilkn_reader *reader)
{
	return reader->ep.ring.packed && !reader->gap_pending && !reader->offset &&
	       reader->packet.len <= ILKN_SHORT_RECORD && !ilkn_tapped(&reader->ep.owner);
}

/*
 * The card's records lack only the host's times and numbers, so all the good packets of a
 * page can go in one copy. Returns their bytes, or 0 if they have to go one by one.
 */
static size_t ilkn_read_page_of_records(struct ilkn_reader *reader, struct iov_iter *to)
{
	struct ilkn_page *page = ilkn_reader_first_page(reader);
	u32 room = min_t(size_t, page->filled.len - reader->at, iov_iter_count(to)) & ~7;
	struct ilkn_ring *ring = &reader->ep.ring;
	u32 done = 0, packets = 0, bytes = 0;
	struct ilkn_completion piece, last;
	struct ilkn_arrival arrival;
	size_t copied;

	memcpy(reader->batch, page->bytes + reader->at, room);
	while (ilkn_record_parse(reader->batch + done, room - done, &piece) && piece.eop &&
	       !piece.errors) {
		piece.number += ring->hw->number_base;
		arrival = ilkn_ring_arrival(ring, &piece);
		ilkn_record_set_arrival(reader->batch + done, &arrival);
		done += ilkn_record_size(piece.len);
		packets++;
		bytes += piece.len;
		last = piece;
	}
	if (!packets)
		return 0;

	copied = ilkn_copy_out(reader->batch, done, to);
	if (copied != done) {
		iov_iter_revert(to, copied);
		return 0;
	}
	reader->packet = last;
	reader->arrival = arrival;
	reader->next_at = reader->at + done;
	ilkn_reader_note_packet(reader);
	ilkn_reader_count(reader, packets, bytes);
	ilkn_reader_pass(reader);
	return done;
}

static ssize_t ilkn_read_batch(struct ilkn_reader *reader, struct iov_iter *to, size_t *wanted)
{
	size_t done = 0;
	ssize_t ret;

	do {
		ret = ilkn_reader_has_short_records(reader) ?
		      ilkn_read_page_of_records(reader, to) : 0;
		ret = ret ?: ilkn_read_record(reader, to, wanted);
		if (ret < 0)
			break;
		done += ret;
	} while (done < ILKN_MAX_BATCH && !ilkn_reader_find_next(reader));
	return done ?: ret;
}

ssize_t ilkn_reader_read(struct ilkn_reader *reader, struct iov_iter *to,
			 const struct ilkn_options *options, size_t *wanted)
{
	ssize_t ret = 0;

	mutex_lock(&reader->ep.lock);
	if (ilkn_port_gone(reader->ep.port))
		ret = -ENODEV;
	if (ret || !iov_iter_count(to))
		goto unlock;

	ret = ilkn_reader_find_next(reader);
	if (ret == -EAGAIN)
		ilkn_endpoint_arm(&reader->ep);
	else if (!ret && reader->batch)
		ret = ilkn_read_batch(reader, to, wanted);
	else if (!ret)
		ret = ilkn_read_packet(reader, to, options->flags & ILKN_OPTION_STRICT, wanted);
unlock:
	mutex_unlock(&reader->ep.lock);
	return ret;
}

__poll_t ilkn_reader_poll(struct ilkn_reader *reader)
{
	struct ilkn_ring *ring = &reader->ep.ring;
	__poll_t events = 0;

	mutex_lock(&reader->ep.lock);
	if (ilkn_port_gone(reader->ep.port))
		goto unlock;

	if (ilkn_reader_find_next(reader) != -EAGAIN)
		events = EPOLLIN | EPOLLRDNORM;
	/* Edge-triggered epoll expects news of each later arrival, and of no other */
	if (events && ring->running) {
		ilkn_reader_collect(reader);
		ilkn_reader_refill(reader);
	}
	ilkn_endpoint_arm(&reader->ep);
unlock:
	mutex_unlock(&reader->ep.lock);
	return events;
}

/* As FIONREAD gives it for a datagram socket; in batch mode, the size of the next record */
u32 ilkn_reader_next_length(struct ilkn_reader *reader)
{
	u32 len = 0;

	mutex_lock(&reader->ep.lock);
	if (!ilkn_port_gone(reader->ep.port) && !ilkn_reader_find_next(reader)) {
		len = ilkn_reader_unread(reader);
		if (reader->batch)
			len = ilkn_record_size(len);
	}
	mutex_unlock(&reader->ep.lock);
	return len;
}

void ilkn_reader_last(struct ilkn_reader *reader, struct ilkn_packet_info *info)
{
	mutex_lock(&reader->ep.lock);
	*info = reader->last;
	mutex_unlock(&reader->ep.lock);
}
