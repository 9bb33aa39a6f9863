"""CPU time per frame beside YOLO tracking and bare decoding, start-up excluded."""

import shutil
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import tomlkit

from benchmarks.belts import WORK, run
from edge.camera.clip import Clip
from edge.config.file import read_config
from edge.daemon.job import Job
from edge.daemon.loop import Daemon
from edge.engine.load import load_engine

ROUNDS = 5
PEER_PACKAGES = ("torch==2.14.1", "torchvision==0.29.1", "ultralytics", "openvino", "lap")


def decoding_ms(belt: Path) -> float:
    clip = Clip(belt / "belt.mp4")
    started_s = time.process_time()
    frames = sum(1 for _ in clip.frames(threading.Event()))
    return 1000 * (time.process_time() - started_s) / frames


def catchline_ms(belt: Path, model: Path) -> float:
    events = belt / "timed.jsonl"
    events.unlink(missing_ok=True)
    config, clip = read_config(belt / "line.toml"), Clip(belt / "belt.mp4")
    job = Job(config, load_engine(model), clip, in_real_time=False, drives_gates=False, events_path=events)
    with ExitStack() as stack:
        daemon = Daemon(job, stack)
        started_s = time.process_time()
        frames = daemon.run().frames
        return 1000 * (time.process_time() - started_s) / frames


def yolo_ms(belt: Path, environment: Path) -> float:
    """Ultralytics is AGPL, so it runs in an environment of its own."""
    if not (environment / "bin/yolo").exists():
        run(sys.executable, "-m", "venv", environment)
        run(environment / "bin/pip", "install", *PEER_PACKAGES)
    peer = Path(__file__).with_name("yolo_peer.py")
    return float(run(environment / "bin/python", peer, belt / "belt.mp4", WORK / "yolo").split()[-1])


def compare(model: Path, belt: Path, peer_environment: Path) -> dict[str, list[float]]:
    """In turns, so that a slow spell of the machine falls on all alike."""
    rounds = [(decoding_ms(belt), catchline_ms(belt, model), yolo_ms(belt, peer_environment)) for _ in range(ROUNDS)]
    return dict(
        zip(("decoding alone", "Catchline", "YOLO26n tracking"), map(list, zip(*rounds, strict=True)), strict=True)
    )


def enlarged(belt: Path, height_px: int) -> Path:
    """The same belt through a camera with more pixels."""
    folder = belt.with_name(f"{belt.name}-{height_px}p")
    if not (folder / "line.toml").exists():
        folder.mkdir(exist_ok=True)
        scaling = f"-vf scale=-1:{height_px} -c:v mpeg4 -q:v 3".split()
        run("ffmpeg", "-y", "-i", belt / "belt.mp4", *scaling, folder / "belt.mp4")
        shutil.copy(belt / "truth.json", folder)
        config = tomlkit.parse((belt / "line.toml").read_text()).unwrap()
        config["camera"]["mm_per_px"] *= Clip(belt / "belt.mp4").size_px[1] / height_px
        (folder / "line.toml").write_text(tomlkit.dumps(config))
    return folder
