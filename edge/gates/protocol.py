"""The serial protocol between the host and a gate controller, as docs/gates.md sets it out."""

import struct
from binascii import crc_hqx
from dataclasses import astuple, dataclass
from enum import IntEnum
from typing import TypeAlias

from cobs import cobs

VERSION = 1
BAUD = 115_200
SILENCE_LIMIT_S = 0.4  # with no word from the host for this long, the controller shuts everything
REACH_LIMIT_S = 4.0  # no pulse may end further ahead than this
CLOCK_WRAP_US = 2**32
MAX_FRAME_BYTES = 32


class Outcome(IntEnum):
    FIRED = 0
    WITHDRAWN = 1
    STALE = 2
    FULL = 3
    INVALID = 4


@dataclass(frozen=True)
class Hello:
    """Shuts every gate, drops every pulse and starts a session. Session 0 only stops."""

    session: int


@dataclass(frozen=True)
class Ping:
    token: int


@dataclass(frozen=True)
class SetPulse:
    pulse: int
    revision: int
    channel: int
    open_us: int  # on the controller's clock
    close_us: int


@dataclass(frozen=True)
class Forget:
    """The host has the Done, so the pulse's slot can be freed."""

    pulse: int


@dataclass(frozen=True)
class Pong:
    token: int
    version: int
    channels: int
    session: int  # 0 after a reset or a silence
    clock_us: int


@dataclass(frozen=True)
class Ack:
    pulse: int
    revision: int


@dataclass(frozen=True)
class Done:
    pulse: int
    outcome: int
    opened_us: int
    closed_us: int


Message: TypeAlias = Hello | Ping | SetPulse | Forget | Pong | Ack | Done

# Each message's code, and the struct format of its fields.
LAYOUTS: dict[type[Message], tuple[int, str]] = {
    Hello: (0x01, "<I"),
    Ping: (0x02, "<B"),
    SetPulse: (0x03, "<HBBII"),
    Forget: (0x04, "<H"),
    Pong: (0x82, "<BBBII"),
    Ack: (0x83, "<HB"),
    Done: (0x84, "<HBII"),
}
_BY_CODE = {code: (kind, layout) for kind, (code, layout) in LAYOUTS.items()}


def encode(message: Message) -> bytes:
    code, layout = LAYOUTS[type(message)]
    body = bytes([code]) + struct.pack(layout, *astuple(message))
    # The leading zero ends any noise that came before.
    return b"\0" + bytes(cobs.encode(body + crc_hqx(body, 0xFFFF).to_bytes(2, "big"))) + b"\0"


class Decoder:
    """Bytes in any pieces to messages. A damaged frame is dropped, and its sender repeats it."""

    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[Message]:
        *frames, partial = (self._partial + data).split(b"\0")
        self._partial = partial[: MAX_FRAME_BYTES + 1]
        return [message for frame in frames if frame and (message := _decode(frame))]


def _decode(frame: bytes) -> Message | None:
    try:
        body = cobs.decode(frame)
        if crc_hqx(body, 0xFFFF) != 0:
            return None
        kind, layout = _BY_CODE[body[0]]
        return kind(*struct.unpack(layout, body[1:-2]))
    except (cobs.DecodeError, KeyError, struct.error):
        return None


def seconds_between(from_us: int, to_us: int) -> float:
    """The signed difference of two readings of a clock that wraps every 71 minutes."""
    return ((to_us - from_us + CLOCK_WRAP_US // 2) % CLOCK_WRAP_US - CLOCK_WRAP_US // 2) / 1e6
