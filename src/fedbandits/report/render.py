"""Write a study's report as Markdown, and as one HTML page that needs no other file."""

import json
import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from fedbandits.analysis.claims import controls, in_reading_order
from fedbandits.analysis.claims.registry import OWN_GROUP
from fedbandits.files import write_whole
from fedbandits.report import advice, answer, experiments, rankings, verdicts
from fedbandits.report.markdown import Markdown, bullets, escaped
from fedbandits.report.page import TEMPLATES, page
from fedbandits.results.phrases import capitalised, number
from fedbandits.results.subjects import FEDSUPLINUCB
from fedbandits.results.tables import Tables

_LIBRARIES = ("fedbandits", "scipy", "pandas", "matplotlib", "snakemake")


def write_report(*, results: str, compute: str, others: Mapping[str, str] | None = None) -> None:
    """`others` are the titles of the other published studies, by their folders."""
    folder = Path(results)
    tables = Tables(folder)
    markdown = _markdown(tables, json.loads(Path(compute).read_bytes()), others or {})
    write_whole(folder / "REPORT.md", markdown)
    write_whole(folder / "report.html", page(markdown, tables.study["title"], folder))


def _markdown(tables: Tables, compute: dict[str, Any], others: Mapping[str, str]) -> str:
    claims = in_reading_order(tables.table("claims")).fillna({"remark": "", "details": ""})
    by_name = {row["claim"]: row for row in claims.to_dict("records")}
    environment = jinja2.Environment(
        loader=TEMPLATES,
        finalize=escaped,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["raw"] = Markdown
    environment.filters["capitalised"] = capitalised
    simulated = [f"{name} {' and '.join(found)}" for name, found in compute["libraries"].items()]
    text = environment.get_template("report.md.jinja").render(
        study=tables.study,
        tables=tables,
        advice=advice,
        answer=answer,
        verdicts=verdicts,
        found={
            each["name"]: experiments.finding(tables, each) for each in tables.study["experiments"]
        },
        has_fedsuplinucb=tables.summary["algorithm"].isin(FEDSUPLINUCB).any(),
        rankings=rankings,
        number=number,
        bullets=bullets,
        groups=list(claims.groupby("group", sort=False)),
        own_group=OWN_GROUP,
        paper_groups=answer.PAPER,
        control_group=controls.GROUP,
        claims=by_name,
        headline=next((e for e in tables.study["experiments"] if e["figure"] != "none"), None),
        others={f"{folder}/".lstrip("/"): title for folder, title in others.items()},
        runs=tables.distinct_runs,
        cpu_minutes=sum(compute["cpu_seconds"].values()) / 60,
        processors=", ".join(sorted(compute["cpu_seconds"])),
        simulated_with=", ".join(simulated),
        analysed_with=", ".join(f"{name} {version(name)}" for name in _LIBRARIES),
    )
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"
