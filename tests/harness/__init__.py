# SPDX-License-Identifier: GPL-2.0
"""The pytest plugins that run the suite."""
