/* SPDX-License-Identifier: GPL-2.0-only */
/* The registers of a queue and of its two rings. */
#include "internal.h"

#define RING_BLOCK_SIZE     (ILKN_RX_RING_BASE - ILKN_TX_RING_BASE)
#define RING_ALIGNMENT      64
#define HEAD_ALIGNMENT      4

static bool is_in_use(const IlknQueue *queue)
{
    return queue->tx.ring.active || queue->rx.ring.active;
}

static bool holds_channel(const IlknQueue *queue)
{
    return is_in_use(queue) || queue->secondaries;
}

/* A secondary has the others through its primary. */
static bool has_register(const IlknQueue *queue, unsigned offset)
{
    const IlknCard *card = queue->card;

    if (offset <= ILKN_QUEUE_REG_ARM) {
        return true;
    }
    if (ilkn_is_secondary(queue)) {
        return false;
    }
    if (offset == ILKN_QUEUE_REG_RSS) {
        return card->build.secondaries;
    }
    return offset < ILKN_QUEUE_REG_PACK_DELAY || ilkn_can_pack(card);
}

static bool is_enabled(const IlknRing *ring)
{
    return ring->active && !ilkn_delay_is_pending(&ring->stop);
}

static IlknRing *ring_at(IlknQueue *queue, unsigned offset)
{
    return offset < ILKN_RX_RING_BASE ? &queue->tx.ring : &queue->rx.ring;
}

static uint32_t control_of(const IlknRing *ring)
{
    return ILKN_RING_ENABLE | (ring->checksum ? ILKN_RING_CHECKSUM : 0) |
           (ring->stamped ? ILKN_RING_STAMP : 0) |
           (ring->hashed ? ILKN_RING_HASH : 0) |
           (ring->packed ? ILKN_RING_PACKED : 0);
}

static uint32_t read_ring(const IlknRing *ring, unsigned offset)
{
    switch (offset) {
    case ILKN_RING_REG_ADDR:
    case ILKN_RING_REG_ADDR + 4:
        return ilkn_half(ring->addr, offset);
    case ILKN_RING_REG_HEAD_ADDR:
    case ILKN_RING_REG_HEAD_ADDR + 4:
        return ilkn_half(ring->head_addr, offset);
    case ILKN_RING_REG_SIZE:
        return ring->size;
    case ILKN_RING_REG_CONTROL:
        return is_enabled(ring) ? control_of(ring) : 0;
    case ILKN_RING_REG_STATUS:
        return (ring->active ? ILKN_RING_ACTIVE : 0) |
               (ring->halted ? ILKN_RING_HALTED : 0) |
               (ring->xoff ? ILKN_RING_XOFF : 0);
    case ILKN_RING_REG_TAIL:
        return ring->tail;
    case ILKN_RING_REG_COALESCE:
        return ring->coalesce;
    case ILKN_RING_REG_XOFF_COUNT:
    case ILKN_RING_REG_XOFF_COUNT + 4:
        return ilkn_half(ring->xoff_count, offset);
    case ILKN_RING_REG_XOFF_NS:
    case ILKN_RING_REG_XOFF_NS + 4:
        return ilkn_half(ilkn_ring_xoff_ns(ring), offset);
    default:
        return 0;
    }
}

uint32_t ilkn_queue_read(IlknQueue *queue, unsigned offset)
{
    if (offset >= ILKN_TX_RING_BASE) {
        return read_ring(ring_at(queue, offset), offset % RING_BLOCK_SIZE);
    }
    if (!has_register(queue, offset)) {
        return 0;
    }
    switch (offset) {
    case ILKN_QUEUE_REG_CHANNEL:
        return queue->channel;
    case ILKN_QUEUE_REG_VECTOR:
        return queue->vector;
    case ILKN_QUEUE_REG_WEIGHT:
        return queue->weight;
    case ILKN_QUEUE_REG_PRIORITY:
        return queue->priority;
    case ILKN_QUEUE_REG_MAX_PACKET:
        return queue->max_packet;
    case ILKN_QUEUE_REG_FIFO_LEVEL:
        return queue->rx.fifo.level;
    case ILKN_QUEUE_REG_OVERFLOWS:
    case ILKN_QUEUE_REG_OVERFLOWS + 4:
        return ilkn_half(queue->rx.overflows, offset);
    case ILKN_QUEUE_REG_DISCARDS:
    case ILKN_QUEUE_REG_DISCARDS + 4:
        return ilkn_half(queue->rx.discards, offset);
    case ILKN_QUEUE_REG_DROPS:
    case ILKN_QUEUE_REG_DROPS + 4:
        return queue->card->build.drops ? ilkn_half(queue->rx.drops, offset)
                                        : 0;
    case ILKN_QUEUE_REG_RSS:
        return queue->rss.control;
    case ILKN_QUEUE_REG_PACK_DELAY:
        return queue->pack_delay;
    case ILKN_QUEUE_REG_SENT_LEN:
        return queue->tx.records.sent_len;
    case ILKN_QUEUE_REG_SENT_PACKETS:
        return queue->tx.records.sent_packets;
    case ILKN_QUEUE_REG_SENT_BYTES:
        return queue->tx.records.sent_bytes;
    default:
        return 0;
    }
}

