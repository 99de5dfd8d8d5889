"""What a finished study tells its user."""

from pathlib import Path

from fedbandits.bundle import REFERENCE
from fedbandits.pipeline.frozen_plan import FrozenPlan


def closing_message(study: FrozenPlan) -> str:
    """The verdicts, a line on each experiment without claims, any warnings, and the files."""
    # pandas and SciPy are slow to import, and planning must not wait for them.
    from fedbandits.analysis.agreement import compare
    from fedbandits.report.cautions import warnings_of
    from fedbandits.report.experiment import claims_of, experiments_of
    from fedbandits.report.summary_line import summary_line
    from fedbandits.report.verdicts import by_group, tally
    from fedbandits.results.tables import Tables

    tables = Tables(f"{study.results}/tables")
    lines = []
    for group, claims in by_group(claims_of(tables)).items():
        lines += ["", f"{group}: {tally(claims)}"]
        for claim in claims:
            remark = f"  ({claim['remark']})" if claim["remark"] else ""
            lines.append(f"  {claim['verdict']:<13}{claim['claim']}{remark}")
    for experiment in experiments_of(tables):
        if not experiment.claims:
            lines += ["", f"{experiment.name}: {summary_line(experiment)}"]
        lines += [f"Warning on {experiment.name}: {text}" for text in warnings_of(experiment)]
    lines += ["", f"Report: {study.results}/report.html (and REPORT.md beside it)"]
    lines += [f"Figure: {path}" for path in study.paper_files()]
    if (reference := REFERENCE / study.name).is_dir() and study.publish:
        comparison = compare(Path(study.results), reference, names=("yours", "the published ones"))
        lines.append(f"Against the published results: {comparison.describe(most=5)}")
    return "\n".join(lines)
