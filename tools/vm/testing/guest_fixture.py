# SPDX-License-Identifier: GPL-2.0
"""The guest fixture: tests that ask for the same machine share its boot."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pytest

from .. import products, qemu_choice
from ..errors import VmError
from ..kernel import ARM64_KERNELS, BOOTABLE_KERNELS, DEBUG_KERNEL, KERNELS
from ..machine import Machine
from ..settings import Settings, parse_properties
from .guest import Guest

COMPLAINTS_SHOWN = 20
# Its guests have one CPU, which TCG runs about twice as fast as two.
QUICK_KERNEL = "6.1"
# On the debug kernel, making and deleting 512 nodes would outlast most tests.
FEW_CHANNELS = ("channels=16",)
# In slots of 2 KiB: 256 MiB, for the tests that open every channel
FORCED_BOUNCE_BUFFERS = "swiotlb=131072,force"
ENDS_BOOT = pytest.StashKey[bool]()


def _cards(item: pytest.Item) -> tuple[tuple[str, ...], tuple[str, ...], bool]:
    def unpack(both: str = "", a: str = "", b: str = "", link: bool = True
               ) -> tuple[tuple[str, ...], tuple[str, ...], bool]:
        common = parse_properties(both)
        return common + parse_properties(a), common + parse_properties(b), link

    marker = item.get_closest_marker("cards")
    return unpack(*marker.args, **marker.kwargs) if marker else unpack()


def settings_of(item: pytest.Item) -> Settings | None:
    """Return the machine that a test needs, if it needs one."""
    if not (isinstance(item, pytest.Function)
            and "guest" in item.fixturenames):
        return None
    card_a, card_b, _ = _cards(item)
    kernel = str(item.callspec.params["guest"])
    cpus = 1 if kernel == QUICK_KERNEL else 2
    if kernel == DEBUG_KERNEL and not item.get_closest_marker("cards"):
        if item.get_closest_marker("all_channels"):
            cpus = 1
        else:
            card_a = card_b = FEW_CHANNELS
            cpus = 1 if item.get_closest_marker("any_kernel") else 2
    machine = item.get_closest_marker("machine")
    options = item.config.option
    iommu = ((options.iommu and not item.get_closest_marker("no_iommu"))
             or kernel in ARM64_KERNELS
             or bool(item.get_closest_marker("iommu")))
    common = parse_properties(options.card)
    settings = replace(
        Settings(kernel, iommu, common + card_a, common + card_b, cpus=cpus,
                 kvm=options.accel == "kvm"),
        **(machine.kwargs if machine else {}))
    if not options.swiotlb:
        return settings
    # Behind an IOMMU, nothing would bounce.
    return replace(settings, iommu=False, kernel_arguments=(
        FORCED_BOUNCE_BUFFERS, *settings.kernel_arguments))


def _skip_reason(test: pytest.Item, wanted: tuple[str, ...],
                 kernel: str) -> str:
    """Return why a test cannot run on the kernel of --kernel, if it cannot."""
    if kernel == DEBUG_KERNEL and test.get_closest_marker("debian_only"):
        return "it needs a kernel configured as Debian's are"
    if kernel in ARM64_KERNELS and test.get_closest_marker("x86_only"):
        return "it needs an x86 guest"
    if kernel != DEBUG_KERNEL and wanted == (DEBUG_KERNEL,):
        return "it needs the debug kernel"
    if kernel == QUICK_KERNEL and kernel not in wanted:
        return f"Linux {kernel} lacks what it needs"
    return ""


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "guest" not in metafunc.fixturenames:
        return
    test, options = metafunc.definition, metafunc.config.option
    marker = test.get_closest_marker("kernels")
    kernels = marker.args if marker else KERNELS
    if not kernels or set(kernels) - set(BOOTABLE_KERNELS):
        pytest.fail(f"kernels() takes some of {BOOTABLE_KERNELS}, "
                    f"not {kernels}")
    if options.kernel:
        reason = _skip_reason(test, kernels, options.kernel)
        kernels = (pytest.param(options.kernel, marks=pytest.mark.skipif(
            bool(reason), reason=reason)),)
    elif test.get_closest_marker("any_kernel") and not options.every_kernel:
        kernels = (QUICK_KERNEL,)
    metafunc.parametrize("guest", kernels, indirect=True)


@pytest.hookimpl(hookwrapper=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> Iterator[None]:
    """Give each machine's tests to one worker, the largest groups first."""
    sizes = Counter(map(settings_of, items))
    machines = [settings for settings, _ in sizes.most_common() if settings]
    for item in items:
        if (item.config.option.swiotlb
                and item.get_closest_marker("no_swiotlb")):
            item.add_marker(pytest.mark.skip("it cannot use bounce buffers"))
        settings = settings_of(item)
        if settings and item.config.pluginmanager.hasplugin("xdist"):
            item.add_marker(pytest.mark.xdist_group(
                f"guest{machines.index(settings)}"))
    yield
    items.sort(key=lambda item: [*machines, None].index(settings_of(item)))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if marker := item.get_closest_marker("built_in_card"):
        options = item.config.option
        name = qemu_choice.with_default(options.qemu, options.accel == "kvm")
        if not (qemu_choice.is_built_here(name)
                or qemu_choice.get(name).has_card):
            pytest.skip(f"it needs the built-in card: {marker.args[0]}")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item: pytest.Item,
                            nextitem: pytest.Item | None) -> None:
    item.stash[ENDS_BOOT] = (not nextitem
                             or settings_of(nextitem) != settings_of(item))


