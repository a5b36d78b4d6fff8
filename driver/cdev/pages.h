/* SPDX-License-Identifier: GPL-2.0 */
/* The pages in which a file that copies keeps its queue. All of this is under ep.lock. */
#ifndef _ILKN_CDEV_PAGES_H
#define _ILKN_CDEV_PAGES_H

#include "endpoint.h"

#define ILKN_DEFAULT_DEPTH	(ILKN_FILE_PAGES * PAGE_SIZE)

/**
 * struct ilkn_page - a page that stays mapped for the card
 * @node: on the list of spare pages, or on one of its endpoint's
 * @bytes: its contents
 * @dma: its bus address
 * @filled: RX: its completion, once it has one
 */
struct ilkn_page {
	struct list_head node;
	void *bytes;
	dma_addr_t dma;
	struct ilkn_completion filled;
};

/**
 * struct ilkn_pages - all of an endpoint's pages
 * @ep: the endpoint
 * @node: the card's NUMA node
 * @spare: those that are not in use
 * @spare_count: their number
 * @count: all of them
 * @wanted: as many as it should have. Any more are freed as soon as they are spare.
 */
struct ilkn_pages {
	struct ilkn_endpoint *ep;
	int node;
	struct list_head spare;
	u32 spare_count;
	u32 count;
	u32 wanted;
};

/* Moves a spare page, of which there must be one, to the end of @list. */
static inline struct ilkn_page *ilkn_pages_take(struct ilkn_pages *pages, struct list_head *list)
{
	struct ilkn_page *page = list_first_entry(&pages->spare, struct ilkn_page, node);

	list_move_tail(&page->node, list);
	pages->spare_count--;
	return page;
}

void ilkn_pages_init(struct ilkn_pages *pages, struct ilkn_endpoint *ep);
void ilkn_pages_put(struct ilkn_pages *pages, struct ilkn_page *page);
void ilkn_pages_put_all(struct ilkn_pages *pages, struct list_head *list);

/*
 * A cgroup that is over memory.high sleeps for seconds in an allocation. So the pages for a
 * large rise are first put on a list, @stock, with no lock held. The caller frees what is left.
 */
int ilkn_pages_stock(const struct ilkn_pages *pages, u32 wanted, struct list_head *stock);
void ilkn_pages_free_stock(struct list_head *stock);

/* Goes beyond @wanted. Returns 0 or -ENOMEM. */
int ilkn_pages_add(struct ilkn_pages *pages);
/* Returns 0; or changes nothing, and returns -ENOMEM, or -EAGAIN if a given @stock is too small. */
int ilkn_pages_resize(struct ilkn_pages *pages, u32 wanted, struct list_head *stock);

#endif /* _ILKN_CDEV_PAGES_H */
