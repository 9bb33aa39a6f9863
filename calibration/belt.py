"""edge-calibrate belt: a few seconds of the running belt to its direction, region, speed and encoder scale."""

import math
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from calibration.belt_motion import Motion, measure_motion
from calibration.belt_region import belt_roi
from calibration.encoder import listening
from calibration.footage import frames_of, open_footage
from calibration.line_file import Changes, LineFile
from calibration.origin import camera_changes, view_with
from calibration.pictures import BLUE, GREEN, WIDTH_PX, chart, draw_on_belt, draw_patch, show
from calibration.relief import smooth_sketch
from edge.arrays import Floats, Picture
from edge.command import note
from edge.engine.preprocess import resize
from edge.errors import UserError
from edge.gates.by_hand import connected, counting_controller
from edge.vision.view import DIRECTIONS, View, warp

MAX_FRAMES = 600
LEAST_TURN_DEG = 0.3  # less is within the error, and would only shrink the region
STEADY = 0.03
ENCODER_ERROR = 0.02


@dataclass
class Film:
    view: View  # as if the belt ran right
    size_px: tuple[int, int]
    sketches: list[Picture] = field(default_factory=list)
    times_s: list[float] = field(default_factory=list)
    readings: list[tuple[float, int]] = field(default_factory=list)  # of the encoder, on the clock of `times_s`


def calibrate_belt(line: LineFile, source: str | None, seconds: float, picture_path: Path) -> None:
    if line.config.camera.mm_per_px is None:
        raise UserError(f"{line.path}: has no mm_per_px, so no speed can be told; first run: edge-calibrate camera")
    film, picture = _film(line, source, seconds)
    motion = measure_motion(film.sketches)
    keys = _place(line, film, motion)
    changes = camera_changes(line.config, film.size_px, **keys)

    ends_s = np.array([(film.times_s[hop.first], film.times_s[hop.last]) for hop in motion.hops]) - film.times_s[0]
    hops_mm = np.array([hop.travel_px for hop in motion.hops]) * film.view.sketch_mm_per_px
    speeds_mm_s = hops_mm / (ends_s[:, 1] - ends_s[:, 0])
    slowest, usual, fastest = np.percentile(speeds_mm_s, [5, 50, 95]).tolist()
    steady = max(fastest - usual, usual - slowest) <= STEADY * usual
    changes["belt", "speed_mm_s"] = round(usual, 1) if steady else None

    view = view_with(line.config.camera, film.size_px, **keys)
    findings = [
        f"The belt runs {keys['direction']}, turned {keys['turn_deg']:g} degrees. "
        f"The line will watch {view.length_mm:.0f} mm of it, {view.breadth_mm:.0f} mm wide (orange).",
        f"It keeps to {usual:.1f} mm/s: nine in ten of {len(hops_mm)} measurements are {slowest:.1f} to {fastest:.1f}."
        if steady
        else f"Its speed varies from {max(0, slowest):.0f} to {fastest:.0f} mm/s, so the line will measure it.",
        "Check that the orange outline spans the belt from edge to edge. If not, correct [camera] roi.",
    ]
    findings += _encoder(line, film, ends_s + film.times_s[0], hops_mm, changes)
    if steady and not film.readings:
        findings.append("If this belt ever slows or stops, remove speed_mm_s, and the line will measure it.")
    speeds = chart("seconds", ends_s.mean(axis=1), {"belt speed, mm/s": (speeds_mm_s, BLUE)})
    show(picture_path, np.vstack([_draw(picture, view), speeds]), findings)
    line.update(changes)


def _film(line: LineFile, source: str | None, seconds: float) -> tuple[Film, Picture]:
    with open_footage(line, source) as footage, ExitStack() as stack:
        view = view_with(line.config.camera, footage.size_px, direction="right", turn_deg=0)
        film = Film(view, footage.size_px)
        if footage.is_live and counting_controller(line.config):
            film.readings = stack.enter_context(listening(stack.enter_context(connected(line.config))))
        note(f"Watching the belt for {seconds:g} s.")
        for frame, captured_s in islice(frames_of(footage, seconds), MAX_FRAMES):
            film.sketches.append(smooth_sketch(view, frame.picture))
            film.times_s.append(captured_s if footage.is_live else frame.time_s)
    return film, frame.picture


def _place(line: LineFile, film: Film, motion: Motion) -> dict[str, Any]:
    """The keys of [camera] that say where the belt is."""
    degrees = math.degrees(math.atan2(motion.heading[1], motion.heading[0]))
    quarter_turns = round(degrees / 90)
    turn_deg = round(degrees - 90 * quarter_turns, 1)
    keys: dict[str, Any] = {"direction": DIRECTIONS[quarter_turns % 4], "turn_deg": turn_deg}
    if abs(turn_deg) < LEAST_TURN_DEG:
        keys["turn_deg"] = 0

    # Turn the sketches so that each row follows the belt.
    whole, along = film.view, view_with(line.config.camera, film.size_px, **keys)
    corner_mm, mm_per_px = along.sketch_corner_mm, along.sketch_mm_per_px
    marks_mm = whole.to_belt(along.to_frame(corner_mm + mm_per_px * np.array([[0, 0], [1, 0], [0, 1]])))
    first, next_column, next_row = (marks_mm - whole.sketch_corner_mm) / whole.sketch_mm_per_px
    to_sketch = np.c_[next_column - first, next_row - first, first]
    hops = [replace(hop, travel_px=hop.travel_px * whole.sketch_mm_per_px / mm_per_px) for hop in motion.hops]
    sketches = [warp(sketch, to_sketch, along.sketch_size_px) for sketch in film.sketches]
    return keys | {"roi": belt_roi(along, line.config.camera.roi or (0, 0, *film.size_px), sketches, hops)}


def _encoder(line: LineFile, film: Film, ends_s: Floats, hops_mm: Floats, changes: Changes) -> list[str]:
    counting = counting_controller(line.config)
    if counting is None or len({count for _, count in film.readings}) < 2:
        return []
    times_s, counts = np.transpose(film.readings)
    timed = ((times_s[0] <= ends_s) & (ends_s <= times_s[-1])).all(axis=1)
    hops_mm, hop_counts = hops_mm[timed], np.diff(np.interp(ends_s[timed], times_s, counts)).ravel()
    with np.errstate(divide="ignore", invalid="ignore"):
        mm_per_count = hops_mm.sum() / hop_counts.sum()
        error = 2 * np.linalg.norm(hops_mm - mm_per_count * hop_counts) / abs(hops_mm.sum())
    if mm_per_count < 0:
        raise UserError("the encoder counts backwards; swap its A and B wires")
    if not error <= ENCODER_ERROR:
        raise UserError("the encoder's counts do not follow the belt; check its wheel and wiring")
    changes["controller", line.config.controller.index(counting), "encoder_mm_per_count"] = float(f"{mm_per_count:.5g}")
    return [f"The encoder counts once in {mm_per_count:.5g} mm, to within {error:.2%}."]


def _draw(picture: Picture, view: View) -> Picture:
    picture = picture.copy()
    draw_patch(picture, view)
    tip, barb = view.length_mm / 4, min(view.length_mm, view.breadth_mm) / 12
    draw_on_belt(picture, view, [(-tip, 0), (tip, 0), (tip - barb, barb), (tip, 0), (tip - barb, -barb)], GREEN, 4)
    return resize(picture, WIDTH_PX / picture.shape[1])
