"""Write a study's report as Markdown, and as one HTML page that needs no other file."""

import json
import re
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from fedbandits.analysis.claims import experiments as experiment_claims
from fedbandits.analysis.claims import inequalities, rivals
from fedbandits.analysis.claims.registry import OWN_GROUP
from fedbandits.files import write_whole
from fedbandits.report import cautions, result_tables, verdicts
from fedbandits.report.experiment import Experiment, claims_of, experiments_of
from fedbandits.report.markdown import Markdown, escaped, table
from fedbandits.report.page import TEMPLATES, page
from fedbandits.report.summary_line import summary_line
from fedbandits.results.phrases import number
from fedbandits.results.subjects import FEDSUPLINUCB
from fedbandits.results.tables import Tables

_LIBRARIES = ("fedbandits", "scipy", "pandas", "matplotlib", "snakemake")


def write_report(*, results: str, compute: str, others: Mapping[str, str] | None = None) -> None:
    """Write REPORT.md and report.html in the folder `results`, from its tables and figures.

    `compute` is the path of compute.json. `others` has the titles of the other published studies,
    by their folders.
    """
    folder = Path(results)
    tables = Tables(folder)
    markdown = _markdown(tables, json.loads(Path(compute).read_bytes()), others or {})
    write_whole(folder / "REPORT.md", markdown)
    write_whole(folder / "report.html", page(markdown, tables.study["title"], folder))


def _overview(experiments: list[Experiment]) -> Markdown:
    """A row for each experiment: its first claim with the verdict, or else its summary line."""
    rows = []
    for experiment in experiments:
        anchor = verdicts.anchor(f"Experiment: {experiment.name}")
        claims = [claim for claim in experiment.claims if not verdicts.is_control(claim)]
        if claims:
            first, *others = claims
            more = f" (Other claims: {verdicts.tally(others)}.)" if others else ""
            measured = "" if first["verdict"] == "holds" else f" Measured: {first['measured']}."
            statement = escaped(first["statement"] + measured + more)
            found: str = Markdown(f"{verdicts.lead_in(first)} {statement}")
        elif experiment.claims:
            found = f"Controls of other experiments' claims: {verdicts.tally(experiment.claims)}."
        elif experiment.figure == "worst-sweep" and experiment.described["description"]:
            found = experiment.described["description"]  # its ranges would hide what is swept
        else:
            found = summary_line(experiment)
        rows.append([Markdown(f"[{escaped(experiment.name)}](#{anchor})"), found])
    return table(["Experiment", "What it found"], rows)


def _markdown(tables: Tables, compute: dict[str, Any], others: Mapping[str, str]) -> str:
    """The whole report. `compute` is the content of compute.json."""
    environment = jinja2.Environment(
        loader=TEMPLATES,
        finalize=escaped,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["raw"] = Markdown
    environment.tests["control"] = verdicts.is_control
    environment.tests["at_default_widths"] = cautions.compares_default_widths
    experiments, claims = experiments_of(tables), claims_of(tables)
    # Every study's runs are held to the bounds. Other claims are what a study sets out to test.
    tested = [c for c in claims if c["experiment"] != "bounds" or c["group"] == OWN_GROUP]
    simulated = [f"{name} {' and '.join(found)}" for name, found in compute["libraries"].items()]
    text = environment.get_template("report.md.jinja").render(
        study=tables.study,
        tables=tables,
        experiments=experiments,
        overview=_overview(experiments),
        headline=next((each for each in experiments if each.figure != "none"), None),
        claims=claims,
        tests_claims=bool(tested),
        tests_theorems=any(claim["group"] == inequalities.GROUP for claim in tested),
        own_group=OWN_GROUP,
        paper_groups=(inequalities.GROUP, experiment_claims.GROUP, rivals.GROUP),
        has_fedsuplinucb=tables.summary["algorithm"].isin(FEDSUPLINUCB).any(),
        cautions=cautions,
        result_tables=result_tables,
        verdicts=verdicts,
        summary_line=summary_line,
        number=number,
        # Each folder becomes a link's prefix: `field/`, or nothing for the default study.
        others={f"{folder}/".lstrip("/"): title for folder, title in others.items()},
        runs=tables.distinct_runs,
        cpu_minutes=sum(compute["cpu_seconds"].values()) / 60,
        processors=", ".join(sorted(compute["cpu_seconds"])),
        commits=compute.get("commits", {}),
        simulated_with=", ".join(simulated),
        analysed_with=", ".join(f"{name} {version(name)}" for name in _LIBRARIES),
    )
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"
