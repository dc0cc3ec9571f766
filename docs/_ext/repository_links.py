"""Makes links to the repository's other files work in the HTML, as they do on a code host.

A Markdown file, a source file or a folder gets a page, and a public header leads to its reference.
Sphinx offers any other file as a download.
"""

from __future__ import annotations

import os
import re
from pathlib import Path

import cpp_pages
from markup import DOCS, ROOT, SUFFIX, directive, page, written_pages

_CHAPTERS = {ROOT / "CHANGELOG.md": "changelog", ROOT / "CONTRIBUTING.md": "contributing"}
_LANGUAGES = {
    ".cff": "yaml",
    ".cpp": "cpp",
    ".hpp": "cpp",
    ".cu": "cuda",
    ".py": "python",
    ".toml": "toml",
}
_ORPHAN = "---\norphan: true\nnosearch: true\n---"
_CODE_OR_LINK = re.compile(r'(`+).*?\1|(\]\(|\bsrc=")([^\s)":#]+)(#[^\s)"]*)?(?=[)"])', re.DOTALL)


def _language(path: Path) -> str | None:
    if path.name == "CMakeLists.txt":
        return "cmake"
    return "sh" if path.parent == ROOT / "scripts" else _LANGUAGES.get(path.suffix)


class RepositoryLinks:
    def __init__(self) -> None:
        #: The pages to generate, by their names in Sphinx.
        self.pages: dict[str, str] = {}
        for path in _CHAPTERS:
            self._stand_in(path)
        #: The written pages, with links that lead to those.
        self.redirected = {
            path.relative_to(DOCS).with_suffix("").as_posix(): self._redirect(
                path.read_text(), path.parent, path.parent
            )
            for path in written_pages()
        }

    def _redirect(self, text: str, old_folder: Path, new_folder: Path) -> str:
        def replace(found: re.Match[str]) -> str:
            ticks, opening, link, anchor = found.groups()
            if ticks:
                return found[0]
            target = (old_folder / link).resolve()
            if target.parent.parent == cpp_pages.HEADERS and target.is_file():
                return f"{opening}#{cpp_pages.label_of(target)}"
            return f"{opening}{os.path.relpath(self._stand_in(target), new_folder)}{anchor or ''}"

        return _CODE_OR_LINK.sub(replace, text)

    def _stand_in(self, path: Path) -> Path:
        """The generated page for a path, or the path itself if it needs none."""
        is_markdown = path.suffix == ".md"
        needs_page = not path.is_relative_to(DOCS) if is_markdown else _language(path)
        if not (path.is_dir() or (path.is_file() and needs_page)):
            return path
        title = path.relative_to(ROOT).as_posix()
        name = _CHAPTERS.get(path, f"files/{title.replace('.', '-')}")
        generated = DOCS / f"{name}{SUFFIX}"
        if name in self.pages:
            return generated
        self.pages[name] = ""  # Pages may link to each other.
        if is_markdown:
            text = self._redirect(path.read_text(), path.parent, generated.parent)
        elif path.is_dir():
            names = sorted(item.name for item in path.iterdir() if item.name[0] not in "._")
            listing = "\n".join(f"- [`{item}`]({item})" for item in names)
            text = page(f"# {title}", self._redirect(listing, path, generated.parent))
        else:
            source = os.path.relpath(path, generated.parent)
            code = directive("literalinclude", f":language: {_language(path)}", argument=source)
            text = page(f"# {title}", f"{{download}}`Download <{source}>`", code)
        self.pages[name] = text if path in _CHAPTERS else page(_ORPHAN, text)
        return generated
