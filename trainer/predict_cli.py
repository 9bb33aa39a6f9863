"""edge-predict"""

import json
import sys
from contextlib import closing
from pathlib import Path

import click

from edge.command import Command, note
from edge.errors import UserError


@click.command(cls=Command, epilog="Example: edge-predict fish.onnx catch/*.jpg")
@click.argument("model", type=Path)
@click.argument("photos", metavar="PHOTO...", type=Path, nargs=-1, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a photo.")
def main(model: Path, photos: tuple[Path, ...], as_json: bool) -> None:
    """Name the animal in each PHOTO, or in each photo of a folder. MODEL is a run folder, an ONNX file or a plan."""
    from edge.photos.folders import photos_in
    from trainer.scoring import load_model, score_photo

    paths = [path for given in photos for path in (photos_in(given) if given.is_dir() else [given])]
    if not paths:
        raise UserError(f"{photos[0]}: holds no photos; check the path")
    classifier = click.get_current_context().with_resource(closing(load_model(model)))
    failed = False
    for path in paths:
        try:
            scores = score_photo(classifier, path)
        except UserError as error:  # one bad photo should not cost the rest their answers
            note(str(error))
            failed = True
            continue
        label, confidence = classifier.card.classes[scores.argmax()], round(float(scores.max()), 4)
        unsure = confidence < classifier.card.min_confidence
        if as_json:
            answer = {"path": str(path), "label": label, "confidence": confidence, "unsure": unsure}
            click.echo(json.dumps(answer))
        else:
            click.echo(f"{path}: {label} {confidence:.1%}{' (unsure)' if unsure else ''}")
    if failed:
        sys.exit(2)
