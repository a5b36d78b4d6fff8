/* SPDX-License-Identifier: GPL-2.0-only */
/* The register BAR: its map, and the registers of the card as a whole. */
#include "internal.h"

#define LINK_STATUS_BITS                                        \
    (ILKN_LINK_UP | ILKN_LINK_ALIGNED | ILKN_LINK_PEER_OK |     \
     ILKN_LINK_OOB_OK | ILKN_LINK_XOFF | ILKN_LINK_CHANGES)

typedef enum IlknArea {
    AREA_LINK_COUNTER,
    AREA_SETTING,
    AREA_LANE,
    AREA_RSS_KEY,
    AREA_RSS_TABLE,
    AREA_VECTOR,
    AREA_TX_CALENDAR,
    AREA_RX_CALENDAR,
    AREA_PEER_WORD,
    AREA_CAPTURE,
    AREA_QUEUE,
    AREA_OTHER,
} IlknArea;

typedef struct IlknPlace {
    IlknArea area;
    unsigned block;
    unsigned offset;
} IlknPlace;

bool ilkn_check_bits(IlknCard *card, const char *name, uint32_t value,
                     uint32_t allowed)
{
    if (value & ~allowed) {
        ilkn_misuse(card, "%s 0x%x sets reserved bits", name, value);
        return false;
    }
    return true;
}

bool ilkn_check_range(IlknCard *card, const char *name, uint32_t value,
                      uint32_t min, uint32_t max)
{
    if (value < min || value > max) {
        ilkn_misuse(card, "%s %u is not from %u to %u", name, value, min, max);
        return false;
    }
    return true;
}

/* 0, the reset value, may be written back. A start refuses it. */
bool ilkn_check_ring_size(IlknCard *card, const char *name, uint32_t size)
{
    if (size && (!is_power_of_2(size) || size < ILKN_MIN_RING ||
                 size > ILKN_MAX_RING)) {
        ilkn_misuse(card, "%s %u is not a power of two from %u to %u", name,
                    size, ILKN_MIN_RING, ILKN_MAX_RING);
        return false;
    }
    return true;
}

bool ilkn_check_alignment(IlknCard *card, const char *name, uint64_t addr,
                          unsigned alignment)
{
    if (addr % alignment) {
        ilkn_misuse(card, "%s 0x%" PRIx64 " is not a multiple of %u", name,
                    addr, alignment);
        return false;
    }
    return true;
}

void ilkn_refuse_read_only(IlknCard *card, const char *block, unsigned offset)
{
    ilkn_misuse(card, "%s register 0x%x is read-only", block, offset);
}

void ilkn_write_reserved(IlknCard *card, const char *block, unsigned offset,
                         uint32_t value)
{
    if (value) {
        ilkn_misuse(card, "%s register 0x%x does not exist", block, offset);
    }
}

uint64_t ilkn_card_bar_size(const IlknCard *card)
{
    return pow2ceil(ILKN_QUEUE_BASE +
                    ilkn_queue_count(card) * ILKN_QUEUE_STRIDE);
}

