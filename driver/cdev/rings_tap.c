// SPDX-License-Identifier: GPL-2.0
/*
 * Showing the packets of mapped rings to the taps. The program can change its records
 * at any time, so each header is checked, and a buffer ends at the first wrong one.
 */

#include <linux/highmem.h>

#include "core/tap.h"
#include "hw/records.h"

#include "rings.h"

static bool ilkn_rings_read_record(struct ilkn_rings *rings, size_t offset, size_t end,
				   struct ilkn_completion *record)
{
	struct ilkn_hw_record header;

	if (!rings->memory.pages || offset + sizeof(header) > end)
		return false;

	cond_resched();
	ilkn_tap_read_pages(rings->memory.pages, offset, &header, sizeof(header));
	return ilkn_record_parse(&header, end - offset, record);
}

void ilkn_rings_tap_tx(struct ilkn_rings *rings, size_t offset, u32 len, u8 user)
{
	struct ilkn_owner *owner = &rings->direct->ep.owner;
	struct ilkn_completion record;
	size_t end = offset + len;

	if (!rings->memory.packed) {
		ilkn_tap_tx(owner, len, user, ilkn_tap_pages(rings->memory.pages, offset));
		return;
	}

	while (ilkn_rings_read_record(rings, offset, end, &record) && record.eop && record.len &&
	       record.len <= READ_ONCE(owner->chan->max_packet)) {
		ilkn_tap_tx(owner, record.len, record.user,
			    ilkn_tap_pages(rings->memory.pages, offset + ILKN_RECORD_HEADER));
		offset += ilkn_record_size(record.len);
	}
}

/* Page by page, since the kernel has no one address for all of it */
static void ilkn_rings_tap_piece(struct ilkn_rings *rings, size_t offset,
				 const struct ilkn_completion *piece, u32 packet_bytes)
{
	struct ilkn_endpoint *ep = &rings->direct->ep;
	struct ilkn_completion part = *piece;
	u32 done = 0;
	void *page;

	if (!rings->memory.pages || !piece->len) {
		ilkn_tap_rx_buffer(&ep->owner, &ep->ring, piece, packet_bytes, NULL);
		return;
	}

	for (; done < piece->len; done += part.len, offset += part.len) {
		part.len = min_t(u32, piece->len - done, PAGE_SIZE - offset_in_page(offset));
		part.eop = piece->eop && done + part.len == piece->len;
		page = kmap_local_page(rings->memory.pages[offset / PAGE_SIZE]);
		ilkn_tap_rx_buffer(&ep->owner, &ep->ring, &part, packet_bytes + done,
				   page + offset_in_page(offset));
		kunmap_local(page);
	}
}

void ilkn_rings_tap_rx(struct ilkn_rings *rings, size_t offset,
		       const struct ilkn_completion *buffer, u32 packet_bytes)
{
	size_t end = offset + buffer->len;
	struct ilkn_completion record;

	if (!rings->memory.packed) {
		ilkn_rings_tap_piece(rings, offset, buffer, packet_bytes);
		return;
	}

	while (ilkn_rings_read_record(rings, offset, end, &record) && record.len &&
	       packet_bytes + record.len <= ILKN_MAX_PACKET) {
		record.number += rings->direct->ep.ring.hw->number_base;
		ilkn_rings_tap_piece(rings, offset + ILKN_RECORD_HEADER, &record, packet_bytes);
		offset += ilkn_record_size(record.len);
		packet_bytes = 0;
	}
	/* The completion tells of a gap even where the records cannot be read */
	if (buffer->errors) {
		record = *buffer;
		record.len = 0;
		ilkn_rings_tap_piece(rings, 0, &record, 0);
	}
}
