"""The docs' tables of a study file's keys, written from the schema. `make docs` runs this."""

import re
from pathlib import Path

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from fedbandits.files import write_whole
from fedbandits.registry import manual
from fedbandits.registry.keys import KEYS
from fedbandits.study.dataset import Dataset
from fedbandits.study.schema import Experiment, PaperFigure, Study

_MODELS: dict[str, type[BaseModel]] = {
    "study": Study,
    "experiment": Experiment,
    "figure": PaperFigure,
    "data set": Dataset,
}
_MARKED_TABLE = re.compile(r"(<!-- keys of an? ([\w ]+) -->\n)(?:\|.*\n)*")


def with_fresh_tables(page: str) -> str:
    """Rewrite the table after each mark in the page, such as `<!-- keys of a study -->`."""
    page = manual.with_fresh_tables(page)
    return _MARKED_TABLE.sub(lambda mark: mark[1] + _table_of_keys(_MODELS[mark[2]]), page)


def _table_of_keys(model: type[BaseModel]) -> str:
    """A Markdown table of the model's keys, with the required ones first."""
    fields = sorted(model.model_fields.items(), key=lambda item: not item[1].is_required())
    rows = [
        f"| `{name}` | {_default_of(field)} | {field.description} |\n"
        for name, field in fields
        if model is not Experiment or name not in KEYS  # simulation keys have their own table
    ]
    return "| key | default | meaning |\n| --- | --- | --- |\n" + "".join(rows)


def _default_of(field: FieldInfo) -> str:
    """A key's default as one would write it in YAML, or nothing if it has no plain one."""
    if field.is_required():
        return "required"
    match field.default:
        case bool(value):
            return str(value).lower()
        case int(value) | float(value):
            return f"{value:g}"
        case str(value) | [str(value)] if value:
            return f"`{value}`"
    return ""


if __name__ == "__main__":
    for path in [*Path("docs").glob("*.md"), Path("config/README.md")]:
        write_whole(path, with_fresh_tables(path.read_text("utf-8")))
