from pathlib import Path

import cv2
import numpy as np

from edge.config import init_cli
from edge.config.file import read_config
from edge.demo.run import MODEL
from edge.doctor.cli import main
from tests.parts import add_to_config, invoke, read_events, refusal, running, succeed, wait_until


def findings(result):
    return {line[8:].split(":")[0]: line[:8].strip() for line in result.stdout.splitlines()}


def test_a_sound_line_passes_and_no_gate_moves(plant, controller, mosquitto):
    add_to_config(plant, f'[[controller]]\naddress = "{controller.address}"\n[mqtt]\nurl = "{mosquitto.url}"\n')
    found = findings(succeed(main, "--engine", MODEL))
    assert found == dict.fromkeys(["config", "model", "camera", 'controller "main"', "broker", "disk"], "ok")
    assert controller.openings == []


def test_every_fault_is_found_in_one_run_with_its_remedy_and_no_password(plant, controller, mosquitto):
    mosquitto.stop()
    mosquitto.settings = "allow_anonymous false"
    mosquitto.start()
    video = cv2.VideoWriter("dark.mp4", cv2.VideoWriter.fourcc(*"mp4v"), 30, (320, 240))
    for _ in range(9):
        video.write(np.full((240, 320, 3), 4, np.uint8))
    video.release()
    text = (plant / "line.toml").read_text().replace("belt.mp4", "dark.mp4").replace('["male"]', '["mail"]')
    (plant / "line.toml").write_text(text.replace("[line]", '[line]\nstate_dir = "dark.mp4/state"'))
    add_to_config(plant, f'[[controller]]\naddress = "{controller.address}"\ninterlocks = {{ air = 0 }}\n')
    add_to_config(plant, f'[mqtt]\nurl = "mqtt://me:secret@127.0.0.1:{mosquitto.port}"\n')
    result = invoke(main, "--engine", MODEL)
    assert (result.exit_code, list(findings(result).values())) == (1, ["ok", *["FAULT"] * 5])
    assert all(cause in result.stdout for cause in ('"mail"', "dark", '"air" is open', "refused", "state_dir"))
    assert "secret" not in result.output


def test_the_hardware_of_a_running_line_is_left_alone(plant):
    (plant / "in").mkdir()
    (plant / "line.toml").write_text((plant / "line.toml").read_text().replace("belt.mp4", "in"))
    with running("edge-run", "--engine", MODEL, "--realtime", "--events", "events.jsonl"):
        wait_until(lambda: read_events("events.jsonl"))
        assert findings(succeed(main, "--engine", MODEL))["camera"] == "skipped"


def test_the_starter_config_has_a_gate_for_each_class_and_lacks_only_the_scale(plant):
    assert "is there already" in refusal(init_cli.main)
    (plant / "line.toml").unlink()
    assert "edge-init" in refusal(main)
    assert "must not hold" in refusal(init_cli.main, "--name", "a/b")
    succeed(init_cli.main, "--engine", MODEL, "--source", "belt.mp4", "--name", 'Crabs "1" $gates')
    config = read_config(Path("line.toml"))
    assert (config.line.name, [gate.name for gate in config.gate]) == ('Crabs "1" $gates', ["female", "male"])
    assert [part for part, state in findings(invoke(main)).items() if state == "FAULT"] == ["camera"]
    assert "needs mm_per_px" in invoke(main).stdout


def test_every_example_in_the_starter_config_is_valid(plant):
    succeed(init_cli.main, "--out", "starter.toml")
    lines = Path("starter.toml").read_text().splitlines()
    examples = [line[2:] if line[:3] == "# [" or line.split()[2:3] == ["="] else line for line in lines]
    Path("starter.toml").write_text("\n".join(examples))
    config = read_config(Path("starter.toml"))
    assert config.mqtt.pictures and config.encoder_controller and config.gate and config.line.engine
