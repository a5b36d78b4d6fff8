/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The inside of the card, which only the files of core/ may include. They all
 * work under the host's lock; see card.h.
 */
#ifndef ILKN_CORE_INTERNAL_H
#define ILKN_CORE_INTERNAL_H

#include "bitmap.h"
#include "capture.h"
#include "lanes.h"
#include "link.h"
#include "posted.h"
#include "queue.h"
#include "util.h"

#define ILKN_MAX_STUCK 8

typedef struct IlknSetting {
    uint32_t staged;
    uint32_t active;
    uint32_t min;
    uint32_t max;
} IlknSetting;

typedef struct IlknVector {
    IlknCard *card;
    uint64_t addr;
    uint32_t size;
    bool enabled;
    uint16_t posted;
    uint16_t acknowledged;
    bool link_event_pending;
    bool test_event_pending;
    bool false_event_pending;
    uint32_t false_event;
    TAILQ_HEAD(, IlknQueue) waiting;
    unsigned in_flight;     /* events that are posted, and have not landed */
    IlknDelay interrupt;
    IlknDelay disable;
} IlknVector;

/* Registers that belong to no larger part. */
typedef struct IlknRegisters {
    uint32_t scratch;
    uint32_t test_dma;
    uint32_t test_dma_len;
    uint64_t test_dma_addr;
    uint32_t commit;
    uint32_t flow_select;
    uint32_t rss_select;
    uint32_t tx_map[ILKN_MAX_LANES];
    uint32_t rx_map[ILKN_MAX_LANES];
} IlknRegisters;

typedef struct IlknStuck {
    unsigned count;
    struct {
        bool everywhere;
        uint32_t offset;
        uint32_t value;
    } entry[ILKN_MAX_STUCK];
} IlknStuck;

typedef enum IlknLie {
    ILKN_LIE_NONE,
    ILKN_LIE_LENGTH,
    ILKN_LIE_FLAGS,
    ILKN_LIE_RECORD,
    ILKN_LIE_RX_HEAD,
    ILKN_LIE_TX_HEAD,
    ILKN_LIE_QUEUE_EVENT,
    ILKN_LIE_EVENT,
    ILKN_LIES,
} IlknLie;

/**
 * struct IlknDefects - what has been set through defects.h
 * @stuck: registers that read as fixed values
 * @lie: the field that is falsified, until the next reset
 * @lie_value: what replaces that field, or for a head what is added to it
 * @interrupts_to_lose: counts down
 * @wraps_at_4k: a transfer's address does not carry out of its low 12 bits
 * @pulled: the card is out of its slot, though the host still has it
 */
typedef struct IlknDefects {
    IlknStuck stuck;
    IlknLie lie;
    uint32_t lie_value;
    uint32_t interrupts_to_lose;
    bool wraps_at_4k;
    bool pulled;
} IlknDefects;

/**
 * struct IlknCard - the whole state of one card
 * @host_ops: the host's operations
 * @host: their first argument
 * @cable_ops: the cable's operations
 * @cable: their first argument
 * @build: dimensions and features
 * @block_word_times: the longest block that the FIFOs allow for
 * @xoff_delay: REG_CAP_XOFF_DELAY
 * @plugged: between ilkn_card_plug() and ilkn_card_unplug()
 * @in_run: so an access to the card can only be DMA that came back to it
 * @reset_pending: a reset came during this run, and is done when it ends
 * @data_held: see ilkn_card_hold_data()
 * @cable_stalled: see ilkn_card_set_stalled()
 * @regs: registers that belong to no larger part
 * @setting: the link's settings
 * @vector: the interrupt vectors
 * @vectors_with_events: a mask of those that have events to post
 * @queue: every queue, with the secondaries last
 * @queue_of_channel: for each channel, the primary queue that last ran for it
 * @tx_rings: the TX rings that are running
 * @rx_rings: the RX rings that are running
 * @delivering: RX rings that have both data in their FIFO and a buffer
 * @unpublished: rings whose head word is out of date
 * @records: where packed records gather for one DMA
 * @scheduler: chooses the next burst
 * @flow: the calendars
 * @link: the transmitter, the receiver and the link's state
 * @capture: the capture buffer
 * @clock: what stamps are made from
 * @timers: the pending timers, the earliest first
 * @timing: the liberties that it takes
 * @posted: its writes that have not landed
 * @pending_reads: its reads that have not completed
 * @register_writes: the host's writes that have not arrived
 * @defects: breaches of the datasheet that a test has asked for
 * @counters: see ilkn_card_counters()
 */
struct IlknCard {
    const IlknHostOps *host_ops;
    void *host;
    const IlknCableOps *cable_ops;
    void *cable;

    IlknBuild build;
    unsigned block_word_times;
    unsigned xoff_delay;

    bool plugged;
    bool in_run;
    bool reset_pending;
    bool data_held;
    bool cable_stalled;

    IlknRegisters regs;
    IlknSetting setting[ILKN_SETTINGS];

    IlknVector vector[ILKN_MAX_VECTORS];
    uint64_t vectors_with_events;

    IlknQueue *queue;
    IlknQueue **queue_of_channel;
    struct IlknTxRingList tx_rings;
    struct IlknRxRingList rx_rings;
    struct IlknRxRingList delivering;
    struct IlknRingList unpublished;
    uint8_t *records;
    IlknScheduler scheduler;

