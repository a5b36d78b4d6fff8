# SPDX-License-Identifier: GPL-2.0
"""Link QEMU's ordinary objects with a card that has ASan and UBSan."""

import argparse
import json
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from . import qemu_source
from .errors import VmError
from .files import (Contents, digest, has_stamp, locked, mirror, read_sources,
                    write_changed)
from .paths import BUILD, CHECKOUT
from .qemu_build import SharedTree
from .steps import PARALLEL, run_quietly

PROGRAM = "qemu-system-x86_64"
SANITIZERS = ["-g", "-O1", "-fsanitize=address,undefined",
              "-fno-sanitize-recover=all", "-fno-omit-frame-pointer",
              "-U_FORTIFY_SOURCE"]
# As shared libraries, gcc's two runtimes do not share one log.
STATIC_RUNTIMES = ["-static-libasan", "-static-libubsan"]
# QEMU chose these for gcc, and clang 14 lacks some.
GCC_ONLY = ("-W", "-ftrivial-auto-var-init", "-fzero-call-used-regs")
FUZZER_FOLDER = "tests/fuzz"
NINJA_RULES = """\
rule compile
  command = $line -MD -MF $out.d -c $in -o $out
  depfile = $out.d
  deps = gcc
rule link
  command = $line -o $out
"""


class Parts:
    """A copy of the shared tree's objects, to link without holding its lock.

    The card's sources are in it as they are in QEMU's tree.
    """

    def __init__(self, folder: Path, source: qemu_source.Source) -> None:
        self.folder = folder
        card = qemu_source.card_files()
        self._copy(SharedTree(source), card)
        mirror(folder / qemu_source.CARD_FOLDER, card)
        self.card_flags: dict[str, list[str]] = {}
        self._link_line: list[str] = []
        self._read_commands()

    def _copy(self, tree: SharedTree, card: Contents) -> None:
        stamp = self.folder / "inputs"
        inputs = digest(tree.folder, tree.devices, [
            content for name, content in card.items()
            if name.suffix not in (".c", ".h", ".inc")])
        if has_stamp(stamp, inputs):
            return
        with tree.built_with(card):
            files = read_sources(tree.objects, "*.[aho]", "*.fa", "*.inc",
                                 "*.syms")
            files[Path("commands.json")] = run_quietly(
                ["ninja", "-t", "compdb", "-x"], tree.objects).encode()
        write_changed(self.folder, files)
        stamp.write_text(inputs)

    def _read_commands(self) -> None:
        replaced = {"-o", PROGRAM}
        for entry in json.loads((self.folder / "commands.json").read_text()):
            _, in_card, name = entry["file"].partition(
                f"/{qemu_source.CARD_FOLDER}/")
            if entry["output"] == PROGRAM:
                self._link_line = shlex.split(entry["command"])[1:]
            elif in_card and name.endswith(".c"):
                words = shlex.split(entry["command"])
                self.card_flags[f"{qemu_source.CARD_FOLDER}/{name}"] = [
                    word for word in words[1:words.index("-MD")]
                    if not word.startswith(GCC_ONLY)]
                replaced.add(entry["output"])
        self._link_line = [word for word in self._link_line
                           if word not in replaced]

    def link(self, name: str, compiler: Sequence[str],
             sources: dict[str, list[str]], own_main: bool = False) -> Path:
        """Compile sources, each with its flags, and link them with QEMU."""
        objects = [f"{name}/{source}.o" for source in sources]
        rest = [word for word in self._link_line if not (
            own_main and word.startswith(f"{PROGRAM}.p/")
            and word.endswith("_main.c.o"))]
        lines = [f"builddir = {name}", NINJA_RULES]
        for output, (source, flags) in zip(objects, sources.items()):
            line = [compiler[0], *flags, *SANITIZERS, *compiler[1:]]
            lines += [f"build {output}: compile {source}",
                      f"  line = {shlex.join(line)}"]
        line = [*compiler, *SANITIZERS, *objects, *rest]
        lines += [f"build {name}/{PROGRAM}: link {' '.join(objects)} | inputs",
                  f"  line = {shlex.join(line)}", ""]
        (self.folder / f"{name}.ninja").write_text("\n".join(lines))
        run_quietly(["ninja", PARALLEL, "-f", f"{name}.ninja"], self.folder)
        return self.folder / name / PROGRAM


def _folder(source: qemu_source.Source) -> Path:
    return BUILD / f"qemu-{source.name}-parts"


def build(version: str | None) -> Path:
    """Return a QEMU whose card has the sanitizers."""
    source = qemu_source.choose(version)
    with locked(_folder(source)):
        parts = Parts(_folder(source), source)
        return parts.link("sanitized", ["gcc", *STATIC_RUNTIMES],
                          parts.card_flags)


def build_fuzzer(version: str | None, compiler: Sequence[str]) -> Path:
    """Return a QEMU that is run by the card's libFuzzer target."""
    source = qemu_source.choose(version)
    files = read_sources(CHECKOUT / FUZZER_FOLDER, "card*.[ch]", "input.[ch]")
    with locked(_folder(source)):
        parts = Parts(_folder(source), source)
        mirror(parts.folder / FUZZER_FOLDER, files)
        flags = [*parts.card_flags[f"{qemu_source.CARD_FOLDER}/card.c"],
                 "-iquote", qemu_source.CARD_FOLDER]
        target = {f"{FUZZER_FOLDER}/{name}": flags for name in files
                  if name.suffix == ".c"}
        return parts.link("fuzzer", compiler, parts.card_flags | target,
                          own_main=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the card's fuzzer.")
    parser.add_argument("--qemu", metavar="VERSION")
    parser.add_argument("compiler", nargs="+", help="clang, with its flags")
    options = parser.parse_args()
    try:
        print(build_fuzzer(options.qemu, options.compiler))
    except VmError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
