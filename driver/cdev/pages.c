// SPDX-License-Identifier: GPL-2.0
/* The pages in which a file that copies keeps its queue. */

#include <linux/sched/signal.h>

#include "core/memory.h"

#include "pages.h"

void ilkn_pages_init(struct ilkn_pages *pages, struct ilkn_endpoint *ep)
{
	pages->ep = ep;
	pages->node = dev_to_node(ilkn_port_dev(ep->port));
	INIT_LIST_HEAD(&pages->spare);
}

/*
 * The page starts out zeroed and serves one channel, so even a card that
 * overstates a length shows the reader nothing of anyone else's.
 */
static struct ilkn_page *ilkn_page_alloc(int node)
{
	struct ilkn_page *new = kmalloc_node(sizeof(*new), ILKN_GFP_ACCOUNT, node);
	struct page *page = new ? alloc_pages_node(node, ILKN_GFP_ACCOUNT | __GFP_ZERO, 0) : NULL;

	if (!page) {
		kfree(new);
		return NULL;
	}
	new->bytes = page_address(page);
	INIT_LIST_HEAD(&new->node);
	return new;
}

static void ilkn_page_free(struct ilkn_page *page)
{
	list_del(&page->node);
	free_page((unsigned long)page->bytes);
	kfree(page);
	cond_resched();
}

int ilkn_pages_stock(const struct ilkn_pages *pages, u32 wanted, struct list_head *stock)
{
	u32 count = READ_ONCE(pages->count);

	if (wanted > count && !ilkn_memory_available(wanted - count))
		return -ENOMEM;

	for (; count < wanted; count++) {
		struct ilkn_page *page;

		if (fatal_signal_pending(current))
			return -EINTR;
		/* Others may be doing the same */
		page = ilkn_memory_available(1) ? ilkn_page_alloc(pages->node) : NULL;
		if (!page)
			return -ENOMEM;
		list_add(&page->node, stock);
		cond_resched();
	}
	return 0;
}

void ilkn_pages_free_stock(struct list_head *stock)
{
	while (!list_empty(stock))
		ilkn_page_free(list_first_entry(stock, struct ilkn_page, node));
}

/* Frees the page if it fails. */
static int ilkn_pages_adopt(struct ilkn_pages *pages, struct ilkn_page *page)
{
	struct device *dev = ilkn_port_dev(pages->ep->port);

	page->dma = dma_map_single(dev, page->bytes, PAGE_SIZE, ilkn_dma_dir(pages->ep->dir));
	if (dma_mapping_error(dev, page->dma)) {
		ilkn_page_free(page);
		return -ENOMEM;
	}
	list_move(&page->node, &pages->spare);
	pages->spare_count++;
	WRITE_ONCE(pages->count, pages->count + 1);
	return 0;
}

int ilkn_pages_add(struct ilkn_pages *pages)
{
	struct ilkn_page *page = ilkn_page_alloc(pages->node);

	return page ? ilkn_pages_adopt(pages, page) : -ENOMEM;
}

static void ilkn_pages_trim(struct ilkn_pages *pages)
{
	while (pages->count > pages->wanted && pages->spare_count) {
		struct ilkn_page *page = list_first_entry(&pages->spare, struct ilkn_page, node);

		pages->spare_count--;
		WRITE_ONCE(pages->count, pages->count - 1);
		dma_unmap_single(ilkn_port_dev(pages->ep->port), page->dma, PAGE_SIZE,
				 ilkn_dma_dir(pages->ep->dir));
		ilkn_page_free(page);
	}
}

void ilkn_pages_put(struct ilkn_pages *pages, struct ilkn_page *page)
{
	list_move(&page->node, &pages->spare);
	pages->spare_count++;
	ilkn_pages_trim(pages);
}

void ilkn_pages_put_all(struct ilkn_pages *pages, struct list_head *list)
{
	while (!list_empty(list))
		ilkn_pages_put(pages, list_first_entry(list, struct ilkn_page, node));
}

int ilkn_pages_resize(struct ilkn_pages *pages, u32 wanted, struct list_head *stock)
{
	int err = 0;

	if (!stock && wanted > pages->count && !ilkn_memory_available(wanted - pages->count))
		return -ENOMEM;

	while (!err && pages->count < wanted) {
		if (!stock)
			err = ilkn_pages_add(pages);
		else if (list_empty(stock))
			err = -EAGAIN;
		else
			err = ilkn_pages_adopt(pages,
					       list_first_entry(stock, struct ilkn_page, node));
		cond_resched();
	}
	if (!err)
		pages->wanted = wanted;
	ilkn_pages_trim(pages);
	return err;
}
