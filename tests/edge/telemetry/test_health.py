import shutil
from contextlib import closing
from types import SimpleNamespace

from edge.telemetry import vitals
from edge.telemetry.tally import Period, Tally
from tests.edge.telemetry.rigs import AlarmBoard
from tests.parts import wait_until


def test_percentiles_are_by_nearest_rank():
    period = Period()
    period.latencies_ms.update({5.0: 98, 40.0: 1, 900.0: 1})
    assert (period.latency_ms(0.5), period.latency_ms(0.99), period.latency_ms(1)) == (5, 40, 900)


def test_a_hot_board_and_a_nearly_full_disk_are_alarms_until_they_pass(tmp_path, monkeypatch):
    for number, (kind, reading) in enumerate([("cpu", "91500"), ("PMIC-Die", "100000"), ("gpu", "")]):
        zone = tmp_path / f"thermal_zone{number}"
        zone.mkdir()
        (zone / "type").write_text(kind)
        (zone / "temp").write_text(reading)
    disk, alarms = SimpleNamespace(free=20_000_000), AlarmBoard()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    monkeypatch.setattr(vitals, "READ_EVERY_S", 0.01)
    with closing(vitals.Vitals([tmp_path / "not/yet/made"], alarms.inbox, tmp_path)) as readings:
        assert alarms.wait_for("temperature") and alarms.wait_for("disk")
        assert (readings.temperature_c, readings.disk_free_mb) == (91.5, 20)
        (tmp_path / "thermal_zone0/temp").write_text("60000")
        disk.free = 10**10
        wait_until(lambda: not alarms.raised)


def test_latency_that_stays_near_the_budget_is_an_alarm_and_one_slow_moment_is_not():
    watch, idle = vitals.LatencyWatch(), Tally(budget_ms=100).tick(5, 0, 0)
    healths = [idle.model_copy(update={"items_per_min": 60, "latency_p99_ms": ms}) for ms in (95, 10, 85, 90, 70, 20)]
    changes = [[alarm.raised for alarm in watch.check(health)] for health in healths]
    assert changes == [[], [], [], [True], [], [False]]
