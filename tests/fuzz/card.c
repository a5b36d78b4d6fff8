// SPDX-License-Identifier: GPL-2.0
/*
 * A hostile guest of two cabled cards. It starts from a working link, and the input is what it
 * does next. They must not crash or hang, and after a reset they must work again.
 */
#include <string.h>

#include "card_driver.h"
#include "card_state.h"
#include "input.h"

#define NOWHERE		0xdead00000000ULL
#define TURNS_TO_CARRY	50

#define BUILD(...)	{ .lane_rate = 10312500, .checksum = true, .segment = true, \
			  .capture = true, \
			  .diagnostics = true, .drain = true, .drops = true, .flush = true, \
			  .oob_settings = true, .rx_stamp = true, .tx_stamp = true, \
			  .secondaries = SECONDARIES, .packed = true, __VA_ARGS__ }

/* A small FIFO fills soon, and makes the card's runs short. */
static const IlknBuild builds[] = {
	BUILD(.lanes = 1, .channels = 4, .queues = 4, .vectors = 2, .fifo_size = 8192,
	      .calendar_size = 40, .coalesce = true, .clock = true),
	BUILD(.lanes = 2, .channels = 300, .queues = 5, .vectors = 3, .fifo_size = 16384,
	      .calendar_size = ILKN_MAX_CALENDAR, .coalesce = true, .clock = true),
	BUILD(.lanes = 3, .channels = 3, .queues = 3, .vectors = 1, .fifo_size = 16448,
	      .calendar_size = 4, .coalesce = true, .clock = true),
	BUILD(.lanes = 1, .channels = 65536, .queues = 4, .vectors = 64, .fifo_size = 16384,
	      .calendar_size = ILKN_MAX_CALENDAR),
	BUILD(.lanes = 4, .channels = 256, .queues = 4, .vectors = 2, .fifo_size = 32768,
	      .calendar_size = ILKN_MAX_CALENDAR, .coalesce = true, .clock = true,
	      .fixed_burst_max = 64),
	BUILD(.lanes = 2, .channels = 8, .queues = 4, .vectors = 2, .fifo_size = 16384,
	      .calendar_size = 40, .coalesce = true, .clock = true, .timing = "hardware"),
	BUILD(.lanes = 1, .channels = 4, .queues = 4, .vectors = 2, .fifo_size = 8192,
	      .calendar_size = 40, .timing = "worst"),
};

static const struct fault {
	const char *name;
	const char *values[4];
} faults[] = {
	{ "cut", { "none", "0", "1", "all" } },
	{ "ber", { "0", "1e-4", "1e-2", "1" } },
	{ "skew", { "none", "0:1", "1:500", "0:4096" } },
	{ "invert", { "none", "0", "1", "all" } },
	{ "lane-order", { "straight", "reverse", "1:0", "0:0" } },
	{ "repeater-ppm", { "0", "300", "-50000", "50000" } },
	{ "oob-cut", { "off", "on", "off", "on" } },
	{ "oob-ber", { "0", "1e-3", "0.1", "1" } },
	{ "flip-bit", { "none", "0", "1", "all" } },
	{ "pulled", { "off", "on", "off", "on" } },
	{ "lie", { "length:0", "flags:0xffff", "rx-head:70", "event:0x1ffff" } },
	{ "lose-interrupts", { "0", "1", "2", "100" } },
};

/* A reset does not mend every fault. */
static bool fault_was_set;

static unsigned int take_card(struct input *input)
{
	return take_below(input, CARDS);
}

static struct ring take_ring(struct input *input)
{
	unsigned int number = take_below(input, CARDS * (QUEUES + SECONDARIES) * 2);

	return (struct ring){ .rx = number & 1, .card = number >> 1 & 1, .queue = number >> 2 };
}

/* Small, near a power of two, or anything */
static uint32_t take_value(struct input *input)
{
	unsigned int kind = take_below(input, 8);

	if (kind < 3)
		return take_below(input, 4);
	if (kind < 6)
		return (1ULL << take_below(input, 33)) + (kind == 5 ? take_below(input, 3) - 1 : 0);
	return take_number(input, kind == 6 ? 1 : 4);
}

