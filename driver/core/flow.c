// SPDX-License-Identifier: GPL-2.0
/* Reading flow control, and working out which channel holds up which. */

#include "flow.h"

/* Two of the watchdog's ticks, so the ring has stood still for at least one */
#define ILKN_STALL_TIME		(HZ / 2)

static void ilkn_flow_find_tx_holder(struct ilkn_port *port, u32 id, struct ilkn_flow *flow)
{
	struct ilkn_channel *chan = xa_load(&port->channels, id);
	struct ilkn_ring *ring;
	int holder;

	if (port->setup->value[ILKN_SET_TX_MODE] != ILKN_HW_MODE_PACKET)
		return;

	if (ilkn_hw_has_diagnostics(&port->hw)) {
		holder = ilkn_link_which_channel(&port->hw, ILKN_REG_TX_HELD_PACKET);
		flow->held = holder >= 0 && holder != id;
		flow->holder = flow->held ? holder : -1;
	} else {
		ring = chan && chan->queue ? chan->queue->dir[ILKN_TX].ring : NULL;
		flow->held = ring && ring->running && ilkn_ring_is_xoff(ring);
	}
}

/* Every channel's holder may be looked for in turn, so a reading is kept for a jiffy. */
static bool ilkn_flow_fifo_is_xoff(struct ilkn_queue *queue)
{
	unsigned long now = jiffies;

	if (!ilkn_channel_is_waiting(queue->chan, ILKN_RX))
		return false;
	if (queue->fifo_xoff_time != now)
		queue->fifo_xoff = ilkn_ring_is_xoff(queue->dir[ILKN_RX].ring);
	queue->fifo_xoff_time = now;
	return queue->fifo_xoff;
}

/*
 * Channel @id obeys the entries that cover it, which together span a range. It
 * also obeys any link entry, which stands for the channels that have no other.
 */
static void ilkn_flow_find_rx_holder(struct ilkn_port *port, u32 id, struct ilkn_flow *flow)
{
	const struct ilkn_entry *entry = port->setup->calendar[ILKN_TX];
	u32 left = port->setup->value[ILKN_SET_TX_CALENDAR_LEN];
	u32 queue, first = id, last = id;
	struct ilkn_channel *chan;
	bool has_link = false;

	for (; left; left--, entry++) {
		has_link |= entry->type == ILKN_HW_ENTRY_LINK;
		if (entry->type == ILKN_HW_ENTRY_CHANNELS && entry->first <= id &&
		    id <= entry->last) {
			first = min_t(u32, first, entry->first);
			last = max_t(u32, last, entry->last);
		}
	}
	if (first == last && !has_link)
		return;

	for (queue = 0; (chan = ilkn_channel_next_in_use(port, &queue)); queue++) {
		bool shares = (first <= chan->id && chan->id <= last) ||
			      (has_link && !chan->has_tx_entry);

		if (chan->id != id && shares && ilkn_flow_fifo_is_xoff(chan->queue)) {
			flow->held = true;
			flow->holder = chan->id;
			return;
		}
	}
}

void ilkn_flow_read(struct ilkn_port *port, u32 id, enum ilkn_dir dir, struct ilkn_flow *flow)
{
	u32 xon = dir == ILKN_TX ? ILKN_FLOW_TX_XON : ILKN_FLOW_RX_XON;

	*flow = (struct ilkn_flow) { .holder = -1 };
	if (!ilkn_port_is_live(port) || !(ilkn_link_flow_state(&port->hw, id) & xon))
		return;

	if (dir == ILKN_TX)
		ilkn_flow_find_tx_holder(port, id, flow);
	else
		ilkn_flow_find_rx_holder(port, id, flow);
	flow->xon = !flow->held;
}

bool ilkn_flow_is_stalled(const struct ilkn_channel *chan, enum ilkn_dir dir)
{
	for (struct ilkn_queue *queue = chan->queue; queue; queue = queue->next) {
		const struct ilkn_queue_dir *side = &queue->dir[dir];

		if (ilkn_queue_is_waiting(queue, dir) &&
		    ilkn_ring_card_head(side->ring) == side->card_head &&
		    time_after(jiffies, side->last_progress + ILKN_STALL_TIME))
			return true;
	}
	return false;
}

bool ilkn_flow_has_stall(struct ilkn_port *port, enum ilkn_dir dir)
{
	struct ilkn_channel *chan;
	u32 queue;

	for (queue = 0; (chan = ilkn_channel_next_in_use(port, &queue)); queue++)
		if (ilkn_flow_is_stalled(chan, dir))
			return true;
	return false;
}

struct ilkn_channel *ilkn_flow_find_xoff(struct ilkn_port *port)
{
	struct ilkn_channel *chan;
	u32 queue;

	for (queue = 0; (chan = ilkn_channel_next_in_use(port, &queue)); queue++)
		if (ilkn_flow_is_stalled(chan, ILKN_TX) &&
		    !(ilkn_link_flow_state(&port->hw, chan->id) & ILKN_FLOW_TX_XON))
			return chan;
	return NULL;
}

void ilkn_flow_peer_calendar(struct ilkn_port *port, struct ilkn_peer_calendar *peer)
{
	const u32 *value = port->setup->value;
	bool in_band = value[ILKN_SET_FLOW_CONTROL] == ILKN_HW_FLOW_IN_BAND;
	u32 per_word = in_band ? ilkn_setup_word_entries(port->setup) : 16;
	u32 i, measured, bits = 0;

	memset(peer, 0, sizeof(*peer));
	if (!ilkn_port_is_live(port) || !ilkn_hw_has_diagnostics(&port->hw) ||
	    !(port->link.status & (in_band ? ILKN_LINK_ALIGNED : ILKN_LINK_OOB_OK)))
		return;

	measured = ilkn_read(&port->hw, ILKN_REG_PEER_CALENDAR);
	if (in_band)
		peer->len = min(measured, DIV_ROUND_UP(port->hw.caps.calendar, 16)) * per_word;
	else
		peer->len = min(measured, value[ILKN_SET_RX_CALENDAR_LEN]);
	peer->len = min_t(u32, peer->len, ILKN_MAX_CALENDAR);

	for (i = 0; i < peer->len; i++, bits >>= 1) {
		if (!(i % per_word))
			bits = ilkn_read(&port->hw, ILKN_PEER_WORD_BASE + ILKN_PEER_WORD_REG_BITS +
						    i / per_word * ILKN_PEER_WORD_STRIDE);
		__assign_bit(i, peer->xon, bits & 1);
	}
}

bool ilkn_flow_peer_is_receiving(struct ilkn_port *port)
{
	struct ilkn_peer_calendar peer;

	/* It sends data only on our XON, so it hears us */
	if (ilkn_is_recent(port->stats.link[ILKN_LINK_RX_BURSTS].rose))
		return true;

	ilkn_flow_peer_calendar(port, &peer);
	return !bitmap_empty(peer.xon, peer.len);
}
