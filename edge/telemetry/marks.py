"""What the line saw and decided, drawn on its frames."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Picture, Points
from edge.core.inspection import Inspection
from edge.core.line import Line

ROUTED, RECHECK, UNDECIDED = (80, 220, 80), (0, 170, 255), (220, 220, 220)
FONT = cv2.FONT_HERSHEY_SIMPLEX


@dataclass(frozen=True)
class Mark:
    hull_px: Points
    lines: tuple[str, ...]
    colour: tuple[int, int, int]


@dataclass(frozen=True)
class Marks:
    origin_px: Points
    items: list[Mark]


def marks_of(line: Line, time_s: float) -> Marks:
    """What there is to draw now. It is cheap, so the frame loop can take it and leave the drawing to another thread."""
    across_mm = line.view.breadth_mm / 2
    origin_px = line.view.to_frame(np.array([[0, -across_mm], [0, across_mm]]))
    return Marks(origin_px, [_mark(line, each, time_s) for each in line.inspections.values() if each.track.in_sight])


def draw(picture: Picture, marks: Marks, zoom: float = 1) -> Picture:
    """Draws on the picture, which is `zoom` times the size of the frame."""
    scale = max(0.5, max(picture.shape) / 2200)
    cv2.polylines(picture, [(zoom * marks.origin_px).astype(np.int32)], False, UNDECIDED, 1)
    for mark in marks.items:
        hull_px = (zoom * mark.hull_px).astype(np.int32)
        cv2.polylines(picture, [hull_px], True, mark.colour, max(1, round(3 * scale)), cv2.LINE_AA)
        x, y = np.maximum(hull_px.min(axis=0), 0).tolist()
        step_px = round(36 * scale)
        y = max(y - step_px * len(mark.lines), 0)
        for text in mark.lines:
            (width, _), _ = cv2.getTextSize(text, FONT, scale, 1)
            left = max(0, min(x, picture.shape[1] - width - 6))
            cv2.rectangle(picture, (left, y), (left + width + 6, y + step_px), (30, 30, 30), -1)
            cv2.putText(picture, text, (left + 3, y + step_px * 3 // 4), FONT, scale, mark.colour, 1, cv2.LINE_AA)
            y += step_px
    return picture


def _mark(line: Line, inspection: Inspection, time_s: float) -> Mark:
    item = inspection.item()
    hull_px = line.hull_px(inspection.track, time_s)
    if item.verdict is None or not item.counts:
        return Mark(hull_px, (), UNDECIDED)
    gate = line.sorter.routes.gate_for(item)
    route = f"to {gate.name}" if gate else f"recheck: {item.verdict.doubt or 'no_route'}"
    label = f"{item.verdict.label or '?'} {item.verdict.confidence:.0%}"
    return Mark(hull_px, (label, f"{item.length_mm:.0f} mm, {route}"), ROUTED if gate else RECHECK)
