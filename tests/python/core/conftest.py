"""Fixtures for the tests that run this folder's helpers as programs."""

import os
from pathlib import Path

import pytest
import support


@pytest.fixture(autouse=True, scope="module")
def shared_helpers_in_child_processes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(support.__file__).parent), prepend=os.pathsep)
        yield
