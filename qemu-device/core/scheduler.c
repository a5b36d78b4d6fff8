/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The transmit scheduler: strict priorities, and within each a deficit round
 * robin, counted in bytes. A channel that sends more than its quantum sends
 * less in later turns, so the shares hold in packet mode too. A channel's rings
 * take turns packet by packet.
 */
#include "internal.h"

/* One burst may read a whole packet, so word times do not bound a run. */
#define OFFLOAD_BUDGET (1 * MiB)

static IlknTxChannel *channel_of(const IlknTxRing *tx)
{
    return &tx->ring.queue->primary->tx_channel;
}

static bool channel_is_xon(const IlknTxRing *tx)
{
    const IlknQueue *queue = tx->ring.queue;

    return !test_bit(queue->channel, queue->card->flow.peer_xoff);
}

static bool current_may_send(IlknCard *card)
{
    return ilkn_active(card, ILKN_SET_TX_MODE) == ILKN_HW_MODE_PACKET_FINISH ||
           (!card->flow.link_xoff && channel_is_xon(card->scheduler.current));
}

IlknTxRing *ilkn_scheduler_held_packet(IlknCard *card)
{
    IlknTxRing *current = card->scheduler.current;

    return current && !current_may_send(card) ? current : NULL;
}

static void leave_round(IlknTxChannel *channel)
{
    IlknScheduler *scheduler = &channel->queue->card->scheduler;
    unsigned priority = channel->queue->priority;

    ILKN_LIST_DROP(&scheduler->ready[priority], channel, ready);
    if (TAILQ_EMPTY(&scheduler->ready[priority])) {
        scheduler->ready_priorities &= ~BIT(priority);
    }
}

static void join_round(IlknTxChannel *channel)
{
    IlknScheduler *scheduler = &channel->queue->card->scheduler;
    unsigned priority = channel->queue->priority;

    ILKN_LIST_ADD(&scheduler->ready[priority], channel, ready);
    scheduler->ready_priorities |= BIT(priority);
}

static IlknTxRing *ring_with_work(const IlknTxChannel *channel)
{
    IlknTxRing *tx;

    if (channel->open) {
        return channel->open;
    }
    TAILQ_FOREACH(tx, &channel->rings, sharing) {
        if (ilkn_tx_ring_has_work(tx)) {
            return tx;
        }
    }
    return NULL;
}

static void update_round(IlknTxChannel *channel, bool xon)
{
    if (xon && ring_with_work(channel)) {
        join_round(channel);
    } else {
        leave_round(channel);
        channel->credit = MIN(channel->credit, 0);
    }
}

void ilkn_scheduler_update(IlknTxRing *tx)
{
    IlknTxChannel *channel = channel_of(tx);
    bool all_held = channel->queue->card->scheduler.all_held;
    bool xon;

    if (TAILQ_EMPTY(&channel->rings)) {
        return;
    }
    xon = channel_is_xon(tx);
    update_round(channel, xon);
    TAILQ_FOREACH(tx, &channel->rings, sharing) {
        ilkn_ring_set_xoff(&tx->ring, !xon || all_held);
    }
}

void ilkn_scheduler_update_hold(IlknCard *card)
{
    IlknScheduler *scheduler = &card->scheduler;
    bool packet_held = ilkn_scheduler_held_packet(card);
    bool held = !ilkn_link_may_send(card) || card->flow.link_xoff ||
                card->cable_stalled || packet_held;
    IlknTxRing *tx;

    scheduler->current_was_held |= packet_held;
    if (held != scheduler->all_held) {
        scheduler->all_held = held;
        TAILQ_FOREACH(tx, &card->tx_rings, running) {
            ilkn_scheduler_update(tx);
        }
    }
}

void ilkn_card_set_stalled(IlknCard *card, bool stalled)
{
    card->cable_stalled = stalled;
    ilkn_scheduler_update_hold(card);
}

void ilkn_card_hold_data(IlknCard *card, bool hold)
{
    card->data_held = hold;
}

void ilkn_scheduler_set_priority(IlknQueue *queue, unsigned priority)
{
    leave_round(&queue->tx_channel);
    queue->priority = priority;
    ilkn_scheduler_update(&queue->tx);
}

void ilkn_scheduler_add(IlknTxRing *tx)
{
    IlknTxChannel *channel = channel_of(tx);

    if (TAILQ_EMPTY(&channel->rings)) {
        channel->credit = 0;
    }
    TAILQ_INSERT_TAIL(&channel->rings, tx, sharing);
    ilkn_scheduler_update(tx);
}

void ilkn_scheduler_remove(IlknTxRing *tx)
{
    IlknTxChannel *channel = channel_of(tx);
    IlknQueue *queue = tx->ring.queue;
    IlknCard *card = queue->card;
    IlknScheduler *scheduler = &card->scheduler;

    ILKN_LIST_DROP(&channel->rings, tx, sharing);
    if (channel->open == tx) {
        channel->open = NULL;
    }
    update_round(channel, channel_is_xon(tx));
    if (scheduler->eop_pending == tx) {
        /* The packet will never complete, so it must not arrive either. */
        ilkn_tx_abort_eop(&card->link.tx);
        scheduler->eop_pending = NULL;
    }
    if (tx->open && !test_bit(queue->channel, scheduler->to_abort)) {
        assign_bit(queue->channel, scheduler->to_abort, true);
        scheduler->aborts++;
    }
    if (scheduler->current == tx) {
        scheduler->current = NULL;
        ilkn_scheduler_update_hold(card);
    }
    ilkn_kick(card);
}

