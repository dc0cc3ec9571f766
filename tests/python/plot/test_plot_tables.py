"""Tables as spreadsheets and editors save them give the same picture, or name their fault."""

import numpy as np
import pytest

import amorpha
from amorpha import plot

TABLES = {
    plot.structure_factor: ("q,S,modes\n0.5,0.25,6\n1.5,2.5,12\n", [[0.5, 0.25], [1.5, 2.5]]),
    plot.correlation: (
        "r,correlation,normalized,cos4\n0,2,1,0\n1.5,1,0.5,0\n",
        [[0, 1], [1.5, 0.5]],
    ),
}
PARTICLES = "x,y,frame,d2min\n0.5,1,1,0.25\n2,3,1,0.5\n1.5,2,2,0.25\n4,5,2,0.75\n"
VARIANTS = {
    "tabs": lambda text: text.replace(",", "\t"),
    "semicolons": lambda text: text.replace(",", ";"),
    "comma and space": lambda text: text.replace(",", ", "),
    "trailing comma": lambda text: text.replace("\n", ",\n"),
    "notes": lambda text: text.replace("\n", ',"a; b, c"\n'),
    "row labels": lambda text: "," + text.replace("\n", "\n7,").removesuffix("7,"),
    "quotes": lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1],
    "empty rows": lambda text: text + ",,\r\n,,\r\n",
    "title": lambda text: "Run 7\n\n" + text,
    "comment": lambda text: text.replace("\n", "\n# T = 0.1\n", 1),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "savetxt": lambda text: "# " + text.replace(",", " "),
    "whole numbers with a point": lambda text: text.replace(",2,", ",2.0,"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_same_points(variant, tmp_path):
    path = tmp_path / "a.csv"
    for draw, (text, points) in TABLES.items():
        path.write_text(VARIANTS[variant](text))
        np.testing.assert_array_equal(draw(path).axes[0].lines[0].get_xydata(), points)
    path.write_text(VARIANTS[variant](PARTICLES))
    discs = plot.map(path, frame=2).axes[0].collections[0]
    np.testing.assert_array_equal(discs.get_offsets(), [[1.5, 2], [4, 5]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("q;S\n0,5;1.5\n", "a.csv:2: .* use one decimal mark"),
        ("q,S\n0,5,1,5\n", "a.csv:2: the row has 4 fields, but there are 2 names"),
        ("q S modes\n1 2 6\n2 6\n", "a.csv:3: the row has 2 fields, but there are 3 names"),
        ("1,2\n3,4\n", "a.csv:1: the file does not start with a row of column names"),
        ("q,S,S\n1,2,3\n", "a.csv:1: two columns are named 'S'"),
        ("q,S\n1,2\nTotal,2\n", "a.csv:3: the row 'Total' is a summary"),
        ("q,S\n1,2\n2,\n", "a.csv:3: expected numbers, but S has no value; write nan"),
        ("q,S\n1,2\n2,#N/A\n", "a.csv:3: expected numbers, but S is '#N/A'"),
    ],
)
def test_a_fault_is_named(text, message, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(amorpha.FormatError, match=message):
        plot.structure_factor(tmp_path / "a.csv")
