/* SPDX-License-Identifier: GPL-2.0 */
/* Interrupt moderation. */
#ifndef _ILKN_NET_MODERATION_H
#define _ILKN_NET_MODERATION_H

#include "netdev.h"

/* Under queue->poll_lock, with the rings running */
void ilkn_moderation_reset(struct ilkn_net_queue *queue);
void ilkn_moderation_update(struct ilkn_net_queue *queue);

/* Takes that lock */
void ilkn_moderation_set(struct ilkn_net_queue *queue, const struct ilkn_coalesce *coalesce);

#endif /* _ILKN_NET_MODERATION_H */
