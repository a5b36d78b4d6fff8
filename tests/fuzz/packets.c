// SPDX-License-Identifier: GPL-2.0
/*
 * The packet list. One that "ilkn-wire encode" takes comes back from "decode" as it was, apart
 * from its spelling; one that it refuses gives no output.
 */
#include <ctype.h>
#include <string.h>

#include "input.h"
#include "wire_tool.h"

#define BLANKS		" \t\f\v"
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

/* Spells a list that is known to be good as "decode" would. */
static char *respell(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size), *rest = text, *line, *plain;
	size_t length;
	FILE *file = open_memstream(&plain, &length);

	while ((line = strsep(&rest, "\r\n"))) {
		unsigned long channel;

		line += strncmp(line, BYTE_ORDER_MARK, 3) ? 0 : 3;
		line[strcspn(line, "#")] = '\0';
		if (!line[strspn(line, BLANKS)])
			continue;
		channel = strtoul(line, &line, 10);
		line += strspn(line, BLANKS);
		line += strncasecmp(line, "0x", 2) ? 0 : 2;
		fprintf(file, "%lu ", channel);
		while (isxdigit((unsigned char)*line))
			fputc(tolower(*line++), file);
		fputc('\n', file);
	}
	fclose(file);
	free(text);
	return plain;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct options options = { .file = "list", .link = ilkn_settings_default(1) };
	struct outcome dump;

	options.link.metaframe = ILKN_MIN_METAFRAME;
	options.link.burst_max = 64;
	options.link.multi_use = size % 2 ? ILKN_MULTI_USE_CHANNEL : ILKN_MULTI_USE_USER_BYTE;
	dump = wire_encode(&options, (struct bytes){ (char *)data, size });
	if (dump.status) {
		require(!dump.output.length);
	} else {
		struct outcome list = wire_decode(&options, dump.output);
		char *expected = respell(data, size);

		require(!list.status && !strcmp(list.output.data, expected));
		free(expected);
		free(list.output.data);
	}
	free(dump.output.data);
	return 0;
}
