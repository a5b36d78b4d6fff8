// SPDX-License-Identifier: GPL-2.0
/* Submissions and their outcomes */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>

#include "errors.h"
#include "queue.h"

unsigned int ilkn_room(const struct ilkn_queue *queue)
{
	return queue->entries - (queue->header->submitted - queue->header->consumed);
}

int ilkn_submit(struct ilkn_queue *queue, uint64_t offset, uint32_t length, uint8_t user_byte)
{
	uint32_t index = queue->header->submitted;

	if (!ilkn_room(queue)) {
		errno = EAGAIN;
		return -1;
	}
	queue->requests[index & (queue->entries - 1)] = (struct ilkn_request){
		.offset = offset,
		.length = length,
		.user_byte = user_byte,
	};
	__atomic_store_n(&queue->header->submitted, index + 1, __ATOMIC_RELEASE);
	return 0;
}

static int count_ready(const struct ilkn_queue *queue)
{
	return (int)(__atomic_load_n(&queue->header->completed, __ATOMIC_ACQUIRE) -
		     queue->header->consumed);
}

int ilkn_sync(struct ilkn_queue *queue, int timeout_ms)
{
	struct pollfd wait = { .fd = queue->fd, .events = POLLIN };
	int status = ioctl(queue->fd, ILKN_IOC_SYNC_RINGS, 0);

	if (!status && timeout_ms && !count_ready(queue)) {
		status = poll(&wait, 1, timeout_ms);
		if (wait.revents & POLLERR)
			status = ioctl(queue->fd, ILKN_IOC_SYNC_RINGS, 0);
	}
	/* What completed before a failure comes first */
	return status < 0 && !count_ready(queue) ? -1 : count_ready(queue);
}

const struct ilkn_outcome *ilkn_next(struct ilkn_queue *queue)
{
	uint32_t slot = queue->header->consumed & (queue->entries - 1);
	const struct ilkn_result *result = &queue->results[slot];

	if (!count_ready(queue))
		return NULL;

	queue->outcome = (struct ilkn_outcome){
		.offset = queue->requests[slot].offset,
		.time_ns = result->time_ns,
		.length = result->length,
		.error = result->error,
		.more = result->flags & ILKN_RESULT_MORE,
		.user_byte = result->user_byte,
	};
	if (queue->stamps) {
		queue->outcome.card_time_ns = queue->stamps[slot].card_time_ns;
		queue->outcome.number = queue->stamps[slot].number;
	}
	if (queue->spans) {
		queue->span = queue->spans[slot];
		queue->next_record = 0;
	}
	queue->header->consumed++;
	return &queue->outcome;
}

unsigned int ilkn_next_batch(struct ilkn_queue *queue, struct ilkn_outcome *outcomes, size_t size,
			     unsigned int count)
{
	size_t known = size < sizeof(*outcomes) ? size : sizeof(*outcomes);
	char *to = (char *)outcomes;
	unsigned int taken;

	for (taken = 0; taken < count && ilkn_next(queue); taken++, to += size) {
		memcpy(to, &queue->outcome, known);
		memset(to + known, 0, size - known);
	}
	return taken;
}

unsigned int ilkn_port(const struct ilkn_queue *queue)
{
	return queue->info.port;
}

unsigned int ilkn_channel(const struct ilkn_queue *queue)
{
	return queue->info.channel;
}

int ilkn_fd(const struct ilkn_queue *queue)
{
	return queue->fd;
}

const char *ilkn_strerror(int error)
{
	return ilkn_error_text(ILKN_CALL_SYNC_RINGS, error);
}
