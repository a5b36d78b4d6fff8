/* SPDX-License-Identifier: GPL-2.0 */
/* A queue: the pair of rings by which a channel in use reaches the card. */
#ifndef _ILKN_CORE_QUEUE_H
#define _ILKN_CORE_QUEUE_H

#include "hw/completion.h"

#include "owner.h"

struct ilkn_port;

/**
 * struct ilkn_queue_dir - one direction of a queue, under port->lock
 * @owner: who holds this direction, or NULL; interrupts read it under RCU
 * @ring: the owner's ring, running or not, or NULL
 * @last_xoffs: ILKN_RING_REG_XOFF_COUNT as last read
 * @last_xoff_ns: ILKN_RING_REG_XOFF_NS as last read
 * @event_was_due: at the last tick, the owner slept on completions
 * @stalled: TX: the tick in progress has found it past the stall-timeout
 * @owner_head: ring->head at the last tick
 * @card_head: the card's head at the last tick
 * @last_progress: jiffies when the ring last moved, or was not waiting
 */
struct ilkn_queue_dir {
	struct ilkn_owner __rcu *owner;
	struct ilkn_ring *ring;
	u64 last_xoffs;
	u64 last_xoff_ns;
	bool event_was_due;
	bool stalled;
	u16 owner_head;
	u16 card_head;
	unsigned long last_progress;
};

/**
 * struct ilkn_queue - one of a port's queues, under port->lock
 * @hw: its registers
 * @chan: the channel that it carries, or NULL
 * @last_chan: the one that it carries or last did, whose drops it still counts
 * @next: the next of that channel's queues, whose list starts at its primary
 * @reserved: a secondary is kept for somebody, who need not be using it
 * @dir: each direction
 * @last_overflows: ILKN_QUEUE_REG_OVERFLOWS as last read
 * @last_drops: ILKN_QUEUE_REG_DROPS as last read
 * @fifo_xoff: whether its receive FIFO was XOFF when last read
 * @fifo_xoff_time: jiffies then
 */
struct ilkn_queue {
	struct ilkn_hw_queue hw;
	struct ilkn_channel *chan;
	struct ilkn_channel *last_chan;
	struct ilkn_queue *next;
	bool reserved;
	struct ilkn_queue_dir dir[ILKN_DIRS];
	u64 last_overflows;
	u64 last_drops;
	bool fifo_xoff;
	unsigned long fifo_xoff_time;
};

/**
 * ilkn_queue_reserve_secondary() - take one of the card's secondary queues
 * @port: the port
 *
 * Clearing its @reserved gives it back.
 *
 * Context: Needs port->lock.
 * Return: the queue, or NULL if none is free.
 */
struct ilkn_queue *ilkn_queue_reserve_secondary(struct ilkn_port *port);

/**
 * ilkn_queue_owner() - find who holds a direction
 * @queue: the queue
 * @dir: the direction
 *
 * Context: Needs port->lock.
 * Return: the owner, or NULL.
 */
struct ilkn_owner *ilkn_queue_owner(const struct ilkn_queue *queue, enum ilkn_dir dir);

/**
 * ilkn_queue_set_ring() - make a ring the one for its direction, until release
 * @queue: the queue of a channel that the caller has claimed
 * @ring: a stopped ring; so must any be that it replaces
 *
 * Context: Needs port->lock.
 */
void ilkn_queue_set_ring(struct ilkn_queue *queue, struct ilkn_ring *ring);

/**
 * ilkn_queue_start_ring() - start the ring that was set for a direction
 * @queue: a queue of a running port
 * @dir: the direction
 *
 * Context: Needs port->lock, and whatever serialises the ring.
 */
void ilkn_queue_start_ring(struct ilkn_queue *queue, enum ilkn_dir dir);

/**
 * ilkn_queue_stop_ring() - stop it if it runs, and count what the card dropped
 * @queue: the queue
 * @dir: the direction
 *
 * Context: Sleeps; needs port->lock, and whatever serialises the ring.
 */
void ilkn_queue_stop_ring(struct ilkn_queue *queue, enum ilkn_dir dir);

/**
 * ilkn_queue_sample() - add the card's counters of a running ring to its owner's
 * @queue: the queue
 * @dir: the direction
 *
 * Context: Needs port->lock.
 */
void ilkn_queue_sample(struct ilkn_queue *queue, enum ilkn_dir dir);

/**
 * ilkn_queue_is_waiting() - find whether an enabled ring has packets to send, or no buffer to fill
 * @queue: the queue
 * @dir: the direction
 *
 * Context: Needs port->lock. It reads no register.
 * Return: true if so.
 */
bool ilkn_queue_is_waiting(const struct ilkn_queue *queue, enum ilkn_dir dir);

/**
 * ilkn_queue_note_progress() - note, at a tick, whether a ring has moved
 * @queue: the queue
 * @dir: a direction that has a ring
 *
 * Context: Needs port->lock. It reads no register.
 * Return: false if the ring is waiting, and has stood still since the last tick.
 */
bool ilkn_queue_note_progress(struct ilkn_queue *queue, enum ilkn_dir dir);

/**
 * ilkn_queue_event() - pass an event from the card to the queue's owners
 * @queue: the queue
 *
 * Context: An interrupt, or bottom halves off.
 */
void ilkn_queue_event(struct ilkn_queue *queue);

#endif /* _ILKN_CORE_QUEUE_H */
