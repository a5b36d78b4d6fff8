/* SPDX-License-Identifier: GPL-2.0 */
/* Saying what is wrong with a link. Every call needs port->lock. */
#ifndef _ILKN_DIAGNOSE_H
#define _ILKN_DIAGNOSE_H

#include "ilkn.h"

struct ilkn_finding {
	const char *code;
	int lane;		/* physical, or -1 */
	int state;		/* the nearest ethtool_link_ext_state, or -1 */
	int substate;
	char cause[128];
	char remedy[192];
};

typedef void ilkn_report_fn(const struct ilkn_finding *finding, void *context);

/* Reports each finding, the most basic first */
void ilkn_diagnose(struct ilkn_port *port, ilkn_report_fn *report, void *context);
void ilkn_diagnose_forget(struct ilkn_port *port);
void ilkn_diagnose_note_loss(struct ilkn_port *port);

#endif /* _ILKN_DIAGNOSE_H */
