# SPDX-License-Identifier: GPL-2.0
"""Build QEMU with this checkout's card, in a tree that checkouts share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import debian, qemu_source
from .architecture import AMD64, ARM64, Architecture
from .files import (Contents, digest, has_stamp, locked, make_empty_folder,
                    mirror, publish, write_changed)
from .paths import BUILD, cache_folder
from .steps import PARALLEL, announce, run_quietly, run_with_progress

DEVICES = Path(__file__).with_name("qemu-devices.mak")
BOARDS = {AMD64: b"CONFIG_Q35=y\nCONFIG_VTD=y\nCONFIG_HPET=y\n",
          # QEMU 7.2 does not link without the last two.
          ARM64: b"CONFIG_ARM_VIRT=y\nCONFIG_ARM_V7M=y\n"
                 b"CONFIG_ARM_COMPATIBLE_SEMIHOSTING=y\n"}


def _options(target: str, source: qemu_source.Source) -> list[str]:
    return [
        f"--target-list={target}-softmmu", "--without-default-features",
        "--without-default-devices", f"--with-devices-{target}=ilkn",
        "--enable-tcg", "--enable-virtfs", "--enable-attr", "--enable-cap-ng",
        "--enable-trace-backends=log", "--disable-install-blobs",
        "--disable-debug-info", "--disable-qom-cast-debug", "--disable-werror",
        # Debian's source has no firmware; its packages put it here.
        "--firmwarepath=/usr/share/qemu:/usr/share/seabios",
        # The benchmark counts instructions with a plugin.
        *(["--enable-plugins"] if source.name == "10.0" else []),
        *(["--enable-fdt=system"] if target == ARM64.qemu else [])]


class SharedTree:
    """A QEMU source tree and its objects, keyed by what needs a full build."""

    def __init__(self, source: qemu_source.Source,
                 architecture: Architecture = AMD64) -> None:
        self._origin = source
        self._target = architecture.qemu
        self.program = f"qemu-system-{self._target}"
        self.devices = DEVICES.read_bytes() + BOARDS[architecture]
        key = digest(source.identity(), _options(self._target, source))
        self.folder = cache_folder() / f"qemu-{source.name}-{key}"
        self.source = self.folder / "source"
        self.objects = self.folder / "objects"
        self._meson = self.folder / "meson"
        self._env = {
            "PYTHON": "/usr/bin/python3",
            "PYTHONPATH": str(self._meson / "usr/lib/python3/dist-packages")}

    @contextmanager
    def built_with(self, card: Contents) -> Iterator[None]:
        """Build with the given card, and keep other checkouts out."""
        with locked(self.folder):
            self._unpack()
            mirror(self.source / qemu_source.CARD_FOLDER, card)
            self._choose_devices()
            self._configure()
            announce(f"Building QEMU {self._origin.name} with the card")
            # On its own, because meson prints hundreds of lines if it reruns.
            run_quietly(["ninja", "build.ninja"], self.objects, self._env)
            run_with_progress(["ninja", PARALLEL, self.program], self.objects,
                              self._env)
            yield

    def _unpack(self) -> None:
        stamp = self.folder / "unpacked"
        if stamp.exists():
            return
        make_empty_folder(self.folder)
        self._origin.unpack(self.source)
        qemu_source.add_card(self.source)
        # The host's meson may be too old or too new for this QEMU.
        debian.release(self._origin.meson_release).unpack(["meson"],
                                                          self._meson)
        stamp.touch()

    def _choose_devices(self) -> None:
        devices = self.devices
        if qemu_source.version_of(self.source) >= (8, 0):
            devices += b"CONFIG_IGB_PCI_EXPRESS=y\n"
        write_changed(self.source / f"configs/devices/{self._target}-softmmu",
                      {Path("ilkn.mak"): devices})

    def _configure(self) -> None:
        stamp = self.folder / "configured"
        if stamp.exists():
            return
        announce(f"Configuring QEMU {self._origin.name}; "
                 "its first build takes a few minutes")
        if qemu_source.version_of(self.source) >= (8, 1):
            offline = ["--disable-download"]
        else:
            offline = ["--with-git-submodules=ignore",
                       f"--meson={self._meson}/usr/bin/meson"]
        make_empty_folder(self.objects)
        run_quietly([self.source / "configure",
                     *_options(self._target, self._origin), *offline],
                    self.objects, self._env)
        stamp.touch()


def build(version: str | None, architecture: Architecture = AMD64,
          card: Contents | None = None, build_folder: Path = BUILD) -> Path:
    """Return QEMU with a card, by default this checkout's, built if stale."""
    source = qemu_source.choose(version)
    tree = SharedTree(source, architecture)
    folder = build_folder / f"qemu-{source.name}"
    program, stamp = folder / tree.program, folder / f"{tree.program}.inputs"
    with locked(folder):
        card = card or qemu_source.card_files()
        inputs = digest(tree.folder, tree.devices, card)
        if not (program.exists() and has_stamp(stamp, inputs)):
            folder.mkdir(exist_ok=True)
            with tree.built_with(card):
                publish(tree.objects / tree.program, program)
            stamp.write_text(inputs)
    return program
