"""A page of contents for each subject in the table of topics in index.md."""

from __future__ import annotations

import re

from markup import DOCS, directive, page


def pages() -> dict[str, str]:
    topics = (DOCS / "index.md").read_text().partition("\n## Topics\n")[2].partition("\n## ")[0]
    found = {}
    for subject, links in re.findall(r"^\| (.+?) \| (\[.+) \|$", topics, re.MULTILINE):
        entries = [f"../{name}" for name in re.findall(r"\]\((.+?)\.md\)", links)]
        contents = directive("toctree", ":maxdepth: 2", *entries)
        found[f"topics/{subject.lower().replace(' ', '-')}"] = page(f"# {subject}", contents)
    return found | {"topics/_index": directive("toctree", ":caption: Topics", ":hidden:", *found)}
