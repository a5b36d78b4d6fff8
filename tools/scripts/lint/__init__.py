# SPDX-License-Identifier: GPL-2.0
"""The checks behind "make lint"."""
