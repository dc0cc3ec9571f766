"""`amorpha plot`: its files, messages and exit statuses. Most tests call `main`, for speed."""

import gzip
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from support import DATA, dump_frame, run

from amorpha import plot
from amorpha.plot._command import main

TABLE = "frame,x,y,d2min\n0,0,0,0\n0,1,1,0\n1,0,0,0.1\n1,1,1,2\n"
SUMMARY = "step,mean_d2min,max_d2min,participation_ratio\n1,1,2,0.5\n2,2,3,0.6\n"
DUMP = dump_frame([[1, 1, 0], [2, 2, 0]], 4 * np.eye(3), d2min=[1, 2])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(TABLE)
    return tmp_path


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_quickstart_draws_a_map():
    run("strain", DATA / "glass2d.main.dump", "--cutoff", 1.5, "--frames", 1, "-o", "glass.dump")
    run("plot", "map", "glass.dump", "-o", "map.png")
    picture = mpl.image.imread("map.png")
    is_colored = np.ptp(picture[..., :3], axis=2) > 0.1
    assert is_colored.mean() > 0.4


def test_options_reach_the_picture(folder):
    words = "--frame -1 --scale linear --vmin -1e-1 --vmax 3 --cmap gray --box 2,3 --shear -.5"
    assert main(["map", "a.csv", *words.split(), "--dpi", "40", "-o", "a.png"]) == 0
    figure = plot.map(
        "a.csv", scale="linear", vmin=-0.1, vmax=3, cmap="gray", box=[2, 3], shear=-0.5
    )
    plot.save(figure, "b.png", dpi=40)
    assert (folder / "a.png").read_bytes() == (folder / "b.png").read_bytes()


