"""Films colloid.dump with a drifting camera, and writes what trackpy finds as tracks.csv."""

import numpy as np
import trackpy
from scipy.ndimage import gaussian_filter

import amorpha

PIXELS_PER_LENGTH = 12
DRIFT = np.array([1.5, -0.8])  # In pixels for each frame.

random = np.random.default_rng(13)
images = []
for frame in amorpha.read("colloid.dump"):
    x, y = (PIXELS_PER_LENGTH * (frame.positions - 3) + DRIFT * frame.index).T
    fine = np.histogram2d(y, x, bins=(8 * 320, 8 * 400), range=[(0, 320), (0, 400)])[0]
    spots = gaussian_filter(fine, 16).reshape(320, 8, 400, 8).sum(axis=(1, 3))
    images.append(random.poisson(10 + 4000 * spots).astype(np.uint8))
tracks = trackpy.link(trackpy.batch(images, 9, minmass=300, processes=1), 6.5)
tracks[["y", "x", "mass", "size", "frame", "particle"]].round(2).to_csv("tracks.csv", index=False)
