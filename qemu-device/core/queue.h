/* SPDX-License-Identifier: GPL-2.0-only */
/* Queues, their two descriptor rings, and the scheduler that serves them. */
#ifndef ILKN_CORE_QUEUE_H
#define ILKN_CORE_QUEUE_H

#include "../protocol/reassembly.h"
#include "fifo.h"
#include "offload.h"
#include "packed.h"
#include "rss.h"
#include "timing.h"

/* Holds any chain, and divides every ring size. */
#define ILKN_CACHED_DESCS ILKN_MAX_CHAIN
/* An open packet gathers this much in the FIFO before it is worth a DMA. */
#define ILKN_DELIVER_THRESHOLD 4096

typedef struct IlknRead IlknRead;

TAILQ_HEAD(IlknRingList, IlknRing);
TAILQ_HEAD(IlknTxRingList, IlknTxRing);
TAILQ_HEAD(IlknRxRingList, IlknRxRing);
TAILQ_HEAD(IlknTxChannelList, IlknTxChannel);

/**
 * struct IlknRing - what the two directions share
 * @queue: the queue that it is part of
 * @name: "TX" or "RX"
 * @addr: the bus address of the descriptors
 * @head_addr: that of the head word
 * @size: in descriptors
 * @coalesce: RING_REG_COALESCE
 * @checksum: RX completions carry a sum, and not a time
 * @stamped: each RX slot has a second half, for a struct ilkn_rx_stamp
 * @hashed: RX completions carry a hash, and not a time
 * @packed: its buffers hold records
 * @active: the guest has started it
 * @halted: it has met an error, and waits to be stopped
 * @stop: pending from the guest's stop until the ring ends
 * @in_flight: its posted writes that have not landed
 * @published: the head as the guest can see it, once those have
 * @head: the first descriptor that is not complete
 * @fetched: the first that is not in @cache
 * @tail: the first that the guest has not posted
 * @cache: ILKN_CACHED_DESCS slots, while it is active
 * @fetch: the read that brings more of them, or NULL
 * @unpublished: its place in the card's list
 * @armed: the guest wants an event
 * @armed_head: the head that the guest had then seen
 * @moderation: delays that event
 * @xoff: flow control holds it
 * @xoff_count: times that this began
 * @xoff_ns: how long it has lasted, without the present spell
 * @xoff_since: when the present spell began
 *
 * Indices count descriptors, modulo 65536.
 */
typedef struct IlknRing {
    IlknQueue *queue;
    const char *name;

    uint64_t addr;
    uint64_t head_addr;
    uint32_t size;
    uint32_t coalesce;
    bool checksum;
    bool stamped;
    bool hashed;
    bool packed;
    bool active;
    bool halted;
    IlknDelay stop;
    unsigned in_flight;

    uint16_t published;
    uint16_t head;
    uint16_t fetched;
    uint16_t tail;
    void *cache;
    IlknRead *fetch;
    TAILQ_ENTRY(IlknRing) unpublished;

    bool armed;
    uint16_t armed_head;
    IlknTimer moderation;

    bool xoff;
    uint64_t xoff_count;
    uint64_t xoff_ns;
    int64_t xoff_since;
} IlknRing;

/**
 * struct IlknTxRing - a TX ring, and the packet that it is sending
 * @ring: the ring
 * @running: its place in the card's list
 * @sharing: its place in its channel's list
 * @chain_end: the descriptor after the latest chain that was taken
 * @left: bytes of the packet that are not yet in a burst
 * @open: its SOP has gone
 * @user: its user byte
 * @partial_chain: only part of the next chain is posted
 * @source: the descriptor whose buffer is being read
 * @source_offset: how much of that buffer has been read
 * @unread: bytes of the chain that have not been read
 * @prefetched: for each cached descriptor, the read of its buffer, or NULL
 * @stage: room for data that is read ahead, so that a burst does not cost a DMA
 * @ahead: the next byte to send, in @stage or in the packet of @offload
 * @staged: bytes that are ready there
 * @offload: checksums and segmentation
 * @segments_sent: those of the chain at the head that have left whole
 * @sop_time: when its SOP left
 * @wants_stamp: the latest chain that was taken has DESC_STAMP
 * @unwritten: the chain before the head is still to get its stamp or its totals
 * @records: on a packed ring, how far the chain has got
 */
