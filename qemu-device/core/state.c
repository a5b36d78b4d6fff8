/* SPDX-License-Identifier: GPL-2.0-only */
/* The saved state of the card as a whole. */
#include "defects.h"
#include "internal.h"
#include "properties.h"
#include "saved.h"
#include "state.h"

#define NUMBER_SIZE sizeof("18446744073709551615")

/* A property that is newer than the state is not in it, and so always fits. */
static void same_text(IlknSaved *saved, const char *name, const char *text)
{
    IlknBytes here = { (const uint8_t *)text, strlen(text) };
    IlknBytes then = ilkn_saved_bytes(saved, name, here);

    if (then.data &&
        (then.size != here.size || memcmp(then.data, text, here.size))) {
        g_autofree char *start = g_strndup((const char *)then.data,
                                           MIN(then.size, NUMBER_SIZE));
        g_autofree char *shown = g_strescape(start, NULL);

        ilkn_saved_require(saved, false, "%s was %s, and is %s here", name,
                           shown, text);
    }
}

static void same_number(IlknSaved *saved, const char *name, uint64_t value)
{
    char text[NUMBER_SIZE];

    g_snprintf(text, sizeof(text), "%" PRIu64, value);
    same_text(saved, name, text);
}

#define SAME_UINT32(name, value)    same_number(saved, name, value)
#define SAME_UINT64(name, value)    same_number(saved, name, value)
#define SAME_SIZE(name, value)      same_number(saved, name, value)
#define SAME_BOOL(name, value) \
    same_text(saved, name, (value) ? "on" : "off")
/* The only text is the timing. */
#define SAME_TEXT(name, value)      same_text(saved, name, (value) ?: "instant")
#define SAME(kind, name, member, usual) SAME_##kind(name, card->build.member)

static void properties(IlknCard *card, IlknSaved *saved)
{
    uint32_t xoff_delay;

    ilkn_saved_enter(saved, "properties");
    ILKN_FIXED_PROPERTIES(SAME);
    /* The driver has chosen its FIFO levels by this. */
    xoff_delay = ilkn_saved_always(saved, "xoff-delay", card->xoff_delay);
    ilkn_saved_require(saved, xoff_delay >= card->xoff_delay,
                       "this card's cable is a socket, and the saved card's "
                       "was not");
    ilkn_saved_require(saved, xoff_delay <= card->xoff_delay,
                       "the saved card's cable was a socket, and this card's "
                       "is not");
}

static void registers(IlknCard *card, IlknSaved *saved)
{
    IlknRegisters *regs = &card->regs;
    bool busy = regs->test_dma & ILKN_TEST_DMA_BUSY;
    bool failed = regs->test_dma & ILKN_TEST_DMA_FAILED;
    bool refused = regs->commit & ILKN_COMMIT_REFUSED;

    ilkn_saved_enter(saved, "card");
    ILKN_SAVED(saved, "scratch", regs->scratch);
    ILKN_SAVED_UP_TO(saved, "flow-select", regs->flow_select,
                     card->build.channels - 1);
    ILKN_SAVED_UP_TO(saved, "rss-select", regs->rss_select,
                     card->build.secondaries ? card->build.queues - 1 : 0);
    ILKN_SAVED(saved, "commit-refused", refused);
    ILKN_SAVED(saved, "test-dma-addr", regs->test_dma_addr);
    ILKN_SAVED_UP_TO(saved, "test-dma-len", regs->test_dma_len,
                     ILKN_MAX_TEST_DMA);
    ILKN_SAVED_UP_TO(saved, "test-dma-busy", busy, regs->test_dma_len > 0);
    ILKN_SAVED_UP_TO(saved, "test-dma-failed", failed, !busy);
    if (ilkn_saved_is_loading(saved)) {
        regs->commit = refused ? ILKN_COMMIT_REFUSED : 0;
        regs->test_dma = (busy ? ILKN_TEST_DMA_BUSY : 0) |
                         (failed ? ILKN_TEST_DMA_FAILED : 0);
    }
}