void ilkn_scheduler_apply_settings(IlknCard *card)
{
    IlknScheduler *scheduler = &card->scheduler;
    unsigned narrow = MIN(card->build.channels, UINT8_MAX + 1);

    if (ilkn_active(card, ILKN_SET_TX_MODE) == ILKN_HW_MODE_INTERLEAVED) {
        scheduler->current = NULL;
    }
    if (ilkn_active(card, ILKN_SET_MULTI_USE) != ILKN_HW_USE_CHANNEL) {
        /* Cut to 8 bits, these numbers would hit other channels. */
        bitmap_assign(scheduler->to_abort, narrow, card->build.channels, false);
        scheduler->aborts = bitmap_count_one(scheduler->to_abort, narrow);
    }
    ilkn_scheduler_update_hold(card);
}

void ilkn_scheduler_reset(IlknCard *card)
{
    IlknScheduler *scheduler = &card->scheduler;

    *scheduler = (IlknScheduler) { .to_abort = scheduler->to_abort };
    bitmap_zero(scheduler->to_abort, card->build.channels);
    for (unsigned priority = 0; priority <= ILKN_MAX_PRIORITY; priority++) {
        TAILQ_INIT(&scheduler->ready[priority]);
    }
}

bool ilkn_scheduler_has_burst(IlknCard *card)
{
    IlknScheduler *scheduler = &card->scheduler;

    if (!ilkn_link_may_send(card) || card->data_held ||
        card->link.drain.pause) {
        return false;
    }
    if (scheduler->current) {
        return current_may_send(card) && ilkn_dma_is_allowed(card);
    }
    return scheduler->aborts ||
           (scheduler->ready_priorities && !card->flow.link_xoff &&
            ilkn_dma_is_allowed(card));
}

static void make_abort_burst(IlknCard *card, IlknBurst *burst, uint8_t *data)
{
    IlknScheduler *scheduler = &card->scheduler;

    burst->channel = find_next_bit(scheduler->to_abort, card->build.channels,
                                   0);
    burst->length = 8;
    burst->eop = true;
    burst->error = true;
    memset(data, 0, burst->length);
    assign_bit(burst->channel, scheduler->to_abort, false);
    scheduler->aborts--;
}

static IlknTxRing *next_ring(IlknCard *card)
{
    IlknScheduler *scheduler = &card->scheduler;
    unsigned priority = 31 - clz32(scheduler->ready_priorities);

    for (;;) {
        IlknTxChannel *channel = TAILQ_FIRST(&scheduler->ready[priority]);

        if (channel->credit <= 0) {
            channel->credit += channel->queue->weight *
                               ilkn_active(card, ILKN_SET_BURST_MAX);
        }
        if (channel->credit > 0) {
            IlknTxRing *tx = ring_with_work(channel);

            /* A channel leaves the round when it has none. */
            g_assert(tx);
            return tx;
        }
        leave_round(channel);
        join_round(channel);
    }
}

static void charge(IlknCard *card, IlknTxRing *tx, const IlknBurst *burst)
{
    IlknScheduler *scheduler = &card->scheduler;
    IlknTxChannel *channel = channel_of(tx);
    bool interleaved = ilkn_active(card, ILKN_SET_TX_MODE) ==
                       ILKN_HW_MODE_INTERLEAVED;

    if (burst->eop && scheduler->current && scheduler->current_was_held) {
        ilkn_drain_end_held_packet(card);
    }
    scheduler->current_was_held &= !burst->sop;
    scheduler->current = interleaved || burst->eop ? NULL : tx;
    scheduler->eop_pending = burst->eop ? tx : NULL;
    channel->open = burst->eop ? NULL : tx;
    if (burst->eop && TAILQ_NEXT(tx, sharing)) {
        TAILQ_REMOVE(&channel->rings, tx, sharing);
        TAILQ_INSERT_TAIL(&channel->rings, tx, sharing);
    }
    channel->credit -= burst->length;
    if (channel->credit <= 0 && !scheduler->current) {
        leave_round(channel);
    }
}

bool ilkn_scheduler_next_burst(void *opaque, IlknBurst *burst, uint8_t *data)
{
    IlknCard *card = opaque;
    IlknScheduler *scheduler = &card->scheduler;

    while (scheduler->offloaded < OFFLOAD_BUDGET &&
           ilkn_scheduler_has_burst(card)) {
        IlknTxRing *tx = scheduler->current;
        bool taken;

        if (!tx && scheduler->aborts) {
            make_abort_burst(card, burst, data);
            return true;
        }
        tx = tx ?: next_ring(card);
        taken = ilkn_tx_ring_take_burst(tx, burst, data);
        if (taken) {
            charge(card, tx, burst);
        }
        update_round(channel_of(tx), channel_is_xon(tx));
        if (taken) {
            ilkn_flow_count_burst(card, burst->length);
            return true;
        }
    }
    return false;
}

/* The transmitter ends each burst before it asks for the next. */
void ilkn_scheduler_packet_sent(void *opaque, unsigned channel, uint64_t tag)
{
    IlknCard *card = opaque;
    IlknTxRing *tx = card->scheduler.eop_pending;

    if (tx) {
        card->scheduler.eop_pending = NULL;
        ilkn_tx_ring_packet_sent(tx);
    }
}
