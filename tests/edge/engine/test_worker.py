import threading
from contextlib import closing
from types import SimpleNamespace

import numpy as np

from edge.engine.worker import MAX_WAITING, InlineScorer, ThreadedScorer
from edge.inbox import Inbox
from edge.messages import Crop


def test_a_stuck_model_sheds_crops_and_never_blocks_the_frames():
    release, inbox = threading.Event(), Inbox()
    model = SimpleNamespace(probabilities=lambda crops: release.wait() * np.ones((1, 2)))
    with closing(ThreadedScorer(model, inbox, lambda: 0, budget_s=1)) as scorer:
        scorer.submit([Crop(number, None) for number in range(MAX_WAITING + 10)])
        shed = inbox.take()
        release.set()
    assert len(shed) >= 9 and all(answer.probabilities is None for answer in shed)
    assert len(shed + inbox.take()) == MAX_WAITING + 10


def test_scores_that_are_not_numbers_raise_an_alarm_and_are_not_used():
    inbox, model = Inbox(), SimpleNamespace(probabilities=lambda crops: np.full((1, 2), np.nan))
    InlineScorer(model, inbox, lambda: 0).submit([Crop(1, None)])
    alarm, answer = inbox.take()
    assert (alarm.name, answer.probabilities) == ("model", None)
