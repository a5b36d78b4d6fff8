/* SPDX-License-Identifier: GPL-2.0-only */
/* The saved state of the vectors, the queues and their rings. */
#include "internal.h"
#include "saved.h"

#define RING_ALIGNMENT      64
#define HEAD_ALIGNMENT      4
#define MAX_TIMER_NS        (UINT16_MAX * SCALE_US)

static void address(IlknSaved *saved, const char *name, uint64_t *addr,
                    unsigned alignment)
{
    ILKN_SAVED(saved, name, *addr);
    ilkn_saved_require(saved, *addr % alignment == 0,
                       "%s 0x%" PRIx64 " is not a multiple of %u", name, *addr,
                       alignment);
}

/* Big-endian, without the zeros at the end */
static void words(IlknSaved *saved, const char *name, uint32_t *word,
                  size_t count)
{
    g_autofree uint32_t *stored = g_new0(uint32_t, count);
    IlknBytes bytes = { (uint8_t *)stored, 0 };

    for (size_t i = 0; i < count; i++) {
        stored[i] = htobe32(word[i]);
        bytes.size = word[i] ? (i + 1) * sizeof(*word) : bytes.size;
    }
    bytes = ilkn_saved_bytes(saved, name, bytes);
    ilkn_saved_require(saved, bytes.size % sizeof(*word) == 0 &&
                       bytes.size <= count * sizeof(*word),
                       "%s cannot have %zu bytes", name, bytes.size);
    if (ilkn_saved_is_loading(saved) && bytes.size) {
        memcpy(stored, bytes.data, bytes.size);
        for (size_t i = 0; i < count; i++) {
            word[i] = be32toh(stored[i]);
        }
    }
}

static void ring_size(IlknSaved *saved, uint32_t *size, bool in_use)
{
    ILKN_SAVED_UP_TO(saved, "size", *size, ILKN_MAX_RING);
    ilkn_saved_require(saved, (!*size && !in_use) ||
                       (is_power_of_2(*size) && *size >= ILKN_MIN_RING),
                       "no ring has size %u", *size);
}

void ilkn_state_vectors(IlknCard *card, IlknSaved *saved)
{
    for (unsigned index = 0; index < card->build.vectors; index++) {
        IlknVector *vector = &card->vector[index];

        ilkn_saved_enter(saved, "vector%u", index);
        ILKN_SAVED(saved, "enabled", vector->enabled);
        address(saved, "addr", &vector->addr, RING_ALIGNMENT);
        ring_size(saved, &vector->size, vector->enabled);
        ILKN_SAVED(saved, "posted", vector->posted);
        ILKN_SAVED(saved, "acknowledged", vector->acknowledged);
        ILKN_SAVED(saved, "link-event", vector->link_event_pending);
        ILKN_SAVED(saved, "test-event", vector->test_event_pending);
        ILKN_SAVED(saved, "false-event", vector->false_event_pending);
        ILKN_SAVED_UP_TO(saved, "false-event-word", vector->false_event,
                         ILKN_EVENT_PHASE - 1);
        if (ilkn_saved_is_loading(saved)) {
            card->vectors_with_events |= BIT_ULL(index);
        }
    }
}

static IlknQueue *primary_of_channel(const IlknQueue *queue)
{
    const IlknCard *card = queue->card;

    return queue->channel < card->build.channels ?
           card->queue_of_channel[queue->channel] : NULL;
}

static void start(IlknRing *ring, IlknSaved *saved, bool halted)
{
    const char *wrong_flags = ilkn_queue_check_flags(ring);
    IlknQueue *queue = ring->queue;
    IlknQueue *primary = primary_of_channel(queue);

    ilkn_saved_require(saved, ilkn_is_secondary(queue) ? !!primary
                                                       : primary == queue,
                       "it is active, and its queue has no channel");
    ilkn_saved_require(saved, !wrong_flags, "%s", wrong_flags);
    ilkn_saved_require(saved, queue->channel <= UINT8_MAX ||
                       ilkn_active(queue->card, ILKN_SET_MULTI_USE) ==
                       ILKN_HW_USE_CHANNEL,
                       "channel %u needs HW_USE_CHANNEL", queue->channel);
    if (ilkn_saved_is_loading(saved)) {
        ilkn_queue_join(queue);
        ilkn_ring_start(ring);
        if (halted) {
            ilkn_ring_set_halted(ring);
        }
    }
}

