/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The card's core, as its host sees it. A host is whatever puts the card on a
 * PCI bus, such as QEMU or the fuzzer. The core does what the datasheet says,
 * and knows nothing of its host but an IlknHostOps.
 *
 * The core has no threads and no locks. The host holds one lock, the "host's
 * lock", around every call for a card and for the card that is cabled to it.
 * In QEMU that is the big QEMU lock.
 *
 * A register access only changes state. All DMA happens in runs, which the
 * cable layer starts; see lanes.h. The guest can aim DMA at anything, so a DMA
 * operation may call back into the card, to reset or even to unplug it.
 */
#ifndef ILKN_CORE_CARD_H
#define ILKN_CORE_CARD_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "uapi/ilkn_hw.h"

#define ILKN_NO_DEADLINE INT64_MAX

typedef struct IlknCard IlknCard;

/**
 * struct IlknBuild - what an FPGA would fix at synthesis
 * @lanes: physical lanes in each direction
 * @channels: channel numbers that the card knows
 * @queues: pairs of descriptor rings
 * @secondaries: further pairs, with no FIFO, that share a channel; 0 for no RSS
 * @vectors: interrupt vectors
 * @fifo_size: bytes in each receive FIFO
 * @calendar_size: the most entries in a calendar
 * @lane_rate: Kbit/s, which is only reported
 * @fixed_metaframe: the only metaframe length allowed, or 0 for any
 * @fixed_burst_max: the only BurstMax allowed, or 0 for any
 * @serial: the PCIe serial number, or 0 for the host to choose one
 * @msix: has MSI-X. This, @msi and @serial are for the host to implement.
 * @msi: has MSI
 * @coalesce: has interrupt moderation
 * @clock: has a clock
 * @rx_stamp: has RING_STAMP
 * @tx_stamp: has DESC_STAMP, if it also has @clock
 * @checksum: has checksum offload
 * @segment: has TCP segmentation, if it also has @checksum
 * @diagnostics: has the registers of FEATURE_DIAGNOSTICS
 * @drain: has LINK_DRAIN
 * @drops: has QUEUE_REG_DROPS
 * @oob_settings: has the settings of FEATURE_OOB_SETTINGS
 * @flush: has DESC_FLUSH
 * @capture: has a capture buffer
 * @packed: has RING_PACKED, if it also has @rx_stamp
 * @clock_ppm: how fast its clock runs, or 0 for @timing to decide
 * @timing_seed: decides each delay of "hardware" timing
 * @timing: "instant" or NULL, "hardware" or "worst"; see timing.h
 */
typedef struct IlknBuild {
    uint32_t lanes;
    uint32_t channels;
    uint32_t queues;
    uint32_t secondaries;
    uint32_t vectors;
    uint64_t fifo_size;
    uint32_t calendar_size;
    uint32_t lane_rate;
    uint32_t fixed_metaframe;
    uint32_t fixed_burst_max;
    uint64_t serial;
    bool msix;
    bool msi;
    bool coalesce;
    bool clock;
    bool rx_stamp;
    bool tx_stamp;
    bool checksum;
    bool segment;
    bool diagnostics;
    bool drain;
    bool drops;
    bool oob_settings;
    bool flush;
    bool capture;
    bool packed;
    uint32_t clock_ppm;
    uint32_t timing_seed;
    char *timing;
} IlknBuild;

/**
 * struct IlknLatency - the most that a cable holds in one direction
 * @blocks: whole blocks in flight
 * @word_times: further delay on the lanes, deskew included
 */
typedef struct IlknLatency {
    unsigned blocks;
    unsigned word_times;
} IlknLatency;

/**
 * struct IlknCardCounters - what a test cannot see from inside the guest
 * @dma_accesses: DMA reads and writes
 * @top_dma_address: the highest bus address at which one of them began
 * @late_arms: times that an RX ring was armed with a head that it had passed
 * @register_reads: reads of the register BAR
 * @register_writes: writes to it
 * @interrupts: interrupts sent, of any kind
 *
 * No reset clears them.
 */
