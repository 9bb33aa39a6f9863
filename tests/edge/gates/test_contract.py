"""What the daemon may count on from every kind of controller."""

import time
from contextlib import closing

import pytest

from edge.config import Config
from edge.events import AlarmEvent
from edge.gates.bank import open_link
from edge.gates.by_hand import connected
from edge.gates.driver import Permit
from edge.inbox import Inbox
from edge.messages import GateCommand, PulseReport
from edge.sorting.pulse import was_fulfilled
from tests.edge.gates.rigs import settings_of
from tests.parts import make_gate, wait_until

GATES = (make_gate("a", channel=4), make_gate("b", channel=7))
NOTICE_S = 0.3


class Host:
    def __init__(self, rig):
        self._inbox, self._mail = Inbox(), []
        self._inbox.clock.set(time.monotonic())
        self.link = open_link(Config(controller=(settings_of(rig),), gate=GATES), settings_of(rig), self._inbox)
        self.close = self.link.close

    def pulse(self, number, open_in_s, close_in_s, gate=0):
        command = GateCommand(number, GATES[gate], time.monotonic() + open_in_s, time.monotonic() + close_in_s)
        self.link.send(command)
        return command

    def mail(self, kind, count=0):
        def have():
            self._mail += self._inbox.take()
            return [each for each in self._mail if isinstance(each, kind) and "slow" not in getattr(each, "name", "")]

        wait_until(lambda: len(have()) >= count)
        return have()


@pytest.fixture
def host(rig):
    with closing(Host(rig)) as host:
        yield host


def test_each_pulse_opens_its_own_gate_for_the_time_asked_and_is_reported_once(rig, host):
    commands = [host.pulse(1, NOTICE_S, 0.5), host.pulse(2, NOTICE_S, 0.6, gate=1)]
    reports = host.mail(PulseReport, 2)
    assert all(map(was_fulfilled, commands, reports)) and len(reports) == 2
    wait_until(lambda: len(rig.openings) == 2)
    for command, opening in zip(commands, sorted(rig.openings, key=lambda each: each.channel), strict=True):
        assert opening.channel == command.gate.channel
        assert opening.open_s < command.open_s + 0.05 and opening.close_s > command.close_s - 0.05


def test_a_stale_or_withdrawn_pulse_never_fires(rig, host):
    host.pulse(1, -0.05, 0.3)
    host.pulse(2, 0.6, 0.7, gate=1)
    time.sleep(0.1)
    host.link.send(GateCommand(2, GATES[1], *[time.monotonic() + 0.5] * 2))
    assert host.mail(PulseReport, 2) == [PulseReport(1, None), PulseReport(2, None)]
    time.sleep(0.6)
    assert rig.openings == []


def test_a_withdrawal_that_finds_the_gate_open_lets_the_animal_pass(rig, host):
    pulse = host.pulse(1, NOTICE_S, 1.1)
    time.sleep(NOTICE_S + 0.2)
    host.link.send(GateCommand(1, pulse.gate, pulse.open_s, pulse.open_s))
    assert was_fulfilled(pulse, host.mail(PulseReport, 1)[0])


def test_an_open_gate_can_be_held_longer_but_a_finished_pulse_not_fired_again(rig, host):
    first = host.pulse(1, NOTICE_S, 0.9)
    time.sleep(NOTICE_S + 0.05)
    host.link.send(longer := GateCommand(1, first.gate, first.open_s, first.close_s + 0.3))
    assert was_fulfilled(longer, host.mail(PulseReport, 1)[0])
    host.pulse(1, 0.2, 0.3)
    time.sleep(0.5)
    assert len(rig.openings) == len(host.mail(PulseReport)) == 1


def test_disarming_shuts_an_open_gate_and_cancels_a_waiting_one(rig, host):
    commands = [host.pulse(1, NOTICE_S, 3), host.pulse(2, 2, 3, gate=1)]
    time.sleep(NOTICE_S + 0.1)
    host.link.permit(Permit(armed=False))
    reports = sorted(host.mail(PulseReport, 2), key=lambda report: report.pulse_id)
    assert not any(map(was_fulfilled, commands, reports))
    wait_until(lambda: rig.openings)
    assert [(opening.channel, opening.close_s < commands[0].close_s) for opening in rig.openings] == [(4, True)]


def test_closing_the_link_shuts_an_open_gate(rig, host):
    command = host.pulse(1, NOTICE_S, 3)
    time.sleep(NOTICE_S + 0.1)
    host.close()
    wait_until(lambda: rig.openings)
    assert rig.openings[0].close_s < command.close_s - 1


def test_unplugging_raises_an_alarm_loses_the_pulses_and_is_got_over(rig, host):
    host.pulse(1, 2.5, 2.6)
    rig.unplug()
    assert host.mail(AlarmEvent, 1)[0].raised
    host.pulse(2, 2.5, 2.6)
    assert host.mail(PulseReport, 2) == [PulseReport(1, None), PulseReport(2, None)]
    rig.plug_in()
    assert not host.mail(AlarmEvent, 2)[1].raised
    assert was_fulfilled(host.pulse(3, NOTICE_S, 0.4, gate=1), host.mail(PulseReport, 3)[2])
    wait_until(lambda: rig.openings)
    assert [opening.channel for opening in rig.openings] == [7]


def test_a_technician_can_fire_one_gate(rig):
    with connected(Config(controller=(settings_of(rig),), gate=GATES)) as hand:
        assert hand.fire(GATES[1], 0.1)
    wait_until(lambda: rig.openings)
    assert [opening.channel for opening in rig.openings] == [7]
