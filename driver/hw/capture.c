// SPDX-License-Identifier: GPL-2.0
/* The card's capture buffer. */

#include "capture.h"

void ilkn_capture_start(struct ilkn_hw *hw, bool on_data)
{
	hw->captures++;
	ilkn_write(hw, ILKN_REG_CAPTURE, ILKN_CAPTURE_BUSY | (on_data ? ILKN_CAPTURE_ON_DATA : 0));
}

int ilkn_capture_check_done(struct ilkn_hw *hw)
{
	u32 control = ilkn_read(hw, ILKN_REG_CAPTURE);

	if (ilkn_hw_faulted(hw))
		return -ENODATA;
	if (control & ILKN_CAPTURE_BUSY)
		return -EAGAIN;
	return control & ILKN_CAPTURE_DONE ? 0 : -ENODATA;
}

void ilkn_capture_read(struct ilkn_hw *hw, u32 lane, u32 offset, __be32 *to, u32 count)
{
	u32 i, reg = ILKN_CAPTURE_BASE + offset % ILKN_CAPTURE_PAGE_BYTES;

	ilkn_write(hw, ILKN_REG_CAPTURE_SELECT,
		   FIELD_PREP(ILKN_CAPTURE_LANE, lane) |
		   FIELD_PREP(ILKN_CAPTURE_PAGE, offset / ILKN_CAPTURE_PAGE_BYTES));
	for (i = 0; i < count; i++)
		to[i] = cpu_to_be32(ilkn_read(hw, reg + i * sizeof(*to)));
}
