// SPDX-License-Identifier: GPL-2.0
/* What every open direction of a file has: a channel, a ring, and somebody to wake. */

#include <linux/iopoll.h>

#include "core/memory.h"

#include "endpoint.h"

#define ILKN_STOP_POLL_US	2000

void ilkn_endpoint_init(struct ilkn_endpoint *ep, const struct ilkn_owner_ops *ops,
			struct ilkn_channel *chan, enum ilkn_dir dir, work_func_t work)
{
	ilkn_owner_init(&ep->owner, ops, chan, BIT(dir));
	ep->owner.state = dir == ILKN_TX ? ILKN_CHANNEL_STATE_WRITER : ILKN_CHANNEL_STATE_READER;
	ep->owner.busy_reason = ILKN_FILE_IS_OPEN;
	ep->port = chan->port;
	ep->dir = dir;
	init_waitqueue_head(&ep->wait);
	INIT_WORK(&ep->work, work);
	mutex_init(&ep->lock);
}

int ilkn_endpoint_claim(struct ilkn_endpoint *ep, u32 ring_size)
{
	int err;

	err = ilkn_channel_claim(&ep->owner);
	if (err)
		return err;

	/* Enough for its pages too, if it copies */
	err = -ENOMEM;
	if (ilkn_memory_available(ILKN_FILE_PAGES))
		err = ilkn_ring_alloc(&ep->ring, &ep->port->hw, ep->dir, ring_size,
				      ILKN_GFP_ACCOUNT);
	if (err) {
		ilkn_channel_release(&ep->owner);
		return err;
	}
	ilkn_queue_set_ring(ep->owner.queue, &ep->ring);
	ep->claimed = true;
	return 0;
}

/* The ring must be stopped. */
void ilkn_endpoint_release(struct ilkn_endpoint *ep)
{
	mutex_lock(&ep->lock);
	ep->claimed = false;
	ilkn_endpoint_want_work(ep, false);
	mutex_unlock(&ep->lock);
	if (ep->work.func)
		cancel_work_sync(&ep->work);

	ilkn_channel_release(&ep->owner);
	ilkn_ring_free(&ep->ring);
	ilkn_endpoint_wake(ep);
}

void ilkn_endpoint_start_ring(struct ilkn_endpoint *ep)
{
	atomic_set(&ep->armed, 0);
	ilkn_queue_start_ring(ep->owner.queue, ep->dir);
}

void ilkn_endpoint_stop_ring(struct ilkn_endpoint *ep)
{
	ilkn_queue_stop_ring(ep->owner.queue, ep->dir);
}

void ilkn_endpoint_disable(struct ilkn_owner *owner, enum ilkn_dir dir)
{
	struct ilkn_endpoint *ep = container_of(owner, struct ilkn_endpoint, owner);

	mutex_lock(&ep->lock);
	ilkn_ring_disable(&ep->ring);
	mutex_unlock(&ep->lock);
}

static bool ilkn_endpoint_stop_would_wait(struct ilkn_endpoint *ep)
{
	bool waits;

	mutex_lock(&ep->lock);
	waits = ilkn_ring_stop_would_wait(&ep->ring);
	mutex_unlock(&ep->lock);
	return waits;
}

/*
 * Waits for a disabled ring with no lock held, so that programs which close at
 * once hold up neither each other nor a reset. The stop proper finds a time-out.
 */
void ilkn_endpoint_wait_for_stop(struct ilkn_endpoint *ep)
{
	bool waits;

	read_poll_timeout(ilkn_endpoint_stop_would_wait, waits, !waits, ILKN_STOP_POLL_US,
			  ILKN_TIMEOUT_US, false, ep);
}

/* Asks for a wake-up when the card passes ring->head. */
void ilkn_endpoint_arm(struct ilkn_endpoint *ep)
{
	lockdep_assert_held(&ep->lock);

	if (ep->ring.running && !atomic_xchg(&ep->armed, 1))
		ilkn_hw_queue_arm(ep->ring.queue, ilkn_ring_arm_bits(&ep->ring));
}

void ilkn_endpoint_want_work(struct ilkn_endpoint *ep, bool wants)
{
	if (wants != ep->wants_work) {
		spin_lock_irq(&ep->wait.lock);
		WRITE_ONCE(ep->wants_work, wants);
		spin_unlock_irq(&ep->wait.lock);
	}
	if (wants)
		ilkn_endpoint_arm(ep);
}

/* An event may come after the release, so the lock is what lets that cancel the work for good. */
static void ilkn_endpoint_queue_work(struct ilkn_endpoint *ep)
{
	unsigned long flags;

	spin_lock_irqsave(&ep->wait.lock, flags);
	if (ep->wants_work)
		ilkn_queue_work(&ep->work);
	spin_unlock_irqrestore(&ep->wait.lock, flags);
}

void ilkn_endpoint_event(struct ilkn_owner *owner)
{
	struct ilkn_endpoint *ep = container_of(owner, struct ilkn_endpoint, owner);

	/* Fully ordered: whoever found it set, and so did not arm, is woken */
	atomic_xchg(&ep->armed, 0);
	if (READ_ONCE(ep->wants_work))
		ilkn_endpoint_queue_work(ep);
	ilkn_endpoint_wake(ep);
}

bool ilkn_endpoint_expects_event(struct ilkn_owner *owner)
{
	return atomic_read(&container_of(owner, struct ilkn_endpoint, owner)->armed);
}
