"""A warning points at the line that called into the package, however deep it arises."""

import inspect
from pathlib import Path

import pytest
from support import ROOT

import amorpha

GLASS = ROOT / "docs" / "tutorials" / "data" / "shear.dump.gz"
CALLS = {
    "local_strain": lambda f: amorpha.local_strain(f[6], f[7], cutoff=1.15, device="cpu"),
    "reference": lambda f: amorpha.StrainReference(f[6], cutoff=1.15, device="cpu").local_strain(
        f[7]
    ),
    "analyze": lambda f: amorpha.analyze([f[6], f[7]], "strain", cutoff=1.15, device="cpu"),
    "order": lambda f: amorpha.order(f[6], cutoff=0.7, device="cpu"),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_warning_points_at_the_callers_line(name):
    with pytest.warns(amorpha.InputWarning) as caught:
        CALLS[name](amorpha.read(GLASS))
    line = inspect.getsourcelines(CALLS[name])[1]
    assert {(warning.filename, warning.lineno) for warning in caught} == {(__file__, line)}


def test_no_module_counts_stack_levels_itself():
    package = Path(amorpha.__file__).parent
    counting = {path.name for path in package.rglob("*.py") if "stacklevel" in path.read_text()}
    assert counting == {"_errors.py"}
