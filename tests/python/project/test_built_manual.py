"""The HTML manual in the folder that AMORPHA_MANUAL names. scripts/docs builds it and runs this."""

import functools
import html
import json
import os
import re
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest
from support import ROOT, run

if "AMORPHA_MANUAL" not in os.environ:
    pytest.skip("scripts/docs runs these", allow_module_level=True)

MANUAL = Path(os.environ["AMORPHA_MANUAL"]).resolve()
PACKAGE = ROOT / "python" / "amorpha"
#: One of each kind.
BROWSED_PAGES = [
    "index",
    "tutorials/solver",
    "benchmarks",
    "reference/commands/strain",
    "reference/python/amorpha.amg",
    "reference/cpp/particles",
]
VISITOR = """<iframe style="border: 0; height: 800px"></iframe><pre></pre><script type="module">
const frame = document.querySelector("iframe");
const open = (url) => new Promise((loaded) => { frame.onload = loaded; frame.src = url; });
const report = {faults: []};
for (const url of PAGES) {
  await open(url);
  const page = frame.contentDocument;
  for (const width of [1280, 375]) {
    frame.width = width;
    const root = page.documentElement;
    if (root.scrollWidth > root.clientWidth) report.faults.push(`${url} overflows at ${width}`);
  }
  for (const image of page.images) if (!image.naturalWidth) report.faults.push(image.src);
}
await open(SEARCH);
await new Promise((waited) => setTimeout(waited, 5000));  // In the browser's virtual time.
report.found = [...frame.contentDocument.querySelectorAll("ul.search a")].map((a) => a.href);
document.querySelector("pre").textContent = JSON.stringify(report);
</script>"""


@functools.cache
def source_of(name):
    return (MANUAL / name).read_text()


@functools.cache
def anchors_of(name):
    return set(re.findall(r'\bid="([^"]+)"', source_of(name)))


def text_of(name):
    article = source_of(f"{name}.html").partition("<article")[2].partition("</article>")[0]
    return html.unescape(re.sub(r"<[^>]+>", "", article))


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text))


def test_each_subcommand_has_a_page_with_every_flag():
    pending = [[]]
    while pending:
        words = pending.pop()
        usage = run(*words, "--help").stdout
        listed = usage.partition("\nSubcommands:\n")[2]
        pending += [[*words, name] for name in re.findall(r"^  ([\w-]+)", listed, re.MULTILINE)]
        if words == ["plot"]:
            kinds = re.findall(r"^    ([\w-]+)", usage, re.MULTILINE)
            assert all((MANUAL / f"reference/commands/plot-{k}.html").exists() for k in kinds)
            pending.append(["plot", "map"])  # Each kind would start Python.
        if words:
            page = text_of(f"reference/commands/{'-'.join(words)}")
            assert flags_in(usage) - {"--help"} <= flags_in(page), words


def public_modules():
    for path in sorted(PACKAGE.rglob("*.py")):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        name = ".".join(parts).removesuffix(".__init__")
        if "._" not in name:
            yield pytest.param(name, path, id=name)


@pytest.mark.parametrize(("module", "path"), [*public_modules()])
def test_every_public_python_name_is_described(module, path):
    """It reads the source, since some modules import libraries that may be missing."""
    listed = re.search(r"^__all__ = \[(.*?)\]", path.read_text(), re.MULTILINE | re.DOTALL)[1]
    page = f"reference/python/{module}.html"
    for name in re.findall(r'"(\w+)"', listed):
        is_module = (MANUAL / f"reference/python/{module}.{name}.html").exists()
        assert is_module or f"{module}.{name}" in anchors_of(page)
    # A dataclass or named tuple without a docstring shows its signature instead.
    assert not re.findall(r"<td><p>[A-Z]\w+\(.*\)</p></td>", source_of(page))


def test_every_comment_on_a_public_declaration_is_shown():
    def words(text):
        return "".join(re.findall(r"\w+", text))

    for folder in filter(Path.is_dir, (ROOT / "include" / "amorpha").iterdir()):
        page = words(text_of(f"reference/cpp/{folder.name}"))
        for header in folder.iterdir():
            hidden = r"^namespace detail \{.*?^\}  // namespace|^( *) private:.*?^\1\};"
            public = re.sub(hidden, "", header.read_text(), flags=re.MULTILINE | re.DOTALL)
            for comment in re.findall(r"///<? (.+)", public):
                for part in re.split(r"@throws|docs/\S+\.md", comment):  # These are reworded.
                    assert words(part) in page, header


def test_links_lead_somewhere_and_nothing_loads_from_the_network():
    checked = set()
    for path in MANUAL.rglob("*.html"):
        source = source_of(path.relative_to(MANUAL).as_posix())
        assert not re.findall(r'<(?:script|link|img)[^>]*="(?:https?:)?//', source), path
        for link in set(re.findall(r'<\w[^<>]*\b(?:href|src)="([^":#][^":]*)"', source)):
            if (path.parent, link) not in checked:
                checked.add((path.parent, link))
                name, _, anchor = unquote(link).partition("#")
                target = (path.parent / name.partition("?")[0]).resolve()
                assert target.is_file(), (path, link)
                assert not anchor or anchor in anchors_of(target), (path, link)


def test_a_browser_shows_and_searches_the_pages(tmp_path):
    urls = [(MANUAL / f"{name}.html").as_uri() for name in BROWSED_PAGES]
    search = f"{(MANUAL / 'search.html').as_uri()}?q=local_strain"
    visitor = tmp_path / "visitor.html"
    visitor.write_text(VISITOR.replace("PAGES", str(urls)).replace("SEARCH", repr(search)))
    flags = [
        "--headless",
        "--no-sandbox",  # The sandbox refuses to run as root, as in a container.
        "--disable-gpu",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--allow-file-access-from-files",
        "--enable-logging=stderr",
        "--virtual-time-budget=60000",
        f"--user-data-dir={tmp_path}",
    ]
    command = ["chromium", *flags, "--dump-dom", visitor.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    assert not re.findall(r".*:CONSOLE.*", shown.stderr)
    report = json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", shown.stdout)[1]))
    assert not report["faults"]
    for wanted in ("#amorpha.local_strain", "/cpp/particles.html", "/strain-python.html"):
        assert any(wanted in url for url in report["found"]), wanted
