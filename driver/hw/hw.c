// SPDX-License-Identifier: GPL-2.0
/* Register access, reset, and finding out what kind of card this is. */

#include <linux/dma-mapping.h>
#include <linux/iopoll.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "hw.h"

void ilkn_hw_fault(struct ilkn_hw *hw, const char *why)
{
	if (!cmpxchg(&hw->fault, NULL, why))
		hw->ops->fault(hw);
}

static void ilkn_hw_mark_dead(struct ilkn_hw *hw, const char *why)
{
	WRITE_ONCE(hw->dead, true);
	ilkn_hw_fault(hw, why);
}

u32 ilkn_read(struct ilkn_hw *hw, u32 reg)
{
	u32 value;

	/* Each read of a dead card may wait out a completion time-out */
	if (unlikely(READ_ONCE(hw->dead)))
		return U32_MAX;

	value = readl(hw->regs + reg);
	if (unlikely(value == U32_MAX) && readl(hw->regs + ILKN_REG_ZERO))
		ilkn_hw_mark_dead(hw, "the card reads all ones");
	return value;
}

u64 ilkn_read64(struct ilkn_hw *hw, u32 reg)
{
	u32 high, low, again;

	high = ilkn_read(hw, reg + 4);
	low = ilkn_read(hw, reg);
	again = ilkn_read(hw, reg + 4);

	/* The low half has just wrapped, and will not again so soon */
	if (again != high)
		low = ilkn_read(hw, reg);
	return (u64)again << 32 | low;
}

u64 ilkn_read_increase(struct ilkn_hw *hw, u32 reg, u64 *last)
{
	u64 now = ilkn_read64(hw, reg);
	u64 before = *last;

	/* No real count has the top bit, but a card that is gone does */
	if (now > S64_MAX || lower_32_bits(now) == U32_MAX || now <= before)
		return 0;
	*last = now;
	return now - before;
}

int ilkn_wait_clear(struct ilkn_hw *hw, u32 reg, u32 mask)
{
	u32 value;
	int err;

	err = read_poll_timeout(ilkn_read, value, !(value & mask) || value == U32_MAX,
				100, ILKN_TIMEOUT_US, false, hw, reg);
	return value == U32_MAX ? -ENODEV : err;
}

int ilkn_hw_map(struct ilkn_hw *hw)
{
	struct pci_dev *pdev = hw->pdev;
	int err;

	if (pci_resource_len(pdev, ILKN_BAR_REGISTERS) < ILKN_QUEUE_BASE) {
		ilkn_err(hw, "the register BAR is missing or too small\n");
		return -ENODEV;
	}

	init_completion(&hw->test_event);
	ilkn_clock_init(&hw->clock);
	err = pci_enable_device_mem(pdev);
	if (err)
		return err;
	/* Whoever had the card before may have left it running */
	pci_clear_master(pdev);
	/* A PCIe core may set No Snoop by default, and the driver flushes no cache for that */
	pcie_capability_clear_word(pdev, PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_NOSNOOP_EN);
	dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	/* For a dma-buf's list, which is cut into pages here */
	dma_set_max_seg_size(&pdev->dev, UINT_MAX);

	err = pci_request_mem_regions(pdev, KBUILD_MODNAME);
	if (err)
		goto err_disable;
	hw->regs = pci_ioremap_bar(pdev, ILKN_BAR_REGISTERS);
	if (!hw->regs) {
		err = -ENOMEM;
		goto err_release;
	}
	return 0;

err_release:
	pci_release_mem_regions(pdev);
err_disable:
	pci_disable_device(pdev);
	return err;
}

void ilkn_hw_unmap(struct ilkn_hw *hw)
{
	kfree(hw->pci_state);
	iounmap(hw->regs);
	pci_release_mem_regions(hw->pdev);
	pci_disable_device(hw->pdev);
}

static int ilkn_hw_identify(struct ilkn_hw *hw)
{
	u32 id = ilkn_read(hw, ILKN_REG_ID);
	u32 major;

	if (id == U32_MAX) {
		ilkn_err(hw, "the card does not answer: it reads all ones\n");
		return -ENODEV;
	}
	if (id != ILKN_ID_MAGIC) {
		ilkn_err(hw, "not an Interlaken card: its identity is %#x\n", id);
		return -ENODEV;
	}

	major = FIELD_GET(ILKN_VERSION_MAJOR, ilkn_read(hw, ILKN_REG_VERSION));
	if (major != ILKN_THIS_MAJOR) {
		ilkn_err(hw, "the card has major version %u, and this driver knows only %u\n",
			 major, ILKN_THIS_MAJOR);
		return -ENODEV;
	}
	return 0;
}

int ilkn_hw_reset(struct ilkn_hw *hw)
{
	int err;

	WRITE_ONCE(hw->dead, false);
	WRITE_ONCE(hw->fault, NULL);
	hw->number_base = hw->last_number;
	err = ilkn_hw_identify(hw);
	if (err)
		return err;

	ilkn_write(hw, ILKN_REG_RESET, ILKN_RESET_BUSY);
	err = ilkn_wait_clear(hw, ILKN_REG_RESET, ILKN_RESET_BUSY);
	if (err)
		ilkn_err(hw, "the card does not leave reset\n");
	return err;
}

