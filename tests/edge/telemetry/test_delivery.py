import signal
import subprocess
from pathlib import Path

import pytest

from benchmarks.mosquitto import Mosquitto, free_port
from edge.demo.broker import embedded_broker
from edge.events import AlarmEvent, StatusEvent
from edge.telemetry import courier, handover
from tests.edge.telemetry.rigs import OPENING, telemetry
from tests.parts import read_events, subscription, wait_until

NOTICE = AlarmEvent(name="a", raised=True, message="b", remedy="c")


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    for name, seconds in (("RECONNECT_S", 0.1), ("RETRY_REFUSED_S", 0.3), ("HEAD_START_S", 0.1)):
        monkeypatch.setattr(courier, name, seconds)


def numbers(received, kind):
    """Of the events of one type, in order of first arrival."""
    return list(dict.fromkeys(int(event["id"].split("-")[1]) for _, event in received if event["type"] == kind))


def retained_status(port):
    with subscription(port) as received:
        wait_until(lambda: received)
    return received[0][1]["status"]


def test_a_backlog_outlives_the_run_and_arrives_in_order_at_a_new_address(tmp_path, mosquitto, capsys):
    events = tmp_path / "events.jsonl"
    with telemetry(tmp_path, f"mqtt://127.0.0.1:{free_port()}", events) as line:
        line.publish([OPENING] * 700)
        assert "cannot be reached" in line.alarms.wait_for("mqtt")
    assert "700 events have not reached the broker" in capsys.readouterr().err
    with subscription(mosquitto.port) as received, telemetry(tmp_path, mosquitto.url, events) as line:
        line.publish([OPENING])
        wait_until(lambda: len(received) == 701)
    assert [event for _, event in received] == read_events(events)
    assert line.outbox.depth == 0


def test_the_status_returns_after_a_restart_of_the_broker(tmp_path, mosquitto):
    with telemetry(tmp_path, mosquitto.url) as line:
        line.publish([StatusEvent(status="running")])
        assert retained_status(mosquitto.port) == "running"
        mosquitto.stop()
        line.alarms.wait_for("mqtt")
        mosquitto.start()
        wait_until(lambda: not line.alarms.raised)
        assert retained_status(mosquitto.port) == "running"


def test_a_run_that_ends_before_its_backlog_does_still_says_that_it_stopped(tmp_path, mosquitto, monkeypatch):
    monkeypatch.setattr(courier, "DRAIN_S", 1)
    monkeypatch.setattr(handover, "MAX_PER_S", 100)
    with telemetry(tmp_path, mosquitto.url) as line:
        line.publish([StatusEvent(status="running"), *[OPENING] * 900, StatusEvent(status="stopped")])
    assert line.outbox.depth > 0
    assert retained_status(mosquitto.port) == "stopped"


def test_a_broker_that_speaks_only_3_1_1_gets_everything(tmp_path):
    with embedded_broker() as port, subscription(port) as received:
        with telemetry(tmp_path, f"mqtt://127.0.0.1:{port}") as line:
            line.publish([OPENING] * 50)
            wait_until(lambda: len(numbers(received, "gate")) == 50)
        assert (line.outbox.depth, line.alarms.raised) == (0, {})


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_a_denied_topic_is_an_alarm_holds_up_no_other_and_loses_nothing(tmp_path, version, monkeypatch):
    monkeypatch.setattr(handover, "READ_BACK_S", 1)
    acl = tmp_path / "acl"
    acl.write_text("topic read catchline/#\ntopic readwrite catchline/one/alarm\n")
    with (
        Mosquitto(tmp_path, f"acl_file {acl}") as broker,
        subscription(broker.port) as received,
        telemetry(tmp_path, broker.url, version=version) as line,
    ):
        line.publish([OPENING, NOTICE] * 100)
        assert "catchline/one/gate" in line.alarms.wait_for("mqtt_denied")
        wait_until(lambda: len(numbers(received, "alarm")) == line.outbox.depth == 100)
        acl.write_text("topic readwrite catchline/#\n")
        broker.process.send_signal(signal.SIGHUP)
        wait_until(lambda: len(numbers(received, "gate")) == 100 and not line.outbox.depth and not line.alarms.raised)
    assert numbers(received, "gate") == list(range(1, 200, 2))


def test_when_nothing_can_be_written_there_are_alarms_and_events_still_reach_the_broker(tmp_path, mosquitto):
    (state := tmp_path / "not-a-folder").touch()
    with subscription(mosquitto.port) as received, telemetry(state, mosquitto.url, Path("/dev/full")) as line:
        line.publish([OPENING] * 10)
        assert "No space left" in line.alarms.wait_for("events_file")
        assert "cannot be written" in line.alarms.wait_for("outbox")
        wait_until(lambda: len(received) == 10)


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    """Self-signed certificates, and the password of the user "me"."""
    folder = tmp_path_factory.mktemp("keys")
    for name in ("broker", "line"):
        options = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key -out {name}.crt"
        command = f"openssl req -x509 {options} -subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    subprocess.run(["mosquitto_passwd", "-b", "-c", folder / "users", "me", "hunter2 ü"], check=True)
    (folder / "right").write_text("\ufeffhunter2 ü \r\n\r\n")
    (folder / "wrong").write_text("hunter2")
    return folder


@pytest.mark.parametrize(
    ("host", "changes", "alarm", "words"),
    [
        ("127.0.0.1", {}, None, None),
        ("127.0.0.1", {"password_file": "wrong"}, "mqtt_login", "refused the connection"),
        ("127.0.0.1", {"ca_file": "line.crt"}, "mqtt_login", "not trusted"),
        ("localhost", {}, "mqtt_login", "mismatch"),
        ("127.0.0.1", {"cert_file": None, "key_file": None}, "mqtt", "client certificate"),
    ],
)
def test_tls_and_logins_are_checked_both_ways(tmp_path, keys, host, changes, alarm, words):
    port = free_port()
    settings = f"""
listener {port} 127.0.0.1
password_file {keys}/users
cafile {keys}/line.crt
certfile {keys}/broker.crt
keyfile {keys}/broker.key
require_certificate true
"""
    files = {"password_file": "right", "ca_file": "broker.crt", "cert_file": "line.crt", "key_file": "line.key"}
    files = {key: name and keys / name for key, name in (files | changes).items()}
    with (
        Mosquitto(tmp_path, settings) as broker,
        subscription(broker.port) as received,
        telemetry(tmp_path, f"mqtts://me@{host}:{port}", **files) as line,
    ):
        line.publish([OPENING])
        if alarm:
            message = line.alarms.wait_for(alarm)
            assert words in message and "hunter2" not in message and not received
        else:
            wait_until(lambda: received)
