/* SPDX-License-Identifier: GPL-2.0-only */
/* The limits on a card's build, and the sizes that follow from it. */
#include "internal.h"

#define MIN_FIFO_SIZE       (4 * KiB)
#define MAX_FIFO_SIZE       (16 * MiB)
#define FIFO_SIZE_STEP      64
/* The guest can start every ring, so this much may be asked of the host. */
#define MAX_FIFO_MEMORY     (4 * GiB)
#define MAX_LANE_RATE       200000000
#define MIN_BLOCK_WORD_TIMES 16
#define BLOCKS_IN_FIFO      20
/* A driver's first calendar has an entry for each 8-bit channel number. */
#define FIRST_CALENDAR      256

static bool check_property(const char *name, uint64_t value, uint64_t min,
                           uint64_t max, unsigned step, GError **errp)
{
    if (value < min || value > max) {
        ilkn_error(errp, "%s %" PRIu64 " is not from %" PRIu64 " to %" PRIu64,
                   name, value, min, max);
        return false;
    }
    if (value % step) {
        ilkn_error(errp, "%s %" PRIu64 " is not a multiple of %u", name, value,
                   step);
        return false;
    }
    return true;
}

static bool check_build(const IlknBuild *build, GError **errp)
{
    const struct {
        const char *name;
        uint64_t value, min, max;
        unsigned step;
    } limits[] = {
        { "lanes", build->lanes, 1, ILKN_MAX_LANES, 1 },
        { "channels", build->channels, 1, ILKN_MAX_CHANNELS, 1 },
        { "queues", build->queues, 1, ILKN_MAX_QUEUES, 1 },
        { "secondary-queues", build->secondaries, 0, ILKN_MAX_SECONDARIES, 1 },
        { "vectors", build->vectors, 1, ILKN_MAX_VECTORS, 1 },
        { "fifo-size", build->fifo_size, MIN_FIFO_SIZE, MAX_FIFO_SIZE,
          FIFO_SIZE_STEP },
        { "calendar-size", build->calendar_size, 1, ILKN_MAX_CALENDAR, 1 },
        { "lane-rate", build->lane_rate, 1, MAX_LANE_RATE, 1 },
        { "clock-ppm", build->clock_ppm, 0, ILKN_MAX_CLOCK_PPM, 1 },
        { "fixed-metaframe", build->fixed_metaframe ?: ILKN_MIN_METAFRAME,
          ILKN_MIN_METAFRAME, ILKN_MAX_METAFRAME, 1 },
        { "fixed-burst-max", build->fixed_burst_max ?: ILKN_MAX_BURST,
          64, ILKN_MAX_BURST, 64 },
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(limits); i++) {
        if (!check_property(limits[i].name, limits[i].value, limits[i].min,
                            limits[i].max, limits[i].step, errp)) {
            return false;
        }
    }
    if (build->queues * build->fifo_size > MAX_FIFO_MEMORY) {
        ilkn_error(errp, "queues %u times fifo-size %" PRIu64
                   " is more than 4 GiB", build->queues, build->fifo_size);
        return false;
    }
    return true;
}

/* Long blocks are cheaper, but what is in flight must fit in a FIFO. */
static unsigned block_word_times(const IlknBuild *build)
{
    unsigned fit = pow2floor(build->fifo_size / BLOCKS_IN_FIFO / 8 /
                             build->lanes);

    return MIN(MAX(fit, MIN_BLOCK_WORD_TIMES), ILKN_BLOCK_MAX_WORD_TIMES);
}

static unsigned xoff_delay(const IlknBuild *build, IlknLatency latency)
{
    return 2 * (latency.blocks * block_word_times(build) + latency.word_times);
}

/* The datasheet's headroom rule, for the defaults in and out of band. */
static bool fifo_has_headroom(const IlknBuild *build, IlknLatency latency)
{
    IlknSettings defaults = ilkn_settings_default(build->lanes);
    unsigned burst_max = build->fixed_burst_max ?: defaults.burst_max;
    unsigned entries = MIN(build->calendar_size, FIRST_CALENDAR);
    unsigned row = 8 * build->lanes;
    unsigned in_band = DIV_ROUND_UP(entries, ilkn_entries_per_word(&defaults)) *
                       (burst_max + 8);
    unsigned out_of_band = row * (ilkn_oob_period(entries, build->lanes) +
                                  ilkn_oob_period(ILKN_OOB_GROUP_ENTRIES, 0));

    return row * xoff_delay(build, latency) + MAX(in_band, out_of_band) +
           2 * burst_max <= build->fifo_size - build->fifo_size / 4;
}

static bool check_fifo_size(const IlknBuild *build, IlknLatency latency,
                            GError **errp)
{
    IlknBuild larger = *build;

    if (fifo_has_headroom(build, latency)) {
        return true;
    }
    larger.fifo_size = pow2ceil(build->fifo_size);
    while (!fifo_has_headroom(&larger, latency)) {
        larger.fifo_size *= 2;
    }
    ilkn_error(errp, "fifo-size %" PRIu64 " leaves too little headroom for "
               "XOFF on %u lanes; %" PRIu64 " is enough",
               build->fifo_size, build->lanes, larger.fifo_size);
    return false;
}

bool ilkn_card_build(IlknCard *card, const IlknBuild *build,
                     IlknLatency latency, GError **errp)
{
    if (!check_build(build, errp) || !check_fifo_size(build, latency, errp) ||
        !ilkn_timing_init(card, build, errp)) {
        return false;
    }
    card->build = *build;
    card->block_word_times = block_word_times(build);
    card->xoff_delay = xoff_delay(build, latency);
    card->queue = g_new0(IlknQueue, ilkn_queue_count(card));
    card->records = g_malloc(ILKN_LONGEST_RECORD);
    card->queue_of_channel = g_new0(IlknQueue *, build->channels);
    card->scheduler.to_abort = bitmap_new(build->channels);
    ilkn_flow_init(card);
    ilkn_capture_init(card);
    return true;
}

unsigned ilkn_card_lanes(const IlknCard *card)
{
    return card->build.lanes;
}

unsigned ilkn_card_block_word_times(const IlknCard *card)
{
    return card->block_word_times;
}
