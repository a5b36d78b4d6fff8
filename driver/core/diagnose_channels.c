// SPDX-License-Identifier: GPL-2.0
/* Diagnosis of single channels: those that another holds up, and those that lose packets. */

#include "channel.h"
#include "diagnose_common.h"
#include "flow.h"

/* Another channel with an owner in this direction, which is held */
static struct ilkn_channel *ilkn_find_held(struct ilkn_port *port, enum ilkn_dir dir,
					   struct ilkn_flow *flow)
{
	struct ilkn_channel *chan;
	u32 queue;

	for (queue = 0; (chan = ilkn_channel_next_in_use(port, &queue)); queue++) {
		if (!chan->owner[dir])
			continue;
		ilkn_flow_read(port, chan->id, dir, flow);
		if (flow->held)
			return chan;
	}
	return NULL;
}

static void ilkn_examine_held_transmitter(struct ilkn_diag *diag)
{
	struct ilkn_channel *holder, *victim;
	struct ilkn_port *port = diag->port;
	struct ilkn_flow flow;

	victim = ilkn_find_held(port, ILKN_TX, &flow);
	if (!victim)
		return;

	/* XOFF falls inside packets all the time. Only a hold that lasts is a fault. */
	holder = flow.holder < 0 ? ilkn_flow_find_xoff(port) :
				   xa_load(&port->channels, flow.holder);
	if (!holder || !ilkn_flow_is_stalled(holder, ILKN_TX))
		return;

	ilkn_channel_cause(diag, ILKN_CAUSE_HELD, holder->id,
			   "channel %u %s under XOFF inside a packet, and in tx-mode packet that holds up channel %u and all others",
			   holder->id, flow.holder < 0 ? "is probably" : "is", victim->id);
	ilkn_remedy(diag,
		    "have the peer read it, or use tx-mode packet-finish at both ends; or drop its packets: ilknctl channel discard ilkn%u %u",
		    port->index, holder->id);
}

static void ilkn_examine_held_receiver(struct ilkn_diag *diag)
{
	struct ilkn_port *port = diag->port;
	struct ilkn_channel *victim;
	struct ilkn_flow flow;

	victim = ilkn_find_held(port, ILKN_RX, &flow);
	if (!victim || !ilkn_flow_is_stalled(xa_load(&port->channels, flow.holder), ILKN_RX))
		return;

	ilkn_channel_cause(diag, ILKN_CAUSE_HELD, flow.holder,
			   "channel %d is not being read, and its XOFF holds up channel %u, which shares a calendar entry with it",
			   flow.holder, victim->id);
	ilkn_remedy(diag,
		    "read or close it; or give it an entry of its own at both ends with \"ilknctl calendar set\"");
}

static void ilkn_examine_priorities(struct ilkn_diag *diag)
{
	const struct ilkn_channel_settings *settings = diag->port->setup->channel;
	struct ilkn_channel *chan, *top = NULL, *victim = NULL;
	u32 queue;

	for (queue = 0; (chan = ilkn_channel_next_in_use(diag->port, &queue)); queue++) {
		if (!ilkn_channel_is_waiting(chan, ILKN_TX) ||
		    ilkn_ring_is_xoff(chan->queue->dir[ILKN_TX].ring))
			continue;
		if (!top || settings[chan->id].priority > settings[top->id].priority)
			top = chan;
		if (ilkn_flow_is_stalled(chan, ILKN_TX) &&
		    (!victim || settings[chan->id].priority < settings[victim->id].priority))
			victim = chan;
	}
	if (!victim || settings[victim->id].priority == settings[top->id].priority)
		return;

	ilkn_channel_cause(diag, ILKN_CAUSE_STARVED, victim->id,
			   "channel %u cannot send, because channel %u has a higher priority and fills the link",
			   victim->id, top->id);
	ilkn_remedy(diag,
		    "share the link by weight instead: ilknctl channel set ilkn%u %u priority %u",
		    diag->port->index, victim->id, settings[top->id].priority);
}

void ilkn_examine_stalls(struct ilkn_diag *diag)
{
	if (ilkn_flow_has_stall(diag->port, ILKN_TX)) {
		ilkn_examine_held_transmitter(diag);
		ilkn_examine_priorities(diag);
	}
	if (ilkn_flow_has_stall(diag->port, ILKN_RX))
		ilkn_examine_held_receiver(diag);
}

static void ilkn_examine_entries(struct ilkn_diag *diag)
{
	struct ilkn_channel *chan;
	u32 queue;

	for (queue = 0; (chan = ilkn_channel_next_in_use(diag->port, &queue)); queue++) {
		if (!ilkn_channel_lacks_entry(chan))
			continue;
		ilkn_channel_cause(diag, ILKN_CAUSE_NO_ENTRY, chan->id,
				   "channel %u is in use but has no calendar entry, so it can overflow",
				   chan->id);
		ilkn_remedy(diag, "give it an entry at both ends with \"ilknctl calendar set\"");
		return;
	}
}

static const struct {
	enum ilkn_loss_kind kind;
	enum ilkn_cause cause;
	const char *what;
	const char *remedy;
} ilkn_channel_losses[] = {
	{
		ILKN_LOSS_LENGTH, ILKN_CAUSE_TOO_LONG,
		"received packets longer than its max-packet, or of a length that its netdev cannot take",
		"make max-packet, and a netdev's mode and MTU, alike at both ends",
	}, {
		ILKN_LOSS_FCS, ILKN_CAUSE_BAD_FCS,
		"received frames with a wrong FCS",
		"make the netdev's fcs option alike at both ends",
	}, {
		ILKN_LOSS_ABORT, ILKN_CAUSE_ABORTED,
		"received packets that the peer ended with an error",
		"see at the peer why its sender gave them up",
	}, {
		ILKN_LOSS_RX_DROP, ILKN_CAUSE_RX_DROPPED,
		"dropped packets that it had received: its reader had closed, or memory was short",
		"stop the sender before closing the reader",
	}, {
		ILKN_LOSS_TX_DROP, ILKN_CAUSE_TX_DROPPED,
		"dropped packets that waited to be sent: they were discarded, or stayed past stall-timeout",
		"check that the peer reads the channel",
	},
};

void ilkn_examine_channels(struct ilkn_diag *diag)
{
	const struct ilkn_loss *losses = diag->port->health.loss;
	unsigned int i;

	ilkn_examine_entries(diag);
	for (i = 0; i < ARRAY_SIZE(ilkn_channel_losses); i++) {
		const struct ilkn_loss *loss = &losses[ilkn_channel_losses[i].kind];

		if (!ilkn_is_recent(loss->when))
			continue;
		ilkn_channel_cause(diag, ilkn_channel_losses[i].cause, loss->channel,
				   "channel %d %s", loss->channel, ilkn_channel_losses[i].what);
		ilkn_remedy(diag, "%s", ilkn_channel_losses[i].remedy);
	}
}
