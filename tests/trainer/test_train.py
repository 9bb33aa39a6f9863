"""edge-train, edge-eval and edge-predict, as their users call them."""

import csv
import json
import os
import shutil
import socket
import subprocess
import sys
from statistics import mode

import cv2
import numpy as np
import pytest
import timm
import torch
from safetensors.torch import load_file

from edge.demo.crabs import SEXES, draw_crab
from edge.engine.load import load_engine
from edge.engine.preprocess import crop, cutout_outline
from edge.sorting.ballot import judge
from export.cli import main as export
from tests.parts import BIN, invoke, refusal, succeed, wait_until
from trainer.belts import lay_on_belt
from trainer.clumps import clump
from trainer.eval_cli import main as evaluate
from trainer.predict_cli import main as predict
from trainer.train_cli import main as train

TINY = ("--model", "test_resnet", "--from-scratch", "--size", "64", "--batch-size", "8")


def card_of(run):
    return json.loads((run / "card.json").read_text())


def same_weights(one, other):
    ours, theirs = (load_file(run / "weights.safetensors") for run in (one, other))
    return all(torch.equal(ours[name], theirs[name]) for name in ours)


@pytest.fixture(scope="module")
def fine_tuned(drawings, tmp_path_factory):
    run = tmp_path_factory.mktemp("fine") / "run"
    succeed(train, drawings, "--out", run, "--epochs", 60, "--size", 96, "--batch-size", 16)
    succeed(export, run, "--out", run.with_suffix(".onnx"))
    return run


def test_the_default_model_learns_the_abdomen_from_a_few_drawings(fine_tuned):
    assert card_of(fine_tuned)["measured"]["val"]["accuracy"] >= 7 / 8
    assert card_of(fine_tuned)["crop"] == "level"


def test_a_run_folder_and_its_export_score_and_predict_alike(fine_tuned, drawings):
    models = (fine_tuned, fine_tuned.with_suffix(".onnx"))
    scores = [json.loads(succeed(evaluate, model, drawings, "--json").stdout) for model in models]
    assert scores[0] == scores[1] and scores[0]["accuracy"] > 0.9 and scores[0]["photos"] == 48
    answers = [json.loads(succeed(predict, model, drawings / "male/1.png", "--json").stdout) for model in models]
    assert answers[0]["label"] == answers[1]["label"] == "male"
    assert answers[0]["confidence"] == pytest.approx(answers[1]["confidence"], abs=1e-3)


def test_an_export_knows_its_own_animals_from_clumps_and_strangers(fine_tuned):
    rng, model = np.random.default_rng(5), load_engine(fine_tuned.with_suffix(".onnx"))

    def reasons(make):
        crops = [lay_on_belt(crop(each, cutout_outline(each), "level"), rng) for each in map(make, SEXES * 10)]
        return [judge(answer, model.card).doubt for answer in model.answers(crops)]

    def glove(_):
        return cv2.putText(np.zeros((90, 200, 4), np.uint8), "W", (20, 70), 0, 3, (*rng.uniform(0, 255, 3), 255), 25)

    # After so short a training, and from one view, only most of each are judged rightly.
    assert mode(reasons(lambda sex: draw_crab(sex, rng))) is None
    assert mode(reasons(lambda sex: clump([draw_crab(sex, rng), draw_crab("male", rng)], rng))) == "touching"
    strangers = reasons(glove)  # one with two lobes may be taken for a clump, which is rechecked too
    assert "unknown" in strangers and strangers.count(None) <= 2


def test_a_model_shown_hidden_evidence_and_no_clumps_tells_none_from_one_and_leaves_clumps_to_shape(drawings, tmp_path):
    succeed(
        train, drawings, "--out", tmp_path / "run", *TINY, "--epochs", 2, "--set", "clumps=0", "--set", "hidden=0.5"
    )
    succeed(export, tmp_path / "run", "--out", tmp_path / "model.onnx")
    model = load_engine(tmp_path / "model.onnx")
    (answer,) = model.answers([np.zeros((64, 64, 3), np.uint8)])
    assert (len(answer.headcount), answer.shares, model.card.counts_clumps) == (2, None, False)


def test_one_bad_photo_does_not_cost_the_others_their_answers(fine_tuned, drawings):
    result = invoke(predict, fine_tuned, "none.jpg", drawings / "male/1.png")
    assert result.exit_code == 2 and "none.jpg: no such photo" in result.stderr and ": male" in result.stdout


def test_test_photos_are_scored_and_steer_nothing(drawings, tmp_path):
    shutil.copytree(drawings, tmp_path / "data/train")
    succeed(train, tmp_path / "data", "--out", tmp_path / "without", *TINY, "--epochs", 1)
    (tmp_path / "data/test/male").mkdir(parents=True)
    cv2.imwrite(str(tmp_path / "data/test/male/1.png"), np.full((50, 50, 3), 200, np.uint8))
    succeed(train, tmp_path / "data", "--out", tmp_path / "with", *TINY, "--epochs", 1)
    with_test = card_of(tmp_path / "with")
    assert with_test["measured"].pop("test")["photos"] == 1
    assert with_test == card_of(tmp_path / "without") and same_weights(tmp_path / "with", tmp_path / "without")


