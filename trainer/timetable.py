"""How long each stage may train, so that the whole run ends on time."""

import math
import time
from collections.abc import Sequence

from trainer.recipe import Plan
from trainer.stages import Stage

DEFAULT_EPOCHS = 30
LEAST_VIEWS = 16_000  # a small set needs more passes
SCRATCH_FACTOR = 3
WRAP_UP_S = 7  # the report, saving, and the interpreter's own start and exit
SAFETY = 1.5


def steps_for(stage: Stage, plan: Plan, timed: bool) -> float:
    recipe = plan.recipe
    if recipe.epochs:
        views = recipe.epochs * len(stage.training)
    elif timed:
        return math.inf
    else:
        views = max(DEFAULT_EPOCHS * len(stage.training), LEAST_VIEWS) * (1 if plan.pretrained else SCRATCH_FACTOR)
    return math.ceil(stage.weight * views / recipe.batch_size)


def seconds_for(stages_left: Sequence[Stage], deadline_s: float | None, checking_s: float) -> float:
    """For the first of the stages left. `checking_s` is what evaluating all of them is expected to take."""
    if deadline_s is None:
        return math.inf
    seconds = deadline_s - time.monotonic() - SAFETY * checking_s - WRAP_UP_S
    return seconds * stages_left[0].weight / sum(stage.weight for stage in stages_left)
