// SPDX-License-Identifier: GPL-2.0
/* The steps of a driver, on a little-endian host. */
#include "card_driver.h"

#define SHORT_METAFRAME	32
#define SHORT_BURST	64
#define TURNS_TO_TRAIN	100

uint32_t peek(uint64_t address)
{
	uint32_t value = 0;

	machine_read(address, &value, sizeof(value));
	return value;
}

void poke(uint64_t address, uint32_t value)
{
	machine_write(address, &value, sizeof(value));
}

void poke64(uint64_t address, uint64_t value)
{
	poke(address, value);
	poke(address + 4, value >> 32);
}

static uint64_t peek64(uint64_t address)
{
	return peek(address) | (uint64_t)peek(address + 4) << 32;
}

uint64_t queue_registers(struct ring ring)
{
	return REGISTERS_OF(ring.card) + ILKN_QUEUE_BASE + ring.queue * ILKN_QUEUE_STRIDE;
}

uint64_t ring_registers(struct ring ring)
{
	return queue_registers(ring) + (ring.rx ? ILKN_RX_RING_BASE : ILKN_TX_RING_BASE);
}

uint64_t vector_registers(unsigned int card, unsigned int vector)
{
	return REGISTERS_OF(card) + ILKN_VECTOR_BASE + vector * ILKN_VECTOR_STRIDE;
}

static unsigned int ring_number(struct ring ring)
{
	return (ring.card * (QUEUES + SECONDARIES) + ring.queue) * 2 + ring.rx;
}

uint64_t ring_memory(struct ring ring)
{
	return RINGS + ring_number(ring) * RING_BYTES;
}

uint64_t head_memory(struct ring ring)
{
	return HEAD_WORDS + ring_number(ring) * 4;
}

uint64_t event_memory(unsigned int card, unsigned int vector)
{
	return EVENT_RINGS + (card * VECTORS + vector) * ILKN_MIN_RING * 4;
}

static uint64_t setting_registers(unsigned int card, unsigned int setting)
{
	return REGISTERS_OF(card) + ILKN_SETTING_BASE + setting * ILKN_SETTING_STRIDE;
}

static void stage(unsigned int card, unsigned int setting, uint32_t value)
{
	poke(setting_registers(card, setting) + ILKN_SETTING_REG_STAGED, value);
}

void try_setting(unsigned int card, unsigned int setting, uint32_t value)
{
	stage(card, setting, value);
	commit(card);
	stage(card, setting, peek(setting_registers(card, setting) + ILKN_SETTING_REG_ACTIVE));
}

void stage_entry(unsigned int card, bool rx, unsigned int index, uint32_t type, uint32_t channels)
{
	uint64_t entry = REGISTERS_OF(card) + index * ILKN_ENTRY_STRIDE +
			 (rx ? ILKN_RX_CALENDAR_BASE : ILKN_TX_CALENDAR_BASE);

	poke(entry + ILKN_ENTRY_REG_TYPE, type);
	poke(entry + ILKN_ENTRY_REG_CHANNELS, channels);
}

void commit(unsigned int card)
{
	poke(REGISTERS_OF(card) + ILKN_REG_COMMIT, ILKN_COMMIT_BUSY);
	machine_settle(card);
}

static void enable_link(unsigned int card)
{
	uint32_t lanes = peek(REGISTERS_OF(card) + ILKN_REG_CAP_LANES);
	uint32_t peer_lanes = peek(REGISTERS_OF(1 - card) + ILKN_REG_CAP_LANES);

	stage(card, ILKN_SET_TX_LANES, lanes < peer_lanes ? lanes : peer_lanes);
	stage(card, ILKN_SET_RX_LANES, lanes < peer_lanes ? lanes : peer_lanes);
	stage(card, ILKN_SET_METAFRAME, SHORT_METAFRAME);
	stage(card, ILKN_SET_BURST_MAX, SHORT_BURST);
	stage(card, ILKN_SET_TX_CALENDAR_LEN, QUEUES);
	stage(card, ILKN_SET_RX_CALENDAR_LEN, QUEUES);
	for (unsigned int i = 0; i < QUEUES; i++) {
		stage_entry(card, false, i, ILKN_HW_ENTRY_CHANNELS, i << 16 | i);
		stage_entry(card, true, i, ILKN_HW_ENTRY_CHANNELS, i << 16 | i);
	}
	commit(card);
	poke(REGISTERS_OF(card) + ILKN_REG_LINK_CONTROL, ILKN_LINK_ENABLE);
}

