"""What a finished study tells its user."""

from pathlib import Path

from fedbandits.bundle import REFERENCE
from fedbandits.pipeline.frozen_plan import FrozenPlan


def closing_message(study: FrozenPlan) -> str:
    # pandas and SciPy are slow to import, and planning must not wait for them.
    from fedbandits.analysis.agreement import compare
    from fedbandits.analysis.claims import in_reading_order
    from fedbandits.report.advice import edge_warnings
    from fedbandits.report.answer import tally, theorems
    from fedbandits.report.experiments import finding
    from fedbandits.results.tables import Tables

    tables = Tables(f"{study.results}/tables")
    lines = []
    claims = in_reading_order(tables.table("claims"))
    for group, listed in claims.groupby("group", sort=False):
        lines += ["", f"{group}: {tally(listed)}"]
        for _, row in listed.iterrows():
            remark = f"  ({row['remark']})" if isinstance(row["remark"], str) else ""
            lines.append(f"  {row['verdict']:<13}{row['claim']}{remark}")
    if not any(theorems({row["claim"]: row for row in claims.to_dict("records")})):
        for experiment in tables.study["experiments"]:
            lines += ["", f"{experiment['name']}: {finding(tables, experiment).full}"]
    if warnings := edge_warnings(tables):
        lines += ["", *(f"Warning: {each}" for each in warnings)]
    lines += ["", f"Report: {study.results}/report.html (and REPORT.md beside it)"]
    lines += [f"Figure: {path}" for path in study.paper_files()]
    if (reference := REFERENCE / study.name).is_dir() and study.publish:
        comparison = compare(Path(study.results), reference, names=("yours", "the published ones"))
        lines.append(f"Against the published results: {comparison.describe(most=5)}")
    return "\n".join(lines)