typedef struct IlknCardCounters {
    uint64_t dma_accesses;
    uint64_t top_dma_address;
    uint64_t late_arms;
    uint64_t register_reads;
    uint64_t register_writes;
    uint64_t interrupts;
} IlknCardCounters;

/**
 * struct IlknTrace - something that happened in the core, for the host's trace
 * @point: what happened; each value's comment names the members that it sets
 * @queue: the queue's index
 * @ring: "TX" or "RX"
 * @channel: the queue's channel
 * @vector: the interrupt vector
 * @event: the word written to the event ring
 * @retrains: the commit makes the link train again
 * @xoff: the ring's new flow-control state
 * @up: the link's new state
 * @cause: why the receiver lost data
 */
typedef struct IlknTrace {
    enum {
        ILKN_TRACE_RESET,
        ILKN_TRACE_COMMIT,      /* retrains */
        ILKN_TRACE_EVENT,       /* vector, event */
        ILKN_TRACE_RING_START,  /* queue, ring, channel */
        ILKN_TRACE_RING_STOP,   /* queue, ring */
        ILKN_TRACE_RING_HALT,   /* queue, ring */
        ILKN_TRACE_RING_XOFF,   /* queue, ring, xoff */
        ILKN_TRACE_LINK,        /* up */
        ILKN_TRACE_LOSS,        /* cause */
    } point;
    unsigned queue;
    const char *ring;
    unsigned channel;
    unsigned vector;
    uint32_t event;
    bool retrains;
    bool xoff;
    bool up;
    const char *cause;
} IlknTrace;

/**
 * struct IlknHostOps - all that the core asks of its host
 * @is_bus_master: whether configuration space allows DMA: bus mastering is on,
 *     and the function is in D0
 * @has_fatal_error: whether Device Status shows one; NULL if it never does
 * @is_peer_memory: whether @addr is in another device's BAR; NULL if none is
 * @dma_read: reads guest memory, and returns false on a bus error
 * @dma_write: writes it likewise. Writes land in order, and the guest never
 *     sees part of an aligned 32-bit one.
 * @interrupt: signals @vector, by MSI-X, MSI or INTx as the guest has chosen
 * @update_intx: ilkn_card_intx_level() may have changed
 * @now: the guest's clock, in nanoseconds
 * @set_timer: asks for one call of ilkn_card_run_timers() at @deadline on that
 *     clock, in place of any earlier request. ILKN_NO_DEADLINE cancels it.
 * @log_misuse: the guest has broken a rule of the datasheet
 * @trace: records @trace, or does nothing
 *
 * Context: Each is called with the host's lock held. @dma_read, @dma_write and
 * @interrupt are called only in a run, and only while @is_bus_master is true,
 * except for a read that was already in flight.
 */
typedef struct IlknHostOps {
    bool (*is_bus_master)(void *host);
    bool (*has_fatal_error)(void *host);
    bool (*is_peer_memory)(void *host, uint64_t addr);
    bool (*dma_read)(void *host, uint64_t addr, void *data, size_t bytes);
    bool (*dma_write)(void *host, uint64_t addr, const void *data,
                      size_t bytes);
    void (*interrupt)(void *host, unsigned vector);
    void (*update_intx)(void *host);
    int64_t (*now)(void *host);
    void (*set_timer)(void *host, int64_t deadline);
    void (*log_misuse)(void *host, const char *cause);
    void (*trace)(void *host, const IlknTrace *trace);
} IlknHostOps;

/**
 * ilkn_card_new() - allocate a card, which is neither built nor plugged in
 * @ops: the host's operations
 * @host: their first argument
 *
 * The next steps are ilkn_connector_new(), ilkn_card_build(),
 * ilkn_connector_attach() and ilkn_card_plug(), in that order.
 *
 * Context: Any.
 * Return: the card, for ilkn_card_free().
 */
IlknCard *ilkn_card_new(const IlknHostOps *ops, void *host);

/**
 * ilkn_card_build() - give a new card its dimensions and features
 * @card: the card
 * @build: its dimensions and features
 * @latency: of its cable, for which the FIFOs must have headroom
 * @errp: gets the reason for a refusal
 *
 * Context: Host's lock, once for each card.
 * Return: false if no such card is possible.
 */
