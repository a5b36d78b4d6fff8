/* SPDX-License-Identifier: GPL-2.0 */
/* The steps of a driver, which checks none of its arguments. */
#ifndef FUZZ_CARD_DRIVER_H
#define FUZZ_CARD_DRIVER_H

#include "card_machine.h"

#define QUEUES		4
/* Secondary N shares channel N. */
#define SECONDARIES	2
#define PACKED_QUEUE	3
#define VECTORS		2

/* Guest memory */
#define RINGS		(1 << 20)
#define RING_BYTES	(ILKN_MIN_RING * ILKN_PACKED_RX_SLOT)
#define HEAD_WORDS	(RINGS + RING_BYTES * CARDS * (QUEUES + SECONDARIES) * 2)
#define EVENT_RINGS	(HEAD_WORDS + RING_BYTES)
#define TX_DATA		(RINGS + 0x20000)
#define RX_DATA		(TX_DATA + ILKN_MAX_PACKET)
#define MEMORY_END	(RX_DATA + ILKN_MAX_PACKET)

struct ring {
	unsigned int card;
	unsigned int queue;
	bool rx;
};

uint32_t peek(uint64_t address);
void poke(uint64_t address, uint32_t value);
void poke64(uint64_t address, uint64_t value);

uint64_t queue_registers(struct ring ring);
uint64_t ring_registers(struct ring ring);
uint64_t vector_registers(unsigned int card, unsigned int vector);
/* The places in guest memory that are kept for them */
uint64_t ring_memory(struct ring ring);
uint64_t head_memory(struct ring ring);
uint64_t event_memory(unsigned int card, unsigned int vector);

/* Takes a refused value back, which would otherwise spoil every later commit. */
void try_setting(unsigned int card, unsigned int setting, uint32_t value);
void stage_entry(unsigned int card, bool rx, unsigned int index, uint32_t type, uint32_t channels);
void commit(unsigned int card);
/* Enables both ends, with an entry for each of the first QUEUES channels. True if it comes up. */
bool train_link(void);

void start_vector(unsigned int card, unsigned int vector, uint64_t address);
void start_ring(struct ring ring, uint32_t channel, uint64_t address, uint64_t head, uint32_t size);
void stop_ring(struct ring ring);
/* Starts every vector and ring of both cards, in the places that are kept for them. */
void start_queues(void);
void stop_queues(unsigned int card);
/* Puts @count copies of @desc on the ring, and rings its doorbell. */
void post(struct ring ring, struct ilkn_desc desc, unsigned int count);

#endif
