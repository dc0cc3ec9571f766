"""The Sphinx extension that generates pages before Sphinx reads the manual.

A generated page is a MyST file in docs/ whose name ends in .myst. Git ignores these.
"""

from __future__ import annotations

from typing import Any

from sphinx.application import Sphinx

import command_pages
import cpp_pages
import python_pages
import python_types
import sidebars
import topic_pages
from markup import DOCS, SUFFIX
from repository_links import RepositoryLinks


def _write(pages: dict[str, str]) -> None:
    """Leaves unchanged pages alone, so that Sphinx does not read them again."""
    texts = {DOCS / f"{name}{SUFFIX}": text for name, text in pages.items()}
    for stale in set(DOCS.rglob(f"*{SUFFIX}")) - texts.keys():
        stale.unlink()
    for path, text in texts.items():
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


def _generate(app: Sphinx) -> None:
    links = RepositoryLinks()
    reference = command_pages.pages() | python_pages.pages(app) | cpp_pages.pages()
    _write(links.pages | topic_pages.pages() | reference)

    def redirect(_: Sphinx, name: str, source: list[str]) -> None:
        source[0] = links.redirected.get(name, source[0])

    app.connect("source-read", redirect)


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("builder-inited", _generate)
    app.connect("autodoc-process-docstring", python_pages.prepare_docstring, priority=400)
    app.connect("doctree-read", python_pages.set_dashes)
    python_types.connect(app)
    sidebars.connect(app)
    return {"parallel_read_safe": True}
