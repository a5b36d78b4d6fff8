/* SPDX-License-Identifier: GPL-2.0 */
/* A file that was opened with O_DIRECT: the card works in the program's memory. */
#ifndef _ILKN_DIRECT_H
#define _ILKN_DIRECT_H

#include <linux/dma-buf.h>
#include <linux/skbuff.h>

#include "ilkn_channel.h"

struct ilkn_direct;

/* Whoever has buffers in the ring: one call, or mapped rings. Called under direct->lock. */
struct ilkn_borrower {
	/* Optional: the ring runs, and is empty */
	void (*started)(struct ilkn_direct *direct);
	/* What has not completed is to go again at the next start */
	void (*stopped)(struct ilkn_direct *direct);
	/* TX, while the ring is stopped: those packets are not to go after all */
	void (*drop)(struct ilkn_direct *direct);
	void (*unmap)(struct ilkn_direct *direct);
};

/* One direction of a channel. It belongs to its file, and outlives the card. */
struct ilkn_direct {
	struct ilkn_channel *chan;
	enum ilkn_dir dir;
	struct mutex turn;		/* one read() or write() at a time */

	struct mutex lock;		/* the rest */
	struct ilkn_ring *ring;		/* NULL once the card is removed */
	const struct ilkn_borrower *borrower;
	void *loan;			/* the borrower's own state */
	bool gap_pending;
	bool after_gap;			/* no data since, so a gap of ours would merge */
	struct ilkn_packet_info last;
};

/* Memory that stays pinned and mapped: a program's pages, or a dma-buf */
struct ilkn_memory {
	size_t size;
	unsigned long num_pages;
	enum dma_data_direction dma_dir;
	struct device *dev;		/* while it is mapped */
	dma_addr_t *dma;		/* of each page */

	struct page **pages;
	struct mmpin account;

	struct dma_buf *dmabuf;
	unsigned long first_page;
	struct dma_buf_attachment *attachment;
	struct sg_table *table;
};

static inline enum dma_data_direction ilkn_direct_dma_dir(const struct ilkn_direct *direct)
{
	return direct->dir == ILKN_TX ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
}

/* ilkn_direct.c: under port->lock */
struct ilkn_direct *ilkn_direct_open(struct ilkn_channel *chan, enum ilkn_dir dir);
void ilkn_direct_close(struct ilkn_direct *direct);
void ilkn_direct_retire(struct ilkn_direct *direct);
void ilkn_direct_start(struct ilkn_direct *direct);
void ilkn_direct_stop(struct ilkn_direct *direct, bool resend);

/* Under direct->lock */
int ilkn_direct_check_vacant(const struct ilkn_direct *direct);
bool ilkn_direct_take(struct ilkn_direct *direct, struct ilkn_completion *buffer);

/* Under neither */
void ilkn_direct_evict(struct ilkn_direct *direct, bool resend);

/* ilkn_direct_memory.c */
int ilkn_pin_pages(unsigned long address, int count, unsigned int flags, struct page **pages);
bool ilkn_is_p2pdma_memory(unsigned long address);
int ilkn_pin_explain(struct ilkn_port *port, unsigned long address, int err);
int ilkn_memory_get(struct ilkn_memory *memory, struct ilkn_direct *direct,
		    const struct ilkn_rings_setup *setup);
int ilkn_memory_map(struct ilkn_memory *memory, struct device *dev);
int ilkn_memory_await(struct ilkn_memory *memory);
void ilkn_memory_unmap(struct ilkn_memory *memory);
void ilkn_memory_put(struct ilkn_memory *memory);

/* ilkn_direct_call.c */
ssize_t ilkn_direct_transfer(struct ilkn_direct *direct, struct iov_iter *iter,
			     const struct ilkn_options *options);

/* ilkn_direct_rings.c */
int ilkn_rings_create(struct file *channel_file, struct ilkn_direct *direct,
		      const struct ilkn_rings_setup *setup);

#endif /* _ILKN_DIRECT_H */
