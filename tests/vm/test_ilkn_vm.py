# SPDX-License-Identifier: GPL-2.0
"""tools/ilkn-vm as its users call it. Each boot checks as much as it can."""

import os
import pty
import select
import subprocess

import pytest

from vm import kernel
from vm.paths import CHECKOUT

ILKN_VM = CHECKOUT / "tools/ilkn-vm"


@pytest.fixture
def command_line(pytestconfig, qemu_binary):
    qemu = pytestconfig.option.qemu
    return [ILKN_VM, *([f"--qemu={qemu}"] if qemu else [])]


@pytest.fixture
def ilkn_vm(command_line):
    def run(*arguments, input=b"", cwd=None):
        return subprocess.run([*command_line, *arguments], input=input,
                              cwd=cwd, capture_output=True)
    return run


def test_command_gets_its_arguments_streams_and_folders(ilkn_vm, tmp_path):
    start, out = tmp_path / "it's, $here", tmp_path / "out, put"
    start.mkdir()
    (start / "seen").write_text("from the host\n")
    data = bytes(range(256)) * 2000
    awkward = ["", "two words", "$HOME;*", "--", "'\"\n\\"]
    script = r"""
        printf '%s\0' "$@" >&2
        cat
        cp seen "$ILKN_OUT/copy"
        touch seen 2>/dev/null && exit 1
        touch /tmp/scratch || exit 1
        ls /sys/class/net >"$ILKN_OUT/links"
        sleep 1000 &
        exit 42
    """
    result = ilkn_vm("--out", out, "--", "sh", "-c", script, "sh", *awkward,
                     input=data, cwd=start)
    assert result.returncode == 42, result.stderr
    assert result.stdout == data
    # Messages about building may come first.
    assert result.stderr.endswith(("\0".join(awkward) + "\0").encode())
    assert (out / "copy").read_text() == "from the host\n"
    assert (out / "links").read_text().split() == ["ilkn0", "ilkn1", "lo"]
    assert (out / "console.log").read_text().count("link is up") == 2


def test_shell_has_job_control(command_line):
    terminal, shell_end = pty.openpty()

    def expect(text):
        screen = b""
        while text not in screen:
            assert select.select([terminal], [], [], 60)[0], screen
            screen += os.read(terminal, 4096)

    shell = subprocess.Popen([*command_line, "--no-load"], stdin=shell_end,
                             stdout=shell_end, stderr=shell_end)
    try:
        expect(b"# ")
        os.write(terminal, b"sh -c 'echo a$((1 + 1)); exec sleep 1000'\n")
        expect(b"a2")
        os.write(terminal, b"\x1a")
        expect(b"Stopped")
        os.write(terminal, b"kill -9 %1; wait; ls /sys/module/ilkn\n")
        expect(b"No such file")
        os.write(terminal, b"exit 7\n")
        assert shell.wait(30) == 7
    finally:
        shell.kill()
        os.close(terminal)
        os.close(shell_end)


def test_own_kernel_and_more_arguments(ilkn_vm):
    linux = kernel.fetch("6.12")
    result = ilkn_vm("--kernel", linux.packed_image, "--append", "ours=1",
                     "--qemu-args", "-smp 1 -smbios 'type=1,product=my rig'",
                     "--", "sh", "-c", """uname -r; nproc; ls /sys/class/net
                     grep -o ours=1 /proc/cmdline
                     cat /sys/class/dmi/id/product_name""")
    assert result.stdout.decode().splitlines() == [
        linux.release, "1", "ilkn0", "ilkn1", "lo", "ours=1", "my rig"
    ], result.stderr


def test_time_out_has_its_own_status(ilkn_vm):
    result = ilkn_vm("--timeout", "1", "--", "sleep", "1000")
    assert result.returncode == 124
    assert b"timed out after 1 s" in result.stderr


def test_crash_has_its_own_status_and_shows_the_console(ilkn_vm):
    result = ilkn_vm("--no-load", "--", "sh", "-c",
                     "echo c >/proc/sysrq-trigger")
    assert result.returncode == 123
    assert b"Kernel panic" in result.stderr


@pytest.mark.parametrize("option", ["--card", "--card-a", "--card-b"])
def test_impossible_property_gives_one_message(ilkn_vm, option):
    result = ilkn_vm(option, "lanes=25", "--", "true")
    assert result.returncode == 125
    [message] = [line for line in result.stderr.decode().splitlines()
                 if line.startswith("ilkn-vm: ")]
    assert result.stderr.decode().endswith(message + "\n")
    assert "lanes" in message and "24" in message


@pytest.mark.parametrize("arguments, cause", [
    (["--kernel", "5.4"], "invalid choice: '5.4'"),
    (["--kernel", "/usr"], "a tree with arch/x86/boot/bzImage"),
    (["--qemu-args", "-m '2G"], "No closing quotation"),
    (["--card", "lanes"], "'lanes' is not PROPERTY=VALUE"),
    (["--card", "lanes=1,peer=b"], "'peer' is set by ilkn-vm"),
    (["--timeout", "0"], "'0' is not a number of seconds"),
    (["--timeout", "nan"], "'nan' is not a number of seconds"),
    (["--out", "/dev/null/folder"], "Not a directory"),
    (["ip", "link"], "a command goes after --"),
])
def test_bad_usage_names_the_cause(arguments, cause):
    result = subprocess.run([ILKN_VM, *arguments], capture_output=True,
                            text=True)
    assert result.returncode == 2
    assert cause in result.stderr
