"""The daemon on a drawn belt, where a test can spoil the picture and make requests at set times."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from edge.config.file import read_config
from edge.daemon.job import Job
from edge.daemon.loop import Daemon
from edge.demo.belt import SPEED_MM_S, DrawnBelt
from edge.demo.device import Opening
from edge.demo.landing import landing
from edge.demo.run import MODEL
from edge.engine.load import load_engine
from tests.parts import read_events


class Shift(DrawnBelt):
    """Runs in a folder that holds line.toml."""

    def __init__(self, seconds=8, retouch=lambda picture, time_s: picture, requests=(), **changes):
        super().__init__(seconds, seed=7)
        self._retouch, self._requests = retouch, list(requests)
        self._config, events = read_config(Path("line.toml")), Path("events.jsonl")
        events.unlink(missing_ok=True)
        with ExitStack() as stack:
            job = Job(self._config, load_engine(MODEL), self, False, False, events_path=events)
            self.daemon = Daemon(replace(job, **changes), stack)
            self.daemon.run()
        self.events = read_events(events)
        self.items = sorted(self.of("item"), key=lambda item: item["cross_s"])
        self.alarms = [(alarm["name"], alarm["raised"]) for alarm in self.of("alarm")]

    def frames(self, stop):
        for frame in super().frames(stop):
            while self._requests and self._requests[0][0] <= frame.time_s:
                self.daemon.requests.put(self._requests.pop(0)[1])
            yield replace(frame, picture=self._retouch(frame.picture, frame.time_s))

    def of(self, kind):
        return [event for event in self.events if event["type"] == kind]

    def landings(self, from_s=0, to_s=1000):
        """Of the crabs that passed the camera between these times."""
        channels = {gate.name: gate.channel for gate in self._config.gate}
        openings = [Opening(channels[event["gate"]], event["open_s"], event["close_s"]) for event in self.of("gate")]
        crabs = [crab for crab in self.crabs if from_s <= (crab.nose_mm + crab.tail_mm) / 2 / SPEED_MM_S < to_s]
        return [landing(crab, self._config.gate, openings, 0) for crab in crabs]
