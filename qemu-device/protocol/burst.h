/* SPDX-License-Identifier: GPL-2.0-only */
/* What the library and its owner hand each other. */
#ifndef ILKN_PROTOCOL_BURST_H
#define ILKN_PROTOCOL_BURST_H

#include <stdbool.h>
#include <stdint.h>

typedef struct IlknBurst {
    unsigned length;    /* bytes; a multiple of 8 unless @eop */
    uint16_t channel;
    uint8_t user_byte;  /* bits 31:24, with ILKN_MULTI_USE_USER_BYTE */
    bool sop;
    bool eop;
    bool error;         /* with @eop: the packet ends in an error EOP */
    bool oversize;      /* receive only: over BurstMax; @length is then 0 */
    uint64_t tag;       /* transmit only: handed back by packet_sent() */
} IlknBurst;

/*
 * Calendar entries, in band and out of band: bit i of the value is entry
 * @first + i, and 1 is XON. @count is 1 to 32, and ends within the calendar.
 */
typedef uint32_t IlknCalendarPull(void *opaque, unsigned first, unsigned count);
typedef void IlknCalendarPush(void *opaque, unsigned first, uint32_t bits,
                              unsigned count);

#endif
