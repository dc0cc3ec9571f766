"""A page for each public module of the package, with every name in its `__all__`."""

from __future__ import annotations

import dataclasses
import inspect
import pkgutil
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.ext.autodoc.mock import mock

from markup import SUFFIX, directive, escaped_for_rst, page, table

_FOREIGN_BASES = (
    "object, tuple, list, dict, BaseException, Mapping, Sequence, Tensor, ModifierInterface"
)


def _public_modules(name: str) -> Iterator[ModuleType]:
    yield (module := import_module(name))
    for child in pkgutil.iter_modules(getattr(module, "__path__", [])):
        if not child.name.startswith("_"):
            yield from _public_modules(f"{name}.{child.name}")


def _is_own(value: object) -> bool:
    return str(getattr(value, "__module__", "")).startswith("amorpha")


def _entry(name: str, value: object) -> str:
    if inspect.isclass(value) and issubclass(value, BaseException):
        return f".. autoexception:: {name}\n   :show-inheritance:\n"
    if inspect.isclass(value):
        options = [":members:", ":undoc-members:", f":inherited-members: {_FOREIGN_BASES}"]
        # A record's fields are listed anyway, and a mocked base has no real signature.
        has_arguments = "__init__" in vars(value) and not dataclasses.is_dataclass(value)
        return "\n   ".join([f".. autoclass:: {name}{'' if has_arguments else '()'}", *options, ""])
    if isinstance(value, str):
        return f".. py:data:: {name}\n   :value: {value!r}\n"
    if not _is_own(value):
        return f".. py:function:: {name}\n\n   PyTorch's own function.\n"
    return f".. autofunction:: {name}\n"


def _first_sentence(value: object) -> str:
    text = re.sub(r"^\w+\(.*\) -> .*\s*", "", inspect.getdoc(value) or "")  # nanobind's signature.
    paragraph = " ".join(text.split("\n\n")[0].split())
    sentence = re.split(r"(?<=\.) (?=[A-Z`])", paragraph)[0].replace("``", "`")
    return re.sub(r"`.*?`|([*<_])", lambda m: f"\\{m[0]}" if m[1] else m[0], sentence)


def _unexported_types(values: list[Any]) -> list[type]:
    """The classes that these functions and classes name in their types, but no module exports."""
    members = [m for v in values if inspect.isclass(v) for m in _public_members(v)]
    found = {}
    for value in filter(_is_own, [*values, *members]):
        scope = vars(sys.modules[value.__module__])
        hints = {k: v for k, v in getattr(value, "__annotations__", {}).items() if k[0] != "_"}
        for name in re.findall(r"\b[A-Z]\w+", str(hints)):
            named = scope.get(name)
            if inspect.isclass(named) and _is_own(named) and not _is_exported(named):
                found[name] = named
    return [found[name] for name in sorted(found)]


def _public_members(kind: type) -> list[Any]:
    members = (value for name, value in vars(kind).items() if not name.startswith("_"))
    return [getattr(member, "fget", member) for member in members]


def _is_exported(kind: type) -> bool:
    modules = _public_modules("amorpha")
    return any(getattr(module, name) is kind for module in modules for name in module.__all__)


def _module_page(module: ModuleType) -> str:
    values = {name: getattr(module, name) for name in module.__all__}
    names = sorted(
        (name for name, value in values.items() if not inspect.ismodule(value)),
        key=lambda name: (name[0] == "_", name[0].isupper(), name),
    )
    rows = [(f"{{py:obj}}`{n}`", _first_sentence(values[n])) for n in names if _is_own(values[n])]
    children = [value for value in values.values() if inspect.ismodule(value)]
    others = [
        _entry(f"{k.__module__}::{k.__name__}", k) for k in _unexported_types([*values.values()])
    ]
    return page(
        f"# {module.__name__}",
        directive("eval-rst", f".. automodule:: {module.__name__}"),
        table(["Name", "Summary"], rows) if len(rows) > 1 else "",
        "" if names else _module_table(children, ""),
        directive("eval-rst", *(_entry(name, values[name]) for name in names)) if names else "",
        page("## Other types", directive("eval-rst", *others)) if others else "",
    )


def _module_table(modules: list[ModuleType], folder: str) -> str:
    rows = [
        (f"[`{m.__name__}`]({folder}{m.__name__}{SUFFIX})", _first_sentence(m)) for m in modules
    ]
    return table(["Module", "Summary"], rows)


def pages(app: Sphinx) -> dict[str, str]:
    with mock(app.config.autodoc_mock_imports):
        modules = list(_public_modules("amorpha"))
        found = {f"reference/python/{module.__name__}": _module_page(module) for module in modules}
    entries = [f"python/{module.__name__}" for module in modules]
    index = page(_module_table(modules, "python/"), directive("toctree", ":hidden:", *entries))
    return found | {"reference/python/_index": index}


def prepare_docstring(
    _app: Sphinx, _what: str, _name: str, value: Any, _options: object, lines: list[str]
) -> None:
    """Escapes mathematics, and keeps an argument's name from linking to a function of that name."""
    arguments: set[str] = set()
    with suppress(TypeError, ValueError):
        arguments = set(inspect.signature(value).parameters)

    def literal(found: re.Match[str]) -> str:
        return f"`{found[0]}`" if found[1] in arguments else found[0]

    marked = (
        re.sub(r"(?<!`)`(\w+)`(?!`)", literal, line)
        for line in lines
        if not line.startswith("Alias for field number")
    )
    lines[:] = escaped_for_rst("\n".join(marked)).split("\n")


def set_dashes(_app: Sphinx, document: nodes.document) -> None:
    """Without smart quotes, Sphinx leaves two hyphens after an argument's name."""
    for text in list(document.findall(nodes.Text)):
        if text == " -- ":
            text.parent.replace(text, nodes.Text(" – "))
