/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A capture in any format, as a series of samples of the chosen signals. Nothing here exits on
 * bad input: the capture ends there, and @text.error has the message.
 */
#ifndef WIRE_CAPTURE_CAPTURE_H
#define WIRE_CAPTURE_CAPTURE_H

#include <sys/types.h>

#include "../text.h"
#include "../wire.h"
#include "bits.h"
#include "signals.h"

struct sample {
	int64_t position;	/* the capture's own line, sample or time */
	bool after_break;	/* time has passed that the capture does not show */
	struct bits bits;
};

/* The signals that have one role, side by side in a sample, the first in the lowest bits */
struct bus {
	unsigned int offset;
	unsigned int width;
	unsigned int signals;
};

enum position_kind { POSITION_LINE, POSITION_SAMPLE, POSITION_TIME };

struct capture;

struct format {
	/* Optional: once the signals are chosen */
	void (*start)(struct capture *capture);
	/* False at the end. */
	bool (*read)(struct capture *capture);
};

struct capture {
	struct text text;
	const struct format *format;
	void *state;		/* the format's own, for free() */
	pid_t converter;
	struct signals signals;

	bool is_word_dump;
	bool needs_clock;	/* it has times, and not samples */
	enum position_kind position_kind;
	unsigned int time_zeros;	/* a position of 1 is 1, 10 or 100 of @time_unit */
	char time_unit[4];

	struct bus bus[ROLES];
	unsigned int sample_bits;
	struct sample sample;
	struct bits scratch;
};

/* Reads as far as the list of signals. Close it even if that fails. */
bool capture_open(struct capture *capture, const char *path);
/* Takes the signals that @options name, or else the obvious ones. */
bool capture_choose(struct capture *capture, const struct options *options);
/* Prints the error if there was one, and then returns false. */
bool capture_close(struct capture *capture);

static inline bool capture_failed(const struct capture *capture)
{
	return capture->text.error[0];
}

static inline bool capture_read(struct capture *capture)
{
	capture->sample.after_break = false;
	return !capture_failed(capture) && capture->format->read(capture);
}

struct position_text {
	char text[32];
};

/* As one word, such as "17" or "1500ps" */
struct position_text capture_position(const struct capture *capture, int64_t position);
void capture_report(const struct capture *capture, int64_t position, const char *message);
/* False if the capture has no times. */
bool capture_time_ns(const struct capture *capture, int64_t position, uint64_t *nanoseconds);

/* For the formats: gives a variable's value to the sample @to. */
bool capture_store(struct capture *capture, const struct variable *variable, const char *digits,
		   enum radix radix, struct bits *to);
void capture_note_cut(const struct capture *capture);

/* Each reads its format's header. The last three start on the line that has been read. */
bool vcd_open(struct capture *capture);
bool fst_open(struct capture *capture);
bool dump_open(struct capture *capture);
bool ila_open(struct capture *capture);
bool signaltap_open(struct capture *capture);
/* Waits for the converter once its output has ended. */
bool fst_finish(struct capture *capture);
void fst_close(struct capture *capture);

#endif
