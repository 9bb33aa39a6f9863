"""The plan's path through edge-export and the commands that load one, on the stand-ins."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from edge.daemon.cli import main as run
from edge.demo.run import MODEL
from edge.engine.load import load_engine
from edge.engine.plan_file import network_name
from edge.engine.references import reference_pictures
from export.cli import main as export
from tests.export import stand_ins
from tests.nvidia import install_builder
from tests.parts import invoke, read_events, refusal, succeed
from trainer.eval_cli import main as evaluate

PLAN, SIDECAR = Path("crab_sex.plan"), Path("crab_sex.plan.json")


def forget_drivers():
    for name in ("edge.engine.gpu_bindings", "edge.engine.gpu_pycuda"):
        sys.modules.pop(name, None)


@pytest.fixture
def device(request, monkeypatch, plant):
    device, library = stand_ins.Device(), getattr(request, "param", "cuda.bindings")
    tensorrt = install_builder(monkeypatch)
    tensorrt.Runtime = stand_ins.tensorrt_runtime(device, tensorrt.DataType.FLOAT)
    monkeypatch.setattr(
        "export.plan_builder.build_plan",
        lambda model, card, _cache: stand_ins.stand_in_plan(model, network_name(card.model_dump_json())),
    )
    for name, make in (("cuda.bindings", stand_ins.cuda_bindings), ("pycuda", stand_ins.pycuda)):
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(driver=make(device)) if name == library else None)
    forget_drivers()
    yield device
    forget_drivers()


@pytest.mark.parametrize(
    ("device", "launches"),
    [("cuda.bindings", {"graph"}), ("pycuda", {"copy", "execute"})],
    indirect=["device"],
)
def test_an_engine_runs_on_another_thread_in_buffers_made_once_and_frees_them(device, launches):
    succeed(export, MODEL, "--out", PLAN)
    with closing(load_engine(PLAN)) as engine, ThreadPoolExecutor(1) as pool:
        crops = reference_pictures(engine.card)
        device.calls.clear()
        scores = pool.submit(engine.probabilities, crops).result()
        assert set(device.calls) == {*launches, "synchronise"}
    assert scores == pytest.approx(load_engine(MODEL).probabilities(crops), abs=0.02)
    assert (engine.card.precision, device.memory) == ("fp16", {})


def test_an_engine_that_cannot_be_captured_as_a_graph_still_runs(device):
    device.cannot_capture = True
    succeed(export, MODEL, "--out", PLAN)
    assert "graph" not in device.calls


def test_a_plan_sorts_a_belt_and_scores_photos(device, filmed, drawings):
    assert "on TensorRT" in succeed(export, MODEL, "--out", PLAN, "--data", drawings).stdout
    succeed(run, "--engine", PLAN, "--events", "events.jsonl")
    assert sorted(i["gate"] for i in read_events("events.jsonl", "item")) == sorted(c.sex for c in filmed[1].crabs)
    assert json.loads(succeed(evaluate, PLAN, drawings, "--json").stdout)["accuracy"] == 1
    assert device.memory == {}


def edit_sidecar(old, new):
    SIDECAR.write_text(SIDECAR.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda _: PLAN.write_bytes(PLAN.read_bytes()[:-99]), "is cut short"),
        (lambda _: SIDECAR.unlink(), "crab_sex.plan.json is missing"),
        (lambda _: SIDECAR.write_text("{"), "is damaged"),
        (lambda _: edit_sidecar("female", "hen"), "built with another card"),
        (lambda _: edit_sidecar("1.7.1.116", "10.3.0"), "with TensorRT 10.3.0, and this is"),
        (lambda device: setattr(device, "name", "Orin"), "built for Stand-in GPU"),
    ],
)
def test_a_plan_that_cannot_be_trusted_gets_its_cause_and_the_command_that_fixes_it(device, spoil, cause):
    succeed(export, MODEL, "--out", PLAN)
    spoil(device)
    message = refusal(run, "--engine", PLAN)
    assert cause in message and "edge-export crab_sex." in message
    assert device.memory == {}


def test_an_engine_that_answers_wrongly_is_neither_run_nor_written(device):
    succeed(export, MODEL, "--out", PLAN)
    device.garbles = True
    assert "does not give the answers" in refusal(run, "--engine", PLAN)
    assert "nothing was written" in invoke(export, MODEL, "--out", "other.plan").stderr
    assert not list(Path().glob("other*"))


def test_a_machine_with_no_tensorrt_is_told_what_to_install(device, monkeypatch):
    succeed(export, MODEL, "--out", PLAN)
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    assert "--system-site-packages" in refusal(run, "--engine", PLAN)
    assert ".[tensorrt]" in refusal(export, MODEL, "--out", "other.plan")


def test_a_plan_from_trtexec_can_be_given_its_card(device):
    PLAN.write_bytes(b"not a plan")
    assert "cannot load it" in invoke(export, PLAN, "--card", MODEL, "--out", PLAN).stderr
    PLAN.write_bytes(stand_ins.stand_in_plan(MODEL.read_bytes(), "Unnamed Network 0"))
    succeed(export, PLAN, "--card", MODEL, "--out", PLAN)
    with closing(load_engine(PLAN)) as engine:
        assert engine.probabilities([np.zeros((9, 9, 3), np.uint8)]).shape == (1, 2)
