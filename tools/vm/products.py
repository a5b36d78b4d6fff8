# SPDX-License-Identifier: GPL-2.0
"""Everything that a guest is made from."""

from dataclasses import dataclass
from pathlib import Path

from . import debug_kernel, kernel, module, qemu_build
from .files import locked
from .paths import BUILD, CHECKOUT
from .steps import PARALLEL, run_with_progress


@dataclass(frozen=True)
class Products:
    qemu: Path
    kernel: kernel.Kernel
    module: module.Module
    busybox: Path


def make(*targets: str) -> None:
    """Bring targets of the project's Makefile up to date."""
    with locked(BUILD / "make"):
        run_with_progress(["make", "--silent", PARALLEL, *targets], CHECKOUT)


def build(kernel_name: str, qemu_version: str | None) -> Products:
    """Build what is stale."""
    make("guest-tools")
    linux = (debug_kernel.build() if kernel_name == kernel.DEBUG_KERNEL
             else kernel.fetch(kernel_name))
    return Products(module=module.build(linux), kernel=linux,
                    busybox=kernel.fetch_busybox(),
                    qemu=qemu_build.build(qemu_version))
