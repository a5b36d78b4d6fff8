// SPDX-License-Identifier: GPL-2.0
/*
 * The submission and completion rings that a program maps. It can write to all
 * of them at any time, so each entry is read once, and the counts that matter
 * are kept here. Work is done in its calls: there is no softirq.
 */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/vmalloc.h>

#include "ilkn_direct.h"

struct ilkn_rings {
	struct file *channel_file;
	struct ilkn_direct *direct;
	struct ilkn_memory memory;

	struct ilkn_rings_header *header;
	struct ilkn_request *requests;
	struct ilkn_result *results;
	u32 entries;

	/* Under direct->lock. The card has the entries from completed to taken. */
	u32 completed;
	u32 taken;
};

static void ilkn_rings_complete(struct ilkn_rings *rings, struct ilkn_result result)
{
	rings->results[rings->completed++ & (rings->entries - 1)] = result;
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

static void ilkn_rings_reap_tx(struct ilkn_rings *rings, struct ilkn_ring *ring)
{
	u32 before = rings->completed;
	u64 bytes = 0;

	ilkn_ring_update_head(ring);
	for (; ring->next != ring->head; ring->next++) {
		u32 len = ilkn_ring_slot(ring, ring->next)->packet_len;

		if (len)
			ilkn_rings_complete(rings, (struct ilkn_result) { .length = len });
		bytes += len;
	}
	if (bytes) {
		ilkn_count(ring->tally, tx_packets, rings->completed - before);
		ilkn_count(ring->tally, tx_bytes, bytes);
	}
}

static void ilkn_rings_reap_rx(struct ilkn_rings *rings, struct ilkn_ring *ring)
{
	struct ilkn_completion buffer;

	while (ilkn_direct_take(rings->direct, &buffer)) {
		if (buffer.errors)
			buffer.len = 0;
		if (buffer.len && ilkn_rings_must_sync(rings))
			dma_sync_single_for_cpu(ilkn_ring_dev(ring),
						ilkn_ring_slot(ring, ring->next - 1)->dma,
						buffer.len, DMA_FROM_DEVICE);
		ilkn_rings_complete(rings, (struct ilkn_result) {
			.time_ns = buffer.time,
			.length = buffer.len,
			.error = buffer.errors ? EBADMSG : 0,
			.flags = buffer.last ? 0 : ILKN_RESULT_MORE,
			.user_byte = buffer.user,
		});
	}
}

static void ilkn_rings_reap(struct ilkn_rings *rings, struct ilkn_ring *ring)
{
	if (ring->dir == ILKN_TX)
		ilkn_rings_reap_tx(rings, ring);
	else
		ilkn_rings_reap_rx(rings, ring);
}

/* Without coherent DMA, a write to the buffer beside it would undo the card's. */
static bool ilkn_rings_shares_a_line(struct ilkn_rings *rings, const struct ilkn_request *request)
{
	return !IS_ALIGNED(request->offset | request->length, dma_get_cache_alignment()) &&
	       dma_need_sync(rings->memory.dev, rings->memory.dma[0]);
}

static int ilkn_rings_check(struct ilkn_rings *rings, const struct ilkn_request *request)
{
	struct ilkn_direct *direct = rings->direct;
	size_t size = rings->memory.size;

	if (request->flags || request->reserved || !request->length)
		return -EINVAL;
	if (request->offset >= size || request->length > size - request->offset)
		return -EFAULT;
	if (direct->dir == ILKN_TX)
		return request->length > READ_ONCE(direct->chan->max_packet) ? -EMSGSIZE : 0;

	if (request->user_byte || request->length < ILKN_MIN_RX_BUFFER || request->length % 8 ||
	    request->length > PAGE_SIZE - offset_in_page(request->offset) ||
	    ilkn_rings_shares_a_line(rings, request))
		return -EINVAL;
	return direct->gap_pending ? -EBADMSG : 0;
}

static void ilkn_rings_post(struct ilkn_rings *rings, struct ilkn_ring *ring,
			    const struct ilkn_request *request)
{
	struct ilkn_memory *memory = &rings->memory;
	unsigned long offset = request->offset;
	u32 left, part;

	for (left = request->length; left; left -= part, offset += part) {
		unsigned long page = array_index_nospec(offset >> PAGE_SHIFT, memory->num_pages);
		struct ilkn_slot *slot = ilkn_ring_slot(ring, ring->tail);
		bool ends;

		part = min_t(u32, left, PAGE_SIZE - offset_in_page(offset));
		ends = ring->dir == ILKN_TX && part == left;
		slot->dma = memory->dma[page] + offset_in_page(offset);
		slot->packet_len = ends ? request->length : 0;
		if (ilkn_rings_must_sync(rings))
			dma_sync_single_for_device(memory->dev, slot->dma, part, memory->dma_dir);
		ilkn_ring_post(ring, part, ends ? ILKN_DESC_EOP : 0, request->user_byte);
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

	if (submitted - rings->completed > rings->entries ||
	    submitted - rings->completed < rings->taken - rings->completed)
		return -EINVAL;

	for (; rings->taken != submitted && ilkn_ring_room(ring) > ILKN_PACKET_PAGES;
	     rings->taken++) {
		struct ilkn_request request = ilkn_rings_read_request(rings);
		struct ilkn_result refusal = { .error = -ilkn_rings_check(rings, &request) };

		if (!refusal.error) {
			ilkn_rings_post(rings, ring, &request);
			continue;
		}
		/* Results are in order, so it waits for those before it */
		if (rings->completed != rings->taken)
			break;
		if (refusal.error == EBADMSG) {
			rings->direct->gap_pending = false;
			refusal.time_ns = ktime_get_real_ns();
		}
		ilkn_rings_complete(rings, refusal);
	}
	ilkn_ring_kick(ring);
	return 0;
}

static int ilkn_rings_advance(struct ilkn_rings *rings)
{
	struct ilkn_ring *ring = rings->direct->ring;
	int err;

	lockdep_assert_held(&rings->direct->lock);

	if (ilkn_port_gone(rings->direct->chan->port) || !ring)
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
	struct ilkn_rings *rings = direct->loan;

	rings->taken = rings->completed;
	ilkn_rings_advance(rings);
}

static void ilkn_rings_stopped(struct ilkn_direct *direct)
{
	ilkn_rings_reap(direct->loan, direct->ring);
	ilkn_rings_publish(direct->loan);
}

static void ilkn_rings_drop(struct ilkn_direct *direct)
{
	struct ilkn_rings *rings = direct->loan;

	ilkn_count(direct->ring->tally, tx_dropped, rings->taken - rings->completed);
	while (rings->completed != rings->taken)
		ilkn_rings_complete(rings, (struct ilkn_result) { .error = EIO });
	ilkn_rings_publish(rings);
}

static void ilkn_rings_unmap(struct ilkn_direct *direct)
{
	struct ilkn_rings *rings = direct->loan;

	ilkn_memory_unmap(&rings->memory);
}

static const struct ilkn_borrower ilkn_rings_borrower = {
	.started	= ilkn_rings_started,
	.stopped	= ilkn_rings_stopped,
	.drop		= ilkn_rings_drop,
	.unmap		= ilkn_rings_unmap,
};

static long ilkn_rings_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct ilkn_rings *rings = filp->private_data;
	wait_queue_head_t *wait = &rings->direct->chan->wait;
	u32 before;
	int err;

	if (cmd != ILKN_IOC_SYNC_RINGS)
		return -ENOTTY;
	if (arg)
		return -EINVAL;

	mutex_lock(&rings->direct->lock);
	before = rings->completed;
	err = ilkn_rings_advance(rings);
	/* The card raises no event for a refusal */
	if (rings->completed != before && wq_has_sleeper(wait))
		wake_up_interruptible_all(wait);
	mutex_unlock(&rings->direct->lock);
	return err;
}

static __poll_t ilkn_rings_poll(struct file *filp, poll_table *table)
{
	struct ilkn_rings *rings = filp->private_data;
	struct ilkn_direct *direct = rings->direct;
	__poll_t events = 0;
	int err;

	poll_wait(filp, &direct->chan->wait, table);
	mutex_lock(&direct->lock);
	err = ilkn_rings_advance(rings);
	if (err)
		events = err == -ENODEV ? EPOLLERR | EPOLLHUP : EPOLLERR;
	else
		ilkn_channel_arm_file(direct->ring);
	if (rings->completed != READ_ONCE(rings->header->consumed))
		events |= EPOLLIN | EPOLLRDNORM;
	mutex_unlock(&direct->lock);
	return events;
}

static int ilkn_rings_mmap(struct file *filp, struct vm_area_struct *vma)
{
	struct ilkn_rings *rings = filp->private_data;

	if (!(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	return remap_vmalloc_range(vma, rings->header, vma->vm_pgoff);
}

static void ilkn_rings_free(struct ilkn_rings *rings)
{
	ilkn_memory_put(&rings->memory);
	vfree(rings->header);
	kfree(rings);
}

static int ilkn_rings_release(struct inode *inode, struct file *filp)
{
	struct ilkn_rings *rings = filp->private_data;

	ilkn_direct_evict(rings->direct, false);
	fput(rings->channel_file);
	ilkn_rings_free(rings);
	return 0;
}

static const struct file_operations ilkn_rings_fops = {
	.owner		= THIS_MODULE,
	.release	= ilkn_rings_release,
	.mmap		= ilkn_rings_mmap,
	.poll		= ilkn_rings_poll,
	.unlocked_ioctl	= ilkn_rings_ioctl,
	.compat_ioctl	= ilkn_rings_ioctl,
};

static int ilkn_rings_borrow(struct ilkn_rings *rings)
{
	struct ilkn_direct *direct = rings->direct;
	int err;

	mutex_lock(&direct->lock);
	err = ilkn_direct_check_vacant(direct) ?:
	      ilkn_memory_map(&rings->memory, ilkn_ring_dev(direct->ring));
	if (!err) {
		direct->borrower = &ilkn_rings_borrower;
		direct->loan = rings;
	}
	mutex_unlock(&direct->lock);
	return err;
}

/* Returns the descriptor of a new file, which keeps @channel_file open. */
int ilkn_rings_create(struct file *channel_file, struct ilkn_direct *direct,
		      const struct ilkn_rings_setup *setup)
{
	struct ilkn_rings *rings;
	int ret;

	if (!is_power_of_2(setup->entries) || setup->entries > ILKN_RINGS_MAX_ENTRIES)
		return -EINVAL;

	rings = kzalloc(sizeof(*rings), GFP_KERNEL_ACCOUNT);
	if (!rings)
		return -ENOMEM;
	ret = ilkn_memory_get(&rings->memory, direct, setup);
	if (ret) {
		kfree(rings);
		return ret;
	}

	rings->header = vmalloc_user(ILKN_RINGS_BYTES(setup->entries));
	if (!rings->header) {
		ret = -ENOMEM;
		goto err_free;
	}
	rings->requests = (void *)(rings->header + 1);
	rings->results = (void *)(rings->requests + setup->entries);
	rings->entries = setup->entries;
	rings->direct = direct;
	ret = ilkn_rings_borrow(rings);
	if (ret)
		goto err_free;

	rings->channel_file = get_file(channel_file);
	ret = ilkn_memory_await(&rings->memory) ?:
	      anon_inode_getfd("[ilkn-rings]", &ilkn_rings_fops, rings, O_RDWR | O_CLOEXEC);
	if (ret >= 0)
		return ret;

	fput(channel_file);
	ilkn_direct_evict(direct, false);
err_free:
	ilkn_rings_free(rings);
	return ret;
}
