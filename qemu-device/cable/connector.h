/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The cable layer, as a host sees it. Each card has a connector: its end of a
 * cable that leads to another card, to a socket, or nowhere. The connector
 * decides when the card runs, moves its blocks, applies the cable's faults to
 * what arrives, and records what leaves.
 *
 * As in the core, every call needs the host's lock; see core/card.h.
 */
#ifndef ILKN_CABLE_CONNECTOR_H
#define ILKN_CABLE_CONNECTOR_H

#include "../core/card.h"
#include "fault_syntax.h"

typedef struct IlknConnector IlknConnector;

/**
 * struct IlknConnectorOps - what a connector asks of its host
 * @run_soon: asks for ilkn_connector_run() from the host's event loop. If a
 *     run has been asked for already, by this or by @run_after_yield, that one
 *     will do.
 * @run_after_yield: the same, but only after other threads have had a chance
 *     to take the host's lock
 * @run_after_access: the same, on the thread that is writing a register, as
 *     soon as that write is over. Returns false if the host cannot do so.
 * @set_tick: asks for ilkn_connector_tick() at @deadline on the guest's clock,
 *     unless an earlier one is already due
 * @ref: keeps the card and its connector from being freed, even if unplugged
 * @unref: undoes @ref, and so may free them
 * @warn: tells the user of trouble that is not the guest's doing
 * @trace_fault: records that a cable fault was set, or does nothing
 *
 * While the guest is paused, the host does not run the connector or tick it.
 * Of two cabled cards, only the earlier one is asked for ticks and for runs
 * from the event loop; a run serves both.
 *
 * Context: Each is called with the host's lock held, and must not run the
 * connector before it returns.
 */
typedef struct IlknConnectorOps {
    void (*run_soon)(void *host);
    void (*run_after_yield)(void *host);
    bool (*run_after_access)(void *host);
    void (*set_tick)(void *host, int64_t deadline);
    void (*ref)(void *host);
    void (*unref)(void *host);
    void (*warn)(void *host, const char *message);
    void (*trace_fault)(void *host, const char *name, const char *value);
} IlknConnectorOps;

/**
 * struct IlknSocketOps - what a connector on a socket also asks of its host
 * @send: writes without waiting, and returns how many bytes were taken. After
 *     a short write, the host calls ilkn_connector_kick() when there is room.
 * @resume_input: ilkn_socket_input_room() is no longer 0
 * @disconnect: closes the connection, which has broken the format
 * @trace: records a change in the connection's @state, or does nothing
 *
 * Context: Each is called with the host's lock held, and may call
 * ilkn_socket_closed().
 */
typedef struct IlknSocketOps {
    size_t (*send)(void *host, const uint8_t *bytes, size_t length);
    void (*resume_input)(void *host);
    void (*disconnect)(void *host);
    void (*trace)(void *host, const char *state);
} IlknSocketOps;

/**
 * struct IlknConnectorCounters - counters for tests, which no reset clears
 * @word_times: wire time that has passed
 * @runs: runs of the card
 * @flipped_bits: bits that the cable's faults have damaged
 */
typedef struct IlknConnectorCounters {
    uint64_t word_times;
    uint64_t runs;
    uint64_t flipped_bits;
} IlknConnectorCounters;

/**
 * ilkn_connector_latency() - the latency to give to ilkn_card_build()
 * @on_socket: the card's cable will be a socket
 *
 * Context: Any.
 * Return: the most that such a cable holds, with any faults.
 */
IlknLatency ilkn_connector_latency(bool on_socket);

/**
 * ilkn_connector_new() - allocate the connector of a new card
 * @card: the card, which must outlive it
 * @ops: the host's operations
 * @host: their first argument
 *
 * Context: Any.
 * Return: the connector, for ilkn_connector_free().
 */
IlknConnector *ilkn_connector_new(IlknCard *card, const IlknConnectorOps *ops,
                                  void *host);

/**
 * ilkn_connector_attach() - connect the cable, before the card is plugged in
 * @conn: the connector of a built card
 * @peer: an attached connector that has neither peer nor socket, or NULL
 * @socket: the socket's operations, or NULL. It excludes @peer.
 * @errp: gets the reason for a failure
 *
 * Faults and a recording that were set earlier are checked, and start now.
 *
 * Context: Host's lock, once for each connector.
 * Return: false if one of those is refused.
 */
bool ilkn_connector_attach(IlknConnector *conn, IlknConnector *peer,
                           const IlknSocketOps *socket, GError **errp);

/**
 * ilkn_connector_detach() - cut the cable of a card that has been unplugged
 * @conn: an attached connector
 *
 * It asks for no more runs or ticks, and the host cancels any that are due.
 * A peer carries on alone, and can be cabled again.
 *
 * Context: Host's lock; may be within the DMA of either card.
 */
