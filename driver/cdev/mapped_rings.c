// SPDX-License-Identifier: GPL-2.0
/* The file that stands for a pair of mapped rings. Work is done in its calls, with no softirq. */

#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/vmalloc.h>

#include "core/memory.h"

#include "mapped_rings.h"
#include "rings.h"

static long ilkn_rings_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct ilkn_rings *rings = filp->private_data;
	wait_queue_head_t *wait = &rings->direct->ep.wait;
	u32 before;
	int err;

	if (cmd != ILKN_IOC_SYNC_RINGS)
		return -ENOTTY;
	if (arg)
		return -EINVAL;

	mutex_lock(&rings->direct->ep.lock);
	before = rings->completed;
	err = ilkn_rings_advance(rings);
	/* The card raises no event for a refusal */
	if (rings->completed != before && wq_has_sleeper(wait))
		wake_up_interruptible_all(wait);
	mutex_unlock(&rings->direct->ep.lock);
	return err;
}

static __poll_t ilkn_rings_poll(struct file *filp, poll_table *table)
{
	struct ilkn_rings *rings = filp->private_data;
	struct ilkn_direct *direct = rings->direct;
	__poll_t events = 0;
	int err;

	poll_wait(filp, &direct->ep.wait, table);
	mutex_lock(&direct->ep.lock);
	err = ilkn_rings_advance(rings);
	if (err)
		events = err == -ENODEV ? EPOLLERR | EPOLLHUP : EPOLLERR;
	else
		ilkn_endpoint_arm(&direct->ep);
	if (rings->completed != READ_ONCE(rings->header->consumed))
		events |= EPOLLIN | EPOLLRDNORM;
	mutex_unlock(&direct->ep.lock);
	return events;
}

static int ilkn_rings_mmap(struct file *filp, struct vm_area_struct *vma)
{
	struct ilkn_rings *rings = filp->private_data;
	unsigned long i, pages = rings->bytes / PAGE_SIZE;
	int err = 0;

	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff > pages ||
	    vma_pages(vma) > pages - vma->vm_pgoff)
		return -EINVAL;

	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
	for (i = 0; i < vma_pages(vma) && !err; i++)
		err = vm_insert_page(vma, vma->vm_start + i * PAGE_SIZE,
				     vmalloc_to_page((void *)rings->header +
						     (vma->vm_pgoff + i) * PAGE_SIZE));
	return err;
}

static void ilkn_rings_free(struct ilkn_rings *rings)
{
	ilkn_memory_put(&rings->memory);
	vfree(rings->header);
	kvfree(rings);
}

static int ilkn_rings_release(struct inode *inode, struct file *filp)
{
	struct ilkn_rings *rings = filp->private_data;

	ilkn_direct_cancel(rings->direct, false);
	ilkn_direct_unmap(rings->direct);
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

static int ilkn_rings_attach(struct ilkn_rings *rings, u16 delay_us)
{
	struct ilkn_direct *direct = rings->direct;
	int err;

	mutex_lock(&direct->ep.lock);
	err = ilkn_direct_check_idle(direct);
	if (!err) {
		direct->client_ops = &ilkn_rings_ops;
		direct->client = rings;
	}
	mutex_unlock(&direct->ep.lock);
	if (!err)
		ilkn_direct_prepare_ring(direct, rings->memory.packed, delay_us);
	return err;
}

static size_t ilkn_rings_bytes(const struct ilkn_rings_setup *setup)
{
	if (!(setup->flags & ILKN_RINGS_STAMPS))
		return ILKN_RINGS_BYTES(setup->entries);
	return setup->flags & ILKN_RINGS_PACKED ? ILKN_PACKED_RX_RINGS_BYTES(setup->entries) :
						  ILKN_STAMPED_RINGS_BYTES(setup->entries);
}

int ilkn_rings_create(struct file *channel_file, struct ilkn_direct *direct,
		      const struct ilkn_rings_setup *setup)
{
	bool stamped = setup->flags & ILKN_RINGS_STAMPS;
	bool packed = setup->flags & ILKN_RINGS_PACKED;
	size_t bytes = PAGE_ALIGN(ilkn_rings_bytes(setup));
	struct ilkn_port *port = direct->ep.port;
	struct ilkn_rings *rings;
	int ret;

	if (!is_power_of_2(setup->entries) || setup->entries > ILKN_RINGS_MAX_ENTRIES)
		return -EINVAL;
	if (packed && !(port->hw.caps.features & ILKN_FEATURE_PACKED)) {
		dev_warn_ratelimited(ilkn_port_dev(port), "ilkn%u: the card does not pack records\n",
				     port->index);
		return -EOPNOTSUPP;
	}

	rings = kvzalloc(sizeof(*rings), ILKN_GFP_ACCOUNT);
	if (!rings)
		return -ENOMEM;
	ret = ilkn_memory_get(&rings->memory, port, direct->ep.dir, setup);
	if (ret) {
		kvfree(rings);
		return ret;
	}

	/* vmalloc_user() would charge no cgroup */
	if (ilkn_memory_available(bytes / PAGE_SIZE))
		rings->header = __vmalloc(bytes, ILKN_GFP_ACCOUNT | __GFP_ZERO);
	if (!rings->header) {
		ret = -ENOMEM;
		goto err_free;
	}
	rings->requests = (void *)(rings->header + 1);
	rings->results = (void *)(rings->requests + setup->entries);
	if (stamped)
		rings->stamps = (void *)(rings->results + setup->entries);
	if (stamped && packed)
		rings->spans = (void *)(rings->stamps + setup->entries);
	rings->bytes = bytes;
	rings->entries = setup->entries;
	rings->direct = direct;
	ret = ilkn_direct_map(direct, &rings->memory);
	if (ret)
		goto err_free;
	ret = ilkn_memory_wait_idle(&rings->memory) ?: ilkn_rings_attach(rings, setup->delay_us);
	if (ret)
		goto err_unmap;

	rings->channel_file = get_file(channel_file);
	ret = anon_inode_getfd("[ilkn-rings]", &ilkn_rings_fops, rings, O_RDWR | O_CLOEXEC);
	if (ret >= 0)
		return ret;

	fput(channel_file);
	ilkn_direct_cancel(direct, false);
err_unmap:
	ilkn_direct_unmap(direct);
err_free:
	ilkn_rings_free(rings);
	return ret;
}