typedef struct IlknTxRing {
    IlknRing ring;
    TAILQ_ENTRY(IlknTxRing) running;
    TAILQ_ENTRY(IlknTxRing) sharing;

    uint16_t chain_end;
    uint32_t left;
    bool open;
    uint8_t user;
    bool partial_chain;

    uint16_t source;
    uint32_t source_offset;
    uint32_t unread;
    IlknRead *prefetched[ILKN_CACHED_DESCS];
    uint8_t *stage;
    const uint8_t *ahead;
    uint32_t staged;
    IlknOffload offload;
    uint16_t segments_sent;
    uint64_t sop_time;
    bool wants_stamp;
    bool unwritten;
    IlknTxRecords records;
} IlknTxRing;

/**
 * struct IlknTxChannel - a channel, as the scheduler sees it
 * @queue: its primary queue
 * @rings: its TX rings that are running, with the last to send at the end
 * @open: the one whose packet has begun, which keeps the others out, or NULL
 * @credit: bytes left in its turn
 * @ready: its place in the scheduler's round
 */
typedef struct IlknTxChannel {
    IlknQueue *queue;
    struct IlknTxRingList rings;
    IlknTxRing *open;
    int32_t credit;
    TAILQ_ENTRY(IlknTxChannel) ready;
} IlknTxChannel;

/**
 * struct IlknRxRing - an RX ring and, in a primary queue, its FIFO
 * @ring: the ring
 * @running: its place in the card's list
 * @delivering: likewise
 * @reassembly: the state of its channel's packets
 * @fifo: what has arrived, and is not yet in a buffer
 * @source: the ring whose FIFO feeds it, while both are running
 * @steering: where the packet at the front of @fifo goes
 * @records: on a packed ring, what the buffer at the head holds
 * @filled: bytes in the buffer at the head
 * @sum: the checksum of the packet so far
 * @written_back: completions before this one are in guest memory
 * @overflows: QUEUE_REG_OVERFLOWS
 * @discards: QUEUE_REG_DISCARDS
 * @drops: QUEUE_REG_DROPS
 * @seen_boundary: an SOP or an EOP has come since the ring started
 */
typedef struct IlknRxRing {
    IlknRing ring;
    TAILQ_ENTRY(IlknRxRing) running;
    TAILQ_ENTRY(IlknRxRing) delivering;
    IlknReassembly reassembly;
    IlknFifo fifo;
    struct IlknRxRing *source;
    IlknSteering steering;
    IlknRxRecords records;
    uint32_t filled;
    uint16_t sum;
    uint16_t written_back;
    uint64_t overflows;
    uint64_t discards;
    uint64_t drops;
    bool seen_boundary;
} IlknRxRing;

struct IlknQueue {
    IlknCard *card;
    unsigned index;
    uint32_t channel;
    uint32_t vector;
    uint32_t weight;
    uint32_t priority;
    uint32_t max_packet;
    uint32_t pack_delay;
    IlknRss rss;
    IlknQueue *primary;                /* NULL in a secondary that is stopped */
    unsigned secondaries;              /* those of which it is the primary */
    TAILQ_ENTRY(IlknQueue) waiting;    /* for room in the event ring */
    IlknTxChannel tx_channel;
    IlknTxRing tx;
    IlknRxRing rx;
};

/**
 * struct IlknScheduler - chooses whose burst goes next
 * @ready: for each priority, the channels that have work and are XON
 * @ready_priorities: a mask of those lists that are not empty
 * @current: in packet mode, the ring that has the link until its packet ends
 * @current_was_held: by XOFF, at some time in that packet
 * @eop_pending: the ring whose last burst is in the transmitter
 * @to_abort: channels that a stop has left with an open packet
 * @aborts: their number
 * @offloaded: bytes read in this run for checksums, or in refused records
 * @all_held: no ring may send
 */
