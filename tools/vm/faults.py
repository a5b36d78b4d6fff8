# SPDX-License-Identifier: GPL-2.0
"""Serve the guest's ilkn-fault, which may set the cards' own properties."""

import math
import socket

from .errors import QmpError, VmError
from .qmp import Qmp
from .settings import CARDS

MAX_REQUEST = 4096
BOOLEANS = {"on": True, "true": True, "yes": True, "1": True,
            "off": False, "false": False, "no": False, "0": False}


def _typed_value(text: str, qom_type: str) -> object:
    """QMP wants the property's own JSON type."""
    if qom_type == "bool":
        return BOOLEANS[text]
    if qom_type.startswith(("int", "uint", "size")):
        return int(text, 0)
    if qom_type in ("number", "double"):
        if not math.isfinite(float(text)):
            raise ValueError(text)
        return float(text)
    return text


def set_card_property(qmp: Qmp, card: str, setting: str) -> None:
    """Apply PROPERTY=VALUE to card a or b."""
    if card not in CARDS:
        raise QmpError(f"no card '{card}': choose {' or '.join(CARDS)}")
    name, _, text = setting.partition("=")
    path = f"/machine/peripheral/{card}"
    # Inherited properties, such as "realized", are QEMU's and not the card's.
    inherited = {entry["name"] for entry in qmp.execute(
        "qom-list-properties", {"typename": "pci-device"})}
    types = {entry["name"]: entry["type"]
             for entry in qmp.execute("qom-list", {"path": path})
             if entry["name"] not in inherited}
    if name not in types:
        raise QmpError(f"card {card} has no property '{name}'")
    try:
        value = _typed_value(text, types[name])
    except (KeyError, ValueError):
        raise QmpError(f"{name} takes a value of type {types[name]}, "
                       f"not '{text}'") from None
    qmp.execute("qom-set", {"path": path, "property": name, "value": value})


def _refusal(qmp: Qmp, request: str) -> str:
    if not request.endswith("\n"):
        return f"the request is longer than {MAX_REQUEST} bytes"
    card, _, setting = request.removesuffix("\n").partition(" ")
    try:
        set_card_property(qmp, card, setting)
    except VmError as error:
        return " ".join(str(error).splitlines())
    return ""


def serve(connection: socket.socket, qmp: Qmp) -> None:
    """Answer "CALLER CARD SETTING" lines with "CALLER [REFUSAL]"."""
    with connection, connection.makefile("rb") as requests:
        try:
            while line := requests.readline(MAX_REQUEST):
                caller, _, request = \
                    line.decode(errors="replace").partition(" ")
                while line and not line.endswith(b"\n"):
                    line = requests.readline(MAX_REQUEST)
                reply = f"{caller} {_refusal(qmp, request)}\n"
                connection.sendall(reply.encode())
        except ConnectionError:
            pass  # QEMU has exited, which the machine's owner reports.
