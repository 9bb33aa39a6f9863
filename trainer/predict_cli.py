"""edge-predict"""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from edge.command import Command, note
from edge.errors import UserError

if TYPE_CHECKING:
    from edge.arrays import Picture
    from edge.engine.classifier import Classifier


@click.command(cls=Command, epilog="Example: edge-predict fish.onnx catch/*.jpg")
@click.argument("model", type=Path)
@click.argument("photos", metavar="PHOTO...", type=Path, nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a photo.")
def main(model: Path, photos: tuple[Path, ...], as_json: bool) -> None:
    """Name the animal in each PHOTO, or in each photo of a folder. MODEL is a run folder, an ONNX file or a plan."""
    from calibration.photo_scores import read_ahead
    from edge.engine.detector import Detector
    from edge.photos.folders import photos_in
    from trainer.detection.predict import predict_boxes
    from trainer.scoring import load_model

    paths = [path for given in photos for path in (photos_in(given) if given.is_dir() else [given])]
    if not paths:
        raise UserError(f"{photos[0]}: holds no photos; check the path")
    loaded = click.get_current_context().with_resource(closing(load_model(model)))
    failed = False
    crops = read_ahead(paths, loaded.card)
    for path in paths:
        try:
            answer, line = (
                predict_boxes(loaded, path)
                if isinstance(loaded, Detector)
                else _predict(loaded, path, next(crops).result())
            )
        except UserError as error:  # one bad photo should not cost the rest their answers
            note(str(error))
            failed = True
            continue
        click.echo(json.dumps(answer) if as_json else line)
    if failed:
        sys.exit(2)


def _predict(classifier: "Classifier", path: Path, crop: "Picture") -> tuple[dict[str, Any], str]:
    """As JSON, and as a line of text."""
    from edge.sorting.ballot import judge

    (answer,) = classifier.answers([crop])
    verdict = judge(answer, classifier.card)
    figures = {"confidence": round(verdict.confidence, 4), "likeness": round(answer.likeness, 3)}
    line = f"{path}: {verdict.label} {verdict.confidence:.1%}{f' ({verdict.doubt})' if verdict.doubt else ''}"
    return {"path": str(path), "label": verdict.label, **figures, "reason": verdict.doubt}, line