static void indices(IlknRing *ring, IlknSaved *saved)
{
    bool unpublished = ILKN_LIST_HOLDS(ring, unpublished);
    uint16_t outstanding;

    ILKN_SAVED(saved, "tail", ring->tail);
    if (!ring->active) {
        return;
    }
    ILKN_SAVED(saved, "head", ring->head);
    ILKN_SAVED(saved, "published", ring->published);
    ILKN_SAVED(saved, "unpublished", unpublished);
    outstanding = ring->tail - ring->published;
    ilkn_saved_require(saved, outstanding <= ring->size &&
                       (uint16_t)(ring->head - ring->published) <= outstanding,
                       "published %u, head %u and tail %u do not fit %u slots",
                       ring->published, ring->head, ring->tail, ring->size);
    if (ilkn_saved_is_loading(saved)) {
        ring->fetched = ring->head;
        ILKN_LIST_DROP(&ring->queue->card->unpublished, ring, unpublished);
        if (unpublished) {
            ilkn_ring_complete(ring, ring->head);
        }
    }
}

/* Times are saved as durations, which suit any clock. */
static void timer(IlknCard *card, IlknSaved *saved, const char *name,
                  IlknTimer *timer)
{
    uint64_t left = 0;

    if (ilkn_timer_is_pending(timer)) {
        left = MAX(timer->deadline - ilkn_card_now(card), 1);
    }
    ILKN_SAVED_UP_TO(saved, name, left, MAX_TIMER_NS);
    if (ilkn_saved_is_loading(saved) && left) {
        ilkn_timer_start(card, timer, left);
    }
}

static void arming(IlknRing *ring, IlknSaved *saved)
{
    ILKN_SAVED_UP_TO(saved, "armed", ring->armed, ring->active);
    if (!ring->armed) {
        return;
    }
    ILKN_SAVED_UP_TO(saved, "armed-head", ring->armed_head, ILKN_ARM_TX_HEAD);
    timer(ring->queue->card, saved, "moderation-ns", &ring->moderation);
}

static void flow_control(IlknRing *ring, IlknSaved *saved)
{
    uint64_t ns = ilkn_ring_xoff_ns(ring);

    ILKN_SAVED_UP_TO(saved, "xoff", ring->xoff, ilkn_ring_is_running(ring));
    ILKN_SAVED(saved, "xoff-count", ring->xoff_count);
    ILKN_SAVED(saved, "xoff-ns", ns);
    if (ilkn_saved_is_loading(saved)) {
        ring->xoff_ns = ns;
        ring->xoff_since = ilkn_card_now(ring->queue->card);
    }
}

static void any_ring(IlknRing *ring, IlknSaved *saved)
{
    bool active = ring->active, halted = ring->halted;

    ILKN_SAVED_UP_TO(saved, "packed", ring->packed,
                     ilkn_can_pack(ring->queue->card));
    ILKN_SAVED(saved, "active", active);
    ILKN_SAVED_UP_TO(saved, "halted", halted, active);
    address(saved, "addr", &ring->addr, RING_ALIGNMENT);
    address(saved, "head-addr", &ring->head_addr, HEAD_ALIGNMENT);
    ring_size(saved, &ring->size, active);
    ILKN_SAVED_UP_TO(saved, "coalesce", ring->coalesce,
                     ring->queue->card->build.coalesce ? UINT32_MAX : 0);
    if (active) {
        start(ring, saved, halted);
    }
    indices(ring, saved);
    arming(ring, saved);
    flow_control(ring, saved);
}

/*
 * A packet that is partly sent starts again from its descriptors. The peer
 * drops the first part when it loses the link, so the packet arrives once.
 */
static void tx_ring(IlknTxRing *tx, IlknSaved *saved)
{
    ilkn_saved_enter(saved, "queue%u.tx", tx->ring.queue->index);
    any_ring(&tx->ring, saved);
    ILKN_SAVED(saved, "sent-len", tx->records.sent_len);
    ILKN_SAVED(saved, "sent-packets", tx->records.sent_packets);
    ILKN_SAVED(saved, "sent-bytes", tx->records.sent_bytes);
    ILKN_SAVED(saved, "refused", tx->records.refused);
    if (tx->ring.active) {
        ILKN_SAVED_UP_TO(saved, "stamp-unwritten", tx->unwritten,
                         tx->ring.head != tx->ring.published);
    }
    if (tx->ring.active && tx->unwritten) {
        ILKN_SAVED(saved, "sop-time", tx->sop_time);
    }
    if (!ilkn_ring_is_running(&tx->ring)) {
        return;
    }
    ILKN_SAVED(saved, "segments-sent", tx->segments_sent);
    if (ilkn_saved_is_loading(saved)) {
        tx->chain_end = tx->source = tx->ring.head;
        ilkn_scheduler_update(tx);
    }
}

