/* SPDX-License-Identifier: GPL-2.0 */
/* A program's memory, pinned and mapped for the card. */
#ifndef _ILKN_CDEV_USER_MEMORY_H
#define _ILKN_CDEV_USER_MEMORY_H

#include <linux/skbuff.h>

#include "core/port.h"
#include "hw/ring.h"
#include "uapi/ilkn.h"

#include "compat.h"

/**
 * struct ilkn_access - how the card uses some memory
 * @dma_dir: the direction to map it in
 * @rx_flags: the flags of each RX descriptor that posts a part of it
 */
struct ilkn_access {
	enum dma_data_direction dma_dir;
	u16 rx_flags;
};

/**
 * struct ilkn_memory - registered memory: a program's pages, or a dma-buf
 * @size: in bytes
 * @num_pages: in pages
 * @access: how the card uses it
 * @dev: the card, while the memory is mapped
 * @dma: the bus address of each page
 * @packed: it is for packed rings, whose buffers may span pages
 * @starts: a bit for each page that no buffer may run into from the one before
 * @pages: the program's pages, or NULL
 * @account: their charge against RLIMIT_MEMLOCK
 * @dmabuf: the dma-buf, or NULL
 * @first_page: where in that the memory starts
 * @attachment: the card's attachment to it
 * @table: and its mapping
 */
struct ilkn_memory {
	size_t size;
	unsigned long num_pages;
	struct ilkn_access access;
	struct device *dev;
	dma_addr_t *dma;
	bool packed;
	unsigned long *starts;

	struct page **pages;
	struct mmpin account;

	struct dma_buf *dmabuf;
	unsigned long first_page;
	struct dma_buf_attachment *attachment;
	struct sg_table *table;
};

/* Of @len bytes at @offset, which are inside the memory, those that one descriptor can cover */
static inline u32 ilkn_memory_extent(const struct ilkn_memory *memory, size_t offset, u32 len)
{
	unsigned long end;

	if (len <= PAGE_SIZE - offset_in_page(offset))
		return len;

	end = find_next_bit(memory->starts, PFN_UP(offset + len), PFN_DOWN(offset) + 1);
	return min_t(size_t, len, end * PAGE_SIZE - offset);
}

struct ilkn_access ilkn_choose_access(struct ilkn_port *port, enum ilkn_dir dir, bool may_be_bar);

/* These may wait for the program, so they are called with no lock that a reset needs. */
int ilkn_pin_pages(unsigned long address, int count, unsigned int flags, struct page **pages);
bool ilkn_is_p2pdma_memory(unsigned long address);
int ilkn_pin_explain(struct ilkn_port *port, unsigned long address, int err);
int ilkn_memory_get(struct ilkn_memory *memory, struct ilkn_port *port, enum ilkn_dir dir,
		    const struct ilkn_rings_setup *setup);
int ilkn_memory_wait_idle(struct ilkn_memory *memory);
void ilkn_memory_put(struct ilkn_memory *memory);

/* These need the card, and take long for much memory. */
int ilkn_memory_map(struct ilkn_memory *memory, struct device *dev);
void ilkn_memory_unmap(struct ilkn_memory *memory);

#endif /* _ILKN_CDEV_USER_MEMORY_H */
