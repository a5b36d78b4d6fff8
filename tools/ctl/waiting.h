/* SPDX-License-Identifier: GPL-2.0 */
/* Time, and the signals that ask a long command to finish in good order */
#ifndef ILKNCTL_WAITING_H
#define ILKNCTL_WAITING_H

#include <stdint.h>

/* A command that has been blocked for this long says what it waits for */
#define REPORT_WAIT_SECONDS 2

double monotonic_seconds(void);
uint64_t realtime_ns(void);
int milliseconds_until(double deadline);
void defer_stop_signals(void);
void exit_if_stopped(void);
int open_stop_signalfd(void);
void sleep_until(double deadline, int stop_fd);
int fsync_with_timeout(int fd, double seconds);

#endif
