"""edge-eval"""

import json
from contextlib import closing
from pathlib import Path

import click

from edge.command import Command


@click.command(cls=Command, epilog="Example: edge-eval fish.onnx photos --json")
@click.argument("model", type=Path)
@click.argument("data", type=Path)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def main(model: Path, data: Path, as_json: bool) -> None:
    """Score MODEL, a run folder, an ONNX file or a plan, on the labelled photos in DATA.

    Where DATA is split, this scores test/, or else val/, or else train/.
    """
    from edge.photos.folders import list_splits
    from trainer.scoring import (
        bin_rates,
        describe,
        load_model,
        measure_accuracy,
        recall_by_class,
        score_labelled,
    )

    splits = list_splits(data)
    photos = splits.get("test") or splits.get("val") or splits["train"]
    classifier = click.get_current_context().with_resource(closing(load_model(model)))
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
