"""study.json: the study's outline, the options behind its labels, and how to play each cell."""

import json
import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fedbandits import plugins
from fedbandits.registry.keys import PARTS
from fedbandits.results.choosing import Choice
from fedbandits.results.labels import options_by_label
from fedbandits.simulation.store import Header
from fedbandits.study.outline import Outline, Simulation


def study_json(study: Outline, headers: Mapping[str, Header], choices: Mapping[str, Path]) -> str:
    """The text of study.json, which describes a study's experiments and how each cell was played.

    `headers` has each cell's stored header, and `choices` the file of each tuned cell's chosen
    values.
    """
    experiments = study["experiments"]
    described: dict[str, Any] = {key: value for key, value in study.items() if key != "cells"}
    described["experiments"] = [{**each, "cells": len(each["cells"])} for each in experiments]
    described["data"] = _data_descriptions(headers)
    described["options"] = options_by_label(
        [headers[cell] for cell in each["cells"]] for each in experiments
    )
    # A line a cell keeps the file of a large study short.
    lines = [
        f"  {json.dumps(cell)}: {json.dumps(_as_played(planned, choices.get(cell)))}"
        for cell, planned in sorted(study["cells"].items())
    ]
    opening = json.dumps(described, indent=1).removesuffix("\n}")
    return opening + ',\n "cells": {\n' + ",\n".join(lines) + "\n }\n}\n"


def _data_descriptions(headers: Mapping[str, Header]) -> list[str]:
    """A description of each data set that the cells played, for study.json.

    It joins the distinct lines of the descriptions stored with those cells' runs.
    """
    lines: dict[str, dict[str, None]] = defaultdict(dict)
    for header in headers.values():
        if "data" in header.problem:
            lines[header.problem["data"]] |= dict.fromkeys(header.description.splitlines())
    return ["\n".join(lines[name]) for name in sorted(lines)]


def _as_played(planned: Simulation, choice_file: Path | None) -> Simulation:
    """A cell's entry in study.json: as planned, but with any values that tuning chose.

    Those are in `choice_file`. Paths to plugins are made relative, so that the folder can move.
    """
    options = planned["options"]
    if choice_file:
        choice: Choice = json.loads(choice_file.read_bytes())
        options = choice["arguments"]["options"]
    parts = {key.name: _relative(options[key.name]) for key in PARTS if key.name in options}
    played = planned.copy()
    played["options"] = options | parts
    played["algorithm"] = _relative(planned["algorithm"])
    if "environment" in planned:
        played["environment"] = _relative(planned["environment"])
    return played


def _relative(reference: Any) -> Any:
    """A reference to a plugin's file, relative to the current folder. Other values are kept."""
    is_file = isinstance(reference, str) and plugins.split_file(reference)
    return os.path.relpath(reference) if is_file else reference
