// SPDX-License-Identifier: GPL-2.0
/* A capture's text that a fuzzer's input edits, and the packets that are in it. */
#include <string.h>

#include "edited_text.h"

struct bytes make_packet_list(unsigned int packets)
{
	struct bytes list;
	FILE *file = open_memstream(&list.data, &list.length);

	for (unsigned int packet = 0; packet < packets; packet++) {
		fprintf(file, "%u ", packet % 3);
		for (unsigned int i = 0; i <= packet * packet; i++)
			fprintf(file, "%02x", filler(packet, i));
		fputc('\n', file);
	}
	fclose(file);
	return list;
}

struct options short_metaframe_options(unsigned int lanes)
{
	struct options options = { .file = "capture", .link = ilkn_settings_default(lanes) };

	options.link.metaframe = ILKN_MIN_METAFRAME;
	options.link.burst_max = 128;
	return options;
}

void text_start(struct edited_text *text, struct bytes original)
{
	require(original.length <= MAX_TEXT);
	text->length = original.length;
	memcpy(text->data, original.data, original.length);
}

bool text_replace(struct edited_text *text, size_t at, size_t removed, size_t added)
{
	if (at + removed > text->length || text->length + added > MAX_TEXT)
		return false;
	memmove(text->data + at + added, text->data + at + removed, text->length - at - removed);
	text->length += added - removed;
	return true;
}
