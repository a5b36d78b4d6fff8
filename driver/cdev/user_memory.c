// SPDX-License-Identifier: GPL-2.0
/* Pinning and mapping a program's pages, or a dma-buf. */

#include <linux/dma-resv.h>
#include <linux/iommu.h>
#include <linux/mm.h>
#include <linux/module.h>

#include "core/memory.h"

#include "user_memory.h"

#define ILKN_PIN_BATCH	512

MODULE_IMPORT_NS(ILKN_DMA_BUF_NAMESPACE);

/*
 * Data for another device's BAR may land after its completion in host memory,
 * unless the card reads it back first. No read by the CPU is a substitute, as
 * it takes another path. A card that cannot do that is still allowed such
 * memory, since a dma-buf is often plain RAM, and an importer cannot tell.
 */
struct ilkn_access ilkn_choose_access(struct ilkn_port *port, enum ilkn_dir dir, bool may_be_bar)
{
	struct ilkn_access plain = { .dma_dir = ilkn_dma_dir(dir) };

	if (dir == ILKN_TX || !may_be_bar)
		return plain;
	if (port->hw.caps.features & ILKN_FEATURE_FLUSH)
		return (struct ilkn_access) { DMA_BIDIRECTIONAL, ILKN_DESC_FLUSH };

	dev_warn_once(ilkn_port_dev(port),
		      "ilkn%u: the card has no flush read, so data may reach another device after its result\n",
		      port->index);
	return plain;
}

/* Pins all of them, or none. */
int ilkn_pin_pages(unsigned long address, int count, unsigned int flags, struct page **pages)
{
	int done, got;

	for (done = 0; done < count; done += got, address += got * PAGE_SIZE) {
		got = pin_user_pages_fast(address, min(count - done, ILKN_PIN_BATCH), flags,
					  pages + done);
		if (got <= 0) {
			unpin_user_pages(pages, done);
			return got ?: -EFAULT;
		}
		cond_resched();
	}
	return 0;
}

/* A long-term pin may fail for other reasons before it gets to this one. */
bool ilkn_is_p2pdma_memory(unsigned long address)
{
	struct page *page;
	int err;

	err = ilkn_pin_pages(address, 1, 0, &page);
	if (!err)
		unpin_user_page(page);
	return err == -EREMOTEIO;
}

static bool ilkn_lacks_pages(unsigned long address)
{
	struct vm_area_struct *vma;
	bool lacks;

	if (mmap_read_lock_killable(current->mm))
		return false;
	vma = vma_lookup(current->mm, untagged_addr(address));
	lacks = vma && vma->vm_flags & (VM_IO | VM_PFNMAP);
	mmap_read_unlock(current->mm);
	return lacks;
}

/* Tells a device's memory from a bad pointer, and returns the error for the program. */
int ilkn_pin_explain(struct ilkn_port *port, unsigned long address, int err)
{
	const char *why;

	if (err == -EREMOTEIO || ilkn_is_p2pdma_memory(address))
		why = "P2PDMA memory works only for one read or write, if the DMA layer allows";
	else if (err == -EFAULT && ilkn_lacks_pages(address))
		why = "this device memory has no pages: use its dma-buf, or P2PDMA";
	else
		return err;

	dev_warn_ratelimited(ilkn_port_dev(port), "ilkn%u: %s\n", port->index, why);
	return -EOPNOTSUPP;
}

static int ilkn_memory_get_pages(struct ilkn_memory *memory, struct ilkn_port *port, u64 address)
{
	struct page **pages;
	int err = -ENOMEM;

	if (address > ULONG_MAX)
		return -EFAULT;
	if (mm_account_pinned_pages(&memory->account, memory->size)) {
		dev_warn_ratelimited(ilkn_port_dev(port),
				     "ilkn%u: pinning the memory would exceed RLIMIT_MEMLOCK\n",
				     port->index);
		return -ENOBUFS;
	}

	/* Writable even to send, or the program's first store would go to a copy */
	pages = kvmalloc_array(memory->num_pages, sizeof(*pages), ILKN_GFP_ACCOUNT);
	if (pages)
		err = ilkn_pin_pages(address, memory->num_pages, FOLL_WRITE | FOLL_LONGTERM, pages);
	if (err) {
		kvfree(pages);
		mm_unaccount_pinned_pages(&memory->account);
		return ilkn_pin_explain(port, address, err);
	}
	memory->pages = pages;
	return 0;
}

