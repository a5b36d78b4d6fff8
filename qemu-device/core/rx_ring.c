/* SPDX-License-Identifier: GPL-2.0-only */
/* An RX ring's lifetime, and the way of bursts into its FIFO. */
#include "internal.h"

void ilkn_rx_ring_update_xoff(IlknRxRing *rx)
{
    IlknQueue *queue = rx->ring.queue;
    IlknCard *card = queue->card;
    uint32_t level = rx->fifo.level;
    bool xoff = rx->ring.xoff ? level > ilkn_active(card, ILKN_SET_XON_LEVEL)
                              : level >= ilkn_active(card, ILKN_SET_XOFF_LEVEL);

    xoff = xoff && !ilkn_rss_awaits_header(queue);
    if (xoff != rx->ring.xoff) {
        ilkn_ring_set_xoff(&rx->ring, xoff);
        ilkn_flow_set_fifo(card, queue->channel, true, xoff);
    }
}

bool ilkn_rx_ring_queue_delivery(IlknRxRing *rx)
{
    if (!ilkn_rx_can_deliver(rx)) {
        return false;
    }
    ILKN_LIST_ADD(&rx->ring.queue->card->delivering, rx, delivering);
    return true;
}

void ilkn_rx_ring_start(IlknRxRing *rx)
{
    IlknQueue *queue = rx->ring.queue;
    IlknRxRing *primary = &queue->primary->rx;
    IlknCard *card = queue->card;

    rx->filled = 0;
    rx->sum = 0;
    rx->written_back = 0;
    rx->source = ilkn_ring_is_running(&primary->ring) ? primary : NULL;
    TAILQ_INSERT_TAIL(&card->rx_rings, rx, running);
    if (rx != primary) {
        return;
    }
    rx->overflows = 0;
    rx->discards = 0;
    rx->seen_boundary = false;
    rx->steering = (IlknSteering) { };
    ilkn_rx_packed_start(rx);
    ilkn_fifo_create(&rx->fifo, card->build.fifo_size);
    ilkn_reassembly_abandon(&rx->reassembly);
    ilkn_flow_set_fifo(card, queue->channel, true, false);
}

void ilkn_rx_ring_make_packed(IlknRxRing *rx)
{
    IlknRing *ring = &rx->ring;

    ring->packed = true;
    ring->cache = g_realloc_n(ring->cache, ILKN_CACHED_DESCS,
                              ilkn_ring_slot_size(ring));
    rx->steering = (IlknSteering) { };
}

static void cut_off_secondaries(IlknRxRing *rx)
{
    IlknRxRing *other;

    TAILQ_FOREACH(other, &rx->ring.queue->card->rx_rings, running) {
        if (other->source == rx) {
            other->source = NULL;
        }
    }
}

void ilkn_rx_ring_end(IlknRxRing *rx)
{
    IlknRxRing *source = g_steal_pointer(&rx->source);
    IlknQueue *queue = rx->ring.queue;
    IlknCard *card = queue->card;

    ILKN_LIST_DROP(&card->rx_rings, rx, running);
    if (ilkn_is_secondary(queue)) {
        if (source) {
            ilkn_rss_lose_ring(source->ring.queue, queue->index);
        }
        return;
    }
    if (queue->secondaries) {
        cut_off_secondaries(rx);
    }
    ilkn_rx_packed_end(rx);
    rx->discards += ilkn_fifo_destroy(&rx->fifo);
    ILKN_LIST_DROP(&card->delivering, rx, delivering);
    ilkn_flow_set_fifo(card, queue->channel, false, false);
}

void ilkn_rx_ring_doorbell(IlknRxRing *rx)
{
    if (rx->source && ilkn_rx_ring_queue_delivery(rx->source)) {
        ilkn_kick(rx->ring.queue->card);
    }
}

void ilkn_rx_rings_apply_levels(IlknCard *card)
{
    IlknRxRing *rx;

    TAILQ_FOREACH(rx, &card->rx_rings, running) {
        if (rx->source == rx) {
            ilkn_rx_ring_update_xoff(rx);
            ilkn_rx_ring_queue_delivery(rx);
        }
    }
}

