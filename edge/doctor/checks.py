"""Each check returns what it found, or raises the mistake with its remedy."""

import itertools
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Literal

from edge.camera.opening import open_source
from edge.camera.photo_folder import PhotoFolder
from edge.config import Config, Controller, Mqtt
from edge.core.station import check_for_station
from edge.engine.fitting import check_detector, fit_to
from edge.engine.load import load_detector, load_engine
from edge.engine.references import reference_pictures
from edge.errors import UserError
from edge.gates.bank import check_reach, open_link
from edge.inbox import Inbox
from edge.service.lock import running_daemon
from edge.telemetry.broker import read_broker
from edge.telemetry.connection import BrokerAway, connect
from edge.telemetry.vitals import LOW_DISK_MB, free_disk_mb, nearest_existing
from edge.vision.picture_check import PictureCheck
from edge.vision.view import View

State = Literal["ok", "FAULT", "skipped"]
WATCH_S = 1.5
LEAST_SIGHTINGS = 4  # of each item as it crosses the view


def examine(config: Config, path: Path, engine: Path | None) -> Iterator[tuple[str, State, str]]:
    hardware: dict[str, Callable[[], str]] = {"camera": partial(_camera, config, path)}
    hardware |= {f'controller "{each.name}"': partial(_controller, config, each) for each in config.controller}
    yield "config", "ok", f"{path}, with {len(config.gate)} gates"
    yield _outcome("model", partial(_model, config, path, engine or config.line.engine))
    if config.detector:
        yield _outcome("detector", partial(_detector, config, path, config.detector.engine))
    pid = running_daemon(config)
    for part, check in hardware.items():
        yield (part, "skipped", f"edge-run (process {pid}) is using it") if pid else _outcome(part, check)
    if not config.controller:
        yield "controller", "skipped", "line.toml has no [[controller]], so nothing will move"
    if config.mqtt:
        yield _outcome("broker", partial(_broker, config.mqtt))
    else:
        yield "broker", "skipped", "line.toml has no [mqtt], so nothing will be published"
    yield _outcome("disk", partial(_disk, config.line.state_dir))


def _outcome(part: str, check: Callable[[], str]) -> tuple[str, State, str]:
    try:
        return part, "ok", check()
    except (UserError, OSError) as error:
        return part, "FAULT", str(error)


def _model(config: Config, path: Path, engine: Path | None) -> str:
    if engine is None:
        raise UserError("none is named; give --engine MODEL, or set engine under [line]")
    with closing(load_engine(engine)) as classifier:
        fit_to(config, path, classifier)
        crops, start_s = reference_pictures(classifier.card)[:1], time.monotonic()
        classifier.infer(crops)
        took_ms = 1000 * (time.monotonic() - start_s)
    if took_ms > config.line.budget_ms / 2:
        raise UserError(f"{engine} takes {took_ms:.0f} ms, too much of budget_ms; export it as int8, or a smaller one")
    routed = {label for gate in config.gate for label in gate.classes}
    unrouted = ", ".join(label for label in classifier.card.classes if label not in routed)
    speed = f"{engine} takes {took_ms:.1f} ms on {classifier.runtime.name}"
    return f"{speed}; no gate takes {unrouted}" if unrouted else speed


def _detector(config: Config, path: Path, engine: Path) -> str:
    with closing(load_detector(engine)) as detector:
        check_detector(config, path, detector)
    return f"{engine} runs on {detector.runtime.name}"


def _camera(config: Config, path: Path) -> str:
    with closing(open_source(config.camera.source, path.parent, config.camera, realtime=True)) as source:
        if isinstance(source, PhotoFolder):
            check_for_station(config)
            return f"{source.folder} is a photo station"
        view, check, stop = View(config.camera, source.size_px), PictureCheck(), threading.Event()
        if source.is_live:
            threading.Timer(2 * WATCH_S, stop.set).start()  # in case no more frames come
        frames = itertools.takewhile(lambda frame: frame.time_s <= WATCH_S, source.frames(stop))
        flaws = [check.flaw(frame.picture, frame.time_s, belt_standing=True) for frame in frames]
        if source.problem or len(flaws) < 2:
            raise UserError(source.problem or "it gives too few frames; check its cable and its settings")
    if flaws[-1]:
        raise UserError(f"{flaws[-1]}; check the lamp, the lens cap and the exposure")
    speed_mm_s = config.belt.speed_mm_s or 0
    if speed_mm_s / source.fps > view.length_mm / LEAST_SIGHTINGS:
        raise UserError(
            f"at {source.fps:.0f} frames a second it sees each item too seldom; raise fps or widen the view"
        )
    width, height = source.size_px
    return f"{width}x{height} at {source.fps:.0f} frames a second, on {view.length_mm:.0f} mm of belt"


def _controller(config: Config, settings: Controller) -> str:
    with closing(open_link(config, settings, Inbox())) as link:
        if not link.connected:
            raise UserError(f"another program has {settings.address}; stop that program")
    driver = link.driver
    check_reach(config, driver.slack_s)
    if driver.stopped:
        raise UserError("its stop switch is open, or has been; release it, and check its wiring")
    if troubles := driver.troubles():
        raise UserError(f"{troubles[0].message}. {troubles[0].remedy}")
    timing = f"within {1000 * driver.slack_s:.0f} ms" if driver.slack_s else "by its own clock"
    return f"{settings.address} answers, and will time its gates {timing}"


def _broker(mqtt: Mqtt) -> str:
    broker = read_broker(mqtt)
    try:
        with closing(connect(broker, f"catchline-doctor-{uuid.uuid4().hex[:6]}")) as connection:
            return f"{broker} takes the login, in MQTT {'5' if connection.is_v5 else '3.1.1'}"
    except BrokerAway as error:
        raise UserError(f"{error}; check the broker, the network and [mqtt]") from None


def _disk(state_dir: Path) -> str:
    nearest = nearest_existing(state_dir.absolute())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UserError(f"{nearest} is not a folder that can be written to; change it, or [line] state_dir")
    if (free_mb := free_disk_mb(nearest)) < LOW_DISK_MB:
        raise UserError(f"{state_dir} has only {free_mb} MB free; free some space")
    return f"{state_dir} has {free_mb} MB free"
