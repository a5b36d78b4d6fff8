/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The receiver: lane bits in, verified bursts out. Safe on any input.
 *
 * It has no lock, and does no I/O. The owner of each object makes one call on
 * it at a time, from any thread.
 */
#ifndef ILKN_PROTOCOL_RX_H
#define ILKN_PROTOCOL_RX_H

#include "burst.h"
#include "rx_lane.h"
#include "settings.h"
#include "simd.h"

typedef enum IlknLoss {
    ILKN_LOSS_CRC24,
    ILKN_LOSS_FRAMING,
    ILKN_LOSS_UNKNOWN_CONTROL,
    ILKN_LOSS_STRAY_DATA,       /* data or an EOP after an Idle word */
    ILKN_LOSS_ALIGNMENT,
} IlknLoss;

/**
 * struct IlknRxOps - what a receiver tells its owner
 * @burst: a burst whose CRC24 was good. Pass it to ilkn_reassemble().
 * @calendar: optional. The entries of one good control word. After @lost there
 *     are none until the next Reset Calendar.
 * @lost: anything may have been lost, on any channel, from here to the next
 *     burst. Call ilkn_reassembly_abandon() for every channel, and turn all
 *     in-band flow control to XOFF. Faults that follow each other in a block
 *     with no good word between are one call. A receiver starts out as if it
 *     had made this call.
 *
 * Context: Within ilkn_rx_run(), whose receiver they must not reconfigure. A
 * restart can call @lost too.
 */
typedef struct IlknRxOps {
    void (*burst)(void *opaque, const IlknBurst *burst, const uint8_t *data);
    IlknCalendarPush *calendar;
    void (*lost)(void *opaque, IlknLoss cause);
} IlknRxOps;

typedef struct IlknRxCounters {
    uint64_t alignment_lost;
    uint64_t crc24_errors;
    uint64_t burst_max_errors;
    uint64_t burst_short_errors;
    uint64_t unknown_control_words;
    uint64_t stray_data_errors;
    uint64_t flow_control_errors;   /* Reset Calendar early or overdue */
    uint64_t words;                 /* data, Burst and Idle words */
    uint64_t data_words;
    uint64_t bursts;
} IlknRxCounters;

typedef struct IlknRxStatus {
    bool aligned;
    uint8_t user_byte;          /* bits 31:24 of the last good control word */
    /*
     * Measurements, 0 until made. They start over with each alignment, and
     * the owner may zero them.
     */
    unsigned calendar_spacing;  /* control words between Reset Calendars */
    unsigned longest_burst;     /* bytes, in whole words */
    unsigned shortest_distance; /* bytes between two Burst words; 1 for none */
    unsigned longest_cut;       /* the longest burst without an EOP */
    unsigned shortest_burst;
    uint8_t multi_use_bits;     /* those of bits 31:24 that a Burst word set */
    /* The latest control word at each place after Reset Calendar. */
    uint64_t calendar[ILKN_MAX_CALENDAR / 16];
} IlknRxStatus;

typedef enum IlknRxPhase {
    ILKN_RX_JOINING,            /* the start of this CRC24 was not seen */
    ILKN_RX_DISCARDING,
    ILKN_RX_IDLE,
    ILKN_RX_IN_BURST,
} IlknRxPhase;

/**
 * struct IlknRx - a receiver
 * @any_metaframe: set by an analyser, to lock to whatever metaframe length
 *     arrives
 * @skips_repeats: set by an owner that need not hear a calendar that Idles
 *     repeat a third time
 * @knows_calendar: set before a block by an owner that still has a whole
 *     calendar as it last heard it, and need hear only what changes. A loss
 *     clears it. Such an owner may zero @status only after ilkn_rx_configure().
 * @strict_bursts: set by an owner that counts two more faults as CRC24 errors,
 *     as AMD's cores do: a breach of BurstShort, and a burst without an EOP
 *     that is under 64 bytes or no multiple of 16
 * @tag: set by the owner whenever it likes, for the bursts that start next
 * @settings: those in force
 * @physical_lanes: the lanes that it has
 * @status: its state, and what it has measured
 * @counters: what it has received
 * @lane: each physical lane, whose status and counters the owner may read
 */
