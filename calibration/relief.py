"""What moves in the sketches of a belt, and how far it has gone between two of them, in any direction."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge.arrays import Floats, Picture, Points
from edge.vision.picture_travel import summit
from edge.vision.view import View

DETAIL_PX = 9  # anything broader is lighting
STRONGEST = 12  # grey levels: a broad area of grain should outvote one glint
LEAST_DETAIL = 0.3  # a smoother picture holds only compression noise, which stands still
LONGEST_SHIFT = 0.4  # of the sketch
LEAST_LIKENESS = 0.25
STILL_SKETCHES = 60
TREMBLE_PX = 5
LEAST_EDGE = 2  # grey levels: less is grain that has not quite averaged out


def smooth_sketch(view: View, picture: Picture) -> Picture:
    """Averaged, as fine grain would otherwise flicker between the points that a sketch samples."""
    step_px = round(view.sketch_mm_per_px / view.mm_per_px)
    return view.sketch(cv2.blur(picture, (step_px, step_px)))


class Scene:
    """What stays put while the belt runs: rails, glare, and the belt's own colour."""

    def __init__(self, sketches: Sequence[Picture]) -> None:
        self.picture = np.median(sketches[:: 1 + len(sketches) // STILL_SKETCHES], axis=0).astype(np.float32)
        # When the camera trembles, each edge in the scene differs from itself by about its own strength.
        edges = cv2.dilate(np.abs(_detail(self.picture)), np.ones((TREMBLE_PX, TREMBLE_PX), np.uint8))
        self._tremble = 2 * np.maximum(edges - LEAST_EDGE, 0)

    def relief(self, sketch: Picture) -> Floats:
        detail = _detail(sketch - self.picture)
        return np.asarray(np.sign(detail) * np.clip(np.abs(detail) - self._tremble, 0, STRONGEST))


def _detail(picture: Floats) -> Floats:
    grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    return np.asarray(grey - cv2.blur(grey, (DETAIL_PX, DETAIL_PX)))


def shift_px(earlier: Floats, later: Floats, near_px: Points | None = None, within_px: int = 3) -> Points | None:
    """How far the relief has moved, if that can be seen. `near_px` picks the right repeat of a modular belt."""
    if min(earlier.std(), later.std()) < LEAST_DETAIL:
        return None
    size = np.array(earlier.shape[::-1])
    longest = (LONGEST_SHIFT * size).astype(int)
    width, height = (cv2.getOptimalDFTSize(int(side)) for side in size + longest + 1)
    first, second = (
        cv2.dft(cv2.copyMakeBorder(each, 0, height - size[1], 0, width - size[0], cv2.BORDER_CONSTANT))
        for each in (earlier, later)
    )
    sums = cv2.idft(cv2.mulSpectrums(second, first, 0, conjB=True), flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)

    middle, reach = (np.zeros(2, int), longest) if near_px is None else (np.round(near_px).astype(int), within_px)
    low, high = np.maximum(middle - reach, -longest), np.minimum(middle + reach, longest)
    if (high - low < 2).any():
        return None
    x, y = np.arange(low[0], high[0] + 1), np.arange(low[1], high[1] + 1)
    # Allowing for the lost overlap in part only keeps chance likenesses at the far edges down.
    overlap = np.sqrt(np.outer(size[1] - np.abs(y), size[0] - np.abs(x)) * earlier.size)
    likeness = sums[np.ix_(y, x)] / overlap / (earlier.std() * later.std())
    row, column = np.unravel_index(likeness.argmax(), likeness.shape)
    if likeness[row, column] < LEAST_LIKENESS or not (0 < row < len(y) - 1 and 0 < column < len(x) - 1):
        return None
    along, across = likeness[row, column - 1 : column + 2], likeness[row - 1 : row + 2, column]
    return np.array([x[column] + summit(*along), y[row] + summit(*across)])
