// SPDX-License-Identifier: GPL-2.0
/* The records in a buffer of packed rings or of batch mode */
#include <endian.h>
#include <errno.h>

#include "queue.h"

void *ilkn_add_record(void *buffer, size_t size, size_t *used, uint32_t length, uint8_t user_byte)
{
	uint64_t end = (uint64_t)*used + sizeof(struct ilkn_record) + ((length + 7ULL) & ~7ULL);
	struct ilkn_record *record;

	if (end > size)
		return NULL;

	record = (struct ilkn_record *)((char *)buffer + *used);
	*record = (struct ilkn_record){ .length = htole32(length), .user_byte = user_byte };
	*used = end;
	return record + 1;
}

/* The time may have been set back between the two. */
static uint64_t interpolate(uint64_t first, uint64_t last, double fraction)
{
	if (!first || !last)
		return last;
	return first + (int64_t)((double)(int64_t)(last - first) * fraction);
}

static void set_times(struct ilkn_queue *queue, uint64_t clock)
{
	const struct ilkn_span *span = &queue->span;
	uint64_t elapsed = clock - span->first_clock, whole = span->last_clock - span->first_clock;
	double fraction = elapsed < whole ? (double)elapsed / (double)whole : 1;

	queue->record.time_ns = interpolate(span->first_time_ns, queue->outcome.time_ns, fraction);
	queue->record.card_time_ns =
		interpolate(span->first_card_time_ns, queue->outcome.card_time_ns, fraction);
}

const struct ilkn_outcome *ilkn_next_record(struct ilkn_queue *queue, const void *buffer)
{
	uint32_t at = queue->next_record, left = queue->outcome.length - at;
	struct ilkn_outcome *outcome = &queue->record;
	struct ilkn_record record = {};
	uint32_t length;

	if (queue->spans && queue->outcome.error && !queue->next_record++)
		return &queue->outcome;
	if (!queue->spans || at >= queue->outcome.length)
		return NULL;

	/* The card wrote it, and the driver has not read it */
	if (left >= sizeof(record))
		record = *(const volatile struct ilkn_record *)((const char *)buffer + at);
	length = le32toh(record.length);
	if (left < sizeof(record) || length > left - sizeof(record) ||
	    (!length && !(le16toh(record.flags) & ILKN_RECORD_GAP))) {
		*outcome = queue->outcome;
		outcome->length = 0;
		outcome->error = EBADMSG;
		outcome->more = false;
		queue->next_record = queue->outcome.length;
		return outcome;
	}

	outcome->offset = queue->outcome.offset + at + sizeof(record);
	outcome->error = le16toh(record.flags) & ILKN_RECORD_GAP ? EBADMSG : 0;
	outcome->length = outcome->error ? 0 : length;
	outcome->more = !outcome->error && le16toh(record.flags) & ILKN_RECORD_MORE;
	outcome->user_byte = record.user_byte;
	outcome->number = le64toh(record.number) + queue->span.number_base;
	set_times(queue, le64toh(record.card_time_ns));
	queue->next_record += ILKN_RECORD_SIZE(length);
	return outcome;
}
