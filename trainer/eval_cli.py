"""edge-eval"""

import json
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.command import Command, with_progress

if TYPE_CHECKING:
    from edge.engine.classifier import Classifier
    from edge.engine.detector import Detector


@click.command(cls=Command, epilog="Example: edge-eval fish.onnx photos --json")
@click.argument("model", type=Path)
@click.argument("data", type=Path)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(model: Path, data: Path, as_json: bool) -> None:
    """Score MODEL, a run folder, an ONNX file or a plan, on the labelled photos in DATA.

    Where DATA is split, this scores test/, or else val/, or else train/. A detector is scored on
    YOLO or Pascal VOC boxes, or on scenes composed from cut-outs.
    """
    from edge.engine.detector import Detector
    from trainer.scoring import load_model

    with closing(load_model(model)) as loaded:
        if isinstance(loaded, Detector):
            _score_detector(loaded, data, as_json)
        else:
            _score_classifier(loaded, data, as_json)


def _score_detector(detector: "Detector", data: Path, as_json: bool) -> None:
    from trainer.detection.reading import LabelledData
    from trainer.detection.scoring import describe_boxes, detect_all, measure_boxes

    labelled = LabelledData(data)
    scenes = labelled.scenes(labelled.splits[-1], detector.card)
    found = detect_all(detector, with_progress(scenes, "Scoring", len(scenes)))
    measured = measure_boxes(found, scenes, detector.card)
    if as_json:
        click.echo(measured.model_dump_json())
        return
    for label, precision in measured.class_ap50.items():
        click.echo(f"{precision:7.3f}  {label}")
    click.echo(describe_boxes(measured))


def _score_classifier(classifier: "Classifier", data: Path, as_json: bool) -> None:
    from calibration.photo_scores import score_labelled
    from edge.photos.folders import list_splits
    from trainer.scoring import bin_rates, describe, measure_accuracy, recall_by_class

    splits = list_splits(data)
    photos = splits.get("test") or splits.get("val") or splits["train"]
    card = classifier.card
    scores, truth = score_labelled(classifier, photos)
    measured = measure_accuracy(scores, truth)
    recalls = {card.classes[target]: share for target, share in recall_by_class(scores, truth).items()}
    rates = bin_rates(scores, truth, card.min_confidence)

    if as_json:
        click.echo(json.dumps(measured.model_dump() | rates | {"class_accuracy": recalls}))
        return
    for label, share in recalls.items():
        click.echo(f"{share:7.1%}  {label}")
    click.echo(describe(measured))
    click.echo(
        "On a line, {recheck_rate:.1%} would go to recheck and {wrong_bin_rate:.1%} to a wrong bin.".format(**rates)
    )