/* Of a block of registers, which may be one past the card's last */
static uint64_t take_register(struct input *input)
{
	static const struct area {
		uint32_t base, stride, blocks;
	} areas[] = {
		{ 0, ILKN_REG_LINK_CONTROL, 1 },
		{ ILKN_REG_LINK_CONTROL, 0x40, 1 },
		{ ILKN_REG_RSS_SELECT, 4, 1 },
		{ ILKN_REG_CAP_CAPTURE, 12, 1 },
		{ ILKN_CAPTURE_BASE + ILKN_CAPTURE_PAGE_BYTES - 4, 8, 1 },
		{ ILKN_RSS_KEY_BASE, ILKN_RSS_STRIDE, ILKN_RSS_KEY_BYTES / 4 + 1 },
		{ ILKN_RSS_TABLE_BASE, ILKN_RSS_STRIDE, ILKN_RSS_TABLE_SIZE + 1 },
		{ ILKN_LINK_COUNTER_BASE, ILKN_COUNTER_STRIDE, ILKN_LINK_COUNTERS + 1 },
		{ ILKN_SETTING_BASE, ILKN_SETTING_STRIDE, ILKN_SETTINGS + 1 },
		{ ILKN_LANE_BASE, ILKN_LANE_STRIDE, 5 },
		{ ILKN_VECTOR_BASE, ILKN_VECTOR_STRIDE, VECTORS + 2 },
		{ ILKN_TX_CALENDAR_BASE, ILKN_ENTRY_STRIDE, ILKN_MAX_CALENDAR },
		{ ILKN_RX_CALENDAR_BASE, ILKN_ENTRY_STRIDE, ILKN_MAX_CALENDAR + 1 },
		{ ILKN_PEER_WORD_BASE, ILKN_PEER_WORD_STRIDE, ILKN_MAX_CALENDAR / 16 + 1 },
		{ ILKN_QUEUE_BASE, ILKN_QUEUE_STRIDE, QUEUES + SECONDARIES + 2 },
		{ 0, 2 * ILKN_QUEUE_BASE, 1 },
	};
	const struct area *area = &take_one_of(input, areas);
	uint64_t address = REGISTERS_OF(take_card(input)) + area->base;

	address += take_below(input, area->blocks) * area->stride;
	return address + 4 * take_below(input, area->stride / 4);
}

/* Writes to configuration space that a blind search would be slow to find */
static uint64_t take_config_write(struct input *input, uint32_t *value)
{
	static const struct config_write {
		uint8_t offset, value;
	} writes[] = {
		{ CONFIG_BUS_MASTER, 0 }, { CONFIG_BUS_MASTER, 0 }, { CONFIG_BUS_MASTER, 1 },
		{ CONFIG_BUS_MASTER, 1 }, { CONFIG_MSI, 0 }, { CONFIG_MSI, 1 },
		{ CONFIG_RESET, 1 }, { CONFIG_RESET, 1 }, { CONFIG_UNPLUG, 1 },
		{ CONFIG_FATAL_ERROR, 1 },
	};
	const struct config_write *write = &take_one_of(input, writes);

	*value = write->value;
	return CONFIG_OF(take_card(input)) + write->offset;
}

/* Somewhere to aim an access or a DMA, and a @value to write there */
static uint64_t take_target(struct input *input, uint32_t *value)
{
	uint64_t base;

	*value = take_value(input);
	switch (take_below(input, 10)) {
	case 0:
		return RINGS + take_below(input, MEMORY_END - RINGS - 8);
	case 1:
		base = ring_memory(take_ring(input));
		return base + take_below(input, 256);
	case 2:
		return take_register(input);
	case 3:
		base = CONFIG_OF(take_card(input));
		return base + take_below(input, CONFIG_BYTES);
	case 4:
		return NOWHERE;
	case 5:
		return RAM_BYTES - take_below(input, 256);
	case 6:
		return UINT64_MAX - take_below(input, 256);
	default:
		return take_config_write(input, value);
	}
}

static uint64_t take_address(struct input *input, uint64_t proper, unsigned int alignment)
{
	uint32_t unused;

	if (take_below(input, 3) < 2)
		return proper;
	return take_target(input, &unused) / alignment * alignment;
}

static void write_register(struct input *input)
{
	uint64_t address = take_register(input);

	poke(address, take_value(input));
}

static void read_registers(struct input *input)
{
	uint64_t address = take_register(input);

	for (unsigned int offset = 0; offset < 64; offset += 4)
		peek(address + offset);
}

static void access_anything(struct input *input)
{
	uint32_t value[2] = {};
	uint64_t address = take_target(input, value);
	unsigned int bytes = 1 << (take_below(input, 4) ^ 2);

	if (take_rarely(input))
		machine_read(address, value, bytes);
	else
		machine_write(address, value, bytes);
}

