"""From edge-run's options and line.toml to a job, with the rules that keep a trial harmless."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from edge.camera.opening import RTSP, is_stored, open_source
from edge.command import note
from edge.config import Camera, Config, Mqtt
from edge.config.file import find_config, read_config
from edge.daemon.job import Collecting, Job, Keeping
from edge.engine.classifier import Classifier
from edge.engine.fitting import check_detector, fit_to
from edge.engine.load import load_detector, load_engine
from edge.engine.no_model import no_model
from edge.errors import UserError
from edge.recording.collector import UNLABELLED, check_label
from edge.service.lock import owning, refuse_if_running


@dataclass(frozen=True)
class Options:
    engine: Path | None
    config_path: Path | None
    source: str | None
    events: Path | None
    mqtt: str | None
    realtime: bool
    drive_gates: bool
    annotate: Path | None
    record: Path | None
    collect: Path | None
    label: str | None
    doubtful: bool
    quota_mb: int


@contextmanager
def open_job(options: Options) -> Iterator[Job]:
    _check(options)
    path = options.config_path or find_config()
    with ExitStack() as stack:
        config, classifier = _load(options, path)
        stack.enter_context(closing(classifier))
        detector = stack.enter_context(closing(load_detector(config.detector.engine))) if config.detector else None
        if detector:
            check_detector(config, path, detector)
        if options.drive_gates and not config.controller:
            raise UserError(f"--drive-gates: {path or 'line.toml'} has no [[controller]] to drive; add one")
        name, folder = (options.source, Path()) if options.source else (config.camera.source, Path(path or "").parent)
        stored = is_stored(folder / str(name))
        inputs = [options.engine, config.line.engine, path, folder / str(name) if stored else None]
        inputs.append(config.detector.engine if config.detector else None)
        _refuse_overwriting(inputs, [options.events, options.annotate, options.record, options.collect])

        # A clip that is only being tried must not reach the plant's gates, records or state.
        is_trial = stored and bool(options.source)
        broker = None if is_trial and not options.mqtt else config.mqtt
        if options.mqtt and not (broker and broker.url == options.mqtt):  # the plant's login is not for another broker
            broker = Mqtt(url=options.mqtt)
        is_the_line = path is not None and (not stored or options.drive_gates or (options.realtime and not is_trial))
        if is_the_line:
            refuse_if_running(config)
        if is_the_line or broker:
            stack.enter_context(owning(config.line.state_dir))

        if config.controller and RTSP.fullmatch(str(name)) and config.camera.delay_ms is None:
            raise UserError(f"{path}: gates would be late by the RTSP camera's delay; run: edge-calibrate delay")
        paced = options.realtime or options.drive_gates
        source = stack.enter_context(closing(open_source(name, folder, config.camera, paced)))
        if not path:
            note("No line.toml: nothing will move, and a belt is taken to run right at 1 mm a pixel.")
        collect, quota_bytes = options.collect, options.quota_mb * 10**6
        yield Job(
            config,
            classifier,
            source,
            in_real_time=source.is_live or paced,
            drives_gates=bool(config.controller) and (source.is_live or options.drive_gates),
            detector=detector,
            mqtt=broker,
            events_path=options.events,
            annotate_path=options.annotate,
            recording=Keeping(options.record, quota_bytes) if options.record else None,
            collecting=Collecting(collect, quota_bytes, options.label, options.doubtful) if collect else None,
            owns_state=is_the_line,
            reload=partial(_load, options, path),
        )


def _check(options: Options) -> None:
    if not options.collect and (options.label is not None or options.doubtful):
        raise UserError("--label and --doubtful say what to collect; add --collect DIR")
    if options.label is not None:
        check_label(options.label)


def _load(options: Options, path: Path | None) -> tuple[Config, Classifier]:
    config = read_config(path) if path else Config(camera=Camera(mm_per_px=1, direction="right"))
    if engine := options.engine or config.line.engine:
        with ExitStack() as on_failure:
            classifier = fit_to(config, path, on_failure.enter_context(closing(load_engine(engine))))
            on_failure.pop_all()
        return config, classifier
    if not options.collect or options.doubtful:
        raise UserError("no model is named; give --engine MODEL, or set engine under [line] in line.toml")
    return config.model_copy(update={"gate": (), "controller": ()}), no_model(options.label or UNLABELLED)


def _refuse_overwriting(inputs: list[Path | None], outputs: list[Path | None]) -> None:
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise UserError(f"{path}: this run already uses that file; choose another name for the output")
        taken.add(path.resolve())
