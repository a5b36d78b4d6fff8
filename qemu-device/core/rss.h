/* SPDX-License-Identifier: GPL-2.0-only */
/* Receive-side scaling: which of a channel's rings takes a FIFO's packet. */
#ifndef ILKN_CORE_RSS_H
#define ILKN_CORE_RSS_H

#include "card.h"

#define ILKN_RSS_KEY_WORDS (ILKN_RSS_KEY_BYTES / ILKN_RSS_STRIDE)

typedef struct IlknQueue IlknQueue;

/* A primary queue's registers */
typedef struct IlknRss {
    uint32_t control;
    uint32_t key[ILKN_RSS_KEY_WORDS];
    uint32_t table[ILKN_RSS_TABLE_SIZE];
} IlknRss;

/**
 * struct IlknSteering - what is known of the packet at the front of a FIFO
 * @hashed: the next two are known
 * @hash: its hash
 * @hash_type: ILKN_HASH_*
 * @begun: a ring has some of it, and so gets the rest
 * @dropping: that ring has stopped
 * @entry: that ring, as the table names it
 */
typedef struct IlknSteering {
    bool hashed;
    uint32_t hash;
    uint8_t hash_type;
    bool begun;
    bool dropping;
    uint16_t entry;
} IlknSteering;

/* Whether QUEUE_REG_RSS may have this value, and whether the table may */
bool ilkn_rss_is_control(uint32_t value);
bool ilkn_rss_is_entry(const IlknCard *card, uint32_t value);
void ilkn_rss_write_control(IlknQueue *queue, uint32_t value);
void ilkn_rss_write_entry(IlknQueue *queue, unsigned index, uint32_t value);

/* These take a primary queue whose RX ring is running. */
/* All that its FIFO has is too little of a packet to hash. */
bool ilkn_rss_awaits_header(const IlknQueue *queue);
/* The queue for the FIFO's front record, or NULL while that has to wait. */
IlknQueue *ilkn_rss_steer(IlknQueue *queue);
/* Call when the RX ring of its secondary number @index has ended. */
void ilkn_rss_lose_ring(IlknQueue *queue, unsigned index);

#endif
