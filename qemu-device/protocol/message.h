/* SPDX-License-Identifier: GPL-2.0-only */
/* Error messages, for the library's own files. */
#ifndef ILKN_PROTOCOL_MESSAGE_H
#define ILKN_PROTOCOL_MESSAGE_H

#include <stdio.h>

#include "settings.h"

/* Words a refusal in @why and evaluates to @result. */
#define ILKN_REFUSE(result, why, ...) \
    (snprintf(why, ILKN_MESSAGE_SIZE, __VA_ARGS__), (result))

#endif
