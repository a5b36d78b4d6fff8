# SPDX-License-Identifier: GPL-2.0
"""The netlink specification says what the header does."""

import re
import subprocess

import pytest
import yaml

from vm.paths import CHECKOUT

HEADER = (CHECKOUT / "uapi/ilkn_netlink.h").read_text()
SPEC = yaml.safe_load(
    (CHECKOUT / "Documentation/netlink/ilkn.yaml").read_text())
SETS = {each["name"]: each["attributes"] for each in SPEC["attribute-sets"]}


def c_name(*parts):
    return "_".join(("ilkn", *parts)).upper().replace("-", "_")


def attribute_prefix(set_name):
    return ("a",) if set_name == SPEC["name"] else ("a", set_name)


def numbered(prefix, items):
    names = {c_name(*prefix, item["name"]): item.get("value", number)
             for number, item in enumerate(items, 1)}
    return names | {c_name(*prefix, "max"): len(items)}


def spec_constants():
    constants = numbered(("cmd",), SPEC["operations"]["list"])
    for name, attributes in SETS.items():
        constants |= numbered(attribute_prefix(name), attributes)
    for definition in SPEC["definitions"]:
        for index, entry in enumerate(definition["entries"]):
            name = entry if isinstance(entry, str) else entry["name"]
            constants[c_name(definition["name"], name)] = (
                1 << index if definition["type"] == "flags" else index)
    return constants


def test_every_constant_has_the_same_name_and_value(tmp_path):
    names = re.findall(r"^\t(ILKN_\w+)", HEADER, re.MULTILINE)
    prints = "".join(f'printf("%d\\n", {name});' for name in names)
    subprocess.run(
        ["cc", "-I", CHECKOUT, "-include", "stdio.h", "-include",
         "uapi/ilkn_netlink.h", "-x", "c", "-", "-o", tmp_path / "values"],
        input=f"int main(void) {{ {prints} }}", text=True, check=True)
    values = subprocess.check_output(tmp_path / "values").split()
    assert spec_constants() == dict(zip(names, map(int, values)))


def test_family_and_group_names():
    strings = dict(re.findall(r'#define (\w+)\s+"(.*)"', HEADER))
    groups = {c_name("mcgrp", group["name"]): group["name"]
              for group in SPEC["mcast-groups"]["list"]}
    assert strings == {"ILKN_FAMILY_NAME": SPEC["name"], **groups}


def type_in_header(name):
    """Return an attribute's type, enum and repetition, from its comment."""
    comment = re.search(rf"^\t{name}\b[^/\n]*(?:/\* (.*) \*/)?", HEADER,
                        re.MULTILINE)[1] or ""
    marked = re.match(r"string|flag|binary|u64|nest", comment)
    enum = re.match(r"enum ilkn_(\w+)", comment)
    return (marked[0] if marked else "u32",
            enum and enum[1].replace("_", "-"), "repeated" in comment)


@pytest.mark.parametrize("set_name", SETS)
def test_attribute_types(set_name):
    # The header leaves these to the comment on the line before.
    like_the_one_before = {"least": "settings", "greatest": "settings",
                           "rx-calendar": "tx-calendar",
                           "rx-lane-map": "tx-lane-map"}
    for attribute in SETS[set_name]:
        if attribute["type"] == "pad":
            continue
        name = like_the_one_before.get(attribute["name"], attribute["name"])
        assert (attribute["type"], attribute.get("enum"),
                attribute.get("multi-attr", False)) == type_in_header(
            c_name(*attribute_prefix(set_name), name)), attribute["name"]
        assert attribute.get("nested-attributes", set_name) in SETS


def test_operations_use_exactly_the_top_level_attributes():
    used = set()
    for operation in SPEC["operations"]["list"]:
        messages = [operation.get("event", {}),
                    *operation.get("do", {}).values(),
                    *operation.get("dump", {}).values()]
        for message in messages:
            used.update(message.get("attributes", ()))
    assert used == {attribute["name"] for attribute in SETS["ilkn"]}
