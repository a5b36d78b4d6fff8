/* SPDX-License-Identifier: GPL-2.0-only */
/* Defaults, and the rules that settings must keep. */
#include "message.h"
#include "settings.h"

IlknSettings ilkn_settings_default(unsigned lanes)
{
    IlknSettings settings = {
        .lanes = lanes,
        .metaframe = 2048,
        .burst_max = 256,
        .burst_short = 32,
        .calendar_length = 256,
        .rate_depth = ILKN_MAX_BURST,
    };

    for (unsigned lane = 0; lane < ILKN_MAX_LANES; lane++) {
        settings.lane_map[lane] = lane;
    }
    return settings;
}

uint32_t ilkn_settings_lane_mask(const IlknSettings *settings)
{
    uint32_t mask = 0;

    for (unsigned lane = 0; lane < settings->lanes; lane++) {
        mask |= 1U << settings->lane_map[lane];
    }
    return mask;
}

static IlknRule check_lanes(const IlknSettings *s, unsigned physical, char *why)
{
    uint32_t used = 0;

    if (s->lanes < 1 || s->lanes > physical) {
        return ILKN_REFUSE(ILKN_RULE_LANES, why,
                           "lanes %u is not from 1 to %u", s->lanes, physical);
    }
    for (unsigned logical = 0; logical < s->lanes; logical++) {
        unsigned lane = s->lane_map[logical];

        if (lane >= physical) {
            return ILKN_REFUSE(ILKN_RULE_LANE_MAP, why,
                               "lane map names lane %u, but the last is %u",
                               lane, physical - 1);
        }
        if (used & 1U << lane) {
            return ILKN_REFUSE(ILKN_RULE_LANE_MAP, why,
                               "lane map names lane %u twice", lane);
        }
        used |= 1U << lane;
    }
    if (s->invert >> physical) {
        return ILKN_REFUSE(ILKN_RULE_POLARITY, why,
                           "polarity mask 0x%x names a lane past the last, %u",
                           (unsigned)s->invert, physical - 1);
    }
    return ILKN_RULES_KEPT;
}

static IlknRule check_bursts(const IlknSettings *s, char *why)
{
    if (s->burst_max < 64 || s->burst_max > ILKN_MAX_BURST ||
        s->burst_max % 64) {
        return ILKN_REFUSE(ILKN_RULE_BURST_MAX, why,
                           "burst-max %u is not a multiple of 64 from 64 to %u",
                           s->burst_max, ILKN_MAX_BURST);
    }
    if (s->burst_short < ILKN_MIN_BURST_SHORT || s->burst_short % 8) {
        return ILKN_REFUSE(ILKN_RULE_BURST_SHORT, why,
                           "burst-short %u is not a multiple of 8 from %u up",
                           s->burst_short, ILKN_MIN_BURST_SHORT);
    }
    if (s->burst_short > s->burst_max) {
        return ILKN_REFUSE(ILKN_RULE_BURST_SHORT, why,
                           "burst-short %u is more than burst-max %u",
                           s->burst_short, s->burst_max);
    }
    if (s->burst_min % 32) {
        return ILKN_REFUSE(ILKN_RULE_BURST_MIN, why,
                           "burst-min %u is not a multiple of 32",
                           s->burst_min);
    }
    if (s->burst_min > s->burst_max / 2) {
        return ILKN_REFUSE(ILKN_RULE_BURST_MIN, why,
                           "burst-min %u is more than half of burst-max %u",
                           s->burst_min, s->burst_max);
    }
    if (s->burst_min && s->burst_min < s->burst_short) {
        return ILKN_REFUSE(ILKN_RULE_BURST_MIN, why,
                           "burst-min %u is less than burst-short %u",
                           s->burst_min, s->burst_short);
    }
    return ILKN_RULES_KEPT;
}

static IlknRule check_flow_control(const IlknSettings *s, char *why)
{
    if ((unsigned)s->multi_use > ILKN_MULTI_USE_CALENDAR) {
        return ILKN_REFUSE(ILKN_RULE_MULTI_USE, why,
                           "%u is not a use of bits 31:24",
                           (unsigned)s->multi_use);
    }
    if (s->calendar_length > ILKN_MAX_CALENDAR) {
        return ILKN_REFUSE(ILKN_RULE_CALENDAR_LENGTH, why,
                           "calendar length %u is more than %u",
                           s->calendar_length, ILKN_MAX_CALENDAR);
    }
    if (s->rate > ILKN_FULL_RATE) {
        return ILKN_REFUSE(ILKN_RULE_RATE, why,
                           "rate %u is more than the line rate, %u",
                           s->rate, ILKN_FULL_RATE);
    }
    if (s->rate % ILKN_FULL_RATE && s->rate_depth < s->burst_max) {
        return ILKN_REFUSE(ILKN_RULE_RATE_DEPTH, why,
                           "rate-depth %u is less than burst-max %u",
                           s->rate_depth, s->burst_max);
    }
    return ILKN_RULES_KEPT;
}

IlknRule ilkn_settings_check(const IlknSettings *settings,
                             unsigned physical_lanes,
                             char why[ILKN_MESSAGE_SIZE])
{
    IlknRule rule;

    rule = check_lanes(settings, ilkn_min(physical_lanes, ILKN_MAX_LANES), why);
    if (rule) {
        return rule;
    }
    if (settings->metaframe < ILKN_MIN_METAFRAME ||
        settings->metaframe > ILKN_MAX_METAFRAME) {
        return ILKN_REFUSE(ILKN_RULE_METAFRAME, why,
                           "metaframe %u is not from %u to %u",
                           settings->metaframe, ILKN_MIN_METAFRAME,
                           ILKN_MAX_METAFRAME);
    }
    rule = check_bursts(settings, why);
    return rule ? rule : check_flow_control(settings, why);
}