static IlknPlace locate(IlknCard *card, unsigned offset)
{
    const IlknBuild *build = &card->build;
    const struct {
        unsigned base, stride, blocks;
    } areas[AREA_OTHER] = {
        [AREA_LINK_COUNTER] = { ILKN_LINK_COUNTER_BASE, ILKN_COUNTER_STRIDE,
                                ILKN_LINK_COUNTERS },
        [AREA_SETTING] = { ILKN_SETTING_BASE, ILKN_SETTING_STRIDE,
                           build->oob_settings ? ILKN_SETTINGS
                                               : ILKN_SET_OOB_DIVIDER },
        [AREA_LANE] = { ILKN_LANE_BASE, ILKN_LANE_STRIDE, build->lanes },
        [AREA_RSS_KEY] = { ILKN_RSS_KEY_BASE, ILKN_RSS_STRIDE,
                           build->secondaries ? ILKN_RSS_KEY_WORDS : 0 },
        [AREA_RSS_TABLE] = { ILKN_RSS_TABLE_BASE, ILKN_RSS_STRIDE,
                             build->secondaries ? ILKN_RSS_TABLE_SIZE : 0 },
        [AREA_VECTOR] = { ILKN_VECTOR_BASE, ILKN_VECTOR_STRIDE,
                          build->vectors },
        [AREA_TX_CALENDAR] = { ILKN_TX_CALENDAR_BASE, ILKN_ENTRY_STRIDE,
                               build->calendar_size },
        [AREA_RX_CALENDAR] = { ILKN_RX_CALENDAR_BASE, ILKN_ENTRY_STRIDE,
                               build->calendar_size },
        [AREA_PEER_WORD] = { ILKN_PEER_WORD_BASE, ILKN_PEER_WORD_STRIDE,
                             build->diagnostics ?
                             DIV_ROUND_UP(build->calendar_size, 16) : 0 },
        [AREA_CAPTURE] = { ILKN_CAPTURE_BASE, 4,
                           build->capture ? ILKN_CAPTURE_PAGE_BYTES / 4 : 0 },
        [AREA_QUEUE] = { ILKN_QUEUE_BASE, ILKN_QUEUE_STRIDE,
                         ilkn_queue_count(card) },
    };

    for (IlknArea area = 0; area < AREA_OTHER; area++) {
        unsigned within = offset - areas[area].base;

        if (within < areas[area].blocks * areas[area].stride) {
            return (IlknPlace) { area, within / areas[area].stride,
                                 within % areas[area].stride };
        }
    }
    return (IlknPlace) { AREA_OTHER, 0, offset };
}

/* Staged registers keep any value: the commit judges them. */
static bool is_staged(IlknPlace place)
{
    switch (place.area) {
    case AREA_SETTING:
        return place.offset == ILKN_SETTING_REG_STAGED;
    case AREA_LANE:
        return place.offset <= ILKN_LANE_REG_RX_MAP;
    default:
        return place.area == AREA_TX_CALENDAR || place.area == AREA_RX_CALENDAR;
    }
}

static uint32_t *staged_register(IlknCard *card, IlknPlace place)
{
    IlknRegisters *regs = &card->regs;
    IlknEntry *entry;

    if (place.area == AREA_SETTING) {
        return &card->setting[place.block].staged;
    }
    if (place.area == AREA_LANE) {
        return place.offset == ILKN_LANE_REG_TX_MAP ?
               &regs->tx_map[place.block] : &regs->rx_map[place.block];
    }
    entry = place.area == AREA_TX_CALENDAR ?
            &card->flow.sent.staged[place.block] :
            &card->flow.received.staged[place.block];
    return place.offset == ILKN_ENTRY_REG_TYPE ? &entry->type
                                               : &entry->channels;
}

static uint32_t read_setting(const IlknSetting *setting, unsigned offset)
{
    switch (offset) {
    case ILKN_SETTING_REG_MIN:
        return setting->min;
    case ILKN_SETTING_REG_MAX:
        return setting->max;
    default:
        return setting->active;
    }
}

