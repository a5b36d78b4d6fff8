// SPDX-License-Identifier: GPL-2.0
/* What all kinds of owner have in common. */

#include <linux/bottom_half.h>
#include <linux/rcupdate.h>

#include "owner.h"

void ilkn_owner_init(struct ilkn_owner *owner, const struct ilkn_owner_ops *ops,
		     struct ilkn_channel *chan, unsigned long dirs)
{
	owner->ops = ops;
	owner->chan = chan;
	owner->dirs = dirs;
	u64_stats_init(&owner->stats.syncp);
	u64_stats_init(&owner->xmit_stats.syncp);
	u64_stats_init(&owner->card_stats.syncp);
}

void ilkn_owner_wake(struct ilkn_owner *owner)
{
	/* Enabling them again runs any softirq that this raises */
	local_bh_disable();
	owner->ops->event(owner);
	local_bh_enable();
}

void ilkn_owner_disable(struct ilkn_owner *owner)
{
	unsigned int dir;

	for_each_set_bit(dir, &owner->dirs, ILKN_DIRS)
		owner->ops->disable(owner, dir);
}

void ilkn_owner_add_counters(const struct ilkn_owner *owner, union ilkn_counter_array *counters)
{
	ilkn_stats_sum(&owner->stats, counters);
	ilkn_stats_sum(&owner->xmit_stats, counters);
	ilkn_stats_sum(&owner->card_stats, counters);
}
