# SPDX-License-Identifier: GPL-2.0
"""Inside the debug guest: each allocation and each mapping fails in turn."""

import os
import time
from errno import EBADMSG, ENOMEM
from itertools import count

from bpf import DROP, attach, verdict
from channel_files import (fails, pci_folder, read, reader, sh, until,
                           write_file, writer)
from mapped_rings import PAGE, RX, address_of, create, private_memory
from netdevs import (add_pair, clear_error, frame, packet_socket,
                     rx_ring_size, set_mtu, set_rings, set_up, statistic)

DEBUG = "/sys/kernel/debug"
INJECTORS = ("failslab", "fail_page_alloc")
# Enough to reach the allocator through the DMA API, but not through sysfs.
STACK_DEPTH = 10
SLOTS_IN_PAGE = 2


def _read_number(path):
    with open(path) as file:
        return int(file.read(), 0)


def aim(required=None, rejected=(0, 0), depth=STACK_DEPTH, probability=0):
    """Fail only allocations below the required code, by default the driver.

    The injectors outlive a test, so this sets all that any test changes.
    """
    module = _read_number("/sys/module/ilkn/sections/.text")
    required = required or (module, module + (1 << 20))
    write_file(f"{DEBUG}/fail_page_alloc/min-order", "0")
    write_file(f"{DEBUG}/fail_page_alloc/ignore-gfp-highmem", "0")
    for injector in INJECTORS:
        for name, value in {
                "ignore-gfp-wait": 0, "verbose": 0, "times": 1 << 30,
                "task-filter": 0, "stacktrace-depth": depth,
                "require-start": required[0], "require-end": required[1],
                "reject-start": rejected[0], "reject-end": rejected[1],
                "probability": probability}.items():
            write_file(f"{DEBUG}/{injector}/{name}", str(value))


def _fail_in_turn(attempt, undo, check_failure=lambda: None):
    """Return how many attempts failed, before one that met no failure."""
    control = os.open("/proc/thread-self/fail-nth", os.O_RDWR)
    failures = 0
    for nth in range(1, 10000):
        os.pwrite(control, b"%d" % nth, 0)
        try:
            result, error = attempt(), None
        except OSError as caught:
            error = caught
        unused = int(os.pread(control, 20, 0))
        os.pwrite(control, b"0", 0)
        if error:
            assert not unused, error
            failures += 1
            check_failure()
        else:
            undo(result)
        if unused:
            return failures
    raise AssertionError("the attempts never end")


def _file_works(channel):
    tx, rx = writer(channel), reader(channel)
    os.write(tx, b"works")
    try:
        assert read(rx) == b"works"
    except OSError as error:
        # The link may still have been on its way up.
        assert error.errno == EBADMSG and read(rx) == b"works"
    os.close(tx)
    os.close(rx)


def _netdev_check(near, far):
    sender, receiver = packet_socket(near), packet_socket(far)

    def check():
        clear_error(sender)
        clear_error(receiver)
        sender.send(frame(7))
        assert receiver.recv(100) == frame(7)

    return check


def _open_both_ways(flags=0):
    return os.open("/dev/ilkn1/ch2", os.O_RDWR | flags)


def allocations_in_probe(rejected):
    folder = pci_folder(1)
    address = os.path.basename(folder)

    def unbind(_=None):
        write_file("/sys/bus/pci/drivers/ilkn/unbind", address)

    def bind():
        write_file("/sys/bus/pci/drivers/ilkn/bind", address)

    def nothing_is_left():
        for path in ("/dev/ilkn1", "/sys/class/net/ilkn1", f"{folder}/driver",
                     f"{folder}/msi_irqs"):
            assert not os.path.exists(path), path
        assert _read_number(f"{folder}/enable") == 0

    unbind()
    # One frame further is /proc/irq, whose removal warns of a missing file.
    aim(rejected=rejected, depth=STACK_DEPTH - 1)
    print(_fail_in_turn(bind, unbind, nothing_is_left))
    bind()
    _file_works(1)


def allocations_in_open(rejected):
    aim(rejected=rejected)
    print(_fail_in_turn(_open_both_ways, os.close))
    _file_works(2)


def allocations_in_up_and_resize(rejected):
    near, far = add_pair(1)
    set_up(near)
    set_rings(far, 64)
    check = _netdev_check(near, far)
    aim(rejected=rejected)
    print(_fail_in_turn(lambda: set_up(far), lambda _: set_up(far, False)))

    set_rings(far, 128)
    set_up(far)

    def old_rings_run():
        assert rx_ring_size(far) == 128
        check()

    print(_fail_in_turn(lambda: set_rings(far, 64),
                        lambda _: set_rings(far, 128), old_rings_run))
    old_rings_run()


def allocations_in_zero_copy(rejected):
    memory = private_memory(16 * PAGE)
    aim(rejected=rejected)
    print(_fail_in_turn(lambda: _open_both_ways(os.O_DIRECT), os.close))
    channel = _open_both_ways(os.O_DIRECT)
    print(_fail_in_turn(
        lambda: create(channel, RX, 8, address_of(memory), len(memory)),
        os.close))
    os.close(channel)
    _file_works(2)


