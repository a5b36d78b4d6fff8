// SPDX-License-Identifier: GPL-2.0
/* What a program's calls do with a writer's queue. */

#include "write.h"

/* The start of a file's call, under the writer's lock */
static int ilkn_writer_begin(struct ilkn_writer *writer, bool error_is_hidden)
{
	if (ilkn_port_gone(writer->ep.port))
		return -ENODEV;
	if (writer->lost) {
		writer->lost = error_is_hidden;
		return -EIO;
	}
	if (writer->ep.ring.running)
		ilkn_tx_queue_reap(&writer->queue);
	return 0;
}

static bool ilkn_writer_has_room(struct ilkn_writer *writer, u32 len)
{
	return writer->ep.ring.running && ilkn_tx_queue_has_room(&writer->queue, len);
}

static int ilkn_writer_add(struct ilkn_writer *writer, struct iov_iter *from, u32 len, u8 user)
{
	if (len > ilkn_tx_queue_depth(&writer->queue))
		return -EMSGSIZE;
	if (!ilkn_writer_has_room(writer, len))
		return -EAGAIN;
	return ilkn_tx_queue_add(&writer->queue, from, len, user);
}

static ssize_t ilkn_write_packet(struct ilkn_writer *writer, struct iov_iter *from,
				 const struct ilkn_options *options, size_t *wanted)
{
	u32 max_packet = READ_ONCE(writer->ep.owner.chan->max_packet);
	size_t len = min_t(size_t, iov_iter_count(from), max_packet);

	*wanted = len;
	if (len < iov_iter_count(from) && options->flags & ILKN_OPTION_STRICT)
		return -EMSGSIZE;
	return ilkn_writer_add(writer, from, len, options->user_byte) ?: (ssize_t)len;
}

/* Takes all of a record from the iterator, or none of it. */
static int ilkn_write_record(struct ilkn_writer *writer, struct iov_iter *from, size_t *wanted)
{
	struct ilkn_record record;
	size_t copied;
	int err;
	u32 len;

	*wanted = sizeof(record);
	if (iov_iter_count(from) < sizeof(record))
		return -EINVAL;
	copied = ilkn_copy_in(&record, sizeof(record), from);
	if (copied != sizeof(record)) {
		iov_iter_revert(from, copied);
		return -EFAULT;
	}

	len = le32_to_cpu(record.length);
	*wanted += len;
	if (!len || len > iov_iter_count(from) || record.flags || record.reserved)
		err = -EINVAL;
	else if (len > READ_ONCE(writer->ep.owner.chan->max_packet))
		err = -EMSGSIZE;
	else
		err = ilkn_writer_add(writer, from, len, record.user_byte);
	if (err)
		iov_iter_revert(from, sizeof(record));
	else if (len % 8)
		iov_iter_advance(from, min_t(size_t, 8 - len % 8, iov_iter_count(from)));
	return err;
}

static ssize_t ilkn_write_batch(struct ilkn_writer *writer, struct iov_iter *from, size_t *wanted)
{
	size_t done, count = iov_iter_count(from);
	int err;

	do {
		err = ilkn_write_record(writer, from, wanted);
		done = count - iov_iter_count(from);
	} while (!err && done < min_t(size_t, count, ILKN_MAX_BATCH));
	return done ? (ssize_t)done : err;
}

ssize_t ilkn_writer_write(struct ilkn_writer *writer, struct iov_iter *from,
			  const struct ilkn_options *options, bool error_is_hidden, size_t *wanted)
{
	ssize_t ret;

	mutex_lock(&writer->ep.lock);
	ret = ilkn_writer_begin(writer, error_is_hidden);
	if (!ret && iov_iter_count(from))
		ret = options->flags & ILKN_OPTION_BATCH ?
		      ilkn_write_batch(writer, from, wanted) :
		      ilkn_write_packet(writer, from, options, wanted);
	ilkn_tx_queue_post(&writer->queue);
	if (ret == -EAGAIN)
		ilkn_endpoint_arm(&writer->ep);
	mutex_unlock(&writer->ep.lock);
	return ret;
}

/* Stands for all that has been written so far */
u64 ilkn_writer_position(struct ilkn_writer *writer)
{
	u64 position;

	mutex_lock(&writer->ep.lock);
	position = writer->queue.added;
	mutex_unlock(&writer->ep.lock);
	return position;
}

int ilkn_writer_sync(struct ilkn_writer *writer, u64 position)
{
	int err;

	mutex_lock(&writer->ep.lock);
	err = ilkn_writer_begin(writer, false);
	ilkn_tx_queue_post(&writer->queue);
	if (!err && writer->queue.added - writer->queue.packets < position) {
		ilkn_endpoint_arm(&writer->ep);
		err = -EAGAIN;
	}
	mutex_unlock(&writer->ep.lock);
	return err;
}

__poll_t ilkn_writer_poll(struct ilkn_writer *writer)
{
	u32 max_packet = READ_ONCE(writer->ep.owner.chan->max_packet);
	__poll_t events = 0;

	mutex_lock(&writer->ep.lock);
	if (ilkn_port_gone(writer->ep.port))
		goto unlock;

	ilkn_tx_queue_advance(&writer->queue);
	if (writer->lost)
		events |= EPOLLERR;
	if (ilkn_writer_has_room(writer, min(max_packet, ilkn_tx_queue_depth(&writer->queue))))
		events |= EPOLLOUT | EPOLLWRNORM;
	else
		ilkn_endpoint_arm(&writer->ep);
unlock:
	mutex_unlock(&writer->ep.lock);
	return events;
}
