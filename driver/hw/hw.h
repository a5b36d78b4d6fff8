/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hardware layer: one card's registers, rings and interrupts. It knows no
 * netdev, file or channel, and calls upwards only through struct ilkn_hw_ops.
 *
 * It has no lock for the registers. Where a function here "needs the register
 * lock", the caller keeps all other such calls out; core/ uses port->lock.
 */
#ifndef _ILKN_HW_HW_H
#define _ILKN_HW_HW_H

#include <linux/bitfield.h>
#include <linux/completion.h>
#include <linux/io.h>
#include <linux/pci.h>

#include "uapi/ilkn_hw.h"

#include "clock.h"

/* The datasheet says 100 ms. The rest is for a virtual card on a busy host. */
#define ILKN_TIMEOUT_US		(2 * USEC_PER_SEC)

struct ilkn_hw;
struct ilkn_vector;

/**
 * enum ilkn_dir - a direction, as the card sees it
 * @ILKN_TX: towards the peer. The TX calendar is the one that the card sends,
 *	so it tells of the card's receive FIFOs.
 * @ILKN_RX: from the peer
 * @ILKN_DIRS: how many directions there are
 */
enum ilkn_dir {
	ILKN_TX,
	ILKN_RX,
	ILKN_DIRS
};

/**
 * struct ilkn_range - the values that a setting may have
 * @min: the least
 * @max: the greatest
 * @initial: its default
 */
struct ilkn_range {
	u32 min;
	u32 max;
	u32 initial;
};

/**
 * struct ilkn_caps - what a card was built with
 * @version: ILKN_REG_VERSION
 * @features: ILKN_FEATURE_* bits
 * @lanes: physical lanes in each direction
 * @lane_rate: of one lane, in kbit/s
 * @channels: channels that it can carry
 * @queues: channels that it can carry at once
 * @secondaries: further queues, numbered after those, that can only share a channel
 * @vectors: interrupt vectors
 * @fifo: bytes in each receive FIFO
 * @calendar: entries in each calendar
 * @xoff_delay: word times that XOFF may take to act
 * @deskew: words of skew that it corrects
 * @capture: bytes for each lane in its capture buffer, or 0
 * @serial: the PCIe serial number, or 0
 * @range: of each setting, unchecked
 */
struct ilkn_caps {
	u32 version;
	u32 features;
	u32 lanes;
	u32 lane_rate;
	u32 channels;
	u32 queues;
	u32 secondaries;
	u32 vectors;
	u32 fifo;
	u32 calendar;
	u32 xoff_delay;
	u32 deskew;
	u32 capture;
	u64 serial;
	struct ilkn_range range[ILKN_SETTINGS];
};

/**
 * struct ilkn_hw_ops - calls to the layer above; none may sleep
 * @fault: the card has broken the datasheet, and needs a reset
 * @link_event: the link has gone up or down
 * @queue_event: a ring of this queue, which exists, has completions
 */
struct ilkn_hw_ops {
	void (*fault)(struct ilkn_hw *hw);
	void (*link_event)(struct ilkn_hw *hw);
	void (*queue_event)(struct ilkn_hw *hw, u32 queue);
};

/**
 * struct ilkn_hw - one card
 * @pdev: its PCI function
 * @ops: who is told of its events
 * @regs: its register BAR
 * @pci_state: its configuration space, as saved at probe
 * @msix_layout: the size and place of its MSI-X table then
 * @caps: as read at probe
 * @fault: why it needs a reset, or NULL
 * @dead: it reads all ones or has lost its configuration, so it is not read until its reset
 * @vectors: its interrupt vectors
 * @num_vectors: how many of them the host granted
 * @test_event: completed by each test event
 * @captures: how many have been started
 * @last_number: the highest packet number of any ring that has stopped
 * @number_base: added to the card's numbers, so that they go on rising over a reset
 * @clock: its clock
 */
struct ilkn_hw {
	struct pci_dev *pdev;
	const struct ilkn_hw_ops *ops;
	void __iomem *regs;
	struct pci_saved_state *pci_state;
	u64 msix_layout;
	struct ilkn_caps caps;
	const char *fault;
	bool dead;
	struct ilkn_vector *vectors;
	unsigned int num_vectors;
	struct completion test_event;
	u32 captures;
	u64 last_number;
	u64 number_base;
	struct ilkn_clock clock;
};

#define ilkn_err(hw, fmt, ...)	dev_err(ilkn_hw_dev(hw), fmt, ##__VA_ARGS__)

static inline struct device *ilkn_hw_dev(const struct ilkn_hw *hw)
{
	return &hw->pdev->dev;
}

static inline bool ilkn_hw_faulted(const struct ilkn_hw *hw)
{
	return READ_ONCE(hw->fault);
}

static inline bool ilkn_hw_has_diagnostics(const struct ilkn_hw *hw)
{
	return hw->caps.features & ILKN_FEATURE_DIAGNOSTICS;
}