typedef struct IlknRx {
    bool any_metaframe;
    bool skips_repeats;
    bool knows_calendar;
    bool strict_bursts;
    uint64_t tag;

    IlknSettings settings;
    unsigned physical_lanes;
    IlknRxStatus status;
    IlknRxCounters counters;
    IlknRxLane lane[ILKN_MAX_LANES];

    /* private: */
    const IlknRxOps *ops;
    void *opaque;
    /* Word times, by logical lane. */
    unsigned sync_age[ILKN_MAX_LANES];  /* since its sync word, until aligned */
    unsigned delay[ILKN_MAX_LANES];     /* that deskew adds, once aligned */
    IlknRxPhase phase;
    bool loss_reported;
    uint32_t crc24;
    IlknBurst burst;
    unsigned burst_words;
    bool distance_known;
    unsigned distance;          /* words since the last Burst word */
    bool calendar_started;
    unsigned calendar_word;     /* control words since Reset Calendar */
    /* The next period of Idles, if @counters.words is still @idles_until. */
    uint64_t idles[ILKN_MAX_CALENDAR / 16];
    uint64_t idles_until;
    uint8_t data[ILKN_MAX_BURST + ILKN_VECTOR_SLACK];
    IlknMaskRing masks[ILKN_MAX_LANES / ILKN_GROUP];
} IlknRx;

/**
 * ilkn_rx_init() - start a receiver
 * @rx: the receiver
 * @physical_lanes: the lanes that it has
 * @settings: which must pass ilkn_settings_check()
 * @ops: the owner's operations
 * @opaque: their first argument
 */
void ilkn_rx_init(IlknRx *rx, unsigned physical_lanes,
                  const IlknSettings *settings, const IlknRxOps *ops,
                  void *opaque);

/**
 * ilkn_rx_configure() - change the settings of a running receiver
 * @rx: the receiver
 * @settings: which must pass ilkn_settings_check()
 *
 * Other lanes, polarity or metaframe length mean ilkn_rx_restart(). A calendar
 * of another shape starts at Reset Calendar.
 */
void ilkn_rx_configure(IlknRx *rx, const IlknSettings *settings);

/**
 * ilkn_rx_restart() - drop every lock, and train again
 * @rx: the receiver
 *
 * It reports a loss if it was aligned. Counters are kept.
 */
void ilkn_rx_restart(IlknRx *rx);

/**
 * ilkn_rx_run() - receive a block
 * @rx: the receiver
 * @block: any bits at all. Lanes that it lacks are silent.
 */
void ilkn_rx_run(IlknRx *rx, const IlknBlock *block);

/* A control word's 24 entries, the first in bit 0. Bits 31:24 come last. */
uint32_t ilkn_rx_calendar_bits(uint64_t word);

/* The mask of the lanes that have scrambler lock. */
uint32_t ilkn_rx_locked_lanes(const IlknRx *rx);

const char *ilkn_loss_name(IlknLoss cause);

/* The burst layer, for rx.c: takes the first @count words of @strip. */
void ilkn_rx_take_words(IlknRx *rx, const IlknStrip *strip, unsigned count);
void ilkn_rx_lose(IlknRx *rx, IlknLoss cause);

/* Whether the latest words were Idles that only repeated those before. */
static inline bool ilkn_rx_had_steady_idles(const IlknRx *rx)
{
    return rx->phase == ILKN_RX_IDLE && rx->idles_until == rx->counters.words;
}

/* The SIMD path. As gather_rows() in rx.c. */
unsigned ilkn_simd_gather_rows(IlknRx *rx, IlknStrip *strip, unsigned time,
                               unsigned rows);
/*
 * Decodes @rows of payload from @time on, where every lane's words start at
 * the same bit. Skip words are left as control words. If any framing is
 * illegal, it changes no lane and returns false.
 */
bool ilkn_simd_decode_rows(IlknRx *rx, IlknStrip *strip, const IlknBlock *block,
                           unsigned time, unsigned rows);
/* How many of the next @most kinds are data. */
unsigned ilkn_simd_count_data_words(const uint8_t *kind, unsigned most);

#endif
