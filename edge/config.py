"""What line.toml may say. Reading the file is in config_file.py."""

import socket
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Strict, model_validator

MAX_GATES = 256
MAX_CHANNEL = 255
MAX_STROKE_MS = 1000
LINK_DELAY_S = 0.03  # the least notice that a controller is given of any movement


def _printable(text: str) -> str:
    if any(unicodedata.category(character) == "Cc" for character in text):
        raise ValueError("must hold no control characters")
    return unicodedata.normalize("NFC", text)


def _topic_level(name: str) -> str:
    if set(name) & set("/+#"):
        raise ValueError("must not hold / + or #, as it becomes part of MQTT topics")
    return name


def _rising(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] >= span[1]:
        raise ValueError("must be [low, high], with low less than high")
    return span


Number: TypeAlias = Annotated[float, Strict()]
Whole: TypeAlias = Annotated[int, Strict(), Field(ge=0)]
Name: TypeAlias = Annotated[str, Field(min_length=1, max_length=100), AfterValidator(_printable)]
Span: TypeAlias = Annotated[tuple[Number, Number], AfterValidator(_rising)]
Direction: TypeAlias = Literal["right", "left", "up", "down"]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)


class LineTable(Table):
    name: Annotated[Name, AfterValidator(_topic_level)] = Field(default_factory=socket.gethostname)
    lot: Name | None = None
    state_dir: str = "state"
    budget_ms: Number = Field(default=1000, gt=0, le=60_000)


class Camera(Table):
    source: Annotated[str, Field(min_length=1)] | Whole = 0
    mm_per_px: Number | None = Field(default=None, ge=0.01, le=20)  # a belt needs these two
    direction: Direction | None = None
    roi: tuple[Whole, Whole, Whole, Whole] | None = None
    size_px: tuple[Whole, Whole] | None = None
    fps: Number | None = Field(default=None, gt=0, le=1000)


class Belt(Table):
    speed_mm_s: Number | None = Field(default=None, ge=1, le=10_000)
    min_length_mm: Number = Field(default=40, ge=1, le=1000)


class Station(Table):
    hold_ms: Number = Field(default=500, gt=0, le=1000)


class Controller(Table):
    name: Name = "main"
    kind: Literal["firmware"] = "firmware"
    address: str = Field(min_length=1)


class Mqtt(Table):
    url: str


class Gate(Table):
    name: Name
    controller: Name | None = None
    channel: Whole = Field(le=MAX_CHANNEL)
    position_mm: Number = Field(gt=0, le=100_000)
    open_ms: Number = Field(gt=0, le=MAX_STROKE_MS)
    close_ms: Number = Field(gt=0, le=MAX_STROKE_MS)
    classes: tuple[Name, ...] = Field(min_length=1)
    length_mm: Span | None = None
    lane_mm: Span | None = None


class Config(Table):
    line: LineTable = Field(default_factory=LineTable)
    camera: Camera = Camera()
    belt: Belt = Belt()
    station: Station = Station()
    controller: tuple[Controller, ...] = ()
    mqtt: Mqtt | None = None
    gate: tuple[Gate, ...] = Field(default=(), max_length=MAX_GATES)

    def controller_of(self, gate: Gate) -> str | None:
        return gate.controller or (self.controller[0].name if len(self.controller) == 1 else None)

    @model_validator(mode="after")
    def _check_wiring(self) -> "Config":
        names = [controller.name for controller in self.controller]
        _refuse_repeats("two controllers are named", names)
        _refuse_repeats("two controllers have the address", (each.address for each in self.controller))
        _refuse_repeats("two gates are named", (gate.name for gate in self.gate))
        outputs: dict[tuple[str | None, int], Gate] = {}
        for gate in self.gate:
            controller = self.controller_of(gate)
            if names and controller not in names:
                raise ValueError(f'gate "{gate.name}" needs controller set to one of: {", ".join(names)}')
            if (other := outputs.setdefault((controller, gate.channel), gate)) is not gate:
                raise ValueError(
                    f'gates "{other.name}" and "{gate.name}" share channel {gate.channel}; give each its own'
                )
            least_mm = (self.belt.speed_mm_s or 0) * (gate.open_ms / 1000 + LINK_DELAY_S)
            if gate.position_mm < least_mm:
                raise ValueError(
                    f'gate "{gate.name}" is too near the camera to open in time; '
                    f"it needs a position_mm of {least_mm:.0f} or more"
                )
        return self


def _refuse_repeats(complaint: str, values: Iterable[str]) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise ValueError(f'{complaint} "{value}"; change one')
