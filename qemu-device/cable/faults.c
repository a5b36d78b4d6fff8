/* SPDX-License-Identifier: GPL-2.0-only */
/* The faults of the cable towards a card, and their effect. */
#include "internal.h"

const char *ilkn_connector_get_fault(const IlknConnector *conn, IlknFault fault)
{
    return ilkn_fault_text(conn->faults.text, fault);
}

/* Gives fault @id the value @text, or changes nothing. */
static bool change(IlknConnector *conn, IlknFault id, const char *text,
                   GError **errp)
{
    IlknFaults *faults = &conn->faults;
    const IlknCableFaults *now = &faults->cable.faults;
    unsigned skew = 0;

    if (!ilkn_fault_change(&faults->cable, faults->text, &faults->flips, id,
                           text, errp)) {
        return false;
    }
    faults->noisy = now->oob_error_rate > 0;
    for (unsigned lane = 0; lane < ilkn_card_lanes(conn->card); lane++) {
        faults->noisy |= now->bit_error_rate[lane] > 0;
        skew = MAX(skew, now->skew[lane]);
    }
    /* A repeater stays in the path when its offset returns to 0. */
    faults->delay = 1 + DIV_ROUND_UP(skew, ILKN_WORD_BITS) +
                    (now->repeater_ppm || faults->cable.repeater.engaged ?
                     ILKN_REPEATER_DEPTH : 0);
    conn->ops->trace_fault(conn->host, ilkn_fault_name(id), text);
    return true;
}

bool ilkn_connector_set_fault(IlknConnector *conn, IlknFault fault,
                              const char *text, GError **errp)
{
    if (!ilkn_card_is_plugged(conn->card)) {
        /* The number of lanes is not known yet. */
        g_free(conn->faults.text[fault]);
        conn->faults.text[fault] = g_strdup(text);
        return true;
    }
    if (!change(conn, fault, text, errp)) {
        return false;
    }
    ilkn_pacing_request_training(conn);
    return true;
}

bool ilkn_faults_init(IlknConnector *conn, GError **errp)
{
    char *given[ILKN_FAULTS];
    bool good = true;

    /* One at a time, so that an error names the property at fault. */
    memcpy(given, conn->faults.text, sizeof(given));
    memset(conn->faults.text, 0, sizeof(conn->faults.text));
    ilkn_cable_init(&conn->faults.cable, ilkn_card_lanes(conn->card));
    for (unsigned id = 0; id < ILKN_FAULTS; id++) {
        good = good && change(conn, id, ilkn_fault_text(given, id), errp);
        g_free(given[id]);
    }
    return good;
}

void ilkn_faults_free(IlknConnector *conn)
{
    for (unsigned id = 0; id < ILKN_FAULTS; id++) {
        g_free(conn->faults.text[id]);
    }
}

/* A flip waits for a receiver that would notice it. */
static void release_flips(IlknConnector *conn)
{
    IlknFaults *faults = &conn->faults;

    for (uint32_t left = faults->flips; left; left &= left - 1) {
        unsigned lane = ctz32(left);

        if (ilkn_link_of(conn).aligned) {
            ilkn_cable_flip_payload_bit(&faults->cable, lane, ILKN_FLIPPED_BIT);
        } else if (ilkn_card_has_prbs_lock(conn->card, lane) ||
                   ilkn_link_of(conn).far_loopback) {
            ilkn_cable_flip_bit(&faults->cable, lane, ILKN_FLIPPED_BIT);
        } else {
            continue;
        }
        faults->flips &= ~BIT(lane);
    }
}

void ilkn_faults_apply(IlknConnector *conn, IlknBlock *block)
{
    release_flips(conn);
    /* The peer's extra lanes have nowhere to plug in. */
    block->lanes = MIN(block->lanes, ilkn_card_lanes(conn->card));
    ilkn_cable_run(&conn->faults.cable, block);
    conn->counters.flipped_bits = conn->faults.cable.flipped_bits;
}
