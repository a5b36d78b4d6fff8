# SPDX-License-Identifier: GPL-2.0
"""For Sphinx: "make docs" builds the manual in build/docs."""

project = "ilkn"
highlight_language = "none"
html_show_copyright = False
nitpicky = True
