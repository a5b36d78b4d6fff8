# SPDX-License-Identifier: GPL-2.0
"""The conformance suite: what it covers, what it skips and what it catches."""

import re
import subprocess
import sys

import pytest

from conform_sections import UNCHECKED, WITHOUT_RULES_FOR_A_CARD, titles
from harness.contract import hw
from served_card import Server
from vm.paths import BUILD, CHECKOUT

COMMAND = [sys.executable, "-m", "pytest", "tests/conform", "-q"]
LEAST_CARD = ("lanes=1,channels=1,queues=1,vectors=1,calendar-size=1,"
              "fifo-size=16K,fixed-metaframe=2048,fixed-burst-max=256,"
              "msix=off,msi=off,coalesce=off,clock=off,checksum=off,"
              "diagnostics=off,drain=off,drops=off,flush=off,capture=off,"
              "oob-settings=off,rx-stamp=off,secondary-queues=0")
ALL_ONES = 0xffffffff

# Each fault of the card, the section to check, and the one that it breaks
FAULTS = [
    ("pulled=on", "4.1", "4.1"),
    (f"stuck=all:{ALL_ONES}", "14.1", "4.1"),
    (f"stuck={hw.REG_ZERO}:1", "4.1", "4.1"),
    (f"stuck={hw.REG_RESET}:{hw.RESET_BUSY}", "14.1", "4.5"),
    (f"stuck={hw.REG_COMMIT}:{hw.COMMIT_BUSY}", "6.4", "7.1"),
    (f"stuck={hw.QUEUE_BASE + hw.RX_RING_BASE + hw.RING_REG_STATUS}:"
     f"{hw.RING_ACTIVE}", "6.4", "10.5"),
    ("lie=length:8", "11.1", "11.1"),
    ("lie=flags:0x4001", "11.1", "11.1"),
    ("lie=record:8", "19.2", "19.1"),
    ("lie=rx-head:100", "11.2", "10.3"),
    ("lie=tx-head:1", "10.3", "10.3"),
    ("lie=queue-event:0x10007", "5.2", "5.2"),
    ("lie=event:0x10000", "5.1", "5.1"),
    ("lose-interrupts=1", "5.4", "5.4"),
    ("wrap-4k=on", "14.9", "14.9"),
]


def conform(*options, status=0):
    result = subprocess.run([*COMMAND, *options], cwd=CHECKOUT,
                            capture_output=True, text=True)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def verdicts(report):
    return {number: verdict for verdict, number in re.findall(
        r"^(ok|skipped|BROKEN) +([\d.]+) ", report, re.M)}


@pytest.fixture
def server(tmp_path_factory):
    server = Server(BUILD / "bin/ilkn-card",
                    tmp_path_factory.mktemp("s") / "0", ["a", "b"])
    yield server
    assert server.close() == 0


def test_every_section_with_rules_passes_over_a_socket(server):
    """So each has a test, and no section is skipped on a whole card."""
    report = conform(*(f"--socket={server.folder / name}" for name in "ab"),
                     f"--control={server.folder / 'control'}")
    assert verdicts(report) == dict.fromkeys(
        set(titles()) - WITHOUT_RULES_FOR_A_CARD - set(UNCHECKED), "ok")
    assert "Broken sections: none" in report


def test_a_lone_card_skips_what_needs_a_peer_or_faults(server):
    report = conform(f"--socket={server.folder / 'a'}", "--section=8.4")
    assert verdicts(report) == {"8.4": "ok"}
    assert "not run: it needs a second card as the peer" in report
    report = conform(*(f"--socket={server.folder / name}" for name in "ab"),
                     "--section=8.4")
    assert "not run: it needs the emulator's cable faults" in report


def test_a_card_that_goes_away_ends_the_run_and_breaks_no_section(server):
    with subprocess.Popen(
            [*COMMAND, f"--socket={server.folder / 'a'}"], cwd=CHECKOUT,
            stdout=subprocess.PIPE, text=True) as suite:
        assert suite.stdout.read(1) == "."
        server.process.terminate()
        server.process.wait()
        report = suite.stdout.read()
    assert suite.returncode == 1
    assert "not run: the card cannot be reached" in report
    assert "The run ended early" in report
    assert "BROKEN" not in report


def test_the_least_card_skips_what_it_leaves_out(qemu_binary):
    report = conform(f"--qtest={qemu_binary}", f"--card={LEAST_CARD}",
                     *(f"--section={number}"
                       for number in "4 7.3 10 12.2 13.2".split()))
    found = verdicts(report)
    assert found["12.2"] == found["13.2"] == "skipped"
    assert {verdict for number, verdict in found.items()
            if number.startswith("10.")} == {"ok"}
    assert "not run: the card lacks FEATURE_CHECKSUM" in report
    assert "not run: the card does not allow SET_METAFRAME 512" in report


def test_a_loopback_plug(qemu_binary):
    assert verdicts(conform(f"--qtest={qemu_binary}", "--plug",
                            "--section=11.4")) == {"11.4": "ok"}


@pytest.mark.parametrize("fault, checked, broken", FAULTS,
                         ids=[fault for fault, *_ in FAULTS])
def test_a_fault_is_caught_and_its_section_named(qemu_binary, fault, checked,
                                                 broken):
    report = conform(f"--qtest={qemu_binary}", f"--fault={fault}",
                     f"--section={checked}", "-x", status=1)
    assert f"Broken sections: {broken}\n" in report
    assert verdicts(report)[broken] == "BROKEN"


def test_every_fault_of_the_card_is_tried():
    manual = (CHECKOUT / "Documentation/emulator/qemu-device.rst").read_text()
    text = manual.split("\nCard faults\n")[1].split("\n===")[0]
    source = (CHECKOUT / "qemu-device/core/defects.c").read_text()
    lies = re.findall(r'\[ILKN_LIE_\w+\] = \{ "([\w-]+)"', source)
    names = re.findall(r"^``([\w-]+)``$", text, re.M)
    assert {fault.split("=")[0] for fault, *_ in FAULTS} == set(names)
    assert {fault[4:].split(":")[0] for fault, *_ in FAULTS
            if fault.startswith("lie=")} == set(lies)


@pytest.mark.parametrize("options, cause", [
    ([], "give one of --pci, --socket and --qtest"),
    (["--qtest=qemu", "--section=99"], "the datasheet has no section 99"),
    (["--socket=build/no.sock"], "build/no.sock: No such file or directory"),
])
def test_bad_options_are_named(options, cause):
    assert conform(*options, status=4).strip() == f"ERROR: {cause}"
