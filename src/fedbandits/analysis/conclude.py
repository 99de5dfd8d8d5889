"""Build the tables that follow from runs.csv and summary.csv."""

from collections.abc import Sequence
from pathlib import Path

from fedbandits.analysis.claims import claims_table
from fedbandits.analysis.comparison_tables import budgets_table, differences_table
from fedbandits.analysis.findings import findings_table
from fedbandits.analysis.horizons import horizons_table
from fedbandits.analysis.savings import savings_table
from fedbandits.files import write_whole
from fedbandits.results.csv_files import as_csv
from fedbandits.results.tables import Tables

BUILDERS = {
    "horizons": horizons_table,
    "differences": differences_table,
    "budgets": budgets_table,
    "savings": savings_table,
    "findings": findings_table,
}


def conclude(*, tables: str, claims: Sequence[str] = ()) -> None:
    """Add the tables of conclusions, such as claims.csv and findings.csv, to the folder `tables`.

    They are worked out from the results already there. `claims` are the user's files of claims.
    """
    source = Tables(tables)
    built = {"claims": claims_table(source, claims)}
    built |= {name: build(source) for name, build in BUILDERS.items()}
    for name, table in built.items():
        write_whole(Path(tables) / f"{name}.csv", as_csv(table))