typedef struct IlknScheduler {
    struct IlknTxChannelList ready[ILKN_MAX_PRIORITY + 1];
    uint32_t ready_priorities;
    IlknTxRing *current;
    bool current_was_held;
    IlknTxRing *eop_pending;
    uint64_t *to_abort;
    unsigned aborts;
    unsigned offloaded;
    bool all_held;
} IlknScheduler;

static inline bool ilkn_ring_is_running(const IlknRing *ring)
{
    return ring->active && !ring->halted;
}

static inline size_t ilkn_ring_slot_size(const IlknRing *ring)
{
    if (ring->packed && ring->stamped) {
        return ILKN_PACKED_RX_SLOT;
    }
    return sizeof(struct ilkn_desc) +
           (ring->stamped ? sizeof(struct ilkn_rx_stamp) : 0);
}

/* Of an RX buffer, or of a TX chain's buffers together */
static inline uint32_t ilkn_ring_longest_buffer(const IlknRing *ring)
{
    return ring->packed ? ILKN_MAX_PACKED_BUFFER : ILKN_MAX_PACKET;
}

static inline struct ilkn_desc *ilkn_ring_desc(IlknRing *ring, uint16_t index)
{
    return ring->cache + index % ILKN_CACHED_DESCS * ilkn_ring_slot_size(ring);
}

static inline uint64_t ilkn_ring_slot_addr(const IlknRing *ring, uint16_t index)
{
    return ring->addr + (index & (ring->size - 1)) * ilkn_ring_slot_size(ring);
}

/* queue.c */
void ilkn_queues_reset(IlknCard *card);
/* Why the ring's flags are wrong for it, or NULL. */
const char *ilkn_queue_check_flags(const IlknRing *ring);
/* For a secondary that is about to start a ring. Its channel has a primary. */
void ilkn_queue_join(IlknQueue *queue);
uint32_t ilkn_queue_read(IlknQueue *queue, unsigned offset);
void ilkn_queue_write(IlknQueue *queue, unsigned offset, uint32_t value);

