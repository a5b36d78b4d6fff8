// SPDX-License-Identifier: GPL-2.0
/* Register access, reset, and finding out what kind of card this is. */

#include <linux/iopoll.h>
#include <linux/sizes.h>

#include "ilkn.h"

/* The datasheet says 100 ms. The rest is for a virtual card on a busy host. */
#define ILKN_TIMEOUT_US		(2 * USEC_PER_SEC)
#define ILKN_CLOCK_SLACK_NS	NSEC_PER_MSEC

u32 ilkn_read(struct ilkn_port *port, u32 reg)
{
	u32 value = readl(port->regs + reg);

	if (unlikely(value == U32_MAX) && readl(port->regs + ILKN_REG_ZERO))
		ilkn_fault(port, "the card reads all ones");
	return value;
}

u64 ilkn_read64(struct ilkn_port *port, u32 reg)
{
	u32 high, low, again;

	high = ilkn_read(port, reg + 4);
	low = ilkn_read(port, reg);
	again = ilkn_read(port, reg + 4);

	/* The low half has just wrapped, and will not again so soon */
	if (again != high)
		low = ilkn_read(port, reg);
	return (u64)again << 32 | low;
}

/* Only for registers in which all ones is not a valid value */
int ilkn_wait_clear(struct ilkn_port *port, u32 reg, u32 mask)
{
	u32 value;
	int err;

	err = read_poll_timeout(ilkn_read, value, !(value & mask) || value == U32_MAX,
				100, ILKN_TIMEOUT_US, false, port, reg);
	return value == U32_MAX ? -ENODEV : err;
}

static int ilkn_card_identify(struct ilkn_port *port)
{
	u32 id = ilkn_read(port, ILKN_REG_ID);
	u32 major;

	if (id == U32_MAX) {
		ilkn_err(port, "the card does not answer: it reads all ones\n");
		return -ENODEV;
	}
	if (id != ILKN_ID_MAGIC) {
		ilkn_err(port, "not an Interlaken card: its identity is %#x\n", id);
		return -ENODEV;
	}

	major = FIELD_GET(ILKN_VERSION_MAJOR, ilkn_read(port, ILKN_REG_VERSION));
	if (major != ILKN_THIS_MAJOR) {
		ilkn_err(port, "the card has major version %u, and this driver knows only %u\n",
			 major, ILKN_THIS_MAJOR);
		return -ENODEV;
	}
	return 0;
}

int ilkn_card_reset(struct ilkn_port *port)
{
	int err;

	err = ilkn_card_identify(port);
	if (err)
		return err;

	ilkn_write(port, ILKN_REG_RESET, ILKN_RESET_BUSY);
	err = ilkn_wait_clear(port, ILKN_REG_RESET, ILKN_RESET_BUSY);
	if (err)
		ilkn_err(port, "the card does not leave reset\n");
	return err;
}

int ilkn_card_read_caps(struct ilkn_port *port)
{
	struct ilkn_caps *caps = &port->caps;
	const struct {
		const char *name;
		u32 *value;
		u32 reg, min, max;
	} limits[] = {
		{ "lanes", &caps->lanes, ILKN_REG_CAP_LANES, 1, ILKN_MAX_LANES },
		{ "lane rate", &caps->lane_rate, ILKN_REG_CAP_LANE_RATE, 1, S32_MAX },
		{ "channels", &caps->channels, ILKN_REG_CAP_CHANNELS, 1, ILKN_MAX_CHANNELS },
		{ "queues", &caps->queues, ILKN_REG_CAP_QUEUES, 1, ILKN_MAX_QUEUES },
		{ "vectors", &caps->vectors, ILKN_REG_CAP_VECTORS, 1, ILKN_MAX_VECTORS },
		{ "FIFO size", &caps->fifo, ILKN_REG_CAP_FIFO, 1, S32_MAX },
		{ "calendar size", &caps->calendar, ILKN_REG_CAP_CALENDAR, 0, ILKN_MAX_CALENDAR },
		{ "XOFF delay", &caps->xoff_delay, ILKN_REG_CAP_XOFF_DELAY, 0, SZ_1M },
		{ "deskew", &caps->deskew, ILKN_REG_CAP_DESKEW, 0, SZ_1M },
	};
	unsigned int i;

	caps->version = ilkn_read(port, ILKN_REG_VERSION);
	caps->features = ilkn_read(port, ILKN_REG_CAP_FEATURES);

	for (i = 0; i < ARRAY_SIZE(limits); i++) {
		u32 value = ilkn_read(port, limits[i].reg);

		if (value < limits[i].min || value > limits[i].max) {
			ilkn_err(port, "impossible capability: %s %u\n", limits[i].name, value);
			return -EIO;
		}
		*limits[i].value = value;
	}

	if (pci_resource_len(port->pdev, ILKN_BAR_REGISTERS) <
	    ILKN_QUEUE_BASE + caps->queues * ILKN_QUEUE_STRIDE) {
		ilkn_err(port, "impossible capability: %u queues do not fit in the BAR\n",
			 caps->queues);
		return -EIO;
	}
	return 0;
}

/* Works whatever state the card is in, so that its memory can be freed */
void ilkn_card_stop_dma(struct ilkn_port *port)
{
	pci_clear_master(port->pdev);
	/* The reply comes after the writes that were under way */
	ilkn_read(port, ILKN_REG_ZERO);
}

/* Small corrections are left out: their jitter would reorder timestamps. */
void ilkn_card_sync_clock(struct ilkn_port *port, bool force)
{
	s64 before, after, offset;
	u64 clock;

	if (!(port->caps.features & ILKN_FEATURE_CLOCK))
		return;

	before = ktime_get_real_ns();
	clock = ilkn_read64(port, ILKN_REG_CLOCK);
	after = ktime_get_real_ns();
	offset = after - clock;

	if (force || (after - before < ILKN_CLOCK_SLACK_NS / 2 &&
		      abs(offset - atomic64_read(&port->clock_offset)) > ILKN_CLOCK_SLACK_NS))
		atomic64_set(&port->clock_offset, offset);
}

u64 ilkn_card_real_time(struct ilkn_port *port, u64 card_time)
{
	if (!(port->caps.features & ILKN_FEATURE_CLOCK))
		return ktime_get_real_ns();
	return card_time + atomic64_read(&port->clock_offset);
}
