"""The baseline to beat: frozen DINOv2-S features at 224 px, and logistic regression."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

from edge.arrays import Floats
from edge.engine.card import Card
from edge.engine.preprocess import crop_photo, preprocess
from edge.photos.folders import Photo, list_splits
from edge.photos.reading import read_photo
from trainer.scoring import class_indices, describe, measure_accuracy
from trainer.teacher import Dino


@click.command()
@click.argument("data", type=Path)
def main(data: Path) -> None:
    splits, dino = list_splits(data), Dino().eval()
    card = Card(
        architecture="dinov2",
        classes=tuple(sorted({photo.label for photo in splits["train"]})),
        width_px=224,
        height_px=224,
        crop="photo",
        mean=IMAGENET_DEFAULT_MEAN,
        std=IMAGENET_DEFAULT_STD,
    )

    @torch.no_grad()
    def describe_photos(photos: Sequence[Photo]) -> tuple[Floats, Floats]:
        batches = (preprocess([crop_photo(read_photo(photo.path, 224), card.crop)], card) for photo in photos)
        features = np.concatenate([dino(torch.from_numpy(batch))[1].numpy() for batch in batches])
        return features, np.array(class_indices(card, "dinov2", photos))

    regression = LogisticRegression(max_iter=2000).fit(*describe_photos(splits["train"]))
    features, truth = describe_photos(splits["test"])
    click.echo(describe(measure_accuracy(regression.predict_proba(features), truth)))


if __name__ == "__main__":
    main()
