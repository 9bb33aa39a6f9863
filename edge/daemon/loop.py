"""The shell around the core: it carries observations in and steps out."""

import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from queue import SimpleQueue

import cv2

from edge.command import note
from edge.daemon.assembly import Parts
from edge.daemon.job import Job
from edge.events import Event, StatusEvent, SummaryEvent
from edge.inbox import Inbox
from edge.messages import Drain, Frame, Observation, Tick
from edge.service.notify import Notifier
from edge.service.signals import Request, obeying_signals


class Daemon:
    def __init__(self, job: Job, stack: ExitStack) -> None:
        cv2.setNumThreads(1)  # on pictures this small its pool costs more than it saves
        self.requests: SimpleQueue[Request] = SimpleQueue()  # safe to put on from a signal handler
        self._inbox, self._systemd = Inbox(), Notifier()
        stack.callback(setattr, threading, "excepthook", threading.excepthook)
        threading.excepthook = self._on_thread_failure
        self._parts = Parts(job, self._inbox, stack)

    def run(self) -> SummaryEvent:
        reporter = self._parts.reporter
        reporter.publish([StatusEvent(status="running")])
        self._systemd.tell("READY=1")
        try:
            self._attend()
            self._loop()
        finally:
            self._parts.links.close()  # the gates first, since the broker may keep us waiting
            reporter.publish([reporter.summary(), StatusEvent(status="stopped")])
        return reporter.summary()

    def _loop(self) -> None:
        for mail in self._parts.feed:
            if isinstance(mail, Exception):
                raise mail
            if isinstance(mail, Event):
                self._parts.reporter.publish([mail])
                continue
            self._advance(mail)
            if isinstance(mail, Tick):
                self._attend()
                if self._parts.core.finished:
                    return

    def _advance(self, observation: Observation) -> None:
        parts = self._parts
        if parts.recorder and isinstance(observation, Frame):
            observation = parts.recorder.as_recorded(observation)
        step = parts.core.advance(observation)
        parts.toolings.submit(step.crops)
        parts.gates.send(step.commands, parts.feed.now_s())
        parts.reporter.publish(step.events)
        parts.reporter.observe(observation)
        if parts.detecting:
            parts.detecting.submit(step.clumps)
        if parts.recorder:
            parts.recorder.add(observation, step)
        if parts.collector:
            for portrait in step.portraits:
                parts.collector.add(portrait)

    def _attend(self) -> None:
        """All that is not sorting: people, switches and systemd."""
        core, halts, toolings = self._parts.core, self._parts.halts, self._parts.toolings
        self._systemd.feed_watchdog()
        while not self.requests.empty():
            self._obey(self.requests.get())
        halts.watch(core.healthy)
        if (events := halts.announce()) is not None:
            self._advance(halts.wanted)
            self._parts.reporter.publish(events)
        if toolings.loading:
            if retool := toolings.take_loaded():
                self._advance(retool)
                with suppress(OSError):  # a log on a full disk
                    note(f"Reloaded: new items go by {retool.model} and the routes in line.toml.")
            if not toolings.loading:
                self._systemd.tell("READY=1")
        toolings.retire(core.oldest_tooling)

    def _obey(self, request: Request) -> None:
        match request:
            case Request.STOP:
                self._systemd.tell("STOPPING=1")
                self._advance(Drain())
            case Request.RELOAD:
                self._parts.toolings.reload()
                if self._parts.toolings.loading:
                    self._systemd.tell("RELOADING=1")
            case Request.PAUSE:
                self._parts.halts.pause()
            case Request.RESUME:
                self._parts.halts.resume()

    def _on_thread_failure(self, failure: threading.ExceptHookArgs) -> None:
        """The frame loop raises it again, and shuts the gates on its way out."""
        error = failure.exc_value
        self._inbox.post(error if isinstance(error, Exception) else RuntimeError(failure.exc_type.__name__))


def run_daemon(job: Job, early_requests: Iterable[Request] = ()) -> SummaryEvent:
    with ExitStack() as stack:
        daemon = Daemon(job, stack)
        with obeying_signals(daemon.requests.put):
            for request in early_requests:
                daemon.requests.put(request)
            return daemon.run()
