"""What the generators of pages share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1]
ROOT = DOCS.parent
SUFFIX = ".myst"


def written_pages() -> list[Path]:
    return sorted(DOCS.rglob("*.md"))


def page(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def directive(name: str, *lines: str, argument: str = "") -> str:
    return "\n".join([f"````{{{name}}} {argument}", *lines, "````"])


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join(" | ".join(["", *(c.replace("|", r"\|") for c in row), ""]) for row in lines)


def escaped_for_rst(prose: str) -> str:
    """Keeps mathematics, such as |d|² or A*, from being read as markup."""
    return re.sub(
        r"(`+).*?\1|([|*]|_\b)", lambda m: m[0] if m[1] else f"\\{m[0]}", prose, flags=re.DOTALL
    )
