// SPDX-License-Identifier: GPL-2.0
/* The card's host, which also checks that the card keeps to the rules of its two tables. */
#include <string.h>

#include "cable/connector.h"
#include "core/defects.h"

#include "card_machine.h"
#include "input.h"

/* Freed with its last reference, so that ASan sees any later use of the card. */
struct function {
	unsigned int slot;
	unsigned int references;
	unsigned int vectors;
	bool is_late;
	IlknCard *card;
	IlknConnector *connector;
	uint32_t config[CONFIG_BYTES / 4];
	bool wants_run;
	bool wants_run_after_access;
	int64_t timer;
	int64_t tick;
};

static struct function *slots[CARDS];
static uint8_t ram[RAM_BYTES];
static int64_t now;

static bool is_plugged(const struct function *function)
{
	return slots[function->slot] == function;
}

static void ref(void *host)
{
	struct function *function = host;

	function->references++;
}

static void unref(void *host)
{
	struct function *function = host;

	if (--function->references)
		return;
	ilkn_connector_free(function->connector);
	ilkn_card_free(function->card);
	g_free(function);
}

static void unplug(struct function *function)
{
	ilkn_card_unplug(function->card);
	ilkn_connector_detach(function->connector);
	require(function->timer == ILKN_NO_DEADLINE);
	slots[function->slot] = NULL;
	unref(function);
}

static void reset(struct function *function)
{
	memset(function->config, 0, sizeof(function->config));
	ilkn_card_reset(function->card);
}

static void write_config(struct function *function, unsigned int offset, uint32_t value)
{
	unsigned int slot = function->slot;

	ilkn_connector_flush(function->connector);
	if (!slots[slot] || ilkn_card_is_silent(function->card))
		return;
	if (offset == CONFIG_UNPLUG && value == 1) {
		unplug(function);
		return;
	}
	if (offset == CONFIG_RESET && value)
		reset(function);
	else
		function->config[offset / 4] = value;
	ilkn_card_config_changed(function->card);
}

/* Besides the slot's reference, a run holds one. */
static bool is_in_run(const struct function *function)
{
	return function->references > 1;
}

/* Only DMA gets a bus error, and it always does. */
static bool access_registers(struct function *function, uint64_t offset, uint64_t *value,
			     unsigned int bytes, bool write)
{
	uint64_t expected = write ? *value : 0;
	bool done = write ? ilkn_card_write(function->card, offset, bytes, *value) :
			    ilkn_card_read(function->card, offset, bytes, value);

	require(done ? !is_in_run(function) : is_in_run(function) && *value == expected);
	return done;
}

/* Up to 8 bytes, on a little-endian host. False for a bus error. */
static bool access_device(uint64_t address, uint64_t *value, unsigned int bytes, bool write)
{
	for (unsigned int slot = 0; slot < CARDS; slot++) {
		struct function *function = slots[slot];
		uint64_t in_bar = address - REGISTERS_OF(slot);
		uint64_t in_config = address - CONFIG_OF(slot);

		if (!function)
			continue;
		if (in_bar < ilkn_card_bar_size(function->card))
			return access_registers(function, in_bar, value, bytes, write);
		if (in_config >= CONFIG_BYTES)
			continue;
		if (write)
			write_config(function, in_config & ~3, *value);
		else
			*value = function->config[in_config / 4];
		return true;
	}
	return false;
}

/* What comes before a bus error still takes effect. */
static bool access_bus(uint64_t address, uint8_t *data, size_t bytes, bool write)
{
	for (size_t piece; bytes; address += piece, data += piece, bytes -= piece) {
		uint64_t value = 0;

		if (address < RAM_BYTES) {
			piece = MIN(bytes, RAM_BYTES - address);
			memcpy(write ? ram + address : data, write ? data : ram + address, piece);
			continue;
		}
		piece = MIN(bytes, bytes == 8 ? 8 : 4);
		if (write)
			memcpy(&value, data, piece);
		if (!access_device(address, &value, piece, write))
			return false;
		if (!write)
			memcpy(data, &value, piece);
	}
	return true;
}

