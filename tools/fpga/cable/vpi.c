// SPDX-License-Identifier: GPL-2.0
/* Gives Icarus Verilog the functions of cable_module.h, as system tasks. */
#include <glib.h>
#include <iverilog/vpi_user.h>

#include "cable_module.h"

#define PIN_WORDS	(sizeof(struct cable_pins) / sizeof(uint32_t))

static int opened;

static s_vpi_value value_of(vpiHandle argument, int format)
{
	s_vpi_value value = { .format = format };

	vpi_get_value(argument, &value);
	return value;
}

static PLI_INT32 call_open(PLI_BYTE8 *data)
{
	vpiHandle call = vpi_handle(vpiSysTfCall, NULL), arguments = vpi_iterate(vpiArgument, call);
	int lanes = value_of(vpi_scan(arguments), vpiIntVal).value.integer;
	char *path = g_strdup(value_of(vpi_scan(arguments), vpiStringVal).value.str);
	int listens = value_of(vpi_scan(arguments), vpiIntVal).value.integer;
	s_vpi_value handle = { .format = vpiIntVal };

	vpi_free_object(arguments);
	handle.value.integer = ilkn_cable_open(lanes, path, listens);
	g_free(path);
	opened = MAX(opened, handle.value.integer + 1);
	vpi_put_value(call, &handle, NULL, vpiNoDelay);
	return 0;
}

static PLI_INT32 call_cycle(PLI_BYTE8 *data)
{
	vpiHandle arguments = vpi_iterate(vpiArgument, vpi_handle(vpiSysTfCall, NULL));
	int handle = value_of(vpi_scan(arguments), vpiIntVal).value.integer;
	vpiHandle variable = vpi_scan(arguments);
	s_vpi_value value = value_of(variable, vpiVectorVal);
	s_vpi_vecval vector[PIN_WORDS] = { };
	union {
		struct cable_pins pins;
		uint32_t words[PIN_WORDS];
	} signals;

	vpi_free_object(arguments);
	for (size_t i = 0; i < PIN_WORDS; i++)
		signals.words[i] = value.value.vector[i].aval;
	ilkn_cable_cycle(handle, &signals.pins);
	for (size_t i = 0; i < PIN_WORDS; i++)
		vector[i].aval = signals.words[i];
	value.value.vector = vector;
	vpi_put_value(variable, &value, NULL, vpiNoDelay);
	return 0;
}

/* Icarus 11 has no final blocks. */
static PLI_INT32 close_all(p_cb_data data)
{
	while (opened)
		ilkn_cable_close(--opened);
	return 0;
}

static void register_tasks(void)
{
	static s_vpi_systf_data open = {
		.type = vpiSysFunc, .sysfunctype = vpiIntFunc,
		.tfname = "$ilkn_cable_open", .calltf = call_open,
	}, cycle = { .type = vpiSysTask, .tfname = "$ilkn_cable_cycle", .calltf = call_cycle };
	static s_cb_data end = { .reason = cbEndOfSimulation, .cb_rtn = close_all };

	vpi_register_systf(&open);
	vpi_register_systf(&cycle);
	vpi_register_cb(&end);
}

void (*vlog_startup_routines[])(void) = { register_tasks, NULL };