static int ilkn_memory_get_dmabuf(struct ilkn_memory *memory, int fd, u64 offset)
{
	fmode_t needed = memory->access.dma_dir == DMA_TO_DEVICE ? FMODE_READ : FMODE_WRITE;
	struct dma_buf *dmabuf;
	int err = 0;

	if (!IS_ENABLED(CONFIG_DMA_SHARED_BUFFER))
		return -EOPNOTSUPP;
	dmabuf = dma_buf_get(fd);
	if (IS_ERR(dmabuf))
		return PTR_ERR(dmabuf);

	if (!(dmabuf->file->f_mode & needed))
		err = -EACCES;
	else if (offset > dmabuf->size || memory->size > dmabuf->size - offset)
		err = -EFAULT;
	if (err) {
		dma_buf_put(dmabuf);
		return err;
	}
	memory->dmabuf = dmabuf;
	memory->first_page = offset >> PAGE_SHIFT;
	return 0;
}

int ilkn_memory_get(struct ilkn_memory *memory, struct ilkn_port *port, enum ilkn_dir dir,
		    const struct ilkn_rings_setup *setup)
{
	bool is_dmabuf = setup->flags & ILKN_RINGS_DMABUF;
	bool packed = setup->flags & ILKN_RINGS_PACKED;
	int err;

	if (!setup->size || (setup->address | setup->size) & (PAGE_SIZE - 1))
		return -EINVAL;
	if (setup->size > (packed ? min_t(u64, ILKN_PACKED_MAX_SIZE, LONG_MAX) :
				    ILKN_RINGS_MAX_SIZE))
		return -E2BIG;

	*memory = (struct ilkn_memory) {
		.size = setup->size,
		.num_pages = setup->size >> PAGE_SHIFT,
		.access = ilkn_choose_access(port, dir, is_dmabuf),
		.packed = packed,
	};
	err = is_dmabuf ? ilkn_memory_get_dmabuf(memory, setup->dmabuf, setup->address) :
			  ilkn_memory_get_pages(memory, port, setup->address);
	if (err)
		return err;

	memory->dma = kvmalloc_array(memory->num_pages, sizeof(*memory->dma), ILKN_GFP_ACCOUNT);
	memory->starts = kvcalloc(BITS_TO_LONGS(memory->num_pages), sizeof(*memory->starts),
				  ILKN_GFP_ACCOUNT);
	if (!memory->dma || !memory->starts) {
		ilkn_memory_put(memory);
		return -ENOMEM;
	}
	return 0;
}

void ilkn_memory_put(struct ilkn_memory *memory)
{
	if (memory->pages) {
		unpin_user_pages_dirty_lock(memory->pages, memory->num_pages,
					    memory->access.dma_dir == DMA_FROM_DEVICE);
		kvfree(memory->pages);
		mm_unaccount_pinned_pages(&memory->account);
	} else if (IS_ENABLED(CONFIG_DMA_SHARED_BUFFER)) {
		dma_buf_put(memory->dmabuf);
	}
	kvfree(memory->dma);
	kvfree(memory->starts);
}

static void ilkn_memory_unmap_pages(struct ilkn_memory *memory, struct device *dev,
				    unsigned long count)
{
	unsigned long first, end;

	for (first = 0; first < count; first = end) {
		end = find_next_bit(memory->starts, count, first + 1);
		dma_unmap_page_attrs(dev, memory->dma[first], (end - first) * PAGE_SIZE,
				     memory->access.dma_dir, DMA_ATTR_SKIP_CPU_SYNC);
		cond_resched();
	}
}

/* How many pages from @first on go in one mapping */
static unsigned long ilkn_memory_run(const struct ilkn_memory *memory, struct device *dev,
				     unsigned long first)
{
	size_t longest = min_t(size_t, dma_max_mapping_size(dev), ILKN_PACKED_MAX_BUFFER);
	struct page **pages = memory->pages + first;
	unsigned long count = 1;

	while (memory->packed && first + count < memory->num_pages &&
	       count < longest / PAGE_SIZE && page_folio(pages[count]) == page_folio(pages[0]) &&
	       page_to_pfn(pages[count]) == page_to_pfn(pages[0]) + count)
		count++;
	return count;
}

/* No more than a page or a huge page at a time, so that each buffer can sync just its own bytes */
static int ilkn_memory_map_pages(struct ilkn_memory *memory, struct device *dev)
{
	unsigned long first, count, i;
	dma_addr_t dma;

	for (first = 0; first < memory->num_pages; first += count) {
		count = ilkn_memory_run(memory, dev, first);
		dma = dma_map_page_attrs(dev, memory->pages[first], 0, count * PAGE_SIZE,
					 memory->access.dma_dir,
					 DMA_ATTR_SKIP_CPU_SYNC | DMA_ATTR_NO_WARN);
		if (dma_mapping_error(dev, dma)) {
			ilkn_memory_unmap_pages(memory, dev, first);
			return -ENOMEM;
		}
		__set_bit(first, memory->starts);
		for (i = 0; i < count; i++)
			memory->dma[first + i] = dma + i * PAGE_SIZE;
		cond_resched();
	}
	return 0;
}

