"""Finds photos that are copies of one another, even when resized or saved again."""

from collections.abc import Sequence

import cv2
import numpy as np
from sklearn.neighbors import KDTree

from edge.arrays import Picture
from edge.engine.preprocess import crop_photo

FINE_PX, COARSE_PX = 32, 4
TOLERANCE = 2.0  # grey levels, root mean square
NEIGHBOURS = 4


def find_copies(pictures: Sequence[Picture]) -> dict[int, int]:
    """For each picture that repeats an earlier one, the index of the first of its kind."""
    fine = np.array(
        [cv2.resize(crop_photo(each, "level"), (FINE_PX, FINE_PX), interpolation=cv2.INTER_AREA) for each in pictures]
    )
    coarse = np.array([cv2.resize(each, (COARSE_PX, COARSE_PX), interpolation=cv2.INTER_AREA) for each in fine])
    coarse = coarse.mean(axis=3).reshape(len(pictures), -1)
    _, neighbours = KDTree(coarse).query(coarse, k=min(NEIGHBOURS, len(pictures)))
    originals: dict[int, int] = {}
    for index, near in enumerate(neighbours.tolist()):
        for other in sorted(near):
            if other < index and cv2.norm(fine[index], fine[other]) <= TOLERANCE * fine[index].size ** 0.5:
                originals[index] = originals.get(other, other)
                break
    return originals
