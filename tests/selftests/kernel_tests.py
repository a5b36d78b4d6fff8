# SPDX-License-Identifier: GPL-2.0
"""The kernel's own tests, built in the cache from its source."""

from pathlib import Path
from zlib import crc32

from vm import debian
from vm.files import locked, make_empty_folder
from vm.kernel import DEBIAN_RELEASE
from vm.paths import cache_folder
from vm.steps import PARALLEL, run_quietly

SOURCE_PACKAGE = "linux-source-6.12"
PARTS = ("tools", "scripts", "kernel/bpf", "Documentation/netlink")
# The tests' own Makefile would first build every BPF test there is.
BUILD = f"""
    mkdir -p out; out=$PWD/out tools=$PWD/tools
    make {PARALLEL} -C tools/bpf/bpftool OUTPUT=$out/ bootstrap
    cd tools/testing/selftests
    cc -O2 -D_GNU_SOURCE -I. -o net/lib/csum net/lib/csum.c
    cd bpf
    includes="-I. -I$out -I$out/bootstrap/libbpf/include -I$tools/include/uapi"
    clang -g -O2 --target=bpf $includes -I/usr/include/$(cc -print-multiarch) \
        -c progs/xsk_xdp_progs.c -o $out/xsk_xdp_progs.bpf.o
    $out/bootstrap/bpftool gen skeleton $out/xsk_xdp_progs.bpf.o \
        name xsk_xdp_progs > $out/xsk_xdp_progs.skel.h
    cc -O1 -D_GNU_SOURCE -I$tools/include $includes -I$tools/lib \
        -o xskxceiver xskxceiver.c xsk.c network_helpers.c \
        $tools/lib/find_bit.c $out/bootstrap/libbpf/libbpf.a -lelf -lz -pthread
"""


def _mend_libraries(root, folder):
    # ynl refuses a link type that it does not know; upstream, we would add it.
    spec = root / "Documentation/netlink/specs/rt_link.yaml"
    formats = "    name: linkinfo-data-msg\n    formats:\n"
    spec.write_text(spec.read_text().replace(
        formats, f"{formats}      - value: ilkn\n"))
    # The stable series took csum.py's use of this, but not the attribute.
    with open(folder / "drivers/net/lib/py/env.py", "a") as library:
        library.write('NetDrvEpEnv.remote_ifname = "ilkn1.5"\n')


def _mend_xskxceiver(folder):
    # It takes back the buffers of a packet that a batch has cut, but not the
    # count, and so expects the next packet when it reads them again.
    source, cut = folder / "bpf/xskxceiver.c", "frags_processed -= nb_frags;"
    before, after = source.read_text().split(cut)
    source.write_text(
        f"{before}{cut} pkt_stream->current_pkt_nb--; pkts_sent--;{after}")


def fetch():
    """Return the folder tools/testing/selftests."""
    root = cache_folder() / "selftests"
    folder = root / "tools/testing/selftests"
    archive = root / f"usr/src/{SOURCE_PACKAGE}.tar.xz"
    stamp = root / f"unpacked-{crc32(Path(__file__).read_bytes()):08x}"
    with locked(root):
        if not stamp.exists():
            make_empty_folder(root)
            debian.release(DEBIAN_RELEASE).unpack([SOURCE_PACKAGE], root)
            run_quietly(["tar", "--extract", "--strip-components=1", "--file",
                         archive, *(f"{SOURCE_PACKAGE}/{part}"
                                    for part in PARTS)], root)
            archive.unlink()
            _mend_libraries(root, folder)
            _mend_xskxceiver(folder)
            stamp.touch()
        if not (folder / "bpf/xskxceiver").exists():
            run_quietly(["sh", "-ec", BUILD], root)
    return folder
