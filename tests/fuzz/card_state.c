// SPDX-License-Identifier: GPL-2.0
/* Saving and loading the cards. It knows the format as the manual gives it. */
#include <string.h>

#include "core/state.h"

#include "card_driver.h"
#include "card_state.h"

#define HEADER_BYTES	12
#define DIGEST_BYTES	32
#define MOST_EDITS	4

/* A field that is zero is left out, so an edit must be able to add one. */
static const char *const ring_fields[] = {
	"active", "halted", "addr", "head-addr", "size", "coalesce", "checksum", "tail", "head",
	"published", "unpublished", "armed", "armed-head", "moderation-ns", "xoff", "xoff-ns",
	"segments-sent", "unwritten", "sum", "filled", "descriptors", "fifo-lengths", "fifo-flags",
	"fifo-users", "fifo-data", "packed", "hashed", "stamped", "sent-len", "open", "packets",
	"due", "delay-ns", "hashed-front", "hash-type", "begun", "dropping", "entry", "cut-off",
};

static const char *const other_fields[] = {
	"queue0.channel", "queue0.vector", "queue0.owns-channel", "queue0.priority",
	"queue0.weight", "queue0.max-packet", "queue0.event", "queue2.channel", "queue3.event",
	"vector0.enabled", "vector0.size", "vector0.posted", "vector0.acknowledged",
	"vector0.link-event", "vector0.false-event", "vector1.link-event", "link.enabled",
	"link.drain", "link.up", "link.aligned", "link.armed", "card.flow-select",
	"card.test-dma-len", "card.test-dma-busy", "card.test-dma-addr", "lane0.tx-map",
	"lane0.rx-map", "tx-entry0.type", "rx-entry0.channels", "defects.pulled", "defects.lie",
	"card.rss-select", "queue0.rss", "queue0.rss-table", "queue1.rss-key", "queue4.channel",
	"queue4.owns-channel", "queue3.pack-delay", "capture.select",
};

/* Those that a loss of the link may change */
static bool follows_the_link(uint32_t offset)
{
	uint32_t in_queue = offset % ILKN_QUEUE_STRIDE;
	uint32_t in_ring = in_queue % (ILKN_RX_RING_BASE - ILKN_TX_RING_BASE);
	uint32_t in_lane = offset % ILKN_LANE_STRIDE;

	if (offset >= ILKN_QUEUE_BASE && in_queue < ILKN_TX_RING_BASE)
		return in_queue == ILKN_QUEUE_REG_FIFO_LEVEL;
	if (offset >= ILKN_QUEUE_BASE)
		return in_ring == ILKN_RING_REG_STATUS || in_ring == ILKN_RING_REG_XOFF_COUNT;
	if (offset >= ILKN_LANE_BASE && offset < ILKN_RSS_KEY_BASE)
		return in_lane >= ILKN_LANE_REG_STATUS && in_lane < ILKN_LANE_COUNTER_BASE;
	return offset == ILKN_REG_LINK_STATUS || offset == ILKN_REG_CAPTURE ||
	       (offset >= ILKN_REG_FLOW_STATE && offset <= ILKN_REG_RX_OPEN_PACKET &&
		offset != ILKN_REG_UNCLAIMED_CHANNEL) ||
	       offset == ILKN_LINK_COUNTER_BASE + ILKN_LINK_ALIGNMENT_LOSSES * ILKN_COUNTER_STRIDE;
}

/* Pairs of an offset and its value */
static GArray *read_registers(unsigned int card)
{
	static const struct area {
		uint32_t base, bytes;
	} areas[] = {
		{ 0, ILKN_SETTING_BASE + ILKN_SETTINGS * ILKN_SETTING_STRIDE },
		{ ILKN_LANE_BASE, 4 * ILKN_LANE_STRIDE },
		{ ILKN_RSS_KEY_BASE, ILKN_RSS_KEY_BYTES },
		{ ILKN_RSS_TABLE_BASE, 8 * ILKN_RSS_STRIDE },
		{ ILKN_VECTOR_BASE, (VECTORS + 1) * ILKN_VECTOR_STRIDE },
		{ ILKN_TX_CALENDAR_BASE, 16 * ILKN_ENTRY_STRIDE },
		{ ILKN_RX_CALENDAR_BASE, 16 * ILKN_ENTRY_STRIDE },
		{ ILKN_QUEUE_BASE, (QUEUES + SECONDARIES + 1) * ILKN_QUEUE_STRIDE },
	};
	GArray *pairs = g_array_new(false, false, sizeof(uint32_t));

	for (unsigned int i = 0; i < ARRAY_SIZE(areas); i++) {
		for (uint32_t at = areas[i].base; at < areas[i].base + areas[i].bytes; at += 4) {
			uint32_t pair[] = { at, peek(REGISTERS_OF(card) + at) };

			if (!follows_the_link(at))
				g_array_append_vals(pairs, pair, ARRAY_SIZE(pair));
		}
	}
	return pairs;
}

static void require_same_registers(unsigned int card, const GArray *pairs)
{
	for (unsigned int i = 0; i < pairs->len; i += 2) {
		const uint32_t *pair = &g_array_index(pairs, uint32_t, i);
		uint32_t value = peek(REGISTERS_OF(card) + pair[0]);

		if (value != pair[1])
			g_error("register 0x%x was 0x%x, and loads as 0x%x", pair[0], pair[1],
				value);
	}
}

/* Returns what it saved. */
static GBytes *reload(IlknCard *card)
{
	g_autoptr(GError) error = NULL;
	GBytes *state = ilkn_card_save(card, &error);

	if (!state || !ilkn_card_load(card, g_bytes_get_data(state, NULL),
				      g_bytes_get_size(state), &error))
		g_error("%s", error->message);
	return state;
}

