/* SPDX-License-Identifier: GPL-2.0-only */
/* The faults of a cable, as users write them. */
#include <limits.h>
#include <math.h>

#include "../core/util.h"
#include "cable.h"
#include "fault_syntax.h"

/* Parses @text into @faults, which starts out without this kind of fault. */
typedef bool IlknFaultParser(const char *text, unsigned lanes,
                             IlknCableFaults *faults, GError **errp);

static bool take_unsigned(const char **text, unsigned *number)
{
    uint64_t value;

    if (!ilkn_take_number(text, 10, UINT_MAX, &value)) {
        return false;
    }
    *number = value;
    return true;
}

static bool take_lane(const char **text, unsigned lanes, unsigned *lane,
                      GError **errp)
{
    if (!take_unsigned(text, lane)) {
        ilkn_error(errp, "expected a lane number");
        return false;
    }
    if (*lane >= lanes) {
        ilkn_error(errp, "lane %u does not exist: the last is %u", *lane,
                   lanes - 1);
        return false;
    }
    return true;
}

static bool take_char(const char **text, char wanted)
{
    bool found = **text == wanted;

    *text += found;
    return found;
}

static bool expect_end(const char *text, GError **errp)
{
    if (*text) {
        ilkn_error(errp, "unexpected '%s'", text);
    }
    return !*text;
}

static bool parse_lane_set(const char *text, unsigned lanes, uint32_t *mask,
                           GError **errp)
{
    unsigned lane;

    if (g_str_equal(text, "none")) {
        return true;
    }
    if (g_str_equal(text, "all")) {
        *mask = ilkn_low_bits(lanes);
        return true;
    }
    do {
        if (!take_lane(&text, lanes, &lane, errp)) {
            return false;
        }
        *mask |= BIT(lane);
    } while (take_char(&text, '+'));
    return expect_end(text, errp);
}

static bool parse_cut(const char *text, unsigned lanes, IlknCableFaults *faults,
                      GError **errp)
{
    faults->oob_cut |= g_str_equal(text, "all");
    return parse_lane_set(text, lanes, &faults->cut, errp);
}

static bool parse_invert(const char *text, unsigned lanes,
                         IlknCableFaults *faults, GError **errp)
{
    return parse_lane_set(text, lanes, &faults->invert, errp);
}

static bool take_rate(const char **text, double *rate, GError **errp)
{
    char *end;

    *rate = g_ascii_strtod(*text, &end);
    if (errno || end == *text || isnan(*rate) || *rate < 0 || *rate > 1) {
        ilkn_error(errp, "expected an error rate from 0 to 1");
        return false;
    }
    *text = end;
    return true;
}

static bool take_lane_and_colon(const char **text, unsigned lanes,
                                unsigned *lane, GError **errp)
{
    if (!take_lane(text, lanes, lane, errp)) {
        return false;
    }
    if (!take_char(text, ':')) {
        ilkn_error(errp, "expected ':' after lane %u", *lane);
        return false;
    }
    return true;
}

static bool parse_rate(const char *text, double *rate, GError **errp)
{
    return g_str_equal(text, "none") ||
           (take_rate(&text, rate, errp) && expect_end(text, errp));
}

static bool parse_ber(const char *text, unsigned lanes, IlknCableFaults *faults,
                      GError **errp)
{
    double *rate = faults->bit_error_rate;
    unsigned lane;

    if (!strchr(text, ':')) {
        if (!parse_rate(text, &rate[0], errp)) {
            return false;
        }
        for (lane = 1; lane < lanes; lane++) {
            rate[lane] = rate[0];
        }
        return true;
    }
    do {
        if (!take_lane_and_colon(&text, lanes, &lane, errp) ||
            !take_rate(&text, &rate[lane], errp)) {
            return false;
        }
    } while (take_char(&text, '+'));
    return expect_end(text, errp);
}

static bool parse_skew(const char *text, unsigned lanes,
                       IlknCableFaults *faults, GError **errp)
{
    unsigned lane;

    if (g_str_equal(text, "none")) {
        return true;
    }
    do {
        if (!take_lane_and_colon(&text, lanes, &lane, errp)) {
            return false;
        }
        if (!take_unsigned(&text, &faults->skew[lane])) {
            ilkn_error(errp, "expected a number of bits");
            return false;
        }
    } while (take_char(&text, '+'));
    return expect_end(text, errp);
}

static bool parse_lane_order(const char *text, unsigned lanes,
                             IlknCableFaults *faults, GError **errp)
{
    unsigned count = 0, lane;

    if (g_str_equal(text, "straight")) {
        return true;
    }
    if (g_str_equal(text, "reverse")) {
        for (lane = 0; lane < lanes; lane++) {
            faults->lane_map[lane] = lanes - 1 - lane;
        }
        return true;
    }
    do {
        if (!take_lane(&text, lanes, &lane, errp)) {
            return false;
        }
        faults->lane_map[count++] = lane;
    } while (count < lanes && take_char(&text, ':'));
    if (count < lanes && !*text) {
        ilkn_error(errp, "names %u lanes, but the card has %u", count, lanes);
        return false;
    }
    return expect_end(text, errp);
}