int ilkn_hw_read_caps(struct ilkn_hw *hw, struct ilkn_caps *caps)
{
	const struct {
		const char *name;
		u32 *value;
		u32 reg, min, max;
	} limits[] = {
		{ "lanes", &caps->lanes, ILKN_REG_CAP_LANES, 1, ILKN_MAX_LANES },
		{ "lane rate", &caps->lane_rate, ILKN_REG_CAP_LANE_RATE, 1, S32_MAX },
		{ "channels", &caps->channels, ILKN_REG_CAP_CHANNELS, 1, ILKN_MAX_CHANNELS },
		{ "queues", &caps->queues, ILKN_REG_CAP_QUEUES, 1, ILKN_MAX_QUEUES },
		{ "secondary queues", &caps->secondaries, ILKN_REG_CAP_SECONDARIES, 0,
		  ILKN_MAX_SECONDARIES },
		{ "vectors", &caps->vectors, ILKN_REG_CAP_VECTORS, 1, ILKN_MAX_VECTORS },
		{ "FIFO size", &caps->fifo, ILKN_REG_CAP_FIFO, 1, S32_MAX },
		{ "calendar size", &caps->calendar, ILKN_REG_CAP_CALENDAR, 0, ILKN_MAX_CALENDAR },
		{ "XOFF delay", &caps->xoff_delay, ILKN_REG_CAP_XOFF_DELAY, 0, SZ_1M },
		{ "deskew", &caps->deskew, ILKN_REG_CAP_DESKEW, 0, SZ_1M },
		{ "capture size", &caps->capture, ILKN_REG_CAP_CAPTURE, 0, ILKN_MAX_CAPTURE },
	};
	unsigned int i;

	caps->version = ilkn_read(hw, ILKN_REG_VERSION);
	caps->features = ilkn_read(hw, ILKN_REG_CAP_FEATURES);
	caps->serial = pci_get_dsn(hw->pdev);

	/* How a card behaves that lacks these settings */
	caps->range[ILKN_SET_OOB_DIVIDER] = (struct ilkn_range) { 1, 1, 1 };
	caps->range[ILKN_SET_OOB_IMPLIED_HEALTH] = (struct ilkn_range) { 0, 0, 0 };

	for (i = 0; i < ilkn_caps_settings(caps); i++) {
		u32 base = ilkn_setting_base(i);

		caps->range[i].min = ilkn_read(hw, base + ILKN_SETTING_REG_MIN);
		caps->range[i].max = ilkn_read(hw, base + ILKN_SETTING_REG_MAX);
		caps->range[i].initial = ilkn_read(hw, base + ILKN_SETTING_REG_ACTIVE);
	}

	for (i = 0; i < ARRAY_SIZE(limits); i++) {
		u32 value = ilkn_read(hw, limits[i].reg);

		if (value < limits[i].min || value > limits[i].max) {
			ilkn_err(hw, "impossible capability: %s %u\n", limits[i].name, value);
			return -EIO;
		}
		*limits[i].value = value;
	}

	if (!(caps->features & ILKN_FEATURE_RSS))
		caps->secondaries = 0;
	if (!(caps->features & ILKN_FEATURE_RX_STAMP))
		caps->features &= ~ILKN_FEATURE_PACKED;
	caps->capture = caps->features & ILKN_FEATURE_CAPTURE ?
			round_down(caps->capture, ILKN_CAPTURE_PAGE_BYTES) : 0;

	if (pci_resource_len(hw->pdev, ILKN_BAR_REGISTERS) <
	    ILKN_QUEUE_BASE + ilkn_caps_all_queues(caps) * ILKN_QUEUE_STRIDE) {
		ilkn_err(hw, "impossible capability: %u queues do not fit in the BAR\n",
			 ilkn_caps_all_queues(caps));
		return -EIO;
	}
	return 0;
}

bool ilkn_hw_has_same_caps(struct ilkn_hw *hw)
{
	struct ilkn_caps caps;
	unsigned int i;

	/* So that the padding is equal too */
	memcpy(&caps, &hw->caps, sizeof(caps));
	if (ilkn_hw_read_caps(hw, &caps))
		return false;
	for (i = 0; i < ILKN_SETTINGS; i++)
		caps.range[i].initial = hw->caps.range[i].initial;
	return !memcmp(&caps, &hw->caps, sizeof(caps));
}

/* Whether it now reads its reset value, zeros or all ones, vector 0 is not enabled. */
bool ilkn_hw_check_programmed(struct ilkn_hw *hw)
{
	if (ilkn_read(hw, ILKN_VECTOR_BASE + ILKN_VECTOR_REG_CONTROL) == ILKN_VECTOR_ENABLE)
		return true;

	ilkn_hw_mark_dead(hw, "the card has lost its configuration");
	return false;
}

void ilkn_hw_stop_dma(struct ilkn_hw *hw)
{
	if (!hw->pdev->is_busmaster)
		return;

	pci_clear_master(hw->pdev);
	/* A card that cannot answer is given longer than its reads can last */
	if (!pci_wait_for_pending_transaction(hw->pdev) && !READ_ONCE(hw->dead))
		ilkn_err(hw, "the card's reads of host memory do not end\n");
	/* The reply comes after the writes under way, even from a card that only seems dead */
	readl(hw->regs + ILKN_REG_ZERO);
}