/* The cache has completions that are not yet written, and the open buffer. */
static void rx_descriptors(IlknRxRing *rx, IlknSaved *saved)
{
    IlknRing *ring = &rx->ring;
    struct ilkn_desc *first;
    uint16_t completed = ring->head - rx->written_back;
    size_t slot = ilkn_ring_slot_size(ring);
    IlknBytes bytes;
    unsigned count;
    uint32_t used;

    ILKN_SAVED_UP_TO(saved, "unwritten", completed,
                     (uint16_t)(ring->head - ring->published));
    if (!ring->halted) {
        ILKN_SAVED(saved, "sum", rx->sum);
        ILKN_SAVED(saved, "filled", rx->filled);
    }
    rx->written_back = ring->head - completed;
    first = ilkn_ring_desc(ring, rx->written_back);
    count = completed + ((rx->filled || rx->records.open) && !ring->halted);
    bytes = (IlknBytes) { (uint8_t *)first, count * slot };
    bytes = ilkn_saved_bytes(saved, "descriptors", bytes);

    ilkn_saved_require(saved, bytes.size == count * slot &&
                       rx->written_back % ILKN_CACHED_DESCS + count <=
                       ILKN_CACHED_DESCS &&
                       count <= (uint16_t)(ring->tail - rx->written_back),
                       "its descriptors do not match its indices");
    if (!ilkn_saved_is_loading(saved) || !count) {
        return;
    }
    memcpy(first, bytes.data, bytes.size);
    ring->fetched = rx->written_back + count;
    used = rx->records.open ? ILKN_RECORD_HEADER + rx->records.open
                            : rx->filled;
    ilkn_saved_require(saved, !used || (used % 8 == 0 &&
                       !(rx->filled && rx->records.open) &&
                       used < le32toh(ilkn_ring_desc(ring, ring->head)->len)),
                       "filled %u does not fit its buffer", used);
}

static void steering(IlknRxRing *rx, IlknSaved *saved)
{
    IlknSteering *steering = &rx->steering;
    IlknCard *card = rx->ring.queue->card;
    bool may = card->build.secondaries && !rx->ring.packed;

    ILKN_SAVED_UP_TO(saved, "hashed-front", steering->hashed, may);
    ILKN_SAVED(saved, "hash", steering->hash);
    ILKN_SAVED_UP_TO(saved, "hash-type", steering->hash_type, ILKN_HASH_L4);
    ILKN_SAVED_UP_TO(saved, "begun", steering->begun, !rx->ring.packed);
    ILKN_SAVED_UP_TO(saved, "dropping", steering->dropping, may);
    ILKN_SAVED(saved, "entry", steering->entry);
    ilkn_saved_require(saved, ilkn_rss_is_entry(card, steering->entry),
                       "entry %u is no secondary queue", steering->entry);
}

static void rx_records(IlknRxRing *rx, IlknSaved *saved)
{
    IlknRxRecords *records = &rx->records;

    ILKN_SAVED_UP_TO(saved, "open", records->open, ILKN_MAX_PACKET);
    ILKN_SAVED(saved, "packets", records->packets);
    ILKN_SAVED(saved, "bytes", records->bytes);
    ILKN_SAVED(saved, "first-time", records->first.time);
    ILKN_SAVED(saved, "first-number", records->first.number);
    ILKN_SAVED(saved, "last-time", records->last.time);
    ILKN_SAVED(saved, "last-number", records->last.number);
    ILKN_SAVED(saved, "due", records->due);
    timer(rx->ring.queue->card, saved, "delay-ns", &records->delay);
}