void save_and_load(struct input *input)
{
	unsigned int slot = take_below(input, CARDS);
	IlknCard *card = machine_pause(slot);
	GBytes *second, *third;
	GArray *registers;

	if (!card)
		return;
	registers = read_registers(slot);
	g_bytes_unref(reload(card));
	require_same_registers(slot, registers);
	/* The link is now down, so another load changes nothing at all. */
	second = reload(card);
	third = ilkn_card_save(card, NULL);
	require(g_bytes_equal(second, third));
	g_bytes_unref(second);
	g_bytes_unref(third);
	g_array_unref(registers);
}

static uint32_t value_bytes(const GByteArray *state, size_t field)
{
	uint32_t bytes;

	memcpy(&bytes, state->data + field + strlen((char *)state->data + field) + 1,
	       sizeof(bytes));
	return GUINT32_FROM_BE(bytes);
}

static size_t next_field(const GByteArray *state, size_t field)
{
	return field + strlen((char *)state->data + field) + 1 + 4 + value_bytes(state, field);
}

static char *take_name(struct input *input, const GByteArray *state)
{
	unsigned int kind = take_below(input, 4), number = take_number(input, 1);
	size_t field = HEADER_BYTES;

	if (kind < 2)
		return g_strdup_printf("queue%u.%s.%s", number % (QUEUES + SECONDARIES),
				       kind ? "rx" : "tx", take_one_of(input, ring_fields));
	if (kind == 2)
		return g_strdup(other_fields[number % ARRAY_SIZE(other_fields)]);
	for (; number && next_field(state, field) < state->len; number--)
		field = next_field(state, field);
	return g_strdup((char *)state->data + field);
}

/* Removes a field, and returns its value. One that is not there is a zero. */
static GByteArray *extract(GByteArray *state, const char *name)
{
	static const uint8_t zero[8];
	GByteArray *value = g_byte_array_new();

	for (size_t field = HEADER_BYTES, end; field < state->len; field = end) {
		uint32_t bytes = value_bytes(state, field);

		end = next_field(state, field);
		if (!strcmp((char *)state->data + field, name)) {
			g_byte_array_append(value, state->data + end - bytes, bytes);
			g_byte_array_remove_range(state, field, end - field);
			return value;
		}
	}
	return g_byte_array_append(value, zero, sizeof(zero));
}

static void edit_field(struct input *input, GByteArray *state)
{
	g_autofree char *name = take_name(input, state);
	GByteArray *value = extract(state, name);
	unsigned int kind = take_below(input, 8);
	uint32_t bytes = value->len;

	if (kind == 7) {
		g_byte_array_unref(value);
		return;
	}
	if (kind == 6) {
		g_byte_array_set_size(value, take_below(input, 2 * bytes + 17));
		if (value->len > bytes)
			memset(value->data + bytes, 0, value->len - bytes);
	} else if (kind == 5 && bytes) {
		value->data[take_below(input, bytes)] = take_number(input, 1);
	} else if (kind == 4 && bytes > 1) {
		value->data[bytes - 2] ^= 1 << take_below(input, 8);
	} else if (bytes) {
		value->data[bytes - 1] += kind < 3 ? kind - 1 : take_number(input, 1);
	}
	bytes = GUINT32_TO_BE(value->len);
	g_byte_array_append(state, (uint8_t *)name, strlen(name) + 1);
	g_byte_array_append(state, (uint8_t *)&bytes, sizeof(bytes));
	g_byte_array_append(state, value->data, value->len);
	g_byte_array_unref(value);
}

static void seal(GByteArray *state)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	uint8_t digest[DIGEST_BYTES];
	gsize room = sizeof(digest);

	g_checksum_update(checksum, state->data, state->len);
	g_checksum_get_digest(checksum, digest, &room);
	g_byte_array_append(state, digest, sizeof(digest));
}

/* Leaves a packet half sent, others in a FIFO, and a buffer partly filled. */
static void make_busy(struct input *input)
{
	struct ring tx = { take_below(input, CARDS), take_below(input, QUEUES), false };
	struct ring rx = { 1 - tx.card, tx.queue, true };
	uint32_t length = 1 + take_below(input, 20000);

	post(rx, (struct ilkn_desc){ .addr = RX_DATA, .len = 16384 }, take_below(input, 3));
	post(tx, (struct ilkn_desc){ .addr = TX_DATA, .len = length, .flags = ILKN_DESC_EOP }, 8);
	machine_run(take_below(input, 16));
}

bool load_forgery(struct input *input)
{
	GError *error = NULL;
	GByteArray *state;
	IlknCard *card;
	uint8_t *exact;
	bool taken;

	if (take_flag(input))
		make_busy(input);
	card = machine_pause(take_below(input, CARDS));
	if (!card)
		return false;
	state = g_bytes_unref_to_array(ilkn_card_save(card, NULL));
	g_byte_array_set_size(state, state->len - DIGEST_BYTES);
	for (unsigned int edits = 1 + take_below(input, MOST_EDITS); edits; edits--)
		edit_field(input, state);
	if (take_rarely(input))
		state->data[take_below(input, state->len)] = take_number(input, 1);
	if (take_rarely(input))
		g_byte_array_set_size(state, take_below(input, state->len));
	seal(state);

	/* With no spare room after it, so that ASan sees a read past its end */
	exact = g_memdup2(state->data, state->len);
	taken = ilkn_card_load(card, exact, state->len, &error);
	require(taken ? !error : strlen(error->message) > 0);
	g_clear_error(&error);
	g_free(exact);
	g_byte_array_unref(state);
	return taken;
}
