"""The few CUDA calls that an engine needs, and the search for libraries that provide them."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from pkgutil import resolve_name
from typing import Protocol

from edge.arrays import Floats
from edge.errors import UserError

# cuda-bindings first, since only it has CUDA graphs.
DRIVERS = ("edge.engine.gpu_bindings:BindingsGpu", "edge.engine.gpu_pycuda:PyCudaGpu")


@dataclass(frozen=True)
class Buffer:
    host: Floats  # float32, pinned
    device: int  # the address of its twin on the GPU


class Gpu(Protocol):
    """One stream in the first GPU's primary context. Everything but `close` is called inside `current()`."""

    name: str
    stream: int

    def current(self) -> AbstractContextManager[None]:
        """Make the context this thread's."""

    def allocate(self, shape: tuple[int, ...]) -> Buffer: ...

    def upload(self, buffer: Buffer) -> None: ...

    def download(self, buffer: Buffer) -> None: ...

    def synchronise(self) -> None: ...

    def record(self, enqueue: Callable[[], None]) -> Callable[[], None]:
        """The quickest way to put the same work on the stream again."""

    def close(self) -> None: ...


def require_tensorrt() -> None:
    try:
        import_module("tensorrt")
    except ImportError as error:
        raise UserError(
            "a .plan needs TensorRT, which is not installed here; on a Jetson make the environment with "
            '"python3 -m venv --system-site-packages", on a PC run pip install ".[tensorrt]", or use an .onnx model'
        ) from error


def open_gpu() -> Gpu:
    for driver in DRIVERS:
        try:
            make_gpu: Callable[[], Gpu] = resolve_name(driver)
        except ImportError:
            continue
        try:
            return make_gpu()
        except RuntimeError as error:
            raise UserError(
                f"no GPU can be used ({error}); check the NVIDIA driver and that this user is in the video "
                "group, or use an .onnx model"
            ) from error
    raise UserError('a .plan needs cuda-bindings or pycuda; run pip install ".[tensorrt]"')
