import itertools
import os
import resource
import shutil
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.errors import UserError
from edge.telemetry import outbox as outbox_module
from edge.telemetry.event_file import EventFile
from edge.telemetry.journal import Journal
from edge.telemetry.outbox import Letter, Outbox
from edge.telemetry.publisher import Publisher
from tests.edge.telemetry.rigs import OPENING, AlarmBoard
from tests.parts import read_events, wait_until

ROOMY = 10**9


def bulky(count):
    return [Letter("t", os.urandom(1000).hex()) for _ in range(count)]


def contents(outbox):
    outbox.rewind()
    return [letter for batch in outbox.take(10**9) for letter in batch.letters]


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from(["store", "deliver", "deny", "reopen"]), st.integers(0, 600)), max_size=10))
def test_it_holds_exactly_what_was_stored_and_not_settled_in_order(steps):
    letters = (Letter("catchline/é/item", str(number)) for number in itertools.count())
    with tempfile.TemporaryDirectory() as folder:
        outbox, expected = Outbox(Path(folder, "outbox"), ROOMY), []
        for step, count in steps:
            if step == "store":
                expected += (new := list(itertools.islice(letters, count)))
                assert outbox.store(new) is None
            elif step == "reopen":
                outbox.close()
                outbox = Outbox(outbox.path, ROOMY)
            else:
                outbox.rewind()
                for batch in outbox.take(count):
                    left = batch.letters[::2] if step == "deny" else []
                    outbox.settle(batch, left)
                    gone = set(batch.letters) - set(left)
                    expected = [letter for letter in expected if letter not in gone]
            assert (contents(outbox), outbox.depth) == (expected, len(expected))
        outbox.close()


def test_nothing_is_created_until_there_is_something_to_keep(tmp_path):
    Outbox(tmp_path / "state/outbox", ROOMY).close()
    assert not any(tmp_path.iterdir())


def test_past_its_size_the_oldest_go_with_an_alarm_and_a_count(tmp_path):
    letters, alarms = bulky(300), AlarmBoard()
    with closing(Outbox(tmp_path / "outbox", 100_000)) as outbox, closing(Journal("a", outbox, None, alarms.inbox)):
        for start in range(0, 300, 10):
            outbox.store(letters[start : start + 10])
        alarms.wait_for("outbox_full")
        assert 0 < outbox.dropped < 300 and contents(outbox) == letters[outbox.dropped :]
    assert outbox.path.stat().st_size <= 100_000


def test_while_the_disk_is_full_the_newest_wait_in_bounded_memory_and_are_saved_later(tmp_path, monkeypatch):
    monkeypatch.setattr(outbox_module, "MAX_MEMORY_BYTES", 50_000)
    letters = bulky(110)
    with closing(Outbox(tmp_path / "outbox", ROOMY)) as outbox:
        outbox.store(letters[:10])
        with files_limited_to(1):
            problems = [outbox.store(letters[start : start + 10]) for start in range(10, 110, 10)]
            kept = contents(outbox)
        assert all(problems) and outbox.dropped >= 50
        assert kept == letters[:10] + letters[10 + outbox.dropped :]
        assert outbox.store([]) is None
    with closing(Outbox(outbox.path, ROOMY)) as outbox:
        assert contents(outbox) == kept


def test_a_backlog_can_be_sent_by_a_run_that_starts_on_a_full_disk(tmp_path):
    letters = bulky(3)
    with closing(Outbox(tmp_path / "outbox", ROOMY)) as outbox:
        outbox.store(letters)
    with files_limited_to(1):
        outbox = Outbox(outbox.path, ROOMY)
        found = contents(outbox)
    outbox.close()
    assert found == letters


def test_an_event_is_in_the_outbox_before_it_is_in_the_file(tmp_path):
    sizes = []

    class Watched(Outbox):
        def store(self, letters):
            problem = super().store(letters)
            sizes.append((self.depth, len(read_events(tmp_path / "events"))))
            return problem

    with closing(Watched(tmp_path / "outbox", ROOMY)) as outbox, closing(EventFile(tmp_path / "events")) as file:
        with closing(Journal("a", outbox, file, AlarmBoard().inbox)) as journal:
            Publisher([journal]).publish([OPENING])
            wait_until(lambda: read_events(tmp_path / "events"))
        assert (1, 0) in sizes and (0, 1) not in sizes


def test_a_damaged_file_is_set_aside_and_a_new_one_begun(tmp_path):
    (tmp_path / "outbox.sqlite").write_bytes(b"not a database" * 999)
    with closing(Outbox(tmp_path / "outbox.sqlite", ROOMY)) as outbox:
        assert outbox.store(bulky(1)) is None
    assert len(list(tmp_path.glob("outbox.damaged-*"))) == 1


def test_a_version_1_file_opens_and_a_newer_one_is_refused(tmp_path):
    path = Path(shutil.copy(Path(__file__).with_name("outbox-v1.sqlite"), tmp_path))
    with closing(Outbox(path, ROOMY)) as outbox:
        assert [letter.topic for letter in contents(outbox)] == ["catchline/crab-1/gate"] * 2
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(UserError, match="newer Catchline"):
        Outbox(path, ROOMY)


def test_a_restart_adds_to_the_events_file_even_after_a_torn_line(tmp_path):
    path = tmp_path / "events.jsonl"
    path.write_text('{"torn')
    for text in "ab":
        with closing(EventFile(path)) as file:
            file.append([text])
    assert path.read_text() == '{"torn\na\nb\n'


def test_an_events_file_that_is_rotated_or_deleted_is_begun_again(tmp_path):
    path = tmp_path / "events.jsonl"
    with closing(EventFile(path)) as file:
        file.append("a")
        old = path.rename(tmp_path / "events.1")
        path.touch()
        file.append("b")
        assert (old.read_text(), path.read_text()) == ("a\n", "b\n")
        path.unlink()
        file.append("c")
    assert path.read_text() == "c\n"
