"""A page for each subcommand, from the help that its declared options give."""

from __future__ import annotations

import argparse
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from amorpha.plot._command import _parser as plot_parser
from markup import DOCS, ROOT, SUFFIX, directive, page, table, written_pages

_HELP_COLUMN = 30  # Where CLI11 starts an option's description.
_DATA = ROOT / "tests" / "data"
_GLASS = {"shear.dump": "strain/ka3d.main.dump"}
_GLASS |= dict.fromkeys(["glass.dump", "liquid.dump"], _GLASS["shear.dump"])
_METAL = {"glass.dump": "metal/minimum.dump.gz"}
_METAL |= dict.fromkeys(["cuzr.json", "ka.json"], "metal/minimum.json")
_KEEP_THE_INPUTS_COLUMNS = ("convert", "summarize")


@dataclass
class Option:
    names: list[str]
    form: str
    help: str


@dataclass
class Command:
    words: list[str]  #: Such as ["amorpha", "evolve", "run"].
    purpose: str
    usage: str
    example: str = ""
    groups: dict[str, list[Option]] = field(default_factory=dict)
    subcommands: list[Command] = field(default_factory=list)

    @property
    def page_name(self) -> str:
        return "-".join(self.words[1:])

    def tree(self) -> Iterator[Command]:
        yield self
        for subcommand in self.subcommands:
            yield from subcommand.tree()


def _output_of(words: list[str], folder: Path | None = None) -> str:
    result = subprocess.run(words, capture_output=True, text=True, cwd=folder)
    if result.returncode != 0:
        raise RuntimeError(f"{' '.join(words)} failed: {result.stderr}")
    return result.stdout


def _option(usage: str, description: str) -> Option:
    usage, _, excluded = usage.partition(" Excludes: ")
    names, _, form = usage.removesuffix(" REQUIRED").partition(" ")
    notes = ["Required"] * usage.endswith(" REQUIRED") + [f"Excludes {excluded}"] * bool(excluded)
    return Option(names.split(","), form, ". ".join([description, *notes]))


def _from_cli11(words: list[str]) -> Command:
    purpose, usage, *lines = filter(None, _output_of([*words, "--help"]).splitlines())
    command = Command(words, purpose, usage.removeprefix("Usage: "))
    while lines:
        line = lines.pop(0)
        if line.startswith("Example: "):
            command.example = line.removeprefix("Example: ")
        elif not line.startswith(" "):
            group = command.groups.setdefault(line.removesuffix(":"), [])
        elif lines and lines[0].startswith(" " * _HELP_COLUMN):
            group.append(_option(line.strip(), lines.pop(0).strip()))
        else:
            group.append(_option(line[:_HELP_COLUMN].strip(), line[_HELP_COLUMN:]))
    for listed in command.groups.pop("Subcommands", []):
        is_plot = listed.names == ["plot"]
        child = _from_argparse(plot_parser()) if is_plot else _from_cli11(words + listed.names)
        command.subcommands.append(child)
    return command


def _from_argparse(parser: argparse.ArgumentParser) -> Command:
    command = Command(parser.prog.split(), parser.description or "", f"{parser.prog} [OPTIONS]")
    command.example = (parser.epilog or "").removeprefix("Example: ")
    command.groups = {"Positionals": [], "Options": []}
    for action in parser._actions:
        form = str(action.metavar or "|".join(map(str, action.choices or [])) or "FILE")
        description = f"{action.help}{'. Required' * action.required}"
        if isinstance(action, argparse._SubParsersAction):
            command.subcommands = [*map(_from_argparse, action.choices.values())]
            command.usage += f" {form}"
        elif action.option_strings:
            option = Option([*action.option_strings], form * (action.nargs != 0), description)
            command.groups["Options"].append(option)
        else:
            command.groups["Positionals"].append(Option([form], "", description))
            command.usage += f" {form}"
    return command


def _prose(text: str) -> str:
    """Plain text as Markdown, with its flags as code."""
    special = r"(?<![\w-])(--[a-z][\w-]*)|[*_$<>\[\]`\\]"
    return re.sub(special, lambda found: f"`{found[1]}`" if found[1] else f"\\{found[0]}", text)


def _option_tables(command: Command) -> Iterator[str]:
    for title, options in command.groups.items():
        rows = [
            (
                " ".join([", ".join(f"`{name}`" for name in option.names), _prose(option.form)]),
                _prose(option.help),
            )
            for option in options
            if "--help" not in option.names
        ]
        if rows:
            is_positional = title == "Positionals"
            yield f"## {'Arguments' if is_positional else title}"
            titles = ["Argument" if is_positional else "Option", "Meaning"]
            yield directive("container", table(titles, rows), argument="options")


def _columns_in(path: Path) -> list[str]:
    with path.open() as lines:
        if path.suffix == ".csv":
            return next(lines).strip().split(",")
        return next(line for line in lines if line.startswith("ITEM: ATOMS")).split()[2:]


def _columns_written(command: Command, folder: Path) -> str:
    """Runs an analysis's example on the tests' data. It may read an earlier example's output."""
    if not command.usage.endswith("TRAJ...") or command.words[1] in _KEEP_THE_INPUTS_COLUMNS:
        return ""
    words = command.example.split()
    samples = _METAL if "--potential" in words else _GLASS
    names = [word for word in words[3:] if word.endswith((".csv", ".dump"))]
    words = [str(_DATA / samples[word]) if word in samples else word for word in words]
    _output_of([*words, "--device", "cpu", "--no-mpi", "--overwrite"], folder)
    rows = [(f"`{n}`", " ".join(f"`{c}`" for c in _columns_in(folder / n))) for n in names]
    return page(
        "## Columns",
        "The example writes these columns for a glass with two types in three dimensions.",
        table(["File", "Columns"], rows),
    )


def _guides(command: Command, texts: dict[Path, str]) -> str:
    """Links to the pages that use a command: those named after it, and those that use it most."""
    use = re.compile(rf"{' '.join(command.words)}(?![\w-])")
    counts = {path: len(use.findall(text)) for path, text in texts.items()}
    using = [path for path in texts if counts[path]]
    using.sort(key=lambda path: (not path.stem.startswith(command.words[-1]), -counts[path]))
    links = " · ".join(f"[](../../{path.relative_to(DOCS).as_posix()})" for path in using[:4])
    return links and f"See it in use: {links}"


def _subcommand_index(command: Command, folder: str) -> str:
    if not command.subcommands:
        return ""
    rows = [
        (f"[`{child.words[-1]}`]({folder}{child.page_name}{SUFFIX})", _prose(child.purpose))
        for child in command.subcommands
    ]
    entries = [f"{child.words[-1]} <{folder}{child.page_name}>" for child in command.subcommands]
    return page(table(["Subcommand", "Purpose"], rows), directive("toctree", ":hidden:", *entries))


def pages() -> dict[str, str]:
    root, *commands = _from_cli11(["amorpha"]).tree()
    texts = {path: path.read_text() for path in written_pages() if "benchmarks" not in str(path)}
    found = {"reference/commands/_index": _subcommand_index(root, "commands/")}
    with TemporaryDirectory() as folder:
        for command in commands:
            found[f"reference/commands/{command.page_name}"] = page(
                f"# {' '.join(command.words)}",
                f"{_prose(command.purpose)}.",
                f"```text\n{command.usage}\n```",
                command.example and f"For example:\n\n```sh\n{command.example}\n```",
                _guides(command, texts),
                _subcommand_index(command, ""),
                *_option_tables(command),
                _columns_written(command, Path(folder)),
            )
    return found
