"""What every network is to the trainer: crops in, one vector of features out."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict
from torch import nn


class Options(BaseModel):
    """A model's own switches. They are kept in the card, to build the same network again."""

    model_config = ConfigDict(extra="forbid", frozen=True)


@dataclass(frozen=True)
class Blueprint:
    name: str
    size_px: tuple[int, int]  # height, width
    pretrained: bool


class Body(nn.Module):
    trunk: nn.Module | None  # the part that pretrained weights fill


class Tap(nn.Identity):
    """Marks the feature map that Grad-CAM should explain."""
