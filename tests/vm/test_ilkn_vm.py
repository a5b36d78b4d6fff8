# SPDX-License-Identifier: GPL-2.0
"""tools/ilkn-vm as its users call it. Each boot checks as much as it can."""

import os
import pty
import select
import signal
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
    def run(*arguments, input=b"", **options):
        return subprocess.run([*command_line, *arguments], input=input,
                              capture_output=True, **options)
    return run


def test_command_gets_its_arguments_streams_and_folders(ilkn_vm, tmp_path):
    start, out = tmp_path / "it's, $here", tmp_path / "out, 100%"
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
    result = ilkn_vm("--out", out, "--qemu-args", "-d cpu_reset",
                     "--card-a", f"record={out}/a.dump".replace(",", ",,"),
                     "--", "sh", "-c", script, "sh", *awkward,
                     input=data, cwd=start)
    assert result.returncode == 42, result.stderr
    assert result.stdout == data
    # Messages about building may come first.
    assert result.stderr.endswith(("\0".join(awkward) + "\0").encode())
    assert (out / "copy").read_text() == "from the host\n"
    assert (out / "links").read_text().split() == ["ilkn0", "ilkn1", "lo"]
    assert (out / "console.log").read_text().count("link is up") == 2
    assert "CPU Reset" in (out / "guest-errors.log").read_text()
    assert (out / "a.dump").stat().st_size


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


@pytest.mark.timeout(600)
def test_own_kernel_and_more_arguments(ilkn_vm, tmp_path):
    """Its first run copies and indexes all of the kernel's modules."""
    linux = kernel.fetch("6.12")
    result = ilkn_vm("--kernel", linux.packed_image, "--append", "ours=1",
                     "--qemu-args", "-smp 1 -smbios 'type=1,product=my rig'",
                     "--qemu-args", "-append ours=2 -global typo.x=1",
                     "--", "sh", "-c", f"""uname -r; nproc; ls /sys/class/net
                     grep -o ours=. /proc/cmdline
                     ilkn-fault a record={tmp_path}/dump
                     cat /sys/class/dmi/id/product_name""")
    assert result.stdout.decode().splitlines() == [
        linux.release, "1", "ilkn0", "ilkn1", "lo", "ours=1", "ours=2",
        "my rig"], result.stderr
    assert b"record needs ilkn-vm --out" in result.stderr
    assert not (tmp_path / "dump").exists()
    # QEMU only warns of an argument that it has no use for.
    assert b"typo.x has invalid class name" in result.stderr


@pytest.mark.parametrize("arguments, cause", [
    ("-accel kvm", "kvm"), ("--accel kvm", "kvm"), ("-enable-kvm", "kvm"),
    ("-machine accel=kvm", "kvm"), ("-accel tcg,thread=typo", "typo")])
def test_users_accelerator_is_the_only_one(ilkn_vm, arguments, cause):
    """The QEMU that ilkn-vm builds has no KVM, and so must refuse it."""
    result = ilkn_vm(f"--qemu-args={arguments}", "--", "true")
    assert result.returncode == 125
    assert cause in result.stderr.decode().rpartition("ilkn-vm: ")[2]


def test_iommu_that_the_kernel_does_not_use_is_an_error(ilkn_vm):
    result = ilkn_vm("--iommu", "--append", "intel_iommu=off", "--no-load",
                     "--qemu-args", "-smp 1", "--", "true")
    assert result.returncode == 125
    assert b"--iommu" in result.stderr


@pytest.mark.parametrize("name", ["console.log", "guest-errors.log",
                                  "qemu.log", "a.dump"])
def test_link_left_by_an_earlier_guest_is_not_followed(ilkn_vm, tmp_path,
                                                       name):
    out, kept = tmp_path / "out", tmp_path / "kept"
    out.mkdir()
    kept.write_text("the user's")
    (out / name).symlink_to(kept)
    result = ilkn_vm("--out", out, "--card-a", "record=out/a.dump",
                     "--timeout", "2", "--", "true", cwd=tmp_path)
    assert kept.read_text() == "the user's"
    assert result.returncode == 122
    assert f"{name}: is a symbolic link" in result.stderr.decode()


def test_time_out_has_its_own_status(ilkn_vm):
    def disable_alarms():
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])

    result = ilkn_vm("--timeout", "1", "--", "sleep", "20",
                     preexec_fn=disable_alarms)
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
    (["--out", ""], "is empty"),
    (["--listen", ""], "is empty"),
    (["--connect", ""], "is empty"),
    (["--out", "a", "--out", "b"], "only once"),
    (["--listen", "a", "--listen", "b"], "only once"),
    (["--connect", "a", "--connect", "b"], "only once"),
    (["--out", ".", "--connect", "cable"], "the guest could replace"),
    (["--out", ".", "--listen", "cable"], "the guest could replace"),
    (["--card", "record=dump"], "both cards would record"),
    (["--append", "x" * 2000], "kernel's command line"),
    (["--qemu-args=-daemonize"], "-daemonize"),
    (["--qemu-args=-nographic"], "-nographic"),
    (["--qemu-args", "-readconfig file"], "-readconfig"),
    (["--qemu-args", "-monitor stdio"], "stdio"),
    (["--qemu-args", "-serial mon:stdio"], "stdio"),
    (["--qemu-args", "-chardev id=x,backend=stdio"], "stdio"),
    (["--qemu-args", "-M append=quiet"], "use --append"),
    (["--qemu-args", "-kernel image", "--kernel", "6.1"], "--kernel"),
    (["--qemu-args", "-D log", "--out", "a"], "guest-errors.log"),
    (["--qemu-args", "-trace file=log", "--out", "a"], "guest-errors.log"),
    (["--qemu-args", "-d unimp"], "needs --out"),
    (["--qemu-args", "-trace ilkn_*"], "needs --out"),
])
def test_bad_usage_names_the_cause(arguments, cause, tmp_path):
    result = subprocess.run([ILKN_VM, "--timeout", "0.1", *arguments],
                            cwd=tmp_path, capture_output=True, text=True,
                            stdin=subprocess.DEVNULL)
    assert result.returncode == 2
    assert cause in result.stderr
