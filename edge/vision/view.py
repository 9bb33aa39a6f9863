"""Where a pixel is on the belt."""

import math

import cv2
import numpy as np

from edge.arrays import Picture, Points
from edge.config import Camera
from edge.errors import UserError

DOWNSTREAM = {"right": (1, 0), "down": (0, 1), "left": (-1, 0), "up": (0, -1)}
SKETCH_PIXELS = 60_000
LEAST_SIDE_PX = 32


class View:
    """The camera's patch of belt.

    Belt millimetres run from the middle of the patch: x downstream, y to the right of travel.
    The sketch is a small copy of the patch, turned so that the belt runs left to right.
    """

    def __init__(self, camera: Camera, frame_size_px: tuple[int, int]) -> None:
        if camera.mm_per_px is None or camera.direction is None:
            missing = "direction" if camera.mm_per_px else "mm_per_px"
            raise UserError(f"[camera] needs {missing} to watch a belt; add it to line.toml")
        frame_width, frame_height = frame_size_px
        x, y, width, height = camera.roi or (0, 0, frame_width, frame_height)
        if x + width > frame_width or y + height > frame_height or min(width, height) < LEAST_SIDE_PX:
            raise UserError(
                f"[camera] roi {[x, y, width, height]} must lie inside the {frame_width}x{frame_height} picture "
                f"and be {LEAST_SIDE_PX} px or more each way; it is [x, y, width, height]"
            )
        self.mm_per_px = camera.mm_per_px
        self._origin_px = np.array([x + (width - 1) / 2, y + (height - 1) / 2])
        along_x, along_y = DOWNSTREAM[camera.direction]
        self._axes = np.array([[along_x, along_y], [-along_y, along_x]], float)
        length_px, breadth_px = (width, height) if along_x else (height, width)
        self.length_mm, self.breadth_mm = length_px * self.mm_per_px, breadth_px * self.mm_per_px

        step_px = math.ceil(math.sqrt(width * height / SKETCH_PIXELS))
        self.sketch_mm_per_px = step_px * self.mm_per_px
        self.sketch_size_px = (max(1, length_px // step_px), max(1, breadth_px // step_px))
        self.sketch_corner_mm = -(np.array(self.sketch_size_px) - 1) / 2 * self.sketch_mm_per_px

    def to_frame(self, points_mm: Points) -> Points:
        return np.asarray(points_mm / self.mm_per_px @ self._axes + self._origin_px)

    def sketch(self, picture: Picture) -> Picture:
        return self.sample(picture, self.sketch_corner_mm, self.sketch_mm_per_px, self.sketch_size_px)

    def sample(self, picture: Picture, corner_mm: Points, mm_per_px: float, size_px: tuple[int, int]) -> Picture:
        """A picture of part of the belt, whose first pixel is at `corner_mm` and whose rows run downstream."""
        to_frame = np.c_[self._axes.T * (mm_per_px / self.mm_per_px), self.to_frame(corner_mm)]
        return warp(picture, to_frame, size_px)


def warp(picture: Picture, to_source: Points, size_px: tuple[int, int]) -> Picture:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, to_source, size_px, flags=flags, borderMode=cv2.BORDER_REPLICATE)
