"""What one run of the daemon is asked to do."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from edge.camera.photo_folder import PhotoFolder
from edge.camera.source import Source
from edge.config import Config, Mqtt
from edge.engine.classifier import Classifier
from edge.engine.detector import Detector


@dataclass(frozen=True)
class Keeping:
    """A folder that is filled up to a limit."""

    folder: Path
    quota_bytes: int


@dataclass(frozen=True)
class Collecting(Keeping):
    label: str | None = None  # else the model's guess
    only_doubtful: bool = False


@dataclass(frozen=True)
class Job:
    config: Config
    classifier: Classifier
    source: Source | PhotoFolder
    in_real_time: bool
    drives_gates: bool
    mqtt: Mqtt | None = None
    events_path: Path | None = None
    annotate_path: Path | None = None
    detector: Detector | None = None
    recording: Keeping | None = None
    collecting: Collecting | None = None
    owns_state: bool = False  # it holds the lock on the state folder
    reload: Callable[[], tuple[Config, Classifier]] | None = None

    @property
    def title(self) -> str:
        moving = "driving gates" if self.drives_gates else "moving nothing"
        return f"{self.config.line.name}: {self.classifier.name} on {self.classifier.runtime.name}, {moving}"
