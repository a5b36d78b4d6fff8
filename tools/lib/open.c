// SPDX-License-Identifier: GPL-2.0
/* Opening and closing */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "errors.h"
#include "queue.h"

/* Of the first driver with stamps, packed rings and batch mode */
#define RECORDS_API_VERSION	3

static _Thread_local struct {
	enum ilkn_call call;
	int error;
} last_failure;

static void save_failure(enum ilkn_call call)
{
	last_failure.call = call;
	last_failure.error = errno;
}

const char *ilkn_open_error(void)
{
	return ilkn_error_text(last_failure.call, last_failure.error);
}

static void close_keeping_errno(int fd)
{
	int error = errno;

	close(fd);
	errno = error;
}

static int fail_and_close(int fd, enum ilkn_call call)
{
	save_failure(call);
	close_keeping_errno(fd);
	return -1;
}

static int open_channel(const char *node, enum ilkn_role role, int flags, bool needs_records,
			struct ilkn_info *info)
{
	int channel;

	if (role != ILKN_SEND && role != ILKN_RECEIVE) {
		errno = EINVAL;
		save_failure(ILKN_CALL_OTHER);
		return -1;
	}
	channel = open(node, (role == ILKN_RECEIVE ? O_RDONLY : O_WRONLY) | flags | O_CLOEXEC);
	if (channel < 0) {
		save_failure(ILKN_CALL_OPEN);
		return -1;
	}
	if (ioctl(channel, ILKN_IOC_GET_INFO, info))
		return fail_and_close(channel, ILKN_CALL_OPEN);
	if (needs_records && info->version < RECORDS_API_VERSION) {
		errno = EOPNOTSUPP;
		return fail_and_close(channel, ILKN_CALL_OPEN);
	}
	return channel;
}

int ilkn_open_batch(const char *node, enum ilkn_role role, uint32_t depth)
{
	const struct ilkn_options options = { .flags = ILKN_OPTION_BATCH };
	const struct ilkn_depth depths = {
		.rx_bytes = role == ILKN_RECEIVE ? depth : 0,
		.tx_bytes = role == ILKN_SEND ? depth : 0,
	};
	struct ilkn_info info;
	int channel = open_channel(node, role, O_NONBLOCK, true, &info);

	if (channel >= 0 && (ioctl(channel, ILKN_IOC_SET_OPTIONS, &options) ||
			     ioctl(channel, ILKN_IOC_SET_DEPTH, &depths)))
		return fail_and_close(channel, ILKN_CALL_SET_DEPTH);
	return channel;
}

static int create_rings(const char *node, enum ilkn_role role, struct ilkn_rings_setup *setup,
			struct ilkn_info *info)
{
	bool packed = setup->flags & ILKN_RINGS_PACKED;
	int rings, channel = open_channel(node, role, O_DIRECT, packed, info);

	if (channel < 0)
		return -1;
	if (role == ILKN_RECEIVE)
		setup->flags |= ILKN_RINGS_RX |
				(info->version >= RECORDS_API_VERSION ? ILKN_RINGS_STAMPS : 0);
	rings = ioctl(channel, ILKN_IOC_CREATE_RINGS, setup);
	if (rings < 0)
		return fail_and_close(channel,
				      packed ? ILKN_CALL_CREATE_PACKED : ILKN_CALL_CREATE_RINGS);
	close(channel);
	return rings;
}

static size_t mapping_size(const struct ilkn_rings_setup *setup)
{
	if (!(setup->flags & ILKN_RINGS_STAMPS))
		return ILKN_RINGS_BYTES(setup->entries);
	return setup->flags & ILKN_RINGS_PACKED ? ILKN_PACKED_RX_RINGS_BYTES(setup->entries) :
						  ILKN_STAMPED_RINGS_BYTES(setup->entries);
}

static struct ilkn_queue *open_queue(const char *node, enum ilkn_role role,
				     struct ilkn_rings_setup setup)
{
	struct ilkn_queue *queue = calloc(1, sizeof(*queue));

	if (!queue) {
		save_failure(ILKN_CALL_OTHER);
		return NULL;
	}

	queue->fd = create_rings(node, role, &setup, &queue->info);
	if (queue->fd < 0)
		goto err_free;
	queue->bytes = mapping_size(&setup);
	queue->header = mmap(NULL, queue->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, queue->fd, 0);
	if (queue->header == MAP_FAILED)
		goto err_close;

	queue->entries = setup.entries;
	queue->requests = (struct ilkn_request *)(queue->header + 1);
	queue->results = (struct ilkn_result *)(queue->requests + queue->entries);
	if (setup.flags & ILKN_RINGS_STAMPS)
		queue->stamps = (const struct ilkn_stamp *)(queue->results + queue->entries);
	if (queue->stamps && setup.flags & ILKN_RINGS_PACKED)
		queue->spans = (const struct ilkn_span *)(queue->stamps + queue->entries);
	return queue;

err_close:
	fail_and_close(queue->fd, ILKN_CALL_OTHER);
err_free:
	free(queue);
	return NULL;
}

struct ilkn_queue *ilkn_open(const char *node, enum ilkn_role role, void *memory,
			     size_t size, unsigned int entries)
{
	return open_queue(node, role, (struct ilkn_rings_setup){
		.entries = entries,
		.address = (uintptr_t)memory,
		.size = size,
	});
}

struct ilkn_queue *ilkn_open_dmabuf(const char *node, enum ilkn_role role, int dmabuf,
				    uint64_t offset, size_t size, unsigned int entries)
{
	return open_queue(node, role, (struct ilkn_rings_setup){
		.flags = ILKN_RINGS_DMABUF,
		.entries = entries,
		.address = offset,
		.size = size,
		.dmabuf = dmabuf,
	});
}

struct ilkn_queue *ilkn_open_packed(const char *node, enum ilkn_role role, void *memory,
				    size_t size, unsigned int entries, unsigned int delay_us)
{
	return open_queue(node, role, (struct ilkn_rings_setup){
		.flags = ILKN_RINGS_PACKED,
		.entries = entries,
		.address = (uintptr_t)memory,
		.size = size,
		.delay_us = delay_us,
	});
}

struct ilkn_queue *ilkn_open_packed_dmabuf(const char *node, enum ilkn_role role, int dmabuf,
					   uint64_t offset, size_t size, unsigned int entries,
					   unsigned int delay_us)
{
	return open_queue(node, role, (struct ilkn_rings_setup){
		.flags = ILKN_RINGS_PACKED | ILKN_RINGS_DMABUF,
		.entries = entries,
		.address = offset,
		.size = size,
		.dmabuf = dmabuf,
		.delay_us = delay_us,
	});
}

void ilkn_close(struct ilkn_queue *queue)
{
	if (!queue)
		return;
	munmap(queue->header, queue->bytes);
	close(queue->fd);
	free(queue);
}
