"""The one way from a picture to a network's input, for training, export and the line alike."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from edge.arrays import Floats, Picture, Points
from edge.engine.card import Card, CropStyle

GREY = (114, 114, 114)
# Room around the outline, as a share of its length, so that a fin that the finder missed is still shown.
LEVEL_MARGIN = 0.05
PHOTO_MARGIN = 0.15
OPAQUE = 127


def crop(picture: Picture, outline_px: Points, style: CropStyle) -> Picture:
    """Cut an item out of a picture as a model of this style expects to see it."""
    if style == "level":
        return crop_along(picture, outline_px, heading_deg(outline_px))
    x, y, width, height = cv2.boundingRect(outline_px.astype(np.float32))
    margin = round(PHOTO_MARGIN * max(width, height))
    return picture[max(0, y - margin) : y + height + margin, max(0, x - margin) : x + width + margin].copy()


def heading_deg(outline_px: Points) -> float:
    """The direction of the long side of the smallest rectangle around an outline."""
    _, (first_side, second_side), degrees = cv2.minAreaRect(outline_px.astype(np.float32))
    return ((degrees if first_side >= second_side else degrees + 90) + 90) % 180 - 90


def crop_along(picture: Picture, outline_px: Points, degrees: float) -> Picture:
    """The rectangle around an outline at one heading, turned level."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    turn = np.array([[cos, sin], [-sin, cos]])
    turned = outline_px @ turn.T
    low, high = turned.min(axis=0), turned.max(axis=0)
    margin = LEVEL_MARGIN * (high - low).max()
    width, height = np.ceil(high - low + 2 * margin + 1).astype(int).tolist()
    # Beyond a frame there is more belt; beyond a cut-out there is nothing.
    border = cv2.BORDER_CONSTANT if is_cutout(picture) else cv2.BORDER_REPLICATE
    return cv2.warpAffine(picture, np.c_[turn, margin - low], (width, height), borderMode=border)


def is_cutout(picture: Picture) -> bool:
    return bool(picture.shape[2] == 4)


def cutout_outline(cutout: Picture) -> Points:
    opaque = (cutout[..., 3] > min(OPAQUE, int(cutout[..., 3].max()) - 1)).astype(np.uint8)
    contours, _ = cv2.findContours(opaque, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.convexHull(np.concatenate(contours)).reshape(-1, 2)


def lay_on(cutout: Picture, ground: Picture) -> Picture:
    alpha = cutout[..., 3].astype(np.float32) / 255
    return cv2.blendLinear(cv2.cvtColor(cutout, cv2.COLOR_BGRA2BGR), ground, alpha, 1 - alpha)


def crop_photo(photo: Picture, style: CropStyle) -> Picture:
    """A photo from disk as a crop: a cut-out is cut as on the line, and any other is taken whole."""
    if not is_cutout(photo):
        return photo
    cutout = crop(photo, cutout_outline(photo), style)
    return lay_on(cutout, np.full((*cutout.shape[:2], 3), GREY, np.uint8))


def resize(picture: Picture, scale: float) -> Picture:
    size = [max(1, round(side * scale)) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def letterbox(picture: Picture, card: Card) -> Picture:
    """Fit a crop to the input without stretching it: slenderness tells species apart."""
    fitted = resize(picture, min(card.width_px / picture.shape[1], card.height_px / picture.shape[0]))
    if not card.colour:  # lightness, unlike luma, stays the same as the hue changes
        fitted = cv2.cvtColor(cv2.cvtColor(fitted, cv2.COLOR_BGR2HLS)[..., 1], cv2.COLOR_GRAY2BGR)
    spare_y, spare_x = card.height_px - fitted.shape[0], card.width_px - fitted.shape[1]
    top, left = spare_y // 2, spare_x // 2
    return cv2.copyMakeBorder(fitted, top, spare_y - top, left, spare_x - left, cv2.BORDER_CONSTANT, value=GREY)


def preprocess(crops: Sequence[Picture], card: Card) -> Floats:
    """BGR crops of any size to one normalised float32 batch, n x RGB x height x width."""
    boxed = np.stack([letterbox(picture, card) for picture in crops])
    batch = np.ascontiguousarray(boxed.transpose(0, 3, 1, 2)[:, ::-1], np.float32)
    batch -= 255 * np.array(card.mean, np.float32)[:, None, None]
    batch /= 255 * np.array(card.std, np.float32)[:, None, None]
    return batch
