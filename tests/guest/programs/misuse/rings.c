// SPDX-License-Identifier: GPL-2.0
/* Mapped rings, from their making to their end, on files that the other threads also use. */
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "misuse.h"
#include "uapi/ilkn.h"

#define PAGES		24
#define MEMORY		(PAGES * PAGE)
#define UNTOUCHED	0x5a
#define TURNS		6

struct rings {
	struct end end;
	int fd;
	uint32_t entries;
	uint8_t *memory;
	struct ilkn_rings_header *header;
	struct ilkn_request *requests;
	struct ilkn_result *results;

	uint32_t submitted;
	uint32_t consumed;
	bool posted[PAGES];
	bool broke_rules;		/* so its results and its memory may hold anything */
};

static int register_memory(struct rings *rings)
{
	struct ilkn_rings_setup setup = {
		.flags = rings->end.writes ? 0 : ILKN_RINGS_RX | ONE_OF(0, ILKN_RINGS_STAMPS),
		.entries = rings->entries,
		.address = (uintptr_t)rings->memory,
		.size = MEMORY,
	};
	int file = reopen(rings->end, O_DIRECT);

	if (file < 0)
		return -file;

	/* Each of these is refused */
	if (one_in(12)) {
		switch (below(5)) {
		case 0:
			setup.flags |= ILKN_RINGS_DMABUF << below(31);
			if (setup.flags & ILKN_RINGS_PACKED)
				setup.delay_us = UINT16_MAX + 1;
			break;
		case 1:
			setup.entries = ONE_OF(0, 3, 2 * ILKN_RINGS_MAX_ENTRIES, UINT32_MAX);
			break;
		case 2:
			setup.address += one_in(2) ? 1 + below(PAGE - 1) : 1ULL << 63;
			break;
		case 3:
			setup.size += one_in(2) ? PAGE : -(uint64_t)MEMORY - PAGE * below(2);
			break;
		default:
			setup.reserved = 1;
		}
		if (ioctl(file, ILKN_IOC_CREATE_RINGS, &setup) >= 0)
			errx(1, "rings were made from a wrong set-up");
		return errno;
	}

	rings->fd = ioctl(file, ILKN_IOC_CREATE_RINGS, &setup);
	return errno_of(rings->fd);
}

static int create(struct rings *rings, struct end end)
{
	int error;

	*rings = (struct rings){ .end = end, .entries = ONE_OF(1, 8, 64, 1024) };
	rings->memory = map_before_hole(MEMORY);
	memset(rings->memory, end.writes ? mark_of(end.channel) : UNTOUCHED, MEMORY);
	error = register_memory(rings);
	/* The rings keep the channel open by themselves */
	if (error || one_in(2))
		close_end(end);
	if (error) {
		munmap(rings->memory, MEMORY + PAGE);
		return error;
	}

	rings->header = mmap(NULL, ILKN_RINGS_BYTES(rings->entries), PROT_READ | PROT_WRITE,
			     MAP_SHARED, rings->fd, 0);
	if (rings->header == MAP_FAILED)
		err(1, "mapping the rings");
	rings->requests = (void *)(rings->header + 1);
	rings->results = (void *)(rings->requests + rings->entries);
	return 0;
}

static bool is_inside(const struct ilkn_request *request)
{
	return request->offset < MEMORY && request->length <= MEMORY - request->offset;
}

static struct ilkn_request some_request(const struct rings *rings)
{
	struct ilkn_request request = {};

	if (rings->end.writes) {
		request.length = packet_length();
		request.offset = below(MEMORY - request.length + 1);
		request.user_byte = below(256);
	} else {
		request.length = ONE_OF(1024, 2048, PAGE);
		/* Odd pages are seldom posted, so that a stray write shows */
		request.offset = below(PAGES / 2) * 2 * PAGE + one_in(2) * (PAGE - request.length);
	}
	request.length = mostly(request.length);
	if (one_in(16))
		request.offset = (uint64_t)awkward_number() << ONE_OF(0, 0, 32);
	if (one_in(32))
		request.offset = MEMORY - request.length + below(3) - 1;
	request.flags = one_in(64);
	request.reserved = one_in(64);
	return request;
}