static uint32_t read_other(IlknCard *card, unsigned offset)
{
    const IlknBuild *build = &card->build;
    const IlknRegisters *regs = &card->regs;

    switch (offset) {
    case ILKN_REG_ID:
        return ILKN_ID_MAGIC;
    case ILKN_REG_VERSION:
        return ILKN_FIELD_PUT(ILKN_VERSION_MAJOR, ILKN_THIS_MAJOR) |
               ILKN_FIELD_PUT(ILKN_VERSION_MINOR, ILKN_THIS_MINOR);
    case ILKN_REG_SCRATCH:
        return regs->scratch;
    case ILKN_REG_RESET:
        return ilkn_delay_is_pending(&card->timing.reset) ? ILKN_RESET_BUSY : 0;
    case ILKN_REG_CLOCK:
    case ILKN_REG_CLOCK + 4:
        return ilkn_half(ilkn_clock(card), offset);
    case ILKN_REG_CAP_FEATURES:
        return (build->coalesce ? ILKN_FEATURE_COALESCE : 0) |
               (build->clock ? ILKN_FEATURE_CLOCK : 0) |
               (build->rx_stamp ? ILKN_FEATURE_RX_STAMP : 0) |
               (ilkn_can_stamp_tx(card) ? ILKN_FEATURE_TX_STAMP : 0) |
               (build->secondaries ? ILKN_FEATURE_RSS : 0) |
               (ilkn_can_pack(card) ? ILKN_FEATURE_PACKED : 0) |
               (build->checksum ? ILKN_FEATURE_CHECKSUM : 0) |
               (build->checksum && build->segment ? ILKN_FEATURE_SEGMENT : 0) |
               (build->diagnostics ? ILKN_FEATURE_DIAGNOSTICS : 0) |
               (build->drain ? ILKN_FEATURE_DRAIN : 0) |
               (build->flush ? ILKN_FEATURE_FLUSH : 0) |
               (build->capture ? ILKN_FEATURE_CAPTURE : 0) |
               (build->drops ? ILKN_FEATURE_DROPS : 0) |
               (build->oob_settings ? ILKN_FEATURE_OOB_SETTINGS : 0);
    case ILKN_REG_CAP_LANES:
        return build->lanes;
    case ILKN_REG_CAP_LANE_RATE:
        return build->lane_rate;
    case ILKN_REG_CAP_CHANNELS:
        return build->channels;
    case ILKN_REG_CAP_QUEUES:
        return build->queues;
    case ILKN_REG_CAP_SECONDARIES:
        return build->secondaries;
    case ILKN_REG_RSS_SELECT:
        return regs->rss_select;
    case ILKN_REG_CAP_VECTORS:
        return build->vectors;
    case ILKN_REG_CAP_FIFO:
        return build->fifo_size;
    case ILKN_REG_CAP_CALENDAR:
        return build->calendar_size;
    case ILKN_REG_CAP_XOFF_DELAY:
        return card->xoff_delay;
    case ILKN_REG_CAP_DESKEW:
        return ILKN_DESKEW_WORDS;
    case ILKN_REG_TEST_DMA_LEN:
        return regs->test_dma_len;
    case ILKN_REG_TEST_DMA_ADDR:
    case ILKN_REG_TEST_DMA_ADDR + 4:
        return ilkn_half(regs->test_dma_addr, offset);
    case ILKN_REG_TEST_DMA:
        return regs->test_dma;
    case ILKN_REG_LINK_CONTROL:
        return (card->link.enabled ? ILKN_LINK_ENABLE : 0) |
               (card->link.drain.enabled ? ILKN_LINK_DRAIN : 0);
    case ILKN_REG_LINK_STATUS:
        return ilkn_link_status(card);
    case ILKN_REG_COMMIT:
        return regs->commit;
    case ILKN_REG_FLOW_SELECT:
        return regs->flow_select;
    case ILKN_REG_FLOW_STATE:
        return ilkn_flow_state(card, regs->flow_select);
    case ILKN_REG_PEER_CALENDAR:
    case ILKN_REG_PEER_BURST_MAX:
    case ILKN_REG_PEER_BURST_SHORT:
        return ilkn_link_measurement(card, offset);
    case ILKN_REG_PEER_BURST_CUT ... ILKN_REG_RX_OPEN_PACKET:
        return build->diagnostics ? ilkn_link_diagnostic(card, offset) : 0;
    case ILKN_REG_CAP_CAPTURE ... ILKN_REG_CAPTURE_SELECT:
        return ilkn_capture_read(card, offset);
    default:
        return 0;
    }
}

static bool check_not_resetting(IlknCard *card, unsigned offset)
{
    if (ilkn_delay_is_pending(&card->timing.reset) && offset > ILKN_REG_ZERO &&
        offset != ILKN_REG_RESET) {
        ilkn_misuse(card, "register 0x%x is accessed during a reset", offset);
        return false;
    }
    return true;
}

static IlknQueue *rss_selected(IlknCard *card)
{
    return &card->queue[card->regs.rss_select];
}

