# SPDX-License-Identifier: GPL-2.0
"""Synthesis of the RTL; see Documentation/hardware/rtl.rst."""
