// SPDX-License-Identifier: GPL-2.0
/*
 * From the card's free-running clock to the system's, and to the PHC.
 *
 * The clock is read with the lock held whenever a timescale changes. So a change
 * applies only to stamps that nobody can have converted yet.
 */

#include "hw.h"

#define ILKN_SAMPLE_READS	3
/* Between samples while no stamp is used. It starts shorter, to learn the rate. */
#define ILKN_IDLE_INTERVAL	(4 * HZ)
#define ILKN_FIRST_INTERVAL	(HZ / 5)
#define ILKN_BASELINE_NS	(2 * NSEC_PER_SEC)
#define ILKN_SLEW_NS		(NSEC_PER_SEC / 4)
/* No drift explains a larger error: one of the clocks has stood still */
#define ILKN_MAX_SLEW_NS	(NSEC_PER_SEC / 2)

static bool ilkn_has_clock(const struct ilkn_hw *hw)
{
	return hw->caps.features & ILKN_FEATURE_CLOCK;
}

void ilkn_clock_init(struct ilkn_clock *clock)
{
	seqlock_init(&clock->lock);
	clock->mult = ILKN_MULT_ONE;
	clock->phc_mult = ILKN_MULT_ONE;
}

/* The quickest of a few reads of the low half has the least doubt about its moment. */
static struct ilkn_clock_sample ilkn_clock_sample(struct ilkn_hw *hw)
{
	struct ilkn_clock_sample best = { .width = U64_MAX };
	u64 start = ktime_get_ns();
	u32 high, low;
	int i;

	high = ilkn_read(hw, ILKN_REG_CLOCK + 4);
	for (i = 0; i < ILKN_SAMPLE_READS; i++) {
		u64 before = ktime_get_ns(), width;

		low = ilkn_read(hw, ILKN_REG_CLOCK);
		width = ktime_get_ns() - before;
		if (width < best.width)
			best = (struct ilkn_clock_sample) { low, before + width / 2, width };
	}

	/* If the low half is this small, it may have wrapped since the high one was read */
	if (best.card <= 2 * (ktime_get_ns() - start))
		high = ilkn_read(hw, ILKN_REG_CLOCK + 4);
	best.card |= (u64)high << 32;
	return best;
}

static void ilkn_clock_keep_sample(struct ilkn_clock *clock, const struct ilkn_clock_sample *now)
{
	clock->last = *now;
	clock->last_boottime = ktime_to_ns(ktime_mono_to_any(ns_to_ktime(now->host), TK_OFFS_BOOT));
}

static void ilkn_clock_step(struct ilkn_clock *clock, const struct ilkn_clock_sample *now)
{
	clock->baseline[0] = *now;
	clock->baseline[1] = *now;
	clock->interval = ILKN_FIRST_INTERVAL;
	ilkn_timescale_set(&clock->monotonic, now->card, now->host, clock->mult);
}

void ilkn_clock_start(struct ilkn_hw *hw)
{
	struct ilkn_clock *clock = &hw->clock;
	struct ilkn_clock_sample now, then;
	u64 phc, elapsed;

	if (!ilkn_has_clock(hw))
		return;

	write_seqlock_irq(&clock->lock);
	now = ilkn_clock_sample(hw);
	then = clock->last;
	elapsed = -clock->last_boottime;
	ilkn_clock_keep_sample(clock, &now);
	elapsed += clock->last_boottime;

	/* A reset may have restarted the card's clock, so the system's bridges the gap */
	if (clock->phc.count)
		phc = ilkn_timescale_at(&clock->phc, then.card +
					mul_u64_u64_div_u64(elapsed, ILKN_MULT_ONE, clock->mult));
	else
		phc = ktime_to_ns(ktime_mono_to_real(ns_to_ktime(now.host)));
	clock->phc.count = 0;
	ilkn_timescale_set(&clock->phc, now.card, phc, clock->phc_mult);

	clock->monotonic.count = 0;
	ilkn_clock_step(clock, &now);
	clock->usual_width = now.width;
	clock->next_sample = jiffies + clock->interval;
	clock->running = true;
	write_sequnlock_irq(&clock->lock);
}

