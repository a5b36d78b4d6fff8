/* SPDX-License-Identifier: GPL-2.0 */
/* A file that was opened with O_DIRECT: the card works in the program's memory. */
#ifndef _ILKN_CDEV_DIRECT_H
#define _ILKN_CDEV_DIRECT_H

#include "endpoint.h"
#include "user_memory.h"

#define ILKN_DIRECT_RING	512
#define ILKN_READAHEAD		ILKN_MIN_RX_BUFFER

struct ilkn_direct;

/**
 * struct ilkn_direct_client_ops - for whoever has buffers in the ring; called under ep.lock
 * @started: optional: the ring runs, and is empty
 * @stopped: the ring has stopped. What has not completed is to go again at the next start.
 * @drop: TX, while the ring is stopped: those packets are not to go after all
 * @detached: optional: the ring is no longer the client's
 *
 * The client is one read() or write(), or a pair of mapped rings.
 */
struct ilkn_direct_client_ops {
	void (*started)(struct ilkn_direct *direct);
	void (*stopped)(struct ilkn_direct *direct);
	void (*drop)(struct ilkn_direct *direct);
	void (*detached)(struct ilkn_direct *direct);
};

/**
 * struct ilkn_direct - one direction of an O_DIRECT file, under ep.lock
 * @ep: its channel and ring
 * @client_ops: whose buffers are in the ring, or NULL
 * @client: that client's own state
 * @packed: the client's buffers hold records
 * @delay_us: RX: how long such a buffer may wait for more
 * @packet_bytes: RX: received so far of the present packet
 * @gap_pending: RX: the next read or request gets EBADMSG
 * @gap: RX: when that gap came
 * @after_gap: RX: no data has come since the last gap, so another merges with it
 * @last: RX: what the last read met
 * @readahead: RX: ILKN_READAHEAD bytes that poll() posts, since a ring with no
 *	buffer raises no event. The next read starts by copying them.
 * @readahead_dma: their bus address
 * @readahead_posted: they are the ring's only buffer
 * @xon_time: TX: jiffies when poll() last found the channel XON
 * @xoff_poll: TX: wakes poll() to look again, since XON raises no event
 * @io_lock: makes read() and write() take turns; taken before any other lock
 * @map_lock: protects @memory. Mapping takes long, so no reset takes this lock.
 * @memory: the registered memory, while it is mapped
 */
struct ilkn_direct {
	struct ilkn_endpoint ep;
	const struct ilkn_direct_client_ops *client_ops;
	void *client;
	bool packed;
	u16 delay_us;
	u32 packet_bytes;
	bool gap_pending;
	struct ilkn_arrival gap;
	bool after_gap;
	struct ilkn_packet_info last;
	void *readahead;
	dma_addr_t readahead_dma;
	bool readahead_posted;
	unsigned long xon_time;
	struct delayed_work xoff_poll;
	struct mutex io_lock;	/* see above */
	struct mutex map_lock;	/* likewise */
	struct ilkn_memory *memory;
};

/* Under port->lock */
struct ilkn_direct *ilkn_direct_open(struct ilkn_channel *chan, enum ilkn_dir dir);
void ilkn_direct_close(struct ilkn_direct *direct);

/* Under ep.lock */
int ilkn_direct_check_idle(const struct ilkn_direct *direct);
void ilkn_direct_detach(struct ilkn_direct *direct);
void ilkn_direct_take(struct ilkn_direct *direct, const struct ilkn_completion *buffer,
		      u32 packets, u32 bytes);
bool ilkn_direct_receive(struct ilkn_direct *direct, struct ilkn_completion *buffer);

/* Under neither */
void ilkn_direct_prepare_ring(struct ilkn_direct *direct, bool packed, u16 delay_us);
void ilkn_direct_cancel(struct ilkn_direct *direct, bool resend);
int ilkn_direct_map(struct ilkn_direct *direct, struct ilkn_memory *memory);
void ilkn_direct_unmap(struct ilkn_direct *direct);

#endif /* _ILKN_CDEV_DIRECT_H */
