// SPDX-License-Identifier: GPL-2.0
/* The sending side of a channel's char device. It outlives its file to drain. */

#include "core/memory.h"

#include "writer.h"

/* The writers of one port may hold this share of the host's memory */
#define ILKN_WRITERS_SHARE	8
/* The most descriptors that fit in one page with their head word */
#define ILKN_WRITER_RING	128

static const struct ilkn_owner_ops ilkn_writer_ops;

static struct ilkn_writer *ilkn_owner_writer(struct ilkn_owner *owner)
{
	return container_of(owner, struct ilkn_writer, ep.owner);
}

static void ilkn_writer_work(struct work_struct *work)
{
	struct ilkn_writer *writer = container_of(work, struct ilkn_writer, ep.work);

	mutex_lock(&writer->ep.lock);
	ilkn_tx_queue_advance(&writer->queue);
	mutex_unlock(&writer->ep.lock);
}

/* What a reset left queued goes first. */
static void ilkn_writer_start(struct ilkn_owner *owner)
{
	struct ilkn_writer *writer = ilkn_owner_writer(owner);

	mutex_lock(&writer->ep.lock);
	ilkn_endpoint_start_ring(&writer->ep);
	ilkn_tx_queue_post(&writer->queue);
	mutex_unlock(&writer->ep.lock);
	ilkn_endpoint_wake(&writer->ep);
}

/*
 * A sound card delivers no packet that it has not completed, so the rest can
 * be kept. After a fault that is unknown, and a loss is better than a repeat.
 */
static void ilkn_writer_stop_ring(struct ilkn_writer *writer, bool keep)
{
	struct ilkn_ring *ring = &writer->ep.ring;

	mutex_lock(&writer->ep.lock);
	if (ring->running) {
		ilkn_endpoint_stop_ring(&writer->ep);
		ilkn_tx_queue_reap(&writer->queue);
		ilkn_tx_queue_rewind(&writer->queue);
		keep = keep && !ilkn_hw_faulted(ring->hw);
	}
	if (!keep && writer->queue.packets) {
		ilkn_count(&writer->ep.owner.stats, tx_dropped, writer->queue.packets);
		ilkn_tx_queue_empty(&writer->queue);
		writer->lost = true;
	}
	mutex_unlock(&writer->ep.lock);
	ilkn_endpoint_wake(&writer->ep);
}

static void ilkn_writer_stop(struct ilkn_owner *owner)
{
	ilkn_writer_stop_ring(ilkn_owner_writer(owner), true);
}

static int ilkn_writer_resize(struct ilkn_writer *writer, u32 pages, struct list_head *stock)
{
	int err;

	mutex_lock(&writer->ep.lock);
	err = ilkn_pages_resize(&writer->queue.pages, pages, stock);
	mutex_unlock(&writer->ep.lock);
	return err;
}

/* A file may stay open for ever, so at removal its ring is taken from it. */
static void ilkn_writer_remove(struct ilkn_owner *owner)
{
	struct ilkn_writer *writer = ilkn_owner_writer(owner);

	ilkn_writer_stop_ring(writer, false);
	ilkn_endpoint_release(&writer->ep);
	ilkn_writer_resize(writer, 0, NULL);
	if (writer->closed)
		kfree_rcu(writer, ep.rcu);
}

/* Counts what was sent. Returns true if more is queued, and then asks for an event. */
static bool ilkn_writer_reap_and_arm(struct ilkn_writer *writer)
{
	bool queued;

	mutex_lock(&writer->ep.lock);
	ilkn_tx_queue_advance(&writer->queue);
	queued = writer->queue.packets;
	if (queued)
		ilkn_endpoint_arm(&writer->ep);
	mutex_unlock(&writer->ep.lock);
	return queued;
}

/* Removes a closed writer once it is empty. Returns false if it did. */
static bool ilkn_writer_drain(struct ilkn_writer *writer)
{
	if (ilkn_writer_reap_and_arm(writer))
		return true;

	ilkn_writer_remove(&writer->ep.owner);
	return false;
}