void ilkn_clock_stop(struct ilkn_hw *hw)
{
	write_seqlock_irq(&hw->clock.lock);
	hw->clock.running = false;
	write_sequnlock_irq(&hw->clock.lock);
}

/* NTP may slew the system's clock by a twelfth, which is the most that this has to follow. */
static void ilkn_clock_measure_rate(struct ilkn_clock *clock, const struct ilkn_clock_sample *now)
{
	u64 run, rise;

	if (now->card - clock->baseline[1].card >= ILKN_BASELINE_NS) {
		clock->baseline[0] = clock->baseline[1];
		clock->baseline[1] = *now;
	}
	run = now->card - clock->baseline[0].card;
	rise = min(now->host - clock->baseline[0].host, run + run / 8);
	clock->mult = ilkn_slope(max(rise, run - run / 8), run);
}

/* The error is slewed away, so that no stamp converts to less than an earlier one. */
static void ilkn_clock_correct(struct ilkn_clock *clock, const struct ilkn_clock_sample *now)
{
	struct ilkn_timescale *scale = &clock->monotonic;
	u64 time = ilkn_timescale_at(scale, now->card), span, end;
	s64 error = now->host - time;

	if (error > ILKN_MAX_SLEW_NS || error < -ILKN_MAX_SLEW_NS) {
		ilkn_clock_step(clock, now);
		return;
	}

	ilkn_clock_measure_rate(clock, now);
	span = max_t(u64, ILKN_SLEW_NS, 4 * abs(error));
	end = now->card + span;
	ilkn_timescale_set(scale, now->card, time,
			   ilkn_slope(ilkn_scale(span, clock->mult) + error, span));
	ilkn_timescale_set(scale, end, ilkn_timescale_at(scale, end), clock->mult);
}

/* Returns false if the clock has gone backwards. */
static bool ilkn_clock_take_sample(struct ilkn_hw *hw)
{
	struct ilkn_clock_sample now = ilkn_clock_sample(hw);
	struct ilkn_clock *clock = &hw->clock;

	if (ilkn_hw_faulted(hw) || now.card == clock->last.card)
		return true;
	if (now.card < clock->last.card)
		return false;

	/* It creeps up, in case reads have become slower for good */
	clock->usual_width = min(now.width, clock->usual_width + clock->usual_width / 4 + 1);
	if (now.width <= 2 * clock->usual_width) {
		ilkn_clock_correct(clock, &now);
		ilkn_clock_keep_sample(clock, &now);
	}
	return true;
}

void ilkn_clock_follow(struct ilkn_hw *hw)
{
	struct ilkn_clock *clock = &hw->clock;
	bool sound;

	if (!ilkn_has_clock(hw) ||
	    (!READ_ONCE(clock->used) && time_before(jiffies, clock->next_sample)))
		return;

	WRITE_ONCE(clock->used, false);
	write_seqlock_irq(&clock->lock);
	sound = ilkn_clock_take_sample(hw);
	write_sequnlock_irq(&clock->lock);
	clock->next_sample = jiffies + clock->interval;
	clock->interval = min_t(unsigned long, 2 * clock->interval, ILKN_IDLE_INTERVAL);

	if (!sound && ilkn_hw_check_programmed(hw))
		ilkn_hw_fault(hw, "the card's clock went backwards");
}

static u64 ilkn_clock_convert(struct ilkn_clock *clock, const struct ilkn_timescale *scale,
			      u64 stamp)
{
	unsigned int seq;
	u64 time;

	do {
		seq = read_seqbegin(&clock->lock);
		time = ilkn_timescale_at(scale, stamp);
	} while (read_seqretry(&clock->lock, seq));
	return time;
}

