/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The format of a saved state: a set of named fields, under a version and a
 * checksum. Documentation/emulator/migration.rst defines it.
 *
 * One function describes a part of the card for both directions, so that they
 * cannot disagree. It passes each value through a call below, which stores the
 * value and returns it, or returns the stored one. The first error sticks, and
 * a value that is returned is within its range even then.
 */
#ifndef ILKN_CORE_SAVED_H
#define ILKN_CORE_SAVED_H

#include "rss.h"

typedef struct IlknSaved IlknSaved;

typedef struct IlknBytes {
    const uint8_t *data;
    size_t size;
} IlknBytes;

IlknSaved *ilkn_saved_new(void);
/* Frees @saved. Returns its bytes, or NULL after an error. */
GBytes *ilkn_saved_seal(IlknSaved *saved, GError **errp);

/* Returns NULL if @data is damaged. It must last until ilkn_saved_close(). */
IlknSaved *ilkn_saved_open(const uint8_t *data, size_t size, GError **errp);
/* Frees @saved. Returns false after an error, or if a field was not taken. */
bool ilkn_saved_close(IlknSaved *saved, GError **errp);

/* False after an error, so that nothing acts on what was refused. */
bool ilkn_saved_is_loading(const IlknSaved *saved);
bool ilkn_saved_is_saving(const IlknSaved *saved);

/* Sets what comes before the dot in the names that follow. */
void ilkn_saved_enter(IlknSaved *saved, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
/* Makes it an error if @rule is false while loading. */
void ilkn_saved_require(IlknSaved *saved, bool rule, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* A number that is left out when it equals @usual. */
uint64_t ilkn_saved_number(IlknSaved *saved, const char *name, uint64_t value,
                           uint64_t usual, uint64_t min, uint64_t max);
/* A number that is always stored. In a state that lacks it, it stays @value. */
uint32_t ilkn_saved_always(IlknSaved *saved, const char *name, uint32_t value);
/* Bytes that are left out when there are none. */
IlknBytes ilkn_saved_bytes(IlknSaved *saved, const char *name, IlknBytes value);

/* For an unsigned or boolean @member that is 0 after a reset. */
#define ILKN_SAVED_UP_TO(saved, name, member, max) \
    ((member) = ilkn_saved_number(saved, name, member, 0, 0, max))
#define ILKN_SAVED(saved, name, member) \
    ILKN_SAVED_UP_TO(saved, name, member, (typeof(member))UINT64_MAX)

/* state_*.c: the parts that state.c puts together. */
void ilkn_state_settings(IlknCard *card, IlknSaved *saved);
void ilkn_state_link(IlknCard *card, IlknSaved *saved);
void ilkn_state_vectors(IlknCard *card, IlknSaved *saved);
void ilkn_state_queues(IlknCard *card, IlknSaved *saved);
void ilkn_state_fifo(IlknQueue *queue, IlknSaved *saved);

#endif
