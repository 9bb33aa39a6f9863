"""Something lying on the belt, as one frame shows it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Points


@dataclass(frozen=True)
class Blob:
    hull_mm: Points
    area_mm2: float
    front_mm: float
    back_mm: float
    left_mm: float
    right_mm: float
    middle_mm: tuple[float, float]  # inside the hull, which the middle of its box need not be

    @staticmethod
    def around(points_mm: Points) -> "Blob":
        hull = cv2.convexHull(points_mm.astype(np.float32)).reshape(-1, 2)
        (back, left), (front, right) = hull.min(axis=0).tolist(), hull.max(axis=0).tolist()
        moments = cv2.moments(hull)
        area = moments["m00"]
        x, y = (moments["m10"] / area, moments["m01"] / area) if area else hull[0].tolist()
        return Blob(hull, area, front, back, left, right, (x, y))

    @staticmethod
    def joined(parts: Sequence["Blob"]) -> "Blob":
        return parts[0] if len(parts) == 1 else Blob.around(np.concatenate([part.hull_mm for part in parts]))

    def depth_mm(self, other: "Blob", other_shift_mm: float) -> float:
        """How far inside this hull the other's middle lies, once shifted downstream. Negative outside."""
        x, y = other.middle_mm
        return cv2.pointPolygonTest(self.hull_mm, (x + other_shift_mm, y), measureDist=True)
