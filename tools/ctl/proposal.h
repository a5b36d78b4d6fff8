/* SPDX-License-Identifier: GPL-2.0 */
/* The set-up that suits a peer, with what was seen of it and what was not. No I/O. */
#ifndef ILKNCTL_PROPOSAL_H
#define ILKNCTL_PROPOSAL_H

#include "probe.h"
#include "survey.h"

#define MAX_REMARKS 24

struct remark {
	bool is_question;	/* for the peer's owner */
	const char *setting;
	char text[400];
};

struct proposal {
	struct setup setup;	/* its channel rules are those of the set-up that it began from */
	size_t remark_count;
	struct remark remarks[MAX_REMARKS];
};

/* Whatever the survey does not show stays as it is in @present. It must have stripes. */
void proposal_make(struct proposal *proposal, const struct setup *present,
		   const struct survey *survey, const struct probes *probes);

/* It is not known whether a calendar arrives out of band. */
bool survey_lacks_calendar(const struct survey *survey);

#endif
