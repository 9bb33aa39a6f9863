"""CUDA through NVIDIA's cuda-bindings."""

import ctypes
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
from cuda.bindings import driver

from edge.engine.gpu import Buffer

FLOAT_BYTES = 4


class BindingsGpu:
    def __init__(self) -> None:
        _checked(driver.cuInit(0))
        self._device = _checked(driver.cuDeviceGet(0))
        self.name = str(_checked(driver.cuDeviceGetName(128, self._device)).split(b"\0")[0].decode())
        self._context = _checked(driver.cuDevicePrimaryCtxRetain(self._device))
        self._owned = ExitStack()
        with self.current():
            self._stream = _checked(driver.cuStreamCreate(driver.CUstream_flags.CU_STREAM_NON_BLOCKING))
        self._owned.callback(driver.cuStreamDestroy, self._stream)
        self.stream = int(self._stream)

    @contextmanager
    def current(self) -> Iterator[None]:
        _checked(driver.cuCtxPushCurrent(self._context))
        try:
            yield
        finally:
            driver.cuCtxPopCurrent()

    def allocate(self, shape: tuple[int, ...]) -> Buffer:
        count = math.prod(shape)
        host = _checked(driver.cuMemAllocHost(count * FLOAT_BYTES))
        self._owned.callback(driver.cuMemFreeHost, host)
        device = _checked(driver.cuMemAlloc(count * FLOAT_BYTES))
        self._owned.callback(driver.cuMemFree, device)
        return Buffer(np.ctypeslib.as_array((ctypes.c_float * count).from_address(host)).reshape(shape), int(device))

    def upload(self, buffer: Buffer) -> None:
        _checked(driver.cuMemcpyHtoDAsync(buffer.device, buffer.host.ctypes.data, buffer.host.nbytes, self._stream))

    def download(self, buffer: Buffer) -> None:
        _checked(driver.cuMemcpyDtoHAsync(buffer.host.ctypes.data, buffer.device, buffer.host.nbytes, self._stream))

    def synchronise(self) -> None:
        _checked(driver.cuStreamSynchronize(self._stream))

    def record(self, enqueue: Callable[[], None]) -> Callable[[], None]:
        """A CUDA graph: for a small network, launching each kernel costs more than running it."""
        mode = driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL
        _checked(driver.cuStreamBeginCapture(self._stream, mode))
        try:
            try:
                enqueue()
            finally:
                graph = _checked(driver.cuStreamEndCapture(self._stream))
        except RuntimeError:  # some layers cannot be captured, and still run when launched one by one
            return enqueue
        self._owned.callback(driver.cuGraphDestroy, graph)
        runnable = _checked(driver.cuGraphInstantiate(graph, 0))
        self._owned.callback(driver.cuGraphExecDestroy, runnable)
        return lambda: _checked(driver.cuGraphLaunch(runnable, self._stream))

    def close(self) -> None:
        with self.current():
            self._owned.close()
        driver.cuDevicePrimaryCtxRelease(self._device)


def _checked(result: tuple[Any, ...]) -> Any:
    """Every call returns its status, and then its value if it has one."""
    if result[0] != driver.CUresult.CUDA_SUCCESS:
        raise RuntimeError(result[0].name)
    return result[1] if len(result) > 1 else None
