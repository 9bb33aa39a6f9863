"""Cuts each animal out of the belt, as edge-train wants it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Mask, Picture, Points
from edge.core.inspection import Inspection
from edge.messages import Portrait
from edge.vision.lobes import count_peers
from edge.vision.outline import Outline
from edge.vision.view import View

CUTOUTS = 3
MASK_PX = 96  # for the animal's length: an outline's finer detail is mostly noise
MARGIN_PX = 8
NOTCH = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13))  # narrower is a dark back or fin that matches the belt
EDGE_GAIN = 4  # makes an edge that was blurred smooth sharp again


@dataclass(frozen=True)
class _Cutout:
    outline: Outline
    picture: Picture
    silhouette: Mask


class Sitting:
    """The cut-outs of one item, made whenever its inspection takes a close look."""

    def __init__(self, view: View, model_counts: bool) -> None:
        self._view, self._model_counts = view, model_counts
        self._cutouts: list[_Cutout] = []

    def look(self, picture: Picture, inspection: Inspection) -> None:
        outline = inspection.outline
        if outline and inspection.track.whole and not (self._cutouts and self._cutouts[-1].outline is outline):
            contours_px = [self._view.to_frame(contour) for contour in outline.contours_mm]
            step_px = outline.length_mm / self._view.mm_per_px / MASK_PX
            self._cutouts.append(_Cutout(outline, *_cut_out(picture, contours_px, step_px)))

    def portrait(self, inspection: Inspection) -> Portrait | None:
        item = inspection.item()
        if not (item.counts and item.verdict and self._cutouts):
            return None
        # Glare can take a piece off an outline, or add one.
        best = sorted(self._cutouts, key=lambda each: abs(each.outline.length_mm - item.length_mm))[:CUTOUTS]
        doubt = item.verdict.doubt
        # To shape alone, a broad tail is a second body. A model that never saw such fish would recheck them all.
        if doubt == "touching" and not self._model_counts and count_peers(best[0].silhouette) == 1:
            doubt = None
        return Portrait(tuple(each.picture for each in best), item.verdict.label, doubt)


def _cut_out(picture: Picture, contours_px: Sequence[Points], step_px: float) -> tuple[Picture, Mask]:
    """The cut-out, and its silhouette with a pixel to every `step_px` of the picture's."""
    points_px = np.concatenate(contours_px)
    corner_px = np.floor(points_px.min(axis=0) - MARGIN_PX * step_px).astype(int)
    size_px = np.ceil(points_px.max(axis=0) + MARGIN_PX * step_px).astype(int) - corner_px
    small_px = np.ceil(size_px / step_px).astype(int)
    mask = np.zeros(small_px[::-1], np.uint8)
    for contour_px in contours_px:
        cv2.fillPoly(mask, [((contour_px + 0.5 - corner_px) * small_px / size_px).astype(np.int32)], [255])
    soft = cv2.resize(cv2.GaussianBlur(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, NOTCH), (0, 0), 1), size_px.tolist())
    alpha = cv2.addWeighted(soft, EDGE_GAIN, soft, 0, 128 * (1 - EDGE_GAIN))
    patch = cv2.getRectSubPix(picture, size_px.tolist(), (corner_px + (size_px - 1) / 2).tolist())
    return np.dstack([patch, alpha]), mask
