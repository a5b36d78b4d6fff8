/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Linux patches its code by way of a temporary int3. Multi-threaded TCG can
 * translate that int3 just as another CPU removes it, and keep the result.
 * The guest then oopses on a breakpoint that is no longer in its memory.
 *
 * So look at memory when an int3 runs, and translate again if it has gone.
 * qemu_source.py puts this into QEMU's target/i386/tcg/excp_helper.c.
 */

#include "exec/cpu_ldst.h"
#if __has_include("exec/tb-flush.h")
#include "exec/tb-flush.h"
#endif

static void restart_if_stale_int3(CPUX86State *env, int intno, int length)
{
    const uint8_t int3_opcode = 0xcc;

    if (intno == EXCP03_INT3 && length == 1 &&
        cpu_ldub_code(env, env->segs[R_CS].base + env->eip) != int3_opcode) {
        tb_flush(env_cpu(env));
        cpu_loop_exit(env_cpu(env));
    }
}

