"""Training photos, decoded once and held small."""

import math
import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from edge.arrays import Picture
from edge.command import with_progress
from edge.engine.card import Card, CropStyle
from edge.engine.preprocess import crop, cutout_outline, is_cutout, resize
from edge.photos.folders import Photo
from edge.photos.reading import read_photo

OVERSIZE = 1.25  # detail to spare for zooming and turning
SURVEYED_PHOTOS = 40
SIDE_STEP_PX = 32  # the stride of most backbones
MAX_ASPECT = 2


@dataclass(frozen=True)
class Sample:
    picture: Picture
    target: int


def survey(photos: Sequence[Photo], side_px: int) -> tuple[CropStyle, int, int]:
    """The crop style, width and height that suit these photos, with about `side_px` squared pixels."""
    chosen = random.Random(0).sample(photos, min(len(photos), SURVEYED_PHOTOS))
    pictures = [_read_level(photo, side_px) for photo in chosen]
    cutouts = [picture for picture in pictures if is_cutout(picture)]
    if 2 * len(cutouts) < len(pictures):
        return "photo", side_px, side_px
    # A square around a fish is mostly belt.
    stretch = math.sqrt(min(MAX_ASPECT, float(np.median([c.shape[1] / c.shape[0] for c in cutouts]))))
    width, height = (max(1, round(side_px * s / SIDE_STEP_PX)) * SIDE_STEP_PX for s in (stretch, 1 / stretch))
    return "level", width, height


def load_samples(photos: Sequence[Photo], card: Card) -> list[Sample]:
    side_px = round(OVERSIZE * max(card.width_px, card.height_px))

    def load(photo: Photo) -> Sample:
        picture = _read_level(photo, side_px)
        return Sample(
            resize(picture, min(1, side_px / max(picture.shape[:2]))), card.classes.index(photo.label)
        )

    with ThreadPoolExecutor(4) as pool:
        return list(with_progress(pool.map(load, photos), "Reading photos", len(photos)))


def _read_level(photo: Photo, side_px: int) -> Picture:
    picture = read_photo(photo.path, side_px)
    return crop(picture, cutout_outline(picture), "level") if is_cutout(picture) else picture
