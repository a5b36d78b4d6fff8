/* SPDX-License-Identifier: GPL-2.0-only */
/* The saved state of a receive FIFO. */
#include "internal.h"
#include "saved.h"

/*
 * A FIFO is saved as columns with a row for each record, so that a later
 * release can add a column. An unfinished packet is left out, as the loss of
 * the link voids it.
 */
enum { LENGTHS, FLAGS, USERS, DATA, STAMPS, COLUMNS };

/* The halves of the time and of the number, on a ring with RING_STAMP */
#define STAMP_CELLS 4

static const char *const column_names[COLUMNS] = {
    "fifo-lengths", "fifo-flags", "fifo-users", "fifo-data", "fifo-stamps",
};

static void append_cell(GByteArray *column, uint32_t value)
{
    value = htobe32(value);
    g_byte_array_append(column, (uint8_t *)&value, sizeof(value));
}

static uint32_t cell(IlknBytes column, size_t row)
{
    uint32_t value;

    memcpy(&value, column.data + row * sizeof(value), sizeof(value));
    return be32toh(value);
}

static void append_stamp(GByteArray *column, IlknStamp stamp)
{
    append_cell(column, stamp.time >> 32);
    append_cell(column, stamp.time);
    append_cell(column, stamp.number >> 32);
    append_cell(column, stamp.number);
}

static IlknStamp stamp_in(IlknBytes column, size_t row)
{
    size_t at = row * STAMP_CELLS;

    if (!column.size) {
        return (IlknStamp) { };
    }
    return (IlknStamp) {
        (uint64_t)cell(column, at) << 32 | cell(column, at + 1),
        (uint64_t)cell(column, at + 2) << 32 | cell(column, at + 3),
    };
}

static void save_fifo(const IlknRxRing *rx, IlknSaved *saved)
{
    const IlknFifo *fifo = &rx->fifo;
    GByteArray *column[COLUMNS];
    uint32_t offset = 0;

    for (unsigned i = 0; i < COLUMNS; i++) {
        column[i] = g_byte_array_new();
    }
    for (uint32_t row = 0; row < fifo->records; row++) {
        const IlknFifoRecord *record = ilkn_fifo_record(fifo, row);
        size_t at = column[DATA]->len;

        if (!record->flags) {
            break;
        }
        append_cell(column[LENGTHS], record->bytes);
        append_cell(column[FLAGS], record->flags);
        append_cell(column[USERS], record->user);
        if (rx->ring.stamped) {
            append_stamp(column[STAMPS], record->stamp);
        }
        if (record->bytes) {
            g_byte_array_set_size(column[DATA], at + record->bytes);
            ilkn_fifo_copy(fifo, offset, column[DATA]->data + at,
                           record->bytes);
        }
        offset += ROUND_UP(record->bytes, 8);
    }
    for (unsigned i = 0; i < COLUMNS; i++) {
        ilkn_saved_bytes(saved, column_names[i],
                         (IlknBytes) { column[i]->data, column[i]->len });
        g_byte_array_unref(column[i]);
    }
}

static bool load_record(IlknFifo *fifo, uint32_t bytes, uint32_t flags,
                        uint32_t user, IlknStamp stamp, IlknBytes *data)
{
    uint32_t errors = flags & ILKN_DESC_ERRORS;

    if (flags != (ILKN_DESC_EOP | errors) || user > UINT8_MAX ||
        bytes > MIN(data->size, ILKN_MAX_PACKET) || !bytes == !errors) {
        return false;
    }
    if (errors) {
        ilkn_fifo_push_error(fifo, errors, stamp);
        return true;
    }
    data->data += bytes;
    data->size -= bytes;
    return ilkn_fifo_push(fifo, data->data - bytes, bytes, true, user, stamp);
}

static void load_fifo(IlknRxRing *rx, IlknSaved *saved)
{
    IlknFifo *fifo = &rx->fifo;
    IlknBytes column[COLUMNS];
    size_t size;

    for (unsigned i = 0; i < COLUMNS; i++) {
        column[i] = ilkn_saved_bytes(saved, column_names[i], (IlknBytes) { });
    }
    size = column[LENGTHS].size;
    ilkn_saved_require(saved, size % sizeof(uint32_t) == 0 &&
                       column[FLAGS].size == size &&
                       column[USERS].size == size && column[STAMPS].size ==
                       (rx->ring.stamped ? STAMP_CELLS * size : 0),
                       "the columns of its FIFO differ in length");
    for (size_t row = 0;
         row < size / sizeof(uint32_t) && ilkn_saved_is_loading(saved); row++) {
        ilkn_saved_require(saved, load_record(fifo, cell(column[LENGTHS], row),
                                              cell(column[FLAGS], row),
                                              cell(column[USERS], row),
                                              stamp_in(column[STAMPS], row),
                                              &column[DATA]),
                           "record %zu of its FIFO is impossible", row);
    }
    ilkn_saved_require(saved, !column[DATA].size,
                       "its FIFO has data that is in no record");
}

void ilkn_state_fifo(IlknQueue *queue, IlknSaved *saved)
{
    if (ilkn_saved_is_saving(saved)) {
        save_fifo(&queue->rx, saved);
    } else if (ilkn_saved_is_loading(saved)) {
        load_fifo(&queue->rx, saved);
        ilkn_flow_set_fifo(queue->card, queue->channel, true,
                           queue->rx.ring.xoff);
    }
}
