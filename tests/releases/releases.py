# SPDX-License-Identifier: GPL-2.0
"""The releases that today's code must work with. A new one is a new row."""

from dataclasses import dataclass, field
from pathlib import Path

import pytest


@dataclass(frozen=True)
class Release:
    # Also the name of the folder, beside this file, of what it wrote
    name: str
    commit: str
    # Of its own tests/guest, what "make test" runs. They share one boot.
    quick_tests: tuple[str, ...]
    # Its tests that expect a version, a wrong result or no addition, and why
    outdated: dict[str, str] = field(default_factory=dict)

    @property
    def stored(self):
        return Path(__file__).with_name(self.name)


RELEASES = [
    Release(
        "6cf4bb8", "6cf4bb8787d79745894177757ed391a234124022",
        quick_tests=(
            "test_chardev.py::test_cat_dd_and_head",
            "test_ethtool.py::test_self_test[6.1-ilkn0]",
            "test_ilknctl.py::test_anyone_may_read_but_not_change",
            "test_ilknctl.py::test_refusals_name_the_rule_and_change_nothing",
            "test_ilknctl.py::test_save_and_load",
            "test_ilknctl.py::test_calendars",
            "test_ilknctl_record.py::"
            "test_replay_and_record_keep_packets_and_user_bytes",
            "test_ip_plugin.py::test_options_are_set_shown_and_changed",
            "test_netdev.py::test_raw_ip",
            "test_scenarios.py::"
            "test_scenario[6.1-packets-user_byte_and_arrival_time]",
            "test_settings.py::test_burst_sizes_and_metaframe",
        ),
        outdated={
            "test_chardev.py::test_ioctls_are_the_same_for_32_bits":
                "it expects the ioctls' version to be 2",
            "test_scenarios.py::test_scenario[6.1-packets-ioctls_can_grow]":
                "it expects the ioctls' version to be 2",
            "test_netdev.py::test_bad_channels_are_refused":
                "it expects a second queue to be refused",
            "test_ethtool.py::test_link_and_driver":
                "it expects the card's version to be 1.1",
            "test_ethtool.py::test_devlink_info":
                "it expects the card's version to be 1.1",
            "test_ilknctl.py::test_list_and_show":
                "it expects a refusal in another network namespace",
            "test_ilknctl.py::test_link_diagnose_and_monitor":
                "it fails whenever monitor prints a kind of event that is new",
            "test_scenarios.py::"
            "test_scenario[6.1-lifetimes-next_reader_starts_clean]":
                "it expects a packet that a close cut in two to go uncounted",
        }),
    Release(
        "1.1", "29b8976d8d25f937a7e20a955e6c93458ec1d815",
        quick_tests=(
            "test_ethtool.py::test_channels",
            "test_ilknctl.py::test_save_and_load",
            "test_python.py::test_batches",
            "test_time.py::"
            "test_sockets_get_hardware_stamps_with_checksum_offload_on",
        )),
]

each_release = pytest.mark.parametrize("release", RELEASES,
                                       ids=lambda release: release.name)
