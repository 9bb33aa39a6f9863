"""How many crabs that do not show their underside go to recheck, for a model that learnt only undersides."""

from collections import Counter
from pathlib import Path

import click

from benchmarks.belts import SHARED
from calibration.photo_scores import read_crop
from edge.photos.folders import list_splits
from edge.sorting.ballot import judge
from trainer.scoring import load_model


@click.command()
@click.argument("model", type=Path)
def main(model: Path) -> None:
    classifier = load_model(model)
    for folder in ("other", "underside"):
        crops = [
            read_crop(photo.path, classifier.card) for photo in list_splits(SHARED / "data/crabs" / folder)["train"]
        ]
        fates = Counter(judge(answer, classifier.card).doubt or "sorted" for answer in classifier.answers(crops))
        click.echo(f"{folder}: {len(crops)} photos, {dict(fates)}")


if __name__ == "__main__":
    main()
