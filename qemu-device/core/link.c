/* SPDX-License-Identifier: GPL-2.0-only */
/* One end of the link: a block out, a block in, and the state that follows. */
#include "internal.h"

/* Enough zeros for the peer to lose word lock, and so to train afresh. */
#define SILENCE_WORD_TIMES 128

static bool loopback_is(const IlknCard *card, unsigned kind)
{
    return card->link.enabled && ilkn_active(card, ILKN_SET_LOOPBACK) == kind;
}

static bool direction_is(IlknCard *card, unsigned direction)
{
    return ilkn_active(card, ILKN_SET_DIRECTION) == direction;
}

static bool is_out_of_band(IlknCard *card)
{
    return ilkn_active(card, ILKN_SET_FLOW_CONTROL) == ILKN_HW_FLOW_OUT_OF_BAND;
}

static bool drives_its_lanes(IlknCard *card)
{
    return card->link.enabled && !loopback_is(card, ILKN_HW_LOOPBACK_FAR);
}

static bool speaks_interlaken(IlknCard *card)
{
    return drives_its_lanes(card) && !ilkn_active(card, ILKN_SET_PRBS);
}

IlknLinkState ilkn_card_link_state(const IlknCard *card)
{
    const IlknLink *link = &card->link;

    return (IlknLinkState) {
        .enabled = link->enabled,
        .up = link->up,
        .aligned = link->aligned,
        .near_loopback = loopback_is(card, ILKN_HW_LOOPBACK_NEAR),
        .far_loopback = loopback_is(card, ILKN_HW_LOOPBACK_FAR) &&
                        !link->silence_left,
        .prbs = ilkn_active(card, ILKN_SET_PRBS),
        .calendar_incomplete = card->flow.incomplete,
        .metaframe = ilkn_active(card, ILKN_SET_METAFRAME),
    };
}

bool ilkn_card_has_prbs_lock(const IlknCard *card, unsigned lane)
{
    return card->link.lane[lane].checker.locked;
}

bool ilkn_link_may_send(IlknCard *card)
{
    return card->link.up && !direction_is(card, ILKN_HW_RX_ONLY);
}

bool ilkn_card_has_data(IlknCard *card)
{
    return ilkn_scheduler_has_burst(card) ||
           (ilkn_tx_holds_data(&card->link.tx) && speaks_interlaken(card) &&
            !direction_is(card, ILKN_HW_RX_ONLY));
}

static void take_burst(void *opaque, const IlknBurst *burst,
                       const uint8_t *data)
{
    IlknCard *card = opaque;

    ilkn_drain_take_burst(card, burst);
    card->link.rx_channel = burst->channel;
    card->link.rx_packet_open = !burst->eop;
    ilkn_rx_rings_take_burst(card, burst, data);
}

static void take_loss(void *opaque, IlknLoss cause)
{
    IlknCard *card = opaque;

    ILKN_TRACE(card, LOSS, .cause = ilkn_loss_name(cause));
    card->link.rx_packet_open = false;
    ilkn_rx_rings_report_gap(card, cause == ILKN_LOSS_ALIGNMENT ?
                                   ILKN_DESC_LINK_LOST : ILKN_DESC_DAMAGED);
    if (!is_out_of_band(card)) {
        ilkn_flow_resync(card);
    }
}

static void take_oob_entries(void *opaque, unsigned first, uint32_t bits,
                             unsigned count)
{
    IlknCard *card = opaque;

    card->link.oob_ok |= first + count == card->flow.received.length;
    ilkn_flow_push(card, first, bits, count);
}

static void take_oob_fault(void *opaque, IlknOobFault cause)
{
    IlknCard *card = opaque;

    card->link.oob_ok = false;
    ilkn_flow_resync(card);
}

static const IlknTxOps tx_ops = {
    .next_burst = ilkn_scheduler_next_burst,
    .calendar = ilkn_flow_pull,
    .packet_sent = ilkn_scheduler_packet_sent,
};

static const IlknRxOps rx_ops = {
    .burst = take_burst,
    .calendar = ilkn_flow_push,
    .lost = take_loss,
};

static const IlknOobRxOps oob_rx_ops = {
    .calendar = take_oob_entries,
    .xoff = take_oob_fault,
};