void ilkn_connector_detach(IlknConnector *conn);

/**
 * ilkn_connector_free() - free a connector that is not attached
 * @conn: the connector
 *
 * Context: Any, once no run holds a reference to its host.
 */
void ilkn_connector_free(IlknConnector *conn);

/**
 * ilkn_connector_peer_host() - find the card at the other end
 * @conn: the connector
 *
 * Context: Host's lock.
 * Return: the @host of the peer's connector, or NULL if there is no peer.
 */
void *ilkn_connector_peer_host(const IlknConnector *conn);

/**
 * ilkn_connector_counters() - the connector's counters for tests
 * @conn: the connector
 *
 * Context: Any; read the counters under the host's lock.
 * Return: a pointer that is good until the connector is freed.
 */
const IlknConnectorCounters *ilkn_connector_counters(const IlknConnector *conn);

/**
 * ilkn_connector_kick() - have the card look for work soon
 * @conn: the connector
 *
 * The host calls it when the guest resumes, or a full socket has room again.
 *
 * Context: Host's lock.
 */
void ilkn_connector_kick(IlknConnector *conn);

/**
 * ilkn_connector_run() - run the card and its peer for a few blocks at most
 * @conn: the connector, which may be gone when this returns
 *
 * Context: Host's lock, outside any register access. Within a run, or for a
 * card that is not plugged in, it does nothing.
 */
void ilkn_connector_run(IlknConnector *conn);

/**
 * ilkn_connector_flush() - land the posted writes of both directions
 * @conn: the connector, which may be gone when this returns
 *
 * The host calls it before each write to configuration space, as neither that
 * request nor its completion passes a posted write.
 *
 * Context: As for ilkn_connector_run().
 */
void ilkn_connector_flush(IlknConnector *conn);

/**
 * ilkn_connector_settle() - have the card finish all that its timing delays
 * @conn: the connector, which may be gone when this returns
 *
 * Context: As for ilkn_connector_run().
 */
void ilkn_connector_settle(IlknConnector *conn);

/**
 * ilkn_connector_tick() - let a little wire time pass, even on an idle link
 * @conn: the connector, which may be gone when this returns
 *
 * Context: As for ilkn_connector_run().
 */
void ilkn_connector_tick(IlknConnector *conn);

/**
 * ilkn_connector_set_fault() - replace the value of one fault
 * @conn: the connector. Until its card is plugged in, @text is only stored.
 * @fault: the fault
 * @text: its value, as the user typed it
 * @errp: gets the reason for a refusal
 *
 * Context: Host's lock, outside any run.
 * Return: false if @text is refused, which changes nothing.
 */
bool ilkn_connector_set_fault(IlknConnector *conn, IlknFault fault,
                              const char *text, GError **errp);

/**
 * ilkn_connector_get_fault() - the value of one fault
 * @conn: the connector
 * @fault: the fault
 *
 * Context: Host's lock.
 * Return: text that is good until the fault is next set.
 */
const char *ilkn_connector_get_fault(const IlknConnector *conn,
                                     IlknFault fault);

/**
 * ilkn_connector_set_record() - write what the card transmits to a word dump
 * @conn: the connector. Until its card is plugged in, @path is only stored.
 * @path: the file, or "" to stop
 * @errp: gets the reason for a failure
 *
 * Context: Host's lock, outside any run.
 * Return: false if the file cannot be created, which changes nothing.
 */
bool ilkn_connector_set_record(IlknConnector *conn, const char *path,
                               GError **errp);

/**
 * ilkn_connector_get_record() - the file that is being recorded to
 * @conn: the connector
 *
 * Context: Host's lock.
 * Return: its path or "", which is good until the host's lock is dropped.
 */
const char *ilkn_connector_get_record(const IlknConnector *conn);

/**
 * ilkn_socket_opened() - start afresh on a new connection
 * @conn: a connector that was attached to a socket
 *
 * Context: Host's lock.
 */
void ilkn_socket_opened(IlknConnector *conn);

/**
 * ilkn_socket_closed() - treat the cable as cut, until the next connection
 * @conn: a connector that was attached to a socket
 *
 * Context: Host's lock; may be within one of the IlknSocketOps.
 */
void ilkn_socket_closed(IlknConnector *conn);

/**
 * ilkn_socket_input_room() - how much ilkn_socket_input() can take
 * @conn: a connector that was attached to a socket
 *
 * Context: Host's lock.
 * Return: bytes.
 */
size_t ilkn_socket_input_room(const IlknConnector *conn);

/**
 * ilkn_socket_input() - queue bytes from the socket for the next run
 * @conn: a connector that was attached to a socket
 * @bytes: anything at all
 * @length: at most ilkn_socket_input_room()
 *
 * Context: Host's lock.
 */
void ilkn_socket_input(IlknConnector *conn, const uint8_t *bytes,
                       size_t length);

#endif
