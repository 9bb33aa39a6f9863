"""Cuts each animal out of the belt, as edge-train wants it."""

import cv2
import numpy as np

from edge.arrays import Picture
from edge.core.inspection import Inspection
from edge.messages import Portrait
from edge.vision.outline import Outline
from edge.vision.view import View

CUTOUTS = 3
CRACK_SHARE = 0.06  # of its length: a narrower gap is a part of the animal that matches the belt


class Sitting:
    """The cut-outs of one item, made whenever its inspection takes a close look."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._cutouts: list[tuple[Outline, Picture]] = []

    def look(self, picture: Picture, inspection: Inspection) -> None:
        outline = inspection.outline
        if outline and inspection.track.whole and not (self._cutouts and self._cutouts[-1][0] is outline):
            self._cutouts.append((outline, self._cut_out(picture, outline)))

    def portrait(self, inspection: Inspection) -> Portrait | None:
        item = inspection.item()
        if not (item.counts and item.verdict and self._cutouts):
            return None
        # Glare can take a piece off an outline, or add one.
        best = sorted(self._cutouts, key=lambda each: abs(each[0].length_mm - item.length_mm))[:CUTOUTS]
        return Portrait(tuple(cutout for _, cutout in best), item.verdict.label, item.verdict.doubt)

    def _cut_out(self, picture: Picture, outline: Outline) -> Picture:
        contours = [np.round(self._view.to_frame(contour)).astype(np.int32) for contour in outline.contours_mm]
        x, y, width, height = cv2.boundingRect(np.concatenate(contours))
        crack_px = 2 * round(CRACK_SHARE * max(width, height) / 2) + 1
        left, top = max(0, x - crack_px), max(0, y - crack_px)
        patch = picture[top : y + height + crack_px, left : x + width + crack_px]
        mask = np.zeros(patch.shape[:2], np.uint8)
        cv2.drawContours(mask, contours, -1, [255], cv2.FILLED, offset=(-left, -top))
        mended = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((crack_px, crack_px), np.uint8))
        return np.dstack([patch, mended if len(contours) > 1 else mask])
