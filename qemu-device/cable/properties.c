/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of a running card's properties. */
#include "../core/defects.h"
#include "internal.h"
#include "properties.h"

static char *get_fault(IlknConnector *conn, unsigned fault)
{
    return g_strdup(ilkn_connector_get_fault(conn, fault));
}

static bool set_fault(IlknConnector *conn, unsigned fault, const char *text,
                      GError **errp)
{
    return ilkn_connector_set_fault(conn, fault, text, errp);
}

static char *get_stuck(IlknConnector *conn, unsigned which)
{
    return ilkn_card_get_stuck(conn->card);
}

static bool set_stuck(IlknConnector *conn, unsigned which, const char *text,
                      GError **errp)
{
    return ilkn_card_set_stuck(conn->card, text, errp);
}

static char *get_lie(IlknConnector *conn, unsigned which)
{
    return ilkn_card_get_lie(conn->card);
}

static bool set_lie(IlknConnector *conn, unsigned which, const char *text,
                    GError **errp)
{
    if (!ilkn_card_set_lie(conn->card, text, errp)) {
        return false;
    }
    conn->ops->trace_fault(conn->host, "lie", text);
    return true;
}

static uint64_t get_interrupts_to_lose(IlknConnector *conn, unsigned which)
{
    return ilkn_card_get_interrupts_to_lose(conn->card);
}

static void set_interrupts_to_lose(IlknConnector *conn, unsigned which,
                                   uint64_t count)
{
    ilkn_card_set_interrupts_to_lose(conn->card, count);
}

static uint64_t get_wrap_4k(IlknConnector *conn, unsigned which)
{
    return ilkn_card_get_wrap_4k(conn->card);
}

static void set_wrap_4k(IlknConnector *conn, unsigned which, uint64_t wraps)
{
    ilkn_card_set_wrap_4k(conn->card, wraps);
}

static char *get_record(IlknConnector *conn, unsigned which)
{
    return g_strdup(ilkn_connector_get_record(conn));
}

static bool set_record(IlknConnector *conn, unsigned which, const char *path,
                       GError **errp)
{
    return ilkn_connector_set_record(conn, path, errp);
}

static uint64_t get_cable_counter(IlknConnector *conn, unsigned offset)
{
    return G_STRUCT_MEMBER(uint64_t, ilkn_connector_counters(conn), offset);
}

static uint64_t get_card_counter(IlknConnector *conn, unsigned offset)
{
    return G_STRUCT_MEMBER(uint64_t, ilkn_card_counters(conn->card), offset);
}

#define CABLE_COUNTER(member) ILKN_PROPERTY_UINT64, \
    offsetof(IlknConnectorCounters, member), .get = get_cable_counter
#define CARD_COUNTER(member) ILKN_PROPERTY_UINT64, \
    offsetof(IlknCardCounters, member), .get = get_card_counter

/* The cable's faults come before these. */
static const IlknProperty properties[] = {
    { "stuck",
      "What registers read: none, or OFFSET:VALUE or all:VALUE joined by +",
      ILKN_PROPERTY_TEXT, .get_text = get_stuck, .set_text = set_stuck },
    { "lie",
      "none, length:N, flags:N, record:N, rx-head:N, tx-head:N, "
      "queue-event:N or event:N",
      ILKN_PROPERTY_TEXT, .get_text = get_lie, .set_text = set_lie },
    { "lose-interrupts", "How many of the next interrupts are lost",
      ILKN_PROPERTY_UINT32, .get = get_interrupts_to_lose,
      .set = set_interrupts_to_lose },
    { "wrap-4k", "DMA that reaches a 4 KiB boundary goes on 4 KiB too low",
      ILKN_PROPERTY_BOOL, .get = get_wrap_4k, .set = set_wrap_4k },
    { "record",
      "File for a word dump of what the card transmits; empty to stop",
      ILKN_PROPERTY_TEXT, .get_text = get_record, .set_text = set_record },
    { "word-times", "Word times that have passed on the wire",
      CABLE_COUNTER(word_times) },
    { "wake-ups", "Times that the model has run", CABLE_COUNTER(runs) },
    { "flipped-bits", "Bits that cable faults have damaged",
      CABLE_COUNTER(flipped_bits) },
    { "dma-accesses", "DMA reads and writes", CARD_COUNTER(dma_accesses) },
    { "top-dma-address", "The highest bus address at which a DMA began",
      CARD_COUNTER(top_dma_address) },
    { "late-arms", "Times that an RX ring was armed with a head it had passed",
      CARD_COUNTER(late_arms) },
    { "register-reads", "Reads of the register BAR",
      CARD_COUNTER(register_reads) },
    { "register-writes", "Writes to the register BAR",
      CARD_COUNTER(register_writes) },
    { "interrupts", "Interrupts sent", CARD_COUNTER(interrupts) },
};

unsigned ilkn_live_properties(void)
{
    return ILKN_FAULTS + G_N_ELEMENTS(properties);
}

IlknProperty ilkn_live_property(unsigned index)
{
    if (index >= ILKN_FAULTS) {
        return properties[index - ILKN_FAULTS];
    }
    return (IlknProperty) {
        .name = ilkn_fault_name(index),
        .description = ilkn_fault_description(index),
        .type = ILKN_PROPERTY_TEXT,
        .which = index,
        .get_text = get_fault,
        .set_text = set_fault,
    };
}

const char *ilkn_property_type_name(IlknPropertyType type)
{
    static const char *const names[] = {
        [ILKN_PROPERTY_TEXT] = "str",
        [ILKN_PROPERTY_BOOL] = "bool",
        [ILKN_PROPERTY_UINT32] = "uint32",
        [ILKN_PROPERTY_UINT64] = "uint64",
    };

    return names[type];
}
