"""What a model says of one crop."""

from dataclasses import dataclass

from edge.arrays import Floats

HEADCOUNTS = 5  # from no whole animal to four
NONE_OR_ONE = 2  # those of a model that has seen no clumps


@dataclass(frozen=True)
class Answer:
    probabilities: Floats
    likeness: float = 1  # to the nearest animal of that class that the model learnt, up to 1
    headcount: Floats | None = None  # the odds of no whole animal, one, two and so on, if the model can count
    shares: Floats | None = None  # of each class among those animals

    @property
    def clump_odds(self) -> float:
        return 0 if self.headcount is None else float(self.headcount[NONE_OR_ONE:].sum())
