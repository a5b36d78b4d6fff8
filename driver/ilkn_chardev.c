// SPDX-License-Identifier: GPL-2.0
/* The file operations of /dev/ilknN/chM. */

#include <linux/fs.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "ilkn_direct.h"

#define ILKN_FAULT_TRIES	1000

/* Holds a reference on the channel's port */
struct ilkn_file {
	struct ilkn_channel *chan;
	struct ilkn_direct *direct[ILKN_DIRS];
	u32 flags;
	u8 user_byte;
};

static const struct file_operations ilkn_direct_fops;

static void ilkn_file_close_direct(struct ilkn_file *file)
{
	enum ilkn_dir dir;

	for (dir = 0; dir < ILKN_DIRS; dir++)
		if (file->direct[dir])
			ilkn_direct_close(file->direct[dir]);
}

static int ilkn_file_claim_direct(struct ilkn_file *file, fmode_t mode)
{
	struct ilkn_direct *direct;
	enum ilkn_dir dir;

	for (dir = 0; dir < ILKN_DIRS; dir++) {
		if (!(mode & (dir == ILKN_TX ? FMODE_WRITE : FMODE_READ)))
			continue;
		direct = ilkn_direct_open(file->chan, dir);
		if (IS_ERR(direct)) {
			ilkn_file_close_direct(file);
			return PTR_ERR(direct);
		}
		file->direct[dir] = direct;
	}
	return 0;
}

static int ilkn_file_claim(struct ilkn_channel *chan, fmode_t mode)
{
	int err;

	if (mode & FMODE_READ) {
		err = ilkn_reader_open(chan);
		if (err)
			return err;
	}
	if (mode & FMODE_WRITE) {
		err = ilkn_writer_open(chan);
		if (err && mode & FMODE_READ)
			ilkn_reader_close(chan);
		return err;
	}
	return 0;
}

static int ilkn_file_open(struct inode *inode, struct file *filp)
{
	u32 id = iminor(inode) & GENMASK(ILKN_CHANNEL_BITS - 1, 0);
	struct ilkn_port *port;
	struct ilkn_file *file;
	int err = -ENODEV;

	file = kzalloc(sizeof(*file), GFP_KERNEL_ACCOUNT);
	if (!file)
		return -ENOMEM;

	port = ilkn_port_lock(iminor(inode) >> ILKN_CHANNEL_BITS);
	if (!port)
		goto err_free;
	if (!xa_load(&port->nodes, id))
		goto err_unlock;

	file->chan = ilkn_channel_get(port, id);
	if (!file->chan)
		err = -ENOMEM;
	else if (filp->f_flags & O_DIRECT)
		err = ilkn_file_claim_direct(file, filp->f_mode);
	else
		err = ilkn_file_claim(file->chan, filp->f_mode);
	if (err)
		goto err_unlock;
	mutex_unlock(&port->lock);

	filp->private_data = file;
	if (filp->f_flags & O_DIRECT) {
		/* Both hold this module */
		filp->f_op = &ilkn_direct_fops;
		filp->f_mode |= FMODE_CAN_ODIRECT;
	} else {
		filp->f_mode |= FMODE_NOWAIT;
	}
	return 0;

err_unlock:
	ilkn_port_unlock(port);
err_free:
	kfree(file);
	return err;
}

static int ilkn_file_release(struct inode *inode, struct file *filp)
{
	struct ilkn_file *file = filp->private_data;
	struct ilkn_port *port = file->chan->port;

	mutex_lock(&port->lock);
	ilkn_file_close_direct(file);
	if (filp->f_mode & FMODE_READ && !file->direct[ILKN_RX])
		ilkn_reader_close(file->chan);
	if (filp->f_mode & FMODE_WRITE && !file->direct[ILKN_TX])
		ilkn_writer_close(file->chan);
	ilkn_port_unlock(port);
	kfree(file);
	return 0;
}

static struct ilkn_options ilkn_file_options(const struct ilkn_file *file)
{
	return (struct ilkn_options) {
		.flags = READ_ONCE(file->flags),
		.user_byte = READ_ONCE(file->user_byte),
	};
}

