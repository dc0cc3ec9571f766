"""Makes shear.dump.gz from the all.dump of in.shear, small enough to download.

It keeps every third frame and three decimals. It also moves all particles down by 25 in the
periodic cell, which puts the shear band in the middle of the pictures.
"""

import gzip
from pathlib import Path

import numpy as np

SIDE, SHIFT = 64, 25

with gzip.open("shear.dump.gz", "wt") as output:
    for frame in Path("all.dump").read_text().split("ITEM: TIMESTEP\n")[1::3]:
        lines = frame.splitlines()
        header, rows = lines[:8], np.loadtxt(lines[8:])
        tilt = float(header[4].split()[2])
        cell = np.array([[SIDE, 0], [tilt, SIDE]])
        rows[:, 2:] = (rows[:, 2:] @ np.linalg.inv(cell) - [0, SHIFT / SIDE]) % 1 @ cell
        print("ITEM: TIMESTEP", *header, sep="\n", file=output)
        np.savetxt(output, rows, fmt="%d %d %.3f %.3f")
