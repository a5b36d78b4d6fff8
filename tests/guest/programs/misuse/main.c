// SPDX-License-Identifier: GPL-2.0
/*
 * Makes random calls on two cards of 8 channels, from several threads, amid
 * faults. Then it puts all back as it was, and prints how each kind of call
 * ended, as JSON. A seed fixes the steps, but not how the threads interleave.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "misuse.h"

#define THREADS		3
#define TICK_US		50000
#define ERRNOS		256
#define MAX_ROUND	512

/* A round has each kind as often as its weight, so a short run misses none. */
static const struct {
	const char *name;
	int (*call)(void);
	unsigned int weight;
} kinds[] = {
	{ "open", call_open, 10 },
	{ "close", call_close, 8 },
	{ "read", call_read, 40 },
	{ "write", call_write, 30 },
	{ "splice", call_splice, 10 },
	{ "wait", call_wait, 10 },
	{ "ioctl", call_ioctl, 20 },
	{ "rings", call_rings, 10 },
	{ "family-get", call_family_get, 16 },
	{ "family-set", call_family_set, 14 },
	{ "family-channel", call_family_channel, 8 },
	{ "link-add", call_link_add, 8 },
	{ "link-set", call_link_set, 12 },
	{ "link-delete", call_link_delete, 4 },
	{ "link-move", call_link_move, 3 },
	{ "packet-socket", call_packet_socket, 12 },
	{ "xdp-program", call_xdp_program, 4 },
	{ "xdp-socket", call_xdp_socket, 4 },
	{ "ethtool-get", call_ethtool_get, 12 },
	{ "ethtool-set", call_ethtool_set, 10 },
	{ "self-test", call_self_test, 3 },
	{ "devlink", call_devlink, 4 },
	{ "cable-fault", call_cable_fault, 3 },
	{ "card-fault", call_card_fault, 3 },
	{ "reset", call_reset, 1 },
	{ "rebind", call_rebind, 1 },
};

static atomic_ulong outcomes[COUNT_OF(kinds)][ERRNOS];
static atomic_ulong steps_begun;
static atomic_int working = THREADS;
static unsigned long seed, last_step = -1UL;
static time_t last_second;

static time_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec;
}

/* Returns the kind of the next step, and seeds its choices; -1 at the end. */
static int begin_step(void)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static unsigned int round[MAX_ROUND], left;
	int kind = -1;

	pthread_mutex_lock(&lock);
	if (steps_begun < last_step && (!last_second || now() < last_second)) {
		unsigned int drawn;

		if (!left)
			for (unsigned int i = 0; i < COUNT_OF(kinds); i++)
				for (unsigned int n = 0; n < kinds[i].weight; n++)
					round[left++] = i;
		seed_choices(seed << 32 ^ steps_begun++);
		drawn = below(left);
		kind = round[drawn];
		round[drawn] = round[--left];
	}
	pthread_mutex_unlock(&lock);
	return kind;
}

/* The others may be waiting for this thread, or done, so the wait is bounded. */
void let_others_call(unsigned int steps)
{
	unsigned long goal = steps_begun + steps;

	for (int i = 0; i < 50 && steps_begun < goal; i++)
		usleep(10000);
}

/* While it is allowed, the next tick ends a call that blocks. */
void allow_interruption(bool allow)
{
	sigset_t tick;

	sigemptyset(&tick);
	sigaddset(&tick, SIGUSR1);
	pthread_sigmask(allow ? SIG_UNBLOCK : SIG_BLOCK, &tick, NULL);
}

static void on_tick(int number)
{
}

static void *work(void *unused)
{
	int kind;

	while ((kind = begin_step()) >= 0) {
		int error = kinds[kind].call();

		if (error < 0 || error >= ERRNOS || (error && !strerrorname_np(error)))
			errx(1, "%s gave %d, which is no errno", kinds[kind].name, error);
		outcomes[kind][error]++;
	}
	working--;
	return NULL;
}

static void run_threads(void)
{
	struct sigaction action = { .sa_handler = on_tick };
	pthread_t threads[THREADS];

	sigaction(SIGUSR1, &action, NULL);
	allow_interruption(false);
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, work, NULL))
			errx(1, "cannot start a thread");
	while (working) {
		usleep(TICK_US);
		for (int i = 0; i < THREADS; i++)
			pthread_kill(threads[i], SIGUSR1);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void print_outcomes(void)
{
	for (unsigned int i = 0; i < COUNT_OF(kinds); i++) {
		printf("%s\"%s\": {\"ok\": %lu", i ? ",\n " : "{", kinds[i].name, outcomes[i][0]);
		for (int error = 1; error < ERRNOS; error++)
			if (outcomes[i][error])
				printf(", \"%s\": %lu", strerrorname_np(error), outcomes[i][error]);
		printf("}");
	}
	printf("}\n");
}

static unsigned long parse_number(const char *text)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (*text < '0' || *text > '9' || *end)
		errx(2, "'%s' is not a number", text);
	return number;
}

int main(int argc, char **argv)
{
	if (argc != 4 || (strcmp(argv[3], "steps") && strcmp(argv[3], "seconds")))
		errx(2, "usage: misuse SEED COUNT steps|seconds");
	seed = parse_number(argv[1]);
	if (!strcmp(argv[3], "steps"))
		last_step = parse_number(argv[2]);
	else
		last_second = now() + parse_number(argv[2]);

	buffers_init();
	faults_init();
	family_init();
	netdevs_init();
	ethtool_init();
	run_threads();
	print_outcomes();

	files_close_all();
	netdevs_restore();
	family_restore();
	return 0;
}
