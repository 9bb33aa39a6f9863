"""Events to an MQTT broker, under catchline/<line>/<type>."""

import threading
import uuid
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from edge.command import note
from edge.errors import UserError
from edge.events import Alarm, Event, StatusEvent
from edge.inbox import Inbox
from edge.telemetry.publisher import Stamper

PORTS = {"mqtt": 1883, "mqtts": 8883}
MAX_WAITING = 60_000  # paho's message ids end at 65,535
DRAIN_S = 3
KEEPALIVE_S = 10


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    tls: bool
    user: str | None
    password: str | None = field(repr=False)


def parse_broker(url: str) -> Broker:
    # The URL is not repeated in the message, as it may hold a password.
    mistake = UserError("the MQTT address should look like mqtt://HOST:1883 or mqtts://USER:PASSWORD@HOST")
    try:
        parts = urlsplit(url)
        if parts.scheme not in PORTS or not parts.hostname or parts.path.strip("/"):
            raise mistake
        parts.hostname.encode("idna")
        user, password = (text and unquote(text) for text in (parts.username, parts.password))
        return Broker(parts.hostname, parts.port or PORTS[parts.scheme], parts.scheme == "mqtts", user, password)
    except ValueError:
        raise mistake from None


class MqttSink:
    """At least once and in order. While the broker is away, events wait in memory."""

    def __init__(self, broker: Broker, line: str, inbox: Inbox) -> None:
        self._root, self._inbox = f"catchline/{line}", inbox
        self._title = f"the broker at {broker.host}:{broker.port}"
        self._alarm = Alarm("mqtt", "Check the broker, the network and the login. Sorting goes on.")
        self._changed = threading.Condition()
        self._unconfirmed = self._lost = 0
        self._status: str | None = None
        self._connected_before = False

        self._client = client = Client(CallbackAPIVersion.VERSION2, f"catchline-{uuid.uuid4().hex[:12]}")
        if broker.user:
            client.username_pw_set(broker.user, broker.password)
        if broker.tls:
            client.tls_set()
        client.will_set(f"{self._root}/status", Stamper().stamp(StatusEvent(status="offline")), 1, retain=True)
        client.max_queued_messages_set(MAX_WAITING)
        client.reconnect_delay_set(1, 5)
        client.on_connect = self._on_connect
        client.on_connect_fail = lambda *_: self._complain("cannot be reached")
        client.on_disconnect = self._on_disconnect
        client.on_publish = lambda *_: self._count(-1)
        client.connect_async(broker.host, broker.port, KEEPALIVE_S)
        client.loop_start()

    def write(self, event: Event, text: str) -> None:
        if isinstance(event, StatusEvent):
            self._status = text
        self._publish(event.type, text)

    def close(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._unconfirmed <= 0, DRAIN_S)
        self._client.disconnect()
        self._client.loop_stop()
        if missing := self._unconfirmed + self._lost:
            note(f"{missing} events did not reach {self._title}")

    def _publish(self, kind: str, text: str) -> None:
        # Offline, paho returns an error and yet keeps the message. Only a full queue loses it.
        sent = self._client.publish(f"{self._root}/{kind}", text, qos=1, retain=kind == "status")
        if sent.rc == MQTTErrorCode.MQTT_ERR_QUEUE_SIZE:
            self._lost += 1
        else:
            self._count(+1)

    def _count(self, change: int) -> None:
        with self._changed:
            self._unconfirmed += change
            self._changed.notify()

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: ReasonCode, _properties: Any) -> None:
        if reason.is_failure:
            self._complain(f"refused the connection: {reason}")
            return
        self._inbox.post(*self._alarm.update(None))
        if self._connected_before and self._status:
            self._publish("status", self._status)  # the last will has replaced it
        self._connected_before = True

    def _on_disconnect(self, client: Client, _data: Any, _flags: Any, reason: ReasonCode, _properties: Any) -> None:
        if reason.is_failure:
            self._complain("dropped the connection")

    def _complain(self, what: str) -> None:
        self._inbox.post(*self._alarm.update(f"{self._title} {what}"))
