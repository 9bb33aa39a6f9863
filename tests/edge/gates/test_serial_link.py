import os
from contextlib import closing

import pytest

from edge.config import Controller
from edge.demo.pty_controller import PtyController
from edge.errors import UserError
from edge.gates import serial_link
from edge.gates.serial_link import SerialLink
from edge.inbox import Inbox
from edge.messages import GateCommand, PulseReport
from tests.parts import make_gate, wait_until

GATE = make_gate(channel=4)


def connect(address, inbox=None, gate=GATE):
    return closing(SerialLink(Controller(address=str(address)), [gate], inbox or Inbox()))


def test_an_unplugged_controller_raises_an_alarm_and_is_found_again(controller, tmp_path):
    port, inbox, mail, openings = tmp_path / "port", Inbox(), [], []
    port.symlink_to(controller.address)

    def fire(number):
        link.send([GateCommand(number, GATE, inbox.clock.now_s() + 0.5, inbox.clock.now_s() + 0.6)])

    def wait_for(count):
        wait_until(lambda: mail.extend(inbox.take()) or len(mail) >= count)

    with connect(port, inbox) as link:
        controller.close()
        port.unlink()
        wait_for(1)
        fire(1)
        wait_for(2)
        with closing(PtyController(openings.append)) as again:
            port.symlink_to(again.address)
            wait_for(3)
            fire(2)
            wait_for(4)
    assert (mail[0].raised, mail[1], mail[2].raised) == (True, PulseReport(1, None), False)
    assert mail[3].span_s and [opening.channel for opening in openings] == [4]


def test_a_port_in_use_is_refused(controller):
    with connect(controller.address), pytest.raises(UserError, match="no other program"):
        connect(controller.address)


def test_a_channel_that_the_controller_lacks_is_refused(controller):
    with pytest.raises(UserError, match='gate "a" is on 200'):
        connect(controller.address, gate=make_gate(channel=200))


def test_a_port_with_no_controller_on_it_is_refused(monkeypatch):
    monkeypatch.setattr(serial_link, "HANDSHAKE_S", 0.2)
    near, far = os.openpty()
    with pytest.raises(UserError, match="no gate controller answers"):
        connect(os.ttyname(far))
    os.close(near)
    os.close(far)
