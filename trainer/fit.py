"""The optimisation loop."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from trainer.network import Network

HEAD_RATE = 2e-3
FINE_TUNE_RATE = 4e-4
WEIGHT_DECAY = 0.05
LABEL_SMOOTHING = 0.1
WARM_UP_SHARE = 0.08


@dataclass(frozen=True)
class Budget:
    """Training ends at whichever comes first."""

    steps: float = math.inf
    seconds: float = math.inf


def fit(
    network: Network,
    batches: Iterator[tuple[Tensor, Tensor]],
    budget: Budget,
    pretrained: bool,
    report: Callable[[float, float], None],
) -> int:
    """Train in place, reporting the share done and the loss. Returns the number of steps."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(_parameter_groups(network, pretrained), fused=True)
    mixed_precision = _has_bf16(device)
    started_s, step, done = time.monotonic(), 0, 0.0
    while done < 1:
        crops, targets = next(batches)
        for group in optimiser.param_groups:
            group["lr"] = group["peak_rate"] * _rate_share(done)
        with torch.autocast(device.type, torch.bfloat16, enabled=mixed_precision):
            logits, _ = network(crops.to(device, memory_format=torch.channels_last))
        loss = functional.cross_entropy(logits.float(), targets.to(device), label_smoothing=LABEL_SMOOTHING)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        step += 1
        done = max(step / budget.steps, (time.monotonic() - started_s) / budget.seconds)
        report(min(done, 1), loss.item())
    network.eval()
    return step


def _parameter_groups(network: Network, pretrained: bool) -> list[dict[str, object]]:
    rates = {network.backbone: FINE_TUNE_RATE if pretrained else HEAD_RATE, network.head: HEAD_RATE}
    return [
        {
            "params": [weights for weights in part.parameters() if (weights.ndim > 1) == decays],
            "peak_rate": rate,
            "weight_decay": WEIGHT_DECAY if decays else 0,  # not biases or normalisation
        }
        for part, rate in rates.items()
        for decays in (True, False)
    ]


def _rate_share(done: float) -> float:
    return min(1, 0.01 + done / WARM_UP_SHARE) * (1 + math.cos(math.pi * done)) / 2


def _has_bf16(device: torch.device) -> bool:
    """Where bf16 is only emulated it is slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu._is_avx512_bf16_supported())
