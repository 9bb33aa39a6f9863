"""The host and the simulated controller, joined by a wire on simulated time."""

import random

import pytest

from edge.demo.controller import SimulatedController
from edge.gates.protocol import SILENCE_LIMIT_S, Decoder, SetPulse, encode
from edge.gates.session import Session, SessionLost
from edge.messages import GateCommand
from tests.parts import make_gate

STEP_S = 0.002


class Wire:
    def __init__(self, damage=0.0, clock_rate=1.0, start_s=4290.0):  # the clock wraps at 4294.97 s
        self.openings, self.reports, self.sent = [], [], []
        self.host, self.controller = Session(5), SimulatedController(self.openings.append, clock_rate)
        self.now_s, self._damage, self._rng = start_s, damage, random.Random(1)
        self._decoders, self._in_flight = (Decoder(), Decoder()), (b"", b"")
        self.run(3)

    def run(self, seconds):
        for _ in range(round(seconds / STEP_S)):
            self.now_s += STEP_S
            down, up = (decoder.feed(data) for decoder, data in zip(self._decoders, self._in_flight, strict=True))
            replies = [reply for message in down for reply in self.controller.receive(message, self.now_s)]
            self.reports += [report for message in up for report in self.host.receive(message, self.now_s)]
            requests = self.host.outgoing(self.now_s)
            self.sent += requests
            self._in_flight = (
                self._carry(requests),
                self._carry(replies + self.controller.outgoing(self.now_s)),
            )

    def pulse(self, number, open_in_s, close_in_s, channel=2):
        command = GateCommand(number, make_gate(channel=channel), self.now_s + open_in_s, self.now_s + close_in_s)
        self.host.command(command)
        return command.open_s, command.close_s

    def _carry(self, messages):
        data = b"".join(map(encode, messages))
        return bytes(self._rng.randrange(256) if self._rng.random() < self._damage else byte for byte in data)


@pytest.mark.parametrize("clock_rate", [1, 0.995, 1.005])
def test_a_pulse_fires_on_time_though_the_clock_drifts_and_wraps(clock_rate):
    wire = Wire(clock_rate=clock_rate, start_s=4291.5 / clock_rate)
    wanted = wire.pulse(1, 0.25, 1.25)
    wire.run(1.5)
    (opening,), (report,) = wire.openings, wire.reports
    assert (opening.channel, opening.open_s, opening.close_s) == pytest.approx((2, *wanted), abs=0.001)
    assert report.span_s == pytest.approx(wanted, abs=0.001)


def test_on_a_noisy_wire_each_pulse_fires_once_and_is_reported():
    wire = Wire(damage=0.01)
    wanted = []
    for number in range(65_400, 65_700):
        wanted.append(wire.pulse(number, 0.25, 0.35, channel=number % 8))
        wire.run(0.04)
    wire.run(1)
    assert [opening.open_s for opening in wire.openings] == pytest.approx([span[0] for span in wanted], abs=0.002)
    assert sorted(report.pulse_id for report in wire.reports if report.span_s) == list(range(65_400, 65_700))


def test_a_pulse_that_arrives_late_never_fires():
    wire = Wire()
    wire.pulse(1, -0.01, 0.3)
    wire.run(1)
    assert (wire.openings, [report.span_s for report in wire.reports]) == ([], [None])


def test_a_repeat_or_a_late_change_does_not_fire_a_pulse_again():
    wire = Wire()
    wire.pulse(1, 0.1, 0.2)
    wire.run(0.5)
    wire.pulse(1, 0.1, 0.2)
    wire.controller.receive(next(m for m in wire.sent if isinstance(m, SetPulse)), wire.now_s)
    wire.run(0.5)
    assert len(wire.openings) == len(wire.reports) == 1


def test_an_open_gate_can_be_held_longer_and_a_waiting_one_withdrawn():
    wire = Wire()
    open_s, _ = wire.pulse(1, 0.1, 0.4)
    wire.pulse(2, 0.5, 0.6, channel=3)
    wire.run(0.2)
    _, close_s = wire.pulse(1, -0.1, 0.7)
    wire.pulse(2, 0.3, 0.3, channel=3)
    wire.run(1)
    (opening,) = wire.openings
    assert (opening.open_s, opening.close_s) == pytest.approx((open_s, close_s), abs=0.001)


def test_gates_shut_by_themselves_when_the_host_goes_silent():
    wire = Wire()
    wire.pulse(1, 0.05, 1.9)
    wire.pulse(2, 1, 1.2, channel=3)
    wire.run(0.1)
    wire.controller.outgoing(wire.now_s + 5)
    (opening,) = wire.openings
    assert opening.close_s <= wire.now_s + SILENCE_LIMIT_S


def test_the_host_notices_a_reset_and_gives_up_its_pulses():
    wire = Wire()
    wire.pulse(1, 0.5, 0.7)
    wire.controller = SimulatedController(wire.openings.append)
    with pytest.raises(SessionLost, match="reset"):
        wire.run(1)
    assert [report.span_s for report in wire.host.abandon()] == [None]