static uint32_t read_register(IlknCard *card, unsigned offset)
{
    IlknPlace place = locate(card, offset);

    if (!check_not_resetting(card, offset)) {
        return 0;
    }
    if (is_staged(place)) {
        return *staged_register(card, place);
    }
    switch (place.area) {
    case AREA_LINK_COUNTER:
        return ilkn_half(ilkn_link_counter(card, place.block), offset);
    case AREA_SETTING:
        return read_setting(&card->setting[place.block], place.offset);
    case AREA_LANE:
        return ilkn_lane_read(card, place.block, place.offset);
    case AREA_RSS_KEY:
        return rss_selected(card)->rss.key[place.block];
    case AREA_RSS_TABLE:
        return rss_selected(card)->rss.table[place.block];
    case AREA_VECTOR:
        return ilkn_vector_read(card, place.block, place.offset);
    case AREA_PEER_WORD:
        return ilkn_flow_peer_word(card, place.block);
    case AREA_CAPTURE:
        return ilkn_capture_read_page(card, place.block);
    case AREA_QUEUE:
        return ilkn_queue_read(&card->queue[place.block], place.offset);
    default:
        return read_other(card, offset);
    }
}

static void write_dma_test(IlknCard *card, unsigned offset, uint32_t value)
{
    IlknRegisters *regs = &card->regs;

    if (regs->test_dma & ILKN_TEST_DMA_BUSY) {
        ilkn_misuse(card, "register 0x%x is written during the DMA test",
                    offset);
    } else if (offset == ILKN_REG_TEST_DMA_LEN) {
        if (ilkn_check_range(card, "REG_TEST_DMA_LEN", value, 1,
                             ILKN_MAX_TEST_DMA)) {
            regs->test_dma_len = value;
        }
    } else if (offset != ILKN_REG_TEST_DMA) {
        regs->test_dma_addr = ilkn_with_half(regs->test_dma_addr, offset,
                                             value);
    } else if (value &&
               ilkn_check_bits(card, "REG_TEST_DMA", value,
                               ILKN_TEST_DMA_BUSY) &&
               ilkn_check_range(card, "REG_TEST_DMA_LEN", regs->test_dma_len, 1,
                                ILKN_MAX_TEST_DMA)) {
        ilkn_start_dma_test(card);
    }
}

static void write_other(IlknCard *card, unsigned offset, uint32_t value)
{
    switch (offset) {
    case ILKN_REG_SCRATCH:
        card->regs.scratch = value;
        break;
    case ILKN_REG_RESET:
        if (value &&
            ilkn_check_bits(card, "REG_RESET", value, ILKN_RESET_BUSY)) {
            ilkn_start_reset(card);
        }
        break;
    case ILKN_REG_TEST_EVENT:
        if (ilkn_check_range(card, "REG_TEST_EVENT", value, 0,
                             card->build.vectors - 1)) {
            ilkn_event_raise_test(card, value);
        }
        break;
    case ILKN_REG_TEST_DMA_LEN ... ILKN_REG_TEST_DMA:
        write_dma_test(card, offset, value);
        break;
    case ILKN_REG_LINK_CONTROL:
        if (ilkn_check_bits(card, "REG_LINK_CONTROL", value, ILKN_LINK_ENABLE |
                            (card->build.drain ? ILKN_LINK_DRAIN : 0))) {
            ilkn_drain_set_enabled(card, value & ILKN_LINK_DRAIN);
            ilkn_link_set_enabled(card, value & ILKN_LINK_ENABLE);
        }
        break;
    case ILKN_REG_LINK_ARM:
        if (ilkn_check_bits(card, "REG_LINK_ARM", value, LINK_STATUS_BITS)) {
            ilkn_link_arm(card, ILKN_FIELD_GET(ILKN_LINK_CHANGES, value));
        }
        break;
    case ILKN_REG_COMMIT:
        if (value &&
            ilkn_check_bits(card, "REG_COMMIT", value, ILKN_COMMIT_BUSY)) {
            ilkn_start_commit(card);
        }
        break;
    case ILKN_REG_FLOW_SELECT:
        if (ilkn_check_range(card, "REG_FLOW_SELECT", value, 0,
                             card->build.channels - 1)) {
            card->regs.flow_select = value;
        }
        break;
    case ILKN_REG_RSS_SELECT:
        if (!card->build.secondaries) {
            ilkn_write_reserved(card, "card", offset, value);
        } else if (ilkn_check_range(card, "REG_RSS_SELECT", value, 0,
                                    card->build.queues - 1)) {
            card->regs.rss_select = value;
        }
        break;
    case ILKN_REG_CAP_CAPTURE ... ILKN_REG_CAPTURE_SELECT:
        ilkn_capture_write(card, offset, value);
        break;
    case ILKN_REG_ID ... ILKN_REG_ZERO:
    case ILKN_REG_CLOCK ... ILKN_REG_CLOCK + 4:
    case ILKN_REG_CAP_FEATURES ... ILKN_REG_CAP_SECONDARIES:
    case ILKN_REG_LINK_STATUS:
    case ILKN_REG_FLOW_STATE ... ILKN_REG_PEER_BURST_SHORT:
        ilkn_refuse_read_only(card, "card", offset);
        break;
    case ILKN_REG_PEER_BURST_CUT ... ILKN_REG_RX_OPEN_PACKET:
        if (card->build.diagnostics) {
            ilkn_refuse_read_only(card, "card", offset);
        } else {
            ilkn_write_reserved(card, "card", offset, value);
        }
        break;
    default:
        ilkn_write_reserved(card, "card", offset, value);
    }
}

