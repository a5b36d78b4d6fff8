# SPDX-License-Identifier: GPL-2.0
"""What runs inside the guest. Imports are slow there, so it has few."""
