/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The card's core, as its cable sees it. The core has no clock for its lanes.
 * It tells the cable what happens, through an IlknCableOps, and the cable
 * decides when to run the card and for how many word times. One run is:
 *
 *     ilkn_card_begin_run()
 *     ilkn_card_finish_due_work()
 *     any number of: ilkn_card_time_blocks(), ilkn_card_transmit(),
 *                    ilkn_card_advance(), ilkn_card_loop_back(),
 *                    ilkn_card_receive(), ilkn_card_deliver()
 *     ilkn_card_publish()
 *     ilkn_card_end_run()
 *
 * Everything here needs the host's lock; see card.h.
 */
#ifndef ILKN_CORE_LANES_H
#define ILKN_CORE_LANES_H

#include "../protocol/block.h"
#include "card.h"

/**
 * enum IlknLinkEvent - something that takes wire time to have its effect
 * @ILKN_LINK_EVENT_RETRAIN: the link has started to train again
 * @ILKN_LINK_EVENT_COMMIT: new settings are in force, with no retraining
 * @ILKN_LINK_EVENT_CALENDAR: the calendar that the card sends has changed
 * @ILKN_LINK_EVENT_LOCK: a lane's lock, or the alignment, has changed
 * @ILKN_LINK_EVENT_BURSTS: the last block brought bursts from the peer
 * @ILKN_LINK_EVENT_CAPTURE: the capture buffer wants more bits
 */
typedef enum IlknLinkEvent {
    ILKN_LINK_EVENT_RETRAIN,
    ILKN_LINK_EVENT_COMMIT,
    ILKN_LINK_EVENT_CALENDAR,
    ILKN_LINK_EVENT_LOCK,
    ILKN_LINK_EVENT_BURSTS,
    ILKN_LINK_EVENT_CAPTURE,
} IlknLinkEvent;

/**
 * struct IlknCableOps - all that the core asks of its cable
 * @kick: the card has work, and wants a run soon
 * @doorbell: a TX ring's tail was written, and it now holds @descriptors
 * @link_event: see IlknLinkEvent
 * @calendar_time: the most word times that a whole calendar takes to arrive,
 *     in whichever direction is slower
 * @spare_time: the word times of REG_CAP_XOFF_DELAY that the cable is not using
 *
 * Context: Host's lock, in a run or in a register access. None may start a run
 * before it returns.
 */
typedef struct IlknCableOps {
    void (*kick)(void *cable);
    void (*doorbell)(void *cable, unsigned descriptors);
    void (*link_event)(void *cable, IlknLinkEvent event);
    unsigned (*calendar_time)(void *cable);
    unsigned (*spare_time)(void *cable);
} IlknCableOps;

/**
 * struct IlknLinkState - what the cable needs to know of the link
 * @enabled: the guest has enabled it
 * @up: it can carry data
 * @aligned: the receiver's lanes are aligned
 * @near_loopback: the card receives what it transmits, and not the cable
 * @far_loopback: the cable must return to the peer what arrives here
 * @prbs: the lanes carry a test pattern
 * @calendar_incomplete: no whole calendar has arrived since an error
 * @metaframe: the metaframe length, in words
 */
typedef struct IlknLinkState {
    bool enabled;
    bool up;
    bool aligned;
    bool near_loopback;
    bool far_loopback;
    bool prbs;
    bool calendar_incomplete;
    unsigned metaframe;
} IlknLinkState;

/**
 * ilkn_card_set_cable() - name the cable of a card that is not yet plugged in
 * @card: the card
 * @ops: the cable's operations
 * @cable: their first argument
 */
void ilkn_card_set_cable(IlknCard *card, const IlknCableOps *ops, void *cable);

/**
 * ilkn_card_lanes() - the physical lanes of a built card
 * @card: the card
 *
 * Return: their number.
 */
unsigned ilkn_card_lanes(const IlknCard *card);

/**
 * ilkn_card_block_word_times() - the longest block that the FIFOs allow for
 * @card: a built card
 *
 * Return: word times.
 */
unsigned ilkn_card_block_word_times(const IlknCard *card);

/**
 * ilkn_card_now() - read the guest's clock
 * @card: the card
 *
 * Return: nanoseconds.
 */
int64_t ilkn_card_now(const IlknCard *card);

/**
 * ilkn_card_link_state() - sample the state of the link
 * @card: the card
 *
 * Return: the state.
 */
IlknLinkState ilkn_card_link_state(const IlknCard *card);

/**
 * ilkn_card_has_prbs_lock() - whether a lane's PRBS checker is locked
 * @card: the card
 * @lane: a physical lane
 *
 * Return: true if it is.
 */
bool ilkn_card_has_prbs_lock(const IlknCard *card, unsigned lane);

/**
 * ilkn_card_calendar_period() - the longest that one calendar can take
 * @card: the card
 * @tx: true for the calendar that it sends, false for the one it receives
 *
 * Return: word times, without the metaframe's overhead.
 */
unsigned ilkn_card_calendar_period(const IlknCard *card, bool tx);