/* How many of enum ilkn_setting the card has registers for */
static inline u32 ilkn_caps_settings(const struct ilkn_caps *caps)
{
	return caps->features & ILKN_FEATURE_OOB_SETTINGS ? ILKN_SETTINGS : ILKN_SET_OOB_DIVIDER;
}

static inline u32 ilkn_caps_all_queues(const struct ilkn_caps *caps)
{
	return caps->queues + caps->secondaries;
}

static inline u32 ilkn_lane_base(unsigned int lane)
{
	return ILKN_LANE_BASE + lane * ILKN_LANE_STRIDE;
}

static inline u32 ilkn_setting_base(unsigned int setting)
{
	return ILKN_SETTING_BASE + setting * ILKN_SETTING_STRIDE;
}

static inline void ilkn_write(struct ilkn_hw *hw, u32 reg, u32 value)
{
	writel(value, hw->regs + reg);
}

static inline void ilkn_write64(struct ilkn_hw *hw, u32 reg, u64 value)
{
	ilkn_write(hw, reg, lower_32_bits(value));
	ilkn_write(hw, reg + 4, upper_32_bits(value));
}

/**
 * ilkn_read() - read a register, and raise a fault if the card is gone
 * @hw: the card
 * @reg: the offset
 *
 * Context: Any.
 * Return: the value; all ones once the card is known to be dead.
 */
u32 ilkn_read(struct ilkn_hw *hw, u32 reg);

/**
 * ilkn_read64() - read a counter or clock whose halves are not latched
 * @hw: the card
 * @reg: the offset of the low half
 *
 * Context: Any.
 * Return: the value.
 */
u64 ilkn_read64(struct ilkn_hw *hw, u32 reg);

/**
 * ilkn_read_increase() - find how far one of the card's counters has risen
 * @hw: the card
 * @reg: the counter
 * @last: its value at the last call, which this updates
 *
 * Context: Needs the register lock.
 * Return: the increase, or 0 for a value that cannot be true.
 */
u64 ilkn_read_increase(struct ilkn_hw *hw, u32 reg, u64 *last);

/**
 * ilkn_wait_clear() - poll a register until some of its bits are clear
 * @hw: the card
 * @reg: a register in which all ones is not a valid value
 * @mask: the bits
 *
 * Context: Sleeps.
 * Return: 0, -ETIMEDOUT, or -ENODEV if the card is gone.
 */
int ilkn_wait_clear(struct ilkn_hw *hw, u32 reg, u32 mask);

/**
 * ilkn_hw_fault() - ask for a reset of a card that has broken the datasheet
 * @hw: the card
 * @why: a constant string for the log; only the first until the reset is kept
 *
 * Context: Any.
 */
void ilkn_hw_fault(struct ilkn_hw *hw, const char *why);

/**
 * ilkn_hw_map() - enable the PCI function, without bus mastering, and map its registers
 * @hw: the card, with its pdev and ops set
 *
 * Context: Probe.
 * Return: 0 or a negative errno.
 */
int ilkn_hw_map(struct ilkn_hw *hw);

/**
 * ilkn_hw_unmap() - undo ilkn_hw_map()
 * @hw: the card
 *
 * Context: Removal, once nothing can touch a register.
 */
void ilkn_hw_unmap(struct ilkn_hw *hw);

/**
 * ilkn_hw_reset() - check the card's identity, reset it, and forget its fault
 * @hw: the card
 *
 * Context: Sleeps; needs the register lock.
 * Return: 0, or a negative errno whose cause has been logged.
 */
int ilkn_hw_reset(struct ilkn_hw *hw);

/**
 * ilkn_hw_read_caps() - read and check the capabilities of a card that was just reset
 * @hw: the card
 * @caps: where they go
 *
 * Context: Needs the register lock.
 * Return: 0, or a negative errno whose cause has been logged.
 */
int ilkn_hw_read_caps(struct ilkn_hw *hw, struct ilkn_caps *caps);

/**
 * ilkn_hw_has_same_caps() - find whether a card that was just reset is still as at probe
 * @hw: the card
 *
 * Context: Needs the register lock.
 * Return: true if nothing but the defaults of its settings has changed.
 */
bool ilkn_hw_has_same_caps(struct ilkn_hw *hw);

/**
 * ilkn_hw_check_programmed() - raise a fault if something else has reset the card
 * @hw: a card whose events are started
 *
 * Context: Needs the register lock.
 * Return: true if its registers still hold what they were given.
 */
bool ilkn_hw_check_programmed(struct ilkn_hw *hw);

/**
 * ilkn_hw_stop_dma() - turn bus mastering off, and wait for the DMA under way
 * @hw: the card, in any state
 *
 * Any buffer may be unmapped afterwards. Further calls do not touch the card.
 *
 * Context: Sleeps; needs the register lock.
 */
void ilkn_hw_stop_dma(struct ilkn_hw *hw);

#endif /* _ILKN_HW_HW_H */
