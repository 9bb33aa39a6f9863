import os
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import settings

from benchmarks.mosquitto import Mosquitto
from edge.demo.belt import MM_PER_PX, SPEED_MM_S, DrawnBelt
from edge.demo.crabs import SEXES, draw_crab
from edge.demo.pty_controller import PtyController
from tests.parts import SHARED, film

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
os.environ["PATH"] += f":/usr/sbin:{Path(__file__).parents[1]}/.venv/conda/bin"  # mediamtx is from conda-forge

LINE_TOML = f"""
[line]
name = "test-line"

[camera]
source = "belt.mp4"
mm_per_px = {MM_PER_PX}
direction = "right"

[belt]
speed_mm_s = {SPEED_MM_S}
""" + "".join(
    f"""
[[gate]]
name = "{sex}"
channel = {channel}
position_mm = {600 + 300 * channel}
open_ms = 40
close_ms = 40
classes = ["{sex}"]
"""
    for channel, sex in enumerate(SEXES)
)


@pytest.fixture(scope="session")
def filmed(tmp_path_factory):
    """A clip of drawn crabs, and the belt that drew them."""
    path = tmp_path_factory.mktemp("clip") / "belt.mp4"
    return path, film(DrawnBelt(seconds=5, seed=7), path)


@pytest.fixture
def plant(filmed, tmp_path, monkeypatch):
    """The working folder holds belt.mp4 and its line.toml."""
    (tmp_path / "belt.mp4").symlink_to(filmed[0])
    (tmp_path / "line.toml").write_text(LINE_TOML)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def drawings(tmp_path_factory):
    """Class folders of small cut-outs."""
    folder = tmp_path_factory.mktemp("drawings")
    rng = np.random.default_rng(1)
    for sex in SEXES:
        (folder / sex).mkdir()
        for number in range(24):
            cv2.imwrite(str(folder / sex / f"{number}.png"), draw_crab(sex, rng))
    return folder


@pytest.fixture
def controller():
    openings = []
    with closing(PtyController(openings.append)) as pty:
        pty.openings = openings
        yield pty


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the real photos and clips in ../shared")
    return SHARED


@pytest.fixture
def mosquitto(tmp_path):
    """It forgets everything when it is stopped."""
    with Mosquitto(tmp_path, "persistence false") as broker:
        yield broker
