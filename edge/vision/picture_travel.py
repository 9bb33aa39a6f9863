"""Belt travel measured from the belt's grain and the items on it."""

from collections import deque

import cv2
import numpy as np

from edge.arrays import Floats
from edge.vision.travel import BeltState

LONGEST_SHIFT = 0.5  # of the view: beyond it, too little overlaps to compare
RENEW_SHIFT = 0.2  # errors add up only when the reference is renewed, so it is kept for a while
BACKLASH_PX = 2
STEEPEST_SLOPE = 12  # grey levels: a broad area of grain should outvote one sharp edge, such as a hand's
LEAST_SLOPE = 0.7  # a smoother picture holds only compression noise, which stands still
LEAST_LIKENESS = 0.35
LEAST_OVERLAP = 0.3  # of the detail: else a shift that leaves only blank belt to compare could match perfectly
# In likeness, for a shift that the speed so far does not predict: these pick the right repeat of a modular belt.
SURPRISE_COST = 0.5  # per view length
JOLT_COST, JOLT_PX = 0.1, 12
SPEED_WINDOW_S = 0.15
LEAST_SPEED_MM_S = 5
LONGEST_GUESS_S = 0.25


class PictureTravel:
    lasts_s = LONGEST_GUESS_S

    def __init__(self, mm_per_px: float) -> None:
        self._mm_per_px = mm_per_px
        self._reference: _Strip | None = None
        self._reference_mm = 0.0
        self._shift_px = 0.0  # from the reference, as last measured
        self._measured_s = -float("inf")
        self._history = deque([BeltState(0, 0, 0)])

    def at_frame(self, time_s: float, relief: Floats) -> BeltState:
        strip, last = _Strip(relief), self._history[-1]
        travel_mm = last.later(time_s).travel_mm
        expected_px = (travel_mm - self._reference_mm) / self._mm_per_px
        shift_px = self._reference.shift_to(strip, expected_px, self._shift_px) if self._reference else None
        if shift_px is not None:
            travel_mm = max(last.travel_mm, self._reference_mm + shift_px * self._mm_per_px)
            self._measured_s, self._shift_px = time_s, max(self._shift_px, shift_px)
        if shift_px is None or shift_px > RENEW_SHIFT * strip.length_px:
            self._reference, self._reference_mm, self._shift_px = strip, travel_mm, 0

        while len(self._history) > 1 and self._history[1].time_s <= time_s - SPEED_WINDOW_S:
            self._history.popleft()
        old = self._history[0]
        speed_mm_s = (travel_mm - old.travel_mm) / (time_s - old.time_s) if time_s > old.time_s else 0
        trusted = time_s - self._measured_s <= LONGEST_GUESS_S
        self._history.append(BeltState(time_s, travel_mm, speed_mm_s * (speed_mm_s > LEAST_SPEED_MM_S), trusted))
        return self._history[-1]


class _Strip:
    """One sketch, ready to be correlated along the belt with another."""

    def __init__(self, relief: Floats) -> None:
        rows = cv2.resize(relief, (relief.shape[1], max(1, relief.shape[0] // 2)))
        slopes = np.clip(rows[:, 2:] - rows[:, :-2], -STEEPEST_SLOPE, STEEPEST_SLOPE)
        self.length_px = slopes.shape[1]
        self._energy = np.r_[0, np.cumsum((slopes * slopes).sum(axis=0))]
        self._has_grain = self._energy[-1] > LEAST_SLOPE**2 * slopes.size
        self._padded_px = cv2.getOptimalDFTSize(int(self.length_px * (1 + LONGEST_SHIFT)) + BACKLASH_PX)
        padded = cv2.copyMakeBorder(slopes, 0, 0, 0, self._padded_px - self.length_px, cv2.BORDER_CONSTANT)
        self._spectrum = cv2.dft(padded, flags=cv2.DFT_ROWS)

    def shift_to(self, later: "_Strip", expected_px: float, least_px: float) -> float | None:
        if not (self._has_grain and later._has_grain):
            return None
        product = cv2.mulSpectrums(later._spectrum, self._spectrum, cv2.DFT_ROWS, conjB=True)
        flags = cv2.DFT_ROWS | cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT
        correlation = cv2.idft(product.sum(axis=0, keepdims=True), flags=flags)[0]
        # A belt does not run backwards. Without that, one repeat of its pattern would look like no travel at all.
        shifts = np.arange(int(least_px) - BACKLASH_PX, int(LONGEST_SHIFT * self.length_px))
        lost = np.maximum(shifts, 0)
        kept = np.maximum(self._energy[self.length_px - lost], LEAST_OVERLAP * self._energy[-1])
        found = np.maximum(later._energy[-1] - later._energy[lost], LEAST_OVERLAP * later._energy[-1])
        likeness = correlation[shifts] / np.sqrt(kept * found)
        surprise_px = np.abs(shifts - expected_px)
        cost = SURPRISE_COST * surprise_px / self.length_px + JOLT_COST * np.minimum(1, surprise_px / JOLT_PX)
        best = int(np.argmax(likeness - cost))
        if likeness[best] < LEAST_LIKENESS or not 0 < best < len(shifts) - 1:
            return None
        return float(shifts[best] + summit(*likeness[best - 1 : best + 2]))


def summit(before: float, peak: float, after: float) -> float:
    """How far from the middle of three samples the parabola through them is highest."""
    return min(1, max(-1, (after - before) / (4 * peak - 2 * (before + after) + 1e-9)))
