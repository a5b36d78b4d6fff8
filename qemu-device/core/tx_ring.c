/* SPDX-License-Identifier: GPL-2.0-only */
/* A TX ring: descriptor chains in, bursts out. */
#include "internal.h"

static uint32_t stage_size(const IlknTxRing *tx)
{
    return tx->ring.packed ? 16 * KiB : 2 * ILKN_MAX_BURST;
}

void ilkn_tx_ring_start(IlknTxRing *tx)
{
    tx->chain_end = 0;
    tx->source = 0;
    tx->left = 0;
    tx->open = false;
    tx->partial_chain = false;
    tx->staged = 0;
    tx->segments_sent = 0;
    tx->unwritten = false;
    tx->records = (IlknTxRecords) { };
    tx->stage = g_malloc(stage_size(tx));
    TAILQ_INSERT_TAIL(&tx->ring.queue->card->tx_rings, tx, running);
    ilkn_scheduler_add(tx);
}

void ilkn_tx_ring_end(IlknTxRing *tx)
{
    ILKN_LIST_DROP(&tx->ring.queue->card->tx_rings, tx, running);
    ilkn_scheduler_remove(tx);
    g_clear_pointer(&tx->stage, g_free);
    ilkn_offload_free(&tx->offload);
}

void ilkn_tx_ring_doorbell(IlknTxRing *tx)
{
    IlknCard *card = tx->ring.queue->card;

    tx->partial_chain = false;
    ilkn_scheduler_update(tx);
    card->cable_ops->doorbell(card->cable,
                              (uint16_t)(tx->ring.tail - tx->ring.head));
}

static bool may_have_chain(IlknTxRing *tx)
{
    return tx->chain_end != tx->ring.tail && !tx->partial_chain &&
           (ilkn_is_instant(tx->ring.queue->card) ||
            ilkn_prefetch_has_chain(tx));
}

bool ilkn_tx_ring_has_work(IlknTxRing *tx)
{
    return ilkn_ring_is_running(&tx->ring) &&
           (tx->left || ilkn_offload_has_more(&tx->offload) ||
            tx->records.left || may_have_chain(tx));
}

void ilkn_tx_ring_complete_chain(IlknTxRing *tx)
{
    tx->segments_sent = 0;
    tx->unwritten = tx->wants_stamp || tx->ring.packed;
    ilkn_ring_complete(&tx->ring, tx->chain_end);
}

void ilkn_tx_ring_packet_sent(IlknTxRing *tx)
{
    if (tx->ring.packed) {
        ilkn_tx_packed_packet_sent(tx);
    } else if (ilkn_offload_has_more(&tx->offload)) {
        tx->segments_sent++;
    } else {
        ilkn_tx_ring_complete_chain(tx);
    }
}

/* An EOP can leave while bus mastering is off, so this comes apart from it. */
void ilkn_tx_ring_write_back(IlknTxRing *tx)
{
    IlknRing *ring = &tx->ring;
    struct ilkn_desc done;
    uint64_t addr;

    if (!tx->unwritten) {
        return;
    }
    tx->unwritten = false;
    addr = ilkn_ring_slot_addr(ring, ring->head - 1);
    done = ring->packed ? ilkn_tx_packed_take_completion(tx) :
           (struct ilkn_desc) { .time = htole64(tx->sop_time) };
    if (!ilkn_post_ordered(ring->queue->card, &ring->in_flight, addr, &done,
                           ring->packed ? sizeof(done) : sizeof(done.time))) {
        ilkn_ring_halt(ring, "DMA error writing %s at 0x%" PRIx64,
                       ring->packed ? "totals" : "a stamp", addr);
    }
}

static bool has_legal_flags(IlknRing *ring, uint16_t flags)
{
    return !(flags & ~ILKN_DESC_EOP) ||
           (flags == (ILKN_DESC_EOP | ILKN_DESC_STAMP) && !ring->packed &&
            ilkn_can_stamp_tx(ring->queue->card));
}

static bool check_descriptor(IlknRing *ring, uint16_t index, uint32_t so_far)
{
    const struct ilkn_desc *desc = ilkn_ring_desc(ring, index);
    uint32_t length = le32toh(desc->len);

    if (!length) {
        ilkn_ring_halt(ring, "descriptor %u has length 0", index);
    } else if (length > ilkn_ring_longest_buffer(ring) - so_far) {
        ilkn_ring_halt(ring, "descriptor %u makes its %s longer than %u bytes",
                       index, ring->packed ? "chain" : "packet",
                       ilkn_ring_longest_buffer(ring));
    } else if (!has_legal_flags(ring, le16toh(desc->flags)) || desc->reserved) {
        ilkn_ring_halt(ring, "descriptor %u sets reserved bits", index);
    }
    return !ring->halted;
}

static bool asks_for_offload(IlknRing *ring, uint16_t index)
{
    const struct ilkn_desc *desc = ilkn_ring_desc(ring, index);

    return le16toh(desc->flags) == ILKN_DESC_OFFLOAD && !desc->len &&
           !desc->reserved && !ring->packed &&
           ring->queue->card->build.checksum;
}

