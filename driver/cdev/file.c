// SPDX-License-Identifier: GPL-2.0
/* The file operations of /dev/ilknN/chM. */

#include <linux/fs.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "core/memory.h"

#include "direct_io.h"
#include "file.h"
#include "ioctl.h"

#define ILKN_FAULT_TRIES	1000
#define ILKN_POLL_READ		(EPOLLIN | EPOLLRDNORM)
#define ILKN_POLL_WRITE		(EPOLLOUT | EPOLLWRNORM)

static const struct file_operations ilkn_direct_fops;

static void ilkn_file_close_endpoints(struct ilkn_file *file)
{
	enum ilkn_dir dir;

	for (dir = 0; dir < ILKN_DIRS; dir++)
		if (file->direct[dir])
			ilkn_direct_close(file->direct[dir]);
	if (file->reader)
		ilkn_reader_close(file->reader);
	if (file->writer)
		ilkn_writer_close(file->writer);
}

static int ilkn_file_open_endpoint(struct ilkn_file *file, enum ilkn_dir dir, bool direct)
{
	void *endpoint;

	if (direct)
		endpoint = ilkn_direct_open(file->chan, dir);
	else if (dir == ILKN_RX)
		endpoint = ilkn_reader_open(file->chan);
	else
		endpoint = ilkn_writer_open(file->chan);
	if (IS_ERR(endpoint))
		return PTR_ERR(endpoint);

	if (direct)
		file->direct[dir] = endpoint;
	else if (dir == ILKN_RX)
		file->reader = endpoint;
	else
		file->writer = endpoint;
	return 0;
}

static int ilkn_file_claim(struct ilkn_file *file, struct ilkn_port *port, u32 id,
			   const struct file *filp)
{
	bool direct = filp->f_flags & O_DIRECT;
	int err = 0;

	if (port->removed || id >= port->hw.caps.channels || !test_bit(id, port->nodes))
		return -ENODEV;
	file->chan = ilkn_channel_find_or_create(port, id);
	if (!file->chan)
		return -ENOMEM;

	if (filp->f_mode & FMODE_READ)
		err = ilkn_file_open_endpoint(file, ILKN_RX, direct);
	if (!err && filp->f_mode & FMODE_WRITE)
		err = ilkn_file_open_endpoint(file, ILKN_TX, direct);
	if (err)
		ilkn_file_close_endpoints(file);
	return err;
}

static int ilkn_file_open(struct inode *inode, struct file *filp)
{
	u32 id = iminor(inode) & GENMASK(ILKN_CHANNEL_BITS - 1, 0);
	struct ilkn_port *port;
	struct ilkn_file *file;
	int err = -ENOMEM;

	port = ilkn_port_get(iminor(inode) >> ILKN_CHANNEL_BITS);
	if (!port)
		return -ENODEV;

	file = kzalloc(sizeof(*file), ILKN_GFP_ACCOUNT);
	if (file) {
		mutex_lock(&port->lock);
		err = ilkn_file_claim(file, port, id, filp);
		mutex_unlock(&port->lock);
	}
	if (err) {
		kfree(file);
		ilkn_port_put(port);
		return err;
	}

	filp->private_data = file;
	if (filp->f_flags & O_DIRECT) {
		/* Both hold this module */
		filp->f_op = &ilkn_direct_fops;
		filp->f_mode |= FMODE_CAN_ODIRECT;
	} else {
		filp->f_mode |= FMODE_NOWAIT;
	}
	return 0;
}

static void ilkn_file_stop_rings(struct ilkn_file *file)
{
	struct ilkn_endpoint *stopping[ILKN_DIRS] = {};
	enum ilkn_dir dir;

	if (file->reader)
		stopping[ILKN_RX] = &file->reader->ep;
	if (file->writer && ilkn_writer_disable_if_empty(file->writer))
		stopping[ILKN_TX] = &file->writer->ep;
	for (dir = 0; dir < ILKN_DIRS; dir++) {
		if (file->direct[dir])
			stopping[dir] = &file->direct[dir]->ep;
		if (stopping[dir])
			ilkn_endpoint_disable(&stopping[dir]->owner, dir);
	}
	for (dir = 0; dir < ILKN_DIRS; dir++)
		if (stopping[dir])
			ilkn_endpoint_wait_for_stop(stopping[dir]);
}