static void change_setting(struct input *input)
{
	unsigned int setting = take_below(input, ILKN_SETTINGS);
	unsigned int cards = 3 - take_below(input, 3);
	uint32_t value = take_value(input);

	for (unsigned int card = 0; card < CARDS; card++)
		if (cards & 1 << card)
			try_setting(card, setting, value);
}

/* Sets both ends alike, in a way that keeps the link up. */
static void change_mode(struct input *input)
{
	static const struct mode {
		unsigned int setting;
		uint32_t values[3];
	} modes[] = {
		{ ILKN_SET_TX_MODE, { 0, ILKN_HW_MODE_PACKET, ILKN_HW_MODE_PACKET_FINISH } },
		{ ILKN_SET_FLOW_CONTROL, { ILKN_HW_FLOW_IN_BAND, ILKN_HW_FLOW_OUT_OF_BAND,
					   ILKN_HW_FLOW_OUT_OF_BAND } },
		{ ILKN_SET_OOB_STATUS, { 0, 1, 1 } },
		{ ILKN_SET_MULTI_USE, { ILKN_HW_USE_CHANNEL, ILKN_HW_USE_CALENDAR,
					ILKN_HW_USE_USER } },
		{ ILKN_SET_BURST_MIN, { 0, 32, 32 } },
		{ ILKN_SET_RATE, { ILKN_HW_RATE_FULL, ILKN_HW_RATE_FULL / 2, 1000 } },
		{ ILKN_SET_RX_CALENDAR_LEN, { 0, 1, QUEUES } },
	};
	const struct mode *mode = &take_one_of(input, modes);
	uint32_t value = take_one_of(input, mode->values);

	for (unsigned int card = 0; card < CARDS; card++) {
		/* The use of bits 31:24 changes only while no ring is active. */
		if (mode->setting == ILKN_SET_MULTI_USE)
			stop_queues(card);
		try_setting(card, mode->setting, value);
	}
	if (mode->setting == ILKN_SET_MULTI_USE)
		start_queues();
}

static void change_queue(struct input *input)
{
	static const uint8_t offsets[] = {
		ILKN_QUEUE_REG_WEIGHT, ILKN_QUEUE_REG_PRIORITY, ILKN_QUEUE_REG_MAX_PACKET,
		ILKN_QUEUE_REG_RSS, ILKN_QUEUE_REG_PACK_DELAY,
	};
	uint64_t address = queue_registers(take_ring(input));

	address += take_one_of(input, offsets);
	poke(address, take_value(input));
}

static void change_calendar(struct input *input)
{
	struct ring side = take_ring(input);
	unsigned int index = take_below(input, 8), type = take_below(input, 4);
	uint16_t first = take_value(input);

	stage_entry(side.card, side.rx, index, type, (first | take_value(input)) << 16 | first);
	commit(side.card);
}

static void restart_ring(struct input *input)
{
	struct ring ring = take_ring(input);
	uint32_t channel = take_rarely(input) ? take_value(input) : ring.queue % QUEUES;
	uint32_t size = take_rarely(input) ? take_value(input) : ILKN_MIN_RING;
	uint64_t slots = take_address(input, ring_memory(ring), 64);

	start_ring(ring, channel, slots, take_address(input, head_memory(ring), 4), size);
}

static void stop_a_ring(struct input *input)
{
	stop_ring(take_ring(input));
}

/* Mostly the headers of a usual TCP packet, with one field or another bent */
static struct ilkn_desc take_offload(struct input *input)
{
	struct ilkn_desc desc = { .flags = ILKN_DESC_OFFLOAD };

	desc.offload.sum_start = take_rarely(input) ? take_value(input) : 34;
	desc.offload.sum_offset = take_rarely(input) ? take_value(input) : 16;
	desc.offload.mss = take_value(input);
	if (desc.offload.mss) {
		desc.offload.ip_start = take_rarely(input) ? take_value(input) : 14;
		desc.offload.header_len = take_rarely(input) ? take_value(input) : 54;
	}
	return desc;
}

static void post_descriptors(struct input *input)
{
	struct ring ring = take_ring(input);
	struct ilkn_desc desc = { .flags = ring.rx ? 0 : ILKN_DESC_EOP };

	if (ring.rx && take_flag(input))
		desc.flags = ILKN_DESC_FLUSH;
	if (!ring.rx && take_flag(input))
		desc.flags |= ILKN_DESC_STAMP;
	if (!ring.rx && take_flag(input))
		post(ring, take_offload(input), 1);
	desc.addr = take_address(input, ring.rx ? RX_DATA : TX_DATA, 1);
	desc.len = take_flag(input) ? take_value(input) : ILKN_MIN_RX_BUFFER;
	if (take_rarely(input)) {
		desc.flags = take_value(input);
		desc.user = take_value(input);
		desc.reserved = take_rarely(input);
	}
	post(ring, desc, 1 + take_below(input, ILKN_MIN_RING + 1));
}

