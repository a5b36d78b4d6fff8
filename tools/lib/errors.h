/* SPDX-License-Identifier: GPL-2.0 */
/* What the driver means by an errno. For the library and ilknctl; not exported. */
#ifndef LIBILKN_ERRORS_H
#define LIBILKN_ERRORS_H

enum ilkn_call {
	ILKN_CALL_OTHER,
	ILKN_CALL_OPEN,
	ILKN_CALL_SET_DEPTH,
	ILKN_CALL_CREATE_RINGS,
	ILKN_CALL_CREATE_PACKED,	/* as the last, unless it has a cause of its own */
	ILKN_CALL_SYNC_RINGS,	/* or one of its results */
};

/* strerror(), followed by the cause. The text lasts until the thread's next call. */
const char *ilkn_error_text(enum ilkn_call call, int error);

#endif
