"""Fills the template of a detector's report."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from edge.engine.boxes import Detections, overlaps
from edge.engine.detector_card import DetectorCard
from edge.engine.preprocess import resize
from trainer.checkpoint import Position
from trainer.detection.dataset import SceneSet
from trainer.detection.scene import Scene
from trainer.detection.scoring import RIGHT_OVERLAP
from trainer.report import charts
from trainer.report.template import fill_template

SHOWN = 6  # of the worst pictures, and as many of the rest
SHOWN_WIDTH_PX = 448
TRUE_COLOUR, FOUND_COLOUR = (60, 200, 60), (200, 40, 240)


def render_report(
    name: str,
    card: DetectorCard,
    scenes: SceneSet,
    positions: Mapping[str, Position],
    found: Mapping[str, Sequence[Detections]],
) -> str:
    return fill_template(
        "detector.html",
        positions,
        name=name,
        card=card,
        counts=scenes.counts(),
        left_out=scenes.left_out,
        exhibits={split: _exhibits(each, scenes.splits[split], card) for split, each in found.items()},
    )


def _exhibits(found: Sequence[Detections], scenes: Sequence[Scene], card: DetectorCard) -> list[tuple[str, str]]:
    """The worst pictures and a spread of the rest, each with a caption."""
    pairs = sorted(zip(found, scenes, strict=True), key=lambda pair: -_mistakes(pair[0], pair[1], card))
    rest = pairs[SHOWN:]
    return [_exhibit(*pair, card) for pair in pairs[:SHOWN] + rest[:: -(-len(rest) // SHOWN) or 1]]


def _mistakes(found: Detections, scene: Scene, card: DetectorCard) -> int:
    kept = found.scores >= card.min_score
    agree = overlaps(found.boxes[kept], scene.boxes) >= RIGHT_OVERLAP
    agree &= found.probabilities[kept].argmax(axis=1)[:, None] == scene.targets
    return int((~agree.any(axis=0)).sum() + (~agree.any(axis=1)).sum())


def _exhibit(found: Detections, scene: Scene, card: DetectorCard) -> tuple[str, str]:
    scale, kept = SHOWN_WIDTH_PX / scene.picture.shape[1], found.scores >= card.min_score
    picture = resize(scene.picture, scale)
    captions = []
    for title, boxes, targets, colour in (
        ("True", scene.boxes, scene.targets, TRUE_COLOUR),
        ("Found", found.boxes[kept], found.probabilities[kept].argmax(axis=1), FOUND_COLOUR),
    ):
        for left, top, right, bottom in np.round(boxes[:, :4] * scale).astype(int).tolist():
            cv2.rectangle(picture, (left, top), (right, bottom), colour)
        counts = ", ".join(f"{n} {card.classes[t]}" for t, n in enumerate(np.bincount(targets)) if n)
        captions.append(f"{title}: {counts or 'none'}.")
    return charts.data_url("jpeg", cv2.imencode(".jpg", picture)[1].tobytes()), " ".join(captions)
