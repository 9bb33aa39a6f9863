"""CUDA through pycuda, which many Jetsons already have."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from pycuda import driver

from edge.engine.gpu import Buffer


class PyCudaGpu:
    def __init__(self) -> None:
        try:
            driver.init()
            device = driver.Device(0)
            self.name = str(device.name())
            self._context = device.retain_primary_context()  # the one that TensorRT uses
        except driver.Error as error:
            raise RuntimeError(str(error)) from error
        self._allocations: list[Any] = []
        with self.current():
            self._stream = driver.Stream()
        self.stream = int(self._stream.handle)

    @contextmanager
    def current(self) -> Iterator[None]:
        self._context.push()
        try:
            yield
        finally:
            self._context.pop()

    def allocate(self, shape: tuple[int, ...]) -> Buffer:
        host = driver.pagelocked_empty(shape, np.float32)
        self._allocations.append(driver.mem_alloc(host.nbytes))
        return Buffer(host, int(self._allocations[-1]))

    def upload(self, buffer: Buffer) -> None:
        driver.memcpy_htod_async(buffer.device, buffer.host, self._stream)

    def download(self, buffer: Buffer) -> None:
        driver.memcpy_dtoh_async(buffer.host, buffer.device, self._stream)

    def synchronise(self) -> None:
        self._stream.synchronize()

    def record(self, enqueue: Callable[[], None]) -> Callable[[], None]:
        return enqueue  # it has no CUDA graphs

    def close(self) -> None:
        with self.current():  # pycuda frees each object as its last reference goes
            del self._allocations, self._stream
