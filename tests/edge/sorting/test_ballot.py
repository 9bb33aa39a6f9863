import numpy as np
import pytest

from edge.engine.answer import Answer
from edge.sorting.ballot import MAX_VIEWS, Ballot
from tests.parts import make_card


def says(share_of_a, likeness=1, headcount=(0, 1, 0, 0)):
    shares = np.array([share_of_a, 1 - share_of_a])
    return Answer(shares, likeness, np.array(headcount), shares)


def decide(*answers, delay_s=0.0):
    ballot, time_s = Ballot(make_card(min_likeness=0.4), budget_ms=1000, whole_s=0), 0.0
    for answer in answers:
        assert ballot.wants_view(time_s)
        ballot.ask(time_s)
        ballot.vote(says(answer) if isinstance(answer, float) else answer, time_s + delay_s)
        time_s += 0.1
    return ballot.verdict


def test_one_clear_view_is_enough():
    verdict = decide(0.02)
    assert (verdict.label, verdict.doubt, verdict.views) == ("b", None, 1)


def test_a_sure_class_counts_for_nothing_when_the_part_that_tells_it_is_hidden():
    hidden = Answer(np.array([0.99, 0.01]), headcount=np.array([0.4, 0.6]))
    assert decide(*[hidden] * MAX_VIEWS).doubt == "unknown"


def test_a_poor_first_view_is_outvoted():
    verdict = decide(0.4, 0.95, 0.95, 0.95)
    assert (verdict.label, verdict.doubt, round(verdict.latency_ms)) == ("a", None, 300)


def test_views_that_disagree_end_unsure():
    assert decide(*[0.8, 0.3] * (MAX_VIEWS // 2)).doubt == "unsure"


def test_an_answer_past_the_budget_is_late_however_sure():
    assert decide(1.0, delay_s=1.1).doubt == "late"


def test_an_item_whose_every_view_was_shed_is_late():
    assert decide(*[None] * MAX_VIEWS).doubt == "late"


def test_a_stranger_is_unknown_however_sure_its_class():
    assert decide(*[says(1, likeness=0.3)] * MAX_VIEWS).doubt == "unknown"


def test_one_strange_view_is_outvoted_and_a_borderline_one_is_not_enough():
    assert decide(says(1, likeness=0.3), says(1, likeness=0.7)).doubt is None
    assert decide(says(1, likeness=0.41)) is None


def test_a_hint_of_a_second_animal_gets_further_views_and_a_lasting_one_is_a_clump():
    hint, likely = says(1, headcount=(0, 0.96, 0.04, 0)), says(1, headcount=(0, 0.75, 0.25, 0))
    assert decide(hint, *[likely] * (MAX_VIEWS - 1)).doubt == "touching"
    assert decide(*[hint] * MAX_VIEWS).doubt is None


def test_a_scrap_is_unknown():
    assert decide(*[says(1, headcount=(0.8, 0.1, 0.1, 0))] * MAX_VIEWS).doubt == "unknown"


@pytest.mark.parametrize(
    ("share_of_a", "headcount", "labels"),
    [
        (0.48, (0, 0, 1, 0), ("b", "a")),
        (0.98, (0, 0, 1, 0), ("a", "a")),
        (0.92, (0, 0, 1, 0), ("a", None)),
        (0.65, (0, 0.3, 0.3, 0.4), ("a", "b", "a")),
    ],
)
def test_a_clump_is_counted_and_labelled_as_far_as_its_shares_tell(share_of_a, headcount, labels):
    verdict = decide(*[says(share_of_a, 0.1, headcount)] * MAX_VIEWS)
    assert (verdict.doubt, verdict.animals, verdict.labels) == ("touching", len(labels), labels)
