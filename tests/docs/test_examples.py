# SPDX-License-Identifier: GPL-2.0
"""Every example in the manual prints what its page shows."""

import pytest

from example_runner import Reader, needs_a_guest
from examples import BadExample, find_examples
from harness.wireshark import NOBODY
from vm import products
from vm.paths import CHECKOUT
from vm.settings import Settings

PAGES = ["README.md", *sorted(
    str(path.relative_to(CHECKOUT))
    for path in (CHECKOUT / "Documentation").rglob("*.rst"))]
# A reader is not root, for whom Debian 13's Wireshark runs no Lua.
NOT_AS_ROOT = (f"$( ((UID)) || echo setpriv --reuid {NOBODY} --regid {NOBODY} "
               "--clear-groups --inh-caps +dac_override "
               "--ambient-caps +dac_override)")


def examples_of(page):
    return find_examples((CHECKOUT / page).read_text(), page.endswith(".md"))


def pages_with_commands(in_guest):
    for page in PAGES:
        try:
            examples = examples_of(page)
        except BadExample:
            continue  # test_every_block_is_run_or_marked reports it.
        if (any(example.commands for example in examples)
                and needs_a_guest(examples) == in_guest):
            yield page


@pytest.fixture(scope="module")
def follow(pytestconfig):
    version = pytestconfig.option.qemu
    # Otherwise ilkn-vm would print its progress among the output.
    qemu = products.build(Settings().kernel, version).qemu

    def rewrite(text):
        text = text.replace("tshark ", f"{NOT_AS_ROOT} tshark ")
        if version:
            text = text.replace("tools/ilkn-vm ",
                                f"tools/ilkn-vm --qemu {version} ")
        return text.replace("build/qemu-7.2/", f"{qemu.parent}/")

    def follow(page, folder, guest=None):
        for name in ("Makefile", "build", "qemu-device", "tests", "tools",
                     "uapi"):
            (folder / name).symlink_to(CHECKOUT / name)
        with Reader(folder, guest, rewrite) as reader:
            reports = reader.follow(examples_of(page))
        if reports:
            pytest.fail("\n".join(f"{page}, {report}" for report in reports),
                        pytrace=False)

    return follow


@pytest.mark.parametrize("page", PAGES)
def test_every_block_is_run_or_marked(page):
    examples_of(page)


@pytest.mark.timeout(300)
@pytest.mark.usefixtures("qemu_binary")
@pytest.mark.parametrize("page", list(pages_with_commands(in_guest=False)))
def test_page_on_the_host(page, tmp_path, follow):
    follow(page, tmp_path)


@pytest.mark.timeout(300)
@pytest.mark.any_kernel
@pytest.mark.parametrize("page", list(pages_with_commands(in_guest=True)))
def test_page_with_a_guest(page, guest, follow):
    guest.may_miss_bars = page.endswith("/reprogramming.rst")
    follow(page, guest.shared, guest)
