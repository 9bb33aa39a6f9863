import subprocess

from benchmarks.mosquitto import Mosquitto
from edge.demo.run import MODEL
from tests.edge.monitor.plant import Run, fetch, metric, monitor_process, rows_of, send
from tests.parts import BIN, read_events, wait_until


def test_every_item_in_the_file_counts_once_though_broker_daemon_and_monitor_all_go_down(plant):
    events = plant / "events.jsonl"

    def items_written():
        return events.read_text().count('"type": "item"') if events.exists() else 0

    with Mosquitto(plant) as broker:
        command = [BIN / "edge-run", "--engine", MODEL, "--events", events, "--mqtt", broker.url]
        with monitor_process(broker.url, plant / "monitor") as monitor:
            with subprocess.Popen([*command, "--realtime"]) as daemon:
                wait_until(items_written)
                broker.stop()
                before = items_written()
                wait_until(lambda: items_written() > before)
                daemon.kill()
            monitor.kill()
        broker.start()
        subprocess.run(command, check=True)
        other = Run("other")
        send(broker.port, [other.item() for _ in range(1500)])  # more than a stock mosquitto would queue
        broker.stop()
        broker.start()
        with monitor_process(broker.url, plant / "monitor") as monitor:
            wait_until(lambda: metric(monitor.url, "catchline_items_total", line="other") == 1500)
            rows = rows_of(fetch(f"{monitor.url}/items.csv?line=test-line&from=2020-01-01&to=2999-01-01").text)
            assert [row["id"] for row in rows] == [item["id"] for item in read_events(events, "item")]
            assert metric(monitor.url, "catchline_items_total", line="test-line") == len(rows)
            assert metric(monitor.url, "catchline_line_status", line="test-line", status="stopped") == 1
        assert monitor.returncode == 0