static bool is_bus_master(void *host)
{
	struct function *function = host;

	return function->config[CONFIG_BUS_MASTER / 4];
}

static bool has_fatal_error(void *host)
{
	struct function *function = host;

	return function->config[CONFIG_FATAL_ERROR / 4];
}

static bool is_peer_memory(void *host, uint64_t address)
{
	return address >= RAM_BYTES;
}

static void require_dma_is_allowed(struct function *function)
{
	require(is_plugged(function) && is_in_run(function));
	require(is_bus_master(function) && !ilkn_card_is_silent(function->card));
}

/* Section 14.9 of the datasheet */
static void require_one_page(uint64_t address, size_t bytes)
{
	require(address % 4096 + bytes <= 4096);
}

static bool dma_read(void *host, uint64_t address, void *data, size_t bytes)
{
	struct function *function = host;

	if (ilkn_card_has_pending_reads(function->card))
		require(is_plugged(function) && is_in_run(function));
	else
		require_dma_is_allowed(function);
	require_one_page(address, bytes);
	return access_bus(address, data, bytes, false);
}

static bool dma_write(void *host, uint64_t address, const void *data, size_t bytes)
{
	require_dma_is_allowed(host);
	require_one_page(address, bytes);
	return access_bus(address, (uint8_t *)data, bytes, true);
}

static void interrupt(void *host, unsigned int vector)
{
	struct function *function = host;
	uint32_t data = function->config[CONFIG_MSI_DATA / 4];
	uint64_t address;

	require_dma_is_allowed(function);
	require(vector < function->vectors);
	require(function->is_late || ilkn_card_intx_level(function->card));
	memcpy(&address, &function->config[CONFIG_MSI_ADDRESS / 4], sizeof(address));
	/* PCI wires the address's two low bits to 0. */
	if (function->config[CONFIG_MSI / 4])
		dma_write(function, address & ~UINT64_C(3), &data, sizeof(data));
}

static void update_intx(void *host)
{
	require(is_plugged(host));
}

static int64_t read_clock(void *host)
{
	return now;
}

static void set_timer(void *host, int64_t deadline)
{
	struct function *function = host;

	require(is_plugged(function));
	function->timer = deadline;
}

static void take_message(void *host, const char *message)
{
	require(strlen(message) > 0);
}

static void trace(void *host, const IlknTrace *event)
{
}

static const IlknHostOps host_ops = {
	.is_bus_master = is_bus_master,
	.has_fatal_error = has_fatal_error,
	.is_peer_memory = is_peer_memory,
	.dma_read = dma_read,
	.dma_write = dma_write,
	.interrupt = interrupt,
	.update_intx = update_intx,
	.now = read_clock,
	.set_timer = set_timer,
	.log_misuse = take_message,
	.trace = trace,
};

static void run_soon(void *host)
{
	struct function *function = host;

	require(is_plugged(function));
	function->wants_run = true;
}

static bool run_after_access(void *host)
{
	struct function *function = host;

	function->wants_run_after_access = true;
	return true;
}

static void set_tick(void *host, int64_t deadline)
{
	struct function *function = host;

	require(is_plugged(function));
	function->tick = MIN(function->tick, deadline);
}

static void trace_fault(void *host, const char *name, const char *value)
{
}

static const IlknConnectorOps connector_ops = {
	.run_soon = run_soon,
	.run_after_yield = run_soon,
	.run_after_access = run_after_access,
	.set_tick = set_tick,
	.ref = ref,
	.unref = unref,
	.warn = take_message,
	.trace_fault = trace_fault,
};

static void plug(unsigned int slot, const IlknBuild *build)
{
	struct function *function = g_new(struct function, 1);

	*function = (struct function){
		.slot = slot,
		.references = 1,
		.vectors = build->vectors,
		.is_late = build->timing,
		.card = ilkn_card_new(&host_ops, function),
		.timer = ILKN_NO_DEADLINE,
		.tick = ILKN_NO_DEADLINE,
	};
	function->connector = ilkn_connector_new(function->card, &connector_ops, function);
	require(ilkn_card_build(function->card, build, ilkn_connector_latency(false), NULL));
	require(ilkn_connector_attach(function->connector, slot ? slots[0]->connector : NULL, NULL,
				      NULL));
	slots[slot] = function;
	ilkn_card_plug(function->card);
}

