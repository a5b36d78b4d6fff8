/* SPDX-License-Identifier: GPL-2.0-only */
/* The rules that turn one channel's bursts into packets. Stores no data. */
#ifndef ILKN_PROTOCOL_REASSEMBLY_H
#define ILKN_PROTOCOL_REASSEMBLY_H

#include "burst.h"

typedef enum IlknPacketFault {
    ILKN_PACKET_GOOD,
    ILKN_PACKET_MISSING_SOP,
    ILKN_PACKET_MISSING_EOP,
    ILKN_PACKET_ERROR_EOP,
    ILKN_PACKET_TOO_LONG,
    ILKN_PACKET_BURST_TOO_LONG,
} IlknPacketFault;

/* All zeros is a channel between packets. */
typedef struct IlknReassembly {
    uint32_t length;    /* bytes kept of the open, or just completed, packet */
    bool open;
    bool skipping;      /* the rest of a packet that is already given up */
} IlknReassembly;

/* What the owner does with a burst, in the order of the fields. */
typedef struct IlknReassemblyStep {
    /* An SOP came early: the open packet is bad (ILKN_PACKET_MISSING_EOP). */
    bool abort_previous;
    /* This burst's packet is bad, with all that was kept of it. Said once. */
    IlknPacketFault fault;
    /* Append the burst's bytes; they start a packet if it has SOP. */
    bool keep;
    /* They end a good packet. */
    bool complete;
} IlknReassemblyStep;

IlknReassemblyStep ilkn_reassemble(IlknReassembly *channel,
                                   const IlknBurst *burst, uint32_t max_length);

/*
 * Gives up the packet in progress, seen or not, and skips quietly to the next
 * SOP: after a loss, an overflow, or on joining a channel that may be mid-way.
 * Returns true if a packet was open.
 */
bool ilkn_reassembly_abandon(IlknReassembly *channel);

const char *ilkn_packet_fault_name(IlknPacketFault fault);

#endif