    IlknFlow flow;
    IlknLink link;
    IlknCapture capture;
    IlknClock clock;
    struct IlknTimerList timers;
    IlknTiming timing;
    IlknPosted posted;
    unsigned pending_reads;
    IlknRegisterWrites register_writes;
    IlknDefects defects;
    IlknCardCounters counters;
};

/* After the trace point's short name come the members of IlknTrace to set. */
#define ILKN_TRACE(card, name, ...) do {                                    \
    const IlknTrace trace = { .point = ILKN_TRACE_##name, __VA_ARGS__ };    \
    (card)->host_ops->trace((card)->host, &trace);                          \
} while (0)

/* The datasheet's fields are plain masks. */
#define ILKN_FIELD_GET(mask, value)     (((value) & (mask)) >> ctz32(mask))
#define ILKN_FIELD_PUT(mask, value)     ((uint32_t)(value) << ctz32(mask))

/* A 64-bit register sits at a multiple of 8, so @offset names the half. */
static inline uint32_t ilkn_half(uint64_t whole, unsigned offset)
{
    return extract64(whole, offset % 8 * 8, 32);
}

static inline uint64_t ilkn_with_half(uint64_t whole, unsigned offset,
                                      uint32_t half)
{
    return offset % 8 ? (uint64_t)half << 32 | (uint32_t)whole
                      : whole >> 32 << 32 | half;
}

static inline uint32_t ilkn_active(const IlknCard *card, enum ilkn_setting id)
{
    return card->setting[id].active;
}

static inline bool ilkn_is_instant(const IlknCard *card)
{
    return card->timing.mode == ILKN_TIMING_INSTANT;
}

static inline bool ilkn_can_stamp_tx(const IlknCard *card)
{
    return card->build.clock && card->build.tx_stamp;
}

static inline bool ilkn_can_pack(const IlknCard *card)
{
    return card->build.packed && card->build.rx_stamp;
}

static inline unsigned ilkn_queue_count(const IlknCard *card)
{
    return card->build.queues + card->build.secondaries;
}

static inline bool ilkn_is_secondary(const IlknQueue *queue)
{
    return queue->index >= queue->card->build.queues;
}

static inline void ilkn_kick(IlknCard *card)
{
    card->cable_ops->kick(card->cable);
}

static inline void ilkn_link_event(IlknCard *card, IlknLinkEvent event)
{
    card->cable_ops->link_event(card->cable, event);
}

/* host.c */
bool ilkn_dma_is_allowed(IlknCard *card);
bool ilkn_dma_read(IlknCard *card, uint64_t addr, void *data, size_t bytes);
/* For a read that was issued while DMA was allowed. */
bool ilkn_dma_complete_read(IlknCard *card, uint64_t addr, void *data,
                            size_t bytes);
bool ilkn_dma_write(IlknCard *card, uint64_t addr, const void *data,
                    size_t bytes);
bool ilkn_is_peer_memory(IlknCard *card, uint64_t addr);
void ilkn_send_interrupt(IlknCard *card, unsigned vector);
void ilkn_update_intx(IlknCard *card);
void ilkn_misuse(IlknCard *card, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* card.c */
void ilkn_start_reset(IlknCard *card);
void ilkn_start_dma_test(IlknCard *card);

/* defects.c */
/* These two are given the true value, and return what the guest gets to see. */
uint32_t ilkn_defects_register(IlknCard *card, unsigned offset, uint32_t value);
uint32_t ilkn_defects_report(IlknCard *card, IlknLie field, uint32_t value);
bool ilkn_defects_lose_interrupt(IlknCard *card);

/* registers.c */
void ilkn_register_write(IlknCard *card, unsigned offset, uint32_t value);
/* Each of these logs a misuse, and then returns false. */
bool ilkn_check_bits(IlknCard *card, const char *name, uint32_t value,
                     uint32_t allowed);
bool ilkn_check_range(IlknCard *card, const char *name, uint32_t value,
                      uint32_t min, uint32_t max);
bool ilkn_check_ring_size(IlknCard *card, const char *name, uint32_t size);
bool ilkn_check_alignment(IlknCard *card, const char *name, uint64_t addr,
                          unsigned alignment);
void ilkn_refuse_read_only(IlknCard *card, const char *block, unsigned offset);
void ilkn_write_reserved(IlknCard *card, const char *block, unsigned offset,
                         uint32_t value);

/* settings.c */
void ilkn_settings_reset(IlknCard *card);
void ilkn_start_commit(IlknCard *card);
/* Puts what is staged in force at once, or says @why it cannot be. */
bool ilkn_settings_apply(IlknCard *card, char why[ILKN_MESSAGE_SIZE]);

/* events.c */
void ilkn_vectors_reset(IlknCard *card);
uint32_t ilkn_vector_read(IlknCard *card, unsigned index, unsigned offset);
void ilkn_vector_write(IlknCard *card, unsigned index, unsigned offset,
                       uint32_t value);
void ilkn_event_raise_queue(IlknQueue *queue);
void ilkn_event_cancel_queue(IlknQueue *queue);
void ilkn_event_raise_link(IlknCard *card);
void ilkn_event_raise_test(IlknCard *card, unsigned vector);
void ilkn_event_raise_false(IlknCard *card, uint32_t event);
void ilkn_events_post(IlknCard *card);
/* Call when the vector's events have landed. */
void ilkn_vector_signal(IlknVector *vector);

#endif
