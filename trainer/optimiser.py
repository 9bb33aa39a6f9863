"""Which weights learn, how fast, and by what rule."""

import math
from typing import Any

import timm.optim
import torch
from torch import nn

from trainer.recipe import Recipe

LEAST_LR = 1e-6
STEPS_IN_STEP_SCHEDULE = 5  # the paper's tenfold drop every 40 of 200 epochs


def freeze_first_layers(trunk: nn.Module, share: float) -> None:
    """The first layers hold few weights, cost the most to train and need it least."""
    allowed = share * sum(weights.numel() for weights in trunk.parameters())
    for weights in trunk.parameters():
        allowed -= weights.numel()
        weights.requires_grad = allowed < 0


def set_training(model: nn.Module) -> None:
    """Training mode, except that frozen normalisation keeps its pretrained statistics too."""
    for layer in model.train().modules():
        if isinstance(layer, nn.BatchNorm2d) and not layer.weight.requires_grad:
            layer.eval()


def make_optimiser(model: nn.Module, pretrained: nn.Module | None, recipe: Recipe) -> torch.optim.Optimizer:
    old = set(pretrained.parameters()) if pretrained else set()
    groups: dict[tuple[bool, bool], dict[str, Any]] = {}
    for weights in model.parameters():
        if weights.requires_grad:
            is_new, decays = weights not in old, weights.ndim > 1  # biases and norms do not decay
            group = {
                "params": [],
                "peak_lr": recipe.lr * (recipe.new_layer_gain if is_new else 1),
                "weight_decay": recipe.weight_decay * decays,
            }
            groups.setdefault((is_new, decays), group)["params"].append(weights)
    rules: dict[str, Any] = {
        "adamw": lambda groups: torch.optim.AdamW(groups, fused=True),
        "muon": lambda groups: timm.optim.Muon(groups, nesterov=True, normalize_spatial=False),
        "adam": torch.optim.Adam,
        "sgd": lambda groups: torch.optim.SGD(groups, momentum=0.9),
        "adagrad": torch.optim.Adagrad,
        "rmsprop": torch.optim.RMSprop,
        "adamax": torch.optim.Adamax,
        "asgd": torch.optim.ASGD,
    }
    optimiser: torch.optim.Optimizer = rules[recipe.optimizer](list(groups.values()))
    return optimiser


def learning_rate(peak_lr: float, done: float, recipe: Recipe) -> float:
    """`done` is the share of the run so far, in steps or in time."""
    if done < recipe.warm_up:
        return LEAST_LR + (peak_lr - LEAST_LR) * done / recipe.warm_up
    match recipe.schedule:
        case "constant":
            return peak_lr
        case "step":
            return peak_lr * 0.1 ** int(done * STEPS_IN_STEP_SCHEDULE)
        case "cosine":
            angle = math.pi * (done - recipe.warm_up) / (1 - recipe.warm_up)
            return LEAST_LR + (peak_lr - LEAST_LR) * (1 + math.cos(angle)) / 2
