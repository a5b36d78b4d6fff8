// SPDX-License-Identifier: GPL-2.0
/* snapshot: the receive lanes as a word dump */
#include <err.h>
#include <inttypes.h>
#include <string.h>

#include "tools/wiring/order.h"

#include "commands.h"
#include "replace_file.h"
#include "snapshot.h"

#define DEFAULT_SECONDS 10

static void write_dump(const void *context, FILE *file)
{
	const struct raw_lanes *raw = context;

	for (unsigned int row = 0; row < raw->words; row++) {
		for (unsigned int lane = 0; lane < raw->count; lane++) {
			IlknWord word = ilkn_bits_get_word(raw->bits[lane], row * ILKN_WORD_BITS);

			fprintf(file, "%x%016" PRIx64 "%c", word.header, word.payload,
				lane + 1 < raw->count ? ' ' : '\n');
		}
	}
}

static struct snapshot *wait_for_data(const struct port *port, double seconds)
{
	struct snapshot *snapshot;

	snapshot_start(port, true);
	snapshot = snapshot_finish(port, true, seconds);
	if (!snapshot)
		errx(EXIT_UNHEALTHY, "no data arrived on %s in %g s%s", port->name, seconds,
		     link_state_get(port) & ILKN_LINK_STATE_ALIGNED ? "" :
		     ", and none can while its lanes are not aligned");
	return snapshot;
}

int cmd_snapshot(struct words *words)
{
	const char *name = need_word(words, "the port");
	const char *path = need_word(words, "the file");
	bool on_data = take_keyword(words, "on-data");
	double seconds = DEFAULT_SECONDS;
	struct snapshot *snapshot;
	struct port port;

	if (on_data && take_keyword(words, "time"))
		seconds = need_positive(words, "time");
	need_end(words);
	if (options.json)
		usage_error("snapshot has no JSON form");
	port = port_find(name);

	snapshot = on_data ? wait_for_data(&port, seconds) : snapshot_take(&port);
	if (strcmp(path, "-"))
		replace_file(path, write_dump, &snapshot->raw);
	else
		write_dump(&snapshot->raw, stdout);
	if (!snapshot->with_signal)
		warnx("warning: no lane has a signal");
	else if (snapshot->with_signal & ~snapshot->with_sync)
		warnx("warning: these lanes have a signal but no sync word: %s",
		      lane_mask_text(snapshot->with_signal & ~snapshot->with_sync).text);
	snapshot_free(snapshot);
	return 0;
}
