"""What a finished study tells its user."""

from pathlib import Path

from fedbandits.pipeline.bundle import REFERENCE
from fedbandits.pipeline.plan import Plan


def closing_message(plan: Plan) -> str:
    # pandas and SciPy are slow to import, and planning must not wait for them.
    from fedbandits.analysis.claims import in_reading_order
    from fedbandits.analysis.compare import compare
    from fedbandits.analysis.tables import Tables
    from fedbandits.report.rankings import savings_answers

    tables, lines = Tables(f"{plan.results}/tables"), []
    claims = in_reading_order(tables.table("claims"))
    for group, listed in claims.groupby("group", sort=False):
        lines += ["", str(group)]
        lines += [f"  {row.verdict!s:<13}{row.claim}" for row in listed.itertuples()]
    if answers := savings_answers(tables):
        lines += ["", *answers]
    lines += ["", f"Report: {plan.results}/report.html (and REPORT.md beside it)"]
    if (reference := REFERENCE / plan.study.name).is_dir() and plan.study.publish:
        comparison = compare(Path(plan.results), reference, names=("yours", "the published ones"))
        lines.append(f"Against the published results: {comparison.describe(most=5)}")
    return "\n".join(lines)
