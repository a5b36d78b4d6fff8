// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>

#include "cable_end.h"
#include "cable_module.h"

#define MAX_CABLES		16
/* Between looks at the sockets, while there is no need to wait */
#define POLL_CYCLES		32

/* Of cable_pins.flags */
#define FC_CLK_SHIFT		0
#define FC_DATA_SHIFT		2
#define FC_SYNC_SHIFT		4
#define TX_READY_SHIFT		6
#define RX_FC_VALID_SHIFT	7
#define RX_VALID_SHIFT		8
#define CONNECTED_SHIFT		9

static struct cable {
	struct cable_end *end;
	unsigned int lanes, cycles;
	bool has_had_peer;
} cables[MAX_CABLES];
static int cable_count;
static bool is_interrupted;

/* Icarus catches signals, and acts on them only once it has its turn again. */
static int poll_until_signal(GPollFD *fds, unsigned int count, int timeout)
{
	int ready = g_poll(fds, count, timeout);

	is_interrupted |= ready < 0 && errno == EINTR;
	return ready;
}

int ilkn_cable_open(int lanes, const char *path, int listens)
{
	g_autoptr(GError) error = NULL;
	struct cable_end *end;

	if (lanes < 1 || lanes > ILKN_MAX_LANES || cable_count == MAX_CABLES) {
		warnx("%s: there can be %d cables, of 1 to %d lanes", path, MAX_CABLES,
		      ILKN_MAX_LANES);
		return -1;
	}
	end = cable_end_new(lanes, path, listens, NULL, NULL, &error);
	if (!end) {
		warnx("%s", error->message);
		return -1;
	}
	g_main_context_set_poll_func(NULL, poll_until_signal);
	cables[cable_count] = (struct cable){ .end = end, .lanes = lanes };
	return cable_count++;
}

static bool must_wait(struct cable *cable)
{
	cable->has_had_peer |= cable_end_has_peer(cable->end);
	return !cable->has_had_peer ||
	       !(cable_end_can_send(cable->end) || cable_end_can_receive(cable->end));
}

void ilkn_cable_cycle(int handle, struct cable_pins *pins)
{
	struct cable *cable = &cables[handle];
	const struct word_time *received;

	if (pins->flags >> TX_READY_SHIFT & 1) {
		struct word_time sent = {
			.fc_clk = pins->flags >> FC_CLK_SHIFT & 3,
			.fc_data = pins->flags >> FC_DATA_SHIFT & 3,
			.fc_sync = pins->flags >> FC_SYNC_SHIFT & 3,
		};

		lane_bits_get(pins->lanes, sent.words, cable->lanes);
		cable_end_send(cable->end, &sent, true);
	}

	if (++cable->cycles % POLL_CYCLES == 0)
		g_main_context_iteration(NULL, false);
	while (must_wait(cable) && !is_interrupted)
		g_main_context_iteration(NULL, true);
	is_interrupted = false;

	received = cable_end_receive(cable->end);
	lane_bits_put(pins->lanes, received->words, cable->lanes);
	pins->flags = received->fc_clk << FC_CLK_SHIFT | received->fc_data << FC_DATA_SHIFT |
		      received->fc_sync << FC_SYNC_SHIFT |
		      cable_end_can_send(cable->end) << TX_READY_SHIFT |
		      received->has_oob << RX_FC_VALID_SHIFT |
		      received->has_words << RX_VALID_SHIFT |
		      cable_end_has_peer(cable->end) << CONNECTED_SHIFT;
}

void ilkn_cable_close(int handle)
{
	if (handle >= 0)
		g_clear_pointer(&cables[handle].end, cable_end_free);
}