static void check_armed(IlknCard *card)
{
    IlknLink *link = &card->link;

    if (link->armed && link->changes != link->armed_changes) {
        link->armed = false;
        ilkn_event_raise_link(card);
    }
}

void ilkn_link_arm(IlknCard *card, uint16_t changes)
{
    card->link.armed = true;
    card->link.armed_changes = changes;
    check_armed(card);
}

static void update_peer_status(IlknCard *card, uint32_t lanes_ok,
                               uint32_t links_ok)
{
    IlknLink *link = &card->link;
    uint32_t lanes_fell = link->peer_lanes_ok & ~lanes_ok;
    uint32_t links_fell = link->peer_links_ok & ~links_ok;

    for (uint32_t left = lanes_fell | links_fell; left; left &= left - 1) {
        unsigned lane = ctz32(left);

        link->lane[lane].peer_lane_faults += extract64(lanes_fell, lane, 1);
        link->lane[lane].peer_link_faults += extract64(links_fell, lane, 1);
    }
    /* A lane with CRC32 errors lags, so the one that changed is the latest. */
    if (!links_ok || links_fell & link->scrambler_locks) {
        link->peer_ok = false;
    } else if (links_ok & ~link->peer_links_ok) {
        link->peer_ok = true;
    }
    link->peer_lanes_ok = lanes_ok;
    link->peer_links_ok = links_ok;
}

static void sample_lanes(IlknCard *card)
{
    IlknLink *link = &card->link;
    const IlknOobStatus *oob = &link->oob_rx.status;
    uint32_t word_locks = 0, scrambler_locks = 0, lanes_ok = 0, links_ok = 0;

    for (unsigned lane = 0; lane < card->build.lanes; lane++) {
        const IlknLaneStatus *status = &link->rx.lane[lane].status;

        word_locks |= status->word_lock << lane;
        scrambler_locks |= status->scrambler_lock << lane;
        lanes_ok |= status->peer_lane_healthy << lane;
        links_ok |= status->peer_link_healthy << lane;
    }
    if (direction_is(card, ILKN_HW_TX_ONLY)) {
        for (unsigned i = 0; i < link->tx.settings.lanes; i++) {
            unsigned lane = link->tx.settings.lane_map[i];

            lanes_ok |= extract64(oob->peer_healthy_lanes, i, 1) << lane;
            links_ok |= oob->peer_link_healthy << lane;
        }
    }
    if (word_locks != link->word_locks ||
        scrambler_locks != link->scrambler_locks) {
        ilkn_link_event(card, ILKN_LINK_EVENT_LOCK);
    }
    link->word_locks = word_locks;
    link->scrambler_locks = scrambler_locks;
    update_peer_status(card, lanes_ok, links_ok);
}

static bool should_be_up(IlknCard *card)
{
    IlknLink *link = &card->link;
    bool peer_ok = link->peer_ok ||
                   ilkn_active(card, ILKN_SET_IGNORE_PEER_STATUS);

    if (!speaks_interlaken(card) || link->silence_left) {
        return false;
    }
    if (direction_is(card, ILKN_HW_TX_ONLY)) {
        return link->oob_ok &&
               (peer_ok || !ilkn_active(card, ILKN_SET_OOB_STATUS));
    }
    return link->aligned && (peer_ok || direction_is(card, ILKN_HW_RX_ONLY));
}

static void update_state(IlknCard *card)
{
    IlknLink *link = &card->link;

    sample_lanes(card);
    if (link->aligned != link->rx.status.aligned) {
        link->aligned = link->rx.status.aligned;
        ilkn_link_event(card, ILKN_LINK_EVENT_LOCK);
    }
    if (link->up != should_be_up(card)) {
        link->up = !link->up;
        link->changes++;
        ILKN_TRACE(card, LINK, .up = link->up);
        if (!link->up) {
            ilkn_flow_resync(card);
        }
        check_armed(card);
    }
    ilkn_flow_obey(card);
    ilkn_scheduler_update_hold(card);
}