/* For a writer that no file can add to. Returns true if this call disabled its ring. */
bool ilkn_writer_disable_if_empty(struct ilkn_writer *writer)
{
	struct ilkn_ring *ring = &writer->ep.ring;
	bool disable;

	mutex_lock(&writer->ep.lock);
	ilkn_tx_queue_advance(&writer->queue);
	disable = ring->enabled && !writer->queue.packets;
	if (disable)
		ilkn_ring_disable(ring);
	mutex_unlock(&writer->ep.lock);
	return disable;
}

/* Many may finish at once, so one run of the watchdog disables, and the next waits. */
static void ilkn_writer_tick(struct ilkn_owner *owner)
{
	struct ilkn_writer *writer = ilkn_owner_writer(owner);

	if (!writer->closed)
		return;

	if (ilkn_writer_disable_if_empty(writer))
		ilkn_port_schedule_watchdog(writer->ep.port, 0);
	else
		ilkn_writer_drain(writer);
}

static void ilkn_writers_disable_drained(struct ilkn_port *port)
{
	struct ilkn_owner *owner;

	list_for_each_entry(owner, &port->owners, node)
		if (owner->ops == &ilkn_writer_ops && ilkn_owner_writer(owner)->closed)
			ilkn_writer_disable_if_empty(ilkn_owner_writer(owner));
}

static void ilkn_writer_update(struct ilkn_owner *owner)
{
	struct ilkn_writer *writer = ilkn_owner_writer(owner);

	if (!writer->closed) {
		ilkn_writer_reap_and_arm(writer);
		return;
	}
	/* The caller may go on to the others, so one wait must do for them too */
	if (ilkn_writer_disable_if_empty(writer))
		ilkn_writers_disable_drained(writer->ep.port);
	ilkn_writer_drain(writer);
}

static void ilkn_writer_event(struct ilkn_owner *owner)
{
	ilkn_endpoint_event(owner);
	if (READ_ONCE(ilkn_owner_writer(owner)->closed))
		ilkn_port_schedule_watchdog(owner->chan->port, 0);
}

static u32 ilkn_writer_unposted(struct ilkn_owner *owner)
{
	return READ_ONCE(ilkn_owner_writer(owner)->queue.unposted);
}

static int ilkn_writer_discard(struct ilkn_owner *owner, struct netlink_ext_ack *extack)
{
	struct ilkn_writer *writer = ilkn_owner_writer(owner);

	if (writer->closed) {
		ilkn_writer_remove(owner);
		return 0;
	}
	ilkn_writer_stop_ring(writer, false);
	if (writer->ep.port->running)
		ilkn_writer_start(owner);
	return 0;
}

static const struct ilkn_owner_ops ilkn_writer_ops = {
	.start		= ilkn_writer_start,
	.disable	= ilkn_endpoint_disable,
	.stop		= ilkn_writer_stop,
	.event		= ilkn_writer_event,
	.expects_event	= ilkn_endpoint_expects_event,
	.tick		= ilkn_writer_tick,
	.update		= ilkn_writer_update,
	.unposted	= ilkn_writer_unposted,
	.discard	= ilkn_writer_discard,
	.remove		= ilkn_writer_remove,
};

/*
 * close() cannot refuse, and must not drop. So the limit on what closed writers
 * hold is kept when a writer gets its pages.
 */
static int ilkn_writer_check_limit(struct ilkn_channel *chan, unsigned long pages)
{
	unsigned long limit = totalram_pages() / ILKN_WRITERS_SHARE;
	struct ilkn_port *port = chan->port;
	struct ilkn_owner *owner;

	list_for_each_entry(owner, &port->owners, node) {
		const struct ilkn_writer *writer = ilkn_owner_writer(owner);

		if (owner->ops == &ilkn_writer_ops && owner->chan != chan)
			pages += READ_ONCE(writer->queue.pages.count);
	}
	if (pages <= limit)
		return 0;

	dev_warn_ratelimited(ilkn_port_dev(port),
			     "ilkn%u: no room for a writer on channel %u: the port's writers may hold %lu KiB\n",
			     port->index, chan->id, limit * (PAGE_SIZE / SZ_1K));
	return -ENOBUFS;
}

