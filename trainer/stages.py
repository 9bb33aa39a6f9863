"""The trainings that make up a run: those that measure the recipe, then the one whose weights are kept."""

from dataclasses import dataclass

from edge.errors import UserError
from trainer.dataset import Dataset
from trainer.samples import Sample, count_animals
from trainer.split import hold_out, make_folds

FEW_ANIMALS = 40  # fewer than this, and the handful held out could not give a figure worth printing
USUAL_FOLDS = 5
TOP_UP_WEIGHT = 0.35


@dataclass(frozen=True)
class Stage:
    name: str
    training: list[Sample]
    held_out: list[Sample]
    weight: float = 1  # its length, relative to a whole training
    continues: bool = False  # from the stage before, and not from the start


def plan_stages(dataset: Dataset, folds: int | None, seed: int) -> tuple[str, list[Stage]]:
    """The name of the held-out figure, and the stages."""
    train, val = dataset.splits["train"], dataset.splits["val"]
    if folds is None:
        folds = USUAL_FOLDS if not val and count_animals(train) < FEW_ANIMALS else 1
    if folds > 1:
        divisions = make_folds(train + val, folds, seed)
        stages = [Stage(f"fold {number}", *division) for number, division in enumerate(divisions, 1)]
        name, stages = "cross-validation", [*stages, Stage("all animals", train + val, [])]
    elif val:
        name, stages = "val", [Stage("training", train, val)]
    else:
        # Once they have given their figure, the held-out animals are too valuable to leave unlearnt.
        top_up = Stage("all animals", train, [], TOP_UP_WEIGHT, continues=True)
        name, stages = "val", [Stage("training", *hold_out(train, seed)), top_up]
    if not stages[0].held_out:
        raise UserError("each class has only one animal, so none is left to check the model on; add more")
    return name, stages
