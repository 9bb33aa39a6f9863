"""Decides what an item is from as few views as it needs."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from edge.arrays import Floats
from edge.engine.answer import Answer
from edge.engine.card import Card
from edge.sorting.item import Verdict

MAX_VIEWS = 4
VIEW_SPACING_S, VIEW_SPACING_MM = 0.045, 22  # whichever comes first: any sooner, it would show the same glare
SURE_ENOUGH = 0.9  # to need no further view
LIKE_ENOUGH = 0.06  # above the card's limit: about twice what likeness varies between views
SINGLE_ENOUGH = 0.75  # the odds of one whole animal
MOST_CLUMP_ODDS = 0.15  # far under evens, since a missed clump is a wrong bin
NO_CLUMP_ODDS = 0.01  # to need no further view: one view of a clump can look far more like one animal than the next
PRESENT_SHARE = 0.12  # of a clump: a small or half-hidden animal gets well under its fair share
EXPLAINED_SHARE = 0.97  # until the classes found add up to this, another animal may be of none of them


class Ballot:
    def __init__(self, card: Card, budget_ms: float, whole_s: float) -> None:
        self.verdict: Verdict | None = None
        self.views_asked = 0
        self._card, self._budget_ms, self._whole_s = card, budget_ms, whole_s
        self._votes: list[Answer] = []
        self._waiting = False
        self._asked_s = -float("inf")

    def wants_view(self, time_s: float, speed_mm_s: float = 0) -> bool:
        since_s = time_s - self._asked_s
        return (
            self.verdict is None
            and not self._waiting
            and (since_s >= VIEW_SPACING_S or since_s * speed_mm_s >= VIEW_SPACING_MM)
        )

    def ask(self, time_s: float) -> None:
        self._waiting, self._asked_s = True, time_s
        self.views_asked += 1

    def vote(self, answer: Answer | None, time_s: float) -> None:
        self._waiting = False
        if self.verdict is not None:
            return
        if answer is not None:
            self._votes.append(answer)
        if self.views_asked >= MAX_VIEWS or (self._votes and self._is_clear(_mean(self._votes))):
            self._decide(time_s)

    def tick(self, time_s: float, more_views_possible: bool) -> None:
        if self.verdict is None and (self._is_late(time_s) or not (more_views_possible or self._waiting)):
            self._decide(time_s)

    def _is_clear(self, answer: Answer) -> bool:
        return bool(
            answer.probabilities.max() >= max(SURE_ENOUGH, self._card.min_confidence)
            and (not self._card.min_likeness or answer.likeness >= self._card.min_likeness + LIKE_ENOUGH)
            and (answer.headcount is None or answer.headcount[1] >= SURE_ENOUGH)
            and answer.clump_odds <= NO_CLUMP_ODDS
        )

    def _decide(self, time_s: float) -> None:
        verdict = judge(_mean(self._votes), self._card) if self._votes else Verdict(None, 0, "late", 0, 0)
        if self._is_late(time_s):
            verdict = replace(verdict, doubt="late")
        self.verdict = replace(verdict, latency_ms=1000 * (time_s - self._whole_s), views=len(self._votes))

    def _is_late(self, time_s: float) -> bool:
        return 1000 * (time_s - self._whole_s) > self._budget_ms


def judge(answer: Answer, card: Card) -> Verdict:
    """What one answer, or the mean of several, says of an item."""
    confidence = float(answer.probabilities.max())
    verdict = Verdict(card.classes[int(answer.probabilities.argmax())], confidence, None, latency_ms=0, views=1)
    if answer.headcount is not None and (answer.headcount[1] < SINGLE_ENOUGH or answer.clump_odds > MOST_CLUMP_ODDS):
        if answer.shares is None or answer.headcount[0] >= answer.clump_odds:
            return replace(verdict, doubt="unknown")
        animals = 2 + int(answer.headcount[2:].argmax())
        return replace(verdict, doubt="touching", animals=animals, labels=_labels(answer.shares, animals, card))
    if answer.likeness < card.min_likeness:
        return replace(verdict, doubt="unknown")
    return verdict if confidence >= card.min_confidence else replace(verdict, doubt="unsure")


def _labels(shares: Floats, animals: int, card: Card) -> tuple[str | None, ...]:
    found = [index for index in np.argsort(-shares)[:animals].tolist() if shares[index] >= PRESENT_SHARE]
    if shares[found].sum() >= EXPLAINED_SHARE:
        while len(found) < animals:
            found.append(max(found, key=lambda index: shares[index] * animals - found.count(index)))
    return (*(card.classes[index] for index in found), *[None] * (animals - len(found)))


def _mean(answers: list[Answer]) -> Answer:
    headcounts = [answer.headcount for answer in answers if answer.headcount is not None]
    shares = [answer.shares for answer in answers if answer.shares is not None]
    return Answer(
        np.mean([answer.probabilities for answer in answers], axis=0),
        fmean(answer.likeness for answer in answers),
        np.mean(headcounts, axis=0) if headcounts else None,
        np.mean(shares, axis=0) if shares else None,
    )
