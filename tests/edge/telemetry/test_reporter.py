"""What edge-run publishes, and where."""

import base64
import json
from pathlib import Path

import cv2
import jsonschema
import numpy as np

from benchmarks.mosquitto import Mosquitto
from edge.daemon.cli import main
from edge.demo.run import MODEL
from edge.telemetry.schemas import schema_files
from tests.parts import read_events, subscription, succeed, wait_until

SCHEMAS = Path(__file__).parents[3] / "docs/schemas"


def configure(plant, table):
    with (plant / "line.toml").open("a") as file:
        file.write(f"[mqtt]\n{table}\n")


def test_the_schemas_in_the_docs_are_current():
    in_the_docs = {path.name: path.read_text() for path in SCHEMAS.iterdir()}
    assert in_the_docs == schema_files(), "run: python -m edge.telemetry.schemas docs/schemas"


def test_a_trial_on_another_broker_and_the_plant_each_keep_their_own_backlog(plant, mosquitto):
    def run(events, *options):
        succeed(main, "--engine", MODEL, "--events", events, *options)

    other = Mosquitto(plant)
    configure(plant, f'url = "{mosquitto.url}"')
    mosquitto.stop()
    run("plant.jsonl")
    with other, subscription(other.port) as elsewhere:
        run("trial.jsonl", "--mqtt", other.url)
        wait_until(lambda: len(elsewhere) >= len(read_events("trial.jsonl")))
    assert [event for _, event in elsewhere] == read_events("trial.jsonl")
    run("trial.jsonl", "--mqtt", other.url)
    mosquitto.start()
    with subscription(mosquitto.port) as received:
        run("plant.jsonl")
        wait_until(lambda: len(received) >= len(read_events("plant.jsonl")))
    assert [event for _, event in received] == read_events("plant.jsonl")


def test_pictures_go_to_the_broker_alone_and_everything_fits_its_schema(plant, mosquitto):
    configure(plant, f'url = "{mosquitto.url}"\npictures = true')
    with subscription(mosquitto.port) as received:
        succeed(main, "--engine", MODEL, "--events", "events.jsonl", "--realtime")
        wait_until(lambda: any(event["type"] == "summary" for _, event in received))
    for _, message in received:
        jsonschema.validate(message, json.loads((SCHEMAS / f"{message['type']}.json").read_text()))
    for kind, side_px, most in (("picture", 800, 6), ("thumbnail", 160, 14)):
        jpegs = [base64.b64decode(message["jpeg"]) for _, message in received if message["type"] == kind]
        assert 0 < len(jpegs) <= most and not read_events("events.jsonl", kind)
        assert max(cv2.imdecode(np.frombuffer(jpegs[-1], np.uint8), cv2.IMREAD_COLOR).shape) == side_px
    health = read_events("events.jsonl", "health")[0]
    assert health["disk_free_mb"] > 0 and health["outbox_dropped"] == 0


def test_a_photo_station_sends_its_photos_as_thumbnails(plant, mosquitto, drawings):
    configure(plant, f'url = "{mosquitto.url}"\npictures = true')
    (plant / "line.toml").write_text((plant / "line.toml").read_text().replace("belt.mp4", str(drawings / "male")))
    with subscription(mosquitto.port) as received:
        succeed(main, "--engine", MODEL)
        wait_until(lambda: {"picture", "thumbnail"} <= {message["type"] for _, message in received})
