// SPDX-License-Identifier: GPL-2.0
/* The ring of an O_DIRECT file. It has no buffers of its own, and is lent out. */

#include "ilkn_direct.h"

#define ILKN_DIRECT_RING	512

static u32 ilkn_direct_user(enum ilkn_dir dir)
{
	return dir == ILKN_TX ? ILKN_WRITER : ILKN_READER;
}

void ilkn_direct_start(struct ilkn_direct *direct)
{
	mutex_lock(&direct->lock);
	ilkn_ring_start(direct->ring);
	if (direct->borrower && direct->borrower->started)
		direct->borrower->started(direct);
	mutex_unlock(&direct->lock);
	wake_up_interruptible_all(&direct->chan->wait);
}

void ilkn_direct_stop(struct ilkn_direct *direct, bool resend)
{
	struct ilkn_ring *ring = direct->ring;

	mutex_lock(&direct->lock);
	if (ring->running) {
		ilkn_ring_stop(ring);
		if (direct->borrower)
			direct->borrower->stopped(direct);
		/* After a fault, a loss is better than a repeat */
		resend = resend && !READ_ONCE(ring->port->fault);
		ring->next = ring->tail;
		if (direct->dir == ILKN_RX && !direct->after_gap)
			direct->gap_pending = true;
		direct->after_gap = true;
	}
	if (!resend && direct->dir == ILKN_TX && direct->borrower)
		direct->borrower->drop(direct);
	mutex_unlock(&direct->lock);
	wake_up_interruptible_all(&direct->chan->wait);
}

static void ilkn_direct_end_loan(struct ilkn_direct *direct)
{
	if (direct->borrower)
		direct->borrower->unmap(direct);
	direct->borrower = NULL;
}

/* A buffer can be taken back from the card only by stopping its ring. */
void ilkn_direct_evict(struct ilkn_direct *direct, bool resend)
{
	struct ilkn_port *port = direct->chan->port;

	mutex_lock(&port->lock);
	if (direct->ring) {
		ilkn_direct_stop(direct, resend);
		mutex_lock(&direct->lock);
		ilkn_direct_end_loan(direct);
		mutex_unlock(&direct->lock);
		if (port->running)
			ilkn_direct_start(direct);
	}
	mutex_unlock(&port->lock);
}

struct ilkn_direct *ilkn_direct_open(struct ilkn_channel *chan, enum ilkn_dir dir)
{
	struct ilkn_direct *direct;
	int err;

	/* A buffered writer would take such packets over, but this one cannot */
	if (dir == ILKN_TX && chan->users & ILKN_DRAINING) {
		ilkn_writer_update(chan);
		if (chan->users & ILKN_DRAINING)
			return ERR_PTR(-EBUSY);
	}

	direct = kzalloc(sizeof(*direct), GFP_KERNEL_ACCOUNT);
	if (!direct)
		return ERR_PTR(-ENOMEM);
	direct->ring = ilkn_ring_alloc(chan, dir, ILKN_DIRECT_RING, &chan->file_tally);
	err = direct->ring ? ilkn_channel_claim(chan, ilkn_direct_user(dir)) : -ENOMEM;
	if (err) {
		if (direct->ring)
			ilkn_ring_free(direct->ring);
		kfree(direct);
		return ERR_PTR(err);
	}

	direct->chan = chan;
	direct->dir = dir;
	mutex_init(&direct->turn);
	mutex_init(&direct->lock);
	chan->direct[dir] = direct;
	chan->ring[dir] = direct->ring;
	if (chan->port->running)
		ilkn_direct_start(direct);
	return direct;
}

/* Gives up all that is the card's. */
void ilkn_direct_retire(struct ilkn_direct *direct)
{
	struct ilkn_channel *chan = direct->chan;
	struct ilkn_ring *ring = direct->ring;

	if (!ring)
		return;

	ilkn_direct_stop(direct, false);
	mutex_lock(&direct->lock);
	ilkn_direct_end_loan(direct);
	direct->ring = NULL;
	mutex_unlock(&direct->lock);

	chan->direct[direct->dir] = NULL;
	chan->ring[direct->dir] = NULL;
	ilkn_ring_free(ring);
	ilkn_channel_set_users(chan, chan->users & ~ilkn_direct_user(direct->dir));
}

void ilkn_direct_close(struct ilkn_direct *direct)
{
	ilkn_direct_retire(direct);
	mutex_destroy(&direct->lock);
	mutex_destroy(&direct->turn);
	kfree(direct);
}

int ilkn_direct_check_vacant(const struct ilkn_direct *direct)
{
	lockdep_assert_held(&direct->lock);

	if (ilkn_port_gone(direct->chan->port) || !direct->ring)
		return -ENODEV;
	return direct->borrower ? -EBUSY : 0;
}

/* Takes the next RX completion, if there is one, and counts it. */
bool ilkn_direct_take(struct ilkn_direct *direct, struct ilkn_completion *buffer)
{
	struct ilkn_ring *ring = direct->ring;

	if (!ilkn_ring_peek(ring, ring->next, buffer))
		return false;

	ring->next++;
	ring->so_far += buffer->len;
	direct->after_gap = buffer->errors;
	buffer->time = ilkn_card_real_time(ring->port, buffer->time);
	if (buffer->errors) {
		ilkn_stats_count_gap(ring->tally, buffer->errors);
	} else if (buffer->last) {
		ilkn_count(ring->tally, rx_packets, 1);
		ilkn_count(ring->tally, rx_bytes, ring->so_far);
	}
	if (buffer->last)
		ring->so_far = 0;
	return true;
}
