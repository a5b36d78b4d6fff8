/* SPDX-License-Identifier: GPL-2.0-only */
/* The properties that are fixed when a card is created, for every host. */
#ifndef ILKN_CORE_PROPERTIES_H
#define ILKN_CORE_PROPERTIES_H

#include "card.h"

#define ILKN_ITEMS(...) __VA_ARGS__

/*
 * Expands X(kind, name, member of IlknBuild, default) for each property, with
 * commas between. A kind is UINT32, UINT64, SIZE or BOOL, as in QEMU's
 * DEFINE_PROP_UINT32(), or TEXT, for a char * whose default must be NULL.
 * ilkn_card_build() checks the values.
 */
#define ILKN_FIXED_PROPERTIES(X) ILKN_ITEMS( \
    X(UINT32, "lanes", lanes, 4), \
    X(UINT32, "channels", channels, 256), \
    X(UINT32, "queues", queues, 256), \
    X(UINT32, "secondary-queues", secondaries, 64), \
    X(UINT32, "vectors", vectors, 16), \
    X(SIZE, "fifo-size", fifo_size, 256 << 10), \
    X(UINT32, "calendar-size", calendar_size, ILKN_MAX_CALENDAR), \
    X(UINT32, "lane-rate", lane_rate, 10312500), \
    X(UINT32, "fixed-metaframe", fixed_metaframe, 0), \
    X(UINT32, "fixed-burst-max", fixed_burst_max, 0), \
    X(BOOL, "coalesce", coalesce, true), \
    X(BOOL, "clock", clock, true), \
    X(UINT32, "clock-ppm", clock_ppm, 0), \
    X(BOOL, "rx-stamp", rx_stamp, true), \
    X(BOOL, "tx-stamp", tx_stamp, true), \
    X(BOOL, "checksum", checksum, true), \
    X(BOOL, "segment", segment, true), \
    X(BOOL, "diagnostics", diagnostics, true), \
    X(BOOL, "drain", drain, true), \
    X(BOOL, "drops", drops, true), \
    X(BOOL, "oob-settings", oob_settings, true), \
    X(BOOL, "flush", flush, true), \
    X(BOOL, "capture", capture, true), \
    X(BOOL, "packed", packed, true), \
    X(TEXT, "timing", timing, NULL), \
    X(UINT32, "timing-seed", timing_seed, 0), \
    X(BOOL, "msix", msix, true), \
    X(BOOL, "msi", msi, true), \
    X(UINT64, "serial", serial, 0))

/**
 * ilkn_automatic_serial() - the serial number of a card whose "serial" is 0
 * @count: the card's place among its host's such cards, from 1
 * @is_socket_client: its cable is a socket that it connects to. The two ends
 *     of a cable need different serial numbers, and so addresses.
 *
 * Context: Any.
 * Return: the number.
 */
static inline uint64_t ilkn_automatic_serial(uint32_t count,
                                             bool is_socket_client)
{
    return (uint64_t)ILKN_ID_MAGIC << 32 | count |
           (is_socket_client ? 0x80000000u : 0);
}

#endif
