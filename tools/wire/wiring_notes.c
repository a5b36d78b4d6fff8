// SPDX-License-Identifier: GPL-2.0
/* Says what the search found, as the options that would have given it. */
#include <err.h>
#include <string.h>

#include "protocol/rx_lane.h"

#include "wiring.h"

struct notes {
	FILE *file;
	bool has_options;
};

static FILE *add_option(struct notes *notes)
{
	fputs(notes->has_options ? " " : "found the wiring: ", notes->file);
	notes->has_options = true;
	return notes->file;
}

static unsigned int greatest_skew(const struct wiring *wiring)
{
	unsigned int most = 0;

	for_each_lane(wiring->alignment.lanes)
		most = wiring->alignment.skew[lane] > most ? wiring->alignment.skew[lane] : most;
	return most;
}

static bool is_straight(const struct wiring *wiring)
{
	for (unsigned int i = 0; i < wiring->lanes; i++)
		if (wiring->lane_map[i] != i)
			return false;
	return wiring->lanes == wiring->form.lanes;
}

static void note_form(struct notes *notes, const struct form *form, const struct forms *forms,
		      const struct options *options)
{
	if (forms->layout_is_open)
		fprintf(add_option(notes), "--lanes %u --width %u", form->lanes, form->width);
	if (form->data_lsb_first && !options->data_order)
		fputs("--bit-order lsb", add_option(notes));
	if (form->header_lsb_first && !options->header_order)
		fputs("--header-order lsb", add_option(notes));
	if (form->descrambled && !options->descrambled)
		fputs("--descrambled", add_option(notes));
}

static void note_lanes(struct notes *notes, const struct wiring *wiring,
		       const struct options *options)
{
	if (wiring->invert && !options->invert_given)
		fprintf(add_option(notes), "--invert %s", lane_mask_text(wiring->invert).text);
	if (!wiring->aligned)
		return;
	if (greatest_skew(wiring) && !options->skewed_lanes) {
		fputs("--skew", add_option(notes));
		for (unsigned int lane = 0; lane < wiring->form.lanes; lane++)
			fprintf(notes->file, "%c%u", lane ? ',' : ' ',
				wiring->alignment.skew[lane]);
	}
	if (!is_straight(wiring) && !options->mapped_lanes)
		fprintf(add_option(notes), "--lane-map %s",
			lane_map_text(wiring->lane_map, wiring->lanes).text);
}

static void note_order(FILE *file, const struct wiring *wiring, const struct options *options)
{
	const struct lane_order *order = &wiring->order;
	struct lane_text best = lane_map_text(order->lane_map, wiring->lanes);
	struct lane_text other = lane_map_text(order->other, wiring->lanes);

	if (memcmp(order->lane_map, wiring->lane_map, wiring->lanes))
		fprintf(file, "--lane-map %s fits better than the one given\n", best.text);
	else if (order->verdict == ORDER_AMBIGUOUS && !options->mapped_lanes)
		fprintf(file, "the capture cannot tell --lane-map %s from %s; that takes packets "
			"on all of the lanes\n", best.text, other.text);
	else if (order->verdict == ORDER_DOUBTFUL)
		fprintf(file, "--lane-map %s gives good CRC24s, but too few to rule out chance\n",
			other.text);
	else if (order->verdict == ORDER_NOT_FOUND && wiring->lanes > 1)
		fputs("found no order of the lanes with good CRC24s; a lane may be missing, or "
		      "there may be too few bursts or too many errors\n", file);
}

char *wiring_notes(const struct wiring *wiring, const struct forms *forms,
		   const struct options *options)
{
	size_t length;
	char *text;
	struct notes notes = { open_memstream(&text, &length), false };

	if (!notes.file)
		err(EXIT_UNUSABLE, "allocating a message");
	if (wiring->found) {
		note_form(&notes, &wiring->form, forms, options);
		note_lanes(&notes, wiring, options);
	}
	if (notes.has_options)
		fputc('\n', notes.file);
	if (wiring->has_order)
		note_order(notes.file, wiring, options);
	if (wiring->aligned && !options->skewed_lanes &&
	    greatest_skew(wiring) > ILKN_DESKEW_WORDS * ILKN_WORD_BITS)
		fprintf(notes.file, "a skew of %u bits is more than the %d words that the card's "
			"receiver takes out\n", greatest_skew(wiring), ILKN_DESKEW_WORDS);
	fclose(notes.file);
	return text;
}
