# SPDX-License-Identifier: GPL-2.0
"""Parse reStructuredText files, and exit with 1 if any has a warning."""

import sys
from pathlib import Path

from docutils import core, nodes, utils
from docutils.parsers.rst import directives, roles
from docutils.parsers.rst.directives.body import ParsedLiteral


class Toctree(ParsedLiteral):  # type: ignore[misc]
    """Stands in for Sphinx's directive."""

    option_spec = dict.fromkeys(("caption", "hidden", "maxdepth"),
                                directives.unchanged)


def has_warnings(path: Path) -> bool:
    document = core.publish_doctree(
        path.read_text(), source_path=str(path),
        settings_overrides={"syntax_highlight": "none",
                            "halt_level": utils.Reporter.SEVERE_LEVEL + 1})
    return bool(document.reporter.max_level >= utils.Reporter.WARNING_LEVEL)


def main() -> None:
    directives.register_directive("toctree", Toctree)
    for sphinx_role in ("doc", "ref"):
        roles.register_generic_role(sphinx_role, nodes.emphasis)
    sys.exit(any([has_warnings(Path(name)) for name in sys.argv[1:]]))


if __name__ == "__main__":
    main()
