"""Fits a model to a line's config."""

from dataclasses import replace
from pathlib import Path

from edge.config import Config
from edge.engine.classifier import Classifier
from edge.engine.detector import Detector
from edge.errors import UserError


def fit_to(config: Config, path: Path | None, classifier: Classifier) -> Classifier:
    """The model with the line's own limits, once every gate's classes are known to be its own."""
    _check_classes(config, path, classifier)
    limits = config.sorting.model_dump(include={"min_confidence", "min_likeness"}, exclude_none=True)
    return replace(classifier, card=classifier.card.model_copy(update=limits))


def check_detector(config: Config, path: Path | None, detector: Detector) -> None:
    """One that lacks a gate's class would give such an animal another's label, and its clump another's gate."""
    if config.detector and config.detector.use == "split" and config.sorting.divert_clumps:
        _check_classes(config, path, detector)


def _check_classes(config: Config, path: Path | None, classifier: Classifier) -> None:
    card = classifier.card
    for gate in config.gate:
        for label in gate.classes:
            if label not in card.classes:
                known = ", ".join(card.classes)
                raise UserError(
                    f'{path}: gate "{gate.name}" takes class "{label}", but {classifier.name} knows: {known}'
                )
