"""Strain has the same bits on every machine, so its files must keep their bytes."""

import hashlib
import json

import pytest
from jobs import contents
from support import DATA, run

FROZEN = json.loads((DATA / "frozen.json").read_text())


@pytest.mark.parametrize("command", FROZEN)
def test_the_bytes_stay(command, tmp_path, device):
    trajectory, *flags = command.split()
    run("strain", DATA / trajectory, *flags, "--device", device, cwd=tmp_path)
    digests = {name: hashlib.md5(data).hexdigest() for name, data in contents(tmp_path).items()}
    assert digests == FROZEN[command]
