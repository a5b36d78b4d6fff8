/* SPDX-License-Identifier: GPL-2.0 */
/* A capture's text that a fuzzer's input edits, and the packets that are in it. */
#ifndef FUZZ_EDITED_TEXT_H
#define FUZZ_EDITED_TEXT_H

#include "input.h"
#include "wire_tool.h"

#define MAX_TEXT (1 << 20)

struct edited_text {
	size_t length;
	char data[MAX_TEXT];
};

struct bytes make_packet_list(unsigned int packets);
struct options short_metaframe_options(unsigned int lanes);

void text_start(struct edited_text *text, struct bytes original);
/* Puts @added bytes, for the caller to fill, in place of @removed. False if they do not fit. */
bool text_replace(struct edited_text *text, size_t at, size_t removed, size_t added);

#endif
