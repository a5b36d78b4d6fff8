# SPDX-License-Identifier: GPL-2.0
"""The guest's instructions for each packet, with every card."""

import bisect
import dataclasses
import subprocess
import tempfile
from array import array
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

from bench_guest import OURS, Bench, settings
from cards import ask
from vm import products, qemu_build, qemu_source
from vm.architecture import AMD64
from vm.machine import Machine
from vm.paths import BUILD
from vm.testing.guest import Guest

KEYS = ("insns_rx", "insns_tx", "insns_tcp")
SENDER, RECEIVER = 0, 1
# With less than 100 us left until the next burst, pktgen would spin.
PACKETS, BURST, BURST_NS = 48000, 32, 1000000
TCP_BYTES, TCP_BLOCK = 32 << 20, 128 << 10
BOOT_SECONDS = 300
USER_SPACE = "user space"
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
        self._names = [USER_SPACE, *(name for _, name in symbols)]

    def _read(self):
        words = array("Q")
        with self._path.open("rb") as file:
            words.fromfile(file, 3)
            words.fromfile(file, 3 * (words[0] - 1))
        return words

    def during(self, command):
        before = self._read()
        self._guest.run(command, timeout=300)
        after = self._read()
        before.extend([0] * (len(after) - len(before)))
        counts = [Counter(), Counter()]
        for at in range(3, len(after), 3):
            for cpu, count in enumerate(counts):
                if rise := after[at + 1 + cpu] - before[at + 1 + cpu]:
                    place = bisect.bisect(self._starts, after[at])
                    count[self._names[place]] += rise
        return counts

    def beyond(self, baseline, command):
        """Leave out what it takes to start and end a command."""
        less, counts = self.during(baseline), self.during(command)
        for count, fixed in zip(counts, less):
            count.subtract(fixed)
        return counts


class Loads:
    """Each returns instructions by function, and the units to divide by."""

    def __init__(self, guest, counts):
        self.guest, self.bench = guest, Bench(guest, 0)
        self.counts = Counts(guest, counts)

    def _use(self, card):
        """One CPU does all the sender's work, and one all the receiver's."""
        far = self.bench.use(card)
        for cpu in SENDER, RECEIVER:
            self.guest.run(f"""ip netns exec ns{cpu} sh -c '
                cd -P /sys/class/net/{card}/device
                for irq in $(ls msi_irqs || ls ../msi_irqs); do
                    echo {cpu} > /proc/irq/$irq/smp_affinity_list
                done; true'""")
        return far

    def _received(self, card):
        return ask(self.guest, f"ip -n ns1 -j -s link show {card}"
                   )[0]["stats64"]["rx"]["packets"]

    def small_packets(self, card):
        def pktgen(packets):
            return f"""ip netns exec ns0 sh -ec 'cd /proc/net/pktgen
                echo add_device {card} > kpktgend_{SENDER}
                for setting in "count {packets}" "pkt_size 60" \
                        "burst {BURST}" "delay {BURST_NS}" "dst 10.9.9.9" \
                        "flag NO_TIMESTAMP" "dst_mac 02:00:00:00:00:09"; do
                    echo "$setting" > {card}
                done
                echo start > pgctrl
                echo rem_device_all > kpktgend_{SENDER}'"""

        self._use(card)
        self.guest.run(f"ip -n ns1 link set {card} promisc on")
        before = self._received(card)
        counts = self.counts.beyond(pktgen(BURST), pktgen(BURST + PACKETS))
        received = self._received(card) - before - 2 * BURST
        self.guest.run(f"ip -n ns1 link set {card} promisc off")
        for count in counts:
            del count[USER_SPACE]
        return {"insns_tx": (counts[SENDER], PACKETS),
                "insns_rx": (counts[RECEIVER], received)}

    def tcp(self, card):
        iperf3 = (f"ip netns exec ns0 iperf3 -i 0 -A {SENDER},{RECEIVER} "
                  f"-c {self._use(card)} -n")
        # Pools and caches fill during this.
        self.guest.run(f"{iperf3} {TCP_BYTES // 2}", timeout=300)
        sender, receiver = self.counts.beyond(
            f"{iperf3} {TCP_BLOCK}", f"{iperf3} {TCP_BLOCK + TCP_BYTES}")
        sender.update(receiver)
        return {"insns_tcp": (sender, TCP_BYTES / 1000)}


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
            samples = _run_rounds(Loads(guest, folder / "counts"), arguments)
            assert not guest.complaints(), guest.complaints()
    return samples
