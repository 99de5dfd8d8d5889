"""What a finished study tells its user."""

from pathlib import Path

from fedbandits.pipeline.bundle import REFERENCE
from fedbandits.pipeline.submission import Submission


def closing_message(study: Submission) -> str:
    # pandas and SciPy are slow to import, and planning must not wait for them.
    from fedbandits.analysis.agreement import compare
    from fedbandits.analysis.claims import in_reading_order
    from fedbandits.analysis.tables import Tables
    from fedbandits.report.rankings import savings_answers

    tables, lines = Tables(f"{study.results}/tables"), []
    claims = in_reading_order(tables.table("claims"))
    for group, listed in claims.groupby("group", sort=False):
        lines += ["", str(group)]
        for _, row in listed.iterrows():
            remark = f"  ({row['remark']})" if isinstance(row["remark"], str) else ""
            lines.append(f"  {row['verdict']:<13}{row['claim']}{remark}")
    if answers := savings_answers(tables):
        lines += ["", *answers]
    lines += ["", f"Report: {study.results}/report.html (and REPORT.md beside it)"]
    if (reference := REFERENCE / study.name).is_dir() and study.publish:
        comparison = compare(Path(study.results), reference, names=("yours", "the published ones"))
        lines.append(f"Against the published results: {comparison.describe(most=5)}")
    return "\n".join(lines)
