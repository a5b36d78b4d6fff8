# SPDX-License-Identifier: GPL-2.0
"""Everything that a guest is made from."""

from dataclasses import dataclass
from pathlib import Path

from . import cross, debug_kernel, kernel, module, own_kernel, qemu_build
from .architecture import AMD64
from .files import locked
from .paths import BUILD, CHECKOUT
from .steps import PARALLEL, run_with_progress


@dataclass(frozen=True)
class Products:
    qemu: Path
    kernel: kernel.Kernel
    module: module.Module
    busybox: Path
    # Where our programs are
    build_folder: Path
    # Programs that go over the host's, for another architecture
    system_root: Path | None


def make(*targets: str) -> None:
    """Bring targets of the project's Makefile up to date."""
    with locked(BUILD / "make"):
        run_with_progress(["make", "--silent", PARALLEL, *targets], CHECKOUT)


def _kernel(name: str) -> kernel.Kernel:
    if name == kernel.DEBUG_KERNEL:
        return debug_kernel.build()
    if name in kernel.BOOTABLE_KERNELS:
        return kernel.fetch(name)
    return own_kernel.find(Path(name))


def build(kernel_name: str, qemu_version: str | None) -> Products:
    """Build what is stale. A kernel's name may be the path of the user's."""
    make("packages-vm")
    linux = _kernel(kernel_name)
    architecture = linux.architecture
    make("programs", "guest-programs", *cross.make_variables(architecture))
    return Products(
        module=module.build(linux), kernel=linux,
        busybox=kernel.fetch_busybox(architecture),
        build_folder=cross.build_folder(architecture),
        system_root=(None if architecture == AMD64
                     else cross.system_root(architecture)),
        qemu=qemu_build.build(qemu_version, architecture))