class SharedBoot:
    """Keeps at most one machine running."""

    def __init__(self, qemu: str | None,
                 folders: pytest.TempPathFactory) -> None:
        self._qemu = qemu
        self._folders = folders
        self._settings: Settings | None = None
        self._machine: Machine | None = None
        self._out = Path()

    def acquire(self, settings: Settings) -> Guest:
        """Return a guest with no module loaded."""
        if not self._machine or settings != self._settings:
            self.close()
            self._out = self._folders.mktemp("guest")
            built = products.build_for(settings, self._qemu)
            self._machine = Machine(built, settings, self._out)
            self._machine.wait_for_boot()
        # Until it comes back in good order, nobody else may have it.
        self._settings = None
        return Guest(self._machine, settings.kernel,
                     Path(tempfile.mkdtemp(dir=self._out)))

    def release(self, settings: Settings) -> None:
        self._settings = settings

    def close(self) -> None:
        if self._machine:
            self._machine.close()
        self._machine = self._settings = None


@pytest.fixture(scope="session")
def shared_boot(pytestconfig: pytest.Config,
                tmp_path_factory: pytest.TempPathFactory
                ) -> Iterator[SharedBoot]:
    boot = SharedBoot(pytestconfig.option.qemu, tmp_path_factory)
    yield boot
    boot.close()


@pytest.fixture
def guest(request: pytest.FixtureRequest, shared_boot: SharedBoot) -> Guest:
    """A guest whose module has just loaded and trained the link."""
    settings = settings_of(request.node)
    assert settings
    try:
        running = shared_boot.acquire(settings)
    except VmError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None

    def finish() -> None:
        problems = running.finish(request.node.stash[ENDS_BOOT])
        print(running.console())
        # Many kernel warnings come once per boot, so a problem costs a boot.
        if problems:
            pytest.fail("\n".join(problems[:COMPLAINTS_SHOWN]), pytrace=False)
        if running.reusable:
            shared_boot.release(running.machine.settings)

    request.addfinalizer(finish)
    *_, wait_for_link = _cards(request.node)
    try:
        running.machine.load_module(wait_for_link)
    except VmError:
        # An earlier test may have left it broken, and the next would fail too.
        running.reboot_afterwards()
        raise
    return running