/* Only such an importer is offered the exporter's own BAR */
static const struct dma_buf_attach_ops ilkn_memory_importer = {
	.allow_peer2peer = true,
	ILKN_PINNED_IMPORTER
};

static bool ilkn_memory_bounces(struct device *dev, dma_addr_t dma)
{
	struct iommu_domain *domain = iommu_get_domain_for_dev(dev);

	/* An IOMMU bounces only parts of pages */
	if (domain && iommu_is_dma_domain(domain))
		return false;
	/* Without the first, a sync may be mere cache maintenance, which the exporter does */
	return dma_max_mapping_size(dev) != SIZE_MAX && dma_need_sync(dev, dma);
}

static int ilkn_memory_list_dmabuf(struct ilkn_memory *memory, struct device *dev)
{
	struct sg_dma_page_iter iter;
	unsigned long count = 0;

	for_each_sgtable_dma_page(memory->table, &iter, memory->first_page) {
		memory->dma[count] = sg_page_iter_dma_address(&iter);
		/* Nobody would copy between the buffer and its bounce buffer */
		if (ilkn_memory_bounces(dev, memory->dma[count])) {
			dev_warn_ratelimited(dev, "a dma-buf cannot go through bounce buffers\n");
			return -EOPNOTSUPP;
		}
		if (!count || !memory->packed ||
		    memory->dma[count] != memory->dma[count - 1] + PAGE_SIZE)
			__set_bit(count, memory->starts);
		if (++count == memory->num_pages)
			return 0;
	}
	return -EFAULT;
}

static int ilkn_memory_map_dmabuf(struct ilkn_memory *memory, struct device *dev)
{
	struct dma_buf *dmabuf = memory->dmabuf;
	int err;

	memory->attachment = dma_buf_dynamic_attach(dmabuf, dev, &ilkn_memory_importer, NULL);
	if (IS_ERR(memory->attachment))
		return PTR_ERR(memory->attachment);

	dma_resv_lock(dmabuf->resv, NULL);
	err = dma_buf_pin(memory->attachment);
	if (err)
		goto err_detach;
	memory->table = dma_buf_map_attachment(memory->attachment, memory->access.dma_dir);
	err = PTR_ERR_OR_ZERO(memory->table);
	if (err)
		goto err_unpin;
	err = ilkn_memory_list_dmabuf(memory, dev);
	if (err)
		goto err_unmap;
	dma_resv_unlock(dmabuf->resv);
	return 0;

err_unmap:
	dma_buf_unmap_attachment(memory->attachment, memory->table, memory->access.dma_dir);
err_unpin:
	dma_buf_unpin(memory->attachment);
err_detach:
	dma_resv_unlock(dmabuf->resv);
	dma_buf_detach(dmabuf, memory->attachment);
	return err;
}

int ilkn_memory_map(struct ilkn_memory *memory, struct device *dev)
{
	int err;

	if (IS_ENABLED(CONFIG_DMA_SHARED_BUFFER) && memory->dmabuf) {
		err = ilkn_memory_map_dmabuf(memory, dev);
		if (err)
			dev_warn_ratelimited(dev, "cannot reach this dma-buf of %s: %pe\n",
					     memory->dmabuf->exp_name, ERR_PTR(err));
	} else {
		err = ilkn_memory_map_pages(memory, dev);
	}
	if (!err)
		memory->dev = dev;
	return err;
}

/* After mapping, a dma-buf's exporter may still be moving or clearing it. */
int ilkn_memory_wait_idle(struct ilkn_memory *memory)
{
	long ret = 0;

	if (IS_ENABLED(CONFIG_DMA_SHARED_BUFFER) && memory->dmabuf)
		ret = dma_resv_wait_timeout(memory->dmabuf->resv, DMA_RESV_USAGE_KERNEL, true,
					    MAX_SCHEDULE_TIMEOUT);
	return min(ret, 0L);
}

void ilkn_memory_unmap(struct ilkn_memory *memory)
{
	if (IS_ENABLED(CONFIG_DMA_SHARED_BUFFER) && memory->dmabuf) {
		dma_resv_lock(memory->dmabuf->resv, NULL);
		dma_buf_unmap_attachment(memory->attachment, memory->table, memory->access.dma_dir);
		dma_buf_unpin(memory->attachment);
		dma_resv_unlock(memory->dmabuf->resv);
		dma_buf_detach(memory->dmabuf, memory->attachment);
	} else {
		ilkn_memory_unmap_pages(memory, memory->dev, memory->num_pages);
	}
	memory->dev = NULL;
}
