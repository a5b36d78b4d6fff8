# SPDX-License-Identifier: GPL-2.0
"""The running driver's netlink family is the one that ilkn.yaml specifies."""

import copy
import json

import netlink_spec
from cards import run_scenario, unbind
from scenarios.raw_requests import (A_CHANNEL, A_DEFAULTS, A_PORT, A_SETTINGS,
                                    DUMP, attribute, nest, string, u32)

GETFAMILY, GETPOLICY, FAMILY_NAME = 3, 10, 2
FLOW_CONTROL, OUT_OF_BAND = 12, 1
# No rule between settings refuses a choice that is laid over this.
PERMISSIVE_SETUP = attribute(A_DEFAULTS) + nest(A_SETTINGS,
                                                u32(FLOW_CONTROL, OUT_OF_BAND))
OTHER_TYPE = {"u32": "u64", "u64": "u32", "string": "u32", "flag": "u32",
              "binary": "string", "nest": "binary"}

# Every request that only reads is sent after each of these. Between them they
# must bring out each attribute, and each kind of notification.
SITUATIONS = [
    # Channel 1 is not read, and holds up channel 0 in both directions.
    """ilknctl channel set ilkn0 1-2 weight 2
    ilknctl calendar set ilkn0 tx 0-1 xon xoff per-channel 2-99
    ilknctl calendar set ilkn1 rx 0-1 xon xoff per-channel 2-99
    for n in 0 1; do ilknctl set ilkn$n tx-mode packet; done
    exec 3</dev/ilkn0/ch0 4</dev/ilkn0/ch1 5</dev/ilkn1/ch0 6</dev/ilkn1/ch1
    for n in 0 1; do
        dd if=/dev/zero of=/dev/ilkn$n/ch1 bs=50000 & echo $! >>/tmp/writers
    done
    until ilknctl -j channels ilkn0 0 | grep tx_held_by | grep rx_held_by &&
        ilknctl -j diagnose ilkn0 | grep '"channel".*"hints".*"code".*"code"'
    do :; done
    ilknctl snapshot ilkn0 - >/dev/null""",
    # The link is down, with a finding for each of two lanes.
    """kill $(cat /tmp/writers)
    while ilknctl channels ilkn0 | grep -E 'reader|writer'; do :; done
    ilknctl channel discard ilkn0 1; ilknctl set ilkn0 rx-polarity 1,2
    until ilknctl -j diagnose ilkn0 | grep '"lane":.*"lane":'; do :; done
    ilknctl snapshot ilkn0 - >/dev/null"""]


def request(command, mode, *parts):
    return "ilkn", command, DUMP * (mode == "dump"), b"".join(parts).hex()


def targets(table):
    """Name port 0, and its channel 0, if the request takes them."""
    return [u32(kind, 0) for kind in (A_PORT, A_CHANNEL) if kind in table]


def capture_family(guest, spec):
    name = string(FAMILY_NAME, "ilkn").hex()
    tables = {(command, mode): table
              for command, mode, table in spec.requests()}
    reads = [each for each in tables if spec.reply(*each)]
    probes = list(spec.probes())

    steps = [("nlctrl", GETFAMILY, 0, name), ("nlctrl", GETPOLICY, DUMP, name)]
    for situation in SITUATIONS:
        steps += [situation, *(request(*each, *targets(tables[each]))
                               for each in reads)]
    for command, mode, path, value in probes:
        table = tables[command, mode]
        steps.append(request(
            command, mode, *targets(table),
            PERMISSIVE_SETUP * (A_DEFAULTS in table),
            netlink_spec.probe(path, value)))
    steps.append(unbind("b"))

    path = guest.shared / "steps"
    path.write_text(json.dumps(steps))
    (family, policies, *results), notifications = json.loads(
        run_scenario(guest, "netlink_relay", "relay", str(path), timeout=100))
    answers, probed = results[:-len(probes)], results[-len(probes):]
    assert not any(each["errno"] for each in (family, policies, *answers))
    return netlink_spec.Capture(
        family=bytes.fromhex(family["messages"][0]),
        policies=[bytes.fromhex(text) for text in policies["messages"]],
        replies={*((mode, bytes.fromhex(text)) for (_, mode), answer
                   in zip(reads * len(SITUATIONS), answers)
                   for text in answer["messages"]),
                 *(("notify", bytes.fromhex(text)) for text in notifications)},
        accepted={probe: not result["errno"]
                  for probe, result in zip(probes, probed)})


def wrong_specs(document):
    """Make one mistake at a time in the document, and yield its name."""
    def change(parent, key, value, name):
        before = copy.copy(parent)
        parent[key] = value
        yield f"{name}: {key} {value}"
        parent.clear()
        parent.update(before)

    yield from change(document, "version", 2, "the family")
    yield from change(document["mcast-groups"]["list"][0], "name", "other",
                      "the group")
    for each in document["attribute-sets"]:
        yield from change(each, "attributes", each["attributes"][:-1],
                          each["name"])
        for item in each["attributes"]:
            name = f"{each['name']} {item['name']}"
            if item["type"] != "pad":
                yield from change(item, "type", OTHER_TYPE[item["type"]], name)
            if "checks" in item:
                yield from change(item, "checks", {}, name)
            if item["name"] in ("lane", "counter", "entry", "caps"):
                yield from change(item, "multi-attr",
                                  not item.get("multi-attr"), name)
    for enum in document["definitions"]:
        if enum["name"] in ("tx-mode", "prbs", "entry-type"):
            for entries in enum["entries"][:-1], [*enum["entries"], "more"]:
                yield from change(enum, "entries", entries, enum["name"])
    for operation in document["operations"]["list"]:
        name = operation["name"]
        if "mcgrp" not in operation:
            yield from change(
                operation, "flags",
                [] if "flags" in operation else ["admin-perm"], name)
        for message in (operation.get("event"),
                        *operation.get("do", {}).values(),
                        *operation.get("dump", {}).values()):
            if message:
                names = message["attributes"]
                for wrong in names[:-1], [*names, "rx-fifo-level", "speed"]:
                    yield from change(message, "attributes", wrong, name)


def test_the_kernel_does_what_the_spec_says(guest):
    document = netlink_spec.load()
    capture = capture_family(guest, netlink_spec.Spec(document))
    found = sorted(set(netlink_spec.differences(document, capture)))
    assert not found, "\n".join(found)

    # The comparison can fail.
    caught = {mistake: any(netlink_spec.differences(document, capture))
              for mistake in wrong_specs(document)}
    assert len(caught) > 100
    assert [mistake for mistake in caught if not caught[mistake]] == []