static void report_error(IlknRxRing *rx, uint16_t error)
{
    ilkn_fifo_push_error(&rx->fifo, error, rx->ring.stamped ?
                         ilkn_stamp_error(rx->ring.queue->card) :
                         (IlknStamp) { });
    ilkn_rx_ring_update_xoff(rx);
    ilkn_rx_ring_queue_delivery(rx);
}

void ilkn_rx_rings_report_gap(IlknCard *card, uint16_t error)
{
    IlknRxRing *rx;

    TAILQ_FOREACH(rx, &card->rx_rings, running) {
        if (rx->source == rx) {
            ilkn_reassembly_abandon(&rx->reassembly);
            report_error(rx, error);
        }
    }
}

static void store_burst(IlknRxRing *rx, const IlknBurst *burst,
                        const uint8_t *data)
{
    IlknCard *card = rx->ring.queue->card;
    bool has_user = ilkn_active(card, ILKN_SET_MULTI_USE) == ILKN_HW_USE_USER;
    IlknStamp stamp = { };

    if (burst->sop && rx->ring.stamped) {
        stamp = ilkn_stamp_packet(card, burst);
    }
    if (!ilkn_fifo_push(&rx->fifo, data, burst->length, burst->eop,
                        has_user ? burst->user_byte : 0, stamp)) {
        rx->overflows++;
        card->link.overflows++;
        ilkn_reassembly_abandon(&rx->reassembly);
        report_error(rx, ILKN_DESC_OVERFLOW);
        return;
    }
    ilkn_rx_ring_update_xoff(rx);
    if (burst->eop || rx->ring.xoff ||
        rx->fifo.level >= ILKN_DELIVER_THRESHOLD) {
        ilkn_rx_ring_queue_delivery(rx);
    }
}

/* Counts a packet at its EOP, if the ring was not running for all of it. */
static void count_drop(IlknRxRing *rx, const IlknBurst *burst)
{
    rx->seen_boundary |= burst->sop;
    if (burst->eop) {
        rx->drops += !burst->error &&
                     !(rx->seen_boundary && ilkn_ring_is_running(&rx->ring));
        rx->seen_boundary = true;
    }
}

void ilkn_rx_rings_take_burst(IlknCard *card, const IlknBurst *burst,
                              const uint8_t *data)
{
    static const uint16_t error_of_fault[] = {
        [ILKN_PACKET_MISSING_SOP] = ILKN_DESC_SEQUENCE,
        [ILKN_PACKET_MISSING_EOP] = ILKN_DESC_SEQUENCE,
        [ILKN_PACKET_ERROR_EOP] = ILKN_DESC_ABORTED,
        [ILKN_PACKET_TOO_LONG] = ILKN_DESC_TOO_LONG,
        [ILKN_PACKET_BURST_TOO_LONG] = ILKN_DESC_DAMAGED,
    };
    IlknQueue *queue = burst->channel < card->build.channels ?
                       card->queue_of_channel[burst->channel] : NULL;
    IlknReassemblyStep step;

    card->clock.rx_packets += burst->sop;
    if (queue) {
        count_drop(&queue->rx, burst);
    }
    if (!queue || !ilkn_ring_is_running(&queue->rx.ring)) {
        card->link.unclaimed_bursts++;
        card->link.unclaimed_channel = ILKN_WHICH_VALID | burst->channel;
        return;
    }
    step = ilkn_reassemble(&queue->rx.reassembly, burst, queue->max_packet);
    if (step.abort_previous) {
        card->link.eop_errors++;
        report_error(&queue->rx, error_of_fault[ILKN_PACKET_MISSING_EOP]);
    }
    if (step.fault) {
        card->link.sop_errors += step.fault == ILKN_PACKET_MISSING_SOP;
        report_error(&queue->rx, error_of_fault[step.fault]);
    } else if (step.keep) {
        store_burst(&queue->rx, burst, data);
    }
}