int ilkn_writer_set_pages(struct ilkn_writer *writer, u32 pages, struct list_head *stock)
{
	int err = 0;

	if (!writer->ep.claimed)
		return -ENODEV;
	if (pages > READ_ONCE(writer->queue.pages.count))
		err = ilkn_writer_check_limit(writer->ep.owner.chan, pages);
	err = err ?: ilkn_writer_resize(writer, pages, stock);
	ilkn_endpoint_wake(&writer->ep);
	return err;
}

static void ilkn_writer_update_state(struct ilkn_writer *writer)
{
	struct ilkn_owner *owner = &writer->ep.owner;

	owner->state = writer->closed ? ILKN_CHANNEL_STATE_DRAINING : ILKN_CHANNEL_STATE_WRITER;
	owner->busy_reason = writer->closed ? "a closed file's packets are still queued" :
					      ILKN_FILE_IS_OPEN;
	ilkn_port_notify(writer->ep.port, ILKN_PORT_OWNER_CHANGED, &owner->chan->id);
}

/* A new file takes over what the last one left queued. */
static struct ilkn_writer *ilkn_writer_reopen(struct ilkn_writer *writer)
{
	int err;

	if (ilkn_port_gone(writer->ep.port))
		return ERR_PTR(-ENODEV);
	err = ilkn_writer_set_pages(writer, ilkn_tx_queue_pages(ILKN_DEFAULT_DEPTH), NULL);
	if (err)
		return ERR_PTR(err);

	if (ilkn_ring_is_stopping(&writer->ep.ring)) {
		ilkn_writer_stop(&writer->ep.owner);
		ilkn_writer_start(&writer->ep.owner);
	}

	/* An old loss is not this file's */
	writer->lost = false;
	WRITE_ONCE(writer->closed, false);
	ilkn_writer_update_state(writer);
	return writer;
}

struct ilkn_writer *ilkn_writer_open(struct ilkn_channel *chan)
{
	struct ilkn_owner *last = chan->owner[ILKN_TX];
	struct ilkn_writer *writer;
	int err;

	if (last && last->ops == &ilkn_writer_ops && ilkn_owner_writer(last)->closed)
		return ilkn_writer_reopen(ilkn_owner_writer(last));

	writer = kzalloc_node(sizeof(*writer), ILKN_GFP_ACCOUNT,
			      dev_to_node(ilkn_port_dev(chan->port)));
	if (!writer)
		return ERR_PTR(-ENOMEM);
	ilkn_endpoint_init(&writer->ep, &ilkn_writer_ops, chan, ILKN_TX, ilkn_writer_work);
	ilkn_tx_queue_init(&writer->queue, &writer->ep);

	err = ilkn_endpoint_claim(&writer->ep, ILKN_WRITER_RING) ?:
	      ilkn_writer_set_pages(writer, ilkn_tx_queue_pages(ILKN_DEFAULT_DEPTH), NULL);
	if (err) {
		ilkn_writer_close(writer);
		return ERR_PTR(err);
	}

	if (chan->port->running)
		ilkn_writer_start(&writer->ep.owner);
	return writer;
}

void ilkn_writer_close(struct ilkn_writer *writer)
{
	if (!writer->ep.claimed) {
		kfree_rcu(writer, ep.rcu);
		return;
	}

	/* First, so that the event for what is still queued finds it so */
	WRITE_ONCE(writer->closed, true);
	/* It keeps each page only while that holds data */
	ilkn_writer_resize(writer, 0, NULL);
	if (ilkn_writer_drain(writer))
		ilkn_writer_update_state(writer);
}
