"""Grad-CAM: where in a crop a network found the evidence for its answer."""

from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from edge.arrays import Picture
from edge.engine.card import Card
from edge.engine.preprocess import letterbox, preprocess
from trainer.models.body import Tap
from trainer.network import Network


def explain(network: Network, card: Card, crop: Picture) -> Picture:
    """The input as the network sees it, with the evidence painted on."""
    (coarse,) = evidence(network, torch.from_numpy(preprocess([crop], card)).to(network.device)).cpu().numpy()
    heat = np.clip(cv2.resize(coarse, (card.width_px, card.height_px), interpolation=cv2.INTER_CUBIC), 0, 1)
    colours = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_TURBO)
    return cv2.blendLinear(colours, letterbox(crop, card), 0.55 * heat, 1 - 0.55 * heat)


def evidence(network: Network, crops: Tensor) -> Tensor:
    """For each crop, from 0 to 1 on the network's Tap, or else on its last convolutional map."""
    maps: list[Tensor] = []

    def keep(_layer: nn.Module, _inputs: Any, output: Tensor) -> Tensor:
        if output.shape[-2] * output.shape[-1] > 1:
            maps[:] = [output]
        return output.clone()  # the next layer may work in place

    layers: list[nn.Module] = [layer for layer in network.modules() if isinstance(layer, Tap)]
    layers = layers or [layer for layer in network.modules() if isinstance(layer, nn.Conv2d | nn.BatchNorm2d)]
    hooks = [layer.register_forward_hook(keep) for layer in layers]
    try:
        logits, _ = network.eval()(crops.detach().requires_grad_())
    finally:
        for hook in hooks:
            hook.remove()
    if not maps:  # the input is so small that the last map is one pixel
        return crops.new_zeros(len(crops), 1, 1)
    (slopes,) = torch.autograd.grad((logits.amax(dim=1) - logits.mean(dim=1)).sum(), maps[0])
    heat = (slopes.mean(dim=(2, 3), keepdim=True) * maps[0]).sum(dim=1).relu().detach().float()
    return heat / (heat.amax(dim=(1, 2), keepdim=True) + 1e-12)