/* IPv4 packets of many flows, over a channel's primary and the secondary that shares it */
static void spread_flows(struct input *input)
{
	struct ring tx = take_ring(input), rx = { 1 - tx.card, tx.queue % QUEUES, true };
	uint64_t registers = REGISTERS_OF(rx.card);

	tx.rx = false;
	poke(queue_registers(rx) + ILKN_QUEUE_REG_RSS, ILKN_RSS_IP | ILKN_RSS_UDP4);
	poke(registers + ILKN_REG_RSS_SELECT, rx.queue);
	poke(registers + ILKN_RSS_KEY_BASE + 4, take_number(input, 4));
	for (unsigned int i = take_below(input, 2); i < ILKN_RSS_TABLE_SIZE; i += 2)
		poke(registers + ILKN_RSS_TABLE_BASE + i * ILKN_RSS_STRIDE, QUEUES + rx.queue);
	poke(TX_DATA, take_rarely(input) ? take_value(input) : 0x45);
	poke(TX_DATA + 8, take_flag(input) ? 6 << 8 : 0);
	poke(TX_DATA + 12, take_number(input, 4));

	struct ilkn_desc desc = {
		.addr = TX_DATA,
		.len = 1 + take_below(input, 20000),
		.flags = ILKN_DESC_EOP,
	};

	post(tx, desc, 1 + take_below(input, 4));
}

static void send_records(struct input *input)
{
	struct ring tx = { take_card(input), PACKED_QUEUE, false };
	struct ilkn_desc desc = { .addr = TX_DATA, .flags = ILKN_DESC_EOP };

	for (unsigned int records = 1 + take_below(input, 4); records; records--) {
		struct ilkn_hw_record header = {
			.data_len = take_below(input, take_flag(input) ? 100 : 12000),
			.record_flags = take_rarely(input),
		};

		machine_write(TX_DATA + desc.len, &header, sizeof(header));
		desc.len += sizeof(header) + (header.data_len + 7) / 8 * 8;
	}
	desc.len -= take_below(input, 12);
	if (take_flag(input)) {
		uint32_t first = take_below(input, desc.len);

		post(tx, (struct ilkn_desc){ .addr = TX_DATA, .len = first }, 1);
		desc.addr += first;
		desc.len -= first;
	}
	post(tx, desc, 1);
}

/* Has a card write a chosen word to a chosen place, by receiving it. More DMA may follow. */
static void write_by_dma(struct input *input)
{
	struct ring rx = take_ring(input), tx = { 1 - rx.card, rx.queue, false };
	uint32_t value;
	uint64_t address = take_target(input, &value);
	unsigned int packets = 1 + take_flag(input);

	rx.rx = true;
	poke(TX_DATA, value);
	start_ring(rx, rx.queue % QUEUES, ring_memory(rx), head_memory(rx), ILKN_MIN_RING);
	post(rx, (struct ilkn_desc){ .addr = address, .len = ILKN_MIN_RX_BUFFER }, packets);
	post(tx, (struct ilkn_desc){ .addr = TX_DATA, .len = 4, .flags = ILKN_DESC_EOP }, packets);
	machine_run(2);
}

static void test_dma(struct input *input)
{
	uint64_t registers = REGISTERS_OF(take_card(input));

	poke64(registers + ILKN_REG_TEST_DMA_ADDR, take_address(input, RX_DATA, 1));
	poke(registers + ILKN_REG_TEST_DMA_LEN, take_value(input));
	poke(registers + ILKN_REG_TEST_DMA, ILKN_TEST_DMA_BUSY);
}

static void restart_vector(struct input *input)
{
	unsigned int card = take_card(input), vector = take_below(input, VECTORS);

	start_vector(card, vector, take_address(input, event_memory(card, vector), 64));
}

/* A message is a DMA too. */
static void aim_interrupt(struct input *input)
{
	unsigned int card = take_card(input), vector = take_below(input, VECTORS);
	uint32_t value;

	poke64(CONFIG_OF(card) + CONFIG_MSI_ADDRESS, take_target(input, &value));
	poke(CONFIG_OF(card) + CONFIG_MSI_DATA, value);
	poke(CONFIG_OF(card) + CONFIG_MSI, 1);
	poke(REGISTERS_OF(card) + ILKN_REG_TEST_EVENT, vector);
	machine_run(1);
}

