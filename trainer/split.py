"""Divides photos by animal: two views of one animal, on either side of a split, would flatter the score."""

import random
from collections import defaultdict
from collections.abc import Sequence

from trainer.samples import Sample

VALIDATION_SHARE = 0.15
Division = tuple[list[Sample], list[Sample]]  # to train on, and held out


def hold_out(samples: Sequence[Sample], seed: int) -> Division:
    held = set()
    for animals in _animals_by_class(samples, seed):
        held |= set(animals[: max(1, round(VALIDATION_SHARE * len(animals)))])
    return _divide(samples, held)


def make_folds(samples: Sequence[Sample], count: int, seed: int) -> list[Division]:
    """Each animal is held out once. Classes are dealt out in turn, so every fold gets its share of each."""
    dealt = [animal for animals in _animals_by_class(samples, seed) for animal in animals]
    return [_divide(samples, set(dealt[fold::count])) for fold in range(min(count, len(dealt)))]


def _animals_by_class(samples: Sequence[Sample], seed: int) -> list[list[tuple[str, str]]]:
    """Shuffled. A class's only animal is left out, as it must always be trained on."""
    classes = defaultdict(list)
    for animal in sorted({sample.animal for sample in samples}):
        classes[animal[0]].append(animal)
    rng = random.Random(seed)
    return [rng.sample(animals, len(animals)) for animals in classes.values() if len(animals) > 1]


def _divide(samples: Sequence[Sample], held: set[tuple[str, str]]) -> Division:
    return [s for s in samples if s.animal not in held], [s for s in samples if s.animal in held]
