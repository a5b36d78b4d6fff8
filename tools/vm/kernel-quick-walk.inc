/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Goes at the top of arch_stack_walk() in the debug kernel. KASAN and kmemleak
 * take a stack trace at every allocation, and under TCG the general unwinder's
 * checks were a quarter of all the guest's time. This follows the frame
 * pointers as far as the nearest interrupt or system call.
 */
if (task == current && !regs) {
	unsigned long *frame = __builtin_frame_address(0);

	while (consume_entry(cookie, frame[1]) && frame[0] % sizeof(long) == 0 &&
	       frame[0] - (unsigned long)(frame + 1) < THREAD_SIZE)
		frame = (unsigned long *)frame[0];
	return;
}
