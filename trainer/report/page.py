"""Fills the report's template."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from edge.arrays import Floats, Picture
from edge.engine.card import Card
from edge.engine.classifier import softmax
from edge.engine.preprocess import crop_photo, letterbox
from trainer.checkpoint import Position
from trainer.dataset import Dataset
from trainer.evaluation import Evaluation
from trainer.report import charts
from trainer.report.template import fill_template
from trainer.samples import count_animals
from trainer.scoring import bin_rates

HEAD_PHOTOS, TAIL_PHOTOS = 100, 30
SHOWN = 12


def render_report(
    name: str,
    card: Card,
    dataset: Dataset,
    positions: Mapping[str, Position],
    evaluations: Mapping[str, Evaluation],
) -> str:
    trained = Counter(sample.target for sample in dataset.splits["train"])
    return fill_template(
        "classifier.html",
        positions,
        name=name,
        card=card,
        counts=dataset.counts(),
        left_out=dataset.left_out,
        sections={title: _section(evaluation, card, trained) for title, evaluation in evaluations.items()},
        head_photos=HEAD_PHOTOS,
        tail_photos=TAIL_PHOTOS,
    )


def _section(evaluation: Evaluation, card: Card, trained: Counter[int]) -> dict[str, Any]:
    scores, truth = softmax(np.array(evaluation.logits) / card.temperature), evaluation.truth
    answers, true_scores = scores.argmax(axis=1), scores[np.arange(len(truth)), truth]
    right, photos = answers == truth, np.array([trained[target] for target in truth])
    targets = range(len(card.classes))
    precision, recall, f1, support = precision_recall_fscore_support(truth, answers, labels=targets, zero_division=0)
    aucs = [roc_auc_score(truth == t, scores[:, t]) if 0 < support[t] < len(truth) else None for t in targets]
    shown = sorted(evaluation.explanations, key=lambda index: true_scores[index])
    good = [index for index in shown if right[index]]

    def exhibit(index: int) -> dict[str, Any]:
        sample = evaluation.samples[index]
        return {
            "picture": _jpeg(letterbox(crop_photo(sample.picture, card.crop), card)),
            "evidence": _jpeg(evaluation.explanations[index]),
            "file": "/".join(sample.photo.path.parts[-2:]),
            "truth": sample.photo.label,
            "answer": card.classes[answers[index]],
            "confidence": scores[index].max(),
        }

    return {
        "animals": count_animals(evaluation.samples),
        "top5": _mean((scores > true_scores[:, None]).sum(axis=1) < 5) if len(card.classes) > 5 else None,
        "head": _mean(right[photos >= HEAD_PHOTOS]),
        "tail": _mean(right[photos <= TAIL_PHOTOS]),
        "auc": _mean(np.array([auc for auc in aucs if auc is not None])),
        **bin_rates(scores, truth, card.min_confidence),
        "classes": [row for row in zip(card.classes, support, precision, recall, f1, aucs, strict=True) if row[1]],
        "confusion": charts.confusion(scores, truth, card.classes),
        "roc": charts.roc(scores, truth),
        "trade_off": charts.trade_off(scores, truth, card.min_confidence),
        "mistakes": [exhibit(index) for index in shown if not right[index]][:SHOWN],
        "successes": [exhibit(index) for index in good[:: -(-len(good) // SHOWN) or 1]],
    }


def _mean(values: Floats) -> float | None:
    return float(values.mean()) if values.size else None


def _jpeg(picture: Picture) -> str:
    return charts.data_url("jpeg", cv2.imencode(".jpg", picture)[1].tobytes())