/* A load retrains the link, which discards a capture, so that is not saved. */
static void capture(IlknCard *card, IlknSaved *saved)
{
    ilkn_saved_enter(saved, "capture");
    ILKN_SAVED_UP_TO(saved, "select", card->capture.select,
                     card->build.capture ? UINT32_MAX : 0);
    ilkn_saved_require(saved, ilkn_capture_has_page(card, card->capture.select),
                       "select names no page");
}

static void stamps(IlknCard *card, IlknSaved *saved)
{
    ilkn_saved_enter(saved, "clock");
    ILKN_SAVED_UP_TO(saved, "last-stamp", card->clock.last_stamp,
                     card->build.clock ? UINT64_MAX : 0);
    ILKN_SAVED(saved, "rx-packets", card->clock.rx_packets);
}

/* As its property's text, which the setter then judges. */
static void text_defect(IlknCard *card, IlknSaved *saved, const char *name,
                        char *(*get)(const IlknCard *card),
                        bool (*set)(IlknCard *card, const char *text,
                                    GError **errp))
{
    g_autofree char *text = get(card);
    g_autoptr(GError) error = NULL;
    IlknBytes bytes = { (uint8_t *)text, strlen(text) };

    bytes = ilkn_saved_bytes(saved, name, bytes);
    if (ilkn_saved_is_loading(saved)) {
        g_autofree char *then = g_strndup((const char *)bytes.data, bytes.size);

        ilkn_saved_require(saved, set(card, then ?: "none", &error),
                           "%s is not a value of that property", name);
    }
}

static void defects(IlknCard *card, IlknSaved *saved)
{
    ilkn_saved_enter(saved, "defects");
    text_defect(card, saved, "stuck", ilkn_card_get_stuck, ilkn_card_set_stuck);
    text_defect(card, saved, "lie", ilkn_card_get_lie, ilkn_card_set_lie);
    ILKN_SAVED(saved, "lose-interrupts", card->defects.interrupts_to_lose);
    ILKN_SAVED(saved, "wrap-4k", card->defects.wraps_at_4k);
    ILKN_SAVED(saved, "pulled", card->defects.pulled);
}

/* In the order in which a driver would bring the card to this state. */
static void whole_card(IlknCard *card, IlknSaved *saved)
{
    properties(card, saved);
    ilkn_state_settings(card, saved);
    registers(card, saved);
    capture(card, saved);
    stamps(card, saved);
    ilkn_state_vectors(card, saved);
    ilkn_state_queues(card, saved);
    ilkn_state_link(card, saved);
    defects(card, saved);
}

GBytes *ilkn_card_save(IlknCard *card, GError **errp)
{
    IlknSaved *saved;

    if (card->in_run || card->register_writes.count ||
        !g_sequence_is_empty(card->timing.delays)) {
        ilkn_error(errp, "it has been given work since the guest paused");
        return NULL;
    }
    saved = ilkn_saved_new();
    whole_card(card, saved);
    return ilkn_saved_seal(saved, errp);
}

bool ilkn_card_load(IlknCard *card, const uint8_t *data, size_t size,
                    GError **errp)
{
    IlknDefects defects_before = card->defects;
    IlknSaved *saved;

    ilkn_card_reset(card);
    if (card->in_run) {
        ilkn_error(errp, "the card is in the middle of a DMA");
        return false;
    }
    saved = ilkn_saved_open(data, size, errp);
    if (!saved) {
        return false;
    }
    whole_card(card, saved);
    if (!ilkn_saved_close(saved, errp)) {
        card->defects = defects_before;
        ilkn_card_reset(card);
        return false;
    }
    /*
     * This is an ordinary loss of the link. Every RX ring reports a gap, which
     * covers what was on the cable, and a guest that is armed gets its event.
     */
    ilkn_card_retrain(card);
    return true;
}
