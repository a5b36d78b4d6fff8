/* SPDX-License-Identifier: GPL-2.0-only */
/* Ways in which the card can be made to break the datasheet. */
#include "defects.h"
#include "internal.h"

static const struct {
    const char *name;
    uint32_t max;
} lies[ILKN_LIES] = {
    [ILKN_LIE_LENGTH] = { "length", UINT32_MAX },
    [ILKN_LIE_FLAGS] = { "flags", UINT16_MAX },
    [ILKN_LIE_RECORD] = { "record", UINT32_MAX },
    [ILKN_LIE_RX_HEAD] = { "rx-head", ILKN_HEAD_INDEX },
    [ILKN_LIE_TX_HEAD] = { "tx-head", ILKN_HEAD_INDEX },
    [ILKN_LIE_QUEUE_EVENT] = { "queue-event", ILKN_EVENT_PHASE - 1 },
    [ILKN_LIE_EVENT] = { "event", ILKN_EVENT_PHASE - 1 },
};

uint32_t ilkn_defects_register(IlknCard *card, unsigned offset, uint32_t value)
{
    const IlknStuck *stuck = &card->defects.stuck;

    for (unsigned i = 0; i < stuck->count; i++) {
        if (stuck->entry[i].everywhere || stuck->entry[i].offset == offset) {
            return stuck->entry[i].value;
        }
    }
    return value;
}

uint32_t ilkn_defects_report(IlknCard *card, IlknLie field, uint32_t value)
{
    const IlknDefects *defects = &card->defects;

    if (defects->lie != field) {
        return value;
    }
    if (field == ILKN_LIE_RX_HEAD || field == ILKN_LIE_TX_HEAD) {
        return (value + defects->lie_value) & ILKN_HEAD_INDEX;
    }
    return defects->lie_value;
}

bool ilkn_defects_lose_interrupt(IlknCard *card)
{
    if (!card->defects.interrupts_to_lose) {
        return false;
    }
    card->defects.interrupts_to_lose--;
    return true;
}

static bool parse_number(const char *text, uint32_t max, uint32_t *number,
                         GError **errp)
{
    const char *rest = text;
    uint64_t value;

    if (!ilkn_take_number(&rest, 0, max, &value) || *rest) {
        ilkn_error(errp, "'%s' is not a number from 0 to 0x%x", text, max);
        return false;
    }
    *number = value;
    return true;
}

static bool add_stuck_entry(IlknStuck *stuck, const char *text, GError **errp)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 2);
    typeof(stuck->entry[0]) entry = { };

    if (stuck->count == ILKN_MAX_STUCK) {
        ilkn_error(errp, "more than %u registers", ILKN_MAX_STUCK);
        return false;
    }
    if (g_strv_length(parts) != 2) {
        ilkn_error(errp, "expected OFFSET:VALUE or all:VALUE");
        return false;
    }
    entry.everywhere = g_str_equal(parts[0], "all");
    if ((!entry.everywhere &&
         !parse_number(parts[0], UINT32_MAX, &entry.offset, errp)) ||
        !parse_number(parts[1], UINT32_MAX, &entry.value, errp)) {
        return false;
    }
    if (entry.offset % 4) {
        ilkn_error(errp, "offset 0x%x is not a multiple of 4", entry.offset);
        return false;
    }
    stuck->entry[stuck->count++] = entry;
    return true;
}

bool ilkn_card_set_stuck(IlknCard *card, const char *text, GError **errp)
{
    g_auto(GStrv) entries = g_strsplit(text, "+", ILKN_MAX_STUCK + 1);
    IlknStuck stuck = { };

    if (!g_str_equal(text, "none")) {
        do {
            if (!add_stuck_entry(&stuck, entries[stuck.count] ?: "", errp)) {
                g_prefix_error(errp, "stuck '%s': ", text);
                return false;
            }
        } while (entries[stuck.count]);
    }
    card->defects.stuck = stuck;
    return true;
}

char *ilkn_card_get_stuck(const IlknCard *card)
{
    const IlknStuck *stuck = &card->defects.stuck;
    GString *text = g_string_new(stuck->count ? "" : "none");

    for (unsigned i = 0; i < stuck->count; i++) {
        g_string_append(text, i ? "+" : "");
        if (stuck->entry[i].everywhere) {
            g_string_append(text, "all");
        } else {
            g_string_append_printf(text, "0x%x", stuck->entry[i].offset);
        }
        g_string_append_printf(text, ":0x%x", stuck->entry[i].value);
    }
    return g_string_free(text, false);
}

static bool parse_lie(const char *text, IlknLie *lie, uint32_t *value,
                      GError **errp)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 2);

    for (*lie = ILKN_LIE_LENGTH; *lie < ILKN_LIES; ++*lie) {
        if (g_strv_length(parts) == 2 &&
            g_str_equal(parts[0], lies[*lie].name)) {
            return parse_number(parts[1], lies[*lie].max, value, errp);
        }
    }
    ilkn_error(errp, "expected length, flags, record, rx-head, tx-head, "
               "queue-event or event, then ':' and a number");
    return false;
}

bool ilkn_card_set_lie(IlknCard *card, const char *text, GError **errp)
{
    IlknLie lie = ILKN_LIE_NONE;
    uint32_t value = 0;

    if (!card->plugged) {
        ilkn_error(errp, "lie needs a running card: a reset ends it");
        return false;
    }
    if (!g_str_equal(text, "none") && !parse_lie(text, &lie, &value, errp)) {
        g_prefix_error(errp, "lie '%s': ", text);
        return false;
    }
    if (lie == ILKN_LIE_EVENT) {
        ilkn_event_raise_false(card, value);
    } else {
        card->defects.lie = lie;
        card->defects.lie_value = value;
    }
    return true;
}

char *ilkn_card_get_lie(const IlknCard *card)
{
    const IlknDefects *defects = &card->defects;

    if (defects->lie == ILKN_LIE_NONE) {
        return g_strdup("none");
    }
    return g_strdup_printf("%s:0x%x", lies[defects->lie].name,
                           defects->lie_value);
}

void ilkn_card_set_interrupts_to_lose(IlknCard *card, uint32_t count)
{
    card->defects.interrupts_to_lose = count;
}

uint32_t ilkn_card_get_interrupts_to_lose(const IlknCard *card)
{
    return card->defects.interrupts_to_lose;
}

void ilkn_card_set_wrap_4k(IlknCard *card, bool wraps)
{
    card->defects.wraps_at_4k = wraps;
}

bool ilkn_card_get_wrap_4k(const IlknCard *card)
{
    return card->defects.wraps_at_4k;
}

void ilkn_card_set_pulled(IlknCard *card, bool pulled)
{
    card->defects.pulled = pulled;
    if (pulled) {
        ilkn_card_reset(card);
    }
}

bool ilkn_card_is_pulled(const IlknCard *card)
{
    return card->defects.pulled;
}
