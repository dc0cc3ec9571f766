"""A page for each folder of public headers, with their declarations and comments.

The headers are split by lines, which clang-format keeps regular. Sphinx's C++ domain then parses
each declaration, and warns of any that came out broken.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from markup import ROOT, directive, escaped_for_rst, page

HEADERS = ROOT / "include" / "amorpha"
_LITERAL_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|(//.*)""")
_NOISE = re.compile(r"\[\[nodiscard\]\] |AMORPHA_HD |\binline |\bfriend ")
_LAMBDA = re.compile(r"= \[\].*\}(?:\(\))?")  # As a default value, which Sphinx cannot parse.
_TEMPLATE_HEAD = re.compile(r"(?:\s*(?:template <|requires[ (]).*\n)*")


@dataclass
class Statement:
    """A declaration with its documentation, or a comment that stands alone."""

    comment: list[str]
    lines: list[str]

    @property
    def code(self) -> str:
        return "\n".join(map(_without_comment, self.lines))


def _without_comment(line: str) -> str:
    return _LITERAL_OR_COMMENT.sub(lambda found: "" if found[1] else found[0], line).rstrip()


def _depth(line: str) -> int:
    code = _LITERAL_OR_COMMENT.sub("", line)
    return sum(map(code.count, "({")) - sum(map(code.count, ")}"))


def _public_statements(
    lines: list[str], is_public: bool = True, ends: str = ";}"
) -> Iterator[Statement]:
    pending, depth = Statement([], []), 0
    for line in [*lines, ""]:
        text = line.strip()
        if not pending.lines and text in ("public:", "protected:", "private:"):
            is_public = text == "public:"
        elif not pending.lines and text.startswith("//"):
            pending.comment += [] if "NOLINT" in text else [re.sub(r"^/+ ?", "", text)]
        elif not pending.lines and text.startswith("#"):
            if text.startswith("#define") and pending.comment:
                yield Statement(pending.comment, [text])
            if not text.startswith("#if"):
                pending.comment = []
        else:
            pending.lines += [line] if text else []
            depth += _depth(line)
            if depth == 0 and (not text or _without_comment(line).endswith(tuple(ends))):
                if is_public and (pending.comment or pending.lines):
                    yield pending
                pending = Statement([], [])


def _paragraphs(comment: list[str]) -> str:
    """A comment as reStructuredText. An indented paragraph is code."""
    text = re.sub(r"\n?@throws (\w+)", r"\n\n@throws \1", "\n".join(comment))
    paragraphs = []
    for paragraph in filter(str.strip, re.split(r"\n\n+", text)):
        if paragraph.startswith("  "):
            paragraphs.append(f".. code-block:: text\n\n{textwrap.indent(paragraph, '   ')}")
            continue
        prose = escaped_for_rst(" ".join(paragraph.split())).replace("`", "``")
        prose = re.sub(r"^@throws ([\w:]*\w)", r"**Throws** :cpp:any:`\1`", prose)
        prose = re.sub(r"docs/([\w/-]+)\.md", r":doc:`/\1`", prose)
        paragraphs.append(re.sub(r"^(?=\(\w+\) |\w+\. |[-+] )", r"\\ ", prose))  # Not a list.
    return "\n\n".join(paragraphs)


def _outermost(code: str, marks: str) -> int:
    """Where the first of some characters stands outside all brackets, or the code's length."""
    depth = 0
    for found in re.finditer(r"operator(?:\(\)|[^\s(]+)|::|->|<<|[<>]=| [<>] |.", code):
        if depth == 0 and found[0] in [*marks]:
            return found.start()
        depth += (found[0] in [*"(<{["]) - (found[0] in [*")>}]"])
    return len(code)


def _object(kind: str, signature: str, *content: str) -> str:
    body = textwrap.indent("\n\n".join(filter(None, content)), "   ")
    return f".. cpp:{kind}:: {' '.join(signature.split())}\n\n{body}\n"


def _enumerators(statement: Statement) -> Iterator[str]:
    inside = "\n".join(statement.lines).partition("{")[2].rpartition("}")[0]
    for item in _public_statements(inside.splitlines(), ends=","):
        for name in filter(str.strip, item.code.split(",")):
            yield _object("enumerator", name, _documentation(item))


def _documentation(statement: Statement) -> str:
    return _paragraphs(statement.comment + re.findall(r"///< (.*)", statement.lines[-1]))


def _described(statement: Statement) -> str:
    if not statement.lines:
        return _paragraphs(statement.comment) + "\n"
    if statement.code.startswith("#define"):
        return f".. c:macro:: {statement.code.split()[1]}\n\n   {_documentation(statement)}\n"
    code = re.sub(r"/\*(\w+)\*/", r"\1", _NOISE.sub("", statement.code))  # Unused parameters.
    head = found[0] if (found := _TEMPLATE_HEAD.match(code)) else ""
    code = " ".join(code.removeprefix(head).split())
    keyword, _, rest = code.partition(" ")
    text = _documentation(statement)
    inside = statement.lines[head.count("\n") + 1 : -1]
    if keyword == "namespace":
        name = rest.partition(" ")[0]
        members = [] if name == "detail" else map(_described, _public_statements(inside))
        return "\n".join(
            [f".. cpp:namespace-push:: {name}\n", *members, ".. cpp:namespace-pop::\n"]
        )
    if keyword in ("class", "struct"):
        if "{" not in code:  # An opaque type, or one that another header describes.
            return _object(keyword, head + rest.rstrip(";"), text) if text else ""
        members = map(_described, _public_statements(inside, is_public=keyword == "struct"))
        return _object(keyword, head + rest.partition("{")[0], text, *members)
    if keyword == "enum":
        return _object("enum-class", rest.split()[1], text, *_enumerators(statement))
    if keyword == "using":
        return _object("type", head + rest.rstrip(";"), text) if " = " in rest else ""
    if keyword == "concept":
        return _object("concept", head + rest.partition(" = ")[0], text)
    if keyword.startswith("static_assert"):
        return ""
    if _outermost(code, "(") < _outermost(code, "={;"):
        signature = _LAMBDA.sub("= {}", code[: _outermost(code, ":{;")])
        return _object("function", head + signature, text)
    code = _LAMBDA.sub("", code.rstrip(";"))
    first, others = code[: (comma := _outermost(code, ","))], code[comma:].split(",")[1:]
    declarations = [first, *(first.rpartition(" ")[0] + name for name in others)]
    return "\n".join(_object("member", head + declaration, text) for declaration in declarations)


def label_of(header: Path) -> str:
    return "-".join(header.relative_to(HEADERS.parent).with_suffix("").parts)


def _section(header: Path) -> str:
    source = header.read_text()
    statements = _public_statements(source.splitlines())
    namespace = re.findall(r"^namespace (amorpha\S*)", source, re.MULTILINE)[-1]
    return page(
        f"({label_of(header)})=\n## {header.name}",
        f"`#include <{header.relative_to(HEADERS.parent).as_posix()}>` · namespace `{namespace}`",
        directive("eval-rst", *map(_described, statements)),
    )


def pages() -> dict[str, str]:
    return {
        f"reference/cpp/{folder.name}": page(
            f"# amorpha/{folder.name}", *map(_section, sorted(folder.glob("*.hpp")))
        )
        for folder in sorted(HEADERS.iterdir())
        if folder.is_dir()
    }
