"""An ONNX graph to a TensorRT plan. Precision is in the graph, which TensorRT 10 and 11 both honour."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import SupportsInt

import tensorrt as trt
from rich.console import Console
from rich.progress import Progress, TaskID

from edge.command import note
from edge.engine.card import Card
from edge.engine.plan_file import network_name
from edge.engine.tensorrt_runtime import LOG
from edge.errors import UserError

WEAK_FLAGS = {"fp32": (), "fp16": ("FP16",), "int8": ("FP16", "INT8")}


def tensorrt_version() -> str:
    return str(trt.__version__)


def timing_cache_path(gpu: str) -> Path:
    """Kernel timings, which make the next build on this GPU far quicker."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "catchline" / re.sub(r"[^\w.]+", "-", f"{gpu} {tensorrt_version()}.timings")


def build_plan(model: bytes, card: Card, cache: Path) -> bytes:
    plan = _build(model, card, cache, strongly_typed=True)
    # Some releases of TensorRT 10 fail on strongly typed graphs. TensorRT 11 has no other kind.
    if plan is None and hasattr(trt.BuilderFlag, "FP16"):
        note("The strongly typed build failed; letting TensorRT choose each layer's precision")
        plan = _build(model, card, cache, strongly_typed=False)
    if plan is None:
        raise UserError(f"TensorRT could not build it ({LOG.last_error}); free some memory, or try another --precision")
    return plan


def _build(model: bytes, card: Card, cache: Path, strongly_typed: bool) -> bytes | None:
    builder = trt.Builder(LOG)
    network = builder.create_network(strongly_typed << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, LOG)
    if not parser.parse(model):
        LOG.last_error = parser.get_error(0).desc()
        return None
    network.name = network_name(card.model_dump_json())
    config = builder.create_builder_config()
    for flag in () if strongly_typed else WEAK_FLAGS[card.precision]:
        config.set_flag(getattr(trt.BuilderFlag, flag))
    timings = config.create_timing_cache(cache.read_bytes() if cache.exists() else b"")
    if not timings or not config.set_timing_cache(timings, ignore_mismatch=False):  # damaged, or another driver's
        timings = config.create_timing_cache(b"")
        config.set_timing_cache(timings, ignore_mismatch=False)
    with _monitor() as monitor:
        config.progress_monitor = monitor
        plan = builder.build_serialized_network(network, config)
    if monitor.interrupted:
        raise KeyboardInterrupt
    if not plan:
        return None
    cache.parent.mkdir(parents=True, exist_ok=True)
    cache.write_bytes(bytes(timings.serialize()))
    return bytes(plan)


class _Monitor(trt.IProgressMonitor):
    def __init__(self, bars: Progress) -> None:
        trt.IProgressMonitor.__init__(self)
        self.interrupted = False
        self._bars = bars
        self._tasks: dict[str, TaskID] = {}

    def phase_start(self, phase_name: str, parent_phase: str | None, num_steps: SupportsInt) -> None:
        self._tasks[phase_name] = self._bars.add_task(phase_name, total=int(num_steps))
        if self._bars.disable and parent_phase is None:
            note(f"TensorRT: {phase_name}")

    def step_complete(self, phase_name: str, step: SupportsInt) -> bool:
        try:
            self._bars.update(self._tasks[phase_name], completed=int(step) + 1)
        except KeyboardInterrupt:  # TensorRT swallows exceptions, and stops only when told to
            self.interrupted = True
        return not self.interrupted

    def phase_finish(self, phase_name: str) -> None:
        self._bars.remove_task(self._tasks.pop(phase_name))


@contextmanager
def _monitor() -> Iterator[_Monitor]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bars:
        yield _Monitor(bars)
