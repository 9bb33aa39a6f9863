"""NVIDIA's real parser and builder with no GPU. TensorRT-RTX builds engines on a CPU, but cannot run them."""

import sys
from importlib import import_module
from types import ModuleType

OURS = ("edge.engine.tensorrt_runtime", "export.plan_builder")


def install_builder(monkeypatch):
    """Until the test ends, `import tensorrt` gives TensorRT-RTX, aimed at an Ampere GPU."""
    rtx = import_module("tensorrt_rtx_bindings")

    class Builder(rtx.Builder):
        def create_builder_config(self):
            config = super().create_builder_config()
            config.num_compute_capabilities = 1
            config.set_compute_capability(rtx.ComputeCapability.SM86, 0)
            return config

    module = ModuleType("tensorrt")
    vars(module).update(vars(rtx), Builder=Builder)
    monkeypatch.setitem(sys.modules, "tensorrt", module)
    for name in OURS:
        monkeypatch.setattr(import_module(name), "trt", module)
    return module
