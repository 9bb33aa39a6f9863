import re

import pytest

from edge.demo.belt import Crab
from edge.demo.cli import main
from edge.demo.controller import Opening
from edge.demo.landing import landing
from edge.demo.run import GATES, MODEL
from tests.parts import succeed


def test_the_demo_sorts_its_crabs_and_says_that_they_are_drawn():
    output = succeed(main, "--seconds", 5).stdout
    right, total = map(int, re.search(r"(\d+) of (\d+) crabs landed in the right bin", output).groups())
    assert right == total >= 4
    assert f"delivered {total} item and {total} gate events" in output
    assert "drawn" in output


def test_the_demo_model_is_small():
    assert MODEL.stat().st_size < 3_000_000


@pytest.mark.parametrize(
    ("opening", "expected"),
    [
        (Opening(0, 1.1, 1.5), "right"),
        (Opening(0, 1.19, 1.5), "clipped"),
        (Opening(0, 0.9, 1.18), "clipped"),
        (Opening(1, 1.7, 2.1), "wrong"),
        (Opening(1, 1.1, 1.5), "recheck"),
    ],
)
def test_a_landing_is_judged_from_the_outputs(opening, expected):
    assert landing(Crab("female", 0, 100, 0), GATES, [opening], started_s=0) == expected
