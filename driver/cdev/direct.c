// SPDX-License-Identifier: GPL-2.0
/* The ring of an O_DIRECT file. Its buffers belong to one client at a time. */

#include "core/memory.h"
#include "hw/records.h"

#include "direct.h"

static struct ilkn_direct *ilkn_owner_direct(struct ilkn_owner *owner)
{
	return container_of(owner, struct ilkn_direct, ep.owner);
}

static void ilkn_direct_set_delay(struct ilkn_direct *direct)
{
	if (direct->packed && direct->ep.dir == ILKN_RX && direct->ep.ring.enabled)
		ilkn_records_set_delay(&direct->ep.ring, direct->delay_us);
}

static void ilkn_direct_start(struct ilkn_owner *owner)
{
	struct ilkn_direct *direct = ilkn_owner_direct(owner);

	mutex_lock(&direct->ep.lock);
	direct->packet_bytes = 0;
	ilkn_ring_set_packed(&direct->ep.ring, direct->packed);
	ilkn_endpoint_start_ring(&direct->ep);
	ilkn_direct_set_delay(direct);
	if (direct->client_ops && direct->client_ops->started)
		direct->client_ops->started(direct);
	mutex_unlock(&direct->ep.lock);
	ilkn_endpoint_wake(&direct->ep);
}

static void ilkn_direct_stop_ring(struct ilkn_direct *direct, bool resend)
{
	struct ilkn_endpoint *ep = &direct->ep;

	mutex_lock(&ep->lock);
	if (ep->ring.running) {
		ilkn_endpoint_stop_ring(ep);
		if (direct->readahead_posted)
			ilkn_count_unread(&ep->owner.stats, &ep->ring);
		else if (direct->client_ops)
			direct->client_ops->stopped(direct);
		direct->readahead_posted = false;
		/* After a fault, a loss is better than a repeat */
		resend = resend && !ilkn_hw_faulted(&ep->port->hw);
		ep->ring.next = ep->ring.tail;
		if (ep->dir == ILKN_RX && !direct->after_gap) {
			direct->gap_pending = true;
			direct->gap = ilkn_ring_stop_arrival(&ep->ring);
		}
		direct->after_gap = true;
	}
	if (!resend && ep->dir == ILKN_TX && direct->client_ops)
		direct->client_ops->drop(direct);
	mutex_unlock(&ep->lock);
	ilkn_endpoint_wake(ep);
}

static void ilkn_direct_stop(struct ilkn_owner *owner)
{
	ilkn_direct_stop_ring(ilkn_owner_direct(owner), true);
}

static int ilkn_direct_discard(struct ilkn_owner *owner, struct netlink_ext_ack *extack)
{
	ilkn_direct_stop_ring(ilkn_owner_direct(owner), false);
	if (owner->chan->port->running)
		ilkn_direct_start(owner);
	return 0;
}

void ilkn_direct_detach(struct ilkn_direct *direct)
{
	lockdep_assert_held(&direct->ep.lock);

	if (direct->client_ops && direct->client_ops->detached)
		direct->client_ops->detached(direct);
	direct->client_ops = NULL;
	direct->packed = false;
}

static void ilkn_direct_stop_and_detach(struct ilkn_direct *direct, bool resend)
{
	ilkn_direct_stop_ring(direct, resend);
	mutex_lock(&direct->ep.lock);
	ilkn_direct_detach(direct);
	mutex_unlock(&direct->ep.lock);
}

/* Detaches the client. A buffer can be taken back from the card only by stopping its ring. */
void ilkn_direct_cancel(struct ilkn_direct *direct, bool resend)
{
	struct ilkn_port *port = direct->ep.port;

	ilkn_endpoint_disable(&direct->ep.owner, direct->ep.dir);
	ilkn_endpoint_wait_for_stop(&direct->ep);
	mutex_lock(&port->lock);
	if (direct->ep.claimed) {
		ilkn_direct_stop_and_detach(direct, resend);
		if (port->running)
			ilkn_direct_start(&direct->ep.owner);
	}
	mutex_unlock(&port->lock);
}

/*
 * For mapped rings that have just attached. Stopping an RX ring leaves a gap, so
 * that is done only if it has the readahead, or has been used in the other format.
 */
void ilkn_direct_prepare_ring(struct ilkn_direct *direct, bool packed, u16 delay_us)
{
	struct ilkn_ring *ring = &direct->ep.ring;
	struct ilkn_port *port = direct->ep.port;
	bool restart;

	mutex_lock(&port->lock);
	mutex_lock(&direct->ep.lock);
	direct->packed = packed;
	direct->delay_us = delay_us;
	restart = direct->readahead_posted || (packed && (ring->dir == ILKN_TX || ring->tail));
	restart &= ring->running;
	if (packed && ring->running && !restart) {
		ilkn_ring_set_packed(ring, true);
		ilkn_direct_set_delay(direct);
	}
	mutex_unlock(&direct->ep.lock);
	if (restart) {
		ilkn_direct_stop_ring(direct, true);
		ilkn_direct_start(&direct->ep.owner);
	}
	mutex_unlock(&port->lock);
}

