"""What a belt carries besides single animals, made from cut-outs of single animals."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Floats, Picture
from edge.engine.preprocess import OPAQUE, crop, cutout_outline, resize

LENGTH_PX = 200  # of the first animal
LEAST_LENGTH_SHARE = 0.3  # a shrimp against a trout
SHRED_LENGTH_SHARES = (0.06, 0.16)
POSE_ODDS = {"side by side": 0.4, "nose to tail": 0.2, "anyhow": 0.4}  # in the first two they look most like one
ALONGSIDE_REACH = 0.35  # of the way from lying level to just touching at the ends
COARSE_PX = 4  # animals are slid together on masks this much smaller


def clump(cutouts: Sequence[Picture], rng: Generator) -> Picture:
    """One level cut-out of them all. A cut-out does not say how long its animal was, so sizes are drawn."""
    heap = resize(cutouts[0], LENGTH_PX / cutouts[0].shape[1])
    for cutout in cutouts[1:]:
        length_px = LENGTH_PX * min(1, rng.uniform(LEAST_LENGTH_SHARE, 1.15))
        pose = rng.choice(list(POSE_ODDS), p=list(POSE_ODDS.values()))
        degrees = rng.uniform(0, 360) if pose == "anyhow" else rng.normal(0, 15) + rng.choice([0, 180])
        newcomer = _turned(resize(cutout, length_px / cutout.shape[1]), degrees)
        heap = _join(heap, newcomer, rng, pose)
    return crop(heap, cutout_outline(heap), "level")


def scrap(cutout: Picture, rng: Generator) -> Picture:
    """A head, a tail or a slice: no whole animal, and no clump either."""
    width = cutout.shape[1]
    columns = np.flatnonzero(cutout[..., 3].any(axis=0))
    middle, reach = rng.choice(columns), max(1, round(width * rng.uniform(0.1, 0.2)))
    piece = np.ascontiguousarray(cutout[:, max(0, middle - reach) : middle + reach])
    return crop(piece, cutout_outline(piece), "level")


def soiled(cutout: Picture, other: Picture, rng: Generator) -> Picture:
    """Still one animal, though a shred of another clings to it."""
    shred = scrap(other, rng)
    shred = resize(shred, cutout.shape[1] * rng.uniform(*SHRED_LENGTH_SHARES) / max(shred.shape[:2]))
    heap = _join(cutout, _turned(shred, rng.uniform(0, 360)), rng)
    return crop(heap, cutout_outline(heap), "level")


def _turned(cutout: Picture, degrees: float) -> Picture:
    height, width = cutout.shape[:2]
    turn: Floats = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    size = np.abs(turn[:, :2]) @ (width, height)
    turn[:, 2] += (size - (width, height)) / 2
    return cv2.warpAffine(cutout, turn, np.ceil(size).astype(int).tolist())


def _join(heap: Picture, newcomer: Picture, rng: Generator, pose: str = "anyhow") -> Picture:
    height, width = newcomer.shape[:2]
    heap = cv2.copyMakeBorder(heap, height, height, width, width, cv2.BORDER_CONSTANT, value=[0] * 4)
    ground, shape = ((each[::COARSE_PX, ::COARSE_PX, 3] > OPAQUE).astype(np.float32) for each in (heap, newcomer))
    overlaps = cv2.matchTemplate(ground, shape, cv2.TM_CCORR) / max(1, min(shape.sum(), ground.sum()))
    # Most only touch, but a small animal may lie right on top of a large one.
    wanted = rng.uniform(0.01, 0.3) if pose != "anyhow" or rng.random() < 0.8 else rng.uniform(0.3, 1)
    misfit = np.abs(overlaps - wanted) + 2 * (overlaps < 0.005) + rng.uniform(0, 0.05, overlaps.shape)
    across, along = (np.abs(np.linspace(-1, 1, places)) for places in misfit.shape)
    if pose == "nose to tail":
        misfit += across[:, None]
    elif pose == "side by side":  # else they would mostly meet at their ends, where anyone can see two
        misfit += np.maximum(along - ALONGSIDE_REACH, 0)
    top, left = np.minimum(
        COARSE_PX * np.array(np.unravel_index(misfit.argmin(), misfit.shape)),
        np.subtract(heap.shape[:2], (height, width)),
    )
    place = heap[top : top + height, left : left + width]
    place[:] = _over(newcomer, place) if wanted > 0.3 or rng.random() < 0.5 else _over(place, newcomer)
    x, y, width, height = cv2.boundingRect(heap[..., 3])
    return heap[y : y + height, x : x + width]


def _over(upper: Picture, lower: Picture) -> Picture:
    cover, beneath = (each[..., 3].astype(np.float32) / 255 for each in (upper, lower))
    both = cv2.blendLinear(upper, lower, cover, (1 - cover) * beneath)
    both[..., 3] = np.maximum(upper[..., 3], lower[..., 3])
    return both
