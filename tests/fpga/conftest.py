# SPDX-License-Identifier: GPL-2.0
"""The RTL, served by ilkn-rtl. "make test-rtl" adds the slow tests."""

from contextlib import ExitStack, closing

import pytest

pytest.register_assert_rewrite("card_driver", "card_traffic", "served_card")

from rtl_streams import Player  # noqa: E402
from served_card import Server  # noqa: E402
from vm import rtl as rtl_card  # noqa: E402
from vm.settings import parse_properties  # noqa: E402


def pytest_generate_tests(metafunc):
    if "rtl" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("builds")
        metafunc.parametrize("rtl", marker.args if marker else ["lanes=4"],
                             indirect=True)


@pytest.fixture
def rtl(request):
    """The program for some card properties, which has been built."""
    return rtl_card.program(parse_properties(request.param))


@pytest.fixture
def serve(rtl, tmp_path_factory):
    """Starts it. Whatever its bridge warns of fails the test."""
    servers = []

    def start(*options, program=rtl):
        servers.append(Server(program, tmp_path_factory.mktemp("rtl") / "0",
                              [*options, "a"]))
        return servers[-1]

    yield start
    for server in servers:
        assert (server.close(), server.messages()) == (0, [])


@pytest.fixture
def player(serve, rtl):
    with ExitStack() as players:
        def start(lanes, *options, program=rtl, **settings):
            server = serve("--listen=cable", *options, program=program)
            return players.enter_context(
                closing(Player(server, lanes, **settings)))

        yield start
