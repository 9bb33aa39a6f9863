"""The baseline to beat: frozen DINOv2-S features at 224 px and logistic regression, on OpenVINO like ours."""

import io
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

from calibration.photo_scores import class_indices, read_crop
from edge.arrays import Floats
from edge.engine.card import Card
from edge.engine.classifier import Classifier
from edge.engine.load import load_engine, start_runtime
from edge.photos.folders import Photo, list_splits
from trainer.scoring import measure_accuracy
from trainer.teacher import Dino

THREADS = 2


class _Features(Dino):
    def forward(self, crops: torch.Tensor) -> Any:
        features = super().forward(crops)[1]
        return features[:, :2], features  # a runtime has two outputs


def compare(model: Path, data: Path) -> dict[str, dict[str, float]]:
    splits, ours = list_splits(data), load_engine(model, THREADS)
    dino = _frozen_dino(ours.card.classes)
    truth = {name: np.array(class_indices(ours.card, ours.name, photos)) for name, photos in splits.items()}
    regression = LogisticRegression(max_iter=2000).fit(_run(dino, splits["train"])[1], truth["train"])
    (_, features, dino_ms), (logits, _, our_ms) = _run(dino, splits["test"]), _run(ours, splits["test"])
    return {
        "Catchline": measure_accuracy(logits, truth["test"]).model_dump() | {"ms": our_ms},
        "DINOv2-S": measure_accuracy(regression.predict_proba(features), truth["test"]).model_dump() | {"ms": dino_ms},
    }


def _frozen_dino(classes: tuple[str, ...]) -> Classifier:
    size = {"width_px": 224, "height_px": 224, "mean": IMAGENET_DEFAULT_MEAN, "std": IMAGENET_DEFAULT_STD}
    card = Card.model_validate({"architecture": "dinov2", "classes": classes, "crop": "photo", **size})
    graph: Any = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(_Features().eval(), (torch.zeros(1, 3, 224, 224),), graph, opset_version=17, dynamo=False)
    return Classifier("DINOv2-S", card, start_runtime(graph.getvalue(), THREADS))


def _run(classifier: Classifier, photos: Sequence[Photo]) -> tuple[Floats, Floats, float]:
    """Logits, features, and the milliseconds a photo from decoded pixels to both."""
    crops = [read_crop(photo.path, classifier.card) for photo in photos]
    started_s = time.perf_counter()
    return *classifier.infer(crops), 1000 * (time.perf_counter() - started_s) / len(crops)
