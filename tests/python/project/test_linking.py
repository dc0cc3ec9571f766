"""What only a GPU would show of a build, read from its symbols."""

import shutil
from collections import defaultdict

import pytest
from support import call

import amorpha


def test_no_lambda_is_made_in_one_cuda_file_and_copied_in_another(prefix):
    """nvcc keeps a lambda's copier in a variable of each file, which is set where it is made.

    If two files share a launcher, the linker keeps one of them. Unless it also keeps just one of
    the function that makes the lambda, the launcher can call a null copier.
    """
    if not amorpha.build_info()["cuda"] or not shutil.which("nm"):
        pytest.skip("no CUDA code, or no nm")
    files_of = defaultdict(set)
    for line in call("nm", "--demangle", "-A", next(prefix.rglob("libamorpha.a"))).splitlines():
        place, found, symbol = line.partition(" W ")
        if found:
            files_of[symbol].add(place.split(":")[-2])
    wrappers = {symbol: files for symbol, files in files_of.items() if "__nv_hdl_wrapper" in symbol}
    assert wrappers
    for symbol, files in wrappers.items():
        if len(files) > 1 and "::manager<" not in symbol:
            maker = symbol.partition("&(")[2].partition("), 1u>")[0]
            assert files <= files_of.get(maker, set()), f"call {maker} from one .cu file only"