void machine_start(const IlknBuild builds[CARDS])
{
	now = 0;
	memset(ram, 0, sizeof(ram));
	for (unsigned int slot = 0; slot < CARDS; slot++)
		plug(slot, &builds[slot]);
	machine_restart();
}

void machine_stop(void)
{
	for (unsigned int slot = 0; slot < CARDS; slot++)
		if (slots[slot])
			unplug(slots[slot]);
}

void machine_restart(void)
{
	for (unsigned int slot = 0; slot < CARDS; slot++) {
		if (!slots[slot])
			continue;
		reset(slots[slot]);
		write_config(slots[slot], CONFIG_BUS_MASTER, 1);
	}
}

bool machine_has_card(unsigned int card)
{
	return slots[card];
}

IlknCard *machine_pause(unsigned int card)
{
	machine_settle(card);
	return slots[card] ? slots[card]->card : NULL;
}

bool machine_set(unsigned int card, const char *property, const char *value)
{
	g_autoptr(GError) error = NULL;
	struct function *function = slots[card];

	if (!function)
		return false;
	for (IlknFault fault = 0; fault < ILKN_FAULTS; fault++)
		if (!strcmp(property, ilkn_fault_name(fault)))
			return ilkn_connector_set_fault(function->connector, fault, value, &error);
	if (!strcmp(property, "lie"))
		return ilkn_card_set_lie(function->card, value, &error);
	if (!strcmp(property, "pulled")) {
		ilkn_card_set_pulled(function->card, !strcmp(value, "on"));
		return true;
	}
	require(!strcmp(property, "lose-interrupts"));
	ilkn_card_set_interrupts_to_lose(function->card, strtoul(value, NULL, 10));
	return true;
}

void machine_write(uint64_t address, const void *data, size_t bytes)
{
	access_bus(address, (uint8_t *)data, bytes, true);
	for (unsigned int slot = 0; slot < CARDS; slot++) {
		if (slots[slot] && slots[slot]->wants_run_after_access) {
			slots[slot]->wants_run_after_access = false;
			ilkn_connector_run(slots[slot]->connector);
		}
	}
}

void machine_read(uint64_t address, void *data, size_t bytes)
{
	access_bus(address, data, bytes, false);
}

void machine_run(unsigned int count)
{
	while (count--) {
		for (unsigned int slot = 0; slot < CARDS; slot++) {
			if (slots[slot] && slots[slot]->wants_run) {
				slots[slot]->wants_run = false;
				ilkn_connector_run(slots[slot]->connector);
			}
		}
	}
}

void machine_settle(unsigned int card)
{
	if (slots[card])
		ilkn_connector_settle(slots[card]->connector);
}

static int64_t next_deadline(void)
{
	int64_t deadline = ILKN_NO_DEADLINE;

	for (unsigned int slot = 0; slot < CARDS; slot++)
		if (slots[slot])
			deadline = MIN(deadline, MIN(slots[slot]->timer, slots[slot]->tick));
	return deadline;
}

static void run_timers(struct function *function)
{
	if (function->timer <= now) {
		function->timer = ILKN_NO_DEADLINE;
		ilkn_card_run_timers(function->card);
	}
	if (function->tick <= now) {
		function->tick = ILKN_NO_DEADLINE;
		ilkn_connector_tick(function->connector);
	}
}

void machine_advance(unsigned int microseconds)
{
	int64_t end = now + microseconds * 1000LL;

	for (now = next_deadline(); now <= end; now = next_deadline())
		for (unsigned int slot = 0; slot < CARDS; slot++)
			if (slots[slot])
				run_timers(slots[slot]);
	now = end;
}
