"""Shows the types in Python signatures as a user would write them."""

from __future__ import annotations

import re
from functools import cache
from typing import Any

from sphinx.application import Sphinx
from sphinx.domains.python import PythonDomain

from markup import ROOT

_SPELLINGS = {
    r"TypeAliasForwardRef\('(\w+)'\)": r"\1",
    r"~?numpy\.ndarray\[tuple\[[^]]*\], ~?numpy\.dtype\[([^]]*)\]\]": r"NDArray[\1]",
    r"\bnp\.": "",
}


@cache
def _aliases() -> dict[str, str]:
    """The package's private names for types. Those that stand for Any say more than it would."""
    source = "".join(path.read_text() for path in sorted((ROOT / "python").rglob("*.py")))
    found = re.findall(r"^(\w+): TypeAlias = ([^#\n]+?) *(?:#.*)?$", source, re.MULTILINE)
    return {name: meaning for name, meaning in found if meaning not in ("Any", "(")}


def _tidy(text: str) -> str:
    for _ in range(2):  # An alias may use another.
        text = re.sub(r"""(?<![\w.'"])\w+(?![\w\[(])""", lambda m: _aliases().get(m[0], m[0]), text)
    for pattern, spelling in _SPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    # Of the two classes of this name, the one for PyTorch is always given with its module.
    return re.sub(r"^Matrix$", "~amorpha.sparse.Matrix", text)


def _tidying(base: Any) -> Any:
    def run(self: Any) -> Any:
        signatures = (line.partition("(") for line in self.arguments[0].splitlines())
        self.arguments[0] = "\n".join(name + mark + _tidy(rest) for name, mark, rest in signatures)
        if "type" in self.options:
            self.options["type"] = _tidy(self.options["type"])
        return base.run(self)

    return type(base.__name__, (base,), {"run": run})


def connect(app: Sphinx) -> None:
    for kind in ("function", "class", "method", "attribute", "property"):
        directive = _tidying(PythonDomain.directives[kind])
        app.add_directive_to_domain("py", kind, directive, override=True)
