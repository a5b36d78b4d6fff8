# SPDX-License-Identifier: GPL-2.0
"""The CPU architectures that things are built for. The host is AMD64."""

from dataclasses import dataclass

from .paths import CHECKOUT
from .steps import run_with_progress


@dataclass(frozen=True)
class Architecture:
    """Its name in Debian, in Debian's kernels, in gcc and in QEMU."""

    debian: str
    flavour: str
    triple: str
    qemu: str

    @property
    def compiler(self) -> str:
        return f"{self.triple}-gcc-12"

    def install_compiler(self) -> None:
        if self != AMD64:
            run_with_progress([CHECKOUT / "tools/scripts/install-packages",
                               f"cross-{self.debian}"])


AMD64 = Architecture("amd64", "amd64", "x86_64-linux-gnu", "x86_64")
ARM64 = Architecture("arm64", "arm64", "aarch64-linux-gnu", "aarch64")
ARMHF = Architecture("armhf", "armmp", "arm-linux-gnueabihf", "arm")
S390X = Architecture("s390x", "s390x", "s390x-linux-gnu", "s390x")