static int ilkn_file_release(struct inode *inode, struct file *filp)
{
	struct ilkn_file *file = filp->private_data;
	struct ilkn_port *port = file->chan->port;

	ilkn_file_stop_rings(file);
	mutex_lock(&port->lock);
	ilkn_file_close_endpoints(file);
	mutex_unlock(&port->lock);
	ilkn_port_put(port);
	kfree(file);
	return 0;
}

/* Moves a packet or some records, or fails with -EAGAIN and moves nothing. */
static ssize_t ilkn_file_try(struct kiocb *iocb, struct iov_iter *iter, bool write,
			     bool after_success)
{
	/* Kernel pages also come from io_uring's fixed buffers, which are not synchronous */
	bool spliced = !user_backed_iter(iter) && is_sync_kiocb(iocb);
	struct ilkn_file *file = iocb->ki_filp->private_data;
	struct ilkn_options options = ilkn_file_options(file);
	size_t wanted;
	ssize_t ret;
	int tries;

	/* With memory tagging, a page that is present can fault for ever */
	for (tries = 0; tries < ILKN_FAULT_TRIES; tries++) {
		/* splice() too hides an error that follows a success */
		ret = write ? ilkn_writer_write(file->writer, iter, &options,
						after_success || spliced, &wanted) :
			      ilkn_reader_read(file->reader, iter, &options, &wanted);
		if (ret != -EFAULT || !user_backed_iter(iter))
			return ret;

		if (write ? fault_in_iov_iter_readable(iter, wanted) :
			    fault_in_iov_iter_writeable(iter, wanted))
			return -EFAULT;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return -EFAULT;
}

/* Returns false on a signal */
static bool ilkn_file_sleep(struct wait_queue_entry *wait)
{
	wait_woken(wait, TASK_INTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
	return !signal_pending(current);
}

/* A signal is taken only between tries, so it cannot split or repeat a packet. */
static ssize_t ilkn_file_transfer(struct kiocb *iocb, struct iov_iter *iter, bool write,
				  bool after_success)
{
	struct ilkn_file *file = iocb->ki_filp->private_data;
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	struct ilkn_endpoint *ep;
	ssize_t ret;

	ret = ilkn_file_try(iocb, iter, write, after_success);
	if (ret != -EAGAIN || iocb->ki_filp->f_flags & O_NONBLOCK || iocb->ki_flags & IOCB_NOWAIT)
		return ret;

	ep = write ? &file->writer->ep : &file->reader->ep;
	add_wait_queue(&ep->wait, &wait);
	do {
		ret = ilkn_file_try(iocb, iter, write, after_success);
	} while (ret == -EAGAIN && ilkn_file_sleep(&wait));
	remove_wait_queue(&ep->wait, &wait);
	return ret == -EAGAIN ? -ERESTARTSYS : ret;
}

static ssize_t ilkn_file_read(struct kiocb *iocb, struct iov_iter *to)
{
	return ilkn_file_transfer(iocb, to, false, false);
}

/* A batch may be longer than the queue, and goes on as a write to a pipe would. */
static ssize_t ilkn_file_write(struct kiocb *iocb, struct iov_iter *from)
{
	struct ilkn_file *file = iocb->ki_filp->private_data;
	ssize_t ret, done = 0;

	do {
		ret = ilkn_file_transfer(iocb, from, true, done);
		if (ret <= 0)
			break;
		done += ret;
	} while (iov_iter_count(from) && READ_ONCE(file->flags) & ILKN_OPTION_BATCH &&
		 !signal_pending(current));
	return done ?: ret;
}

static ssize_t ilkn_file_transfer_direct(struct kiocb *iocb, struct iov_iter *iter)
{
	enum ilkn_dir dir = iov_iter_rw(iter) == WRITE ? ILKN_TX : ILKN_RX;
	struct ilkn_file *file = iocb->ki_filp->private_data;
	struct ilkn_options options;

	options = ilkn_file_options(file);
	if (iocb->ki_flags & IOCB_NOWAIT)
		return -EAGAIN;
	return ilkn_direct_transfer(file->direct[dir], iter, &options);
}

/* sendfile() reads ahead into a hidden pipe, and would drop packets and gaps there. */
static ssize_t ilkn_file_splice_read(struct file *filp, loff_t *pos, struct pipe_inode_info *pipe,
				     size_t len, unsigned int flags)
{
	if (pipe == current->splice_pipe)
		return -EINVAL;
	return copy_splice_read(filp, pos, pipe, len, flags);
}

static int ilkn_file_fsync(struct file *filp, loff_t start, loff_t end, int datasync)
{
	struct ilkn_file *file = filp->private_data;
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	struct ilkn_writer *writer = file->writer;
	u64 position;
	int err;

	if (!writer)
		return ilkn_port_gone(file->chan->port) ? -ENODEV : 0;

	position = ilkn_writer_position(writer);
	add_wait_queue(&writer->ep.wait, &wait);
	do {
		err = ilkn_writer_sync(writer, position);
	} while (err == -EAGAIN && ilkn_file_sleep(&wait));
	remove_wait_queue(&writer->ep.wait, &wait);
	return err == -EAGAIN ? -ERESTARTSYS : err;
}

static __poll_t ilkn_file_poll(struct file *filp, poll_table *table)
{
	__poll_t requested = poll_requested_events(table);
	struct ilkn_file *file = filp->private_data;
	__poll_t events = 0;

	if (file->reader) {
		poll_wait(filp, &file->reader->ep.wait, table);
		if (requested & ILKN_POLL_READ)
			events |= ilkn_reader_poll(file->reader);
	}
	if (file->writer) {
		poll_wait(filp, &file->writer->ep.wait, table);
		events |= ilkn_writer_poll(file->writer);
	}
	return ilkn_port_gone(file->chan->port) ? EPOLLERR | EPOLLHUP : events;
}

static __poll_t ilkn_file_poll_direct(struct file *filp, poll_table *table)
{
	__poll_t requested = poll_requested_events(table);
	struct ilkn_file *file = filp->private_data;
	__poll_t events = 0;
	enum ilkn_dir dir;

	for (dir = 0; dir < ILKN_DIRS; dir++) {
		if (!file->direct[dir])
			continue;
		poll_wait(filp, &file->direct[dir]->ep.wait, table);
		if (requested & (dir == ILKN_RX ? ILKN_POLL_READ : ILKN_POLL_WRITE))
			events |= ilkn_direct_poll(file->direct[dir]);
	}
	return ilkn_port_gone(file->chan->port) ? EPOLLERR | EPOLLHUP : events;
}

/* There is no position, but fio rewinds even a char device before it starts. */
static loff_t ilkn_file_llseek(struct file *filp, loff_t offset, int whence)
{
	struct ilkn_file *file = filp->private_data;

	if (ilkn_port_gone(file->chan->port))
		return -ENODEV;
	return whence == SEEK_SET && !offset ? 0 : -ESPIPE;
}

const struct file_operations ilkn_fops = {
	.owner		= THIS_MODULE,
	.open		= ilkn_file_open,
	.release	= ilkn_file_release,
	.read_iter	= ilkn_file_read,
	.write_iter	= ilkn_file_write,
	.splice_read	= ilkn_file_splice_read,
	.splice_write	= iter_file_splice_write,
	.fsync		= ilkn_file_fsync,
	.poll		= ilkn_file_poll,
	.llseek		= ilkn_file_llseek,
	.unlocked_ioctl	= ilkn_file_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
};

static const struct file_operations ilkn_direct_fops = {
	.owner		= THIS_MODULE,
	.release	= ilkn_file_release,
	.read_iter	= ilkn_file_transfer_direct,
	.write_iter	= ilkn_file_transfer_direct,
	.poll		= ilkn_file_poll_direct,
	.llseek		= ilkn_file_llseek,
	.unlocked_ioctl	= ilkn_file_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
};
