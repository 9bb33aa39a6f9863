"""Gets the most from the machine at hand."""

import ctypes
import platform

import cv2
import torch
from accelerate import Accelerator
from torch import nn

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def start_accelerator() -> Accelerator:
    """One process, or one of those that `accelerate launch` or `torchrun` started."""
    cv2.setNumThreads(1)  # its pool would fight torch's
    if platform.libc_ver()[0] == "glibc":
        # Else each step's activations go back to the kernel and are faulted in again: up to half the time.
        for setting in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(setting, 2**31 - 1)
    if not torch.cuda.is_available():
        return Accelerator(cpu=True)
    return Accelerator(mixed_precision="bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16")


def gains_from_cpu_bf16(network: nn.Module) -> bool:
    """With AMX everything does. With AVX-512 alone, depthwise convolutions train slower than in fp32."""
    if torch.cpu._is_amx_tile_supported():
        return True
    depthwise = any(isinstance(layer, nn.Conv2d) and layer.groups > 1 for layer in network.modules())
    return bool(torch.cpu._is_avx512_bf16_supported()) and not depthwise
