"""A network in training, with the extra outputs that shape its features."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from edge.engine.answer import HEADCOUNTS, NONE_OR_ONE
from edge.engine.matrix import Matrix
from trainer.network import Network
from trainer.samples import Sample
from trainer.teacher import Teacher

MAX_INDIVIDUALS = 2048  # any more share these numbers


class Student(nn.Module):
    def __init__(self, network: Network, samples: Sequence[Sample], teacher: Teacher | None) -> None:
        super().__init__()
        animals = sorted({sample.animal for sample in samples})
        self.individuals = {animal: number % MAX_INDIVIDUALS for number, animal in enumerate(animals)}
        self.network = network
        feature_count = network.head.in_features
        self.projector = nn.Linear(feature_count, teacher.feature_count) if teacher else nn.Identity()
        # How many animals, and each class's share. Taught shares itself, the class head would hedge on single animals.
        self.counter = nn.Linear(feature_count, HEADCOUNTS + network.head.out_features)
        # Trained on classes alone, features forget whatever does not part those, and a new species looks like an old.
        self.namer = nn.Linear(feature_count, min(len(animals), MAX_INDIVIDUALS))
        for head in (self.counter, self.namer):
            nn.init.zeros_(head.weight)

    def forward(self, crops: Tensor) -> tuple[Tensor, ...]:
        logits, features = self.network(crops)
        return logits, self.counter(features), self.namer(features), self.projector(features)

    def counter_for_card(self, knows_clumps: bool) -> Matrix:
        weights = torch.cat([self.counter.weight.T, self.counter.bias[None]]).detach().cpu().numpy()
        return Matrix.of(weights if knows_clumps else weights[:, :NONE_OR_ONE])
