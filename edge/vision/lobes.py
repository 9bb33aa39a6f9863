"""Counts the bodies in a clump by its shape, with no knowledge of what they are."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Floats, Mask, Picture, Points
from edge.vision.contrast import as_mask
from edge.vision.outline import stands_out

NECK = 0.82  # of the thinner body: anything thicker between two makes them one
LEAST_GIRTH = 0.55  # of the thickest body: thinner is a claw, a fin or a tail
PEER_GIRTH = 0.75  # two animals of one kind are this alike, and no tail is
CREASE = 0.9  # of the brightness on either side
CREASE_SHARE = 0.3  # of the shortest item: wider is no crease
ROUND_SHARE = 0.42  # of the area, inside the bodies' circles


class _Body(NamedTuple):
    x: int
    y: int
    radius: float


def find_bodies(picture: Picture, substance: Floats, region: Mask, shortest_px: float) -> Points:
    """The middle of each body in the region, in pixels."""
    side_px = max(3, 2 * round(CREASE_SHARE * shortest_px / 2) + 1)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side_px, side_px))
    solid = _filled(stands_out(substance, disc) & region, math.inf)
    bodies = _bodies(solid)
    if len(bodies) > 1:
        # Round things pack too closely to leave necks, but darken where they meet. On a fish, dark lines mean nothing.
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        lit = as_mask(grey >= CREASE * cv2.morphologyEx(grey, cv2.MORPH_CLOSE, disc))
        parted = _filled(stands_out(substance, disc) & region & lit, side_px**2 / 4)
        rounds = _bodies(parted)
        if sum(math.pi * body.radius**2 for body in rounds) > ROUND_SHARE * cv2.countNonZero(parted):
            bodies = max(bodies, rounds, key=len)
    return np.array([(body.x, body.y) for body in bodies]).reshape(-1, 2)


def count_peers(mask: Mask) -> int:
    """The bodies of much the same girth as the thickest."""
    radii = [body.radius for body in _bodies(_filled(mask, math.inf))]
    return sum(radius >= PEER_GIRTH * max(radii) for radius in radii)


def _filled(mask: Mask, most_px2: float) -> Mask:
    """With its holes filled, up to this area."""
    _, labels, sizes, _ = cv2.connectedComponentsWithStats(np.pad(~mask, 1, constant_values=255))
    is_hole = sizes[:, cv2.CC_STAT_AREA] <= most_px2
    labels = np.asarray(labels, np.int32)
    is_hole[labels[0, 0]] = False
    return np.asarray(mask | as_mask(is_hole[labels[1:-1, 1:-1]]))


def _bodies(mask: Mask) -> list[_Body]:
    """Peaks of thickness from which every way to a higher one leads through a neck."""
    thickness = cv2.GaussianBlur(cv2.distanceTransform(mask, cv2.DIST_L2, 5), (0, 0), 1)
    peaks = (thickness >= cv2.dilate(thickness, np.ones((3, 3)))) & (thickness > LEAST_GIRTH * thickness.max())
    bodies, visited = [], np.zeros(mask.shape, bool)
    for y, x in np.argwhere(peaks)[np.argsort(-thickness[peaks])].tolist():
        if not visited[y, x]:
            _, labels = cv2.connectedComponents(as_mask(thickness >= NECK * thickness[y, x]))
            plateau = labels == labels[y, x]
            if not (plateau & visited).any():
                bodies.append(_Body(x, y, float(thickness[y, x])))
            visited |= plateau
    return bodies
