# SPDX-License-Identifier: GPL-2.0
"""A guest whose one card listens on a socket, for a peer on the host."""

from contextlib import contextmanager

from vm import products
from vm.machine import Machine
from vm.settings import Settings, parse_properties
from vm.testing.guest import Guest


@contextmanager
def lone_card(options, folder, *properties):
    """The socket is "cable" in the folder, which the guest shares."""
    kernel = options.kernel or "6.1"
    machine = Machine(
        products.build(kernel, options.qemu),
        Settings(kernel, options.iommu, cable=str(folder / "cable"),
                 listens=True, cpus=1,
                 card_a=parse_properties(options.card) + properties))
    try:
        machine.wait_for_boot()
        machine.load_module(wait_for_link=False)
        yield Guest(machine, kernel, folder)
    finally:
        machine.close()
