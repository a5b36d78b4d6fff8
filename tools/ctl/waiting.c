// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"
#include "waiting.h"

double monotonic_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

uint64_t realtime_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* A time-out for poll(). @deadline may be INFINITY. */
int milliseconds_until(double deadline)
{
	return (int)fmin(fmax(ceil((deadline - monotonic_seconds()) * 1000), 0), INT_MAX);
}

static sigset_t stop_signals(void)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	/* Blocking it under nohup would undo that */
	sigaction(SIGHUP, NULL, &hangup);
	if (hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	return signals;
}

/* Until exit_if_stopped() */
void defer_stop_signals(void)
{
	sigset_t signals = stop_signals();

	sigprocmask(SIG_BLOCK, &signals, NULL);
}

void exit_if_stopped(void)
{
	sigset_t signals = stop_signals();

	if (sigtimedwait(&signals, NULL, &(struct timespec){}) > 0)
		errx(EXIT_USAGE, "interrupted");
}

/* Returns a descriptor that turns readable in place of the signal ending the program */
int open_stop_signalfd(void)
{
	sigset_t signals = stop_signals();
	int fd;

	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0)
		err(EXIT_KERNEL, "cannot catch signals");
	return fd;
}

/* A stop signal ends the sleep early, unless @stop_fd is -1 */
void sleep_until(double deadline, int stop_fd)
{
	struct pollfd stop = { .fd = stop_fd, .events = POLLIN };

	do {
		if (poll(&stop, 1, milliseconds_until(deadline)) > 0)
			return;
	} while (monotonic_seconds() < deadline);
}

static void on_alarm(int number)
{
}

static void let_alarms_interrupt(void)
{
	const struct sigaction action = { .sa_handler = on_alarm };
	static bool installed;
	sigset_t signals;

	if (installed)
		return;
	sigaction(SIGALRM, &action, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGALRM);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	installed = true;
}

/* Fails with ETIMEDOUT. fsync() ignores O_NONBLOCK and cannot be polled for, so a timer ends it. */
int fsync_with_timeout(int fd, double seconds)
{
	const struct timeval period = { (time_t)seconds, (suseconds_t)(fmod(seconds, 1) * 1e6) };
	/* It repeats, as the first signal may come before fsync() has started */
	const struct itimerval on = { period, period }, off = {};
	int status, error;

	let_alarms_interrupt();
	setitimer(ITIMER_REAL, &on, NULL);
	status = fsync(fd);
	error = errno;
	setitimer(ITIMER_REAL, &off, NULL);
	errno = error == EINTR ? ETIMEDOUT : error;
	return status;
}
