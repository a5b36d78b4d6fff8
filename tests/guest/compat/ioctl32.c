// SPDX-License-Identifier: GPL-2.0
/*
 * A 32-bit program with no C library. On the channel that is its input, it sets
 * options and then writes every ioctl's reply to its output.
 */
#include "uapi/ilkn.h"

enum { EXIT = 1, WRITE = 4, IOCTL = 54 };

void start(void);

static long call(long number, long first, long second, long third)
{
	long result;

	asm volatile("int $0x80" : "=a"(result) : "a"(number), "b"(first), "c"(second), "d"(third)
		     : "memory");
	return result;
}

static void ask(unsigned long request, void *argument)
{
	if (call(IOCTL, 0, (long)request, (long)argument))
		call(EXIT, 1, 0, 0);
	if (_IOC_DIR(request) == _IOC_READ)
		call(WRITE, 1, (long)argument, _IOC_SIZE(request));
}

void start(void)
{
	static struct ilkn_options options = { .flags = ILKN_OPTION_STRICT, .user_byte = 0x5a };
	static struct ilkn_counters reply;

	ask(ILKN_IOC_SET_OPTIONS, &options);
	ask(ILKN_IOC_GET_INFO, &reply);
	ask(ILKN_IOC_GET_OPTIONS, &reply);
	ask(ILKN_IOC_GET_PACKET, &reply);
	ask(ILKN_IOC_GET_COUNTERS, &reply);
	call(EXIT, 0, 0, 0);
}
