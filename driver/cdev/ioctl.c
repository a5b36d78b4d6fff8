// SPDX-License-Identifier: GPL-2.0
/* The ioctls of a channel's file. */

#include <linux/uaccess.h>
#include <asm/ioctls.h>

#include "direct_io.h"
#include "file.h"
#include "ioctl.h"
#include "mapped_rings.h"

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
	if (options.flags & ~(ILKN_OPTION_STRICT | ILKN_OPTION_BATCH) ||
	    memchr_inv(options.reserved, 0, sizeof(options.reserved)))
		return -EINVAL;
	if (options.flags & ILKN_OPTION_BATCH && !file->reader && !file->writer)
		return -EINVAL;
	if (file->reader) {
		err = ilkn_reader_set_batch(file->reader, options.flags & ILKN_OPTION_BATCH);
		if (err)
			return err;
	}

	WRITE_ONCE(file->flags, options.flags);
	WRITE_ONCE(file->user_byte, options.user_byte);
	return 0;
}

static int ilkn_ioctl_set_pages(struct ilkn_file *file, enum ilkn_dir dir, u32 pages)
{
	struct ilkn_port *port = file->chan->port;
	LIST_HEAD(stock);
	int err;

	do {
		err = ilkn_pages_stock(dir == ILKN_TX ? &file->writer->queue.pages :
							&file->reader->pages, pages, &stock);
		if (!err && dir == ILKN_TX) {
			mutex_lock(&port->lock);
			err = ilkn_writer_set_pages(file->writer, pages, &stock);
			mutex_unlock(&port->lock);
		} else if (!err) {
			err = ilkn_reader_set_pages(file->reader, pages, &stock);
		}
		ilkn_pages_free_stock(&stock);
	} while (err == -EAGAIN);
	return err;
}

static int ilkn_ioctl_set_depth(struct ilkn_file *file, const void __user *from, size_t size)
{
	struct ilkn_depth depth;
	int err;

	if (size < offsetofend(struct ilkn_depth, tx_bytes))
		return -EINVAL;
	err = copy_struct_from_user(&depth, sizeof(depth), from, size);
	if (err)
		return err;
	if (max(depth.rx_bytes, depth.tx_bytes) > ILKN_MAX_DEPTH)
		return -EINVAL;
	if ((depth.rx_bytes && !file->reader) || (depth.tx_bytes && !file->writer))
		return -EBADF;

	if (depth.tx_bytes)
		err = ilkn_ioctl_set_pages(file, ILKN_TX, ilkn_tx_queue_pages(depth.tx_bytes));
	if (!err && depth.rx_bytes)
		err = ilkn_ioctl_set_pages(file, ILKN_RX, DIV_ROUND_UP(depth.rx_bytes, PAGE_SIZE));
	return err;
}

static void ilkn_ioctl_depth(struct ilkn_file *file, struct ilkn_depth *depth)
{
	if (file->reader) {
		mutex_lock(&file->reader->ep.lock);
		depth->rx_bytes = file->reader->pages.wanted * PAGE_SIZE;
		mutex_unlock(&file->reader->ep.lock);
	}
	if (file->writer) {
		mutex_lock(&file->writer->ep.lock);
		depth->tx_bytes = ilkn_tx_queue_depth(&file->writer->queue);
		mutex_unlock(&file->writer->ep.lock);
	}
}

static bool ilkn_rings_setup_is_valid(const struct ilkn_rings_setup *setup)
{
	bool packed = setup->flags & ILKN_RINGS_PACKED, stamps = setup->flags & ILKN_RINGS_STAMPS;
	bool receives = setup->flags & ILKN_RINGS_RX;

	if (setup->flags & ~(ILKN_RINGS_RX | ILKN_RINGS_DMABUF | ILKN_RINGS_STAMPS |
			     ILKN_RINGS_PACKED))
		return false;
	if (receives ? packed && !stamps : stamps)
		return false;
	return setup->delay_us <= (packed && receives ? U16_MAX : 0) &&
	       (!setup->dmabuf || setup->flags & ILKN_RINGS_DMABUF);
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
	if (!ilkn_rings_setup_is_valid(&setup))
		return -EINVAL;

	direct = file->direct[setup.flags & ILKN_RINGS_RX ? ILKN_RX : ILKN_TX];
	return direct ? ilkn_rings_create(filp, direct, &setup) : -EBADF;
}

static void ilkn_ioctl_last_packet(struct ilkn_file *file, struct ilkn_packet_info *info)
{
	struct ilkn_direct *direct = file->direct[ILKN_RX];

	if (!direct) {
		ilkn_reader_last(file->reader, info);
		return;
	}
	mutex_lock(&direct->ep.lock);
	*info = direct->last;
	mutex_unlock(&direct->ep.lock);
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

static void ilkn_ioctl_counters(struct ilkn_channel *chan, union ilkn_counter_array *counters)
{
	mutex_lock(&chan->port->lock);
	ilkn_channel_sample(chan);
	ilkn_channel_counters(chan, counters);
	mutex_unlock(&chan->port->lock);
}

static int ilkn_ioctl_bytes_ready(struct ilkn_file *file, int __user *to)
{
	if (file->reader)
		return put_user(ilkn_reader_next_length(file->reader), to);
	if (file->direct[ILKN_RX])
		return put_user(ilkn_direct_peek_length(file->direct[ILKN_RX]), to);
	return -EBADF;
}

/* The size is left out of the match, so that the structures can grow */
#define ILKN_IOC_ANY_SIZE(cmd)	((cmd) & ~IOCSIZE_MASK)

long ilkn_file_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct ilkn_file *file = filp->private_data;
	void __user *user = (void __user *)arg;
	union {
		struct ilkn_info info;
		struct ilkn_options options;
		struct ilkn_depth depth;
		struct ilkn_packet_info packet;
		union ilkn_counter_array counters;
	} reply;

	if (ilkn_port_gone(file->chan->port))
		return -ENODEV;
	if (cmd == FIONREAD)
		return ilkn_ioctl_bytes_ready(file, user);

	memset(&reply, 0, sizeof(reply));
	switch (ILKN_IOC_ANY_SIZE(cmd)) {
	case ILKN_IOC_ANY_SIZE(ILKN_IOC_SET_OPTIONS):
		return ilkn_ioctl_set_options(file, user, _IOC_SIZE(cmd));
	case ILKN_IOC_ANY_SIZE(ILKN_IOC_CREATE_RINGS):
		return ilkn_ioctl_create_rings(filp, user, _IOC_SIZE(cmd));
	case ILKN_IOC_ANY_SIZE(ILKN_IOC_SET_DEPTH):
		return ilkn_ioctl_set_depth(file, user, _IOC_SIZE(cmd));
	case ILKN_IOC_ANY_SIZE(ILKN_IOC_GET_DEPTH):
		ilkn_ioctl_depth(file, &reply.depth);
		break;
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
		ilkn_ioctl_counters(file->chan, &reply.counters);
		break;
	default:
		return -ENOTTY;
	}
	return ilkn_ioctl_reply(user, _IOC_SIZE(cmd), &reply, sizeof(reply));
}
