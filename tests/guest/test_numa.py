# SPDX-License-Identifier: GPL-2.0
"""A guest of two nodes, each with one CPU and one GiB."""

import re

import pytest

from cards import bind, pci_folder, unbind
from harness.contract import hw

NODES = ("-smp", "sockets=2,cpus=2", *(
    argument for node in (0, 1) for argument in (
        "-object", f"memory-backend-memfd,id=node{node},size=1G",
        "-numa", f"node,nodeid={node},cpus={node},memdev=node{node}")))
NODE_SIZE = 1 << 30


def peek(guest, address):
    reply = guest.qmp("human-monitor-command",
                      **{"command-line": f"xp /1wx {address}"})
    return int(reply.split()[-1], 16)


def places(guest):
    """Return where the events, and two queues' rings and buffers, are."""
    bar = int(guest.run(f"cat {pci_folder('b')}/resource").stdout.split()[0],
              16)
    addresses = [peek(guest, bar + hw.VECTOR_BASE + hw.VECTOR_REG_ADDR)]
    for queue in (0, 1):
        base = bar + hw.QUEUE_BASE + queue * hw.QUEUE_STRIDE
        tx, rx = (peek(guest, base + ring + hw.RING_REG_ADDR)
                  for ring in (hw.TX_RING_BASE, hw.RX_RING_BASE))
        addresses += [tx, rx, peek(guest, rx)]
    assert all(addresses)
    return {address // NODE_SIZE for address in addresses}


@pytest.mark.kernels("6.12")
@pytest.mark.debian_only
@pytest.mark.cards("channels=8")
@pytest.mark.machine(qemu_arguments=NODES)
def test_vectors_and_rings_are_on_the_cards_node(guest):
    for node in (1, 0):
        guest.run(f"{unbind('b')}; echo {node} > {pci_folder('b')}/numa_node; "
                  + bind("b"))
        # The program's own node must not matter.
        user = guest.spawn(f"""exec taskset -c {1 - node} sh -c '
            ip link set ilkn1 up
            exec 3<> /dev/ilkn1/ch1
            echo open; exec sleep 100'""")
        user.wait_for_output("open")
        assert places(guest) == {node}
        [irq] = re.findall(r"(\d+):.*ilkn1-",
                           guest.run("cat /proc/interrupts").stdout)
        assert guest.run(f"cat /proc/irq/{irq}/effective_affinity_list"
                         ).stdout == f"{node}\n"
        user.kill()
