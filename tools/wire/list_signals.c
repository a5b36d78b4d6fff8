// SPDX-License-Identifier: GPL-2.0
/* ilkn-wire signals: the signals of a capture, with their widths. */
#include <stdlib.h>

#include "capture/capture.h"

int run_signals(const struct options *options)
{
	static struct capture capture;

	if (capture_open(&capture, options->file))
		for (size_t i = 0; i < capture.signals.count; i++)
			printf("%5u %s\n", capture.signals.items[i].width,
			       capture.signals.items[i].name);
	return capture_close(&capture) ? EXIT_SUCCESS : EXIT_UNUSABLE;
}
