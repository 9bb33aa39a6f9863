import json
from contextlib import closing
from pathlib import Path

import pytest

from edge.errors import UserError
from edge.events import GateEvent, StatusEvent
from edge.inbox import Inbox
from edge.telemetry.event_file import EventFile
from edge.telemetry.mqtt import Broker, MqttSink, parse_broker
from edge.telemetry.publisher import Publisher
from edge.telemetry.tally import Period
from tests.parts import subscription, wait_until

OPENING = GateEvent(gate="a", open_s=1, close_s=2)


def alarms_in(inbox):
    mail = []
    wait_until(lambda: mail.extend(inbox.take()) or mail)
    return mail


def test_a_restart_adds_to_the_events_file_even_after_a_torn_line(tmp_path):
    path = tmp_path / "events.jsonl"
    path.write_text('{"torn')
    for _ in range(2):
        with closing(EventFile(path, Inbox())) as sink:
            Publisher([sink]).publish([OPENING])
    torn, *lines = path.read_text().splitlines()
    assert (torn, len({json.loads(line)["id"] for line in lines})) == ('{"torn', 2)


def test_a_full_disk_is_an_alarm_and_not_a_crash():
    inbox = Inbox()
    with closing(EventFile(Path("/dev/full"), inbox)) as sink:
        Publisher([sink]).publish([OPENING])
        assert "No space left" in alarms_in(inbox)[0].message


def test_events_wait_out_a_restart_of_the_broker_and_the_status_returns(mosquitto, capsys):
    inbox = Inbox()
    with closing(MqttSink(parse_broker(mosquitto.url), "one", inbox)) as sink:
        with subscription(mosquitto.port) as received:
            Publisher([sink]).publish([StatusEvent(status="running")])
            wait_until(lambda: received)
        mosquitto.stop()
        assert alarms_in(inbox)[0].raised
        Publisher([sink]).publish([OPENING] * 50)
        mosquitto.start()
        assert not alarms_in(inbox)[0].raised
    assert "did not reach" not in capsys.readouterr().err
    with subscription(mosquitto.port) as received:
        wait_until(lambda: received)
    assert (received[0][0], received[0][1]["status"]) == ("catchline/one/status", "running")


def test_a_refused_login_is_an_alarm_that_does_not_show_the_password(mosquitto):
    mosquitto.stop()
    mosquitto.start(anonymous=False)
    inbox = Inbox()
    with closing(MqttSink(parse_broker(mosquitto.url.replace("//", "//me:hunter2@")), "one", inbox)):
        message = alarms_in(inbox)[0].message
    assert "refused" in message and "hunter2" not in message


def test_a_broker_address_is_read_in_full():
    assert parse_broker("mqtts://me:p%40ss@plant") == Broker("plant", 8883, True, "me", "p@ss")


@pytest.mark.parametrize("url", ["localhost:1883", "http://me:hunter2@x", "mqtt://x:port", "mqtt://", "mqtt://a..b"])
def test_a_bad_broker_address_is_refused_without_being_repeated(url):
    with pytest.raises(UserError, match="should look like") as refusal:
        parse_broker(url)
    assert "hunter2" not in str(refusal.value)


def test_percentiles_are_by_nearest_rank():
    period = Period()
    period.latencies_ms.update({5.0: 98, 40.0: 1, 900.0: 1})
    assert (period.latency_ms(0.5), period.latency_ms(0.99), period.latency_ms(1)) == (5, 40, 900)
