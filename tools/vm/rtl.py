# SPDX-License-Identifier: GPL-2.0
"""Card a as RTL: its properties choose a build of ilkn-rtl, or set it up."""

from pathlib import Path

from .errors import UsageError
from .paths import BUILD

# ilkn_card's parameters, with the default of each and the values it may have
PARAMETERS = {"lanes": (4, (1, 2, 3, 4)),
              "queues": (8, (2, 4, 8, 16, 32)),
              "fifo-size": (128 << 10, tuple(32 << 10 << n for n in range(6)))}
SIZE_SUFFIXES = {"K": 10, "M": 20}


def _parameter(name: str, text: str) -> int:
    _, allowed = PARAMETERS[name]
    shift = SIZE_SUFFIXES.get(text[-1:].upper(), 0)
    digits = text[:-1] if shift else text
    if not (digits.isdecimal() and int(digits) << shift in allowed):
        raise UsageError(f"{name}={text}: the RTL card can have "
                         + ", ".join(map(str, allowed)))
    return int(digits) << shift


def program(properties: tuple[str, ...]) -> Path:
    """Return the ilkn-rtl for these properties, which is a make target."""
    given = dict(item.split("=", 1) for item in properties)
    values = (_parameter(name, given[name]) if name in given else default
              for name, (default, _) in PARAMETERS.items())
    return BUILD / "fpga" / "-".join(map(str, values)) / "ilkn-rtl"


def options(properties: tuple[str, ...]) -> list[str]:
    """Return its options for the other properties."""
    return [f"--set={item}" for item in properties
            if item.partition("=")[0] not in PARAMETERS]
