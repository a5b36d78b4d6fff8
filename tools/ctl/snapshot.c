// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <stdlib.h>

#include "cli.h"
#include "snapshot.h"
#include "waiting.h"

#define POLL_SECONDS	0.005
/* A card needs microseconds, but an emulated one may share its host */
#define FILL_SECONDS	20
#define ATTEMPTS	16

struct pieces {
	struct snapshot *snapshot;
	size_t bytes[ILKN_MAX_LANES];
};

void snapshot_start(const struct port *port, bool on_data)
{
	struct nlmsghdr *request = port_request(port, ILKN_CMD_SNAPSHOT_START, 0, 0);

	if (on_data)
		mnl_attr_put(request, ILKN_A_SNAPSHOT_ON_DATA, 0, "");
	request_run(request, NULL, NULL);
}

static void take_piece(const struct nlmsghdr *reply, void *context)
{
	const struct nlattr *attrs[ILKN_A_MAX + 1], *bits;
	struct pieces *pieces = context;
	struct raw_lanes *raw = &pieces->snapshot->raw;
	const uint8_t *bytes;
	size_t length, *used;
	uint32_t lane;

	parse_attrs(reply, attrs, ILKN_A_MAX);
	lane = attr_u32(attrs[ILKN_A_SNAPSHOT_LANE]);
	bits = attrs[ILKN_A_SNAPSHOT_BITS];
	if (!bits || lane >= raw->count)
		errx(EXIT_KERNEL, "the driver gave a snapshot of a lane that does not exist");

	bytes = mnl_attr_get_payload(bits);
	length = mnl_attr_get_payload_len(bits);
	used = &pieces->bytes[lane];
	raw->bits[lane] = check_alloc(reallocarray(raw->bits[lane],
						   ILKN_CHUNKS(8 * (*used + length)) + 1,
						   sizeof(uint64_t)));
	if (!*used)
		raw->bits[lane][0] = 0;
	for (size_t i = 0; i < length; i++, ++*used)
		ilkn_bits_append(raw->bits[lane], 8 * *used, (uint64_t)bytes[i] << 56);
}

static void examine(struct snapshot *snapshot, const size_t *bytes)
{
	struct raw_lanes *raw = &snapshot->raw;

	raw->words = UINT32_MAX;
	for (unsigned int lane = 0; lane < raw->count; lane++)
		raw->words = ilkn_min(raw->words, 8 * bytes[lane] / ILKN_WORD_BITS);
	snapshot->with_sync = locks_find(raw, false, snapshot->locks);
	for (unsigned int lane = 0; lane < raw->count; lane++)
		snapshot->with_signal |= (uint32_t)snapshot->locks[lane].signal << lane;
}

static struct snapshot *fetch(const struct port *port, bool on_data, double seconds)
{
	double deadline = monotonic_seconds() + seconds;

	do {
		struct pieces pieces = {
			.snapshot = check_alloc(calloc(1, sizeof(struct snapshot))),
		};
		struct request_result result;

		pieces.snapshot->raw.count = ilkn_min(port->caps[ILKN_A_CAPS_LANES],
						      ILKN_MAX_LANES);
		result = request_try(port_request(port, ILKN_CMD_SNAPSHOT_GET, NLM_F_DUMP, 0),
				     take_piece, &pieces);
		if (!result.error && !result.dump_interrupted) {
			examine(pieces.snapshot, pieces.bytes);
			return pieces.snapshot;
		}
		snapshot_free(pieces.snapshot);
		if (result.error == ENODATA)
			snapshot_start(port, on_data);
		else if (result.error && result.error != EAGAIN)
			errx(EXIT_KERNEL, "%s", result.message);
		sleep_until(monotonic_seconds() + POLL_SECONDS, -1);
		exit_if_stopped();
	} while (monotonic_seconds() < deadline);
	return NULL;
}

static bool may_have_missed_a_sync_word(const struct snapshot *snapshot)
{
	for_each_lane(snapshot->with_sync) {
		unsigned int metaframe = snapshot->locks[lane].metaframe;

		if (metaframe && metaframe + FIRST_SCRAMBLED_POSITION < snapshot->raw.words)
			return false;
	}
	return snapshot->with_signal & ~snapshot->with_sync;
}

struct snapshot *snapshot_finish(const struct port *port, bool on_data, double seconds)
{
	struct snapshot *best = fetch(port, on_data, seconds);

	for (int i = 1; best && may_have_missed_a_sync_word(best) && i < ATTEMPTS; i++) {
		struct snapshot *next;

		snapshot_start(port, on_data);
		next = fetch(port, on_data, seconds);
		if (!next)
			break;
		if (__builtin_popcount(next->with_sync) < __builtin_popcount(best->with_sync)) {
			snapshot_free(next);
		} else {
			snapshot_free(best);
			best = next;
		}
	}
	return best;
}

struct snapshot *snapshot_take(const struct port *port)
{
	struct snapshot *snapshot;

	snapshot_start(port, false);
	snapshot = snapshot_finish(port, false, FILL_SECONDS);
	if (!snapshot)
		errx(EXIT_KERNEL, "the capture buffer of %s does not fill", port->name);
	return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
	for (unsigned int lane = 0; lane < ILKN_MAX_LANES; lane++)
		free(snapshot->raw.bits[lane]);
	free(snapshot);
}
