"""A timm backbone with a classifier on top."""

import difflib
import os
from typing import Any

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import timm
import torch
from torch import Tensor, nn

from edge.arrays import Floats
from edge.engine.card import Card
from edge.errors import UserError

DROPOUT = 0.2


class Network(nn.Module):
    def __init__(self, card: Card, pretrained: bool) -> None:
        super().__init__()
        size = (card.height_px, card.width_px)
        options = {"img_size": size} if timm_settings(card.architecture).fixed_input_size else {}
        try:
            self.backbone = timm.create_model(card.architecture, pretrained, num_classes=0, **options)
        except Exception as error:  # the hub client's errors have no narrower base
            if not pretrained:
                raise
            raise UserError(
                f"{card.architecture}: its pretrained weights could not be had ({type(error).__name__}); "
                "connect to huggingface.co once, choose another --model, or add --from-scratch"
            ) from error
        try:
            with torch.no_grad():
                feature_count = self.backbone.eval()(torch.zeros(1, 3, *size)).shape[1]
        except (RuntimeError, AssertionError) as error:
            raise UserError(
                f"{card.architecture}: cannot take {card.width_px}x{card.height_px} px; try another --size"
            ) from error
        self.dropout = nn.Dropout(DROPOUT)
        self.head = nn.Linear(feature_count, len(card.classes))
        # A random head's first gradients would wreck pretrained features.
        nn.init.zeros_(self.head.weight)

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        features = self.backbone(crops)
        return self.head(self.dropout(features)), features


def timm_settings(architecture: str) -> Any:
    """timm's own record of a backbone: its normalisation, and whether its input size is fixed."""
    if not timm.is_model(architecture):
        near = difflib.get_close_matches(architecture, timm.list_models(), 1)
        hint = f'did you mean "{near[0]}"?' if near else "timm.list_models() has the names"
        raise UserError(f'--model: timm has no "{architecture}"; {hint}')
    try:
        return timm.models.get_pretrained_cfg(architecture) or timm.models.PretrainedCfg()
    except RuntimeError as error:
        raise UserError(f"--model: {error} Leave out the part after the dot.") from error


class TorchRuntime:
    name = "PyTorch"

    def __init__(self, network: Network) -> None:
        self._network = network.eval()

    def infer(self, batch: Floats) -> tuple[Floats, Floats]:
        with torch.inference_mode():
            logits, features = self._network(torch.from_numpy(batch).to(self._network.head.weight.device))
        return logits.cpu().numpy(), features.cpu().numpy()
