/* SPDX-License-Identifier: GPL-2.0-only */
/* The link's settings: their ranges, their rules and the commit. */
#include "../protocol/message.h"
#include "internal.h"

#define BURST_MAX_STEP      64
#define MAX_BURST_SHORT     256
#define MAX_RATE_DEPTH      (1 * MiB)

#define SETTING(id, retraining) [ILKN_SET_##id] = { "SET_" #id, retraining }

static const struct {
    const char *name;
    bool retrains;
} setting_info[ILKN_SETTINGS] = {
    SETTING(METAFRAME, true),
    SETTING(BURST_MAX, false),
    SETTING(BURST_SHORT, false),
    SETTING(BURST_MIN, false),
    SETTING(TX_MODE, false),
    SETTING(MULTI_USE, false),
    SETTING(XON_LEVEL, false),
    SETTING(XOFF_LEVEL, false),
    SETTING(RATE, false),
    SETTING(RATE_DEPTH, false),
    SETTING(FLOW_CONTROL, false),
    SETTING(OOB_STATUS, false),
    SETTING(DIRECTION, true),
    SETTING(TX_LANES, true),
    SETTING(RX_LANES, true),
    SETTING(TX_POLARITY, true),
    SETTING(RX_POLARITY, true),
    SETTING(IGNORE_PEER_STATUS, false),
    SETTING(LOOPBACK, true),
    SETTING(PRBS, true),
    SETTING(TX_CALENDAR_LEN, false),
    SETTING(RX_CALENDAR_LEN, false),
    SETTING(OOB_DIVIDER, false),
    SETTING(OOB_IMPLIED_HEALTH, false),
};

static uint32_t staged(const IlknCard *card, enum ilkn_setting id)
{
    return card->setting[id].staged;
}

/* The staged settings of one direction, in the protocol library's terms. */
static IlknSettings staged_direction(const IlknCard *card, bool tx)
{
    const uint32_t *map = tx ? card->regs.tx_map : card->regs.rx_map;
    IlknSettings settings = {
        .lanes = staged(card, tx ? ILKN_SET_TX_LANES : ILKN_SET_RX_LANES),
        .invert = staged(card, tx ? ILKN_SET_TX_POLARITY
                                  : ILKN_SET_RX_POLARITY),
        .metaframe = staged(card, ILKN_SET_METAFRAME),
        .burst_max = staged(card, ILKN_SET_BURST_MAX),
        .burst_short = staged(card, ILKN_SET_BURST_SHORT),
        .burst_min = staged(card, ILKN_SET_BURST_MIN),
        .multi_use = ILKN_MULTI_USE_USER_BYTE,
        .rate = staged(card, ILKN_SET_RATE),
        .rate_depth = staged(card, ILKN_SET_RATE_DEPTH),
    };

    for (unsigned lane = 0; lane < settings.lanes; lane++) {
        settings.lane_map[lane] = map[lane];
    }
    if (staged(card, ILKN_SET_MULTI_USE) == ILKN_HW_USE_CHANNEL) {
        settings.multi_use = ILKN_MULTI_USE_CHANNEL;
    } else if (staged(card, ILKN_SET_MULTI_USE) == ILKN_HW_USE_CALENDAR) {
        settings.multi_use = ILKN_MULTI_USE_CALENDAR;
    }
    if (staged(card, ILKN_SET_FLOW_CONTROL) == ILKN_HW_FLOW_IN_BAND) {
        settings.calendar_length = staged(card, tx ? ILKN_SET_TX_CALENDAR_LEN
                                                   : ILKN_SET_RX_CALENDAR_LEN);
    }
    return settings;
}

static bool check_ranges(const IlknCard *card, char *why)
{
    for (unsigned id = 0; id < ILKN_SETTINGS; id++) {
        const IlknSetting *setting = &card->setting[id];

        if (setting->staged < setting->min || setting->staged > setting->max) {
            return ILKN_REFUSE(false, why, "%s %u is not from %u to %u",
                               setting_info[id].name, setting->staged,
                               setting->min, setting->max);
        }
    }
    return true;
}

static bool check_direction(const IlknCard *card, bool tx, char *why)
{
    const uint32_t *map = tx ? card->regs.tx_map : card->regs.rx_map;
    IlknSettings settings = staged_direction(card, tx);

    /* The library's map is of bytes, which would hide a wide value. */
    for (unsigned lane = 0; lane < settings.lanes; lane++) {
        if (map[lane] >= card->build.lanes) {
            return ILKN_REFUSE(false, why,
                               "%s lane map names lane %u, but the last is %u",
                               tx ? "TX" : "RX", map[lane],
                               card->build.lanes - 1);
        }
    }
    return ilkn_settings_check(&settings, card->build.lanes, why) ==
           ILKN_RULES_KEPT;
}

