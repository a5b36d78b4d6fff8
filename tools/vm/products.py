# SPDX-License-Identifier: GPL-2.0
"""Everything that a guest is made from."""

from dataclasses import dataclass, replace
from pathlib import Path

from . import (cross, debug_kernel, kernel, module, own_kernel, qemu_choice,
               qemu_stock, rtl)
from .architecture import AMD64
from .errors import UsageError
from .files import locked
from .paths import BUILD, CHECKOUT, INSTALLED, PREFIX
from .settings import Settings
from .steps import PARALLEL, run_with_progress


@dataclass(frozen=True)
class Products:
    qemu: Path
    qemu_is_built_here: bool
    # ilkn-card, for a QEMU that does not have the card
    card_server: Path | None
    kernel: kernel.Kernel
    module: module.Module
    busybox: Path
    # Where our programs are
    build_folder: Path
    # Programs that go over the host's, for another architecture
    system_root: Path | None
    # ilkn-rtl, if card a is the RTL
    rtl_server: Path | None = None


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


def build(kernel_name: str, qemu_name: str | None,
          kvm: bool = False) -> Products:
    """Build what is stale. Either name may be the path of the user's own."""
    if INSTALLED and kernel_name in (kernel.DEBUG_KERNEL,
                                     *kernel.ARM64_KERNELS):
        raise UsageError(f"--kernel {kernel_name} needs a checkout of ilkn")
    origin = kernel.ORIGINS.get(kernel_name)
    architecture = origin.architecture if origin else AMD64
    qemu_name = qemu_choice.with_default(qemu_name, kvm)
    if kvm:
        qemu_choice.check_kvm(architecture)
    if not INSTALLED:
        make("packages-vm")
    qemu = qemu_choice.get(qemu_name, architecture)
    linux = _kernel(kernel_name)
    if not INSTALLED:
        make("programs", "guest-programs", *cross.make_variables(architecture))
        if not qemu.has_card:
            make("build/bin/ilkn-card")
    return Products(
        qemu=qemu.program, qemu_is_built_here=qemu.is_built_here,
        card_server=None if qemu.has_card else PREFIX / "bin/ilkn-card",
        module=module.build(linux), kernel=linux,
        busybox=kernel.fetch_busybox(architecture),
        build_folder=cross.build_folder(architecture),
        system_root=(None if architecture == AMD64
                     else cross.system_root(architecture)))


def _build_rtl(properties: tuple[str, ...]) -> Path:
    """Return the ilkn-rtl of a card with these properties."""
    program = rtl.program(properties)
    if INSTALLED:
        raise UsageError("the RTL card needs a checkout of ilkn")
    make("packages-rtl")
    make(str(program.relative_to(CHECKOUT)))
    return program


def build_for(settings: Settings, qemu_name: str | None) -> Products:
    """The RTL needs vfio-user, so no QEMU that is built here will do."""
    if not settings.rtl:
        return build(settings.kernel, qemu_name, settings.kvm)
    program = _build_rtl(settings.card_a)
    if qemu_choice.is_built_here(qemu_name):
        qemu_name = qemu_stock.NAME
    built = build(settings.kernel, qemu_name, settings.kvm)
    if not built.card_server:
        raise UsageError(f"{built.qemu} has the card built in, so it cannot "
                         f"have the RTL: use --qemu {qemu_stock.NAME}")
    return replace(built, rtl_server=program)
