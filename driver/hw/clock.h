/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The card's clock. It runs freely, and the driver keeps two timescales on it:
 * one follows the system's clock, and the other is the PTP hardware clock (PHC).
 */
#ifndef _ILKN_HW_CLOCK_H
#define _ILKN_HW_CLOCK_H

#include <linux/ptp_clock_kernel.h>
#include <linux/seqlock.h>

#include "timescale.h"

/* The most that the PHC can be slewed, in parts per billion */
#define ILKN_PHC_MAX_PPB	10000000

struct ilkn_hw;

/**
 * struct ilkn_clock_sample - the two clocks at one moment
 * @card: the card's
 * @host: CLOCK_MONOTONIC, half way through the read
 * @width: how long the read took
 */
struct ilkn_clock_sample {
	u64 card;
	u64 host;
	u64 width;
};

/**
 * struct ilkn_clock - what the driver knows of the card's clock
 * @used: a stamp has been converted since the last sample
 * @next_sample: when that is due if none is, in jiffies; under the register lock
 * @interval: the wait before the one after, likewise
 * @lock: protects the rest, and keeps reads of the clock from a reset
 * @running: the card may be read
 * @last: the latest good sample
 * @last_boottime: CLOCK_BOOTTIME then
 * @baseline: two earlier samples. The clock's rate is measured from the first.
 * @usual_width: of a sample that nothing held up
 * @mult: that rate, as the slope of CLOCK_MONOTONIC
 * @phc_mult: the slope of the PHC
 * @monotonic: CLOCK_MONOTONIC
 * @phc: the PHC
 */
struct ilkn_clock {
	bool used;
	unsigned long next_sample;
	unsigned long interval;
	seqlock_t lock;
	bool running;
	struct ilkn_clock_sample last;
	u64 last_boottime;
	struct ilkn_clock_sample baseline[2];
	u64 usual_width;
	u64 mult;
	u64 phc_mult;
	struct ilkn_timescale monotonic;
	struct ilkn_timescale phc;
};

/**
 * ilkn_clock_init() - prepare a clock, whose PHC will start at CLOCK_REALTIME
 * @clock: zeroed
 *
 * Context: Probe.
 */
void ilkn_clock_init(struct ilkn_clock *clock);

/**
 * ilkn_clock_start() - fit both timescales to a card that was just reset
 * @hw: the card
 *
 * The PHC carries on from where it would have been. Older stamps become void.
 *
 * Context: Needs the register lock.
 */
void ilkn_clock_start(struct ilkn_hw *hw);

/**
 * ilkn_clock_stop() - end all reads of the clock; stamps can still be converted
 * @hw: the card
 *
 * Context: Needs the register lock.
 */
void ilkn_clock_stop(struct ilkn_hw *hw);

/**
 * ilkn_clock_follow() - measure the clock against the system's, if that is due
 * @hw: a card whose clock is started
 *
 * Context: Needs the register lock. Call it a few times a second.
 */
void ilkn_clock_follow(struct ilkn_hw *hw);

/**
 * ilkn_clock_to_real() - convert a stamp to CLOCK_REALTIME
 * @clock: of a card with ILKN_FEATURE_CLOCK
 * @stamp: the stamp
 *
 * Context: Any.
 * Return: nanoseconds.
 */
u64 ilkn_clock_to_real(struct ilkn_clock *clock, u64 stamp);

/**
 * ilkn_clock_to_phc() - convert a stamp to what the PHC then read
 * @clock: of a card with ILKN_FEATURE_CLOCK
 * @stamp: the stamp
 *
 * Context: Any.
 * Return: nanoseconds.
 */
u64 ilkn_clock_to_phc(struct ilkn_clock *clock, u64 stamp);

/**
 * struct ilkn_stretch - a range of stamps over which both conversions are straight lines
 * @start: its first stamp
 * @end: the first beyond it. It holds only for stamps that were made before it was found.
 * @real: converts to CLOCK_REALTIME
 * @phc: converts to the PTP hardware clock
 */
struct ilkn_stretch {
	u64 start;
	u64 end;
	struct ilkn_segment real;
	struct ilkn_segment phc;
};

/**
 * ilkn_clock_stretch() - find the stretch around a stamp, to convert many like it cheaply
 * @clock: the clock
 * @stamp: the stamp
 * @stretch: gets it
 *
 * Context: As ilkn_clock_to_real().
 */
void ilkn_clock_stretch(struct ilkn_clock *clock, u64 stamp, struct ilkn_stretch *stretch);

/**
 * ilkn_phc_read() - read the PHC
 * @hw: the card
 * @sts: gets the system's time just before and after, unless it is NULL
 * @time: gets the nanoseconds
 *
 * Context: Any.
 * Return: 0, or -EBUSY while the card is not running.
 */
int ilkn_phc_read(struct ilkn_hw *hw, struct ptp_system_timestamp *sts, u64 *time);

/**
 * enum ilkn_phc_change - what ilkn_phc_change() does with its value
 * @ILKN_PHC_SET: sets the time to so many nanoseconds
 * @ILKN_PHC_STEP: adds so many to it
 * @ILKN_PHC_SLEW: makes it run fast by so many ppm, with a fraction of 16 bits
 */
enum ilkn_phc_change {
	ILKN_PHC_SET,
	ILKN_PHC_STEP,
	ILKN_PHC_SLEW,
};

/**
 * ilkn_phc_change() - change the PHC from now on
 * @hw: the card
 * @change: how
 * @value: by how much; for a slew, within ILKN_PHC_MAX_PPB
 *
 * Context: Any.
 * Return: 0, or -EBUSY while the card is not running.
 */
int ilkn_phc_change(struct ilkn_hw *hw, enum ilkn_phc_change change, s64 value);

#endif /* _ILKN_HW_CLOCK_H */
