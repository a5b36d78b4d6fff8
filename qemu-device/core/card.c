/* SPDX-License-Identifier: GPL-2.0-only */
/* The card as a whole: its lifetime, its runs and its DMA test. */
#include "internal.h"

IlknCard *ilkn_card_new(const IlknHostOps *ops, void *host)
{
    IlknCard *card = g_new0(IlknCard, 1);

    card->host_ops = ops;
    card->host = host;
    TAILQ_INIT(&card->timers);
    return card;
}

void ilkn_card_set_cable(IlknCard *card, const IlknCableOps *ops, void *cable)
{
    card->cable_ops = ops;
    card->cable = cable;
}

void ilkn_card_plug(IlknCard *card)
{
    card->plugged = true;
    ilkn_card_reset(card);
}

void ilkn_card_unplug(IlknCard *card)
{
    card->plugged = false;
    card->host_ops->set_timer(card->host, ILKN_NO_DEADLINE);
    ilkn_card_reset(card);
}

void ilkn_card_free(IlknCard *card)
{
    ilkn_timing_free(card);
    ilkn_flow_free(card);
    ilkn_capture_free(card);
    g_free(card->scheduler.to_abort);
    g_free(card->queue_of_channel);
    g_free(card->records);
    g_free(card->queue);
    g_free(card);
}

bool ilkn_card_is_plugged(const IlknCard *card)
{
    return card->plugged;
}

const IlknCardCounters *ilkn_card_counters(const IlknCard *card)
{
    return &card->counters;
}

void ilkn_card_reset(IlknCard *card)
{
    /* DMA into configuration space can reset the card under its own feet. */
    card->reset_pending = card->in_run;
    if (card->reset_pending) {
        return;
    }
    ILKN_TRACE(card, RESET);
    memset(&card->regs, 0, sizeof(card->regs));
    card->defects.lie = ILKN_LIE_NONE;
    card->clock = (IlknClock) { };
    ilkn_register_writes_reset(card);
    ilkn_posted_reset(card);
    ilkn_queues_reset(card);
    ilkn_timing_reset(card);
    ilkn_scheduler_reset(card);
    ilkn_vectors_reset(card);
    ilkn_flow_reset(card);
    ilkn_link_reset(card);
    ilkn_capture_reset(card);
    ilkn_settings_reset(card);
    ilkn_update_intx(card);
}

static void finish_reset(void *opaque)
{
    IlknCard *card = opaque;

    for (unsigned i = 0; card->pending_reads && i < ilkn_queue_count(card);
         i++) {
        ilkn_prefetch_drain(&card->queue[i].tx.ring);
        ilkn_prefetch_drain(&card->queue[i].rx.ring);
    }
    ilkn_posted_drain_all(card);
    ilkn_card_reset(card);
}

/* The card goes on working until the reset ends. */
void ilkn_start_reset(IlknCard *card)
{
    if (!ilkn_delay_is_pending(&card->timing.reset)) {
        ilkn_delay_start(card, &card->timing.reset, ILKN_LATE_RESET,
                         finish_reset, card);
    }
}

void ilkn_card_config_changed(IlknCard *card)
{
    ilkn_update_intx(card);
    ilkn_kick(card);
}

bool ilkn_card_is_in_run(const IlknCard *card)
{
    return card->in_run;
}

void ilkn_card_begin_run(IlknCard *card)
{
    card->in_run = true;
    card->scheduler.offloaded = 0;
}

void ilkn_card_publish(IlknCard *card)
{
    ilkn_rings_publish(card);
    ilkn_events_post(card);
    ilkn_prefetch_issue(card);
}

bool ilkn_card_takes_liberties(const IlknCard *card)
{
    return !ilkn_is_instant(card);
}

void ilkn_card_flush(IlknCard *card)
{
    ilkn_posted_drain_all(card);
    for (unsigned i = 0; i < card->build.vectors; i++) {
        ilkn_delay_cut_short(&card->vector[i].interrupt);
    }
}

void ilkn_card_settle(IlknCard *card)
{
    ilkn_delays_finish(card, ILKN_NO_DEADLINE);
}

void ilkn_card_end_run(IlknCard *card)
{
    card->in_run = false;
    if (card->reset_pending) {
        ilkn_card_reset(card);
    }
}

static void release_dma_test(void *opaque)
{
    ilkn_kick(opaque);
}

void ilkn_start_dma_test(IlknCard *card)
{
    card->regs.test_dma = ILKN_TEST_DMA_BUSY;
    ilkn_delay_start(card, &card->timing.dma_test, ILKN_LATE_DMA_TEST,
                     release_dma_test, card);
}

static void run_dma_test(IlknCard *card)
{
    IlknRegisters *regs = &card->regs;
    g_autofree uint8_t *data = NULL;
    unsigned in_flight = 0;

    if (!(regs->test_dma & ILKN_TEST_DMA_BUSY) || !ilkn_dma_is_allowed(card) ||
        ilkn_delay_is_pending(&card->timing.dma_test)) {
        return;
    }
    regs->test_dma = 0;
    data = g_malloc(regs->test_dma_len);
    if (ilkn_dma_read(card, regs->test_dma_addr, data, regs->test_dma_len)) {
        for (unsigned i = 0; i < regs->test_dma_len; i++) {
            data[i] = ~data[i];
        }
        if (ilkn_post_ordered(card, &in_flight, regs->test_dma_addr, data,
                              regs->test_dma_len)) {
            ilkn_posted_drain(card, &in_flight);
            return;
        }
    }
    regs->test_dma = ILKN_TEST_DMA_FAILED;
    ilkn_misuse(card, "DMA error in the DMA test at 0x%" PRIx64,
                regs->test_dma_addr);
}

void ilkn_card_finish_due_work(IlknCard *card)
{
    if (!ilkn_is_instant(card)) {
        ilkn_delays_finish(card, ilkn_card_now(card));
    }
    run_dma_test(card);
}
