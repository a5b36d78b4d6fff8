/* SPDX-License-Identifier: GPL-2.0-only */
/* The settings of one direction of a link. */
#ifndef ILKN_PROTOCOL_SETTINGS_H
#define ILKN_PROTOCOL_SETTINGS_H

#include <stddef.h>

#include "block.h"

#define ILKN_MIN_METAFRAME      16
#define ILKN_MAX_METAFRAME      8192
#define ILKN_MAX_BURST          2048
#define ILKN_MIN_BURST_SHORT    32
#define ILKN_MAX_CALENDAR       2048
#define ILKN_MAX_PACKET         65536
#define ILKN_FULL_RATE          65536

/* Room for any message that this library writes. */
#define ILKN_MESSAGE_SIZE       128

/* The use of bits 31:24 of Burst and Idle words. */
typedef enum IlknMultiUse {
    ILKN_MULTI_USE_USER_BYTE,
    ILKN_MULTI_USE_CHANNEL,
    ILKN_MULTI_USE_CALENDAR,
} IlknMultiUse;

/**
 * struct IlknSettings - the settings of one direction of a link
 * @lanes: in use
 * @lane_map: the physical lane of each logical one
 * @invert: a mask of the lanes with inverted polarity
 * @metaframe: MetaFrameLength, in words
 * @burst_max: BurstMax, in bytes
 * @burst_short: BurstShort, in bytes
 * @burst_min: transmit only: BurstMin in bytes, or 0 for none
 * @multi_use: the use of bits 31:24
 * @calendar_length: entries, or 0 for no in-band flow control
 * @rate: transmit only: data words take at most @rate / ILKN_FULL_RATE of all
 *     word slots. 0 turns rate matching off, as ILKN_FULL_RATE does.
 * @rate_depth: the size of rate matching's token bucket, in bytes
 *
 * Lane masks, counters and status are by physical lane throughout the library.
 * Only the index of @lane_map is a logical lane, a place in striping order.
 */
typedef struct IlknSettings {
    unsigned lanes;
    uint8_t lane_map[ILKN_MAX_LANES];
    uint32_t invert;
    unsigned metaframe;
    unsigned burst_max;
    unsigned burst_short;
    unsigned burst_min;
    IlknMultiUse multi_use;
    unsigned calendar_length;
    unsigned rate;
    unsigned rate_depth;
} IlknSettings;

typedef enum IlknRule {
    ILKN_RULES_KEPT,
    ILKN_RULE_LANES,
    ILKN_RULE_LANE_MAP,
    ILKN_RULE_POLARITY,
    ILKN_RULE_METAFRAME,
    ILKN_RULE_BURST_MAX,
    ILKN_RULE_BURST_SHORT,
    ILKN_RULE_BURST_MIN,
    ILKN_RULE_MULTI_USE,
    ILKN_RULE_CALENDAR_LENGTH,
    ILKN_RULE_RATE,
    ILKN_RULE_RATE_DEPTH,
} IlknRule;

/*
 * All of @lanes in order, metaframe 2048, BurstMax 256, BurstShort 32, 8-bit
 * channel numbers, 256 calendar entries and no rate matching.
 */
IlknSettings ilkn_settings_default(unsigned lanes);

/**
 * ilkn_settings_check() - check settings against the protocol's rules
 * @settings: the settings
 * @physical_lanes: the lanes that there are
 * @why: gets the broken rule in words
 *
 * Return: the first rule that is broken, or ILKN_RULES_KEPT.
 */
IlknRule ilkn_settings_check(const IlknSettings *settings,
                             unsigned physical_lanes,
                             char why[ILKN_MESSAGE_SIZE]);

/* The mask of the physical lanes in use. */
uint32_t ilkn_settings_lane_mask(const IlknSettings *settings);

static inline unsigned ilkn_entries_per_word(const IlknSettings *settings)
{
    return settings->multi_use == ILKN_MULTI_USE_CALENDAR ? 24 : 16;
}

/* The number of control words from one Reset Calendar to the next. */
static inline unsigned ilkn_calendar_words(const IlknSettings *settings)
{
    unsigned entries = ilkn_entries_per_word(settings);

    return (settings->calendar_length + entries - 1) / entries;
}

/* The number of Idles after which they repeat, while the calendar is steady. */
static inline unsigned ilkn_idle_period(const IlknSettings *settings)
{
    return ilkn_calendar_words(settings) ?: 1;
}

/* The size of the next burst of a packet that has @left bytes to go. */
static inline unsigned ilkn_burst_size(const IlknSettings *settings,
                                       size_t left)
{
    if (left >= settings->burst_max + settings->burst_min) {
        return settings->burst_max;
    }
    if (left > settings->burst_max) {
        return settings->burst_max - settings->burst_min;
    }
    return left;
}

#endif