int ilkn_direct_map(struct ilkn_direct *direct, struct ilkn_memory *memory)
{
	int err;

	/* Removal sets its flag first, and then takes this lock to unmap */
	mutex_lock(&direct->map_lock);
	if (ilkn_port_gone(direct->ep.port))
		err = -ENODEV;
	else if (direct->memory)
		err = -EBUSY;
	else
		err = ilkn_memory_map(memory, ilkn_port_dev(direct->ep.port));
	if (!err)
		direct->memory = memory;
	mutex_unlock(&direct->map_lock);
	return err;
}

void ilkn_direct_unmap(struct ilkn_direct *direct)
{
	mutex_lock(&direct->map_lock);
	if (direct->memory)
		ilkn_memory_unmap(direct->memory);
	direct->memory = NULL;
	mutex_unlock(&direct->map_lock);
}

/* A file may stay open for ever, so at removal all that the card could reach is taken from it. */
static void ilkn_direct_remove(struct ilkn_owner *owner)
{
	struct ilkn_direct *direct = ilkn_owner_direct(owner);

	ilkn_direct_stop_and_detach(direct, false);
	ilkn_endpoint_release(&direct->ep);
	ilkn_direct_unmap(direct);
	if (direct->readahead)
		dma_free_coherent(ilkn_port_dev(direct->ep.port), ILKN_READAHEAD, direct->readahead,
				  direct->readahead_dma);
}

static const struct ilkn_owner_ops ilkn_direct_ops = {
	.start		= ilkn_direct_start,
	.disable	= ilkn_endpoint_disable,
	.stop		= ilkn_direct_stop,
	.event		= ilkn_endpoint_event,
	.expects_event	= ilkn_endpoint_expects_event,
	.discard	= ilkn_direct_discard,
	.remove		= ilkn_direct_remove,
};

static void ilkn_direct_xoff_poll(struct work_struct *work)
{
	ilkn_endpoint_wake(&container_of(work, struct ilkn_direct, xoff_poll.work)->ep);
}

struct ilkn_direct *ilkn_direct_open(struct ilkn_channel *chan, enum ilkn_dir dir)
{
	struct ilkn_direct *direct;
	int err;

	direct = kzalloc(sizeof(*direct), ILKN_GFP_ACCOUNT);
	if (!direct)
		return ERR_PTR(-ENOMEM);
	ilkn_endpoint_init(&direct->ep, &ilkn_direct_ops, chan, dir, NULL);
	mutex_init(&direct->io_lock);
	mutex_init(&direct->map_lock);
	INIT_DELAYED_WORK(&direct->xoff_poll, ilkn_direct_xoff_poll);

	err = ilkn_endpoint_claim(&direct->ep, ILKN_DIRECT_RING);
	if (!err && dir == ILKN_RX) {
		direct->readahead = dma_alloc_coherent(ilkn_port_dev(chan->port), ILKN_READAHEAD,
						       &direct->readahead_dma, ILKN_GFP_ACCOUNT);
		if (!direct->readahead)
			err = -ENOMEM;
	}
	if (err) {
		ilkn_direct_close(direct);
		return ERR_PTR(err);
	}

	if (chan->port->running)
		ilkn_direct_start(&direct->ep.owner);
	return direct;
}

void ilkn_direct_close(struct ilkn_direct *direct)
{
	if (direct->ep.claimed)
		ilkn_direct_remove(&direct->ep.owner);
	cancel_delayed_work_sync(&direct->xoff_poll);
	kfree_rcu(direct, ep.rcu);
}

int ilkn_direct_check_idle(const struct ilkn_direct *direct)
{
	lockdep_assert_held(&direct->ep.lock);

	if (ilkn_port_gone(direct->ep.port))
		return -ENODEV;
	return direct->client_ops ? -EBUSY : 0;
}

/* Passes the completion at ring->next, and counts the good packets that end in its buffer. */
void ilkn_direct_take(struct ilkn_direct *direct, const struct ilkn_completion *buffer,
		      u32 packets, u32 bytes)
{
	struct ilkn_stats *stats = &direct->ep.owner.stats;

	direct->ep.ring.next++;
	direct->packet_bytes += bytes;
	direct->after_gap = buffer->errors;
	if (packets) {
		ilkn_count(stats, rx_packets, packets);
		ilkn_count(stats, rx_bytes, direct->packet_bytes);
	}
	if (buffer->errors)
		ilkn_count_gap(stats, buffer->errors);
	if (buffer->eop)
		direct->packet_bytes = 0;
}

/* The same for a ring that is not packed, if it has a completion */
bool ilkn_direct_receive(struct ilkn_direct *direct, struct ilkn_completion *buffer)
{
	if (!ilkn_ring_peek(&direct->ep.ring, buffer))
		return false;

	ilkn_direct_take(direct, buffer, buffer->eop && !buffer->errors, buffer->len);
	return true;
}
