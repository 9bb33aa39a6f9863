"""Covers the part of a crop that a network goes by, as a crab's back hides its abdomen.

Shown only animals whose class can be told, a network takes "no broad abdomen" for "male". From these
covered views it learns that there is then no telling.
"""

import torch
from torch import Tensor
from torch.nn import functional

from trainer.gradcam import evidence
from trainer.network import Network

GRID = 32
RADII = (0.14, 0.27)  # lengths are shares of the crop's longer side
CLEARANCE = 0.2  # between the evidence and a cover that is to miss it
RIM = 0.3  # of the radius
TRIES = 30
FOREIGN_SHARE = 0.3  # of covers, which keep a colour of their own


def hide(network: Network, crops: Tensor) -> tuple[Tensor, Tensor]:
    """Each crop with a cover that misses the evidence, and with one on it, so that the cover itself tells nothing."""
    size_px = torch.tensor(crops.shape[2:])
    heat = functional.interpolate(evidence(network, crops)[:, None], (GRID, GRID), mode="bilinear")
    peaks = functional.avg_pool2d(heat, 5, stride=1, padding=2).flatten(1).argmax(dim=1).cpu()
    hot_px = (torch.stack(torch.unravel_index(peaks, (GRID, GRID)), dim=1) + 0.5) / GRID * size_px
    radii_px = torch.empty(len(crops)).uniform_(*RADII) * size_px.max()
    missed, hidden = [], []
    for index, (crop, hot, radius_px) in enumerate(zip(crops, hot_px, radii_px, strict=True)):
        reach_px = radius_px + CLEARANCE * size_px.max()
        stuff = _rolled(crops[index - 1], -_away(hot_px[index - 1], reach_px, size_px))
        missed.append(_covered(crop, _away(hot, reach_px, size_px), radius_px, stuff))
        hidden.append(_covered(crop, hot, radius_px, stuff))
    return torch.stack(missed), torch.stack(hidden)


def _away(place_px: Tensor, reach_px: Tensor, size_px: Tensor) -> Tensor:
    tries_px = torch.rand(TRIES, 2) * size_px
    return tries_px[(tries_px - place_px).norm(dim=1).clamp(max=reach_px).argmax()]


def _covered(crop: Tensor, centre_px: Tensor, radius_px: Tensor, stuff: Tensor) -> Tensor:
    """With a soft disc of what lies around the first pixel of `stuff`, mostly in the colour of what it covers."""
    rows, columns = (torch.arange(side) - middle for side, middle in zip(crop.shape[1:], centre_px, strict=True))
    disc = (0.5 + (1 - torch.hypot(rows[:, None], columns) / radius_px) / RIM).clamp(0, 1).to(crop)
    cover = _rolled(stuff, centre_px)
    if torch.rand(()) > FOREIGN_SHARE:
        own, beneath = ((each * disc).sum(dim=(1, 2), keepdim=True) / disc.sum() for each in (cover, crop))
        cover = beneath - torch.rand(()).item() + (cover - own) * torch.empty(()).uniform_(0.2, 1).item()
    return torch.lerp(crop, cover, disc)


def _rolled(crop: Tensor, shift_px: Tensor) -> Tensor:
    return crop.roll(shift_px.long().tolist(), dims=(1, 2))
