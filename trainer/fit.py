"""What a classifier learns from a batch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot, pad

from edge.engine.answer import HEADCOUNTS, NONE_OR_ONE
from edge.engine.card import Card
from edge.engine.classifier import softmax
from trainer.batches import Batch, Batches
from trainer.checkpoint import Position
from trainer.evaluation import clean_logits
from trainer.hiding import hide
from trainer.loop import Lesson, Stretch, optimise
from trainer.losses import classification_loss
from trainer.optimiser import set_training
from trainer.recipe import Recipe
from trainer.samples import Sample
from trainer.student import Student
from trainer.teacher import Teacher

CLUMPS_WEIGHT = 3  # a fish lying along another is harder to learn than a class, and costs as much
SHARES_WEIGHT = 0.5
HIDING_FROM = 0.2  # of a training: by then the network knows where to look
HIDDEN_WEIGHT = 0.7  # a cover often misses some of the evidence, and a good animal must not go to recheck for that
HEDGING_WEIGHT = 0.3
CURVE_PHOTOS = 96  # enough for a curve, at little cost to the training


@dataclass(frozen=True)
class Course:
    """One stage of training. It ends after `steps` or `seconds`, whichever comes first."""

    card: Card
    recipe: Recipe
    pretrained: bool
    training: Sequence[Sample]
    held_out: Sequence[Sample]  # only plotted
    teacher: Teacher | None
    checkpoint: Path
    steps: float = math.inf
    seconds: float = math.inf


def fit(student: Student, course: Course, accelerator: Accelerator, report: Callable[[float, float], None]) -> Position:
    """Train in place, from the checkpoint if there is one. `report` is told the share done and the loss."""
    batches = Batches(course.training, course.card, course.recipe, student.individuals)
    stretch = Stretch(
        name=course.card.architecture,
        recipe=course.recipe,
        batches=batches,
        epoch_views=len(course.training),
        checkpoint=course.checkpoint,
        steps=course.steps,
        seconds=course.seconds,
    )
    trunk = student.network.body.trunk if course.pretrained else None
    return optimise(student, trunk, _Lesson(student, course, batches, accelerator), stretch, accelerator, report)


class _Lesson(Lesson):
    def __init__(self, student: Student, course: Course, batches: Batches, accelerator: Accelerator) -> None:
        self._network, self._course, self._accelerator = student.network, course, accelerator
        self._class_counts = torch.tensor(batches.class_counts, dtype=torch.float32, device=accelerator.device)
        # In a whole photo, the surroundings would be the easiest way to tell one animal from another.
        self._naming_weight = course.recipe.individuals if course.card.crop == "level" else 0

    def prepare(self, batch: list[Tensor], done: float) -> list[Tensor]:
        """Adds copies of the first animals with their evidence hidden."""
        crops, targets, *_ = batch
        count = min(len(targets), math.ceil(self._course.recipe.hidden * len(crops)))
        if not count or done < HIDING_FROM:
            return batch
        missed, hidden = hide(self._network, crops[:count])
        set_training(self._network)
        return [torch.cat([missed, crops[count:], hidden]), *batch[1:]]

    def loss(self, outputs: Sequence[Tensor], tensors: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        batch, (logits, counted, names, projected) = Batch(*tensors), (each.float() for each in outputs)
        singles, clumps = len(batch.targets), len(batch.mixtures)
        shown = classification_loss(logits[:singles], batch.targets, self._course.recipe, self._class_counts)
        mixtures = torch.cat([one_hot(batch.targets, logits.shape[1]), batch.mixtures])
        drawn = len(batch.headcounts)  # any after these are hidden
        headcounts = pad(batch.headcounts, (0, len(logits) - drawn))
        miscounts = cross_entropy(counted[:, : HEADCOUNTS if clumps else NONE_OR_ONE], headcounts, reduction="none")
        counting = (miscounts[:drawn].sum() + HIDDEN_WEIGHT * miscounts[drawn:].sum()) / drawn
        counting += bool(clumps) * SHARES_WEIGHT * cross_entropy(counted[: singles + clumps, HEADCOUNTS:], mixtures)
        # Unused outputs are weighed at nought and not left out, since several processes must share every gradient.
        total = shown + (CLUMPS_WEIGHT if clumps else bool(self._course.recipe.hidden)) * counting
        total += self._naming_weight * cross_entropy(names[:singles], batch.individuals)
        if len(logits) > drawn:
            total -= HEDGING_WEIGHT * logits[drawn:].log_softmax(dim=1).mean()
        if teacher := self._course.teacher:
            with self._accelerator.autocast():
                total = total + teacher.loss(batch.crops, logits, projected)
        return total, shown

    def check(self) -> dict[str, float]:
        if not (held_out := self._course.held_out):
            return {}
        samples = held_out[:: math.ceil(len(held_out) / CURVE_PHOTOS)]
        scores = softmax(clean_logits(self._network, self._course.card, samples))
        truth = np.array([sample.target for sample in samples])
        return {
            "held_out_loss": -np.log(scores[np.arange(len(truth)), truth] + 1e-9).mean(),
            "held_out_accuracy": np.mean(scores.argmax(axis=1) == truth),
        }
