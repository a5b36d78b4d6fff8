/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How much wire time a card wants. Real lanes never rest, but here a word time
 * passes only while it can change something. run.c then provides that time.
 */
#include "internal.h"

/* A doorbell is isolated if it follows this pause, and is for this little. */
#define ISOLATED_PAUSE_NS       (250 * SCALE_US)
#define ISOLATED_DESCRIPTORS    2
/* Four to lose a stale lock, five to gain one, three for the status bits. */
#define TRAINING_METAFRAMES     12
#define STATUS_METAFRAMES       3
#define RECOVERY_ATTEMPTS       4

void ilkn_pacing_request(IlknConnector *conn, unsigned word_times)
{
    conn->pacing.requested = MAX(conn->pacing.requested, word_times);
}

/* Word times after which whatever was sent has arrived, even by an echo. */
static unsigned flight_time(const IlknConnector *conn)
{
    if (ilkn_socket_is_running(conn)) {
        return 2 * ILKN_MAX_CABLE_DELAY;
    }
    return conn->faults.delay + (conn->peer ? conn->peer->faults.delay : 0);
}

/* Word times in which a whole calendar starts and ends, at worst. */
static unsigned calendar_time(const IlknConnector *conn, bool tx)
{
    /* Two periods, and a third for the overhead of the shortest metaframe. */
    return 3 * ilkn_card_calendar_period(conn->card, tx) +
           ILKN_FIRST_BLOCK_LENGTH + flight_time(conn);
}

/* The peer's metaframe may be the longest, and diagnosis must measure it. */
static unsigned training_time(const IlknConnector *conn)
{
    return TRAINING_METAFRAMES * ilkn_link_of(conn).metaframe +
           3 * ILKN_MAX_METAFRAME;
}

/* Only for a while, as a peer that is set otherwise never completes one. */
static void allow_calendar_recovery(IlknConnector *conn)
{
    conn->pacing.recovery = RECOVERY_ATTEMPTS * calendar_time(conn, false);
}

static void request_calendar(IlknConnector *conn)
{
    ilkn_pacing_request(conn, calendar_time(conn, true));
    ilkn_connector_kick(conn);
}

/* The peer's calendar is measured afresh, and may be the slowest possible. */
static void request_both_calendars(IlknConnector *conn)
{
    ilkn_pacing_request(conn,
                        3 * ilkn_card_longest_calendar_period(conn->card));
    request_calendar(conn);
    allow_calendar_recovery(conn);
}

void ilkn_pacing_request_training(IlknConnector *conn)
{
    ilkn_pacing_request(conn, training_time(conn));
    request_both_calendars(conn);
}

/* Not at once, as a link can flap for ever. */
static void request_slow_training(IlknConnector *conn)
{
    IlknLinkState link = ilkn_link_of(conn);

    conn->pacing.training = link.aligned ? STATUS_METAFRAMES * link.metaframe
                                         : training_time(conn);
}

bool ilkn_pacing_is_recovering(const IlknConnector *conn)
{
    IlknLinkState link = ilkn_link_of(conn);

    return conn->pacing.recovery && link.up && link.calendar_incomplete;
}

bool ilkn_pacing_is_busy(const IlknConnector *conn)
{
    return conn->pacing.requested || ilkn_pacing_is_recovering(conn) ||
           ilkn_card_has_data(conn->card);
}

bool ilkn_pacing_wants_fast_tick(const IlknConnector *conn)
{
    IlknLinkState link = ilkn_link_of(conn);

    return link.enabled &&
           (conn->pacing.training || conn->faults.noisy || link.prbs);
}

void ilkn_pacing_account(IlknConnector *conn, unsigned word_times,
                         bool had_data)
{
    IlknPacing *pacing = &conn->pacing;

    conn->counters.word_times += word_times;
    pacing->requested -= MIN(pacing->requested, word_times);
    pacing->training -= MIN(pacing->training, word_times);
    ilkn_pacing_request(conn, ilkn_card_advance(conn->card, word_times));
    if (conn->recorder.lead_in && ilkn_link_of(conn).up) {
        ilkn_pacing_request(conn, conn->recorder.lead_in);
    }
    if (had_data) {
        ilkn_pacing_request(conn, flight_time(conn));
        allow_calendar_recovery(conn);
    } else if (ilkn_pacing_is_recovering(conn)) {
        pacing->recovery -= MIN(pacing->recovery, word_times);
    }
}

static void take_kick(void *opaque)
{
    ilkn_connector_kick(opaque);
}

/*
 * Waking the host's event loop takes longer than sending one packet, so the
 * thread that rang does that. A stream is better off gathering into batches.
 */
static void take_doorbell(void *opaque, unsigned descriptors)
{
    IlknConnector *conn = opaque;
    bool isolated;
    int64_t now;

    allow_calendar_recovery(conn);
    if (!ilkn_pacing_is_busy(conn)) {
        return;
    }
    now = ilkn_card_now(conn->card);
    isolated = now - conn->pacing.last_doorbell_ns > ISOLATED_PAUSE_NS &&
               descriptors <= ISOLATED_DESCRIPTORS;
    conn->pacing.last_doorbell_ns = now;
    if (!isolated || !conn->ops->run_after_access(conn->host)) {
        ilkn_connector_kick(conn);
    }
}

static void take_link_event(void *opaque, IlknLinkEvent event)
{
    IlknConnector *conn = opaque;

    switch (event) {
    case ILKN_LINK_EVENT_RETRAIN:
        ilkn_pacing_request_training(conn);
        break;
    case ILKN_LINK_EVENT_COMMIT:
        request_both_calendars(conn);
        break;
    case ILKN_LINK_EVENT_CALENDAR:
        request_calendar(conn);
        break;
    case ILKN_LINK_EVENT_LOCK:
        request_slow_training(conn);
        break;
    case ILKN_LINK_EVENT_BURSTS:
        allow_calendar_recovery(conn);
        break;
    case ILKN_LINK_EVENT_CAPTURE:
        ilkn_pacing_request(conn, 2 * ILKN_BLOCK_MAX_WORD_TIMES);
        ilkn_connector_kick(conn);
        break;
    }
}

static unsigned slower_calendar_time(void *opaque)
{
    return MAX(calendar_time(opaque, true), calendar_time(opaque, false));
}

static unsigned spare_time(void *opaque)
{
    return 2 * ILKN_MAX_CABLE_DELAY - flight_time(opaque);
}

const IlknCableOps ilkn_pacing_ops = {
    .kick = take_kick,
    .doorbell = take_doorbell,
    .link_event = take_link_event,
    .calendar_time = slower_calendar_time,
    .spare_time = spare_time,
};
