# SPDX-License-Identifier: GPL-2.0
"""O_DIRECT, mapped rings, libilkn and XDP, behind a strict IOMMU."""

import json
import os
import subprocess

import pytest

from cards import (Traffic, bind, flawless, nodes, refusal, run_scenario,
                   scenarios_in, small_cards, unbind)
from harness.contract import hw
from vm.paths import BUILD, CHECKOUT

pytestmark = [pytest.mark.iommu, small_cards]


@pytest.mark.parametrize("module, name", [
    (module, name) for module in ("zero_copy", "xdp")
    for name in scenarios_in(module)])
def test_scenario(guest, module, name):
    run_scenario(guest, module, name)


@pytest.mark.kernels("6.12")
@pytest.mark.debian_only
@pytest.mark.x86_only
@pytest.mark.no_swiotlb
def test_closing_large_rings_does_not_hold_the_port(guest):
    run_scenario(guest, "zero_copy", "unmapping_holds_up_nothing_else", 256)


@pytest.mark.kernels("6.12")
@pytest.mark.no_swiotlb
def test_dmabufs(guest):
    run_scenario(guest, "zero_copy", "dmabufs", 1 << 20)


@pytest.mark.kernels("6.12")
@pytest.mark.no_swiotlb
def test_dmabufs_on_a_card_with_no_flush_read(guest):
    guest.run(unbind("b"))
    guest.fault("b", f"stuck={hw.REG_CAP_FEATURES}:{hw.FEATURE_CLOCK}")
    guest.run(bind("b"))
    run_scenario(guest, "zero_copy", "dmabufs", 1 << 20)
    assert guest.dmesg().count("ilkn1: the card has no flush read") == 1


@pytest.mark.any_kernel
@pytest.mark.debian_only
@pytest.mark.machine(qemu_arguments=(
    "-device", "nvme,serial=peer,cmb_size_mb=16,addr=0x19"))
def test_a_kernel_without_p2pdma_refuses_a_peers_memory(guest):
    run_scenario(guest, "peer_memory", "kernel_refuses",
                 "/sys/bus/pci/devices/0000:00:19.0")
    assert "use its dma-buf, or P2PDMA" in guest.dmesg()


@pytest.mark.kernels("6.12")
@pytest.mark.x86_only
@pytest.mark.no_swiotlb
def test_the_library_takes_a_dmabuf(guest):
    run_scenario(guest, "zero_copy", "library_sends_from_a_dmabuf",
                 str(BUILD / "lib/libilkn.so"))


def build_example(guest):
    """Return the command that runs it."""
    program = guest.shared / "forward"
    subprocess.run(
        ["sh", "-c", 'eval "cc -o \\"\\$1\\" \\"\\$2\\" '
                     '$(pkg-config --cflags --libs libilkn)"',
         "sh", program, CHECKOUT / "tools/lib/example.c"], check=True,
        env={**os.environ, "PKG_CONFIG_PATH": BUILD / "lib/pkgconfig"})
    return f"env LD_LIBRARY_PATH='{BUILD}/lib' '{program}'"


@pytest.mark.any_kernel
@pytest.mark.x86_only
def test_the_librarys_example_forwards(guest):
    guest.spawn(f"exec {build_example(guest)} /dev/ilkn1/ch1 /dev/ilkn1/ch1")
    receiver = Traffic(guest, "receive", 1000, nodes(0, [1]), (24, 4096))
    Traffic(guest, "send", 1000, nodes(0, [1]), (24, 4096)).finish()
    assert receiver.finish() == flawless(1000)


@pytest.mark.any_kernel
@pytest.mark.x86_only
def test_errors_name_their_cause(guest):
    limited = "ulimit -l 64; setpriv --bounding-set=-ipc_lock"
    example = f"{build_example(guest)} /dev/ilkn1/ch1 /dev/ilkn1/ch2"
    for command in (example, "ilknctl perf send ilkn0 1"):
        assert "RLIMIT_MEMLOCK" in refusal(guest, f"{limited} {command}")
    assert "RLIMIT_MEMLOCK" in guest.dmesg()
    assert "has a reader or a writer" in refusal(
        guest, f"exec 3</dev/ilkn1/ch1; {example}")


def perf(guest, sender, receiver):
    result = guest.run(f"{sender} > /dev/null & "
                       f"ilknctl -j perf receive ilkn1 {receiver}",
                       check=False)
    totals = json.loads(result.stdout)
    return result.returncode, *(totals[key] for key in (
        "packets", "gaps", "missing", "damaged"))


@pytest.mark.any_kernel
def test_perf(guest):
    for channels, size, count, ways in (
            ("1", 9, 2000, ("", "copy")), ("2-4", 1500, 600, ("copy", "")),
            ("5", 65533, 40, ("", "")), ("1", 9, 20000, ("packed", "batch")),
            ("2-4", 1500, 300, ("batch", "packed")),
            ("5", 65533, 20, ("packed", "packed"))):
        options = [f"{channels} size {size} count {count} {way}"
                   for way in ways]
        packets = count * (3 if "-" in channels else 1)
        assert perf(guest, f"ilknctl perf send ilkn0 {options[0]}",
                    options[1]) == (0, packets, 0, 0, 0)

    # Packet 2 of channel 6, then a packet of the wrong channel
    label = r"printf '\2\0\0\0\0\0\6\0' > /dev/ilkn0/ch6"
    assert perf(guest, f"({label}; printf 12345678 > /dev/ilkn0/ch6)",
                "6 size 8 count 4") == (3, 1, 0, 2, 1)
    wrong_word = r"printf '\0\0\0\0\0\0\7\0x' > /dev/ilkn0/ch7"
    assert perf(guest, f"({wrong_word})",
                "7 size 9 count 1") == (3, 0, 0, 0, 1)


@pytest.mark.any_kernel
@pytest.mark.parametrize("way", ["", "copy"])
def test_perf_ends_on_time_when_the_sizes_differ(guest, way):
    guest.spawn("exec ilknctl perf send ilkn0 1 size 3000")
    result = guest.run(f"ilknctl perf receive ilkn1 1 time 0.1 {way}",
                       check=False, timeout=20)
    assert result.returncode == 3 and result.stdout.startswith("packets 0 ")
    assert result.stderr.count("has 3000 bytes, but size is 1500") == 1


@pytest.mark.any_kernel
def test_perf_ends_on_time_when_only_gaps_come(guest):
    guest.run("ilknctl channel set ilkn1 1 max-packet 1000")
    assert "1500 bytes is more than channel 1's max-packet 1000" in guest.run(
        "ilknctl perf receive ilkn1 1 time 0.1", False, timeout=20).stderr

    guest.spawn("exec ilknctl perf send ilkn0 1")
    result = guest.run("ilknctl -j perf receive ilkn1 1 size 1000 time 0.1",
                       check=False, timeout=20)
    assert result.returncode == 3 and json.loads(result.stdout)["gaps"]


@pytest.mark.any_kernel
def test_perf_says_what_it_waits_for(guest):
    sender = guest.spawn("exec ilknctl perf send ilkn0 1 time 0.1")
    receiver = guest.spawn("exec ilknctl perf receive ilkn1 2 count 1")
    sender.wait_for_output("waiting for channel 1 to take", timeout=20)
    receiver.wait_for_output("waiting for packets on channel 2", timeout=20)
