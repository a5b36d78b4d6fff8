/* SPDX-License-Identifier: GPL-2.0-only */
/* From the FIFOs into the host's buffers, and the completions for those. */
#include "internal.h"

/* Work in one call, in bytes: well above what one block can bring. */
#define DELIVER_BUDGET      (256 * KiB)
#define COST_OF_DMA         256

static bool has_buffer(const IlknRing *ring)
{
    bool can_fetch = ilkn_is_instant(ring->queue->card);

    return ring->head != (can_fetch ? ring->tail : ring->fetched);
}

static bool is_dropping(const IlknRxRing *rx, const IlknFifoRecord *front)
{
    return rx->steering.dropping && !(front->flags & ILKN_DESC_ERRORS);
}

/* The ring that can take something from @rx's FIFO now, or NULL. */
static IlknRxRing *next_target(IlknRxRing *rx)
{
    const IlknFifoRecord *front;
    IlknQueue *target;

    if (rx->ring.packed) {
        return !rx->ring.halted && has_buffer(&rx->ring) &&
               ilkn_rx_packed_has_work(rx) ? rx : NULL;
    }
    front = ilkn_fifo_front(&rx->fifo);
    if (!front) {
        return NULL;
    }
    if (is_dropping(rx, front)) {
        return rx;
    }
    target = ilkn_rss_steer(rx->ring.queue);
    return target && has_buffer(&target->rx.ring) ? &target->rx : NULL;
}

bool ilkn_rx_can_deliver(IlknRxRing *rx)
{
    return next_target(rx);
}

/* Completions gather in the cache, which never spans the ring's wrap. */
void ilkn_rx_ring_write_back(IlknRxRing *rx)
{
    IlknRing *ring = &rx->ring;
    uint16_t count = ring->head - rx->written_back;
    uint64_t addr = ilkn_ring_slot_addr(ring, rx->written_back);

    if (!count) {
        return;
    }
    if (ilkn_post_ordered(ring->queue->card, &ring->in_flight, addr,
                          ilkn_ring_desc(ring, rx->written_back),
                          count * ilkn_ring_slot_size(ring))) {
        rx->written_back = ring->head;
    } else {
        ring->head = rx->written_back;
        ilkn_ring_halt(ring, "DMA error writing completions at 0x%" PRIx64,
                       addr);
    }
}

/* The descriptor at the head, or NULL if the ring halts. */
static struct ilkn_desc *current_buffer(IlknRxRing *rx)
{
    IlknRing *ring = &rx->ring;
    struct ilkn_desc *desc = ilkn_ring_desc(ring, ring->head);
    uint16_t allowed = ring->queue->card->build.flush ? ILKN_DESC_FLUSH : 0;
    uint32_t length, longest = ilkn_ring_longest_buffer(ring);

    if (ring->head == ring->fetched || !(ring->head % ILKN_CACHED_DESCS)) {
        ilkn_rx_ring_write_back(rx);
    }
    if (ring->halted ||
        (ring->head == ring->fetched && !ilkn_ring_fetch(ring, ring->head))) {
        return NULL;
    }
    length = le32toh(desc->len);
    if (length < ILKN_MIN_RX_BUFFER || length > longest || length % 8) {
        ilkn_ring_halt(ring, "descriptor %u has length %u, not a multiple of 8 "
                       "from %u to %u", ring->head, length, ILKN_MIN_RX_BUFFER,
                       longest);
    } else if (le16toh(desc->flags) & ~allowed || desc->user ||
               desc->reserved) {
        ilkn_ring_halt(ring, "descriptor %u sets reserved bits", ring->head);
    }
    return ring->halted ? NULL : desc;
}

/* A flush read follows every write, so a stop never has one left to make. */
static bool write_data(IlknRing *ring, const struct ilkn_desc *desc,
                       uint64_t addr, const uint8_t *data, uint32_t bytes)
{
    IlknCard *card = ring->queue->card;
    uint8_t ignored;

    if (!(le16toh(desc->flags) & ILKN_DESC_FLUSH)) {
        return ilkn_post_data(card, &ring->in_flight, addr, data, bytes);
    }
    if (!ilkn_post_ordered(card, &ring->in_flight, addr, data, bytes)) {
        return false;
    }
    /* The read pushes the write ahead of it. */
    ilkn_posted_drain(card, &ring->in_flight);
    return ilkn_dma_read(card, addr + bytes - 1, &ignored, sizeof(ignored));
}

bool ilkn_rx_write(IlknRxRing *rx, const struct ilkn_desc *desc,
                   uint32_t offset, const void *data, uint32_t bytes)
{
    uint64_t addr = le64toh(desc->addr) + offset;

    if (bytes && !write_data(&rx->ring, desc, addr, data, bytes)) {
        ilkn_ring_halt(&rx->ring, "DMA error writing a buffer at 0x%" PRIx64,
                       addr);
        return false;
    }
    return true;
}

