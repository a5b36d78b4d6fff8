/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sends and receives on an Interlaken channel without copying. A function that
 * fails returns -1 or NULL, and sets errno. One thread at a time may use a queue.
 * See Documentation/using/zero-copy.rst.
 */
#ifndef LIBILKN_H
#define LIBILKN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One direction of one channel */
struct ilkn_queue;

enum ilkn_role {
	ILKN_SEND,
	ILKN_RECEIVE,
};

/* What became of a submission. The library owns it, so it may grow. */
struct ilkn_outcome {
	uint64_t offset;	/* as submitted */
	uint64_t time_ns;	/* when receiving, CLOCK_REALTIME at arrival */
	uint32_t length;	/* bytes sent, or put in the buffer */
	int error;		/* 0, or an errno; EBADMSG is a gap */
	bool more;		/* the packet goes on in the next buffer */
	uint8_t user_byte;
	/* From version 1.1. Each is 0 if the card or the driver does not tell it. */
	uint64_t card_time_ns;	/* the port's PTP hardware clock at arrival */
	uint64_t number;	/* rises with each packet of the link, on any channel */
};

/*
 * @memory and @size are multiples of the page size. @entries, a power of two,
 * is how many submissions may be outstanding until ilkn_next().
 */
struct ilkn_queue *ilkn_open(const char *node, enum ilkn_role role, void *memory,
			     size_t size, unsigned int entries);
struct ilkn_queue *ilkn_open_dmabuf(const char *node, enum ilkn_role role, int dmabuf,
				    uint64_t offset, size_t size, unsigned int entries);
/*
 * The same for packed rings, in which each submission is a buffer of many records. To receive,
 * @delay_us is how long a buffer may wait for more after its first; to send it is 0.
 * From version 1.1.
 */
struct ilkn_queue *ilkn_open_packed(const char *node, enum ilkn_role role, void *memory,
				    size_t size, unsigned int entries, unsigned int delay_us);
struct ilkn_queue *ilkn_open_packed_dmabuf(const char *node, enum ilkn_role role, int dmabuf,
					   uint64_t offset, size_t size, unsigned int entries,
					   unsigned int delay_us);
/*
 * Returns the descriptor of an ordinary file in batch mode, which never blocks. Its queue holds
 * @depth bytes, or the default if that is 0. From version 1.1.
 */
int ilkn_open_batch(const char *node, enum ilkn_role role, uint32_t depth);
/*
 * Why the last of those calls that failed in this thread did so: strerror(), and the cause if
 * errno alone does not tell it. Good until the next call. From version 1.1.
 */
const char *ilkn_open_error(void);
/* Drops what has not been sent. */
void ilkn_close(struct ilkn_queue *queue);

/* How many more submissions fit */
unsigned int ilkn_room(const struct ilkn_queue *queue);

/* Queues a packet to send or a buffer to fill. No system call; EAGAIN if there is no room. */
int ilkn_submit(struct ilkn_queue *queue, uint64_t offset, uint32_t length, uint8_t user_byte);

/*
 * Hands the submissions to the card, and returns how many outcomes are ready.
 * If there are none, it waits up to @timeout_ms for one; -1 is for ever.
 */
int ilkn_sync(struct ilkn_queue *queue, int timeout_ms);

/* The oldest outcome, good until the next call; or NULL, without errno. No system call. */
const struct ilkn_outcome *ilkn_next(struct ilkn_queue *queue);

/*
 * Copies up to @count of the oldest outcomes to an array, and returns how many. @size is
 * sizeof(*outcomes); what the library does not know of that is zeroed. From version 1.1.
 */
unsigned int ilkn_next_batch(struct ilkn_queue *queue, struct ilkn_outcome *outcomes, size_t size,
			     unsigned int count);

/*
 * In packed rings that receive: the next record of the buffer that ilkn_next() last returned,
 * good until the next call; or NULL, without errno. @buffer is where the program sees that buffer.
 * The outcome's offset is that of the record's data. A buffer that has an error is one record
 * with that error. From version 1.1.
 */
const struct ilkn_outcome *ilkn_next_record(struct ilkn_queue *queue, const void *buffer);

/*
 * Adds a record to the *@used bytes of a buffer of @size, for packed rings or batch mode, and
 * raises *@used. Returns where its data goes, or NULL if it does not fit, without errno.
 * The buffer is aligned to 8 bytes. From version 1.1.
 */
void *ilkn_add_record(void *buffer, size_t size, size_t *used, uint32_t length, uint8_t user_byte);

/*
 * strerror() and the cause, for an outcome's error or the errno of ilkn_sync(). Good until this
 * thread's next call of it or of ilkn_open_error(). From version 1.1.
 */
const char *ilkn_strerror(int error);

/* The N and M of /dev/ilknN/chM, whatever the node was called. From version 1.1. */
unsigned int ilkn_port(const struct ilkn_queue *queue);
unsigned int ilkn_channel(const struct ilkn_queue *queue);

/* To poll for POLLIN, which does what ilkn_sync() does */
int ilkn_fd(const struct ilkn_queue *queue);

#ifdef __cplusplus
}
#endif

#endif
