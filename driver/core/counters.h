/* SPDX-License-Identifier: GPL-2.0 */
/* A channel's counters, as its owners keep them. */
#ifndef _ILKN_CORE_COUNTERS_H
#define _ILKN_CORE_COUNTERS_H

#include <linux/u64_stats_sync.h>

#include "hw/completion.h"
#include "uapi/ilkn.h"

#define ILKN_COUNTER(name)	(offsetof(struct ilkn_counters, name) / sizeof(u64))
#define ILKN_CHANNEL_COUNTERS	(sizeof(struct ilkn_counters) / sizeof(u64))

/**
 * union ilkn_counter_array - a reading of a channel's counters
 * @named: by name
 * @value: by ILKN_COUNTER()
 */
union ilkn_counter_array {
	struct ilkn_counters named;
	u64 value[ILKN_CHANNEL_COUNTERS];
};

/**
 * struct ilkn_stats - counters that one context at a time adds to
 * @syncp: lets any context read them
 * @count: by ILKN_COUNTER()
 */
struct ilkn_stats {
	struct u64_stats_sync syncp;
	u64_stats_t count[ILKN_CHANNEL_COUNTERS];
};

extern const char * const ilkn_channel_counter_names[ILKN_CHANNEL_COUNTERS];

/* Interrupts go off only on 32-bit hosts, where a reader in one would spin. */
static inline void ilkn_stats_add(struct u64_stats_sync *syncp, u64_stats_t *counter, u64 n)
{
	unsigned long flags = u64_stats_update_begin_irqsave(syncp);

	u64_stats_set(counter, u64_stats_read(counter) + n);
	u64_stats_update_end_irqrestore(syncp, flags);
}

static inline u64 ilkn_stats_read(const struct u64_stats_sync *syncp, const u64_stats_t *counter)
{
	unsigned int start;
	u64 value;

	do {
		start = u64_stats_fetch_begin(syncp);
		value = u64_stats_read(counter);
	} while (u64_stats_fetch_retry(syncp, start));
	return value;
}

static inline void ilkn_count_index(struct ilkn_stats *stats, unsigned int index, u64 n)
{
	ilkn_stats_add(&stats->syncp, &stats->count[index], n);
}

#define ilkn_count(stats, name, n)	ilkn_count_index(stats, ILKN_COUNTER(name), n)

/**
 * ilkn_count_gap() - count a gap, and each of its causes
 * @stats: the owner's
 * @errors: from the completion
 *
 * Context: The one that counts in @stats.
 */
void ilkn_count_gap(struct ilkn_stats *stats, u16 errors);

/**
 * ilkn_count_unread() - take what a stopped RX ring still holds, and count it as dropped
 * @stats: the owner's
 * @ring: the ring
 *
 * Context: The one that counts in @stats.
 */
void ilkn_count_unread(struct ilkn_stats *stats, struct ilkn_ring *ring);

/**
 * ilkn_stats_sum() - add counters to a reading
 * @stats: the counters
 * @sum: the reading
 *
 * Context: Any.
 */
void ilkn_stats_sum(const struct ilkn_stats *stats, union ilkn_counter_array *sum);

#endif /* _ILKN_CORE_COUNTERS_H */