/**
 * ilkn_card_longest_calendar_period() - the same for a calendar of any length
 * @card: the card
 *
 * Return: word times.
 */
unsigned ilkn_card_longest_calendar_period(const IlknCard *card);

/**
 * ilkn_card_has_data() - whether the next block would carry part of a burst
 * @card: the card
 *
 * Return: true if so.
 */
bool ilkn_card_has_data(IlknCard *card);

/**
 * ilkn_card_hold_data() - have the card start no burst, and send Idles
 * @card: the card
 * @hold: true until further notice. The guest is not told.
 */
void ilkn_card_hold_data(IlknCard *card, bool hold);

/**
 * ilkn_card_set_stalled() - say whether the cable has stopped taking blocks
 * @card: the card
 * @stalled: true shows every TX ring to the guest as held by XOFF
 */
void ilkn_card_set_stalled(IlknCard *card, bool stalled);

/**
 * ilkn_card_retrain() - make the link train again, as on a new cable
 * @card: the card
 */
void ilkn_card_retrain(IlknCard *card);

/**
 * ilkn_card_is_in_run() - whether a run has begun and not ended
 * @card: the card
 *
 * Return: true if so.
 */
bool ilkn_card_is_in_run(const IlknCard *card);

/**
 * ilkn_card_begin_run() - allow DMA, and refuse register accesses
 * @card: the card, whose memory the caller keeps until the run has ended
 *
 * Context: Outside any run of @card, and outside its register accesses.
 */
void ilkn_card_begin_run(IlknCard *card);

/**
 * ilkn_card_finish_due_work() - finish what was delayed, and any DMA test
 * @card: the card
 *
 * Context: In a run.
 */
void ilkn_card_finish_due_work(IlknCard *card);

/**
 * ilkn_card_takes_liberties() - whether the card ever delays anything
 * @card: a built card
 *
 * Return: false if its timing is instant.
 */
bool ilkn_card_takes_liberties(const IlknCard *card);

/**
 * ilkn_card_take_register_writes() - apply those that are still on their way
 * @card: the card
 *
 * Context: Outside any run of @card.
 */
void ilkn_card_take_register_writes(IlknCard *card);

/**
 * ilkn_card_flush() - land every posted write and interrupt now
 * @card: the card
 *
 * Context: In a run.
 */
void ilkn_card_flush(IlknCard *card);

/**
 * ilkn_card_settle() - finish everything that was delayed, due or not
 * @card: the card
 *
 * Context: In a run.
 */
void ilkn_card_settle(IlknCard *card);

/**
 * ilkn_card_time_blocks() - say when the next blocks leave and arrive
 * @card: the card
 * @now: from ilkn_card_now(). Both cards of a pair get the same, so that the
 *     cable's latency is constant, however long a block takes to make.
 *
 * Context: In a run.
 */
void ilkn_card_time_blocks(IlknCard *card, int64_t now);

/**
 * ilkn_card_transmit() - make the card's next block
 * @card: the card
 * @block: gets the bits of every physical lane
 * @word_times: from 1 to ilkn_card_block_word_times()
 *
 * Context: In a run.
 * Return: false if the transmitter is off, so that @block is only silence.
 */
bool ilkn_card_transmit(IlknCard *card, IlknBlock *block, unsigned word_times);

/**
 * ilkn_card_advance() - tell the card that a block has left it
 * @card: the card
 * @word_times: the block's length. A far-end loopback's echo counts too.
 *
 * Context: In a run.
 * Return: word times that the card needs at once, for a wait of its own.
 */
unsigned ilkn_card_advance(IlknCard *card, unsigned word_times);

/**
 * ilkn_card_loop_back() - in near-end loopback, receive the block just made
 * @card: the card
 * @block: from ilkn_card_transmit(). It is left as what the cable gets, which
 *     in near-end loopback is silence.
 *
 * Context: In a run.
 */
void ilkn_card_loop_back(IlknCard *card, IlknBlock *block);

/**
 * ilkn_card_receive() - take a block from the cable
 * @card: the card, which ignores it while disabled or in either loopback
 * @block: any bits at all
 *
 * Context: In a run.
 */
void ilkn_card_receive(IlknCard *card, const IlknBlock *block);

/**
 * ilkn_card_deliver() - move a bounded amount from the FIFOs to guest buffers
 * @card: the card
 *
 * Context: In a run.
 */
void ilkn_card_deliver(IlknCard *card);

/**
 * ilkn_card_can_deliver() - whether ilkn_card_deliver() has anything to do
 * @card: the card
 *
 * Return: true if so.
 */
bool ilkn_card_can_deliver(IlknCard *card);

/**
 * ilkn_card_publish() - write head words and events, and then interrupt
 * @card: the card
 *
 * Context: In a run, as its last DMA.
 */
void ilkn_card_publish(IlknCard *card);

/**
 * ilkn_card_end_run() - end the run, and do any reset that it had to put off
 * @card: the card
 */
void ilkn_card_end_run(IlknCard *card);

#endif
