"""A PLC or relay board on Modbus RTU or TCP. This computer times each edge, and the device makes sure of the last."""

import math
import time
from collections.abc import Sequence
from contextlib import suppress
from statistics import median

from edge.config import Controller, Gate
from edge.errors import UserError
from edge.gates.coil_plan import CoilPlan, Write
from edge.gates.driver import PASSING_TROUBLE_S, Permit, Trouble
from edge.gates.link import LINK_ERRORS
from edge.gates.modbus_device import ModbusDevice
from edge.messages import EncoderCount, GateCommand, PulseReport

PROBES = 9
HOST_JITTER_S = 0.015  # Python hands over between threads every 5 ms
MAX_SLACK_S = 0.15
KEEP_ALIVE_S = 0.1
POLL_S = 0.005
SLOW = Trouble(
    "slow_link", "a coil could not be written in time", "Check its cable or network, and this computer's load."
)


class ModbusDriver:
    retry_s = 0.05  # a coil may have been left on
    stopped = rearm_pressed = False

    def __init__(self, settings: Controller, gates: Sequence[Gate]) -> None:
        self.slack_s = 0.0
        self._name = settings.name
        self._channels = [gate.channel for gate in gates]
        self._device = ModbusDevice(settings)
        self._round_trip_s = 0.0
        self._plan = CoilPlan(0, 0)
        self._alive_s = -math.inf
        if not gates:
            raise UserError(f'controller "{settings.name}" has no gates; give it one, or remove it')
        if settings.failsafe == "waveshare" and max(self._channels) > 0xFF:
            raise UserError(f'controller "{settings.name}": a Waveshare board has no channel {max(self._channels)}')

    def rearm(self) -> None:
        pass

    def connect(self) -> None:
        self._device.open()
        self._switch_all_off()
        if not self.slack_s:  # the core has planned by it since
            self._measure()
        self._plan = CoilPlan(self.slack_s, self._round_trip_s / 2)

    def command(self, command: GateCommand) -> None:
        self._plan.command(command)

    def exchange(self, permit: Permit) -> list[PulseReport | EncoderCount]:
        now_s = time.monotonic()
        write = self._plan.next_write(now_s, permit.armed)
        wait_s = write.due_s - now_s if write else math.inf
        quiet_s = now_s - self._alive_s
        if quiet_s > (KEEP_ALIVE_S if wait_s > self._round_trip_s else 2 * KEEP_ALIVE_S):
            self._alive_s = now_s
            self._device.keep_alive(self._channels[0])
        elif write and wait_s <= 0:
            self._write(write, now_s)
        else:
            time.sleep(min(wait_s, POLL_S))
        return [*self._plan.take_reports()]

    def troubles(self) -> list[Trouble]:
        return [SLOW] if time.monotonic() - self._plan.missed_s < PASSING_TROUBLE_S else []

    def disconnect(self) -> None:
        self._device.close()  # first, to be rid of a request that is still on its way
        with suppress(*LINK_ERRORS):  # failing that, its failsafe shuts the gates
            self._device.open()
            self._switch_all_off()
        self._device.close()

    def _write(self, write: Write, start_s: float) -> None:
        lasts_s = math.inf
        if write.on_until_s is None:
            self._device.switch_off(write.channel)
        else:
            lasts_s = self._device.switch_on(write.channel, write.on_until_s - start_s)
        at_s = (start_s + time.monotonic()) / 2
        self._plan.written(write, at_s, at_s + lasts_s)

    def _switch_all_off(self) -> None:
        for channel in self._channels:
            self._device.switch_off(channel)

    def _measure(self) -> None:
        round_trips_s = []
        for _ in range(PROBES):
            start_s = time.monotonic()
            self._device.switch_off(self._channels[0])
            round_trips_s.append(time.monotonic() - start_s)
        self._round_trip_s = median(round_trips_s)
        # At worst every gate moves at once, just after a keep-alive has been sent.
        slack_s = (len(self._channels) + 1) * self._round_trip_s + HOST_JITTER_S
        if slack_s > MAX_SLACK_S:
            self._device.close()
            raise UserError(
                f'controller "{self._name}" is too slow for {len(self._channels)} gates: a write takes '
                f"{1000 * self._round_trip_s:.0f} ms, so a gate could be {1000 * slack_s:.0f} ms out, and the limit "
                f"is {1000 * MAX_SLACK_S:.0f}; raise its baud, share the gates among devices, or use the firmware"
            )
        self.slack_s = slack_s
