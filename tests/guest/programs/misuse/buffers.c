// SPDX-License-Identifier: GPL-2.0
/* Packets whose every byte names their channel, in memory that ends at a hole. */
#include <string.h>
#include <sys/mman.h>

#include "misuse.h"

#define BUFFER		(MAX_PACKET + PAGE)
#define FIRST_MARK	0xc0
#define EVERY_BYTE	0x0101010101010101

static char *marked[CHANNELS];

void *map_before_hole(size_t len)
{
	char *start = mmap(NULL, len + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	if (start == MAP_FAILED || mprotect(start + len, PAGE, PROT_NONE))
		err(1, "mmap");
	return start;
}

/* Returns its end */
static char *map_buffer(void)
{
	return (char *)map_before_hole(BUFFER) + BUFFER;
}

uint8_t mark_of(uint32_t channel)
{
	return FIRST_MARK + channel;
}

void buffers_init(void)
{
	for (int i = 0; i < CHANNELS; i++) {
		marked[i] = map_buffer();
		memset(marked[i] - BUFFER, mark_of(i), BUFFER);
	}
}

/* Now and then, part of it is in the hole. */
static void *place(char *end, size_t len)
{
	return end - (one_in(20) ? below(len) : len);
}

void *bytes_to_send(uint32_t channel, size_t len)
{
	return place(marked[channel], len);
}

void *room_to_receive(size_t len)
{
	static __thread char *end;

	if (!end)
		end = map_buffer();
	if (one_in(8))
		madvise(end - BUFFER, BUFFER, MADV_DONTNEED);
	return place(end, len);
}

/* Unmarked bytes pass: netdevs send frames of their own, and a lie adds zeros. */
void check_received(uint32_t channel, const void *data, size_t len)
{
	for (size_t i = 0; i + sizeof(uint64_t) <= len; i += sizeof(uint64_t)) {
		uint64_t word;
		uint8_t sender;

		memcpy(&word, data + i, sizeof(word));
		sender = word - FIRST_MARK;
		if (sender < CHANNELS && sender != channel && word == (word & 0xff) * EVERY_BYTE)
			errx(1, "channel %u received bytes of channel %u", channel, sender);
	}
}
