# SPDX-License-Identifier: GPL-2.0
"""The datasheet and uapi/ilkn_hw.h must say the same."""

import re

import pytest

from harness.contract import DATASHEET, HEADER, header_names, rows_with

BITS_OF_TYPE = {"__le64": 64, "__le32": 32, "__le16": 16, "__u8": 8,
                "ilkn_offload": 64, "ilkn_rx_hash": 64, "ilkn_totals": 64}


def header_fields(header, struct):
    """Return each field's offset and width."""
    body = re.search(rf"^struct {struct} \{{\n(.*?)^\}};", header,
                     re.M | re.S).group(1)
    fields, offset = {}, 0
    for member in re.findall(r"union \{.*?\};|\w+ \w+;", body, re.S):
        alternatives = {name: BITS_OF_TYPE[kind] for kind, name
                        in re.findall(r"(\w+) (\w+);", member)}
        fields |= {name: (offset, bits) for name, bits in alternatives.items()}
        offset += max(alternatives.values()) // 8
    return fields


def disagreements(header, datasheet):
    """Return the names that only one has, or that differ."""
    in_header = [*header_names(header).items(),
                 *[field for struct in re.findall(r"^struct (\w+) \{", header,
                                                  re.M)
                   for field in header_fields(header, struct).items()]]
    in_datasheet = [
        *[(row["Name"], int(row["Value"], 0))
          for row in rows_with("Name", datasheet)],
        *[(row["Register"], int(row["Offset"], 0))
          for row in rows_with("Register", datasheet)],
        *[(row["Field"], (int(row["Offset"]), int(row["Bits"])))
          for row in rows_with("Field", datasheet)]]
    repeated = {entry for entry in in_datasheet
                if in_datasheet.count(entry) > 1}
    return {name for name, _ in set(in_header) ^ set(in_datasheet) | repeated}


def test_they_agree():
    assert disagreements(HEADER, DATASHEET) == set()


def test_the_parser_misses_no_name_in_the_header():
    assert set(re.findall(r"\bILKN_(\w+)", HEADER)) == set(header_names())


def test_the_text_uses_only_names_that_exist():
    used = set(re.findall(r"\b[A-Z][A-Z0-9]+(?:_[A-Z0-9]+)+\b(?!_)",
                          DATASHEET))
    assert used - set(header_names()) == {"FC_CLK", "FC_DATA", "FC_SYNC"}


@pytest.mark.parametrize("old, new, names", [
    ("SCRATCH\t\t0x000c", "SCRATCH\t\t0x0014", {"REG_SCRATCH"}),
    ("SET_PRBS\t\t\t= 19", "SET_PRBS\t\t\t= 18", {"SET_PRBS"}),
    ("ILKN_DESC_ABORTED", "ILKN_DESC_GIVEN_UP", {"DESC_ABORTED",
                                                 "DESC_GIVEN_UP"}),
    ("__le16 flags;\n\t__u8 user;", "__u8 user;\n\t__le16 flags;",
     {"flags", "user"}),
])
def test_a_change_to_the_header_is_caught(old, new, names):
    assert disagreements(HEADER.replace(old, new), DATASHEET) == names


def test_a_change_to_the_datasheet_is_caught():
    changed = re.sub(r"\nLANE_SIGNAL .*", "", DATASHEET)
    changed = changed.replace("RING_REG_TAIL         0x1c",
                              "RING_REG_TAIL         0x24")
    assert disagreements(HEADER, changed) == {"LANE_SIGNAL", "RING_REG_TAIL"}


def test_the_sections_are_numbered_in_order():
    """Other documents cite them by number."""
    major = minor = 0
    for title, underline in re.findall(r"\n\n(\w.*)\n([=-])+$", DATASHEET,
                                       re.M):
        minor += 1
        if underline == "=":
            major, minor = major + 1, 0
        assert title.split()[0] == f"{major}.{minor}".removesuffix(".0")
    assert major > 1
