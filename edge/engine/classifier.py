"""Crops to answers, on any runtime."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from edge.arrays import Floats, Picture
from edge.engine.answer import HEADCOUNTS, Answer
from edge.engine.card import Card
from edge.engine.preprocess import preprocess


class Runtime(Protocol):
    """Executes one network. Called from one thread at a time."""

    name: str

    def infer(self, batch: Floats) -> tuple[Floats, Floats]:
        """Logits and features for exactly the card's batch size. The caller keeps the arrays."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Classifier:
    name: str
    card: Card
    runtime: Runtime

    def infer(self, crops: Sequence[Picture]) -> tuple[Floats, Floats]:
        """Logits and features for any number of crops."""
        size = self.card.batch_size
        padded = [*crops, *[crops[-1]] * (-len(crops) % size)]
        batches = (preprocess(padded[at : at + size], self.card) for at in range(0, len(padded), size))
        logits, features = zip(*map(self.runtime.infer, batches), strict=True)
        return np.concatenate(logits)[: len(crops)], np.concatenate(features)[: len(crops)]

    def probabilities(self, crops: Sequence[Picture]) -> Floats:
        return softmax(self.infer(crops)[0] / self.card.temperature)

    def answers(self, crops: Sequence[Picture]) -> list[Answer]:
        card, (logits, features) = self.card, self.infer(crops)
        probabilities = softmax(logits / card.temperature)
        likenesses = card.gallery.likeness(features, logits.argmax(axis=1)) if card.gallery else np.ones(len(crops))
        if card.counter is None:
            return list(map(Answer, probabilities, likenesses.tolist()))
        headcounts, shares = np.hsplit(features @ card.counter.values[:-1] + card.counter.values[-1], [HEADCOUNTS])
        mixtures = softmax(shares) if card.counts_clumps else [None] * len(crops)
        return list(map(Answer, probabilities, likenesses.tolist(), softmax(headcounts), mixtures))

    def close(self) -> None:
        self.runtime.close()


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))