static void G_GNUC_PRINTF(2, 3) refuse(IlknRing *ring, const char *format, ...)
{
    g_autofree char *cause = NULL;
    va_list args;

    va_start(args, format);
    cause = g_strdup_vprintf(format, args);
    va_end(args);
    ilkn_misuse(ring->queue->card, "queue %u %s ring: %s", ring->queue->index,
                ring->name, cause);
}

const char *ilkn_queue_check_flags(const IlknRing *ring)
{
    if (!ring->packed) {
        return NULL;
    }
    if (ilkn_is_secondary(ring->queue)) {
        return "a secondary queue has no RING_PACKED";
    }
    if (ring == &ring->queue->rx.ring &&
        (!ring->stamped || ring->checksum || ring->hashed)) {
        return "RING_PACKED needs RING_STAMP, and no other flag";
    }
    return NULL;
}

void ilkn_queue_join(IlknQueue *queue)
{
    if (!queue->primary) {
        queue->primary = queue->card->queue_of_channel[queue->channel];
        queue->primary->secondaries++;
    }
}

static void start_secondary_ring(IlknRing *ring)
{
    IlknQueue *queue = ring->queue;
    IlknQueue *primary = queue->card->queue_of_channel[queue->channel];
    bool is_rx = ring == &queue->rx.ring;

    if (!primary || !(is_rx ? primary->rx.ring.active : is_in_use(primary))) {
        refuse(ring, "channel %u has no active %sring in a primary queue",
               queue->channel, is_rx ? "RX " : "");
    } else if (is_rx && control_of(ring) != control_of(&primary->rx.ring)) {
        refuse(ring, "its flags differ from those of queue %u", primary->index);
    } else {
        ilkn_queue_join(queue);
        ilkn_ring_start(ring);
    }
}

static void start_ring(IlknRing *ring)
{
    IlknQueue *queue = ring->queue;
    IlknCard *card = queue->card;
    unsigned channel = queue->channel;
    const char *wrong_flags = ilkn_queue_check_flags(ring);

    if (!ring->size) {
        refuse(ring, "started with no size");
    } else if (wrong_flags) {
        refuse(ring, "%s", wrong_flags);
    } else if (channel >= card->build.channels) {
        refuse(ring, "channel %u does not exist", channel);
    } else if (channel > UINT8_MAX &&
               ilkn_active(card, ILKN_SET_MULTI_USE) != ILKN_HW_USE_CHANNEL) {
        refuse(ring, "channel %u needs HW_USE_CHANNEL", channel);
    } else if (ilkn_is_secondary(queue)) {
        start_secondary_ring(ring);
    } else if (card->queue_of_channel[channel] &&
               card->queue_of_channel[channel] != queue &&
               holds_channel(card->queue_of_channel[channel])) {
        refuse(ring, "channel %u belongs to queue %u", channel,
               card->queue_of_channel[channel]->index);
    } else {
        card->queue_of_channel[channel] = queue;
        ilkn_ring_start(ring);
    }
}

static void stop_ring(IlknRing *ring)
{
    IlknQueue *queue = ring->queue;

    if (!ring->active) {
        return;
    }
    ilkn_ring_stop(ring);
    if (is_in_use(queue)) {
        return;
    }
    ilkn_event_cancel_queue(queue);
    if (ilkn_is_secondary(queue)) {
        queue->primary->secondaries--;
        queue->primary = NULL;
    }
}

/* The ring has gone on working until now. */
static void finish_stop(void *opaque)
{
    IlknRing *ring = opaque;

    ilkn_prefetch_drain(ring);
    if (!ilkn_is_instant(ring->queue->card)) {
        ilkn_rings_publish(ring->queue->card);
    }
    ilkn_posted_drain(ring->queue->card, &ring->in_flight);
    stop_ring(ring);
}

/* Until then, a stopped queue goes on counting its channel's packets. */
static void leave_channel(IlknQueue *queue, unsigned channel)
{
    IlknCard *card = queue->card;

    if (channel < card->build.channels &&
        card->queue_of_channel[channel] == queue) {
        card->queue_of_channel[channel] = NULL;
    }
}

/* So that a driver can choose the format late, and keep what the FIFO holds */
static bool may_change_format(const IlknRing *ring)
{
    const IlknQueue *queue = ring->queue;

    return ring == &queue->rx.ring && ilkn_can_pack(queue->card) &&
           !ilkn_is_secondary(queue) && !queue->secondaries && !ring->halted &&
           !ring->tail && !ring->head && !ring->published;
}