@pytest.mark.parametrize(("name", "start"), [("a.svg", b"<?xml"), ("a.PDF", b"%PDF")])
def test_vector_files_repeat(folder, monkeypatch, name, start):
    (folder / "s.csv").write_text(SUMMARY)
    pictures = []
    for now in ("1000000000", "1500000000"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", now)
        assert main(["summary", "s.csv", "-o", name]) == 0
        pictures.append((folder / name).read_bytes())
    assert pictures[0] == pictures[1]
    assert pictures[0].startswith(start)
    assert names_in(folder) == sorted(["a.csv", "s.csv", name])


@pytest.mark.parametrize("kind", ["map", "histogram"])
def test_users_text_stays_text(folder, kind):
    field, title = r"$\bad{_$", r"from $5 to $6 <b> \$ ^_^"
    (folder / "a.csv").write_text(TABLE.replace("d2min", field))
    with mpl.rc_context({"svg.fonttype": "none"}):
        assert main([kind, "a.csv", "--field", field, "--title", title, "-o", "a.svg"]) == 0
    assert {field, title} <= set(ElementTree.parse("a.svg").getroot().itertext())


@pytest.mark.parametrize(
    ("words", "content", "message"),
    [
        ("map none.dump", None, "none.dump"),
        ("summary none.csv", None, "none.csv: cannot open: No such file"),
        ("map a.csv --field Fxy", None, "no column 'Fxy'; there are frame, x, y, d2min"),
        ("map a.csv --frame 7", None, "no frame 7; the frames are 0, 1"),
        ("map a.csv --frame 0", None, "if this is the reference frame, choose another"),
        ("map a.csv --arrows", None, "--columns default,nonaffine"),
        ("histogram a.csv --frames 0", None, "if this is the reference frame, choose another"),
        ("histogram a.csv --frames 5:", None, "no frame in that range"),
        ("summary a.csv", None, "not a table that amorpha strain --summary writes"),
        ("profile b.csv", SUMMARY, "not a table that amorpha strain --profile writes"),
        ("map b.csv", SUMMARY, "draw it with amorpha plot summary"),
        ("map b.csv", "", "b.csv:1: the file does not start with a row of column names"),
        ("map b.csv", b"\x89PNG\x00\x1b", "b.csv:1: the file does not start with a row"),
        ("map b.csv", "x,y,d2min\n", "b.csv: the table has no rows"),
        ("map b.csv", TABLE + "1,oops,0,1\n1,0,0,1\n", "b.csv:6: expected numbers"),
        ("map b.csv", TABLE + "1,0", "b.csv:6: expected numbers"),
        ("map b.csv", TABLE + "0,0,0,1\n", "b.csv:6: frame 0 follows frame 1"),
        ("map b.csv", "id,x,y,d2min\n1,0,0,1\n1,0,1,2\n", "ids repeat"),
        ("map b.csv", "id,d2min\n1,1\n", "a map needs the columns x and y"),
        ("map b.csv.gz", gzip.compress(TABLE.encode(), mtime=0)[:-9], "data end early"),
        ("map b.csv.zst", b"\x28\xb5\x2f\xfd" + 40 * b"\xff", "data are damaged"),
        ("map b.dump", DUMP.replace("2 2 2 0", "2 two 2 0"), "b.dump:11"),
        ("map b.dump --box 4,4", DUMP, "has a cell of its own"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_gets_one_line(folder, capfd, words, content, message):
    if content is not None:
        data = content if isinstance(content, bytes) else content.encode()
        (folder / words.split()[1]).write_bytes(data)
    assert main([*words.split(), "-o", "a.png"]) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert line.startswith("amorpha: error: ")
    assert message in line
    assert not (folder / "a.png").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "required: KIND"),
        ("map a.csv", "required: -o"),
        ("map a.csv -o a.csv", "not a .png, .svg or .pdf file"),
        ("map -o conf.0.dump conf.1.dump", "not a .png, .svg or .pdf file"),
        ("map a.csv -o a.png --cmap plaid", "not a matplotlib color map"),
        ("map a.csv -o a.png --vmin nan", "not a finite number"),
        ("map a.csv -o a.png --vmin 2 --vmax 1", "less than --vmax"),
        ("map a.csv -o a.png --shear 0.1", "--shear needs --box"),
        ("histogram a.csv -o a.png --frames ::0", "with a positive step"),
        ("histogram a.csv -o a.png --bins 0", "from 1 to 10000"),
    ],
)
def test_bad_usage_exits_with_2(capsys, words, message):
    with pytest.raises(SystemExit, match="2"):
        main(words.split())
    assert message in capsys.readouterr().err


def test_input_is_never_overwritten(folder, capsys):
    (folder / "a.png").write_text(DUMP)
    (folder / "link").symlink_to("a.png")
    with pytest.raises(SystemExit, match="2"):
        main(["map", "link", "-o", "a.png"])
    assert "a.png is an input" in capsys.readouterr().err
    assert (folder / "a.png").read_text() == DUMP


def test_it_says_what_it_wrote_unless_quiet(capsys):
    for flags, start in ([], "amorpha: wrote a.png in"), (["-q"], ""):
        assert main(["map", "a.csv", "--dpi", "30", "-o", "a.png", *flags]) == 0
        assert capsys.readouterr().err[:23] == start


def test_missing_folder_is_named(capsys):
    assert main(["map", "a.csv", "-o", "none/a.png"]) == 1
    assert capsys.readouterr().err == "amorpha: error: none/a.png: No such file or directory\n"


def test_interrupted_write_keeps_the_older_picture(folder, monkeypatch):
    def write_half(_, file, **__):
        file.write(b"half")
        raise KeyboardInterrupt

    monkeypatch.setattr(Figure, "savefig", write_half)
    (folder / "a.png").write_text("older")
    assert main(["map", "a.csv", "-o", "a.png"]) == 130
    assert (folder / "a.png").read_text() == "older"
    assert names_in(folder) == ["a.csv", "a.png"]


def test_without_matplotlib_it_says_what_to_install():
    script = "import sys; sys.modules['matplotlib'] = None; import amorpha.plot.__main__"
    command = [sys.executable, "-c", script, "map", "a.csv", "-o", "a.png"]
    result = subprocess.run(command, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert line.endswith("pip install matplotlib")