static void write_lane(IlknCard *card, unsigned offset, uint32_t value)
{
    if (offset <= ILKN_LANE_REG_SKEW ||
        offset - ILKN_LANE_COUNTER_BASE <
        ILKN_LANE_COUNTERS * ILKN_COUNTER_STRIDE) {
        ilkn_refuse_read_only(card, "lane", offset);
    } else {
        ilkn_write_reserved(card, "lane", offset, value);
    }
}

void ilkn_register_write(IlknCard *card, unsigned offset, uint32_t value)
{
    IlknPlace place = locate(card, offset);

    if (!check_not_resetting(card, offset)) {
        return;
    }
    if (is_staged(place)) {
        if (card->regs.commit & ILKN_COMMIT_BUSY) {
            ilkn_misuse(card, "register 0x%x is staged during a commit",
                        offset);
        } else {
            *staged_register(card, place) = value;
        }
        return;
    }
    switch (place.area) {
    case AREA_LINK_COUNTER:
    case AREA_PEER_WORD:
    case AREA_CAPTURE:
        ilkn_refuse_read_only(card, "card", offset);
        break;
    case AREA_SETTING:
        ilkn_refuse_read_only(card, "setting", place.offset);
        break;
    case AREA_LANE:
        write_lane(card, place.offset, value);
        break;
    case AREA_RSS_KEY:
        rss_selected(card)->rss.key[place.block] = value;
        break;
    case AREA_RSS_TABLE:
        ilkn_rss_write_entry(rss_selected(card), place.block, value);
        break;
    case AREA_VECTOR:
        ilkn_vector_write(card, place.block, place.offset, value);
        break;
    case AREA_QUEUE:
        ilkn_queue_write(&card->queue[place.block], place.offset, value);
        break;
    default:
        write_other(card, offset, value);
    }
}

static bool check_access(IlknCard *card, uint64_t offset, unsigned size)
{
    if (card->in_run) {
        ilkn_misuse(card, "DMA is aimed at register 0x%" PRIx64, offset);
        return false;
    }
    if (size != 4 || offset % 4) {
        ilkn_misuse(card, "%u-byte access at 0x%" PRIx64
                    " is not an aligned 32-bit word", size, offset);
        return false;
    }
    return true;
}

bool ilkn_card_read(IlknCard *card, uint64_t offset, unsigned size,
                    uint64_t *value)
{
    card->counters.register_reads++;
    if (!check_access(card, offset, size)) {
        *value = 0;
    } else if (ilkn_card_is_silent(card)) {
        *value = UINT32_MAX;
    } else {
        ilkn_card_take_register_writes(card);
        *value = ilkn_defects_register(card, offset,
                                       read_register(card, offset));
    }
    return !card->in_run;
}

bool ilkn_card_write(IlknCard *card, uint64_t offset, unsigned size,
                     uint64_t value)
{
    card->counters.register_writes++;
    if (!check_access(card, offset, size) || ilkn_card_is_silent(card)) {
        /* The write is lost. */
    } else if (ilkn_is_instant(card)) {
        ilkn_register_write(card, offset, value);
    } else {
        ilkn_register_writes_add(card, offset, value);
    }
    return !card->in_run;
}
