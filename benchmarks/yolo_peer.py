"""Prints the CPU milliseconds per frame of YOLO26n tracking on OpenVINO. Usage: yolo_peer.py CLIP FOLDER

Random weights find nothing, so the tracker has no work: that favours YOLO.
"""

import os
import sys
import time
from pathlib import Path

SIZE_PX = (384, 640)
WARM_UP_FRAMES = 30


def main(clip: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    # Keeps Ultralytics and OpenVINO from reporting usage, checking for a network or installing anything.
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(folder))
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    from ultralytics import YOLO

    exported = Path("yolo26n_openvino_model")
    if not exported.exists():
        YOLO("yolo26n.yaml").export(format="openvino", imgsz=SIZE_PX)
    results = YOLO(exported, task="detect").track(
        str(clip), imgsz=SIZE_PX, stream=True, tracker="bytetrack.yaml", device="cpu", verbose=False
    )
    for _ in range(WARM_UP_FRAMES):
        next(results)
    started_s = time.process_time()
    frames = sum(1 for _ in results)
    print(1000 * (time.process_time() - started_s) / frames)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
