# SPDX-License-Identifier: GPL-2.0
"""Check the driver, the card and the user-space C."""

import json
import shlex

from vm import kernel, qemu_build, qemu_source
from vm.paths import CHECKOUT
from vm.steps import run_quietly

from . import checkpatch, sparse
from .checks import Checks, project_files

CLANG_TIDY = ["clang-tidy", "--quiet", f"--config-file={CHECKOUT}/.clang-tidy"]
# QEMU chose these for gcc, and clang 14 lacks some.
GCC_ONLY = ("-W", "-ftrivial-auto-var-init", "-fzero-call-used-regs")
# It needs a header of QEMU's, so check_qemu() has it.
TCG_PLUGIN = "tests/bench/insns.c"
# Advice that holds only inside the kernel
KERNEL_ONLY_RULES = ",".join([
    "ARRAY_SIZE", "AVOID_EXTERNS", "BIT_MACRO", "CAMELCASE", "CONST_STRUCT",
    "ENOSYS", "NAKED_SSCANF", "PREFER_ALIGNED",
    "PREFER_DEFINED_ATTRIBUTE_MACRO", "PREFER_ETHER_ADDR_COPY",
    "PREFER_FALLTHROUGH", "PREFER_KERNEL_TYPES", "SPLIT_STRING",
    "SSCANF_TO_KSTRTO", "STRCPY", "STRNCPY", "VOLATILE"])


def check_driver(checks: Checks, _: str | None) -> None:
    checks.run("checkpatch on the driver", checkpatch.commands(
        project_files("driver/*.[ch]", "uapi/*.h"), "--strict"))
    checks.run("kernel-doc on the driver", [[
        kernel.fetch("6.12").headers / "scripts/kernel-doc", "-none", "-Wall",
        "-Werror", *project_files("driver/*.[ch]")]])
    for name in kernel.KERNELS:
        sparse.check(checks, name)


def check_ports(checks: Checks, _: str | None) -> None:
    """The kernels that check_driver() leaves out, one for each port."""
    for name, origin in kernel.ORIGINS.items():
        if name not in kernel.KERNELS and not origin.variant:
            sparse.check(checks, name)


def _compiler_flags(command: str) -> list[str]:
    """Return meson's command without its compiler, input and outputs."""
    words = shlex.split(command)
    return words[1:words.index("-MD")]


def _program_flags() -> list[str]:
    return shlex.split(run_quietly(["make", "--silent", "print-program-flags"],
                                   CHECKOUT))


def check_qemu(checks: Checks, version: str | None) -> None:
    tree = qemu_build.SharedTree(qemu_source.choose(version))
    with tree.built_with(qemu_source.card_files()):
        checks.run("QEMU's checkpatch", [
            [tree.source / "scripts/checkpatch.pl", "--no-tree", "--terse",
             "--strict", "--no-summary", "--file", name]
            for name in project_files("qemu-device/*.[ch]")],
            # It would prefer "or later".
            advice="WARNING: Saw acceptable license")
        database = (tree.objects / "compile_commands.json").read_text()
        flags = {entry["file"]: _compiler_flags(entry["command"])
                 for entry in json.loads(database)
                 if f"/{qemu_source.CARD_FOLDER}/" in entry["file"]}
        checks.run("QEMU's compiler warnings", [
            ["cc", *flags[name], "-Werror", "-c", name, "-o", "/dev/null"]
            for name in flags], tree.objects)
        # check_tools() covers the layers that build without QEMU.
        checks.run("clang-tidy on the card", [
            [*CLANG_TIDY, name, "--", "-w",
             *(flag for flag in flags[name] if not flag.startswith(GCC_ONLY))]
            for name in flags if "/ilkn/qemu/" in name], tree.objects)
        checks.run("clang-tidy on the TCG plugin", [
            [*CLANG_TIDY, TCG_PLUGIN, "--", *_program_flags(), "-w",
             "-isystem", tree.source / "include/qemu"]])


def check_tools(checks: Checks, _: str | None) -> None:
    checks.run("checkpatch on tools and tests", checkpatch.commands(
        project_files("tools/*.[ch]", "tests/*.[ch]"),
        "--strict", f"--ignore={KERNEL_ONLY_RULES}"))
    flags = _program_flags()
    sources = project_files("tools/*.c", "tests/*.c", "qemu-device/*.c",
                            ":!qemu-device/qemu", f":!{TCG_PLUGIN}")
    checks.run("compiler warnings", [
        ["cc", *flags, "-O2", "-Werror", "-c", name, "-o", "/dev/null"]
        for name in sources])
    checks.run("clang-tidy", [[*CLANG_TIDY, name, "--", *flags, "-w"]
                              for name in sources])
