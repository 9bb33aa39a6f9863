"""ONNX Runtime: runs on any CPU."""

import os

from edge.arrays import Floats

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as the library loads

import onnxruntime


class OnnxRuntime:
    name = "ONNX Runtime"

    def __init__(self, model: bytes, threads: int) -> None:
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # idle between items
        self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def infer(self, batch: Floats) -> tuple[Floats, Floats]:
        logits, features = self._session.run(["logits", "features"], {"crops": batch})
        return logits, features
