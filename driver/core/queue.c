// SPDX-License-Identifier: GPL-2.0
/* Starting and stopping a queue's rings for their owners. */

#include "port.h"
#include "queue.h"

static struct ilkn_port *ilkn_queue_port(const struct ilkn_queue *queue)
{
	return container_of(queue->hw.hw, struct ilkn_port, hw);
}

struct ilkn_queue *ilkn_queue_reserve_secondary(struct ilkn_port *port)
{
	u32 i;

	lockdep_assert_held(&port->lock);

	for (i = port->hw.caps.queues; i < ilkn_caps_all_queues(&port->hw.caps); i++) {
		if (!port->queues[i].reserved) {
			port->queues[i].reserved = true;
			return &port->queues[i];
		}
	}
	return NULL;
}

struct ilkn_owner *ilkn_queue_owner(const struct ilkn_queue *queue, enum ilkn_dir dir)
{
	return rcu_dereference_protected(queue->dir[dir].owner,
					 lockdep_is_held(&ilkn_queue_port(queue)->lock));
}

void ilkn_queue_set_ring(struct ilkn_queue *queue, struct ilkn_ring *ring)
{
	queue->dir[ring->dir].ring = ring;
}

void ilkn_queue_start_ring(struct ilkn_queue *queue, enum ilkn_dir dir)
{
	struct ilkn_queue_dir *side = &queue->dir[dir];

	lockdep_assert_held(&ilkn_queue_port(queue)->lock);

	side->last_xoffs = 0;
	side->last_xoff_ns = 0;
	side->event_was_due = false;
	side->card_head = 0;
	side->last_progress = jiffies;
	if (dir == ILKN_RX)
		queue->last_overflows = 0;
	ilkn_ring_start(side->ring, &queue->hw);
}

static void ilkn_queue_read_counters(struct ilkn_queue *queue, enum ilkn_dir dir)
{
	struct ilkn_stats *stats = &ilkn_queue_owner(queue, dir)->card_stats;
	struct ilkn_queue_dir *side = &queue->dir[dir];
	struct ilkn_hw *hw = queue->hw.hw;
	u32 regs = side->ring->regs;
	u64 xoffs, xoff_ns;

	xoffs = ilkn_read_increase(hw, regs + ILKN_RING_REG_XOFF_COUNT, &side->last_xoffs);
	xoff_ns = ilkn_read_increase(hw, regs + ILKN_RING_REG_XOFF_NS, &side->last_xoff_ns);
	if (dir == ILKN_TX) {
		ilkn_count(stats, tx_xoffs, xoffs);
		ilkn_count(stats, tx_xoff_ns, xoff_ns);
		return;
	}

	ilkn_count(stats, rx_xoffs, xoffs);
	ilkn_count(stats, rx_xoff_ns, xoff_ns);
	ilkn_count(stats, rx_overflows,
		   ilkn_read_increase(hw, queue->hw.regs + ILKN_QUEUE_REG_OVERFLOWS,
				      &queue->last_overflows));
}

void ilkn_queue_sample(struct ilkn_queue *queue, enum ilkn_dir dir)
{
	const struct ilkn_ring *ring = queue->dir[dir].ring;

	if (ring && ring->running)
		ilkn_queue_read_counters(queue, dir);
}

void ilkn_queue_stop_ring(struct ilkn_queue *queue, enum ilkn_dir dir)
{
	struct ilkn_ring *ring = queue->dir[dir].ring;

	lockdep_assert_held(&ilkn_queue_port(queue)->lock);
	if (!ring->running)
		return;

	ilkn_ring_stop(ring);
	/* The primary counts for the whole channel */
	if (ilkn_hw_queue_is_secondary(&queue->hw))
		return;

	ilkn_queue_read_counters(queue, dir);
	if (dir == ILKN_RX)
		ilkn_count(&ilkn_queue_owner(queue, dir)->card_stats, rx_dropped,
			   ilkn_hw_queue_discards(&queue->hw));
}

bool ilkn_queue_is_waiting(const struct ilkn_queue *queue, enum ilkn_dir dir)
{
	const struct ilkn_ring *ring = queue->dir[dir].ring;

	if (!ring || !READ_ONCE(ring->enabled))
		return false;
	if (dir == ILKN_TX)
		return ilkn_ring_card_head(ring) != READ_ONCE(ring->tail);
	return ilkn_ring_card_head(ring) == READ_ONCE(ring->kicked);
}

bool ilkn_queue_note_progress(struct ilkn_queue *queue, enum ilkn_dir dir)
{
	struct ilkn_queue_dir *side = &queue->dir[dir];
	u16 head = ilkn_ring_card_head(side->ring);

	if (head == side->card_head && ilkn_queue_is_waiting(queue, dir))
		return false;

	side->card_head = head;
	side->last_progress = jiffies;
	return true;
}

/* A late event for the queue's previous channel is only spurious. */
void ilkn_queue_event(struct ilkn_queue *queue)
{
	struct ilkn_owner *tx, *rx;

	rcu_read_lock();
	tx = rcu_dereference(queue->dir[ILKN_TX].owner);
	rx = rcu_dereference(queue->dir[ILKN_RX].owner);
	if (tx || rx)
		ilkn_hw_queue_count_event(&queue->hw);
	if (tx)
		tx->ops->event(tx);
	if (rx && rx != tx)
		rx->ops->event(rx);
	rcu_read_unlock();
}