static bool any_ring_is_active(const IlknCard *card)
{
    for (unsigned i = 0; i < ilkn_queue_count(card); i++) {
        if (card->queue[i].tx.ring.active || card->queue[i].rx.ring.active) {
            return true;
        }
    }
    return false;
}

static bool check_card_rules(const IlknCard *card, char *why)
{
    uint32_t xon = staged(card, ILKN_SET_XON_LEVEL);
    uint32_t xoff = staged(card, ILKN_SET_XOFF_LEVEL);
    uint32_t depth = staged(card, ILKN_SET_RATE_DEPTH);
    bool simplex = staged(card, ILKN_SET_DIRECTION) != ILKN_HW_DUPLEX;

    if (xon % 8 || xoff % 8) {
        return ILKN_REFUSE(false, why, "SET_XON_LEVEL %u or SET_XOFF_LEVEL %u "
                           "is not a multiple of 8", xon, xoff);
    }
    if (xon >= xoff) {
        return ILKN_REFUSE(false, why, "SET_XON_LEVEL %u is not less than "
                           "SET_XOFF_LEVEL %u", xon, xoff);
    }
    if (depth < staged(card, ILKN_SET_BURST_MAX)) {
        return ILKN_REFUSE(false, why, "SET_RATE_DEPTH %u is less than "
                           "SET_BURST_MAX", depth);
    }
    if (simplex &&
        staged(card, ILKN_SET_FLOW_CONTROL) != ILKN_HW_FLOW_OUT_OF_BAND) {
        return ILKN_REFUSE(false, why,
                           "a simplex link needs out-of-band flow control");
    }
    if (simplex && staged(card, ILKN_SET_LOOPBACK) != ILKN_HW_LOOPBACK_OFF) {
        return ILKN_REFUSE(false, why, "loopback needs a duplex link");
    }
    if (staged(card, ILKN_SET_MULTI_USE) !=
        ilkn_active(card, ILKN_SET_MULTI_USE) && any_ring_is_active(card)) {
        return ILKN_REFUSE(false, why,
                           "SET_MULTI_USE changes while a ring is active");
    }
    return true;
}

static bool check_staged(const IlknCard *card, char *why)
{
    return check_ranges(card, why) &&
           check_direction(card, true, why) &&
           check_direction(card, false, why) &&
           check_card_rules(card, why) &&
           ilkn_calendar_check(&card->flow.sent, "TX",
                               staged(card, ILKN_SET_TX_CALENDAR_LEN), why) &&
           ilkn_calendar_check(&card->flow.received, "RX",
                               staged(card, ILKN_SET_RX_CALENDAR_LEN), why);
}

static void apply_staged(IlknCard *card)
{
    IlknSettings tx = staged_direction(card, true);
    IlknSettings rx = staged_direction(card, false);
    bool retrain =
        memcmp(tx.lane_map, card->link.tx.settings.lane_map, tx.lanes) ||
        memcmp(rx.lane_map, card->link.rx.settings.lane_map, rx.lanes);

    if (staged(card, ILKN_SET_FLOW_CONTROL) !=
        ilkn_active(card, ILKN_SET_FLOW_CONTROL) ||
        staged(card, ILKN_SET_MULTI_USE) !=
        ilkn_active(card, ILKN_SET_MULTI_USE)) {
        ilkn_flow_resync(card);
    }
    for (unsigned id = 0; id < ILKN_SETTINGS; id++) {
        IlknSetting *setting = &card->setting[id];

        retrain |= setting_info[id].retrains &&
                   setting->staged != setting->active;
        setting->active = setting->staged;
    }
    ILKN_TRACE(card, COMMIT, .retrains = retrain);
    ilkn_flow_commit(card);
    ilkn_link_configure(card, &tx, &rx, retrain);
    ilkn_rx_rings_apply_levels(card);
    ilkn_scheduler_apply_settings(card);
}

bool ilkn_settings_apply(IlknCard *card, char why[ILKN_MESSAGE_SIZE])
{
    if (!check_staged(card, why)) {
        return false;
    }
    apply_staged(card);
    return true;
}

static void finish_commit(void *opaque)
{
    IlknCard *card = opaque;
    char why[ILKN_MESSAGE_SIZE];

    if (ilkn_settings_apply(card, why)) {
        card->regs.commit = 0;
    } else {
        card->regs.commit = ILKN_COMMIT_REFUSED;
        ilkn_misuse(card, "commit refused: %s", why);
    }
}

