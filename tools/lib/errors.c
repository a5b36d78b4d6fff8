// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "errors.h"

static const struct cause {
	enum ilkn_call call;
	int error;
	const char *text;
} causes[] = {
	{ ILKN_CALL_OPEN, EBUSY,
	  "the channel has a reader or a writer, unsent packets, or a netdev that is up" },
	{ ILKN_CALL_OPEN, EINVAL, "the file is not a channel's node" },
	{ ILKN_CALL_OPEN, ENOBUFS,
	  "the port's writers hold all the memory that they may; close some, or free the "
	  "unsent packets of closed ones with \"ilknctl channel discard\"" },
	{ ILKN_CALL_OPEN, ENODEV, "the card is gone, or the channel's node was deleted" },
	{ ILKN_CALL_OPEN, ENOSPC, "all of the card's queues are in use by other channels" },
	{ ILKN_CALL_OPEN, ENOTTY, "the file is not a channel's node" },
	{ ILKN_CALL_OPEN, EOPNOTSUPP,
	  "the loaded driver is older than packed rings and batch mode" },
	{ ILKN_CALL_OPEN, ERANGE, "a channel above 255 needs \"multi-use channel\"" },
	{ ILKN_CALL_SET_DEPTH, EINVAL, "the depth is more than 64 MiB" },
	{ ILKN_CALL_SET_DEPTH, ENOBUFS, "the port's writers would hold more memory than they may" },
	{ ILKN_CALL_CREATE_PACKED, E2BIG, "the memory is more than 256 GiB" },
	{ ILKN_CALL_CREATE_PACKED, EINVAL,
	  "the memory must be whole pages, the entries a power of two up to 16384, and the delay "
	  "at most 65535 to receive and 0 to send" },
	{ ILKN_CALL_CREATE_PACKED, EOPNOTSUPP,
	  "the card does not pack records, or cannot use this memory; see the kernel's log" },
	{ ILKN_CALL_CREATE_RINGS, E2BIG, "the memory is more than 1 GiB" },
	{ ILKN_CALL_CREATE_RINGS, EFAULT,
	  "the memory is not mapped and writable, or not inside the dma-buf" },
	{ ILKN_CALL_CREATE_RINGS, EINVAL,
	  "the memory must be whole pages, and the entries a power of two up to 16384" },
	{ ILKN_CALL_CREATE_RINGS, ENOBUFS,
	  "the user's pinned memory would exceed RLIMIT_MEMLOCK; raise it with \"ulimit -l\"" },
	{ ILKN_CALL_CREATE_RINGS, EOPNOTSUPP,
	  "the card cannot use this memory; the kernel's log says why" },
	{ ILKN_CALL_SYNC_RINGS, EBADMSG, "a packet was damaged or may have been lost here" },
	{ ILKN_CALL_SYNC_RINGS, EFAULT, "the buffer is not inside the queue's memory" },
	{ ILKN_CALL_SYNC_RINGS, EINVAL,
	  "a packet is empty, a record is malformed or too long, or a buffer to receive in is too "
	  "small, misaligned or on two pages" },
	{ ILKN_CALL_SYNC_RINGS, EIO,
	  "the packet was dropped by a discard, a fault of the card or its removal" },
	{ ILKN_CALL_SYNC_RINGS, EMSGSIZE,
	  "the packet is longer than the channel's max-packet, or than its queue or chain allows" },
	{ ILKN_CALL_SYNC_RINGS, ENODEV, "the card is gone" },
	{}
};

static const char *find_cause(enum ilkn_call call, int error)
{
	const struct cause *cause = causes;

	while (cause->text && (cause->call != call || cause->error != error))
		cause++;
	return cause->text;
}

const char *ilkn_error_text(enum ilkn_call call, int error)
{
	static _Thread_local char text[256];
	const char *cause = find_cause(call, error);

	if (!cause && call == ILKN_CALL_CREATE_PACKED)
		cause = find_cause(ILKN_CALL_CREATE_RINGS, error);
	if (!cause)
		return strerror(error);
	snprintf(text, sizeof(text), "%s: %s", strerror(error), cause);
	return text;
}
