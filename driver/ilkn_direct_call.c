// SPDX-License-Identifier: GPL-2.0
/*
 * read() and write() with O_DIRECT. The buffer is pinned for the one call,
 * which is the only way that the kernel lends out P2PDMA memory.
 */

#include <linux/dma-mapping.h>
#include <linux/sched/signal.h>

#include "ilkn_direct.h"

struct ilkn_call {
	struct page *pages[ILKN_PACKET_PAGES + 1];
	unsigned int num_pages;
	struct sg_table table;
	u32 len;
	ssize_t result;			/* 0 until it is known */

	struct scatterlist *piece;	/* RX: the one to post next */
	unsigned int pieces_left;
	bool too_long;
	struct ilkn_packet_info packet;
};

static void ilkn_call_post(struct ilkn_ring *ring, struct scatterlist *piece, u16 flags, u8 user)
{
	ilkn_ring_slot(ring, ring->tail)->dma = sg_dma_address(piece);
	ilkn_ring_post(ring, sg_dma_len(piece), flags, user);
}

static void ilkn_call_post_packet(struct ilkn_ring *ring, struct ilkn_call *call)
{
	struct scatterlist *piece;
	unsigned int i;

	for_each_sgtable_dma_sg(&call->table, piece, i)
		ilkn_call_post(ring, piece, i == call->table.nents - 1 ? ILKN_DESC_EOP : 0,
			       call->packet.user_byte);
}

/* One at a time, or the next packet would land in the pieces that this one left. */
static void ilkn_call_post_buffer(struct ilkn_ring *ring, struct ilkn_call *call)
{
	if (!call->pieces_left) {
		call->too_long = call->packet.length;
		call->piece = call->table.sgl;
		call->pieces_left = call->table.nents;
	}
	ilkn_call_post(ring, call->piece, 0, 0);
	call->piece = sg_next(call->piece);
	call->pieces_left--;
}

static void ilkn_call_reap(struct ilkn_direct *direct)
{
	struct ilkn_ring *ring = direct->ring;
	struct ilkn_call *call = direct->loan;
	struct ilkn_completion buffer;

	if (!ilkn_ring_used(ring))
		return;

	if (direct->dir == ILKN_TX) {
		ilkn_ring_update_head(ring);
		if (ring->head != ring->tail)
			return;
		ring->next = ring->tail;
		call->result = call->len;
		ilkn_count(ring->tally, tx_packets, 1);
		ilkn_count(ring->tally, tx_bytes, call->len);
	} else if (ilkn_direct_take(direct, &buffer)) {
		call->packet.time_ns = buffer.time;
		call->packet.user_byte = buffer.user;
		if (!call->too_long)
			call->packet.length += buffer.len;
		if (buffer.last)
			call->result = buffer.errors || call->too_long ? -EBADMSG :
									 (int)call->packet.length;
	}
}

static void ilkn_call_advance(struct ilkn_direct *direct)
{
	struct ilkn_ring *ring = direct->ring;
	struct ilkn_call *call = direct->loan;

	if (ring->running)
		ilkn_call_reap(direct);
	if (!call->result && direct->gap_pending) {
		direct->gap_pending = false;
		call->packet.time_ns = ktime_get_real_ns();
		call->result = -EBADMSG;
	}
	if (call->result || !ring->running)
		return;

	if (!ilkn_ring_used(ring)) {
		if (direct->dir == ILKN_TX)
			ilkn_call_post_packet(ring, call);
		else
			ilkn_call_post_buffer(ring, call);
		ilkn_ring_kick(ring);
	}
	ilkn_channel_arm_file(ring);
}

static void ilkn_call_stopped(struct ilkn_direct *direct)
{
	struct ilkn_call *call = direct->loan;

	ilkn_call_reap(direct);
	call->pieces_left = 0;
}

static void ilkn_call_drop(struct ilkn_direct *direct)
{
	struct ilkn_call *call = direct->loan;

	if (!call->result) {
		ilkn_count(direct->ring->tally, tx_dropped, 1);
		call->result = -EIO;
	}
}

static void ilkn_call_unmap(struct ilkn_direct *direct)
{
	struct ilkn_call *call = direct->loan;

	dma_unmap_sgtable(ilkn_ring_dev(direct->ring), &call->table, ilkn_direct_dma_dir(direct),
			  0);
}

static const struct ilkn_borrower ilkn_call_borrower = {
	.stopped	= ilkn_call_stopped,
	.drop		= ilkn_call_drop,
	.unmap		= ilkn_call_unmap,
};

static int ilkn_call_begin(struct ilkn_direct *direct, struct ilkn_call *call)
{
	struct ilkn_port *port = direct->chan->port;
	int err;

	mutex_lock(&direct->lock);
	err = ilkn_direct_check_vacant(direct) ?:
	      dma_map_sgtable(&port->pdev->dev, &call->table, ilkn_direct_dma_dir(direct), 0);
	if (!err) {
		direct->borrower = &ilkn_call_borrower;
		direct->loan = call;
	}
	mutex_unlock(&direct->lock);

	if (err == -EREMOTEIO)
		dev_warn_ratelimited(&port->pdev->dev,
				     "ilkn%u: no PCIe path to that device's memory allows P2PDMA\n",
				     port->index);
	/* EIO stands for a packet that was dropped */
	return err == -EIO ? -ENOMEM : err;
}

