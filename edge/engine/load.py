"""A model file to a classifier that is ready to use."""

import platform
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from edge.engine.classifier import Classifier, Runtime
from edge.engine.onnx_file import read_onnx
from edge.errors import UserError

# Named, not imported: a machine has only its own runtime installed.
RUNTIMES = {
    "openvino": "edge.engine.openvino_runtime:OpenVinoRuntime",
    "onnxruntime": "edge.engine.onnx_runtime:OnnxRuntime",
}
DEFAULT_RUNTIME = "openvino" if platform.machine() in ("x86_64", "AMD64") else "onnxruntime"


def load_engine(path: Path, threads: int = 1, runtime: str = DEFAULT_RUNTIME) -> Classifier:
    if not path.exists():
        raise UserError(f"{path}: no such model; check the path, or make one with edge-train and edge-export")
    if path.is_dir():
        raise UserError(f"{path}: is a folder; export it first: edge-export {path} --out {path}.onnx")
    if path.suffix.lower() != ".onnx":
        raise UserError(f"{path}: only .onnx models can be run; make one with edge-export")
    content, card = read_onnx(path)
    make_runtime: Callable[[bytes, int], Runtime] = resolve_name(RUNTIMES[runtime])
    try:
        classifier = Classifier(path.name, card, make_runtime(content, threads))
        # The first inference is slow, and no animal should wait for it.
        logits, _ = classifier.infer([np.zeros((card.height_px, card.width_px, 3), np.uint8)])
    except Exception as error:  # ONNX Runtime's errors have no narrower base
        cause = str(error).strip().splitlines()[-1]
        raise UserError(f"{path}: {runtime} cannot run this model ({cause}); export it again") from error
    if logits.shape[1] != len(card.classes) or not np.isfinite(logits).all():
        raise UserError(f"{path}: the network does not match its card; export it again")
    return classifier
