/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A packed TX ring. Its records may be an untrusted program's, so a bad one
 * ends its chain and does not halt the ring.
 */
#include "internal.h"

static void end_chain(IlknTxRing *tx)
{
    tx->records.left = 0;
    tx->staged = 0;
    ilkn_tx_ring_skip(tx, tx->unread);
    ilkn_tx_ring_complete_chain(tx);
}

static bool start_chain(IlknTxRing *tx)
{
    IlknTxRecords *records = &tx->records;

    if (!ilkn_tx_ring_take_chain(tx)) {
        return false;
    }
    records->chain_len = tx->unread;
    records->packet_len = 0;
    /* Only a saved state can have sent some already. */
    ilkn_tx_ring_skip(tx, MIN(records->sent_len, tx->unread));
    records->left = tx->unread;
    return true;
}

static bool refuse_record(IlknTxRing *tx)
{
    tx->ring.queue->card->scheduler.offloaded += ILKN_RECORD_HEADER +
                                                 tx->staged;
    tx->records.refused = true;
    end_chain(tx);
    return false;
}

bool ilkn_tx_packed_start_packet(IlknTxRing *tx)
{
    IlknTxRecords *records = &tx->records;
    struct ilkn_hw_record header;
    uint32_t length, padding;

    if (!records->left && !start_chain(tx)) {
        return false;
    }
    if (records->left < sizeof(header)) {
        return refuse_record(tx);
    }
    /* The last record's padding comes first. */
    padding = -records->packet_len % 8;
    if ((padding && !ilkn_tx_ring_take_bytes(tx, &header, padding)) ||
        !ilkn_tx_ring_take_bytes(tx, &header, sizeof(header))) {
        return false;
    }
    records->left -= sizeof(header);
    length = le32toh(header.data_len);
    if (!length || length > MIN(records->left, tx->ring.queue->max_packet) ||
        header.record_flags || header.spare) {
        return refuse_record(tx);
    }
    records->left -= MIN(ROUND_UP(length, 8), records->left);
    records->packet_len = tx->left = length;
    tx->user = header.user_byte;
    return true;
}

void ilkn_tx_packed_packet_sent(IlknTxRing *tx)
{
    IlknTxRecords *records = &tx->records;

    records->sent_len = records->chain_len - records->left;
    records->sent_packets++;
    records->sent_bytes += records->packet_len;
    if (!records->left) {
        end_chain(tx);
    }
}

struct ilkn_desc ilkn_tx_packed_take_completion(IlknTxRing *tx)
{
    IlknTxRecords sent = tx->records;

    tx->records = (IlknTxRecords) { };
    return (struct ilkn_desc) {
        .totals = { htole32(sent.sent_packets), htole32(sent.sent_bytes) },
        .len = htole32(sent.sent_len),
        .flags = htole16(ILKN_DESC_EOP |
                         (sent.refused ? ILKN_DESC_ABORTED : 0)),
    };
}
