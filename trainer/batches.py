"""An endless, repeatable supply of augmented batches."""

import itertools
import os
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from edge.engine.card import Card
from edge.engine.preprocess import preprocess
from trainer.augment import AUGMENTATIONS
from trainer.recipe import Recipe
from trainer.samples import Sample

MAX_WORKERS = 8


class Batches(Dataset[tuple[Tensor, Tensor]]):
    """Each batch follows from the seed and its number alone, whichever process makes it."""

    def __init__(self, samples: Sequence[Sample], card: Card, recipe: Recipe) -> None:
        self._samples, self._card, self._recipe = samples, card, recipe
        targets = np.array([sample.target for sample in samples])
        self.class_counts = np.bincount(targets, minlength=len(card.classes))
        weights = self.class_counts[targets] ** -float(recipe.balance)
        self._odds = weights / weights.sum()

    def __getitem__(self, number: int) -> tuple[Tensor, Tensor]:
        recipe = self._recipe
        rng = np.random.default_rng([recipe.seed, number])
        repeats = len(self._samples) < recipe.batch_size
        chosen = [self._samples[i] for i in rng.choice(len(self._samples), recipe.batch_size, repeats, self._odds)]
        crops = preprocess([AUGMENTATIONS[recipe.augment](sample.picture, rng) for sample in chosen], self._card)
        return torch.from_numpy(crops), torch.tensor([sample.target for sample in chosen])

    def stream(self, first: int, stride: int) -> Iterator[tuple[Tensor, Tensor]]:
        # Without a GPU the network wants every core itself.
        workers = min(MAX_WORKERS, (os.cpu_count() or 1) - 1) if torch.cuda.is_available() else 0
        return iter(DataLoader(self, None, sampler=itertools.count(first, stride), num_workers=workers))
