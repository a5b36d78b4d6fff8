/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Receive-side scaling. Packets are spread as they leave a channel's one FIFO,
 * so flow control is the same however many rings the channel has.
 */
#include "internal.h"

#define ETHER_TYPE          12
#define   TYPE_IPV4         0x0800
#define   TYPE_IPV6         0x86dd
#define   TYPE_VLAN         0x8100
#define   TYPE_SERVICE_VLAN 0x88a8
#define VLAN_TAG            4
#define MAX_VLAN_TAGS       2
#define IPV4_HEADER         20
#define IPV4_FRAGMENT       6
#define   MORE_OR_OFFSET    0x3fff
#define IPV4_PROTOCOL       9
#define IPV4_ADDRESSES      12
#define IPV6_HEADER         40
#define IPV6_NEXT_HEADER    6
#define IPV6_ADDRESSES      8
#define PROTOCOL_TCP        6
#define PROTOCOL_UDP        17
#define PORTS               4

#define FRAMINGS (ILKN_RSS_ETHER | ILKN_RSS_IP)

bool ilkn_rss_is_control(uint32_t value)
{
    return !(value & ~(FRAMINGS | ILKN_RSS_UDP4 | ILKN_RSS_UDP6)) &&
           (value & FRAMINGS) != FRAMINGS;
}

bool ilkn_rss_is_entry(const IlknCard *card, uint32_t value)
{
    return !value ||
           (value >= card->build.queues && value < ilkn_queue_count(card));
}

void ilkn_rss_write_control(IlknQueue *queue, uint32_t value)
{
    if (!ilkn_rss_is_control(value)) {
        ilkn_misuse(queue->card, "QUEUE_REG_RSS 0x%x sets reserved bits, or "
                    "both RSS_ETHER and RSS_IP", value);
        return;
    }
    queue->rss.control = value;
    if (queue->rx.source) {
        ilkn_rx_ring_update_xoff(&queue->rx);
        ilkn_rx_ring_doorbell(&queue->rx);
    }
}

void ilkn_rss_write_entry(IlknQueue *queue, unsigned index, uint32_t value)
{
    if (!ilkn_rss_is_entry(queue->card, value)) {
        ilkn_misuse(queue->card, "RSS entry %u names queue %u, which is no "
                    "secondary", index, value);
        return;
    }
    queue->rss.table[index] = value;
    ilkn_rx_ring_doorbell(&queue->rx);
}

static uint16_t load_be16(const uint8_t *from)
{
    return from[0] << 8 | from[1];
}

/* Each 1 in the input adds the 32 bits of the key that start at its place. */
static uint32_t toeplitz(const uint32_t *key, const uint8_t *input,
                         unsigned bytes)
{
    uint32_t hash = 0;

    for (unsigned i = 0; i < bytes / 4; i++) {
        uint64_t window = (uint64_t)GUINT32_SWAP_LE_BE(key[i]) << 32 |
                          GUINT32_SWAP_LE_BE(key[i + 1]);
        uint32_t bits = (uint32_t)load_be16(input + 4 * i) << 16 |
                        load_be16(input + 4 * i + 2);

        for (; bits; bits &= bits - 1) {
            hash ^= window >> (ctz32(bits) + 1);
        }
    }
    return hash;
}

/* Returns the IP version that the frame announces, or 0, and moves @at on. */
static unsigned skip_ethernet(const uint8_t *packet, unsigned *at)
{
    uint16_t type = load_be16(packet + ETHER_TYPE);

    *at = ETHER_TYPE + sizeof(type);
    for (unsigned tags = 0; tags < MAX_VLAN_TAGS &&
         (type == TYPE_VLAN || type == TYPE_SERVICE_VLAN); tags++) {
        type = load_be16(packet + *at + VLAN_TAG - sizeof(type));
        *at += VLAN_TAG;
    }
    return type == TYPE_IPV4 ? 4 : type == TYPE_IPV6 ? 6 : 0;
}

static void hash_front(IlknQueue *queue, uint32_t length)
{
    uint8_t packet[ILKN_RSS_HEADER_BYTES] = { }, input[ILKN_RSS_KEY_BYTES];
    IlknSteering *steering = &queue->rx.steering;
    uint32_t control = queue->rss.control;
    unsigned at = 0, version, start, end, header, protocol;
    const uint8_t *ip;
    bool hashes_udp;

    ilkn_fifo_copy(&queue->rx.fifo, 0, packet, MIN(length, sizeof(packet)));
    version = control & ILKN_RSS_ETHER ? skip_ethernet(packet, &at)
                                       : packet[0] >> 4;
    ip = packet + at;
    steering->hashed = true;
    if (version != ip[0] >> 4) {
        return;
    }
    if (version == 4) {
        start = IPV4_ADDRESSES;
        end = IPV4_HEADER;
        header = 4 * (ip[0] & 0xf);
        protocol = load_be16(ip + IPV4_FRAGMENT) & MORE_OR_OFFSET ?
                   0 : ip[IPV4_PROTOCOL];
        hashes_udp = control & ILKN_RSS_UDP4;
    } else if (version == 6) {
        start = IPV6_ADDRESSES;
        end = header = IPV6_HEADER;
        protocol = ip[IPV6_NEXT_HEADER];
        hashes_udp = control & ILKN_RSS_UDP6;
    } else {
        return;
    }
    if (header < end || at + end > length) {
        return;
    }

    memcpy(input, ip + start, end - start);
    steering->hash_type = ILKN_HASH_L3;
    if ((protocol == PROTOCOL_TCP ||
         (protocol == PROTOCOL_UDP && hashes_udp)) &&
        at + header + PORTS <= length) {
        memcpy(input + end - start, ip + header, PORTS);
        end += PORTS;
        steering->hash_type = ILKN_HASH_L4;
    }
    steering->hash = toeplitz(queue->rss.key, input, end - start);
}

static bool needs_hash(const IlknQueue *queue)
{
    return queue->rss.control & FRAMINGS && !queue->rx.ring.packed &&
           !queue->rx.steering.hashed && !queue->rx.steering.begun;
}

bool ilkn_rss_awaits_header(const IlknQueue *queue)
{
    const IlknFifoRecord *front = ilkn_fifo_front(&queue->rx.fifo);

    return front && !front->flags && front->bytes < ILKN_RSS_HEADER_BYTES &&
           needs_hash(queue);
}

/* Until a ring has some of the packet, the table can send it elsewhere. */
IlknQueue *ilkn_rss_steer(IlknQueue *queue)
{
    const IlknFifoRecord *front = ilkn_fifo_front(&queue->rx.fifo);
    IlknSteering *steering = &queue->rx.steering;
    IlknQueue *target;

    if (front->flags & ILKN_DESC_ERRORS &&
        (!steering->begun || steering->dropping)) {
        *steering = (IlknSteering) { };
        return queue;
    }
    if (needs_hash(queue)) {
        if (ilkn_rss_awaits_header(queue)) {
            return NULL;
        }
        hash_front(queue, front->bytes);
    }
    if (!steering->begun) {
        steering->entry = !steering->hash_type ? 0 :
            queue->rss.table[steering->hash % ILKN_RSS_TABLE_SIZE];
    }
    target = steering->entry ? &queue->card->queue[steering->entry] : queue;
    return target->rx.source == &queue->rx ? target : NULL;
}

void ilkn_rss_lose_ring(IlknQueue *queue, unsigned index)
{
    IlknSteering *steering = &queue->rx.steering;

    if (steering->begun && steering->entry == index) {
        steering->dropping = true;
        ilkn_rx_ring_doorbell(&queue->rx);
    }
}
