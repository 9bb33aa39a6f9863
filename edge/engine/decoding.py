"""A detector's raw outputs to boxes, and back, for training, export and the line alike.

The network answers once for each prior, which is one anchor in one cell of one grid. Its logits
are for "an animal is here" and then for each class; its offsets move and stretch the prior.
"""

import numpy as np

from edge.arrays import Floats
from edge.engine.boxes import Detections, overlaps, sizes
from edge.engine.classifier import softmax
from edge.engine.detector_card import ANCHORS_PER_CELL, STRIDES_PX, DetectorCard

MOST_STRETCH = 4  # a logarithm
SAME_ANIMAL_OVERLAP = 0.5
MAX_CANDIDATES = 3000
MAX_ANIMALS = 300


def make_priors(card: DetectorCard) -> Floats:
    """Rows of centre x and y, width, height and stride, by grid, then row, column and anchor."""
    grids = []
    for stride, anchors in zip(STRIDES_PX, np.reshape(card.anchors_px, (-1, ANCHORS_PER_CELL, 2)), strict=True):
        shape = (card.height_px // stride, card.width_px // stride, len(anchors))
        rows, columns, anchor = np.indices(shape).reshape(3, -1)
        centres = (np.c_[columns, rows] + 0.5) * stride
        grids.append(np.c_[centres, anchors[anchor], np.full(len(rows), stride)])
    return np.concatenate(grids).astype(np.float32)


def decode(offsets: Floats, priors: Floats) -> Floats:
    centres = priors[:, :2] + offsets[:, :2] * priors[:, 4:]
    halves = priors[:, 2:4] * np.exp(offsets[:, 2:4].clip(-MOST_STRETCH, MOST_STRETCH)) / 2
    return np.hstack([centres - halves, centres + halves, np.tanh(offsets[:, 4:])])


def encode(boxes: Floats, priors: Floats) -> Floats:
    """The offsets that `decode` turns into these boxes."""
    shifts = ((boxes[:, :2] + boxes[:, 2:4]) / 2 - priors[:, :2]) / priors[:, 4:]
    return np.hstack([shifts, np.log(sizes(boxes) / priors[:, 2:4]), np.arctanh(boxes[:, 4:])])


def find_animals(logits: Floats, offsets: Floats, priors: Floats, min_score: float) -> Detections:
    """Non-maximum suppression, across classes since an animal has only one. The suppressed still vote."""
    scores = (1 + np.tanh(logits[:, 0] / 2)) / 2  # the sigmoid, with no overflow
    chosen = np.flatnonzero((scores > min_score / 2) & np.isfinite(logits.sum(axis=1) + offsets.sum(axis=1)))
    chosen = chosen[np.argsort(-scores[chosen], kind="stable")[:MAX_CANDIDATES]]
    scores, boxes = scores[chosen], decode(offsets[chosen], priors[chosen])
    opinions = np.hstack([boxes, softmax(logits[chosen, 1:])])
    leaders: list[int] = []
    means = []
    waiting = np.arange(len(chosen))
    while waiting.size and scores[waiting[0]] >= min_score and len(leaders) < MAX_ANIMALS:
        same = overlaps(boxes[waiting[:1]], boxes[waiting])[0] > SAME_ANIMAL_OVERLAP
        same[0] = True
        weights = scores[waiting[same]] ** 2
        leaders.append(waiting[0])
        means.append(weights @ opinions[waiting[same]] / weights.sum())
        waiting = waiting[~same]
    merged = np.reshape(means, (-1, opinions.shape[1]))
    return Detections(merged[:, :5], scores[leaders], merged[:, 5:])
