// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "reorder.h"

struct reorder_entry {
	uint64_t sort_time_ns;	/* never goes back within an interface, even if the clock does */
	uint64_t sequence;
	uint32_t interface;
	struct packet packet;
	uint8_t *data;
};

/* Copies the packet */
void reorder_add(struct reorder_buffer *buffer, uint32_t interface, const struct packet *packet)
{
	uint64_t time_ns = MAX(packet->time_ns, buffer->interface_latest_ns[interface]);
	struct reorder_entry *entry;

	buffer->interface_latest_ns[interface] = time_ns;
	buffer->latest_ns = MAX(buffer->latest_ns, time_ns);

	buffer->entries = array_grow(buffer->entries, buffer->count, sizeof(*entry));
	entry = &buffer->entries[buffer->count++];
	*entry = (struct reorder_entry){
		.sort_time_ns = time_ns,
		.sequence = buffer->next_sequence++,
		.interface = interface,
		.packet = *packet,
		.data = check_alloc(malloc(packet->length + 1)),
	};
	buffer->bytes += packet->length;
	entry->packet.data = memcpy(entry->data, packet->data, packet->length);
}

static int earliest_first(const void *first, const void *second)
{
	const struct reorder_entry *one = first, *other = second;

	if (one->sort_time_ns != other->sort_time_ns)
		return one->sort_time_ns < other->sort_time_ns ? -1 : 1;
	return (one->sequence > other->sequence) - (one->sequence < other->sequence);
}

/* Moves the packets that arrived up to @time_ns into the recording */
void reorder_write_until(struct reorder_buffer *buffer, uint64_t time_ns,
			 struct recording *recording)
{
	struct reorder_entry *entry = buffer->entries;

	if (!buffer->count)
		return;
	qsort(entry, buffer->count, sizeof(*entry), earliest_first);
	for (; buffer->count && entry->sort_time_ns <= time_ns; entry++, buffer->count--) {
		recording_add(recording, entry->interface, &entry->packet);
		buffer->bytes -= entry->packet.length;
		free(entry->data);
	}
	memmove(buffer->entries, entry, buffer->count * sizeof(*entry));
}

/* Once it is empty */
void reorder_free(struct reorder_buffer *buffer)
{
	free(buffer->entries);
}