static void rx_ring(IlknRxRing *rx, IlknSaved *saved)
{
    IlknRing *ring = &rx->ring;
    IlknQueue *queue = ring->queue;

    ilkn_saved_enter(saved, "queue%u.rx", queue->index);
    ILKN_SAVED_UP_TO(saved, "checksum", ring->checksum,
                     queue->card->build.checksum);
    ILKN_SAVED_UP_TO(saved, "stamped", ring->stamped,
                     queue->card->build.rx_stamp);
    ILKN_SAVED_UP_TO(saved, "hashed", ring->hashed,
                     !!queue->card->build.secondaries);
    any_ring(ring, saved);
    ILKN_SAVED(saved, "overflows", rx->overflows);
    ILKN_SAVED(saved, "discards", rx->discards);
    ILKN_SAVED(saved, "drops", rx->drops);
    ILKN_SAVED(saved, "seen-boundary", rx->seen_boundary);
    if (ring->packed && ilkn_ring_is_running(ring)) {
        rx_records(rx, saved);
    }
    if (ring->active) {
        rx_descriptors(rx, saved);
    }
    if (!ilkn_ring_is_running(ring)) {
        return;
    }
    if (ilkn_is_secondary(queue)) {
        bool cut_off = !rx->source;

        ILKN_SAVED(saved, "cut-off", cut_off);
        rx->source = cut_off ? NULL : rx->source;
    } else {
        steering(rx, saved);
        ilkn_state_fifo(queue, saved);
    }
}

static void rss(IlknQueue *queue, IlknSaved *saved)
{
    IlknRss *rss = &queue->rss;

    ILKN_SAVED(saved, "rss", rss->control);
    ilkn_saved_require(saved, ilkn_rss_is_control(rss->control),
                       "rss 0x%x is impossible", rss->control);
    words(saved, "rss-key", rss->key, ILKN_RSS_KEY_WORDS);
    words(saved, "rss-table", rss->table, ILKN_RSS_TABLE_SIZE);
    for (unsigned i = 0; i < ILKN_RSS_TABLE_SIZE; i++) {
        ilkn_saved_require(saved, ilkn_rss_is_entry(queue->card, rss->table[i]),
                           "entry %u is no secondary queue", rss->table[i]);
    }
}

static void binding(IlknQueue *queue, IlknSaved *saved)
{
    IlknCard *card = queue->card;
    bool owner = primary_of_channel(queue) == queue;

    ILKN_SAVED_UP_TO(saved, "channel", queue->channel, ILKN_MAX_CHANNELS - 1);
    ILKN_SAVED_UP_TO(saved, "vector", queue->vector, card->build.vectors - 1);
    ILKN_SAVED_UP_TO(saved, "owns-channel", owner,
                     queue->channel < card->build.channels &&
                     !ilkn_is_secondary(queue));
    if (owner && ilkn_saved_is_loading(saved)) {
        ilkn_saved_require(saved, !card->queue_of_channel[queue->channel],
                           "channel %u belongs to another queue",
                           queue->channel);
        card->queue_of_channel[queue->channel] = queue;
    }
}

static void one_queue(IlknQueue *queue, IlknSaved *saved)
{
    bool event = ILKN_LIST_HOLDS(queue, waiting);

    ilkn_saved_enter(saved, "queue%u", queue->index);
    binding(queue, saved);
    ILKN_SAVED_UP_TO(saved, "priority", queue->priority, ILKN_MAX_PRIORITY);
    queue->weight = ilkn_saved_number(saved, "weight", queue->weight, 1, 1,
                                      ILKN_MAX_WEIGHT);
    queue->max_packet = ilkn_saved_number(saved, "max-packet",
                                          queue->max_packet, ILKN_MAX_PACKET, 1,
                                          ILKN_MAX_PACKET);
    if (ilkn_can_pack(queue->card)) {
        ILKN_SAVED_UP_TO(saved, "pack-delay", queue->pack_delay, UINT16_MAX);
    }
    if (queue->card->build.secondaries && !ilkn_is_secondary(queue)) {
        rss(queue, saved);
    }
    tx_ring(&queue->tx, saved);
    rx_ring(&queue->rx, saved);

    ilkn_saved_enter(saved, "queue%u", queue->index);
    ILKN_SAVED_UP_TO(saved, "event", event,
                     queue->tx.ring.active || queue->rx.ring.active);
    if (event && ilkn_saved_is_loading(saved)) {
        ilkn_event_raise_queue(queue);
    }
}

void ilkn_state_queues(IlknCard *card, IlknSaved *saved)
{
    for (unsigned index = 0; index < ilkn_queue_count(card); index++) {
        one_queue(&card->queue[index], saved);
    }
    if (ilkn_saved_is_loading(saved)) {
        ilkn_rx_rings_apply_levels(card);
    }
}
