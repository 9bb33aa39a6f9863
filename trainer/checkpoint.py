"""The state of a training stage in one safetensors file, which is either whole or absent."""

import json
import os
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from edge.errors import UserError


class CurvePoint(BaseModel):
    epoch: float
    loss: float
    held_out_loss: float | None = None
    held_out_accuracy: float | None = None


class Position(BaseModel):
    step: int = 0
    done: float = 0  # the share of the stage
    curve: list[CurvePoint] = []


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.part")
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def save_checkpoint(path: Path, model: nn.Module, optimiser: torch.optim.Optimizer, position: Position) -> None:
    values = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    if position.done < 1:
        for index, state in optimiser.state_dict()["state"].items():
            values |= {f"{index}/{name}": value for name, value in state.items()}
    tensors = {name: value.contiguous() for name, value in values.items() if isinstance(value, Tensor)}
    plain = {name: value for name, value in values.items() if name not in tensors}
    write_atomically(path, save(tensors, {"position": position.model_dump_json(), "plain": json.dumps(plain)}))


def load_checkpoint(path: Path, model: nn.Module, optimiser: torch.optim.Optimizer) -> Position:
    try:
        with safe_open(path, "pt") as file:
            notes = file.metadata()
            values = json.loads(notes["plain"]) | {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except SafetensorError as error:
        raise UserError(f"{path}: is damaged; delete it, and --resume will train that part again") from error
    owners: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in values.items():
        owner, _, name = key.partition("/")
        owners[owner][name] = value
    model.load_state_dict(owners.pop("model"))
    saved = optimiser.state_dict() | {"state": {int(index): state for index, state in owners.items()}}
    optimiser.load_state_dict(saved)
    # A fused optimiser walks weights and their state in memory order, which the file does not keep.
    for weights, state in optimiser.state.items():
        for name, value in state.items():
            if isinstance(value, Tensor) and value.shape == weights.shape:
                state[name] = torch.empty_like(weights).copy_(value)
    return Position.model_validate_json(notes["position"])
