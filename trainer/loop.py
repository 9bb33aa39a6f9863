"""The optimisation loop, for any network that has batches and a loss."""

import itertools
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from edge.errors import UserError
from trainer.checkpoint import CurvePoint, Position, load_checkpoint, save_checkpoint
from trainer.hardware import gains_from_cpu_bf16
from trainer.optimiser import freeze_first_layers, learning_rate, make_optimiser, set_training
from trainer.recipe import Recipe

CHECKPOINT_EVERY_S = 20
CURVE_POINTS = 24
CURVE_POINTS_PER_CHECK = 3
MAX_WORKERS = 8


class Lesson(Protocol):
    """What is learnt, as against how."""

    def prepare(self, batch: list[Tensor], done: float) -> list[Tensor]:
        """The batch as the network is to see it, at this share of the stretch."""
        return batch

    def loss(self, outputs: Sequence[Tensor], batch: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """The loss to descend, and the part of it to show."""

    def check(self) -> dict[str, float]:
        """The held-out figures of a CurvePoint."""


@dataclass(frozen=True)
class Stretch:
    """One stretch of training. It ends after `steps` or `seconds`, whichever comes first."""

    name: str
    recipe: Recipe
    batches: Dataset[tuple[Tensor, ...]]  # by number, each with the network's input first
    epoch_views: int
    checkpoint: Path
    steps: float
    seconds: float
    final_lr: float = 0


def optimise(
    student: nn.Module,
    trunk: nn.Module | None,
    lesson: Lesson,
    stretch: Stretch,
    accelerator: Accelerator,
    report: Callable[[float, float], None],
) -> Position:
    """Train in place, from the checkpoint if there is one.

    `trunk` is the pretrained part of the student. `report` is told the share done and the loss.
    """
    recipe, device, processes = stretch.recipe, accelerator.device, accelerator.num_processes
    if trunk:
        freeze_first_layers(trunk, recipe.freeze)
    student.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = make_optimiser(student, trunk, recipe)
    position = load_checkpoint(stretch.checkpoint, student, optimiser) if stretch.checkpoint.exists() else Position()
    model, stepper = accelerator.prepare(student, optimiser)
    stream = _stream(stretch.batches, position.step * processes + accelerator.process_index, processes)
    cpu_bf16 = device.type == "cpu" and gains_from_cpu_bf16(student)

    saved_s = time.monotonic()
    started_s = saved_s - (position.done * stretch.seconds if math.isfinite(stretch.seconds) else 0)
    losses: list[float] = []
    set_training(student)
    while position.done < 1:
        batch = [tensor.to(device) for tensor in next(stream)]
        # Dropout is seeded by the step, so that a resumed run goes on exactly as it would have.
        torch.manual_seed((recipe.seed << 32) + recipe.seed + position.step * processes + accelerator.process_index)
        for group in optimiser.param_groups:
            group["lr"] = stretch.final_lr + learning_rate(group["peak_lr"] - stretch.final_lr, position.done, recipe)
        with torch.autocast("cpu", torch.bfloat16, enabled=cpu_bf16):
            batch = lesson.prepare(batch, position.done)
            outputs = model(batch[0].contiguous(memory_format=torch.channels_last))
        total, loss = lesson.loss(outputs, batch)
        stepper.zero_grad()
        accelerator.backward(total)
        stepper.step()

        position.step += 1
        done = max(position.step * processes / stretch.steps, (time.monotonic() - started_s) / stretch.seconds)
        # Processes share one opinion, so that all keep the same rate and stop at the same step.
        shared = accelerator.reduce(torch.tensor([done, loss.item()], dtype=torch.float64, device=device), "mean")
        position.done = min(1, shared[0].item())
        losses.append(shared[1].item())
        if not math.isfinite(losses[-1]):
            raise UserError(f"{stretch.name}: training diverged; try a lower --lr")
        report(position.done, losses[-1])
        if position.done * CURVE_POINTS >= (points := len(position.curve) + 1):
            epoch = position.step * processes * recipe.batch_size / stretch.epoch_views
            held_out = lesson.check() if position.done == 1 or points % CURVE_POINTS_PER_CHECK == 0 else {}
            position.curve.append(CurvePoint(epoch=epoch, loss=float(np.mean(losses)), **held_out))
            losses = []
            set_training(student)
        if accelerator.is_main_process and (position.done == 1 or time.monotonic() - saved_s > CHECKPOINT_EVERY_S):
            save_checkpoint(stretch.checkpoint, student, optimiser, position)
            saved_s = time.monotonic()
    accelerator.free_memory()
    student.eval()
    return position


def _stream(batches: Dataset[tuple[Tensor, ...]], first: int, stride: int) -> Iterator[Sequence[Tensor]]:
    # Without a GPU the network wants every core itself.
    workers = min(MAX_WORKERS, (os.cpu_count() or 1) - 1) if torch.cuda.is_available() else 0
    return iter(DataLoader(batches, None, sampler=itertools.count(first, stride), num_workers=workers))
