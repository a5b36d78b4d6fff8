# SPDX-License-Identifier: GPL-2.0
"""Parts of a release with parts of today.

A release's own guest tests stand for its users' scripts and programs.
"""

import re
import subprocess
import sys
import tempfile
from collections import namedtuple
from pathlib import Path

import pytest

from cards import Traffic, eventually, flawless, nodes
from release_build import build_qemu, check_out
from releases import each_release
from vm import products
from vm.files import make_empty_folder
from vm.paths import BUILD, CHECKOUT

KERNEL = "6.1"
# What the socket cable's test boots at the other end
SECOND_KERNEL = "6.12"
# Which parts are today's
Mix = namedtuple("Mix", "tools driver card")
MIXES = {
    "released-tools-on-new-driver": Mix(tools=False, driver=True, card=True),
    "released-driver-on-new-card": Mix(tools=False, driver=False, card=True),
    "new-driver-on-released-card": Mix(tools=True, driver=True, card=False),
    # As between an upgrade and the next time that the module is loaded
    "new-tools-on-released-driver": Mix(tools=True, driver=False, card=True),
}

# The first of these to run builds the release.
pytestmark = [each_release, pytest.mark.timeout(1800)]


def todays_tools(tree):
    """Return a build folder of today's tools, and the release's tests."""
    folder = tree / "mixed"
    make_empty_folder(folder)
    for name, source in (("bin", BUILD), ("lib", BUILD), ("python", BUILD),
                         ("tests", tree / "build")):
        (folder / name).symlink_to(source / name)
    return folder


@pytest.fixture
def short_path():
    """Below tmp_path, another pytest's folders are too long for a socket."""
    with tempfile.TemporaryDirectory() as folder:
        yield folder


@pytest.mark.parametrize("name", MIXES)
def test_releases_own_tests_pass(release, name, pytestconfig, short_path):
    tree, mix, options = check_out(release), MIXES[name], pytestconfig.option
    today = products.build(KERNEL, options.qemu)
    qemu = today.qemu if mix.card else build_qemu(tree, options.qemu)
    arguments = [f"--with-qemu={qemu}"]
    if mix.driver:
        if options.whole_releases:
            products.build(SECOND_KERNEL, options.qemu)
        arguments.append(f"--with-driver={BUILD}")
    if mix.tools:
        arguments.append(f"--with-programs={todays_tools(tree)}")
    tests = [""] if options.whole_releases else release.quick_tests
    # A guest sees the folder that it starts in, and so both trees.
    result = subprocess.run(
        ["env", f"PYTHONPATH={Path(__file__).parent}", sys.executable,
         "-m", "pytest", "-c", tree / "tests/pytest.ini",
         "-p", "replace_parts", f"--kernel={KERNEL}",
         f"--basetemp={short_path}/release", *arguments,
         *(f"--deselect=guest/{test}" for test in release.outdated),
         *(f"{tree}/tests/guest/{test}" for test in tests)],
        cwd=CHECKOUT, text=True, stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT)
    print(result.stdout)
    assert result.returncode == 0
    assert re.match(r"[1-9]\d* passed", result.stdout.splitlines()[-1])


@pytest.mark.kernels(KERNEL)
@pytest.mark.x86_only
@pytest.mark.parametrize("library", ["released-library", "new-library"])
def test_program_built_with_the_released_library(release, library, guest):
    tree, program = check_out(release), guest.shared / "forward"
    subprocess.run(["cc", "-o", program, tree / "tools/lib/example.c",
                    f"-I{tree}/build/include", f"-L{tree}/build/lib",
                    "-lilkn"], check=True)
    folder = (BUILD if library == "new-library" else tree / "build") / "lib"
    forwarder = guest.spawn(f"LD_BIND_NOW=1 LD_LIBRARY_PATH='{folder}' "
                            f"exec '{program}' /dev/ilkn1/ch1 /dev/ilkn1/ch1")
    receiver = Traffic(guest, "receive", 300, nodes(0, [1]), (24, 4096))
    Traffic(guest, "send", 300, nodes(0, [1]), (24, 4096)).finish()
    assert receiver.finish(timeout=60) == flawless(300), forwarder.stderr
    assert f"{folder}/libilkn.so" in guest.run(
        f"cat /proc/{forwarder.pid}/maps").stdout


def test_library_keeps_each_symbol_at_its_version(release):
    def symbols(build):
        return set(subprocess.check_output(
            ["nm", "--dynamic", "--defined-only", "--just-symbols",
             build / "lib/libilkn.so.1"], text=True)
            .replace("@@", "@").split())

    released = symbols(check_out(release) / "build")
    assert released and released <= symbols(BUILD)


def test_shortened_commands_keep_their_meaning(release):
    def help_of(build, *words):
        return subprocess.run([build / "bin/ilknctl", *words, "help"],
                              capture_output=True, text=True).stdout

    def meaning(build, word):
        return re.findall(r"ilknctl ([a-z]+)", help_of(build, word))[:1]

    released = check_out(release) / "build"
    names = re.findall(r"^  ([a-z]+)", help_of(released), re.MULTILINE)
    meanings = {name[:length]: meaning(released, name[:length])
                for name in names for length in range(1, len(name))}
    assert meanings["d"] == ["diagnose"]
    for word, before in meanings.items():
        assert not before or before == meaning(BUILD, word), word


def is_listening(path):
    return subprocess.check_output(["ss", "-Hxl", "src", path])


@pytest.mark.parametrize("listener", ["released", "new"])
def test_socket_cable_joins_the_two(release, listener, tmp_path):
    ends = [check_out(release) / "build/bin/ilkn-wire",
            BUILD / "bin/ilkn-wire"]
    listens, connects = ends if listener == "released" else reversed(ends)
    cable = tmp_path / "cable"
    with subprocess.Popen([listens, "peer", "--listen", cable,
                           "--echo"]) as echo:
        try:
            eventually(lambda: is_listening(cable))
            subprocess.run([connects, "peer", "--connect", cable, "--send",
                            "0-7", "--count", "100", "--expect", "800"],
                           check=True, timeout=60)
        finally:
            echo.terminate()