static void write_geometry(IlknRing *ring, unsigned offset, uint32_t value)
{
    IlknCard *card = ring->queue->card;
    uint64_t addr;

    if (ring->active && value != read_ring(ring, offset) &&
        !(offset == ILKN_RING_REG_SIZE && value && may_change_format(ring))) {
        refuse(ring, "address or size changes while active");
    } else if (offset == ILKN_RING_REG_SIZE) {
        if (ilkn_check_ring_size(card, "RING_REG_SIZE", value)) {
            ring->size = value;
        }
    } else if (offset >= ILKN_RING_REG_HEAD_ADDR) {
        addr = ilkn_with_half(ring->head_addr, offset, value);
        if (ilkn_check_alignment(card, "RING_REG_HEAD_ADDR", addr,
                                 HEAD_ALIGNMENT)) {
            ring->head_addr = addr;
        }
    } else {
        addr = ilkn_with_half(ring->addr, offset, value);
        if (ilkn_check_alignment(card, "RING_REG_ADDR", addr, RING_ALIGNMENT)) {
            ring->addr = addr;
        }
    }
}

static void write_tail(IlknRing *ring, uint16_t tail)
{
    IlknQueue *queue = ring->queue;
    uint16_t outstanding = tail - ring->published;

    if (!is_enabled(ring)) {
        refuse(ring, "tail written while stopped");
    } else if ((int16_t)(tail - ring->tail) < 0) {
        refuse(ring, "tail moves back from %u to %u", ring->tail, tail);
    } else if (outstanding > ring->size) {
        refuse(ring, "tail %u is more than %u slots ahead of head %u", tail,
               ring->size, ring->published);
    } else {
        ring->tail = tail;
        if (ring->halted) {
            return;
        }
        if (!ilkn_is_instant(queue->card)) {
            /* A run starts the prefetch. */
            ilkn_kick(queue->card);
        }
        if (ring == &queue->tx.ring) {
            ilkn_tx_ring_doorbell(&queue->tx);
        } else {
            ilkn_rx_ring_doorbell(&queue->rx);
        }
    }
}

static const char *flag_name(uint32_t flags)
{
    return flags & ILKN_RING_CHECKSUM ? "RING_CHECKSUM" :
           flags & ILKN_RING_STAMP ? "RING_STAMP" :
           flags & ILKN_RING_HASH ? "RING_HASH" : "RING_PACKED";
}

static void write_control(IlknRing *ring, uint32_t value)
{
    IlknCard *card = ring->queue->card;
    uint32_t rx_flags = (card->build.checksum ? ILKN_RING_CHECKSUM : 0) |
                        (card->build.rx_stamp ? ILKN_RING_STAMP : 0) |
                        (card->build.secondaries ? ILKN_RING_HASH : 0);

    if (!ilkn_check_bits(card, "RING_REG_CONTROL", value, ILKN_RING_ENABLE |
                         (ilkn_can_pack(card) ? ILKN_RING_PACKED : 0) |
                         (ring == &ring->queue->rx.ring ? rx_flags : 0))) {
        return;
    }
    if (!(value & ILKN_RING_ENABLE)) {
        if (is_enabled(ring)) {
            ilkn_delay_start(card, &ring->stop, ILKN_LATE_STOP, finish_stop,
                             ring);
        }
    } else if (ilkn_delay_is_pending(&ring->stop)) {
        refuse(ring, "started while it is stopping");
    } else if (!ring->active) {
        ring->checksum = value & ILKN_RING_CHECKSUM;
        ring->stamped = value & ILKN_RING_STAMP;
        ring->hashed = value & ILKN_RING_HASH;
        ring->packed = value & ILKN_RING_PACKED;
        start_ring(ring);
    } else if (value == (ILKN_RING_ENABLE | ILKN_RING_STAMP |
                         ILKN_RING_PACKED) &&
               control_of(ring) == (ILKN_RING_ENABLE | ILKN_RING_STAMP) &&
               may_change_format(ring)) {
        ilkn_rx_ring_make_packed(&ring->queue->rx);
    } else if (value != control_of(ring)) {
        refuse(ring, "%s changes while active",
               flag_name(value ^ control_of(ring)));
    }
}

