# SPDX-License-Identifier: GPL-2.0
"""What the user chooses about a guest."""

from dataclasses import dataclass

from .errors import UsageError
from .kernel import DEFAULT_KERNEL

CARDS = ("a", "b")
SECOND_PAIR = ("c", "d")
# The layout of the machine depends on these.
RESERVED_PROPERTIES = ("driver", "id", "bus", "addr", "peer", "chardev")


@dataclass(frozen=True, order=True)
class Settings:
    kernel: str = DEFAULT_KERNEL
    iommu: bool = False
    # PROPERTY=VALUE items; of two for one property, the later wins.
    card_a: tuple[str, ...] = ()
    card_b: tuple[str, ...] = ()
    # With a socket's path, card a is alone, and its cable is that socket.
    cable: str = ""
    listens: bool = False
    cpus: int = 2
    # As QEMU's -m takes it
    memory: str = "2G"
    # Cards c and d are like a and b, and cabled to each other.
    second_pair: bool = False
    # Cards a and b, and an empty "port-spare", are behind one PCIe switch.
    switch: bool = False
    kernel_arguments: tuple[str, ...] = ()
    qemu_arguments: tuple[str, ...] = ()
    kvm: bool = False
    # Card a is the RTL, under Verilator.
    rtl: bool = False

    def __post_init__(self) -> None:
        if sum(map(bool, (self.cable, self.second_pair, self.switch))) > 1:
            raise UsageError("choose one of cable, second_pair and switch")
        if self.rtl and self.second_pair:
            raise UsageError("choose one of rtl and second_pair")

    @property
    def cards(self) -> tuple[str, ...]:
        if self.cable:
            return CARDS[:1]
        return CARDS + SECOND_PAIR if self.second_pair else CARDS


def record_path(properties: tuple[str, ...]) -> str:
    """Return the file that a card records to from its start, if any."""
    return dict(item.split("=", 1) for item in properties).get("record", "")


def parse_properties(text: str) -> tuple[str, ...]:
    """Split PROPERTY=VALUE,... as QEMU does, where ",," is a comma."""
    items = tuple(item.replace("\0", ",") for item in
                  text.replace(",,", "\0").split(",")) if text else ()
    for item in items:
        name, equals, _ = item.partition("=")
        if not (name and equals):
            raise ValueError(f"'{item}' is not PROPERTY=VALUE")
        if name in RESERVED_PROPERTIES:
            raise ValueError(f"'{name}' is set by ilkn-vm itself")
    return items