void ilkn_start_commit(IlknCard *card)
{
    if (card->regs.commit & ILKN_COMMIT_BUSY) {
        ilkn_misuse(card, "a commit starts during a commit");
        return;
    }
    card->regs.commit = ILKN_COMMIT_BUSY;
    ilkn_delay_start(card, &card->timing.commit, ILKN_LATE_COMMIT,
                     finish_commit, card);
}

static IlknSetting ranged(uint32_t initial, uint32_t min, uint32_t max)
{
    return (IlknSetting) { initial, initial, min, max };
}

static IlknSetting fixable(uint32_t fixed, IlknSetting otherwise)
{
    return fixed ? ranged(fixed, fixed, fixed) : otherwise;
}

void ilkn_settings_reset(IlknCard *card)
{
    const IlknBuild *build = &card->build;
    IlknSettings defaults = ilkn_settings_default(build->lanes);
    uint32_t longest_burst = build->fixed_burst_max ?: ILKN_MAX_BURST;
    uint32_t fifo = build->fifo_size;
    const IlknSetting initial[ILKN_SETTINGS] = {
        [ILKN_SET_METAFRAME] = fixable(build->fixed_metaframe,
            ranged(defaults.metaframe, ILKN_MIN_METAFRAME, ILKN_MAX_METAFRAME)),
        [ILKN_SET_BURST_MAX] = fixable(build->fixed_burst_max,
            ranged(defaults.burst_max, BURST_MAX_STEP, ILKN_MAX_BURST)),
        [ILKN_SET_BURST_SHORT] = ranged(defaults.burst_short,
                                        ILKN_MIN_BURST_SHORT,
                                        MIN(MAX_BURST_SHORT, longest_burst)),
        [ILKN_SET_BURST_MIN] = ranged(0, 0, longest_burst / 2),
        [ILKN_SET_TX_MODE] = ranged(0, 0, ILKN_HW_MODE_PACKET_FINISH),
        [ILKN_SET_MULTI_USE] = ranged(0, 0, ILKN_HW_USE_USER),
        [ILKN_SET_XON_LEVEL] = ranged(fifo / 8, 0, fifo - 8),
        [ILKN_SET_XOFF_LEVEL] = ranged(fifo / 4, 8, fifo),
        [ILKN_SET_RATE] = ranged(ILKN_HW_RATE_FULL, 1, ILKN_HW_RATE_FULL),
        [ILKN_SET_RATE_DEPTH] = ranged(ILKN_MAX_BURST, BURST_MAX_STEP,
                                       MAX_RATE_DEPTH),
        [ILKN_SET_FLOW_CONTROL] = ranged(0, 0, ILKN_HW_FLOW_OUT_OF_BAND),
        [ILKN_SET_OOB_STATUS] = ranged(0, 0, 1),
        [ILKN_SET_DIRECTION] = ranged(0, 0, ILKN_HW_RX_ONLY),
        [ILKN_SET_TX_LANES] = ranged(build->lanes, 1, build->lanes),
        [ILKN_SET_RX_LANES] = ranged(build->lanes, 1, build->lanes),
        [ILKN_SET_TX_POLARITY] = ranged(0, 0, ilkn_low_bits(build->lanes)),
        [ILKN_SET_RX_POLARITY] = ranged(0, 0, ilkn_low_bits(build->lanes)),
        [ILKN_SET_IGNORE_PEER_STATUS] = ranged(0, 0, 1),
        [ILKN_SET_LOOPBACK] = ranged(0, 0, ILKN_HW_LOOPBACK_FAR),
        [ILKN_SET_PRBS] = ranged(0, 0, ILKN_HW_PRBS_31),
        [ILKN_SET_TX_CALENDAR_LEN] = ranged(0, 0, build->calendar_size),
        [ILKN_SET_RX_CALENDAR_LEN] = ranged(0, 0, build->calendar_size),
        [ILKN_SET_OOB_DIVIDER] = ranged(1, 1, build->oob_settings ?
                                              ILKN_OOB_MAX_DIVIDER : 1),
        [ILKN_SET_OOB_IMPLIED_HEALTH] = ranged(0, 0, build->oob_settings),
    };

    memcpy(card->setting, initial, sizeof(initial));
    for (unsigned lane = 0; lane < build->lanes; lane++) {
        card->regs.tx_map[lane] = lane;
        card->regs.rx_map[lane] = lane;
    }
    apply_staged(card);
}
