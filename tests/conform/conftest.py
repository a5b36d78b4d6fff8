# SPDX-License-Identifier: GPL-2.0
"""The card under test; see Documentation/hardware/conformance.rst."""

import contextlib

import pytest

pytest.register_assert_rewrite("card_driver", "card_machine", "card_traffic",
                               "conform_setup")

import card_vfio  # noqa: E402
from card_host import Breach, require  # noqa: E402
from card_machine import Machine, device, with_properties  # noqa: E402
from conform_sections import Report, section_of, titles  # noqa: E402
from harness.contract import hw  # noqa: E402

CARDS = pytest.StashKey[list]()


def is_standalone(pluginmanager):
    """Otherwise these tests are a part of "make test"."""
    return not pluginmanager.has_plugin("vm.testing")


def pytest_addoption(parser, pluginmanager):
    # "make test" loads this file late, and then sets only explicit defaults.
    add = parser.getgroup("conformance").addoption
    add("--pci", metavar="ADDRESS", action="append", default=[],
        help="a card that is bound to vfio-pci; a second one is its peer")
    add("--socket", metavar="PATH", action="append", default=[],
        help="a card's vfio-user socket; a second one is its peer")
    add("--qtest", metavar="QEMU", default=None,
        help="a QEMU that has -device ilkn")
    add("--control", metavar="PATH", action="append", default=[],
        help="the cards' control socket, or each card's, for cable faults")
    add("--plug", action="store_true", default=False,
        help="a loopback plug takes the place of near-end loopback")
    add("--dma-errors", action="store_true", default=False,
        help="let a --pci card use addresses that the IOMMU refuses")
    add("--section", metavar="NUMBER", action="append", default=[],
        help="check only this section or chapter of the datasheet")
    add("--fault", metavar="PROPERTY=VALUE", action="append", default=[],
        help="give an emulated card this fault after each reset")
    if is_standalone(pluginmanager):
        add("--card", metavar="PROPERTY=VALUE,...", default="",
            help="the properties of a --qtest card")


def pytest_configure(config):
    config.stash[CARDS] = []
    if is_standalone(config.pluginmanager):
        config.pluginmanager.register(Report())


def check_options(options):
    if sum(map(bool, (options.pci, options.socket, options.qtest))) != 1:
        return "give one of --pci, --socket and --qtest"
    if len(options.pci + options.socket) > 2:
        return "a card has only one peer"
    if options.card and not options.qtest:
        return "--card needs --qtest"
    if len(options.control) > len(options.socket):
        return "each --control needs a --socket"
    if options.fault and not (options.qtest or options.control):
        return "--fault needs --qtest or --control"
    for wanted in options.section:
        if not any(is_within(number, wanted) for number in titles()):
            return f"the datasheet has no section {wanted}"


def pytest_sessionstart(session):
    config, options = session.config, session.config.option
    if not is_standalone(config.pluginmanager) or options.collectonly:
        return
    if problem := check_options(options):
        raise pytest.UsageError(problem)
    try:
        config.stash[CARDS] = [
            *(card_vfio.open_pci(address, options.dma_errors)
              for address in options.pci),
            *map(card_vfio.open_socket, options.socket,
                 options.control * 2 or [None] * 2, "ab")]
    except card_vfio.Unreachable as error:
        raise pytest.UsageError(str(error))


def is_within(number, wanted):
    return f"{number}.".startswith(f"{wanted}.")


def pytest_collection_modifyitems(config, items):
    for item in items:
        if number := section_of(item):
            item.user_properties.append(("section", number))
    if wanted := config.option.section:
        items[:] = [item for item in items if any(
            is_within(section_of(item), number) for number in wanted)]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if not (report.failed and call.excinfo):
        return
    error = call.excinfo.value
    if isinstance(error, OSError) and item.config.stash[CARDS]:
        item.session.shouldfail = f"the card cannot be reached: {error}"
        report.user_properties.append(("broken", None))
        return
    broken = error.section if isinstance(error, Breach) else section_of(item)
    report.user_properties.append(("broken", broken))
    report.sections.append(("the datasheet's section",
                            f"{broken} {titles()[broken]}"))


def prepare(card, faults=()):
    """Follow step 1 of section 15."""
    lies = [fault for fault in faults if fault.startswith("lie=")]
    for fault in faults:
        if fault not in lies:
            card.give(fault)
    identity, version = card.read_many([hw.REG_ID, hw.REG_VERSION])
    require(identity == hw.ID_MAGIC, "4.1", f"REG_ID reads {identity:#x}")
    require(version >> 16 == hw.THIS_MAJOR, "2.4",
            f"REG_VERSION {version:#x} has another major version")
    card.reset()
    card.enable()
    # A reset ends a lie.
    for lie in lies:
        card.give(lie)


@pytest.fixture
def cards(request, tmp_path):
    """The card under test, and its peer if it has one."""
    options = request.config.option
    if cards := request.config.stash[CARDS]:
        yield cards
        for card in cards:
            card.tidy_up()
        return
    qemu = options.qtest or request.getfixturevalue("qemu_binary")
    cabled = options.plug or "pair" in request.fixturenames
    machine = Machine(qemu, tmp_path / "qemu", with_properties(
        device("a") + device("b", "peer=a") * cabled, options.card))
    with contextlib.closing(machine):
        machine.clock_runs = True
        cards = [machine.card(name) for name in "ab"[:1 + cabled]]
        if options.plug:
            cards.pop().start(loopback=hw.HW_LOOPBACK_FAR, calendar=[])
        yield cards
        if errors := machine.guest_errors():
            pytest.fail(f"the card logs misuse: {errors[0]}", pytrace=False)


@pytest.fixture
def card(cards, pytestconfig):
    """A card that has just been reset, with bus mastering on."""
    cards[0].has_plug = pytestconfig.option.plug
    prepare(cards[0], pytestconfig.option.fault)
    return cards[0]


@pytest.fixture
def pair(card, cards):
    if len(cards) < 2:
        pytest.skip("it needs a second card as the peer")
    prepare(cards[1])
    return cards


@pytest.fixture
def faulty(card, pair):
    """A pair whose cable takes the emulator's faults."""
    if not card.monitor:
        pytest.skip("it needs the emulator's cable faults")
    return pair
