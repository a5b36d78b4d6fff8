/* SPDX-License-Identifier: GPL-2.0 */
/* The card's capture buffer, which keeps the bits of its receive lanes as they arrived. */
#ifndef _ILKN_HW_CAPTURE_H
#define _ILKN_HW_CAPTURE_H

#include "hw.h"

/**
 * ilkn_capture_start() - discard the last capture, and start another
 * @hw: a card that has a capture buffer
 * @on_data: wait for a data word
 *
 * Context: Needs the register lock.
 */
void ilkn_capture_start(struct ilkn_hw *hw, bool on_data);

/**
 * ilkn_capture_check_done() - find whether the buffer holds a whole capture
 * @hw: a card that has a capture buffer
 *
 * Context: Needs the register lock.
 * Return: 0, -EAGAIN while it fills or waits for data, or -ENODATA.
 */
int ilkn_capture_check_done(struct ilkn_hw *hw);

/**
 * ilkn_capture_read() - read a part of one page
 * @hw: a card that has a capture buffer
 * @lane: a physical receive lane
 * @offset: in bytes, a multiple of 4
 * @to: gets the bits in the order of their arrival, from the top bit of the first byte
 * @count: of words
 *
 * The card may discard a capture at any time, so check afterwards that it is still done.
 *
 * Context: Needs the register lock.
 */
void ilkn_capture_read(struct ilkn_hw *hw, u32 lane, u32 offset, __be32 *to, u32 count);

#endif /* _ILKN_HW_CAPTURE_H */