static void configure_oob(IlknCard *card)
{
    IlknLink *link = &card->link;
    bool on = speaks_interlaken(card) && is_out_of_band(card);
    bool sends = on && !direction_is(card, ILKN_HW_TX_ONLY);
    bool listens = on && !direction_is(card, ILKN_HW_RX_ONLY) &&
                   card->flow.received.length;

    ilkn_oob_tx_configure(&link->oob_tx, sends ? card->flow.sent.length : 0,
                          ilkn_active(card, ILKN_SET_OOB_STATUS) ?
                          link->rx.settings.lanes : 0);
    ilkn_oob_rx_configure(&link->oob_rx,
                          listens ? card->flow.received.length : 0);
    link->oob_tx.divider = ilkn_active(card, ILKN_SET_OOB_DIVIDER);
    link->oob_rx.divider = link->oob_tx.divider;
    link->oob_rx.implied_health =
        ilkn_active(card, ILKN_SET_OOB_STATUS) &&
        ilkn_active(card, ILKN_SET_OOB_IMPLIED_HEALTH);
    link->oob_ok &= listens;
}

static void restart_prbs(IlknCard *card)
{
    static const IlknPrbsPattern patterns[] = {
        [ILKN_HW_PRBS_OFF] = ILKN_PRBS7,
        [ILKN_HW_PRBS_7] = ILKN_PRBS7,
        [ILKN_HW_PRBS_23] = ILKN_PRBS23,
        [ILKN_HW_PRBS_31] = ILKN_PRBS31,
    };
    IlknPrbsPattern pattern = patterns[ilkn_active(card, ILKN_SET_PRBS)];

    for (unsigned i = 0; i < card->build.lanes; i++) {
        IlknLane *lane = &card->link.lane[i];

        lane->earlier_prbs_bits += lane->checker.bits;
        lane->earlier_prbs_errors += lane->checker.errors;
        lane->prbs_signal = false;
        ilkn_prbs_init(&lane->prbs, pattern, i);
        ilkn_prbs_checker_init(&lane->checker, pattern);
    }
}

void ilkn_card_retrain(IlknCard *card)
{
    IlknLink *link = &card->link;

    link->silence_left = SILENCE_WORD_TIMES;
    link->oob_ok = false;
    link->unused_signals = 0;
    ilkn_capture_discard(card);
    ilkn_rx_restart(&link->rx);
    ilkn_oob_rx_configure(&link->oob_rx, 0);
    ilkn_flow_resync(card);
    restart_prbs(card);
    configure_oob(card);
    update_state(card);
    ilkn_link_event(card, ILKN_LINK_EVENT_RETRAIN);
}

void ilkn_link_set_enabled(IlknCard *card, bool enabled)
{
    if (enabled != card->link.enabled) {
        card->link.enabled = enabled;
        ilkn_card_retrain(card);
    }
}

void ilkn_link_configure(IlknCard *card, const IlknSettings *tx,
                         const IlknSettings *rx, bool retrain)
{
    IlknLink *link = &card->link;

    ilkn_tx_configure(&link->tx, tx);
    ilkn_rx_configure(&link->rx, rx);
    link->rx.status = (IlknRxStatus) { .aligned = link->rx.status.aligned };
    link->oob_rx.status.calendar_length = 0;
    if (retrain) {
        ilkn_card_retrain(card);
    } else {
        configure_oob(card);
        update_state(card);
        ilkn_link_event(card, ILKN_LINK_EVENT_COMMIT);
    }
}

void ilkn_link_reset(IlknCard *card)
{
    IlknLink *link = &card->link;
    IlknSettings defaults = ilkn_settings_default(card->build.lanes);

    memset(link, 0, sizeof(*link));
    ilkn_tx_init(&link->tx, card->build.lanes, &defaults, &tx_ops, card);
    ilkn_rx_init(&link->rx, card->build.lanes, &defaults, &rx_ops, card);
    link->tx.calendar_is_steady = true;
    link->rx.skips_repeats = true;
    ilkn_oob_tx_init(&link->oob_tx, ilkn_flow_pull, card);
    ilkn_oob_rx_init(&link->oob_rx, &oob_rx_ops, card);
}

static void report_health(IlknLink *link)
{
    const IlknSettings *rx = &link->rx.settings;

    /* A receive lane that is out of service is not a fault to report. */
    link->tx.link_healthy = link->aligned;
    link->tx.healthy_lanes = link->scrambler_locks |
                             ~ilkn_settings_lane_mask(rx);
    link->oob_tx.link_healthy = link->aligned;
    link->oob_tx.healthy_lanes = 0;
    for (unsigned i = 0; i < rx->lanes; i++) {
        link->oob_tx.healthy_lanes |=
            extract64(link->scrambler_locks, rx->lane_map[i], 1) << i;
    }
}

