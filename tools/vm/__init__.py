# SPDX-License-Identifier: GPL-2.0
"""Build and run a QEMU guest with two cabled ilkn cards."""
