import base64
import sqlite3
import ssl
import subprocess
from contextlib import closing
from urllib.parse import urlencode

import pytest

from edge.config import Mqtt
from edge.monitor import listener
from edge.monitor.cli import main
from edge.monitor.line_state import now_s
from edge.monitor.periods import local
from edge.monitor.server import Door, monitoring
from edge.telemetry.broker import read_broker
from tests.edge.monitor.plant import Run, fetch, metric, rows_of, send
from tests.parts import refusal, succeed, wait_until


def test_reports_by_shift_range_and_lot(site):
    run, then_s = Run(), now_s() - 3 * 86_400
    site.send(run.item(then_s), run.item(then_s, lot="B2"), run.item(lot="B2", gate=None, reason="late"))

    def report(kind, *columns, **query):
        rows = rows_of(fetch(f"{site.url}/{kind}.csv?{urlencode(query)}").text)
        return [tuple(row[column] for column in columns) for row in rows]

    shifts = [row for period in ("shift", "last-shift") for row in report("totals", "reason", "items", period=period)]
    assert shifts == [("late", "1")]
    span = {"from": local(then_s - 60).isoformat(), "to": local(then_s + 60).isoformat()}
    assert report("totals", "lot", "gate", "items", **span) == [("A1", "female", "1"), ("B2", "female", "1")]
    assert report("items", "line", "reason", lot="B2", line="crab-1") == [("crab-1", ""), ("crab-1", "late")]
    assert report("lengths", "class", "from_mm", "items", lot="B2") == [("female", "140", "2")]


def test_a_formula_stays_text_in_every_report(site):
    site.send(Run("=1;2").item(label='=HYPERLINK("x")', gate=" +1", lot="@lot", model="-1", id="\t=1"))
    for kind in ("totals", "lengths", "items"):
        (row,) = rows_of(fetch(f"{site.url}/{kind}.csv?lot=@lot").text)
        assert row["class"] == '\'=HYPERLINK("x")'
        assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row.values())


def test_malformed_and_oversized_messages_are_counted_and_dropped(site):
    run = Run()
    topic, good = run.item()
    junk = [b"", b"[]", b"\xff", b"[" * 60_000, good.replace(b'"item"', b'"gate"')]
    junk += [run.item(**change)[1] for change in ({"length_mm": float("nan")}, {"label": 3}, {"time": "noon"})]
    site.send(
        (topic, good),
        *((topic, payload) for payload in junk),
        ("catchline/item", good),
        ("catchline/crab-1/picture", b'{"type": "picture", "jpeg": "PHN2Zz4="}'),
        run.item(label="x" * 70_000),
    )
    dropped = "catchline_monitor_dropped_messages_total"
    assert (metric(site.url, dropped, cause="malformed"), metric(site.url, dropped, cause="oversized")) == (10, 1)
    assert metric(site.url, "catchline_items_total") == 1
    assert "10 malformed" in fetch(site.url).text


def test_metrics_give_counts_health_and_alarms(site):
    run = Run('a "b"')
    site.send(run.status(), run.item(), run.item(latency_ms=400), run.health(temperature_c=61.5), run.alarm())
    assert metric(site.url, "catchline_items_total", line='a "b"', gate="female") == 2
    assert metric(site.url, "catchline_latency_seconds_bucket", le="0.1") == 1
    assert metric(site.url, "catchline_temperature_celsius") == 61.5
    assert metric(site.url, "catchline_alarm", name="camera") == 1
    assert metric(site.url, "catchline_line_status", status="running") == 1


def test_what_could_not_be_committed_is_not_acknowledged_and_so_comes_again(site, mosquitto, monkeypatch):
    monkeypatch.setattr(listener, "RETRY_REFUSED_S", 0.1)
    with closing(sqlite3.connect(site.listener.history.path)) as rival:
        rival.execute("BEGIN IMMEDIATE")
        run = Run()
        send(mosquitto.port, [run.item() for _ in range(5)])
        wait_until(lambda: "cannot be written" in fetch(site.url).text)
    wait_until(lambda: metric(site.url, "catchline_items_total") == 5)


def test_a_bad_request_gets_its_cause(site):
    site.send(Run().item())
    for path, status, words in [
        ("/line?line=none", 404, "No line named"),
        ("/totals.csv?lot=none", 404, "No item of lot"),
        ("/totals.csv?from=noon&to=", 400, "is not a time"),
        ("/totals.csv?from=2027-01-02&to=2027-01-01", 400, "ends before"),
        ("/line?line=crab-1&period=week", 400, "last-shift"),
        ("/line?line=crab-1&from=1971-01-02&to=2999-01-01", 200, "female"),
        ("/line?line=crab-1&from=2900-01-01&to=2999-01-01", 200, "No items"),
    ]:
        page = fetch(site.url + path)
        assert page.status == status and words in page.text, path


def test_on_loopback_it_answers_only_to_its_own_name_and_only_reads(site):
    assert fetch(site.url, {"Host": "localhost:8080"}).status == 200
    assert fetch(site.url, {"Host": "localhost.example"}).status == 403
    assert fetch(site.url, method="POST").status == 405


def test_with_a_password_every_address_needs_it_also_over_https(mosquitto, tmp_path):
    pem = tmp_path / "both.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=monitor"
    pem.write_bytes(subprocess.check_output([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"]))
    trust = ssl.create_default_context(cafile=pem)
    with monitoring(read_broker(Mqtt(url=mosquitto.url)), tmp_path, Door(password="sjø:1", https_file=pem)) as monitor:
        for path in ("/", "/metrics", "/totals.csv", "/static/page.js"):
            logins = [f"Basic {base64.b64encode(login.encode()).decode()}" for login in ("me:sjø:1", "me:sjø")]
            answers = [fetch(monitor.url + path, {"Authorization": each}, context=trust) for each in (*logins, "é")]
            assert [answer.status for answer in answers] == [200, 401, 401]


def test_guessing_the_password_is_cut_off_and_repeating_an_old_one_is_not(mosquitto, tmp_path):
    with monitoring(read_broker(Mqtt(url=mosquitto.url)), tmp_path, Door(password="right")) as monitor:

        def status(password):
            login = base64.b64encode(f"me:{password}".encode()).decode()
            return fetch(monitor.url, {"Authorization": f"Basic {login}"}).status

        assert {status("old") for _ in range(20)} == {401} and status("right") == 200
        assert [status(number) for number in range(10)] == [401] * 9 + [429] and status("right") == 429


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (lambda _: ("--host", "0.0.0.0"), "add --password-file"),
        (lambda _: ("--password-file", "none"), "none: No such file"),
        (lambda site: ("--port", site.url.rpartition(":")[2]), "choose another --port"),
        (lambda _: (), "another edge-monitor"),
    ],
)
def test_a_mistake_gets_one_line(site, mosquitto, tmp_path, options, words):
    assert words in refusal(main, "--mqtt", mosquitto.url, "--state-dir", tmp_path, "--port", 0, *options(site))


def test_it_prints_the_config_for_its_broker():
    assert "max_queued_messages" in succeed(main, "--mosquitto-config").stdout
