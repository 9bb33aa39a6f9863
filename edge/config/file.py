"""line.toml to a Config, or to one line that says what is wrong with it."""

import difflib
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError
from pydantic_core import ErrorDetails
from tomlkit.exceptions import TOMLKitError

from edge import config
from edge.config import Config
from edge.config.values import Table
from edge.errors import UserError
from edge.text_file import read_text

USUAL_PLACES = (Path("line.toml"), Path("/etc/catchline/line.toml"))
MAX_BYTES = 200_000
TABLES: dict[str, type[Table]] = {
    "line": config.LineTable,
    "camera": config.Camera,
    "belt": config.Belt,
    "sorting": config.Sorting,
    "detector": config.DetectorTable,
    "station": config.Station,
    "controller": config.Controller,
    "mqtt": config.Mqtt,
    "gate": config.Gate,
}
LIST_EXAMPLES = {
    "classes": '["female"]',
    "roi": "[0, 0, 1280, 720]",
    "size_px": "[1280, 720]",
    "tilt": "[0, 0, 0, 0]",
    "distortion": "[0, 0, 0, 0]",
}


def find_config() -> Path | None:
    return next((path for path in USUAL_PLACES if path.exists()), None)


def read_config(path: Path) -> Config:
    if not path.is_file():
        raise UserError(f"{path}: no such config file; check the path")
    return parse_config(read_text(path, MAX_BYTES), path)


def parse_config(text: str, path: Path) -> Config:
    try:
        document = tomlkit.parse(text).unwrap()
    except TOMLKitError as error:
        raise UserError(f"{path}: is not valid TOML: {error}; correct that line") from error
    try:
        return Config.model_validate(document, context={"folder": path.parent})
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and the spelling is the cause.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise UserError(f"{path}: {_explain(problem, document)}") from error


def _explain(problem: ErrorDetails, document: dict[str, Any]) -> str:
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    if not problem["loc"]:
        return message
    table, rest = str(problem["loc"][0]), problem["loc"][1:]
    key = next((part for part in rest if isinstance(part, str)), None)
    if key is None:
        return _explain_table(table, problem["type"], message)

    place = f"[{table}]"
    if isinstance(rest[0], int):
        name = document[table][rest[0]].get("name")
        place = f'{table} "{name}"' if name else f"{table} number {rest[0] + 1}"
    if problem["type"] == "extra_forbidden":
        return f'{place} has no key "{key}"; {_suggest(key, table)}'
    if problem["type"] == "missing" and rest[-1] == key:
        return f"{place} needs {key}; add it"
    if problem["type"] in ("missing", "tuple_type", "too_long", "too_short"):
        message = f"should be a list like {LIST_EXAMPLES.get(key, '[120, 180]')}"
    return f"{place}: {key} {message} (it is {problem['input']!r:.60})"


def _explain_table(table: str, kind: str, message: str) -> str:
    if kind == "extra_forbidden":
        return f'there is no table or key "{table}" here; {_suggest(table, None)}'
    if kind == "tuple_type":
        return f"write [[{table}]], with two pairs of brackets"
    if kind == "model_type":
        return f"write [{table}], with one pair of brackets"
    return message if kind == "value_error" and table == "controller" else f"[{table}]: {message}"


def _suggest(key: str, table: str | None) -> str:
    known = list(TABLES[table].model_fields if table else TABLES)
    homes = [name for name, model in TABLES.items() if key in model.model_fields]
    if homes and key not in TABLES:
        return f"it belongs under [{homes[0]}]"
    if near := difflib.get_close_matches(key.lower(), known, 1, cutoff=0.5):
        return f'did you mean "{near[0]}"?'
    return f"the known ones are: {', '.join(known)}"
