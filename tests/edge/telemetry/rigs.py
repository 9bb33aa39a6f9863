"""A line's telemetry without the line."""

from contextlib import ExitStack, closing, contextmanager
from types import SimpleNamespace

from edge.config import Mqtt
from edge.events import GateEvent
from edge.inbox import Inbox
from edge.telemetry.broker import read_broker
from edge.telemetry.courier import Courier
from edge.telemetry.event_file import EventFile
from edge.telemetry.journal import Journal
from edge.telemetry.outbox import Outbox
from edge.telemetry.publisher import Publisher
from tests.parts import wait_until

OPENING = GateEvent(gate="a", open_s=1, close_s=2)


class AlarmBoard:
    def __init__(self):
        self.inbox, self._raised = Inbox(), {}

    @property
    def raised(self):
        for alarm in self.inbox.take():
            self._raised[alarm.name] = alarm.raised and alarm.message
        return {name: message for name, message in self._raised.items() if message}

    def wait_for(self, name):
        wait_until(lambda: name in self.raised)
        return self.raised[name]


@contextmanager
def telemetry(folder, url, events=None, **keys):
    mqtt, alarms = Mqtt(url=url, **keys), AlarmBoard()
    with ExitStack() as stack:
        outbox = stack.enter_context(closing(Outbox(folder / "outbox.sqlite", mqtt.outbox_mb * 1_000_000)))
        file = events and stack.enter_context(closing(EventFile(events)))
        courier = stack.enter_context(closing(Courier(read_broker(mqtt), mqtt.read_back, "one", outbox, alarms.inbox)))
        journal = stack.enter_context(closing(Journal("one", outbox, file, alarms.inbox)))
        yield SimpleNamespace(publish=Publisher([courier, journal]).publish, outbox=outbox, alarms=alarms)