/* Moves a packet, or fails with -EAGAIN and moves nothing. */
static ssize_t ilkn_file_try(struct ilkn_file *file, struct iov_iter *iter, bool write)
{
	struct ilkn_options options = ilkn_file_options(file);
	size_t wanted;
	ssize_t ret;
	int tries;

	/* With memory tagging, a page that is present can fault for ever */
	for (tries = 0; tries < ILKN_FAULT_TRIES; tries++) {
		ret = write ? ilkn_writer_write(file->chan, iter, &options, &wanted) :
			      ilkn_reader_read(file->chan, iter, &options, &wanted);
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
static ssize_t ilkn_file_transfer(struct kiocb *iocb, struct iov_iter *iter, bool write)
{
	struct ilkn_file *file = iocb->ki_filp->private_data;
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	ssize_t ret;

	ret = ilkn_file_try(file, iter, write);
	if (ret != -EAGAIN || iocb->ki_filp->f_flags & O_NONBLOCK || iocb->ki_flags & IOCB_NOWAIT)
		return ret;

	add_wait_queue(&file->chan->wait, &wait);
	do {
		ret = ilkn_file_try(file, iter, write);
	} while (ret == -EAGAIN && ilkn_file_sleep(&wait));
	remove_wait_queue(&file->chan->wait, &wait);
	return ret == -EAGAIN ? -ERESTARTSYS : ret;
}

static ssize_t ilkn_file_read(struct kiocb *iocb, struct iov_iter *to)
{
	return ilkn_file_transfer(iocb, to, false);
}

static ssize_t ilkn_file_write(struct kiocb *iocb, struct iov_iter *from)
{
	return ilkn_file_transfer(iocb, from, true);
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
	struct ilkn_channel *chan = file->chan;
	u64 mark;
	int err;

	if (!(filp->f_mode & FMODE_WRITE))
		return ilkn_port_gone(chan->port) ? -ENODEV : 0;

	mark = ilkn_writer_mark(chan);
	add_wait_queue(&chan->wait, &wait);
	do {
		err = ilkn_writer_sync(chan, mark);
	} while (err == -EAGAIN && ilkn_file_sleep(&wait));
	remove_wait_queue(&chan->wait, &wait);
	return err == -EAGAIN ? -ERESTARTSYS : err;
}

static __poll_t ilkn_file_poll(struct file *filp, poll_table *table)
{
	__poll_t requested = poll_requested_events(table);
	struct ilkn_file *file = filp->private_data;
	struct ilkn_channel *chan = file->chan;
	__poll_t events = 0;

	poll_wait(filp, &chan->wait, table);
	if (filp->f_mode & FMODE_READ && requested & (EPOLLIN | EPOLLRDNORM))
		events |= ilkn_reader_poll(chan);
	if (filp->f_mode & FMODE_WRITE)
		events |= ilkn_writer_poll(chan);
	return ilkn_port_gone(chan->port) ? EPOLLERR | EPOLLHUP : events;
}

/* There is no position, but fio rewinds even a char device before it starts. */
static loff_t ilkn_file_llseek(struct file *filp, loff_t offset, int whence)
{
	struct ilkn_file *file = filp->private_data;

	if (ilkn_port_gone(file->chan->port))
		return -ENODEV;
	return whence == SEEK_SET && !offset ? 0 : -ESPIPE;
}

static int ilkn_ioctl_reply(void __user *to, size_t user_size, const void *from, size_t size)
{
	if (copy_to_user(to, from, min(size, user_size)) ||
	    (user_size > size && clear_user(to + size, user_size - size)))
		return -EFAULT;
	return 0;
}

static int ilkn_ioctl_set_options(struct ilkn_file *file, const void __user *from, size_t size)
{
	struct ilkn_options options;
	int err;

	if (size < offsetofend(struct ilkn_options, reserved))
		return -EINVAL;
	err = copy_struct_from_user(&options, sizeof(options), from, size);
	if (err)
		return err;
	if (options.flags & ~ILKN_OPTION_STRICT ||
	    memchr_inv(options.reserved, 0, sizeof(options.reserved)))
		return -EINVAL;

	WRITE_ONCE(file->flags, options.flags);
	WRITE_ONCE(file->user_byte, options.user_byte);
	return 0;
}

static int ilkn_ioctl_create_rings(struct file *filp, const void __user *from, size_t size)
{
	struct ilkn_file *file = filp->private_data;
	struct ilkn_rings_setup setup;
	struct ilkn_direct *direct;
	int err;

	if (size < offsetofend(struct ilkn_rings_setup, reserved))
		return -EINVAL;
	err = copy_struct_from_user(&setup, sizeof(setup), from, size);
	if (err)
		return err;
	if (setup.flags & ~(ILKN_RINGS_RX | ILKN_RINGS_DMABUF) || setup.reserved ||
	    (setup.dmabuf && !(setup.flags & ILKN_RINGS_DMABUF)))
		return -EINVAL;

	direct = file->direct[setup.flags & ILKN_RINGS_RX ? ILKN_RX : ILKN_TX];
	return direct ? ilkn_rings_create(filp, direct, &setup) : -EBADF;
}

static void ilkn_ioctl_last_packet(struct ilkn_file *file, struct ilkn_packet_info *info)
{
	struct ilkn_direct *direct = file->direct[ILKN_RX];

	if (!direct) {
		ilkn_reader_last(file->chan, info);
		return;
	}
	mutex_lock(&direct->lock);
	*info = direct->last;
	mutex_unlock(&direct->lock);
}

static void ilkn_ioctl_info(struct ilkn_channel *chan, struct ilkn_info *info)
{
	struct ilkn_port *port = chan->port;

	info->version = ILKN_API_VERSION;
	info->port = port->index;
	info->channel = chan->id;
	mutex_lock(&port->lock);
	info->max_packet = port->setup->channel[chan->id].max_packet;
	mutex_unlock(&port->lock);
}

static void ilkn_ioctl_counters(struct ilkn_channel *chan, u64 *counters)
{
	unsigned int i;

	mutex_lock(&chan->port->lock);
	ilkn_stats_sample_channel(chan);
	for (i = 0; i < ILKN_CHANNEL_COUNTERS; i++)
		counters[i] = ilkn_stats_channel_counter(chan, i);
	mutex_unlock(&chan->port->lock);
}

/* The size is left out of the match, so that the structures can grow */
#define ILKN_IOC_ANY_SIZE(cmd)	((cmd) & ~IOCSIZE_MASK)

static long ilkn_file_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct ilkn_file *file = filp->private_data;
	void __user *user = (void __user *)arg;
	union {
		struct ilkn_info info;
		struct ilkn_options options;
		struct ilkn_packet_info packet;
		u64 counters[ILKN_CHANNEL_COUNTERS];
	} reply;

	if (ilkn_port_gone(file->chan->port))
		return -ENODEV;

	memset(&reply, 0, sizeof(reply));
	switch (ILKN_IOC_ANY_SIZE(cmd)) {
	case ILKN_IOC_ANY_SIZE(ILKN_IOC_SET_OPTIONS):
		return ilkn_ioctl_set_options(file, user, _IOC_SIZE(cmd));
	case ILKN_IOC_ANY_SIZE(ILKN_IOC_CREATE_RINGS):
		return ilkn_ioctl_create_rings(filp, user, _IOC_SIZE(cmd));
	case ILKN_IOC_ANY_SIZE(ILKN_IOC_GET_OPTIONS):
		reply.options = ilkn_file_options(file);
		break;
	case ILKN_IOC_ANY_SIZE(ILKN_IOC_GET_INFO):
		ilkn_ioctl_info(file->chan, &reply.info);
		break;
	case ILKN_IOC_ANY_SIZE(ILKN_IOC_GET_PACKET):
		if (!(filp->f_mode & FMODE_READ))
			return -EBADF;
		ilkn_ioctl_last_packet(file, &reply.packet);
		break;
	case ILKN_IOC_ANY_SIZE(ILKN_IOC_GET_COUNTERS):
		ilkn_ioctl_counters(file->chan, reply.counters);
		break;
	default:
		return -ENOTTY;
	}
	return ilkn_ioctl_reply(user, _IOC_SIZE(cmd), &reply, sizeof(reply));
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
	.llseek		= ilkn_file_llseek,
	.unlocked_ioctl	= ilkn_file_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
};
