/* SPDX-License-Identifier: GPL-2.0-only */
/* Packed rings, whose buffers hold records: a header, then data and padding. */
#ifndef ILKN_CORE_PACKED_H
#define ILKN_CORE_PACKED_H

#include "clock.h"
#include "timer.h"

#define ILKN_RECORD_HEADER  ((uint32_t)sizeof(struct ilkn_hw_record))
#define ILKN_LONGEST_RECORD (ILKN_RECORD_HEADER + ILKN_MAX_PACKET)

/**
 * struct IlknRxRecords - what the buffer at the head of a packed RX ring holds
 * @open: the data of its first record, while that has no header yet
 * @packets: the good packets that end in it
 * @bytes: the data in its finished records
 * @first: the stamp of the first of those
 * @last: and of the last
 * @due: QUEUE_REG_PACK_DELAY has passed since the first
 * @delay: sets @due
 */
typedef struct IlknRxRecords {
    uint32_t open;
    uint32_t packets;
    uint32_t bytes;
    IlknStamp first;
    IlknStamp last;
    bool due;
    IlknTimer delay;
} IlknRxRecords;

/**
 * struct IlknTxRecords - how far a packed TX ring has got in its chain
 * @chain_len: the chain's bytes
 * @left: those after the latest record that was taken, and after its padding
 * @packet_len: the length of that record's packet
 * @sent_len: QUEUE_REG_SENT_LEN
 * @sent_packets: QUEUE_REG_SENT_PACKETS
 * @sent_bytes: QUEUE_REG_SENT_BYTES
 * @refused: the chain has ended at a bad record
 */
typedef struct IlknTxRecords {
    uint32_t chain_len;
    uint32_t left;
    uint32_t packet_len;
    uint32_t sent_len;
    uint32_t sent_packets;
    uint32_t sent_bytes;
    bool refused;
} IlknTxRecords;

#endif