/* ring.c */
void ilkn_ring_init(IlknRing *ring, IlknQueue *queue, const char *name);
void ilkn_ring_start(IlknRing *ring);
void ilkn_ring_stop(IlknRing *ring);
void ilkn_ring_halt(IlknRing *ring, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
/* The same, without a word to the log. */
void ilkn_ring_set_halted(IlknRing *ring);
/* The posted descriptors that one read can add, keeping those from @oldest */
unsigned ilkn_ring_fetchable(const IlknRing *ring, uint16_t oldest);
/* Reads them now. False if halted. */
bool ilkn_ring_fetch(IlknRing *ring, uint16_t oldest);
void ilkn_ring_complete(IlknRing *ring, uint16_t head);
void ilkn_rings_publish(IlknCard *card);
void ilkn_queue_arm(IlknQueue *queue, uint32_t value);
void ilkn_ring_set_xoff(IlknRing *ring, bool xoff);
uint64_t ilkn_ring_xoff_ns(const IlknRing *ring);

/* prefetch.c */
void ilkn_prefetch_issue(IlknCard *card);
/* Whether all of the next chain has come, or enough to show that it is bad. */
bool ilkn_prefetch_has_chain(IlknTxRing *tx);
/* Takes bytes of the buffer at @tx->source, by DMA if they have not come. */
bool ilkn_prefetch_read(IlknTxRing *tx, uint64_t addr, uint8_t *to,
                        uint32_t bytes);
void ilkn_prefetch_release(IlknTxRing *tx, uint16_t index);
/* Completes the ring's reads now. */
void ilkn_prefetch_drain(IlknRing *ring);
void ilkn_prefetch_discard(IlknRing *ring);

/* tx_ring.c */
void ilkn_tx_ring_start(IlknTxRing *tx);
void ilkn_tx_ring_end(IlknTxRing *tx);
void ilkn_tx_ring_doorbell(IlknTxRing *tx);
bool ilkn_tx_ring_has_work(IlknTxRing *tx);
/* The packet's EOP has left. */
void ilkn_tx_ring_packet_sent(IlknTxRing *tx);
void ilkn_tx_ring_complete_chain(IlknTxRing *tx);
/* These two return false if the ring halts. The first sets @tx->unread. */
bool ilkn_tx_ring_take_chain(IlknTxRing *tx);
bool ilkn_tx_ring_take_bytes(IlknTxRing *tx, void *to, uint32_t bytes);
/* Passes over bytes of the chain, while none are staged. */
void ilkn_tx_ring_skip(IlknTxRing *tx, uint32_t bytes);
void ilkn_tx_ring_write_back(IlknTxRing *tx);
/* False if it turns out to have nothing to send, or halts. */
bool ilkn_tx_ring_take_burst(IlknTxRing *tx, IlknBurst *burst, uint8_t *data);

/* rx_ring.c */
void ilkn_rx_ring_start(IlknRxRing *rx);
void ilkn_rx_ring_end(IlknRxRing *rx);
void ilkn_rx_ring_doorbell(IlknRxRing *rx);
/* For a running ring that has had no descriptor */
void ilkn_rx_ring_make_packed(IlknRxRing *rx);
void ilkn_rx_ring_update_xoff(IlknRxRing *rx);
/* False if the FIFO has nothing that a buffer could take now. */
bool ilkn_rx_ring_queue_delivery(IlknRxRing *rx);
void ilkn_rx_rings_take_burst(IlknCard *card, const IlknBurst *burst,
                              const uint8_t *data);
void ilkn_rx_rings_report_gap(IlknCard *card, uint16_t error);
void ilkn_rx_rings_apply_levels(IlknCard *card);

/* rx_buffers.c */
bool ilkn_rx_can_deliver(IlknRxRing *rx);
void ilkn_rx_ring_write_back(IlknRxRing *rx);
/* Writes into the buffer of @desc. False if the ring halts. */
bool ilkn_rx_write(IlknRxRing *rx, const struct ilkn_desc *desc,
                   uint32_t offset, const void *data, uint32_t bytes);
/* Turns @desc into a completion of @rx->filled bytes, with its start zero. */
void ilkn_rx_complete(IlknRxRing *rx, struct ilkn_desc *desc, uint16_t flags,
                      IlknStamp stamp);

/* rx_packed.c */
void ilkn_rx_packed_start(IlknRxRing *rx);
void ilkn_rx_packed_end(IlknRxRing *rx);
bool ilkn_rx_packed_has_work(const IlknRxRing *rx);
/* Makes some progress with the buffer of @desc, and returns the bytes moved. */
uint32_t ilkn_rx_packed_deliver(IlknRxRing *rx, struct ilkn_desc *desc);

/* tx_packed.c */
/* Sets @tx->left for the next packet. False if there is none after all. */
bool ilkn_tx_packed_start_packet(IlknTxRing *tx);
void ilkn_tx_packed_packet_sent(IlknTxRing *tx);
struct ilkn_desc ilkn_tx_packed_take_completion(IlknTxRing *tx);

/* scheduler.c */
void ilkn_scheduler_reset(IlknCard *card);
/* Call when a ring's work or its channel's flow control has changed. */
void ilkn_scheduler_update(IlknTxRing *tx);
/* Call when something that can hold every ring may have changed. */
void ilkn_scheduler_update_hold(IlknCard *card);
void ilkn_scheduler_apply_settings(IlknCard *card);
void ilkn_scheduler_set_priority(IlknQueue *queue, unsigned priority);
void ilkn_scheduler_add(IlknTxRing *tx);
void ilkn_scheduler_remove(IlknTxRing *tx);
/* The ring whose unfinished packet may not go on, or NULL. */
IlknTxRing *ilkn_scheduler_held_packet(IlknCard *card);
bool ilkn_scheduler_has_burst(IlknCard *card);
bool ilkn_scheduler_next_burst(void *opaque, IlknBurst *burst, uint8_t *data);
void ilkn_scheduler_packet_sent(void *opaque, unsigned channel, uint64_t tag);

#endif
