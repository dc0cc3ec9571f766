"""The ``amorpha`` command of a wheel.

The program lies in the package, beside the library that it shares with the extension, and only
Python knows where that is. This module is outside the package, whose import takes longer than a
short job. For the same reason it does without pathlib.
"""

import os
import sys


def main() -> int:
    if sys.argv[1:2] != ["plot"]:
        folder = os.path.dirname(__file__)  # noqa: PTH120
        os.execv(f"{folder}/amorpha/bin/amorpha", sys.argv)

    from amorpha.plot._command import main as plot

    return plot(sys.argv[2:])
