// SPDX-License-Identifier: GPL-2.0
/* Turns samples of any width, with their headers and pauses, into 67 bits for each lane. */
#include "gearbox.h"

#define HEADER_BITS	3
/* In Intel's rx_control */
#define STATUS_ERROR	(1 << 8)
#define STATUS_LOCK	(1 << 9)

/* One lane's part of a sample */
struct lane_sample {
	bool unknown;
	bool valid;
	bool has_header;
	unsigned int header;
	uint64_t low;
	uint64_t high;
};

/* A single bit serves all lanes. */
static unsigned int share_of(const struct gearbox *gearbox, enum role role)
{
	const struct bus *bus = &gearbox->spool->capture->bus[role];

	return bus->width > 1 ? bus->width / gearbox->form.lanes : 0;
}

static uint64_t take_field(const struct gearbox *gearbox, const struct sample *sample,
			   enum role role, unsigned int lane, unsigned int first,
			   unsigned int count, bool *unknown)
{
	unsigned int at = gearbox->spool->capture->bus[role].offset +
			  lane * share_of(gearbox, role) + first;

	*unknown |= !!chunks_get(sample->bits.unknown, at, count);
	return chunks_get(sample->bits.ones, at, count);
}

static struct lane_sample split(const struct gearbox *gearbox, const struct sample *sample,
				unsigned int lane)
{
	const struct bus *bus = gearbox->spool->capture->bus;
	const struct form *form = &gearbox->form;
	struct lane_sample out = { .valid = true, .has_header = bus[ROLE_HEADER].width };

	if (bus[ROLE_VALID].width)
		out.valid = take_field(gearbox, sample, ROLE_VALID, lane, 0, 1, &out.unknown);
	if (!out.valid)
		return out;
	if (bus[ROLE_HEADER_VALID].width)
		out.has_header = take_field(gearbox, sample, ROLE_HEADER_VALID, lane, 0, 1,
					    &out.unknown);
	if (out.has_header)
		out.header = take_field(gearbox, sample, ROLE_HEADER, lane, 0,
					ilkn_min(share_of(gearbox, ROLE_HEADER), HEADER_BITS),
					&out.unknown);
	if (form->has_status)
		out.header |= take_field(gearbox, sample, ROLE_HEADER, lane, 8, 2,
					 &out.unknown) << 8;
	out.low = take_field(gearbox, sample, ROLE_DATA, lane, 0, ilkn_min(form->width, 64),
			     &out.unknown);
	if (form->width > 64)
		out.high = take_field(gearbox, sample, ROLE_DATA, lane, 64, form->width - 64,
				      &out.unknown);
	return out;
}

static void push(struct gearbox_lane *lane, uint64_t value, unsigned int count, bool lsb_first)
{
	uint64_t first_on_top = value << (64 - count);

	if (lsb_first)
		first_on_top = (uint64_t)ilkn_reverse32(value) << 32 | ilkn_reverse32(value >> 32);
	ilkn_bits_append(lane->bits, lane->length, first_on_top);
	lane->length += count;
}

static void push_sample(struct gearbox_lane *lane, const struct form *form,
			const struct lane_sample *sample)
{
	if (sample->has_header)
		push(lane, sample->header & ilkn_low_bits(HEADER_BITS), HEADER_BITS,
		     form->header_lsb_first);
	if (form->width > 64 && !form->data_lsb_first)
		push(lane, sample->high, form->width - 64, false);
	push(lane, sample->low, ilkn_min(form->width, 64), form->data_lsb_first);
	if (form->width > 64 && form->data_lsb_first)
		push(lane, sample->high, form->width - 64, true);
}

static void report(const struct gearbox *gearbox, unsigned int lane, const char *cause)
{
	if (gearbox->fault)
		gearbox->fault(gearbox->opaque, gearbox->position, lane, cause);
}

static void follow_status(struct gearbox *gearbox, unsigned int index, struct lane_sample *sample)
{
	struct gearbox_lane *lane = &gearbox->lane[index];
	bool locked = sample->header & STATUS_LOCK;

	if (lane->was_locked && !locked)
		report(gearbox, index, "the transceiver has lost lock");
	if (locked && sample->header & STATUS_ERROR)
		report(gearbox, index, "the transceiver reports an error");
	lane->was_locked = locked;
	if (!locked)
		*sample = (struct lane_sample) { .has_header = true };
}

/* With no signal to mark a gearbox's pause, it shows as a repeat, which scrambling rules out. */
static bool is_pause(const struct gearbox *gearbox, const struct gearbox_lane *lane,
		     const struct lane_sample *sample)
{
	const struct bus *bus = gearbox->spool->capture->bus;

	return bus[ROLE_HEADER].width && !bus[ROLE_VALID].width && !gearbox->form.descrambled &&
	       !sample->unknown && sample->low == lane->previous;
}

static void take_sample(struct gearbox *gearbox, const struct sample *whole, unsigned int index)
{
	struct lane_sample sample = split(gearbox, whole, index);
	struct gearbox_lane *lane = &gearbox->lane[index];

	if (sample.unknown && lane->out_of_reset && !lane->was_unknown)
		report(gearbox, index, "x or z after the end of reset");
	lane->was_unknown = sample.unknown;
	if (!sample.valid || is_pause(gearbox, lane, &sample))
		return;
	if (gearbox->form.has_status && !sample.unknown)
		follow_status(gearbox, index, &sample);

	/* Reset is over once the data moves from one value to another. */
	if (sample.unknown && !lane->out_of_reset)
		sample = (struct lane_sample) { .has_header = sample.has_header };
	lane->out_of_reset |= lane->previous && sample.low && sample.low != lane->previous;
	lane->previous = sample.low;
	lane->running = true;
	push_sample(lane, &gearbox->form, &sample);
}

static bool has_row(const struct gearbox *gearbox)
{
	bool any = false, all = true;

	for (unsigned int i = 0; i < gearbox->form.lanes; i++) {
		const struct gearbox_lane *lane = &gearbox->lane[i];

		if (lane->length >= GEARBOX_LAG_WORDS * ILKN_WORD_BITS)
			return true;
		any |= lane->length >= ILKN_WORD_BITS;
		all &= lane->length >= ILKN_WORD_BITS || !lane->running;
	}
	return any && all;
}

static IlknWord pop(struct gearbox_lane *lane)
{
	IlknWord word = ilkn_bits_get_word(lane->bits, 0);

	if (lane->length < ILKN_WORD_BITS) {
		lane->running = false;
		return (IlknWord) { };
	}
	lane->length -= ILKN_WORD_BITS;
	for (unsigned int i = 0; 64 * i < lane->length; i++)
		lane->bits[i] = ilkn_bits_get(lane->bits, 64 * i + ILKN_WORD_BITS);
	return word;
}

bool gearbox_next(struct gearbox *gearbox, struct row *row)
{
	while (!has_row(gearbox)) {
		const struct sample *sample = spool_next(gearbox->spool);

		if (!sample)
			return false;
		gearbox->position = sample->position;
		for (unsigned int lane = 0; lane < gearbox->form.lanes; lane++)
			take_sample(gearbox, sample, lane);
	}
	row->position = gearbox->position;
	for (unsigned int lane = 0; lane < gearbox->form.lanes; lane++)
		row->word[lane] = pop(&gearbox->lane[lane]);
	return true;
}