void ilkn_rx_complete(IlknRxRing *rx, struct ilkn_desc *desc, uint16_t flags,
                      IlknStamp stamp)
{
    IlknRing *ring = &rx->ring;
    IlknCard *card = ring->queue->card;

    *desc = (struct ilkn_desc) {
        .len = htole32(ilkn_defects_report(card, ILKN_LIE_LENGTH, rx->filled)),
        .flags = htole16(ilkn_defects_report(card, ILKN_LIE_FLAGS, flags)),
    };
    if (ring->stamped) {
        *(struct ilkn_rx_stamp *)(desc + 1) = (struct ilkn_rx_stamp) {
            .arrival = htole64(stamp.time),
            .number = htole64(stamp.number),
        };
    }
    rx->filled = 0;
    ilkn_ring_complete(ring, ring->head + 1);
}

static void complete_buffer(IlknRxRing *rx, struct ilkn_desc *desc,
                            const IlknFifoRecord *record, uint16_t flags,
                            uint64_t now)
{
    const IlknSteering *steering = &rx->source->steering;
    IlknRing *ring = &rx->ring;

    ilkn_rx_complete(rx, desc, flags, record->stamp);
    desc->user = record->user;
    if (ring->checksum) {
        desc->sum = htole16(rx->sum);
    }
    if (ring->hashed) {
        desc->rss.hash_type = htole16(steering->hash_type);
        desc->rss.hash = htole32(steering->hash);
    }
    if (!ring->checksum && !ring->hashed && !ring->stamped) {
        desc->time = htole64(now);
    }
    rx->sum = flags ? 0 : rx->sum;
}

/* Makes one DMA's worth of progress, and returns the bytes that it moved. */
static uint32_t deliver_piece(IlknRxRing *rx, struct ilkn_desc *desc,
                              uint64_t now)
{
    IlknRxRing *source = rx->source;
    uint32_t room = le32toh(desc->len) - rx->filled, bytes = room;
    const uint8_t *data = ilkn_fifo_peek(&source->fifo, &bytes);
    IlknFifoRecord record;
    uint16_t flags;

    if (!ilkn_rx_write(rx, desc, rx->filled, data, bytes)) {
        return 0;
    }
    if (rx->ring.checksum) {
        /* Only a packet's last piece can have an odd length. */
        rx->sum = ilkn_checksum_add(rx->sum, data, bytes);
    }
    record = *ilkn_fifo_front(&source->fifo);
    flags = ilkn_fifo_pop(&source->fifo, bytes);
    rx->filled += bytes;
    source->steering.begun = true;
    if (flags || bytes == room) {
        complete_buffer(rx, desc, &record, flags, now);
    }
    if (flags) {
        source->steering = (IlknSteering) { };
    }
    return bytes;
}

static void drop_piece(IlknRxRing *rx)
{
    if (ilkn_fifo_pop(&rx->fifo, ilkn_fifo_front(&rx->fifo)->bytes)) {
        rx->discards++;
        rx->steering = (IlknSteering) { };
    }
}

static uint32_t deliver(IlknRxRing *rx, IlknRxRing *target, uint64_t now)
{
    struct ilkn_desc *desc;

    if (rx->steering.dropping) {
        drop_piece(rx);
        return 0;
    }
    desc = current_buffer(target);
    if (!desc) {
        return 0;
    }
    return rx->ring.packed ? ilkn_rx_packed_deliver(rx, desc)
                           : deliver_piece(target, desc, now);
}

bool ilkn_card_can_deliver(IlknCard *card)
{
    return !TAILQ_EMPTY(&card->delivering) && ilkn_posted_has_room(card) &&
           ilkn_dma_is_allowed(card);
}

void ilkn_card_deliver(IlknCard *card)
{
    int budget = DELIVER_BUDGET;
    uint64_t now;

    if (!ilkn_card_can_deliver(card)) {
        return;
    }
    now = ilkn_clock(card);
    while (budget > 0 && ilkn_card_can_deliver(card)) {
        IlknRxRing *rx = TAILQ_FIRST(&card->delivering), *target;

        ILKN_LIST_DROP(&card->delivering, rx, delivering);
        while (budget > 0 && (target = next_target(rx))) {
            budget -= COST_OF_DMA + deliver(rx, target, now);
        }
        if (!rx->ring.halted) {
            ilkn_rx_ring_update_xoff(rx);
            ilkn_rx_ring_queue_delivery(rx);
        }
    }
}