static bool find_chain(IlknTxRing *tx)
{
    IlknRing *ring = &tx->ring;
    uint16_t first = tx->chain_end;
    uint32_t length = 0;

    for (unsigned links = 0; links < ILKN_MAX_CHAIN; links++) {
        uint16_t index = first + links;
        const struct ilkn_desc *desc = ilkn_ring_desc(ring, index);

        if (index == ring->tail) {
            tx->partial_chain = true;
            return false;
        }
        if (index == ring->fetched && !ilkn_ring_fetch(ring, first)) {
            return false;
        }
        if (index == first && asks_for_offload(ring, index)) {
            continue;
        }
        if (!check_descriptor(ring, index, length)) {
            return false;
        }
        length += le32toh(desc->len);
        if (le16toh(desc->flags) & ILKN_DESC_EOP) {
            tx->chain_end = index + 1;
            tx->unread = length;
            tx->wants_stamp = le16toh(desc->flags) & ILKN_DESC_STAMP;
            tx->user = ilkn_ring_desc(ring, first)->user;
            tx->source = first;
            tx->source_offset = 0;
            return true;
        }
    }
    ilkn_ring_halt(ring, "the chain at descriptor %u is longer than %u", first,
                   ILKN_MAX_CHAIN);
    return false;
}

bool ilkn_tx_ring_take_chain(IlknTxRing *tx)
{
    ilkn_tx_ring_write_back(tx);
    return !tx->ring.halted && find_chain(tx);
}

/* With @to NULL, it only passes over the bytes. */
static bool read_chain(IlknTxRing *tx, uint8_t *to, uint32_t wanted)
{
    IlknRing *ring = &tx->ring;

    for (uint32_t done = 0, bytes; done < wanted; done += bytes) {
        const struct ilkn_desc *desc = ilkn_ring_desc(ring, tx->source);
        uint64_t addr = le64toh(desc->addr) + tx->source_offset;
        uint32_t in_buffer = le32toh(desc->len) - tx->source_offset;

        bytes = MIN(in_buffer, wanted - done);
        if (to && !ilkn_prefetch_read(tx, addr, to + done, bytes)) {
            ilkn_ring_halt(ring, "DMA error reading a buffer at 0x%" PRIx64,
                           addr);
            return false;
        }
        tx->unread -= bytes;
        tx->source_offset += bytes;
        if (bytes == in_buffer) {
            ilkn_prefetch_release(tx, tx->source++);
            tx->source_offset = 0;
        }
    }
    return true;
}

void ilkn_tx_ring_skip(IlknTxRing *tx, uint32_t bytes)
{
    read_chain(tx, NULL, bytes);
}

static bool fill_stage(IlknTxRing *tx)
{
    uint32_t kept = tx->staged;
    uint32_t bytes = MIN(tx->unread, stage_size(tx) - kept);

    if (kept) {
        memmove(tx->stage, tx->ahead, kept);
    }
    tx->ahead = tx->stage;
    tx->staged += bytes;
    return read_chain(tx, tx->stage + kept, bytes);
}

bool ilkn_tx_ring_take_bytes(IlknTxRing *tx, void *to, uint32_t bytes)
{
    if (tx->staged < bytes && !fill_stage(tx)) {
        return false;
    }
    memcpy(to, tx->ahead, bytes);
    tx->ahead += bytes;
    tx->staged -= bytes;
    return true;
}

/* A checksum comes before the bytes that it covers, so all are read first. */
static bool load_offload(IlknTxRing *tx)
{
    IlknRing *ring = &tx->ring;
    uint16_t index = tx->source++;
    const struct ilkn_offload *request = &ilkn_ring_desc(ring, index)->offload;
    const char *wrong = request->mss && !ring->queue->card->build.segment ?
                        "this card does not segment" :
                        ilkn_offload_begin(&tx->offload, request, tx->left);

    if (wrong) {
        ilkn_ring_halt(ring, "offload descriptor %u: %s", index, wrong);
        return false;
    }
    ring->queue->card->scheduler.offloaded += tx->left;
    return read_chain(tx, tx->offload.packet, tx->left);
}

static bool start_packet(IlknTxRing *tx)
{
    if (tx->ring.packed) {
        return ilkn_tx_packed_start_packet(tx);
    }
    if (!ilkn_offload_has_more(&tx->offload)) {
        if (!ilkn_tx_ring_take_chain(tx)) {
            return false;
        }
        tx->left = tx->unread;
        if (!asks_for_offload(&tx->ring, tx->source)) {
            return true;
        }
        if (!load_offload(tx)) {
            return false;
        }
        /* Only a saved state can have sent some already. */
        ilkn_offload_skip(&tx->offload, tx->segments_sent);
    }
    tx->ahead = ilkn_offload_next(&tx->offload, &tx->left);
    tx->staged = tx->left;
    return true;
}

bool ilkn_tx_ring_take_burst(IlknTxRing *tx, IlknBurst *burst, uint8_t *data)
{
    IlknQueue *queue = tx->ring.queue;
    IlknCard *card = queue->card;
    unsigned length;

    if (!tx->left && !start_packet(tx)) {
        return false;
    }
    length = ilkn_burst_size(&card->link.tx.settings, tx->left);
    if (!ilkn_tx_ring_take_bytes(tx, data, length)) {
        return false;
    }
    tx->left -= length;

    burst->length = length;
    burst->channel = queue->channel;
    burst->sop = !tx->open;
    burst->eop = !tx->left;
    if (burst->sop) {
        tx->sop_time = card->clock.on_lanes;
    }
    if (ilkn_active(card, ILKN_SET_MULTI_USE) == ILKN_HW_USE_USER) {
        burst->user_byte = tx->user;
    }
    tx->open = !burst->eop;
    return true;
}
