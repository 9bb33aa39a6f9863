"""Finds one cut-out animal under several names: run past the camera again, or copied with flips and turns.

Held out while its twin is learnt, it would flatter the score, and set a limit for strangers that new animals miss.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from edge.arrays import Floats, Picture
from edge.engine.preprocess import crop_photo, is_cutout
from trainer.samples import Sample

MARKINGS_PX, SHADING_PX = (64, 24), 3
LEAST_LIKENESS = 0.75  # different fish of one species stay under this
COMPARED_AT_ONCE = 1000


def join_twins(samples: Sequence[Sample]) -> list[Sample]:
    """The same samples, with twins filed as one animal."""
    classes: dict[int, dict[tuple[str, str], Picture]] = defaultdict(dict)
    for sample in samples:
        if is_cutout(sample.picture):
            classes[sample.target].setdefault(sample.animal, sample.picture)
    names: dict[tuple[str, str], str] = {}
    for pictures in classes.values():
        # Twins are about as slender as each other, so a large class need not be compared all with all.
        animals = sorted(pictures, key=lambda animal: np.divide(*pictures[animal].shape[:2]))
        for start in range(0, len(animals), COMPARED_AT_ONCE):
            some = animals[start : start + COMPARED_AT_ONCE]
            firsts: dict[int, str] = {}
            for animal, group in zip(some, _groups([pictures[animal] for animal in some]), strict=True):
                names[animal] = firsts.setdefault(group, animal[1])
    return [replace(s, photo=replace(s.photo, animal=names.get(s.animal, s.photo.animal))) for s in samples]


def _groups(cutouts: Sequence[Picture]) -> list[int]:
    marks = np.array([_markings(cutout) for cutout in cutouts])
    flips = (marks[:, ::rows, ::columns].reshape(len(marks), -1) for rows in (1, -1) for columns in (1, -1))
    likeness = np.max([flipped @ marks.reshape(len(marks), -1).T for flipped in flips], axis=0)
    # Where all are much alike, as farmed animals may be, twins must stand out from the rest.
    _, groups = connected_components(likeness > max(LEAST_LIKENESS, (1 + np.median(likeness)) / 2))
    return list(groups.tolist() if 2 * np.bincount(groups).max() <= len(groups) else range(len(groups)))


def _markings(cutout: Picture) -> Floats:
    grey = cv2.resize(crop_photo(cutout, "level"), MARKINGS_PX, interpolation=cv2.INTER_AREA).mean(2, np.float32)
    detail = grey - cv2.GaussianBlur(grey, (0, 0), SHADING_PX)
    return np.asarray(detail / (np.linalg.norm(detail) + 1e-9))
