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
from trainer.augment import augment
from trainer.samples import Sample

BATCH_SIZE = 32
MAX_WORKERS = 8


class _Batches(Dataset[tuple[Tensor, Tensor]]):
    """Each batch follows from the seed and its step alone, whichever worker makes it."""

    def __init__(self, samples: Sequence[Sample], card: Card, seed: int) -> None:
        self._samples, self._card, self._seed = samples, card, seed
        targets = np.array([sample.target for sample in samples])
        # Halfway to balanced: rare classes are heard, without drilling on their few photos.
        weights = np.bincount(targets)[targets] ** -0.5
        self._odds = weights / weights.sum()

    def __getitem__(self, step: int) -> tuple[Tensor, Tensor]:
        rng = np.random.default_rng([self._seed, step])
        chosen = [self._samples[index] for index in rng.choice(len(self._samples), BATCH_SIZE, p=self._odds)]
        crops = preprocess([augment(sample.picture, rng) for sample in chosen], self._card)
        return torch.from_numpy(crops), torch.tensor([sample.target for sample in chosen])


def batches(samples: Sequence[Sample], card: Card, seed: int) -> Iterator[tuple[Tensor, Tensor]]:
    # Without a GPU the network wants every core itself.
    workers = min(MAX_WORKERS, (os.cpu_count() or 1) - 1) if torch.cuda.is_available() else 0
    return iter(
        DataLoader(_Batches(samples, card, seed), None, sampler=itertools.count(), num_workers=workers)
    )
