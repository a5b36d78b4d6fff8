/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A packed RX ring. Whole packets are gathered, so that many share one DMA. One
 * that cannot wait for its end, or fits no buffer, starts a buffer of its own
 * and gets its header last.
 */
#include "internal.h"

static uint32_t record_size(uint32_t bytes)
{
    return ILKN_RECORD_HEADER + ROUND_UP(bytes, 8);
}

static void delay_ended(void *opaque)
{
    IlknRxRing *rx = opaque;

    rx->records.due = true;
    ilkn_rx_ring_doorbell(rx);
}

void ilkn_rx_packed_start(IlknRxRing *rx)
{
    rx->records = (IlknRxRecords) {
        .delay = { .expire = delay_ended, .opaque = rx },
    };
}

static void forget_buffer(IlknRxRing *rx)
{
    ilkn_timer_cancel(rx->ring.queue->card, &rx->records.delay);
    ilkn_rx_packed_start(rx);
}

void ilkn_rx_packed_end(IlknRxRing *rx)
{
    rx->discards += rx->records.packets;
    forget_buffer(rx);
}

/* The record at the front of the FIFO, if it should leave now. */
static const IlknFifoRecord *ready_record(const IlknRxRing *rx)
{
    const IlknFifoRecord *front = ilkn_fifo_front(&rx->fifo);

    if (!front || front->flags || rx->ring.xoff) {
        return front;
    }
    return !rx->filled && front->bytes >= ILKN_DELIVER_THRESHOLD ? front : NULL;
}

bool ilkn_rx_packed_has_work(const IlknRxRing *rx)
{
    return ready_record(rx) || (rx->records.due && rx->filled);
}

static struct ilkn_hw_record add_record(IlknRxRing *rx,
                                        const IlknFifoRecord *record,
                                        uint32_t bytes, uint16_t flags)
{
    IlknRxRecords *records = &rx->records;

    if (!rx->filled) {
        records->first = record->stamp;
    }
    records->last = record->stamp;
    records->packets += !flags;
    records->bytes += bytes;
    records->open = 0;
    rx->filled += record_size(bytes);
    return (struct ilkn_hw_record) {
        .data_len = htole32(ilkn_defects_report(rx->ring.queue->card,
                                                ILKN_LIE_RECORD, bytes)),
        .record_flags = htole16(flags),
        .user_byte = flags & ILKN_DESC_ERRORS ? 0 : record->user,
        .card_time = htole64(record->stamp.time),
        .sop_count = htole64(record->stamp.number),
    };
}

static void complete_buffer(IlknRxRing *rx, struct ilkn_desc *desc,
                            uint16_t flags)
{
    struct ilkn_rx_stamp *stamps = (struct ilkn_rx_stamp *)(desc + 1);
    const IlknRxRecords *records = &rx->records;

    ilkn_rx_complete(rx, desc, flags, records->last);
    desc->totals.packets = htole32(records->packets);
    desc->totals.bytes = htole32(records->bytes);
    stamps[1].arrival = htole64(records->first.time);
    stamps[1].number = htole64(records->first.number);
    stamps[2] = (struct ilkn_rx_stamp) { };
    forget_buffer(rx);
}

/* Call when the buffer has gained records, of which the last had @flags. */
static void complete_or_wait(IlknRxRing *rx, struct ilkn_desc *desc,
                             uint16_t flags)
{
    IlknRxRecords *records = &rx->records;
    IlknQueue *queue = rx->ring.queue;

    if (flags != ILKN_DESC_EOP ||
        rx->filled + record_size(1) > le32toh(desc->len)) {
        complete_buffer(rx, desc, flags);
    } else if (!queue->pack_delay) {
        records->due = true;
    } else if (!records->due && !ilkn_timer_is_pending(&records->delay)) {
        ilkn_timer_start(queue->card, &records->delay,
                         queue->pack_delay * SCALE_US);
    }
}

static bool fits_whole(const IlknFifoRecord *record, uint32_t room)
{
    return record && record->flags && record_size(record->bytes) <= room;
}

static uint32_t gather_records(IlknRxRing *rx, struct ilkn_desc *desc)
{
    uint32_t start = rx->filled, used = 0;
    uint32_t room = MIN(le32toh(desc->len) - start, ILKN_LONGEST_RECORD);
    uint8_t *gathered = rx->ring.queue->card->records;
    const IlknFifoRecord *record;
    uint16_t flags = ILKN_DESC_EOP;

    while (flags == ILKN_DESC_EOP &&
           fits_whole(record = ilkn_fifo_front(&rx->fifo), room - used)) {
        uint32_t size = record_size(record->bytes);
        uint8_t *to = gathered + used;
        struct ilkn_hw_record header =
            add_record(rx, record, record->bytes,
                       record->flags & ILKN_DESC_ERRORS);

        memset(to + size - 8, 0, 8);
        memcpy(to, &header, sizeof(header));
        ilkn_fifo_copy(&rx->fifo, 0, to + sizeof(header), record->bytes);
        flags = ilkn_fifo_pop(&rx->fifo, record->bytes);
        used += size;
    }
    if (ilkn_rx_write(rx, desc, start, gathered, used)) {
        complete_or_wait(rx, desc, flags);
    }
    return used;
}

static uint32_t stream_record(IlknRxRing *rx, struct ilkn_desc *desc)
{
    static const uint8_t padding[8];
    uint32_t at = ILKN_RECORD_HEADER + rx->records.open;
    uint32_t room = le32toh(desc->len) - at, bytes = room;
    const uint8_t *data = ilkn_fifo_peek(&rx->fifo, &bytes);
    IlknFifoRecord record = *ilkn_fifo_front(&rx->fifo);
    struct ilkn_hw_record header;
    uint16_t flags;

    if (!ilkn_rx_write(rx, desc, at, data, bytes) ||
        !ilkn_rx_write(rx, desc, at + bytes, padding, -bytes % 8)) {
        return 0;
    }
    flags = ilkn_fifo_pop(&rx->fifo, bytes);
    rx->records.open += bytes;
    if (!flags && bytes < room) {
        return bytes;
    }
    header = add_record(rx, &record, rx->records.open,
                        flags ? 0 : ILKN_HW_RECORD_MORE);
    if (ilkn_rx_write(rx, desc, 0, &header, sizeof(header))) {
        complete_or_wait(rx, desc, flags);
    }
    return bytes;
}

uint32_t ilkn_rx_packed_deliver(IlknRxRing *rx, struct ilkn_desc *desc)
{
    const IlknFifoRecord *record = ready_record(rx);
    uint32_t bytes = 0;

    if (fits_whole(record, le32toh(desc->len) - rx->filled) &&
        (!rx->records.open || record->flags & ILKN_DESC_ERRORS)) {
        bytes = gather_records(rx, desc);
    } else if (rx->filled) {
        complete_buffer(rx, desc, ILKN_DESC_EOP);
    } else {
        bytes = stream_record(rx, desc);
    }
    /* Only an XOFF that lasts may hurry an unfinished packet out. */
    if (!rx->ring.halted) {
        ilkn_rx_ring_update_xoff(rx);
    }
    return bytes;
}