u64 ilkn_clock_to_real(struct ilkn_clock *clock, u64 stamp)
{
	u64 monotonic = ilkn_clock_convert(clock, &clock->monotonic, stamp);

	if (!READ_ONCE(clock->used))
		WRITE_ONCE(clock->used, true);
	return ktime_to_ns(ktime_mono_to_real(ns_to_ktime(monotonic)));
}

u64 ilkn_clock_to_phc(struct ilkn_clock *clock, u64 stamp)
{
	return ilkn_clock_convert(clock, &clock->phc, stamp);
}

void ilkn_clock_stretch(struct ilkn_clock *clock, u64 stamp, struct ilkn_stretch *stretch)
{
	unsigned int seq;
	u64 end;

	do {
		seq = read_seqbegin(&clock->lock);
		end = ilkn_timescale_segment(&clock->monotonic, stamp, &stretch->real);
		stretch->end = min(end, ilkn_timescale_segment(&clock->phc, stamp, &stretch->phc));
	} while (read_seqretry(&clock->lock, seq));

	if (!READ_ONCE(clock->used))
		WRITE_ONCE(clock->used, true);
	stretch->real.time = ktime_to_ns(ktime_mono_to_real(ns_to_ktime(stretch->real.time)));
	stretch->start = max(stretch->real.start, stretch->phc.start);
}

/* Under clock->lock. A card that is dead, or has been reset behind our back, is not believed. */
static int ilkn_clock_read(struct ilkn_hw *hw, struct ptp_system_timestamp *sts, u64 *now)
{
	u32 high, low, again;

	if (!hw->clock.running)
		return -EBUSY;

	high = ilkn_read(hw, ILKN_REG_CLOCK + 4);
	ptp_read_system_prets(sts);
	low = ilkn_read(hw, ILKN_REG_CLOCK);
	ptp_read_system_postts(sts);
	again = ilkn_read(hw, ILKN_REG_CLOCK + 4);

	/* If the low half wrapped meanwhile, its size tells on which side it was read */
	*now = (u64)(low > S32_MAX ? high : again) << 32 | low;
	return ilkn_hw_faulted(hw) || *now < hw->clock.last.card ? -EBUSY : 0;
}

int ilkn_phc_read(struct ilkn_hw *hw, struct ptp_system_timestamp *sts, u64 *time)
{
	struct ilkn_clock *clock = &hw->clock;
	unsigned long flags;
	u64 now;
	int err;

	read_seqlock_excl_irqsave(&clock->lock, flags);
	err = ilkn_clock_read(hw, sts, &now);
	if (!err)
		*time = ilkn_timescale_at(&clock->phc, now);
	read_sequnlock_excl_irqrestore(&clock->lock, flags);
	return err;
}

static void ilkn_phc_apply(struct ilkn_clock *clock, u64 now, enum ilkn_phc_change change,
			   s64 value)
{
	u64 time = ilkn_timescale_at(&clock->phc, now);

	switch (change) {
	case ILKN_PHC_SET:
		time = value;
		break;
	case ILKN_PHC_STEP:
		time += value;
		break;
	case ILKN_PHC_SLEW:
		clock->phc_mult = ILKN_MULT_ONE +
				  div_s64(value * (s64)(ILKN_MULT_ONE >> 16), USEC_PER_SEC);
		break;
	}
	ilkn_timescale_set(&clock->phc, now, time, clock->phc_mult);
}

int ilkn_phc_change(struct ilkn_hw *hw, enum ilkn_phc_change change, s64 value)
{
	struct ilkn_clock *clock = &hw->clock;
	unsigned long flags;
	u64 now;
	int err;

	write_seqlock_irqsave(&clock->lock, flags);
	err = ilkn_clock_read(hw, NULL, &now);
	if (!err)
		ilkn_phc_apply(clock, now, change, value);
	write_sequnlock_irqrestore(&clock->lock, flags);
	return err;
}
