"""How wrong a batch of answers is."""

import torch
from torch import Tensor
from torch.nn import functional

from trainer.recipe import Recipe

FOCAL_GAMMA = 2


def classification_loss(logits: Tensor, targets: Tensor, recipe: Recipe, class_counts: Tensor) -> Tensor:
    match recipe.loss:
        case "cross-entropy":
            return functional.cross_entropy(logits, targets)
        case "smoothing":
            return functional.cross_entropy(logits, targets, label_smoothing=recipe.smoothing)
        case "weighted":
            return functional.cross_entropy(logits, targets, weight=1 / class_counts.clamp(min=1))
        case "focal":
            surprise = functional.cross_entropy(logits, targets, reduction="none")
            return ((1 - torch.exp(-surprise)) ** FOCAL_GAMMA * surprise).mean()