def allocations_in_xdp(rejected):
    near, far = add_pair(1)
    set_rings(far, 64)
    set_up(near)
    set_up(far)
    check = _netdev_check(near, far)
    aim(rejected=rejected)
    print(_fail_in_turn(lambda: attach(far, verdict(DROP)), os.close, check))

    link = attach(far, verdict(DROP))
    aim(rejected=rejected, probability=100)
    os.close(link)
    fails(ENOMEM, set_mtu, far, 9000)
    aim(rejected=rejected)
    check()
    for name in near, far:
        set_mtu(name, 9000)
    receiver = packet_socket(far)
    packet_socket(near).send(frame(1, 9000))
    assert receiver.recv(9000) == frame(1, 9000)


def _run_failing(command, nth):
    """Return the exit status, and whether there was no nth allocation."""
    # fail-nth outlives exec, and can be read until the program is reaped.
    pid = os.spawnlp(os.P_NOWAIT, "sh", "sh", "-c",
                     f"echo {nth} > /proc/self/fail-nth; "
                     f"exec {command} >/dev/null 2>&1")
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    unused = _read_number(f"/proc/{pid}/fail-nth")
    return os.waitpid(pid, 0)[1], unused


def allocations_in_commands(rejected, commands):
    aim(rejected=rejected)
    for command, undo, state in commands:
        sh(f"{state} > /tmp/before")
        failures = 0
        for nth in count(1):
            status, unused = _run_failing(command, nth)
            if status:
                assert not unused, command
                sh(f"{state} | cmp - /tmp/before")
                failures += 1
            else:
                sh(undo)
            if unused:
                break

        # kvmalloc() gets over any one failure.
        aim(rejected=rejected, probability=100)
        status, _ = _run_failing(command, 0)
        aim(rejected=rejected)
        sh(f"{state} | cmp - /tmp/before")
        print(failures + bool(status))
    _file_works(2)


def _free_slots():
    return (_read_number(f"{DEBUG}/swiotlb/io_tlb_nslabs")
            - _read_number(f"{DEBUG}/swiotlb/io_tlb_used"))


def _refused_cleanly(attempt, undo):
    free = _free_slots()
    try:
        undo(attempt())
        refused = False
    except OSError as error:
        assert error.errno == ENOMEM, error
        refused = True
    assert _free_slots() == free
    return refused


def mappings():
    """Packets held by XOFF take the bounce buffers away, a page at a time."""
    filler, sink = add_pair(3)
    near, far = add_pair(1)
    _, spare = add_pair(4)
    sh("ilknctl set ilkn0 stall-timeout 600000")
    set_mtu(filler, 60000)
    for name, ring in {filler: 2048, near: 64, far: 128, spare: 64}.items():
        set_rings(name, ring)
        set_up(name, name != spare)
    hog, check = packet_socket(filler), _netdev_check(near, far)
    # BQL applies its lower limit only after a first completion.
    set_up(sink)
    hog.send(frame(0))
    until(lambda: statistic(filler, "tx_packets"))
    set_up(sink, False)
    while _free_slots() > 130 * SLOTS_IN_PAGE:
        hog.send(frame(0, 4000))

    refusals = [0, 0, 0]
    # The last free slots may be too scattered for a page.
    for _ in range(_free_slots() // SLOTS_IN_PAGE):
        refusals[0] += _refused_cleanly(_open_both_ways, os.close)
        if _free_slots() < 64 * SLOTS_IN_PAGE:
            refusals[1] += _refused_cleanly(lambda: set_up(spare), None)
            refusals[2] += _refused_cleanly(lambda: set_rings(far, 64), None)
            assert rx_ring_size(far) == 128
        if _free_slots() < 14 * SLOTS_IN_PAGE:
            # Its first pieces can be mapped, and its last cannot.
            free, dropped = _free_slots(), statistic(filler, "tx_dropped")
            hog.send(frame(0, 60000))
            assert statistic(filler, "tx_dropped") == dropped + 1
            assert _free_slots() == free
        hog.send(frame(0, 4000))
    print(*refusals)
    memory, channel = private_memory(64 * PAGE), _open_both_ways(os.O_DIRECT)
    assert _refused_cleanly(
        lambda: create(channel, 0, 8, address_of(memory), len(memory)), None)
    os.close(channel)

    set_up(filler, False)
    check()
    _file_works(2)


def _code_in_driver(function):
    with open("/proc/kallsyms") as file:
        rows = [line.split() for line in file if line.endswith("[ilkn]\n")]
    addresses = {int(address, 16): name for address, _, name, _ in rows}
    [start] = (at for at, name in addresses.items() if name == function)
    return start, min(at for at in addresses if at > start)


def rx_runs_out_of_memory(page_allocator):
    near, far = add_pair(1)
    sh("ilknctl set ilkn0 stall-timeout 60000")
    set_rings(far, 64)
    set_up(near)
    set_up(far)
    sender, receiver = packet_socket(near), packet_socket(far)

    # The socket keeps each packet's page, so the ring runs dry.
    aim(page_allocator, probability=100)
    for number in range(150):
        sender.send(frame(number, 1000))
    until(lambda: statistic(far, "rx_packets") == 64)
    time.sleep(0.6)
    assert statistic(far, "rx_packets") == 64

    # No packet is sent to wake it.
    aim()
    for number in range(150):
        assert receiver.recv(2000) == frame(number, 1000)

    # It also keeps the pages that small packets are copied to.
    aim(_code_in_driver("ilkn_rx_receive"), probability=100)
    for number in range(300):
        sender.send(frame(number))
    until(lambda: statistic(far, "rx_packets")
          + statistic(far, "rx_dropped") == 450)
    aim()
    assert statistic(far, "rx_dropped")
    sender.send(frame(300))
    while receiver.recv(100) != frame(300):
        pass
