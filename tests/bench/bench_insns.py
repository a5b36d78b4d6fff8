# SPDX-License-Identifier: GPL-2.0
"""The guest's instructions for each packet, with every card."""

import bisect
import dataclasses
import subprocess
import tempfile
import time
from array import array
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

from bench_guest import OURS, Bench, settings
from vm import products, qemu_build, qemu_source
from vm.architecture import AMD64
from vm.machine import Machine
from vm.paths import BUILD
from vm.testing.guest import Guest

KEYS = ("insns_rx", "insns_tx", "insns_tcp")
SENDER, RECEIVER = 0, 1
# With less than 100 us left until the next burst, pktgen would spin.
BURST, BURST_NS = 32, 1000000
TCP_BYTES, TCP_BLOCK = 96 << 20, 128 << 10
# Every driver calls this once for each packet.
PER_PACKET = "dev_gro_receive"
# In a struct block of the plugin's, as 64-bit words
ADDRESS, ENTRIES, INSTRUCTIONS, BLOCK = 0, 1, 2, 4
BOOT_SECONDS = 300
PROFILE = BUILD / "bench-profile.txt"
PROFILE_LINES = 100


def _build_plugin(version, folder):
    plugin = folder / "insns.so"
    tree = qemu_build.SharedTree(qemu_source.choose(version), AMD64)
    glib = subprocess.check_output(["pkg-config", "--cflags", "glib-2.0"],
                                   text=True).split()
    subprocess.run(["cc", "-O2", "-Wall", "-Werror", "-shared", "-fPIC", *glib,
                    f"-I{tree.source}/include/qemu", "-o", plugin,
                    Path(__file__).with_name("insns.c")], check=True)
    return plugin


class Counts:
    """What the plugin has counted, by vCPU and function."""

    def __init__(self, guest, path):
        self._guest, self._path = guest, path
        text = guest.run("grep -i ' t ' /proc/kallsyms", timeout=300).stdout
        symbols = sorted(
            (int(address, 16), " ".join(name))
            for address, _, *name in map(str.split, text.splitlines()))
        self._starts = [address for address, _ in symbols]
        self._names = ["user space", *(name for _, name in symbols)]

    def _read(self):
        words = array("Q")
        self._guest.qmp("stop")
        with self._path.open("rb") as file:
            words.fromfile(file, BLOCK)
            words.fromfile(file, BLOCK * (words[ADDRESS] - 1))
        self._guest.qmp("cont")
        return words

    def during(self, action):
        """Return each vCPU's counts, and how many packets were received."""
        before = self._read()
        action()
        after = self._read()
        before.extend([0] * (len(after) - len(before)))
        counts, packets = [Counter(), Counter()], 0
        for at in range(BLOCK, len(after), BLOCK):
            if entries := after[at + ENTRIES] - before[at + ENTRIES]:
                place = bisect.bisect(self._starts, after[at + ADDRESS])
                name = self._names[place]
                for word, count in enumerate(counts, at + INSTRUCTIONS):
                    count[name] += after[word] - before[word]
                if name == PER_PACKET and \
                        after[at + ADDRESS] == self._starts[place - 1]:
                    packets += entries
        return counts, packets


class Loads:
    """Each returns instructions by function, and the units to divide by."""

    def __init__(self, guest, counts, seconds):
        self.guest, self.bench = guest, Bench(guest, seconds)
        self.counts = Counts(guest, counts)

    def small_packets(self, card):
        """The count is of the middle of the run, when nothing else runs."""
        self.bench.use_a_cpu_for_each_end(card)
        self.guest.run(f"""ip -n ns1 link set {card} promisc on
            ip netns exec ns0 sh -ec 'cd /proc/net/pktgen
                echo add_device {card} > kpktgend_{SENDER}
                for setting in "count 0" "pkt_size 60" "burst {BURST}" \
                        "delay {BURST_NS}" "dst 10.9.9.9" "flag NO_TIMESTAMP" \
                        "dst_mac 02:00:00:00:00:09"; do
                    echo "$setting" > {card}
                done'""")
        pktgen = self.guest.spawn("exec ip netns exec ns0 sh -c 'echo ready; "
                                  "echo start > /proc/net/pktgen/pgctrl'")
        pktgen.wait_for_output("ready")
        time.sleep(1)
        counts, packets = self.counts.during(
            lambda: time.sleep(self.bench.seconds))
        pktgen.kill()
        self.guest.run(f"""ip -n ns1 link set {card} promisc off
            ip netns exec ns0 sh -c \
                'echo rem_device_all > /proc/net/pktgen/kpktgend_{SENDER}'""")
        return {"insns_tx": (counts[SENDER], packets),
                "insns_rx": (counts[RECEIVER], packets)}

    def tcp(self, card):
        """A run of one block shows what it takes to start and to end."""
        def send(size):
            (sender, receiver), _ = self.counts.during(
                lambda: self.guest.run(f"{iperf3} {size}", timeout=300))
            return sender + receiver

        far = self.bench.use_a_cpu_for_each_end(card)
        iperf3 = (f"ip netns exec ns0 iperf3 -i 0 -A {SENDER},{RECEIVER} "
                  f"-c {far} -n")
        # Pools and caches fill during this.
        send(TCP_BYTES // 4)
        counts = send(TCP_BLOCK + TCP_BYTES)
        counts.subtract(send(TCP_BLOCK))
        return {"insns_tcp": (counts, TCP_BYTES / 1000)}


def _write_profiles(profiles):
    with PROFILE.open("w") as file:
        for (key, card), (counts, units) in sorted(profiles.items()):
            print(f"{key} {card}: {counts.total() / units:.1f}", file=file)
            for name, count in counts.most_common(PROFILE_LINES):
                print(f"{count / units:10.1f}  {name}", file=file)


def _run_rounds(loads, arguments):
    samples, profiles = defaultdict(lambda: defaultdict(list)), {}
    wanted = set(arguments.only)
    chosen = [load for load, keys in ((loads.small_packets, KEYS[:2]),
                                      (loads.tcp, KEYS[2:]))
              if wanted & set(keys)]
    for number in range(arguments.insns_rounds):
        print(f"==> Counting instructions, round {number + 1}", flush=True)
        for card in OURS, *arguments.peers:
            for load in chosen:
                for key, (counts, units) in load(card).items():
                    samples[key][card].append(counts.total() / units)
                    profiles[key, card] = counts, units
    _write_profiles(profiles)
    return samples


def measure(arguments):
    """Return each key's figures for each card, with ours first."""
    built = products.build(arguments.kernel, arguments.qemu)
    with tempfile.TemporaryDirectory() as name:
        folder, plain = Path(name), settings(arguments.kernel)
        # The guest's clock then follows its instructions, so that ticks and
        # moderation have the share that they would on a real CPU.
        counting = dataclasses.replace(plain, qemu_arguments=(
            *plain.qemu_arguments, "-accel", "tcg,thread=single",
            "-icount", "shift=0", "-plugin",
            f"{_build_plugin(arguments.qemu, folder)},counts={folder}/counts"))
        with closing(Machine(built, counting, folder)) as machine:
            machine.wait_for_boot(BOOT_SECONDS)
            guest = Guest(machine, arguments.kernel, folder)
            machine.load_module()
            samples = _run_rounds(
                Loads(guest, folder / "counts", arguments.seconds), arguments)
            assert not guest.complaints(), guest.complaints()
    return samples
