/* SPDX-License-Identifier: GPL-2.0-only */
/* The rules that turn one channel's bursts into packets. */
#include "reassembly.h"

static IlknPacketFault find_fault(const IlknReassembly *channel,
                                  const IlknBurst *burst, uint32_t max_length)
{
    if (!channel->open) {
        return ILKN_PACKET_MISSING_SOP;
    }
    if (burst->oversize) {
        return ILKN_PACKET_BURST_TOO_LONG;
    }
    if (burst->error) {
        return ILKN_PACKET_ERROR_EOP;
    }
    if ((uint64_t)channel->length + burst->length > max_length) {
        return ILKN_PACKET_TOO_LONG;
    }
    return ILKN_PACKET_GOOD;
}

IlknReassemblyStep ilkn_reassemble(IlknReassembly *channel,
                                   const IlknBurst *burst, uint32_t max_length)
{
    IlknReassemblyStep step = { .fault = ILKN_PACKET_GOOD };

    if (burst->sop) {
        step.abort_previous = channel->open;
        *channel = (IlknReassembly) { .open = true };
    }
    if (!channel->skipping) {
        step.fault = find_fault(channel, burst, max_length);
        if (step.fault) {
            ilkn_reassembly_abandon(channel);
        } else {
            step.keep = true;
            step.complete = burst->eop;
            channel->length += burst->length;
        }
    }
    if (burst->eop) {
        channel->open = false;
        channel->skipping = false;
    }
    return step;
}

bool ilkn_reassembly_abandon(IlknReassembly *channel)
{
    bool was_open = channel->open;

    *channel = (IlknReassembly) { .skipping = true };
    return was_open;
}

const char *ilkn_packet_fault_name(IlknPacketFault fault)
{
    static const char *const names[] = {
        [ILKN_PACKET_GOOD] = "good",
        [ILKN_PACKET_MISSING_SOP] = "data without SOP",
        [ILKN_PACKET_MISSING_EOP] = "SOP inside an open packet",
        [ILKN_PACKET_ERROR_EOP] = "error EOP",
        [ILKN_PACKET_TOO_LONG] = "packet too long",
        [ILKN_PACKET_BURST_TOO_LONG] = "burst longer than BurstMax",
    };

    return names[fault];
}
