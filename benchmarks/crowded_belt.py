"""A belt loop crowded with small drawn crabs, as a live camera that can be made to fail."""

import itertools
import math
import threading
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from multiprocessing.sharedctypes import Synchronized
from typing import Any

import cv2
import numpy as np

from edge.config import Belt, Camera, Config, Gate
from edge.demo.belt import COLOUR, Crab
from edge.demo.crabs import SEXES, draw_crab
from edge.demo.device import Opening
from edge.demo.landing import landing
from edge.engine.preprocess import cutout_outline, lay_on
from edge.messages import Frame

LANES, LANE_PX = 4, 170
WIDTH_PX, CRAB_PX, PITCH_PX, CRABS_A_LANE = 900, 150, 220, 41
MM_PER_PX, SPEED_MM_S, FPS = 1.0, 2000, 30
LOOP_PX = PITCH_PX * CRABS_A_LANE
SOUND, AWAY, FROZEN, DARK = range(4)
GATES = tuple(
    Gate(
        name=f"{sex}-{lane}",
        channel=2 * lane + place,
        position_mm=1200 + 400 * place,
        open_ms=20,
        close_ms=20,
        classes=(sex,),
        lane_mm=((lane - LANES / 2) * LANE_PX, (lane + 1 - LANES / 2) * LANE_PX),
    )
    for lane in range(LANES)
    for place, sex in enumerate(SEXES)
)
CONFIG = Config(camera=Camera(mm_per_px=MM_PER_PX, direction="right"), belt=Belt(speed_mm_s=SPEED_MM_S), gate=GATES)
NEAR_A_FAULT_S = 1  # a crab that was in view for part of a camera fault need not have been seen


@dataclass(frozen=True)
class Rider:
    sex: str
    lane: int
    nose_mm: float  # the travel at which its nose passes mid-picture, on the first lap
    tail_mm: float


def draw_loop() -> tuple[np.ndarray, list[Rider]]:
    rng = np.random.default_rng(3)
    grain = cv2.resize(rng.normal(0, 4, (LANES * LANE_PX // 6, LOOP_PX // 6)), (LOOP_PX, LANES * LANE_PX))
    loop, riders = np.clip(grain[..., None] + COLOUR, 0, 255).astype(np.uint8), []
    for lane in range(LANES):
        for place in range(CRABS_A_LANE):
            sex = str(rng.choice(SEXES))
            cutout = cv2.resize(draw_crab(sex, rng), (CRAB_PX, CRAB_PX), interpolation=cv2.INTER_AREA)
            left, top = place * PITCH_PX + 15 * lane, lane * LANE_PX + (LANE_PX - CRAB_PX) // 2
            under = loop[top : top + CRAB_PX, left : left + CRAB_PX]
            under[:] = lay_on(cutout, np.ascontiguousarray(under))
            x, _, width, _ = cv2.boundingRect(cutout_outline(cutout))
            nose_mm = (WIDTH_PX / 2 - left - x - width) % LOOP_PX
            riders.append(Rider(sex, lane, nose_mm, nose_mm + width))
    return np.hstack([loop, loop[:, :WIDTH_PX]]), riders


def picture_at(loop: np.ndarray, time_s: float) -> np.ndarray:
    start = -round(time_s * SPEED_MM_S) % LOOP_PX
    return loop[:, start : start + WIDTH_PX].copy()


class CrowdedBelt:
    is_live = True
    size_px = (WIDTH_PX, LANES * LANE_PX)
    fps = float(FPS)
    frame_count: int | None = None
    problem: str | None = None

    def __init__(self, started_s: "Synchronized[float]", fault: "Synchronized[int]") -> None:
        self._loop, self._started_s, self._fault = draw_loop()[0], started_s, fault

    def frames(self, stop: threading.Event) -> Iterator[Frame]:
        self._started_s.value = zero_s = time.monotonic()
        time_s, picture = 0.0, self._loop[:, :WIDTH_PX]
        while not stop.is_set():
            if (fault := self._fault.value) != FROZEN:
                picture = picture_at(self._loop, time_s)
            if fault != AWAY:
                yield Frame(picture // 8 if fault == DARK else picture, time_s)
            stop.wait(-(time.monotonic() - zero_s) % (1 / FPS))
            time_s = time.monotonic() - zero_s

    def age_s(self, frame: Frame) -> float:
        return time.monotonic() - self._started_s.value - frame.time_s

    def close(self) -> None:
        pass


def account(
    items: list[Any], fired: list[Opening], zero_s: float, ended_s: float, blind_s: Sequence[tuple[float, float]]
) -> Counter[str]:
    """What became of every crab. All times but the items' own are on the clock of `zero_s`, the first frame."""
    blind_s, result = [(0, zero_s), *blind_s, (ended_s, math.inf)], Counter[str]()
    reports, openings = defaultdict(list), defaultdict(list)
    for item in sorted(items, key=lambda item: item["cross_s"]):
        reports[int(item["y_mm"] / LANE_PX + LANES / 2)].append(item)
    for opening in sorted(fired, key=lambda opening: opening.open_s):
        openings[opening.channel // 2].append(opening)

    def between(things: list[Any], key: Any, low: float, high: float) -> list[Any]:
        return things[bisect_left(things, low, key=key) : bisect_left(things, high, key=key)]

    laps = range(int((ended_s - zero_s + 5) * SPEED_MM_S / LOOP_PX) + 1)
    for first, lap in itertools.product(draw_loop()[1], laps):
        rider = replace(first, nose_mm=first.nose_mm + lap * LOOP_PX, tail_mm=first.tail_mm + lap * LOOP_PX)
        cross_s, reach_s = (rider.nose_mm + rider.tail_mm) / 2 / SPEED_MM_S, PITCH_PX / 2 / SPEED_MM_S
        told = between(reports[rider.lane], lambda item: item["cross_s"], cross_s - reach_s, cross_s + reach_s)
        near = between(openings[rider.lane], lambda opening: opening.open_s, zero_s + cross_s - 5, zero_s + cross_s + 2)
        gates = GATES[2 * rider.lane : 2 * rider.lane + 2]
        fate = landing(Crab(rider.sex, rider.nose_mm, rider.tail_mm, 0), gates, near, zero_s, SPEED_MM_S)
        in_sight = not any(
            from_s - NEAR_A_FAULT_S < zero_s + cross_s < to_s + NEAR_A_FAULT_S for from_s, to_s in blind_s
        )
        result[f"landed {fate}"] += bool(told) or in_sight or fate != "recheck"
        result["missed while in sight"] += in_sight and not told
        result["counted twice"] += len(told) > 1
        result["reported as sorted but not"] += any(item["gate"] for item in told) and fate != "right"
        result["phantom"] -= len(told)
        if fate in ("wrong", "clipped"):
            print(f"{fate} at {cross_s:.1f} s: a {rider.sex}, told as {[(i['label'], i['reason']) for i in told]}")
    result["phantom"] += len(items)
    return result