bool train_link(void)
{
	enable_link(0);
	enable_link(1);
	for (unsigned int turn = 0; turn < TURNS_TO_TRAIN; turn++) {
		machine_run(1);
		if (peek(REGISTERS_OF(0) + ILKN_REG_LINK_STATUS) &
		    peek(REGISTERS_OF(1) + ILKN_REG_LINK_STATUS) & ILKN_LINK_UP)
			return true;
	}
	return false;
}

void start_vector(unsigned int card, unsigned int vector, uint64_t address)
{
	uint64_t registers = vector_registers(card, vector);

	poke(registers + ILKN_VECTOR_REG_CONTROL, 0);
	machine_settle(card);
	poke64(registers + ILKN_VECTOR_REG_ADDR, address);
	poke(registers + ILKN_VECTOR_REG_SIZE, ILKN_MIN_RING);
	poke(registers + ILKN_VECTOR_REG_CONTROL, ILKN_VECTOR_ENABLE);
}

void stop_ring(struct ring ring)
{
	poke(ring_registers(ring) + ILKN_RING_REG_CONTROL, 0);
}

static uint32_t control_of(struct ring ring)
{
	return ILKN_RING_ENABLE | (ring.rx && ring.queue % 2 ? ILKN_RING_STAMP : 0) |
	       (ring.rx && ring.queue % QUEUES == 1 ? ILKN_RING_HASH : 0) |
	       (ring.queue == PACKED_QUEUE ? ILKN_RING_PACKED : 0);
}

static size_t slot_size(struct ring ring)
{
	if (!(control_of(ring) & ILKN_RING_STAMP))
		return sizeof(struct ilkn_desc);
	if (ring.queue == PACKED_QUEUE)
		return ILKN_PACKED_RX_SLOT;
	return sizeof(struct ilkn_desc) + sizeof(struct ilkn_rx_stamp);
}

void start_ring(struct ring ring, uint32_t channel, uint64_t address, uint64_t head, uint32_t size)
{
	uint64_t registers = ring_registers(ring);

	stop_ring(ring);
	machine_settle(ring.card);
	poke(queue_registers(ring) + ILKN_QUEUE_REG_CHANNEL, channel);
	poke(queue_registers(ring) + ILKN_QUEUE_REG_VECTOR, ring.queue % VECTORS);
	poke64(registers + ILKN_RING_REG_ADDR, address);
	poke64(registers + ILKN_RING_REG_HEAD_ADDR, head);
	poke(registers + ILKN_RING_REG_SIZE, size);
	poke(registers + ILKN_RING_REG_CONTROL, control_of(ring));
}

void start_queues(void)
{
	for (unsigned int card = 0; card < CARDS; card++) {
		for (unsigned int vector = 0; vector < VECTORS; vector++)
			start_vector(card, vector, event_memory(card, vector));
		for (unsigned int number = 0; number < 2 * (QUEUES + SECONDARIES); number++) {
			struct ring ring = { card, number / 2, number % 2 };

			start_ring(ring, ring.queue % QUEUES, ring_memory(ring), head_memory(ring),
				   ILKN_MIN_RING);
		}
	}
}

void stop_queues(unsigned int card)
{
	for (unsigned int number = 0; number < 2 * (QUEUES + SECONDARIES); number++)
		stop_ring((struct ring){ card, number / 2, number % 2 });
}

void post(struct ring ring, struct ilkn_desc desc, unsigned int count)
{
	uint64_t registers = ring_registers(ring);
	uint64_t slots = peek64(registers + ILKN_RING_REG_ADDR);
	uint32_t size = peek(registers + ILKN_RING_REG_SIZE);
	uint16_t tail = peek(registers + ILKN_RING_REG_TAIL);

	for (; count; count--, tail++) {
		uint64_t slot = slots + (tail & (size - 1)) * slot_size(ring);

		if (slot < RAM_BYTES)
			machine_write(slot, &desc, sizeof(desc));
	}
	poke(registers + ILKN_RING_REG_TAIL, tail);
}