static void write_ring(IlknRing *ring, unsigned offset, uint32_t value)
{
    IlknCard *card = ring->queue->card;

    switch (offset) {
    case ILKN_RING_REG_ADDR ... ILKN_RING_REG_SIZE:
        write_geometry(ring, offset, value);
        break;
    case ILKN_RING_REG_CONTROL:
        write_control(ring, value);
        break;
    case ILKN_RING_REG_TAIL:
        if (ilkn_check_bits(card, "RING_REG_TAIL", value, UINT16_MAX)) {
            write_tail(ring, value);
        }
        break;
    case ILKN_RING_REG_COALESCE:
        if (card->build.coalesce) {
            ring->coalesce = value;
        } else {
            ilkn_write_reserved(card, "ring", offset, value);
        }
        break;
    case ILKN_RING_REG_STATUS:
    case ILKN_RING_REG_XOFF_COUNT ... ILKN_RING_REG_XOFF_NS + 4:
        ilkn_refuse_read_only(card, "ring", offset);
        break;
    default:
        ilkn_write_reserved(card, "ring", offset, value);
    }
}

static void write_binding(IlknQueue *queue, const char *name, uint32_t *field,
                          uint32_t value, uint32_t max, bool is_fixed)
{
    if (is_fixed && value != *field) {
        ilkn_misuse(queue->card, "queue %u: %s changes while a ring is active",
                    queue->index, name);
    } else if (ilkn_check_range(queue->card, name, value, 0, max)) {
        *field = value;
    }
}

void ilkn_queue_write(IlknQueue *queue, unsigned offset, uint32_t value)
{
    IlknCard *card = queue->card;
    unsigned channel = queue->channel;

    if (offset >= ILKN_TX_RING_BASE) {
        write_ring(ring_at(queue, offset), offset % RING_BLOCK_SIZE, value);
        return;
    }
    if (!has_register(queue, offset)) {
        ilkn_write_reserved(card, "queue", offset, value);
        return;
    }
    switch (offset) {
    case ILKN_QUEUE_REG_CHANNEL:
        write_binding(queue, "QUEUE_REG_CHANNEL", &queue->channel, value,
                      ILKN_MAX_CHANNELS - 1, holds_channel(queue));
        if (queue->channel != channel) {
            leave_channel(queue, channel);
        }
        break;
    case ILKN_QUEUE_REG_VECTOR:
        write_binding(queue, "QUEUE_REG_VECTOR", &queue->vector, value,
                      card->build.vectors - 1, is_in_use(queue));
        break;
    case ILKN_QUEUE_REG_ARM:
        ilkn_queue_arm(queue, value);
        break;
    case ILKN_QUEUE_REG_WEIGHT:
        if (ilkn_check_range(card, "QUEUE_REG_WEIGHT", value, 1,
                             ILKN_MAX_WEIGHT)) {
            queue->weight = value;
        }
        break;
    case ILKN_QUEUE_REG_PRIORITY:
        if (ilkn_check_range(card, "QUEUE_REG_PRIORITY", value, 0,
                             ILKN_MAX_PRIORITY)) {
            ilkn_scheduler_set_priority(queue, value);
        }
        break;
    case ILKN_QUEUE_REG_MAX_PACKET:
        if (ilkn_check_range(card, "QUEUE_REG_MAX_PACKET", value, 1,
                             ILKN_MAX_PACKET)) {
            queue->max_packet = value;
        }
        break;
    case ILKN_QUEUE_REG_RSS:
        ilkn_rss_write_control(queue, value);
        break;
    case ILKN_QUEUE_REG_PACK_DELAY:
        if (ilkn_check_range(card, "QUEUE_REG_PACK_DELAY", value, 0,
                             UINT16_MAX)) {
            queue->pack_delay = value;
        }
        break;
    case ILKN_QUEUE_REG_SENT_LEN ... ILKN_QUEUE_REG_SENT_BYTES:
    case ILKN_QUEUE_REG_FIFO_LEVEL:
    case ILKN_QUEUE_REG_OVERFLOWS ... ILKN_QUEUE_REG_DROPS + 4:
        ilkn_refuse_read_only(card, "queue", offset);
        break;
    default:
        ilkn_write_reserved(card, "queue", offset, value);
    }
}

void ilkn_queues_reset(IlknCard *card)
{
    /* Backwards, so that a secondary's primary is still there. */
    for (unsigned index = ilkn_queue_count(card); index--;) {
        IlknQueue *queue = &card->queue[index];

        stop_ring(&queue->tx.ring);
        stop_ring(&queue->rx.ring);
        *queue = (IlknQueue) {
            .card = card,
            .index = index,
            .weight = 1,
            .max_packet = ILKN_MAX_PACKET,
            .primary = index < card->build.queues ? queue : NULL,
            .tx_channel.queue = queue,
        };
        TAILQ_INIT(&queue->tx_channel.rings);
        ilkn_ring_init(&queue->tx.ring, queue, "TX");
        ilkn_ring_init(&queue->rx.ring, queue, "RX");
    }
    memset(card->queue_of_channel, 0,
           card->build.channels * sizeof(IlknQueue *));
    TAILQ_INIT(&card->tx_rings);
    TAILQ_INIT(&card->rx_rings);
    TAILQ_INIT(&card->delivering);
    TAILQ_INIT(&card->unpublished);
}
