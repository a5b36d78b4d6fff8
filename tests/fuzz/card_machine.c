// SPDX-License-Identifier: GPL-2.0
/* The part of the card's target that needs QEMU's headers. */
#include "qemu/osdep.h"

#include <sanitizer/asan_interface.h>

#include "qemu/main-loop.h"
#include "qemu/rcu.h"
#include "qapi/error.h"
#include "exec/address-spaces.h"
#include "hw/pci/pci_bridge.h"
#include "hw/pci/pci_host.h"
#include "hw/pci-host/q35.h"

#include "compat.h"
#include "uapi/ilkn_hw.h"

#if ILKN_QEMU_AT_LEAST(10, 0)
#include "system/qtest.h"
#include "system/system.h"
#else
#include "sysemu/qtest.h"
#include "sysemu/sysemu.h"
#endif

#include "card_machine.h"
#include "input.h"

/* Longer than a card's pause between two runs, so that each turn has one run */
#define TURN_NS			25000
#define PLUGS_BETWEEN_FREES	64

static const char *const card_ids[CARDS] = { "a", "b" };
static const char *const port_ids[CARDS] = { "port-a", "port-b" };

/* QEMU's own code is not checked, so freed memory is spoilt to trip it up. */
const char *__asan_default_options(void)
{
	return "max_free_fill_size=8192:free_fill_byte=255:quarantine_size_mb=64";
}

static DeviceState *find(const char *id)
{
	return qdev_find_recursive(sysbus_get_default(), id);
}

static void check_answer(void *opaque, const char *answer)
{
	require(!g_str_has_prefix(answer, "FAIL"));
}

void machine_create(void)
{
	g_autofree char *line = g_strdup_printf("qemu -machine q35,smm=off -accel qtest -m %dB "
		"-nodefaults -display none -qtest null -qtest-log none "
		"-global ICH9-LPC.acpi-pci-hotplug-with-bridge-support=off "
		"-device pcie-root-port,id=port-a,chassis=1,addr=1 "
		"-device pcie-root-port,id=port-b,chassis=2,addr=2", RAM_BYTES);
	static char **arguments;

	arguments = g_strsplit(line, " ", -1);
	qemu_init(g_strv_length(arguments), arguments);
	qtest_server_set_send_handler(check_answer, NULL);
	/* QEMU would leave these to its main loop, which does not run. */
	signal(SIGINT, SIG_DFL);
	signal(SIGHUP, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
}

static void plug(unsigned int card, const char *properties)
{
	PCIBus *bus = pci_bridge_get_sec_bus(PCI_BRIDGE(find(port_ids[card])));
	char **items = g_strsplit_set(properties, ",=", -1);
	DeviceState *device = qdev_new("ilkn");

	for (char **item = items; *item; item += 2)
		object_property_parse(OBJECT(device), item[0], item[1], &error_abort);
	g_strfreev(items);
	if (card)
		object_property_parse(OBJECT(device), "peer", card_ids[0], &error_abort);
	object_property_parse(OBJECT(device), "serial", "1", &error_abort);
	device->id = g_strdup(card_ids[card]);
	qdev_realize_and_unref(device, BUS(bus), &error_abort);
}

static void configure(PCIDevice *device, unsigned int offset, uint32_t value)
{
	pci_host_config_write_common(device, offset, PCIE_CONFIG_SPACE_SIZE, value, 4);
}

static void enumerate(unsigned int card)
{
	PCIDevice *port = PCI_DEVICE(find(port_ids[card]));
	PCIDevice *device = PCI_DEVICE(find(card_ids[card]));

	configure(port, PCI_PRIMARY_BUS, (card + 1) * 0x10100);
	configure(port, PCI_MEMORY_BASE, MSIX_OF(card) | REGISTERS_OF(card) >> 16);
	configure(port, PCI_COMMAND, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER);
	if (!device)
		return;
	configure(device, PCI_BASE_ADDRESS_0 + 4 * ILKN_BAR_REGISTERS, REGISTERS_OF(card));
	configure(device, PCI_BASE_ADDRESS_0 + 4 * ILKN_BAR_MSIX, MSIX_OF(card));
	configure(device, PCI_COMMAND, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER);
}

/* One transaction, because rebuilding the memory map is most of the cost. */
void machine_restart(void)
{
	PCIBus *root = pci_get_bus(PCI_DEVICE(find(port_ids[0])));

	memory_region_transaction_begin();
	qemu_system_reset(SHUTDOWN_CAUSE_NONE);
	configure(pci_find_device(root, 0, 0), MCH_HOST_BRIDGE_PCIEXBAR,
		  ECAM | MCH_HOST_BRIDGE_PCIEXBAREN);
	for (unsigned int card = 0; card < CARDS; card++)
		enumerate(card);
	memory_region_transaction_commit();
}

void machine_plug(const char *const properties[CARDS])
{
	static unsigned int plugs;

	/* Old cards are freed by a thread that needs the big lock, which we hold. */
	if (++plugs % PLUGS_BETWEEN_FREES == 0)
		drain_call_rcu();

	memory_region_transaction_begin();
	for (unsigned int card = 0; card < CARDS; card++)
		if (machine_has_card(card))
			object_unparent(OBJECT(find(card_ids[card])));
	/* A slot that the last input left locked would refuse a card. */
	for (unsigned int card = 0; card < CARDS; card++)
		device_cold_reset(find(port_ids[card]));
	for (unsigned int card = 0; card < CARDS; card++)
		plug(card, properties[card]);
	machine_restart();
	memory_region_transaction_commit();
}

bool machine_has_card(unsigned int card)
{
	return find(card_ids[card]);
}

bool machine_set(unsigned int card, const char *property, const char *value)
{
	return machine_has_card(card) &&
	       object_property_parse(OBJECT(find(card_ids[card])), property, value, NULL);
}

void machine_write(uint64_t address, const void *data, size_t bytes)
{
	address_space_write(&address_space_memory, address, MEMTXATTRS_UNSPECIFIED, data, bytes);
}

void machine_read(uint64_t address, void *data, size_t bytes)
{
	address_space_read_full(&address_space_memory, address, MEMTXATTRS_UNSPECIFIED, data,
				bytes);
}

/* Not main_loop_wait(), in which the host's speed would decide what runs. */
void machine_run(unsigned int count)
{
	while (count--) {
		int64_t due = get_clock() + TURN_NS;

		while (get_clock() < due)
			;
		qemu_clock_run_timers(QEMU_CLOCK_REALTIME);
		aio_bh_poll(qemu_get_aio_context());
	}
}

void machine_advance(unsigned int microseconds)
{
	g_autofree char *command = g_strdup_printf("clock_step %u000\n", microseconds);

	qtest_server_inproc_recv(NULL, command);
}