static void arm(struct input *input)
{
	struct ring ring = take_ring(input);
	uint32_t head = (peek(head_memory(ring)) + take_value(input)) & ILKN_ARM_TX_HEAD;

	poke(ring_registers(ring) + ILKN_RING_REG_COALESCE, take_value(input));
	poke(queue_registers(ring) + ILKN_QUEUE_REG_ARM, (ILKN_ARM_TX | head) << 16 * ring.rx);
}

static void arm_link(struct input *input)
{
	uint64_t registers = REGISTERS_OF(take_card(input));

	poke(registers + ILKN_REG_LINK_ARM, peek(registers + ILKN_REG_LINK_STATUS));
}

static void enable_drain(struct input *input)
{
	poke(REGISTERS_OF(take_card(input)) + ILKN_REG_LINK_CONTROL,
	     ILKN_LINK_ENABLE | ILKN_LINK_DRAIN);
}

static void acknowledge(struct input *input)
{
	unsigned int card = take_card(input);
	uint64_t ack = vector_registers(card, take_below(input, VECTORS)) + ILKN_VECTOR_REG_ACK;

	poke(ack, peek(ack) + take_value(input));
}

static void set_fault(struct input *input)
{
	const struct fault *fault = &take_one_of(input, faults);
	unsigned int card = take_card(input);

	fault_was_set |= machine_set(card, fault->name, take_one_of(input, fault->values));
}

/* What the card takes may include a fault. */
static void load_damaged_state(struct input *input)
{
	fault_was_set |= load_forgery(input);
}

static void run(struct input *input)
{
	machine_run(1 + take_below(input, 8));
}

static void advance(struct input *input)
{
	machine_advance(1 << take_below(input, 17));
}

/* So that the rest of an input is not wasted on a link that is down */
static void start_again(struct input *input)
{
	if (take_rarely(input)) {
		machine_restart();
		train_link();
	}
	start_queues();
}

static void require_packet(unsigned int sender)
{
	struct ring tx = { sender, 0, false }, rx = { 1 - sender, 0, true };
	uint8_t sent[300], received[sizeof(sent)];
	struct ilkn_desc packet = { .addr = TX_DATA, .len = sizeof(sent), .flags = ILKN_DESC_EOP };
	struct ilkn_desc done;

	for (unsigned int i = 0; i < sizeof(sent); i++)
		sent[i] = filler(sender, i);
	machine_write(TX_DATA, sent, sizeof(sent));
	poke(head_memory(rx), 0);
	post(rx, (struct ilkn_desc){ .addr = RX_DATA, .len = ILKN_MIN_RX_BUFFER }, 1);
	post(tx, packet, 1);
	for (unsigned int turn = 0; turn < TURNS_TO_CARRY && !peek(head_memory(rx)); turn++) {
		machine_run(1);
		machine_advance(1000);
	}

	machine_read(ring_memory(rx), &done, sizeof(done));
	machine_read(RX_DATA, received, sizeof(received));
	require(peek(head_memory(rx)) == 1);
	require(done.flags == ILKN_DESC_EOP && done.len == sizeof(sent));
	require(!memcmp(sent, received, sizeof(sent)));
}

static void require_recovery(void)
{
	if (!machine_has_card(0) || !machine_has_card(1) || fault_was_set)
		return;
	machine_restart();
	require(train_link());
	start_queues();
	require_packet(0);
	require_packet(1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static void (*const steps[])(struct input *input) = {
		run, run, run, advance, advance, write_register, write_register, read_registers,
		access_anything, change_setting, change_setting, change_mode, change_mode,
		change_queue, change_calendar, restart_ring, stop_a_ring, post_descriptors,
		post_descriptors, post_descriptors, post_descriptors, post_descriptors,
		write_by_dma, test_dma, restart_vector, aim_interrupt, arm, arm_link, acknowledge,
		enable_drain, set_fault, start_again, save_and_load, load_damaged_state,
		load_damaged_state, spread_flows, spread_flows, send_records, send_records,
	};
	struct input input = { data, size };
	IlknBuild chosen[CARDS];
	bool check_recovery;

	for (unsigned int card = 0; card < CARDS; card++)
		chosen[card] = take_one_of(&input, builds);
	check_recovery = take_flag(&input);
	machine_start(chosen);
	fault_was_set = false;
	require(train_link());
	start_queues();

	while (input.left)
		take_one_of(&input, steps)(&input);
	machine_run(2);
	if (check_recovery)
		require_recovery();
	machine_stop();
	return 0;
}