/* Returns true once the call has a result, and has given the ring back. */
static bool ilkn_call_poll(struct ilkn_direct *direct, struct ilkn_call *call)
{
	bool done;

	mutex_lock(&direct->lock);
	if (direct->ring)
		ilkn_call_advance(direct);
	/* Not while the card has the buffer: stopping its ring will wake us again */
	if (call->result <= 0 && ilkn_port_gone(direct->chan->port) &&
	    !(direct->ring && ilkn_ring_used(direct->ring)))
		call->result = -ENODEV;

	done = call->result;
	if (done && direct->borrower) {
		ilkn_call_unmap(direct);
		direct->borrower = NULL;
	}
	mutex_unlock(&direct->lock);
	return done;
}

static ssize_t ilkn_call_run(struct ilkn_direct *direct, struct ilkn_call *call)
{
	DEFINE_WAIT_FUNC(wait, woken_wake_function);
	bool done;
	int err;

	err = ilkn_call_begin(direct, call);
	if (err)
		return err;

	add_wait_queue(&direct->chan->wait, &wait);
	while (!(done = ilkn_call_poll(direct, call)) && !signal_pending(current))
		wait_woken(&wait, TASK_INTERRUPTIBLE, MAX_SCHEDULE_TIMEOUT);
	remove_wait_queue(&direct->chan->wait, &wait);

	if (!done)
		ilkn_direct_evict(direct, true);
	return call->result ?: -ERESTARTSYS;
}

static ssize_t ilkn_call_pin_and_run(struct ilkn_direct *direct, struct ilkn_call *call,
				     unsigned long address)
{
	struct ilkn_port *port = direct->chan->port;
	unsigned long start = address & PAGE_MASK;
	bool receives = direct->dir == ILKN_RX;
	unsigned int flags;
	ssize_t ret;

	flags = receives ? FOLL_WRITE : 0;
	call->num_pages = DIV_ROUND_UP(offset_in_page(address) + call->len, PAGE_SIZE);
	/* The peer decides how long the call takes. Only P2PDMA memory cannot be pinned so. */
	ret = ilkn_pin_pages(start, call->num_pages, flags | FOLL_LONGTERM, call->pages);
	if (ret && ilkn_is_p2pdma_memory(start) && dma_pci_p2pdma_supported(&port->pdev->dev))
		ret = ilkn_pin_pages(start, call->num_pages, flags | FOLL_PCI_P2PDMA, call->pages);
	if (ret)
		return ilkn_pin_explain(port, start, ret);

	ret = sg_alloc_table_from_pages(&call->table, call->pages, call->num_pages,
					offset_in_page(address), call->len, GFP_KERNEL);
	if (!ret) {
		ret = ilkn_call_run(direct, call);
		sg_free_table(&call->table);
	}
	unpin_user_pages_dirty_lock(call->pages, call->num_pages, receives);
	return ret;
}

/* Moves one packet, and waits for that. */
ssize_t ilkn_direct_transfer(struct ilkn_direct *direct, struct iov_iter *iter,
			     const struct ilkn_options *options)
{
	struct ilkn_call call = { .packet.user_byte = options->user_byte };
	u32 max_packet = READ_ONCE(direct->chan->max_packet);
	size_t count = iov_iter_count(iter);
	unsigned long address;
	ssize_t ret;

	if (!count)
		return 0;
	if (!user_backed_iter(iter) || iov_iter_single_seg_count(iter) != count)
		return -EINVAL;

	address = (unsigned long)iter_iov_addr(iter);
	if (direct->dir == ILKN_RX) {
		call.len = PAGE_ALIGN(max_packet);
		if (!PAGE_ALIGNED(address))
			return -EINVAL;
	} else {
		call.len = min_t(size_t, count, max_packet);
	}
	if (count < call.len ||
	    (count > call.len && direct->dir == ILKN_TX && options->flags & ILKN_OPTION_STRICT))
		return -EMSGSIZE;

	if (mutex_lock_interruptible(&direct->turn))
		return -ERESTARTSYS;
	ret = ilkn_call_pin_and_run(direct, &call, address);
	if (direct->dir == ILKN_RX && (ret > 0 || ret == -EBADMSG)) {
		mutex_lock(&direct->lock);
		direct->last = ret > 0 ? call.packet :
			       (struct ilkn_packet_info) { .time_ns = call.packet.time_ns };
		mutex_unlock(&direct->lock);
	}
	mutex_unlock(&direct->turn);

	if (ret > 0)
		iov_iter_advance(iter, ret);
	return ret;
}
