from contextlib import suppress
from pathlib import Path

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from edge.config.file import read_config
from edge.errors import UserError
from tests.conftest import LINE_TOML


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "line.toml").write_bytes(text.encode(encoding))
    return read_config(tmp_path / "line.toml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("speed_mm_s", "speed_mms", r'\[belt\] has no key "speed_mms"; did you mean "speed_mm_s"'),
        (
            "position_mm = 600",
            "postion_mm = 600",
            'gate "female" has no key "postion_mm"; did you mean "position_mm"',
        ),
        ("[belt]", "[blet]", 'did you mean "belt"'),
        ("[belt]", "", r"it belongs under \[belt\]"),
        ("[belt]", "[[belt]]", "one pair of brackets"),
        ("[belt]", '[controller]\naddress = "x"\n[belt]', "two pairs of brackets"),
        ("open_ms = 40", "", 'gate "female" needs open_ms'),
        ("speed_mm_s = 500", "speed_mm_s = 0", "speed_mm_s should be greater"),
        ("speed_mm_s = 500", "speed_mm_s = inf", "speed_mm_s should be a finite number"),
        ("speed_mm_s = 500", "speed_mm_s = true", "speed_mm_s should be a valid number"),
        ("speed_mm_s = 500", "speed_mm_s = 0,5", "not valid TOML.* line 11"),
        ('"right"', '"east"', "direction should be 'right', 'left', 'up' or 'down'"),
        ("channel = 1", "channel = 0", '"female" and "male" share channel 0'),
        ('name = "male"', 'name = "female"', 'two gates are named "female"'),
        ("position_mm = 600", "position_mm = 10", '"female" is too near the camera'),
        ('["male"]', '"male"', "classes should be a list"),
        ('["male"]', '["male"]\nlength_mm = [180, 120]', "low less than high"),
        ('"test-line"', '"a/#"', "MQTT topics"),
        (
            '["male"]',
            '["male"]\ncontroller = "b"\n[[controller]]\naddress = "x"',
            "controller set to one of: main",
        ),
    ],
)
def test_a_mistake_is_named_with_its_remedy(tmp_path, old, new, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, LINE_TOML.replace(old, new, 1))


def test_a_file_saved_by_notepad_reads_the_same(tmp_path):
    assert read(tmp_path, LINE_TOML.replace("\n", "\r\n"), "utf-8-sig") == read(tmp_path, LINE_TOML)


def test_another_encoding_is_named_as_the_cause(tmp_path):
    with pytest.raises(UserError, match="not UTF-8"):
        read(tmp_path, LINE_TOML, "utf-16")


def test_the_example_in_the_manual_is_valid(tmp_path):
    manual = (Path(__file__).parents[3] / "docs/config.md").read_text()
    assert read(tmp_path, manual.split("```toml")[1].split("```")[0]).gate


KEYS = st.sampled_from(["line", "camera", "gate", "controller", "name", "roi", "classes", "source", "x"])
VALUES = st.recursive(
    st.integers(-5, 5) | st.floats() | st.booleans() | st.text("ab/", max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(KEYS, VALUES, max_size=3))
def test_any_toml_is_either_read_or_refused_in_one_line(tmp_path_factory, document):
    message = ""
    with suppress(tomlkit.exceptions.ConvertError):
        try:
            read(tmp_path_factory.getbasetemp(), tomlkit.dumps(document))
        except UserError as error:
            message = str(error)
    assert "\n" not in message