bool ilkn_card_build(IlknCard *card, const IlknBuild *build,
                     IlknLatency latency, GError **errp);

/**
 * ilkn_card_plug() - power a built card up, in its reset state
 * @card: the card
 *
 * Context: Host's lock, once for each card.
 */
void ilkn_card_plug(IlknCard *card);

/**
 * ilkn_card_unplug() - stop the card for good
 * @card: the card
 *
 * It cancels its timer, and does no more DMA. Its memory stays, since a run
 * may still be using it.
 *
 * Context: Host's lock; may be within the card's own DMA.
 */
void ilkn_card_unplug(IlknCard *card);

/**
 * ilkn_card_free() - free a card that is unplugged, or was never plugged in
 * @card: the card
 *
 * Context: Any, once no run holds a reference to its host.
 */
void ilkn_card_free(IlknCard *card);

/**
 * ilkn_card_is_plugged() - whether the card is between its plug and its unplug
 * @card: the card
 *
 * Context: Host's lock.
 * Return: true if so, even if it has been pulled.
 */
bool ilkn_card_is_plugged(const IlknCard *card);

/**
 * ilkn_card_reset() - return the card to its reset state
 * @card: a card that was plugged in
 *
 * Context: Host's lock. In a run, DMA stops at once, and the reset itself
 * follows when the run ends.
 */
void ilkn_card_reset(IlknCard *card);

/**
 * ilkn_card_bar_size() - the size of the register BAR
 * @card: a built card
 *
 * Context: Any.
 * Return: bytes, a power of two.
 */
uint64_t ilkn_card_bar_size(const IlknCard *card);

/**
 * ilkn_card_read() - read from the register BAR
 * @card: a card that was plugged in
 * @offset: within the BAR
 * @size: in bytes. Only an aligned 4 is right; the rest are logged.
 * @value: gets the result
 *
 * Context: Host's lock.
 * Return: false for a bus error. That happens only in a run, when the access
 * can only be DMA that has come back to the card.
 */
bool ilkn_card_read(IlknCard *card, uint64_t offset, unsigned size,
                    uint64_t *value);

/**
 * ilkn_card_write() - write to the register BAR
 * @card: a card that was plugged in
 * @offset: within the BAR
 * @size: as for ilkn_card_read()
 * @value: what to write
 *
 * Context: Host's lock.
 * Return: as for ilkn_card_read().
 */
bool ilkn_card_write(IlknCard *card, uint64_t offset, unsigned size,
                     uint64_t value);

/**
 * ilkn_card_config_changed() - tell the card of a write to configuration space
 * @card: the card
 *
 * The kind of interrupt may have changed, and work may have been waiting for
 * bus mastering.
 *
 * Context: Host's lock; may be within the card's own DMA.
 */
void ilkn_card_config_changed(IlknCard *card);

/**
 * ilkn_card_is_silent() - whether the card has stopped answering the host
 * @card: the card
 *
 * Context: Host's lock.
 * Return: true if it is pulled, or frozen by a fatal error. Configuration space
 * must then read as all ones and ignore writes, as the registers do.
 */
bool ilkn_card_is_silent(const IlknCard *card);

/**
 * ilkn_card_has_pending_reads() - Transactions Pending, for Device Status
 * @card: the card
 *
 * Context: Host's lock.
 * Return: true while a DMA read has been issued and has not completed.
 */
bool ilkn_card_has_pending_reads(const IlknCard *card);

/**
 * ilkn_card_intx_level() - the level of INTx, if the guest uses it
 * @card: the card
 *
 * Context: Host's lock.
 * Return: true while any vector has an event that is not acknowledged.
 */
bool ilkn_card_intx_level(const IlknCard *card);

/**
 * ilkn_card_run_timers() - run the timers that are due, and set the next
 * @card: the card
 *
 * Context: Host's lock.
 */
void ilkn_card_run_timers(IlknCard *card);

/**
 * ilkn_card_counters() - the card's counters for tests
 * @card: the card
 *
 * Context: Any; read the counters under the host's lock.
 * Return: a pointer that is good until the card is freed.
 */
const IlknCardCounters *ilkn_card_counters(const IlknCard *card);

#endif
