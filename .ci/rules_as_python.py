"""Print the workflow's Python as one module, so that mypy checks what each rule passes its step."""

import re
from pathlib import Path

PREAMBLE = """\
from typing import Any

from fedbandits.pipeline.runner import Files

workflow: Any
config: dict[str, Any]
ancient: Any
"""
DIRECTIVE = re.compile(r"^wildcard_constraints:\n(?: .*\n)*", re.MULTILINE)
STEP = re.compile(r"step=lambda wildcards, input, output: (\w.*?\n {8}\)),\n", re.DOTALL)
SIGNATURE = "(wildcards: Any, input: Files, output: Files) -> steps.Step"

folder = Path(__file__).parents[1] / "workflow" / "rules"
print(PREAMBLE, DIRECTIVE.sub("", (folder / "common.smk").read_text()), sep="\n")
rules = "".join(path.read_text() for path in sorted(folder.glob("*.smk")))
calls = STEP.findall(rules)
assert len(calls) == rules.count("params.step"), "write each step as the other rules do"
for number, call in enumerate(calls):
    print(f"def step_{number}{SIGNATURE}:\n    return {call}")
