# SPDX-License-Identifier: GPL-2.0
"""ilkn-rtl, "ilkn-vm --rtl" and the cable's example, as users run them."""

import subprocess
from pathlib import Path

import pytest

from card_host import PATIENCE
from harness.contract import hw
from served_card import connect, until
from vm import products
from vm.errors import QmpError
from vm.paths import CHECKOUT
from vm.steps import run_quietly

ILKN_VM = CHECKOUT / "tools/ilkn-vm"


def refusal(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 2
    return result.stderr


@pytest.mark.parametrize("options, cause", [
    ([], "give the card's socket"),
    (["--set=stalls=91", "a"], "stalls takes a number from 0 to 90, not '91'"),
    (["--set=cut=4", "a"], "lane 4 does not exist"),
    (["--set=lie=none", "a"], "the RTL card has no property 'lie'"),
    (["--set=cycles=1", "a"], "cycles cannot be set"),
    (["--set=stalls", "a"], "'stalls' is not PROPERTY=VALUE"),
    (["--listen=b", "--connect=c", "a"], "a card has one cable"),
    (["no/such/folder"], "cannot listen on no/such/folder")])
def test_ilkn_rtl_names_what_is_wrong(rtl, tmp_path, options, cause):
    assert cause in refusal(rtl, *options, cwd=tmp_path)


@pytest.mark.parametrize("options, cause", [
    (["--card", "lanes=5"], "lanes=5: the RTL card can have 1, 2, 3, 4"),
    (["--card-a", "fifo-size=16K"], "the RTL card can have 32768,"),
    (["--card-a", "queues="], "queues=: the RTL card can have 2,"),
    (["--qemu", "7.2"], "--rtl needs vfio-user")])
def test_ilkn_vm_names_what_is_wrong(options, cause):
    assert cause in refusal(ILKN_VM, "--rtl", *options, "--", "true")


def test_a_refused_property_changes_nothing(serve):
    server = serve("--set=skew=1:100")
    with pytest.raises(QmpError, match="skew '1:5000'"):
        server.set_property("a", "skew", "1:5000")
    assert server.get_property("a", "skew") == "1:100"


def test_a_peer_that_is_no_cable_is_dropped(serve):
    server = serve("--listen=cable")
    with connect(server.folder / "cable") as peer:
        peer.sendall(b"GET / HTTP/1.1\r\n\r\n")
        server.expect_message("not an Interlaken cable")
    assert server.card().read(hw.REG_ID) == hw.ID_MAGIC


@pytest.mark.timeout(300)
@pytest.mark.slow_rtl
@pytest.mark.builds("lanes=1")
def test_ilkn_vm_boots_it_with_one_lane(rtl):
    output = run_quietly([ILKN_VM, "--rtl", "--card", "lanes=1", "--", "sh",
                          "-ec", """ethtool -t ilkn0 offline
        ilknctl perf send ilkn0 1 count 200 > /dev/null &
        ilknctl perf receive ilkn1 1 count 200"""])
    assert "The test result is PASS" in output
    assert "gaps 0 missing 0 damaged 0" in output


@pytest.mark.timeout(300)
@pytest.mark.slow_rtl
@pytest.mark.parametrize("near, far", [
    ("--listen", "until [ -S cable ]; do sleep 0.1; done; "
     "exec ilkn-wire peer --echo --connect cable"),
    ("--connect", "exec ilkn-wire peer --echo --listen cable")],
    ids=["listen", "connect"])
def test_ilkn_vm_gives_it_the_users_cable(rtl, tmp_path, near, far):
    peer = subprocess.Popen(["sh", "-c", far], cwd=tmp_path)
    try:
        output = run_quietly([ILKN_VM, "--rtl", near, "cable", "--", "sh",
                              "-ec", """test ! -e /dev/ilkn1
            ilknctl perf send ilkn0 1 count 200 > /dev/null &
            ilknctl perf receive ilkn0 1 count 200"""], tmp_path)
    finally:
        peer.kill()
        peer.wait()
    assert "gaps 0 missing 0 damaged 0" in output


@pytest.mark.timeout(300)
@pytest.mark.parametrize("simulator", [
    pytest.param("verilator", marks=pytest.mark.slow_rtl), "icarus"])
def test_the_cable_carries_out_of_band_signals(simulator):
    """The manual runs the example with flow control in band."""
    simulation = f"build/fpga/loopback-{simulator}"
    products.make(simulation)
    result = subprocess.run(
        ["tools/fpga/cable/run-example", simulation, "ilkn-wire",
         "--out-of-band"], cwd=CHECKOUT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "received=1000 received-bad=0" in result.stderr
    assert "the peer has left" in result.stdout


def test_a_signal_ends_icarus_while_it_waits_for_a_peer(rtl, tmp_path):
    simulation = subprocess.Popen(
        [CHECKOUT / "build/fpga/loopback-icarus", "+cable_listen=cable"],
        cwd=tmp_path)
    status = Path(f"/proc/{simulation.pid}/status")
    try:
        until((tmp_path / "cable").exists)
        until(lambda: "(sleeping)" in status.read_text())
        simulation.terminate()
        assert simulation.wait(PATIENCE) == 0
    finally:
        simulation.kill()
    assert not (tmp_path / "cable").exists()