static void submit(struct rings *rings)
{
	uint32_t room = rings->entries - (rings->submitted - rings->consumed);

	for (uint32_t left = one_in(4) ? room : below(room < 16 ? room + 1 : 16); left; left--) {
		struct ilkn_request request = some_request(rings);

		if (is_inside(&request))
			rings->posted[request.offset / PAGE] = true;
		rings->requests[rings->submitted++ % rings->entries] = request;
	}
	__atomic_store_n(&rings->header->submitted, rings->submitted, __ATOMIC_RELEASE);
}

static void check_result(const struct rings *rings, uint32_t slot)
{
	const struct ilkn_request *request = &rings->requests[slot];
	const struct ilkn_result *result = &rings->results[slot];

	if (result->error)
		return;
	if (!is_inside(request) || request->flags || request->reserved)
		errx(1, "a wrong request succeeded: %u bytes at %llu", request->length,
		     request->offset);
	if (rings->end.writes ? result->length != request->length :
				result->length > request->length)
		errx(1, "a request of %u bytes moved %u", request->length, result->length);
	check_received(rings->end.channel, rings->memory + request->offset, result->length);
}

static void consume(struct rings *rings)
{
	uint32_t completed = __atomic_load_n(&rings->header->completed, __ATOMIC_ACQUIRE);

	if (completed - rings->consumed > rings->submitted - rings->consumed)
		errx(1, "%u results for %u requests", completed, rings->submitted);
	for (; rings->consumed != completed; rings->consumed++)
		check_result(rings, rings->consumed % rings->entries);
	rings->header->consumed = completed;
}

static void break_a_rule(struct rings *rings)
{
	uint32_t *words = (void *)rings->header;

	rings->broke_rules = true;
	if (one_in(4))
		madvise(rings->memory, MEMORY, MADV_DONTNEED);
	else if (one_in(2))
		rings->header->submitted += one_in(2) ? below(2 * rings->entries) : -below(4);
	else
		for (int i = 0; i < 16; i++)
			words[below(ILKN_RINGS_BYTES(rings->entries) / 4)] = awkward_number();
}

static void take_turn(struct rings *rings)
{
	struct pollfd wanted = { rings->fd, POLLIN, 0 };

	submit(rings);
	if (one_in(4 * TURNS))
		break_a_rule(rings);
	if (one_in(2))
		poll(&wanted, 1, below(20));
	else if (ioctl(rings->fd, ILKN_IOC_SYNC_RINGS, 0) && errno != ENODEV && !rings->broke_rules)
		err(1, "syncing the rings");
	if (!rings->broke_rules)
		consume(rings);
}

static void check_untouched(const uint8_t *page, const char *which)
{
	if (page[0] != UNTOUCHED || memcmp(page, page + 1, PAGE - 1))
		errx(1, "the card wrote to a page %s", which);
}

static void destroy(struct rings *rings)
{
	munmap(rings->header, ILKN_RINGS_BYTES(rings->entries));
	close(rings->fd);
	if (!rings->end.writes && !rings->broke_rules) {
		for (int i = 0; i < PAGES; i++)
			if (!rings->posted[i])
				check_untouched(rings->memory + i * PAGE, "that it was not given");
		memset(rings->memory, UNTOUCHED, MEMORY);
		let_others_call(1);
		for (int i = 0; i < PAGES; i++)
			check_untouched(rings->memory + i * PAGE, "after its rings had gone");
	}
	close_end(rings->end);
	munmap(rings->memory, MEMORY + PAGE);
}

int call_rings(void)
{
	struct end end = some_end(false);
	struct rings rings[2];
	int count = 0, error;

	error = create(&rings[count], end);
	count += !error;
	/* Buffers let the far end drain, without which it cannot be opened with O_DIRECT */
	if (count)
		take_turn(rings);
	count += !create(&rings[count], far_end(end));
	if (!count)
		return error;

	for (int turn = 0; turn < TURNS; turn++) {
		take_turn(&rings[turn % count]);
		let_others_call(one_in(3));
	}
	for (int first = below(count), i = 0; i < count; i++)
		destroy(&rings[(first + i) % count]);
	return 0;
}
