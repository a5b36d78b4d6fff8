// SPDX-License-Identifier: GPL-2.0
/* The pages in which a file that copies keeps its queue. */

#include "core/memory.h"

#include "pages.h"

void ilkn_pages_init(struct ilkn_pages *pages, struct ilkn_endpoint *ep)
{
	pages->ep = ep;
	INIT_LIST_HEAD(&pages->spare);
}

/*
 * The page starts out zeroed and serves one channel, so even a card that
 * overstates a length shows the reader nothing of anyone else's.
 */
int ilkn_pages_add(struct ilkn_pages *pages)
{
	struct device *dev = ilkn_port_dev(pages->ep->port);
	struct ilkn_page *new;
	struct page *page;

	new = kmalloc_node(sizeof(*new), ILKN_GFP_ACCOUNT, dev_to_node(dev));
	if (!new)
		return -ENOMEM;
	page = alloc_pages_node(dev_to_node(dev), ILKN_GFP_ACCOUNT | __GFP_ZERO, 0);
	if (!page)
		goto err_free;
	new->dma = dma_map_page(dev, page, 0, PAGE_SIZE, ilkn_dma_dir(pages->ep->dir));
	if (dma_mapping_error(dev, new->dma))
		goto err_free_page;

	new->bytes = page_address(page);
	list_add(&new->node, &pages->spare);
	pages->spare_count++;
	WRITE_ONCE(pages->count, pages->count + 1);
	return 0;

err_free_page:
	__free_page(page);
err_free:
	kfree(new);
	return -ENOMEM;
}

static void ilkn_pages_trim(struct ilkn_pages *pages)
{
	while (pages->count > pages->wanted && pages->spare_count) {
		struct ilkn_page *page = list_first_entry(&pages->spare, struct ilkn_page, node);

		list_del(&page->node);
		pages->spare_count--;
		WRITE_ONCE(pages->count, pages->count - 1);
		dma_unmap_page(ilkn_port_dev(pages->ep->port), page->dma, PAGE_SIZE,
			       ilkn_dma_dir(pages->ep->dir));
		free_page((unsigned long)page->bytes);
		kfree(page);
		cond_resched();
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

int ilkn_pages_resize(struct ilkn_pages *pages, u32 wanted)
{
	int err = 0;

	if (wanted > pages->count && !ilkn_memory_available(wanted - pages->count))
		return -ENOMEM;

	while (!err && pages->count < wanted) {
		err = ilkn_pages_add(pages);
		cond_resched();
	}
	if (!err)
		pages->wanted = wanted;
	ilkn_pages_trim(pages);
	return err;
}
