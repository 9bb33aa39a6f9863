"""An endless, repeatable supply of augmented batches."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from edge.arrays import Floats
from edge.engine.card import Card
from edge.engine.preprocess import is_cutout, preprocess
from trainer.augment import AUGMENTATIONS
from trainer.clumps import clump, scrap, soiled
from trainer.recipe import Recipe
from trainer.samples import Sample

CLUMP_SIZES, CLUMP_ODDS = (2, 3, 4), (0.75, 0.18, 0.07)
ONE_CLASS_SHARE = 0.15  # of clumps, beyond chance: only those can be diverted
SCRAPS_PER_CLUMP = 0.25
SOILED_SHARE = 0.12  # of single cut-outs, lest any lump be taken for a second animal

Individuals = Mapping[tuple[str, str], int]  # a number for each animal


class Batch(NamedTuple):
    """Single animals come first, then clumps, then what shows no whole animal."""

    crops: Tensor
    targets: Tensor  # of the singles
    individuals: Tensor  # likewise
    mixtures: Tensor  # for each clump, each class's share of it
    headcounts: Tensor  # of all


class Batches(Dataset[tuple[Tensor, ...]]):
    """Each batch follows from the seed and its number alone, whichever process makes it."""

    def __init__(self, samples: Sequence[Sample], card: Card, recipe: Recipe, individuals: Individuals) -> None:
        self._samples, self._card, self._recipe, self._individuals = samples, card, recipe, individuals
        self._targets = np.array([sample.target for sample in samples])
        self.class_counts = np.bincount(self._targets, minlength=len(card.classes))
        self._weights = self.class_counts[self._targets] ** -float(recipe.balance)
        self._cutouts = np.array([is_cutout(sample.picture) for sample in samples])
        self._clumps = clumps_per_batch(card, recipe) * bool(self._cutouts.any())

    def __getitem__(self, number: int) -> Batch:
        recipe = self._recipe
        rng = np.random.default_rng([recipe.seed, number])

        def draw(count: int, among: Floats | bool) -> list[Sample]:
            odds = self._weights * among
            chosen = rng.choice(len(odds), count, bool(np.count_nonzero(odds) < count), odds / odds.sum())
            return [self._samples[index] for index in chosen]

        scraps = int(SCRAPS_PER_CLUMP * self._clumps + 0.5)
        singles = draw(recipe.batch_size - self._clumps - scraps, True)
        pictures, headcounts = [sample.picture for sample in singles], [1] * len(singles)
        for index, picture in enumerate(pictures):
            if self._clumps and is_cutout(picture) and rng.random() < SOILED_SHARE:
                pictures[index] = soiled(picture, draw(1, self._cutouts)[0].picture, rng)
        mixtures = np.zeros((self._clumps, len(self._card.classes)), np.float32)
        for mixture in mixtures:
            among = self._cutouts
            if rng.random() < ONE_CLASS_SHARE:
                among = among & (self._targets == draw(1, among)[0].target)
            members = draw(rng.choice(CLUMP_SIZES, p=CLUMP_ODDS), among)
            pictures.append(clump([member.picture for member in members], rng))
            headcounts.append(len(members))
            np.add.at(mixture, [member.target for member in members], 1 / len(members))
        pictures += [scrap(draw(1, self._cutouts)[0].picture, rng) for _ in range(scraps)]
        crops = preprocess([AUGMENTATIONS[recipe.augment](picture, rng) for picture in pictures], self._card)
        return Batch(
            torch.from_numpy(crops),
            torch.tensor([sample.target for sample in singles]),
            torch.tensor([self._individuals[sample.animal] for sample in singles]),
            torch.from_numpy(mixtures),
            torch.tensor(headcounts + [0] * scraps),
        )


def clumps_per_batch(card: Card, recipe: Recipe) -> int:
    """None for a model of whole photos, which cannot be laid together."""
    return int(recipe.clumps * recipe.batch_size) if card.crop == "level" else 0