@pytest.mark.parametrize("optimizer", ["adamw", "muon"])
def test_a_run_killed_and_resumed_ends_exactly_as_an_unbroken_one(drawings, tmp_path, optimizer):
    options = [str(drawings), *TINY, "--epochs", "12", "--optimizer", optimizer, "--out"]
    script = "import trainer.loop, trainer.train_cli as c; trainer.loop.CHECKPOINT_EVERY_S = 0; c.main()"
    victim = subprocess.Popen([sys.executable, "-c", script, *options, tmp_path / "broken"])
    wait_until((tmp_path / "broken/checkpoints/training.safetensors").exists)
    victim.kill()
    victim.wait()
    assert "add --resume" in refusal(train, *options, tmp_path / "broken")
    assert "other photos or settings" in invoke(train, *options, tmp_path / "broken", "--resume", "--seed", 5).stderr
    succeed(train, *options, tmp_path / "broken", "--resume")
    succeed(train, *options, tmp_path / "whole")
    assert same_weights(tmp_path / "broken", tmp_path / "whole")


def test_two_processes_share_the_steps_and_write_one_run(drawings, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = [BIN / "torchrun", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    options = [drawings, "--out", tmp_path / "run", *TINY, "--epochs", "4"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    output = subprocess.check_output([*launch, "-m", "trainer.train_cli", *options], text=True, env=environment)
    assert output.count("edge-export") == 1
    succeed(train, drawings, "--out", tmp_path / "alone", *TINY, "--epochs", 4)
    shared, alone = (card_of(tmp_path / run)["training"]["steps"] for run in ("run", "alone"))
    assert alone / 2 <= shared <= alone / 2 + 1  # each of the two stages rounds up


def test_few_animals_are_cross_validated_so_that_every_photo_counts(drawings, tmp_path):
    for path in drawings.glob("*/*.png"):
        animal = tmp_path / "data" / path.parent.name / f"crab {int(path.stem) % 3}"
        animal.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, animal)
    output = succeed(train, tmp_path / "data", "--out", tmp_path / "run", *TINY, "--epochs", 1).output
    assert "24 (3)" in output and "6 animals, in 5 folds" in output
    assert card_of(tmp_path / "run")["measured"]["cross-validation"]["photos"] == 48


@pytest.mark.parametrize("teacher", ["run", "dinov2"])
def test_a_teacher_changes_what_the_student_learns(fine_tuned, drawings, tmp_path, teacher):
    options = (drawings, *TINY, "--epochs", 1, "--out")
    succeed(train, *options, tmp_path / "alone")
    succeed(train, *options, tmp_path / "taught", "--teacher", fine_tuned if teacher == "run" else teacher)
    assert not same_weights(tmp_path / "alone", tmp_path / "taught")


@pytest.mark.parametrize(("model", "optimizer"), [("mgcnn", "adam"), ("mobilevit_xxs", "adamw")])
def test_a_published_recipe_trains(drawings, tmp_path, model, optimizer):
    options = ("--model", model, "--recipe", "paper", "--from-scratch", "--size", 64, "--epochs", 1)
    succeed(train, drawings, "--out", tmp_path, *options)
    assert card_of(tmp_path)["training"]["optimizer"] == optimizer


def test_a_sweep_trains_each_combination_and_tabulates_them(drawings, tmp_path):
    options = ("--sweep", "loss=focal,weighted", "--sweep", "optimizer=sgd")
    output = succeed(train, drawings, "--out", tmp_path, *TINY, "--epochs", 1, *options).stdout
    rows = list(csv.reader((tmp_path / "sweep.csv").read_text("utf-8-sig").splitlines()))
    assert [row[0] for row in rows[1:]] == ["01_loss-focal_optimizer-sgd", "02_loss-weighted_optimizer-sgd"]
    assert rows[2][0] in output and card_of(tmp_path / rows[2][0])["training"]["loss"] == "weighted"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--model", "resnet81"), "did you mean"),
        (("--set", "mte=off"), 'has no setting "mte"'),
        (("--model", "mobilevit_s", "--set", "mte=maybe"), "mte=maybe: should be 'on', 'literal' or 'off'"),
        (("--sweep", "lr=0.1,-1"), "lr=-1: should be greater than 0"),
        (("--recipe", "paper"), "no published recipe"),
        (("--set", "lr"), "KEY=VALUE"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_training(drawings, tmp_path, options, message):
    assert message in refusal(train, drawings, "--out", tmp_path / "run", *options)
    assert not (tmp_path / "run").exists()


def test_a_trained_model_is_never_overwritten(fine_tuned, drawings):
    assert "already holds a trained model" in refusal(train, drawings, "--out", fine_tuned)


def test_a_failed_download_is_an_error_and_never_a_random_start(drawings, tmp_path, monkeypatch):
    def offline(*_, **__):
        raise OSError

    monkeypatch.setattr(timm.models._builder, "load_pretrained", offline)
    result = invoke(train, drawings, "--out", tmp_path / "run")
    assert result.exit_code == 2 and "--from-scratch" in result.stderr.splitlines()[-1]


def test_pickled_weights_are_refused_unopened(fine_tuned, tmp_path):
    shutil.copytree(fine_tuned, tmp_path / "run")
    torch.save(load_file(fine_tuned / "weights.safetensors"), tmp_path / "run/weights.safetensors")
    assert "is damaged" in refusal(predict, tmp_path / "run", "any.jpg")


def test_an_export_that_disagrees_with_pytorch_is_not_written(fine_tuned, tmp_path, monkeypatch):
    monkeypatch.setattr("export.tracing.TorchRuntime.infer", lambda *_: (np.ones((1, 2)), np.ones((1, 1280))))
    (tmp_path / "m.onnx").write_text("the model in use")
    assert "differs from PyTorch" in invoke(export, fine_tuned, "--out", tmp_path / "m.onnx").stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the model in use"]