static bool parse_seed(const char *text, unsigned lanes,
                       IlknCableFaults *faults, GError **errp)
{
    if (!ilkn_take_number(&text, 0, UINT64_MAX, &faults->seed) || *text) {
        ilkn_error(errp, "expected a whole number");
        return false;
    }
    return true;
}

static bool parse_repeater(const char *text, unsigned lanes,
                           IlknCableFaults *faults, GError **errp)
{
    char *end;
    int64_t ppm = g_ascii_strtoll(text, &end, 10);

    if (end == text || *end || ppm < INT_MIN || ppm > INT_MAX) {
        ilkn_error(errp, "expected a whole number");
        return false;
    }
    faults->repeater_ppm = ppm;
    return true;
}

static bool parse_oob_cut(const char *text, unsigned lanes,
                          IlknCableFaults *faults, GError **errp)
{
    if (!g_str_equal(text, "on") && !g_str_equal(text, "off")) {
        ilkn_error(errp, "expected 'on' or 'off'");
        return false;
    }
    faults->oob_cut |= g_str_equal(text, "on");
    return true;
}

static bool parse_oob_ber(const char *text, unsigned lanes,
                          IlknCableFaults *faults, GError **errp)
{
    return parse_rate(text, &faults->oob_error_rate, errp);
}

static const struct IlknFaultProperty {
    const char *name;
    const char *initial;
    IlknFaultParser *parse;     /* NULL for an event, which leaves no state */
    const char *description;
} properties[ILKN_FAULTS] = {
    [ILKN_FAULT_FLIP_BIT] = { "flip-bit", "none", NULL,
        "Flip one bit on this lane" },
    [ILKN_FAULT_BER] = { "ber", "0", parse_ber,
        "Bit-error rate: RATE, or LANE:RATE joined by +" },
    [ILKN_FAULT_SEED] = { "seed", "1", parse_seed,
        "Seed of the bit errors" },
    [ILKN_FAULT_CUT] = { "cut", "none", parse_cut,
        "Dead lanes: none, all, or lanes joined by +" },
    [ILKN_FAULT_SKEW] = { "skew", "none", parse_skew,
        "Delayed lanes: none, or LANE:BITS joined by +" },
    [ILKN_FAULT_INVERT] = { "invert", "none", parse_invert,
        "Inverted lanes: none, all, or lanes joined by +" },
    [ILKN_FAULT_LANE_ORDER] = { "lane-order", "straight", parse_lane_order,
        "straight, reverse, or the sender's lanes joined by :" },
    [ILKN_FAULT_REPEATER_PPM] = { "repeater-ppm", "0", parse_repeater,
        "Clock offset of a repeater on the cable" },
    [ILKN_FAULT_OOB_CUT] = { "oob-cut", "off", parse_oob_cut,
        "Cut the out-of-band signals: on or off" },
    [ILKN_FAULT_OOB_BER] = { "oob-ber", "0", parse_oob_ber,
        "Bit-error rate of FC_DATA" },
};

const char *ilkn_fault_name(IlknFault fault)
{
    return properties[fault].name;
}

const char *ilkn_fault_description(IlknFault fault)
{
    return properties[fault].description;
}

const char *ilkn_fault_text(char *const texts[ILKN_FAULTS], IlknFault fault)
{
    return texts[fault] ?: properties[fault].initial;
}

bool ilkn_fault_change(IlknCable *cable, char *texts[ILKN_FAULTS],
                       uint32_t *flips, IlknFault fault, const char *text,
                       GError **errp)
{
    IlknCableFaults wanted = ilkn_cable_no_faults();
    char why[ILKN_MESSAGE_SIZE];
    uint32_t lanes = 0;
    bool good = fault != ILKN_FAULT_FLIP_BIT ||
                parse_lane_set(text, cable->lanes, &lanes, errp);

    for (unsigned i = 0; good && i < ILKN_FAULTS; i++) {
        if (properties[i].parse) {
            const char *value = i == fault ? text : ilkn_fault_text(texts, i);

            good = properties[i].parse(value, cable->lanes, &wanted, errp);
        }
    }
    if (good && !ilkn_cable_set_faults(cable, &wanted, why)) {
        ilkn_error(errp, "%s", why);
        good = false;
    }
    if (!good) {
        g_prefix_error(errp, "%s '%s': ", properties[fault].name, text);
        return false;
    }
    *flips |= lanes;
    if (properties[fault].parse) {
        g_free(texts[fault]);
        texts[fault] = g_strdup(text);
    }
    return true;
}
