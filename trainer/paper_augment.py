"""The augmentations of the published recipes."""

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Picture
from edge.engine.preprocess import GREY, is_cutout
from trainer.belts import lay_on_belt

CROP_SHARE = 224 / 256
SHIFT_SHARE = 20 / 224
NOISE = 0.01


def flip_and_crop(picture: Picture, rng: Generator, vertically: bool) -> Picture:
    picture = _flipped(picture, rng, vertically)
    height, width = (max(1, round(CROP_SHARE * side)) for side in picture.shape[:2])
    top, left = rng.integers(0, np.array(picture.shape[:2]) - (height, width), endpoint=True)
    return picture[top : top + height, left : left + width]


def one_change(picture: Picture, rng: Generator) -> Picture:
    """MGCNN's: a flip, then one of a turn, a shift, brightness and two kinds of noise."""
    picture = _flipped(picture, rng, vertically=True)
    height, width = picture.shape[:2]
    match rng.choice(["turn", "shift", "brightness", "gaussian", "salt"]):
        case "turn":
            pose = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(0, 360), 1)
        case "shift":
            pose = np.c_[np.eye(2), rng.uniform(-1, 1, 2) * SHIFT_SHARE * max(height, width)]
        case "brightness":
            return cv2.convertScaleAbs(picture, alpha=rng.uniform(0.8, 1.2))
        case "gaussian":
            return np.clip(picture + rng.normal(0, 255 * NOISE**0.5, picture.shape), 0, 255).astype(np.uint8)
        case _:
            specks = rng.choice([0, 255], (height, width, 1)).astype(np.uint8)
            return np.where(rng.random((height, width, 1)) < NOISE, specks, picture)
    return cv2.warpAffine(picture, pose, (width, height), borderValue=GREY)


def _flipped(picture: Picture, rng: Generator, vertically: bool) -> Picture:
    picture = lay_on_belt(picture, rng) if is_cutout(picture) else picture
    return np.ascontiguousarray(picture[:: rng.choice([1, -1]) if vertically else 1, :: rng.choice([1, -1])])
