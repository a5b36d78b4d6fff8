// SPDX-License-Identifier: GPL-2.0
/*
 * A VCD, or the CSV of an ILA or of SignalTap, whose text the input edits. Whatever "ilkn-wire
 * decode" makes of it, each packet that it gives is one of those that were encoded.
 */
#include <inttypes.h>
#include <string.h>

#include "tools/wire/text.h"

#include "edited_text.h"

#define LANES		2
#define PACKETS		6
/* Of the encoder's lead-in */
#define SPARE_ROWS	560
#define MAX_ROWS	128
#define HEADING_BYTES	700

static struct bytes list, files[4];
static IlknWord rows[MAX_ROWS][LANES];
static unsigned int row_count;

static const char * const tokens[] = {
	"$end ", "$var wire 67 ", "$var wire 1 # ", "$scope module a $end ", "$upscope $end ",
	"$dumpoff ", "$dumpon ", "$comment ", "$timescale 10 fs $end ", "_TRIGGER", "_WINDOW",
	"#", "b", "r1.5 ", "x", "z", "-", "\n", "\r", ",", ";", "\"", " ", "[66:0]", "[0:63]",
	"[3]", "[7..0]", "(1)", "99999", "valid", "header", "clk", "UNSIGNED", "OCTAL",
	" =, a, hex\n",
};

static char *names[] = {
	NULL, "data0,data1", "data0", "data", "data0[31:0],data1[31:0]", "header0,header1",
	"valid", "clk", "none", "a[0]",
};

static void print_binary(FILE *file, uint64_t value, unsigned int width)
{
	while (width--)
		fputc('0' + (value >> width & 1), file);
}

static void write_vcd(FILE *file, bool from_ila)
{
	fprintf(file, "$timescale 1ns $end $scope module tb $end $var wire 1 ! %s $end\n",
		from_ila ? "_TRIGGER" : "clk");
	for (unsigned int lane = 0; lane < LANES; lane++)
		fprintf(file, "$var wire 67 d%u data%u [66:0] $end\n", lane, lane);
	fputs("$upscope $end $enddefinitions $end\n", file);
	for (unsigned int row = 0; row < row_count; row++) {
		fprintf(file, "#%u\n0!\n", from_ila ? row : 2 * row);
		for (unsigned int lane = 0; lane < LANES; lane++) {
			fputc('b', file);
			print_binary(file, rows[row][lane].header, 3);
			print_binary(file, rows[row][lane].payload, 64);
			fprintf(file, " d%u\n", lane);
		}
		if (!from_ila)
			fprintf(file, "#%u\n1!\n", 2 * row + 1);
	}
}

static void write_ila(FILE *file)
{
	fputs("Sample in Buffer,Sample in Window,TRIGGER,valid,a/header0[2:0],a/data0[63:0],"
	      "a/header1[2:0],a/data1[63:0]\n"
	      "Radix - UNSIGNED,UNSIGNED,UNSIGNED,HEX,HEX,UNSIGNED,HEX,SIGNED\n", file);
	for (unsigned int row = 0; row < row_count; row++)
		fprintf(file, "%u,%u,0,1,%x,%" PRIu64 ",%x,%" PRId64 "\n", row, row,
			rows[row][0].header, rows[row][0].payload, rows[row][1].header,
			(int64_t)rows[row][1].payload);
}

static void write_signaltap(FILE *file)
{
	fputs("Groups:\nv =, v[1], v[0],  hex\n\nData:\n"
	      "time unit: ns, v[1], v[0], a:b|data0[66..0], a:b|data1[66..0],\n0, X, X, X, X,\n",
	      file);
	for (unsigned int row = 0; row < row_count; row++)
		fprintf(file, "%u, 0, 1, %x%016" PRIX64 ", %x%016" PRIX64 ",\n", row + 1,
			rows[row][0].header, rows[row][0].payload, rows[row][1].header,
			rows[row][1].payload);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	struct options options = short_metaframe_options(LANES);
	struct bytes dump;

	list = make_packet_list(PACKETS);
	dump = wire_encode(&options, list).output;
	for (size_t at = SPARE_ROWS * LANES * 18; at < dump.length; row_count++) {
		require(row_count < MAX_ROWS);
		for (unsigned int lane = 0; lane < LANES; lane++, at += 18)
			rows[row_count][lane] = (IlknWord) { hex_value(dump.data + at + 1, 16),
							     hex_value(dump.data + at, 1) };
	}
	free(dump.data);

	for (unsigned int i = 0; i < ARRAY_SIZE(files); i++) {
		FILE *file = open_memstream(&files[i].data, &files[i].length);

		if (i < 2)
			write_vcd(file, i);
		else if (i == 2)
			write_ila(file);
		else
			write_signaltap(file);
		fclose(file);
	}
	return 0;
}

static void edit(struct input *input, struct edited_text *text)
{
	size_t length = ilkn_min(text->length, INT32_MAX);
	size_t reach = take_flag(input) ? ilkn_min(length, HEADING_BYTES) : length;
	unsigned int kind = take_below(input, 8), count = take_below(input, 200);
	size_t at = take_below(input, reach + 1), from = take_below(input, length + 1);
	const char *token = tokens[take_below(input, ARRAY_SIZE(tokens))];

	if (kind < 3) {
		if (text_replace(text, at, kind ? count % 8 : 0, strlen(token)))
			memcpy(text->data + at, token, strlen(token));
	} else if (kind == 3) {
		text_replace(text, at, count, 0);
	} else if (kind == 4) {
		text->length = at;
	} else if (kind == 5) {
		if (text_replace(text, at, 0, count * count))
			memset(text->data + at, *token, count * count);
	} else if (kind == 6) {
		if (from + count <= text->length && text_replace(text, at, 0, count))
			memmove(text->data + at, text->data + from, count);
	} else if (text_replace(text, at, 1, 1)) {
		text->data[at] = take_number(input, 1);
	}
}

static void take_options(struct input *input, struct options *options)
{
	for (enum role role = 0; role < ROLES; role++)
		options->names[role] = names[take_below(input, ARRAY_SIZE(names))];
	options->width = take_flag(input) ? 8 + take_below(input, MAX_LANE_WIDTH - 7) : 0;
	options->lanes_given = take_flag(input);
	options->data_order = take_below(input, 3);
	options->descrambled = take_rarely(input);
	options->no_search = take_rarely(input);
	options->skewed_lanes = take_rarely(input) ? LANES : 0;
	options->skew[1] = options->skewed_lanes ? take_below(input, 5000) : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct edited_text text;
	struct options options = short_metaframe_options(LANES);
	struct input input = { data, size };
	struct outcome decoded;
	char *rest, *line;

	text_start(&text, files[take_below(&input, ARRAY_SIZE(files))]);
	if (take_rarely(&input))
		take_options(&input, &options);
	while (input.left)
		edit(&input, &text);

	decoded = wire_decode(&options, (struct bytes){ text.data, text.length });
	require(size > 1 || (!decoded.status && !strcmp(decoded.output.data, list.data)));
	for (rest = decoded.output.data; (line = strsep(&rest, "\n"));)
		require(strstr(list.data, line));
	free(decoded.output.data);
	return 0;
}
