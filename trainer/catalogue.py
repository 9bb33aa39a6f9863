"""The size and cost of each model."""

import torch
from torch.utils.flop_counter import FlopCounterMode

from edge.engine.card import Card
from trainer.models.registry import MODELS, look_up
from trainer.network import Network
from trainer.recipe import DEFAULT_MODEL, make_plan


def catalogue(paper: bool) -> list[list[str]]:
    """A table with a heading. Sizes leave out the last layer, which depends on the classes."""
    rows = [["model", "input px", "M parameters", "GFLOPs", "for", "settings"]]
    for name in MODELS if paper else [DEFAULT_MODEL, *MODELS]:
        plan = make_plan({"model": name}, paper, from_scratch=True)
        side_px = plan.recipe.size
        shape = {"width_px": side_px, "height_px": side_px, "mean": (0, 0, 0), "std": (1, 1, 1)}
        card = Card.model_validate(
            {"architecture": name, "options": plan.options, "classes": ("a", "b"), "crop": "photo", **shape}
        )
        body = Network(card, pretrained=False).body
        with FlopCounterMode(display=False) as counter:
            body(torch.zeros(1, 3, side_px, side_px))
        rows.append(
            [
                name,
                str(side_px),
                f"{sum(weights.numel() for weights in body.parameters()) / 1e6:.2f}",
                f"{counter.get_total_flops() / 1e9:.2f}",
                look_up(name).purpose,
                " ".join(f"{key}={value}" for key, value in plan.options.items()),
            ]
        )
    return rows
