// SPDX-License-Identifier: GPL-2.0
#include "board.h"
#include "core/util.h"
#include "properties.h"

#define MAX_LATENCY_NS	20000

enum number { STALLS, DMA_LATENCY, SERIAL, CYCLES, DMA_ACCESSES, FLIPPED_BITS, NUMBERS };

static const struct {
	const char *name;
	uint64_t max;			/* 0 for a counter */
	const char *description;
} numbers[NUMBERS] = {
	[STALLS] = { "stalls", BRIDGE_MAX_STALLS,
		     "Hold up each AXI channel in up to this many cycles of 100" },
	[DMA_LATENCY] = { "dma-latency", MAX_LATENCY_NS,
			  "Of a read or a write, in nanoseconds of the lanes' time" },
	[SERIAL] = { "serial", UINT64_MAX, "The PCIe serial number, which is fixed at the start" },
	[CYCLES] = { "cycles" },
	[DMA_ACCESSES] = { "dma-accesses" },
	[FLIPPED_BITS] = { "flipped-bits" },
};

/* The faults come first, and then the numbers. */
static const char *name_at(unsigned int index)
{
	return index < ILKN_FAULTS ? ilkn_fault_name(index) : numbers[index - ILKN_FAULTS].name;
}

static int find_property(const char *name, GError **error)
{
	for (int i = 0; i < ILKN_FAULTS + NUMBERS; i++)
		if (g_str_equal(name, name_at(i)))
			return i;
	ilkn_error(error, "the RTL card has no property '%s'", name);
	return -1;
}

char *properties_help(void)
{
	GString *help = g_string_new(NULL);

	for (unsigned int i = 0; i < ILKN_FAULTS + NUMBERS; i++) {
		const char *description = i < ILKN_FAULTS ? ilkn_fault_description(i) :
							    numbers[i - ILKN_FAULTS].description;

		if (description)
			g_string_append_printf(help, "  %-14s%s\n", name_at(i), description);
	}
	return g_string_free(help, false);
}

static json_object *list_properties(void)
{
	json_object *list = json_object_new_array();

	for (unsigned int i = 0; i < ILKN_FAULTS + NUMBERS; i++) {
		json_object *entry = json_object_new_object();

		json_object_object_add(entry, "name", json_object_new_string(name_at(i)));
		json_object_object_add(entry, "type",
				       json_object_new_string(i < ILKN_FAULTS ? "str" : "uint64"));
		json_object_array_add(list, entry);
	}
	return list;
}

static json_object *get_property(void *card, const char *name, GError **error)
{
	int index = find_property(name, error);
	const struct board *board = card;
	const uint64_t values[NUMBERS] = {
		[STALLS] = board->timing.stalls,
		[DMA_LATENCY] = board->dma_latency_ns,
		[SERIAL] = board->serial,
		[CYCLES] = board->cycles,
		[DMA_ACCESSES] = bridge_dma_accesses(board->bridge),
		[FLIPPED_BITS] = board->faults.flipped_bits,
	};

	if (index < 0)
		return NULL;
	if (index < ILKN_FAULTS)
		return json_object_new_string(ilkn_fault_text(board->fault_texts, index));
	return json_object_new_uint64(values[index - ILKN_FAULTS]);
}

static bool set_number(struct board *board, enum number which, const char *text, GError **error)
{
	const char *name = numbers[which].name, *rest = text;
	uint64_t value;

	if (!numbers[which].max || (which == SERIAL && board->function)) {
		ilkn_error(error, "%s cannot be set%s", name, which == SERIAL ? " any more" : "");
		return false;
	}
	if (!ilkn_take_number(&rest, 0, numbers[which].max, &value) || *rest) {
		ilkn_error(error, "%s takes a number from 0 to %" G_GUINT64_FORMAT ", not '%s'",
			   name, numbers[which].max, text);
		return false;
	}
	if (which == STALLS)
		board->timing.stalls = value;
	else if (which == DMA_LATENCY)
		board_set_dma_latency(board, value);
	else
		board->serial = value;
	return true;
}

static bool set_property(void *card, const char *name, const char *text, GError **error)
{
	int index = find_property(name, error);
	struct board *board = card;

	if (index < 0)
		return false;
	if (index >= ILKN_FAULTS)
		return set_number(board, index - ILKN_FAULTS, text, error);
	board_wake(board);
	return ilkn_fault_change(&board->faults, board->fault_texts, &board->flips, index, text,
				 error);
}

static void *find_board(void *board, const char *id)
{
	return g_str_equal(id, ((struct board *)board)->id) ? board : NULL;
}

static void set_stopped(void *board, bool stopped)
{
	board_set_stopped(board, stopped);
}

const struct control_ops board_control_ops = {
	.find = find_board,
	.list = list_properties,
	.get = get_property,
	.set = set_property,
	.set_stopped = set_stopped,
};
