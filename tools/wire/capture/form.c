// SPDX-License-Identifier: GPL-2.0
/* The ways in which a transceiver's words can lie in the chosen signals. */
#include "form.h"

/* AMD's and Intel's ports have this many bits for a lane, however many are in use. */
#define PADDED_PORT_BITS	128
#define STATUS_HEADER_BITS	10

static const unsigned int usual_widths[] = { ILKN_WORD_BITS, 64, 40, 32, 20 };

static bool suits_header(const struct capture *capture, unsigned int lanes, unsigned int width)
{
	unsigned int header_bits = capture->bus[ROLE_HEADER].width;

	if (!header_bits)
		return true;
	return header_bits % lanes == 0 && header_bits / lanes >= 2 &&
	       (width == 64 || (64 % width == 0 && capture->bus[ROLE_HEADER_VALID].width));
}

static bool can_share(const struct capture *capture, const struct options *options,
		      unsigned int lanes)
{
	const struct bus *data = &capture->bus[ROLE_DATA];

	for (enum role role = ROLE_VALID; role <= ROLE_HEADER_VALID; role++)
		if (capture->bus[role].width > 1 && capture->bus[role].width % lanes)
			return false;
	return (!options->lanes_given || lanes == options->link.lanes) &&
	       lanes % data->signals == 0 && data->width % lanes == 0;
}

static bool allows(enum bit_order order, bool lsb_first)
{
	return order == ANY_BIT_ORDER || lsb_first == (order == LSB_FIRST);
}

static void add(struct forms *forms, struct form form)
{
	if (forms->count == MAX_FORMS)
		return;
	forms->items[forms->count++] = form;
	forms->layout_is_open |= form.lanes != forms->items[0].lanes ||
				 form.width != forms->items[0].width;
}

static void add_layout(const struct capture *capture, const struct options *options,
		       struct forms *forms, struct form layout)
{
	unsigned int header_bits = capture->bus[ROLE_HEADER].width / layout.lanes;

	for (unsigned int i = 0; i < (header_bits ? 4 : 2) && !options->descrambled; i++) {
		struct form form = layout;

		form.data_lsb_first = i & 1;
		form.header_lsb_first = i & 2;
		if (allows(options->data_order, form.data_lsb_first) &&
		    (!header_bits || allows(options->header_order, form.header_lsb_first)))
			add(forms, form);
	}

	if (layout.width != (header_bits ? 64 : ILKN_WORD_BITS))
		return;
	layout.descrambled = true;
	layout.data_lsb_first = options->data_order == LSB_FIRST;
	layout.header_lsb_first = options->header_order == LSB_FIRST;
	/* A testbench's model may leave the lock bit low for good. */
	layout.has_status = header_bits >= STATUS_HEADER_BITS;
	if (layout.has_status)
		add(forms, layout);
	layout.has_status = false;
	add(forms, layout);
}

static void add_layouts(const struct capture *capture, const struct options *options,
			struct forms *forms, bool padded)
{
	size_t widths = options->width ? 1 : sizeof(usual_widths) / sizeof(usual_widths[0]);

	for (size_t i = 0; i < widths; i++) {
		unsigned int width = options->width ?: usual_widths[i];

		/* Too few lanes would also fit, with the rest taken for padding. */
		for (unsigned int lanes = ILKN_MAX_LANES; lanes; lanes--) {
			unsigned int share = capture->bus[ROLE_DATA].width / lanes;
			bool may_pad = options->width || options->lanes_given ||
				       share == PADDED_PORT_BITS;

			if ((padded ? share > width && may_pad : share == width) &&
			    can_share(capture, options, lanes) &&
			    suits_header(capture, lanes, width))
				add_layout(capture, options, forms,
					   (struct form) { .lanes = lanes, .width = width });
		}
	}
}

static bool explain(struct capture *capture, const struct options *options)
{
	const struct bus *bus = capture->bus, *data = &bus[ROLE_DATA];
	struct text *text = &capture->text;

	if (capture->is_word_dump && options->lanes_given)
		return text_fail_file(text, "the dump has %u lanes, not %u", data->signals,
				      options->link.lanes);
	if (bus[ROLE_HEADER].width && data->width / data->signals == 32 &&
	    !bus[ROLE_HEADER_VALID].width)
		return text_fail_file(text, "32 bits with a header need --header-valid");
	if (options->descrambled && !bus[ROLE_HEADER].width)
		return text_fail_file(text, "descrambled words need 67 bits, or 64 and --header");
	return text_fail_file(text, "%u bits of data, %u of header and %u of valid do not divide "
			      "into lanes; see --lanes and --width", data->width,
			      bus[ROLE_HEADER].width, bus[ROLE_VALID].width);
}

bool forms_list(struct capture *capture, const struct options *options, struct forms *forms)
{
	forms->count = 0;
	forms->layout_is_open = false;
	if (capture->bus[ROLE_HEADER_VALID].width && !capture->bus[ROLE_HEADER].width)
		return text_fail_file(&capture->text, "--header-valid needs --header");
	add_layouts(capture, options, forms, false);
	add_layouts(capture, options, forms, true);
	return forms->count || explain(capture, options);
}
