"""Keeps the theme's two sidebars quick to build and short."""

from __future__ import annotations

from functools import cache
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment.adapters.toctree import global_toctree_for_doc


@cache
def _navigation(app: Sphinx) -> str:
    builder: Any = app.builder
    tree = global_toctree_for_doc(
        app.env, "search", builder, tags=app.tags, includehidden=True, titles_only=True, maxdepth=-1
    )
    return str(builder.render_partial(tree)["fragment"])


def _share_navigation(app: Sphinx, _name: str, _template: str, context: Any, _tree: object) -> None:
    """Furo takes longer over a page's own tree than Sphinx over the page, but caches equal trees.

    So every page gets the tree of a page at the top, and manual.js marks the current entry.
    """
    context["toctree"] = lambda **_: _navigation(app)


def _relocate_navigation(_app: Sphinx, _name: str, _template: str, context: Any, _: object) -> None:
    tree, link = context["furo_navigation_tree"], 'internal" href="'
    context["furo_navigation_tree"] = tree.replace(link, link + context["content_root"])


def _omit_members(_app: Sphinx, document: nodes.document) -> None:
    """A page's contents list its classes and functions, but not the classes' members."""
    for entry in document.findall(addnodes.desc):
        entry["no-contents-entry"] = isinstance(entry.parent, addnodes.desc_content)


def connect(app: Sphinx) -> None:
    """The theme's handler, and Sphinx's collector of contents, have priority 500."""
    app.connect("html-page-context", _share_navigation, priority=400)
    app.connect("html-page-context", _relocate_navigation, priority=600)
    app.connect("doctree-read", _omit_members, priority=400)