static void make_block(IlknCard *card, IlknBlock *block, unsigned word_times)
{
    IlknLink *link = &card->link;

    report_health(link);
    ilkn_flow_advertise(card);
    if (direction_is(card, ILKN_HW_RX_ONLY)) {
        ilkn_block_silence(block, card->build.lanes, word_times);
    } else if (ilkn_active(card, ILKN_SET_PRBS)) {
        ilkn_block_start(block, card->build.lanes, word_times);
        for (unsigned lane = 0; lane < card->build.lanes; lane++) {
            ilkn_prbs_generate(&link->lane[lane].prbs, block, lane);
        }
        ilkn_block_invert(block, link->tx.settings.invert);
    } else {
        ilkn_tx_run(&link->tx, block, word_times);
    }
    ilkn_oob_tx_run(&link->oob_tx, block);
}

static bool has_transition(const IlknBlock *block, unsigned lane)
{
    for (unsigned i = 0; i < ilkn_block_bits(block) / 64; i++) {
        if (block->lane[lane][i] && ~block->lane[lane][i]) {
            return true;
        }
    }
    return false;
}

static void detect_unused_signals(IlknCard *card, const IlknBlock *block)
{
    IlknLink *link = &card->link;
    uint32_t unused = ilkn_low_bits(MIN(card->build.lanes, block->lanes)) &
                      ~ilkn_settings_lane_mask(&link->rx.settings);

    if (!card->build.diagnostics || !block->lane_words) {
        return;
    }
    link->unused_signals = 0;
    for (; unused; unused &= unused - 1) {
        unsigned lane = ctz32(unused);

        link->unused_signals |= has_transition(block, lane) << lane;
    }
}

static void take_block(IlknCard *card, const IlknBlock *block)
{
    IlknLink *link = &card->link;
    uint64_t bursts = link->rx.counters.bursts;
    uint64_t data_words = link->rx.counters.data_words;

    if (direction_is(card, ILKN_HW_TX_ONLY)) {
        /* The receive lanes are off. */
    } else if (ilkn_active(card, ILKN_SET_PRBS)) {
        for (unsigned i = 0; i < card->build.lanes && block->lane_words; i++) {
            ilkn_prbs_check(&link->lane[i].checker, block, i,
                            link->rx.settings.invert & BIT(i));
            link->lane[i].prbs_signal = has_transition(block, i);
        }
    } else {
        /* Where entries overlap, even an unchanged one has an effect. */
        link->rx.knows_calendar = !card->flow.incomplete &&
                                  !card->flow.received.overlaps;
        ilkn_rx_run(&link->rx, block);
        detect_unused_signals(card, block);
    }
    if (!direction_is(card, ILKN_HW_TX_ONLY)) {
        ilkn_capture_take_block(card, block,
                                link->rx.counters.data_words != data_words);
    }
    ilkn_oob_rx_run(&link->oob_rx, block);
    if (link->rx.counters.bursts != bursts) {
        ilkn_link_event(card, ILKN_LINK_EVENT_BURSTS);
    }
    update_state(card);
}

bool ilkn_card_transmit(IlknCard *card, IlknBlock *block, unsigned word_times)
{
    IlknLink *link = &card->link;

    if (!drives_its_lanes(card) || link->silence_left) {
        ilkn_block_silence(block, card->build.lanes, word_times);
        link->silence_left -= MIN(link->silence_left, word_times);
        return false;
    }
    make_block(card, block, word_times);
    return true;
}

void ilkn_card_loop_back(IlknCard *card, IlknBlock *block)
{
    if (loopback_is(card, ILKN_HW_LOOPBACK_NEAR)) {
        take_block(card, block);
        ilkn_block_silence(block, card->build.lanes, block->word_times);
    }
}

void ilkn_card_receive(IlknCard *card, const IlknBlock *block)
{
    if (loopback_is(card, ILKN_HW_LOOPBACK_OFF)) {
        take_block(card, block);
    }
}
